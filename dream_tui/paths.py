"""Where dream keeps its own files."""

import os
from pathlib import Path

import platformdirs

APP = "dream-tui"


def config_dir() -> Path:
    return _under_dream_home("config") or platformdirs.user_config_path(APP)


def data_dir() -> Path:
    return _under_dream_home("data") or platformdirs.user_data_path(APP)


def cache_dir() -> Path:
    return _under_dream_home("cache") or platformdirs.user_cache_path(APP)


def from_environment(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def claude_home() -> Path:
    return from_environment("CLAUDE_CONFIG_DIR", "~/.claude")


def with_tilde(path: str | Path) -> str:
    home = str(Path.home())
    if f"{path}/".startswith(f"{home}/"):
        return "~" + str(path).removeprefix(home)
    return str(path)


def _under_dream_home(name: str) -> Path | None:
    home = os.environ.get("DREAM_HOME")
    return Path(home).expanduser().absolute() / name if home else None
