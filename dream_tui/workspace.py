"""Which project a folder belongs to, and where dream keeps that project's data."""

import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from dream_tui import paths, storage
from dream_tui.projects import data_name, follow_moves, project_root

_DAILY_LOG = r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*\.[mM][dD]"


class _Identity(msgspec.Struct):
    path: str


class _Links(msgspec.Struct):
    moved: dict[str, str] = {}


@dataclass(frozen=True)
class Workspace:
    path: Path

    @classmethod
    def containing(cls, folder: str | Path) -> "Workspace":
        return cls(Path(follow_moves(project_root(os.path.realpath(os.path.expanduser(folder))), moves())))

    @classmethod
    def stored(cls) -> list["Workspace"]:
        files = sorted(paths.data_dir().glob("workspaces/*/workspace.toml"))
        return [cls(Path(found.path)) for file in files if (found := storage.load_toml(file, _Identity))]

    @property
    def name(self) -> str:
        return self.path.name or str(self.path)

    @cached_property
    def data(self) -> Path:
        return paths.data_dir() / "workspaces" / data_name(str(self.path))

    @property
    def gone(self) -> bool:
        return not os.path.isdir(self.path)

    @property
    def temporary(self) -> bool:
        if self.path.is_relative_to(Path.home()):
            return False
        import tempfile

        roots = (tempfile.gettempdir(), "/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var/folders")
        return any(self.path.is_relative_to(root) for root in roots)

    def daily_logs(self) -> list[Path]:
        """OpenClaw's notes, which are input to a dream and never memory."""
        try:
            names = os.listdir(f"{self.path}/memory")
        except OSError:
            return []
        return [self.path / "memory" / name for name in sorted(names) if re.fullmatch(_DAILY_LOG, name)]

    def register(self) -> Path:
        """Make the data folder, with a note of whose it is."""
        note = self.data / "workspace.toml"
        if storage.load_toml(note, _Identity) != _Identity(str(self.path)):
            storage.save_toml(note, _Identity(str(self.path)))
        return self.data


def mapped(folder: str, path_map: Iterable[str]) -> str:
    """Another machine's folder as this one knows it, by the longest FROM of the FROM=TO pairs that holds it."""
    pairs = [[side.strip() for side in pair.split("=", 1)] for pair in path_map]
    for origin, target in sorted(pairs, key=lambda pair: -len(pair[0])):
        kind = PureWindowsPath if re.match(r"[A-Za-z]:|\\\\", origin) else PurePosixPath
        if kind(folder).is_relative_to(origin := os.path.expanduser(origin)):
            return os.path.join(os.path.expanduser(target), *kind(folder).relative_to(origin).parts)
    return folder


def moves() -> dict[str, str]:
    return (storage.load_toml(paths.data_dir() / "moved.toml", _Links) or _Links()).moved


def record_move(old: Workspace, new: Workspace) -> None:
    source, target = str(old.path), str(new.path)
    moved = {origin: target if to == source else to for origin, to in moves().items() if origin != target}
    storage.save_toml(paths.data_dir() / "moved.toml", _Links(moved | {source: target}))
