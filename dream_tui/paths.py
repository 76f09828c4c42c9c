"""Where dream keeps its own files."""

import os
import sys
from pathlib import Path

APP = "dream-tui"
_USUAL_ON_LINUX = {"config": ".config", "data": ".local/share", "cache": ".cache"}


def config_dir() -> Path:
    return _own_dir("config")


def data_dir() -> Path:
    return _own_dir("data")


def cache_dir() -> Path:
    return _own_dir("cache")


def from_environment(variable: str, default: str) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def claude_home() -> Path:
    return from_environment("CLAUDE_CONFIG_DIR", "~/.claude")


def with_tilde(path: str | Path) -> str:
    home = str(Path.home())
    if f"{path}/".startswith(f"{home}/"):
        return "~" + str(path).removeprefix(home)
    return str(path)


def _own_dir(kind: str) -> Path:
    if dream_home := os.environ.get("DREAM_HOME"):
        return Path(dream_home).expanduser().absolute() / kind
    home = os.environ.get("HOME", "")
    if sys.platform == "linux" and os.path.isabs(home) and f"XDG_{kind.upper()}_HOME" not in os.environ:
        return Path(home, _USUAL_ON_LINUX[kind], APP)
    import platformdirs  # Only now, since it would be a tenth of a whole search.

    folders = platformdirs.PlatformDirs(APP)
    return {"config": folders.user_config_path, "data": folders.user_data_path, "cache": folders.user_cache_path}[kind]
