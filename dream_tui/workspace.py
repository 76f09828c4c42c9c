"""Which project a folder belongs to, and where dream keeps that project's data."""

import glob
import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from dream_tui import paths, storage
from dream_tui.text import short_hash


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
        name = re.sub(r"[^\w.-]+", "-", self.name).strip("-.")[:40] or "root"
        return paths.data_dir() / "workspaces" / f"{name}-{short_hash(self.path, length=10)}"

    @property
    def gone(self) -> bool:
        return not os.path.isdir(self.path)

    @property
    def temporary(self) -> bool:
        if self.path.is_relative_to(Path.home()):
            return False
        roots = (tempfile.gettempdir(), "/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var/folders")
        return any(self.path.is_relative_to(root) for root in roots)

    def daily_logs(self) -> list[Path]:
        """OpenClaw's notes, which are input to a dream and never memory."""
        pattern = "/memory/[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*.[mM][dD]"
        return sorted(map(Path, glob.iglob(glob.escape(str(self.path)) + pattern)))

    def register(self) -> Path:
        """Make the data folder, with a note of whose it is."""
        note = self.data / "workspace.toml"
        if storage.load_toml(note, _Identity) != _Identity(str(self.path)):
            storage.save_toml(note, _Identity(str(self.path)))
        return self.data


def project_root(folder: str) -> str:
    """The main checkout of the repository around `folder`, or else the folder itself."""
    start = Path(folder)
    if not start.is_absolute():
        return folder
    start, home = Path(os.path.realpath(start)), Path.home().resolve()
    for candidate in (start, *start.parents):
        if candidate != start and home.is_relative_to(candidate):
            break  # A dotfiles repository is not every project's repository.
        if root := _main_checkout(candidate):
            return str(root)
    return str(start).partition("/.claude/worktrees/")[0]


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


def follow_moves(root: str, moved: dict[str, str]) -> str:
    """A path leads on to its project's new place for as long as nothing else lives there."""
    for old, new in moved.items():
        if Path(root).is_relative_to(old) and not Path(old).exists():
            return new
    return root


def _main_checkout(folder: Path) -> Path | None:
    marker = folder / ".git"
    try:
        if marker.is_dir():
            return folder
        git_dir = folder / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
        if git_dir.parent.name != "worktrees":
            return folder  # A submodule is a project of its own.
        common = git_dir.parent.parent.resolve()
    except (OSError, ValueError):
        return None
    return common.parent if common.name == ".git" else common
