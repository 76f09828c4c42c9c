"""Which project a folder belongs to, and where dream keeps that project's data."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath, PureWindowsPath

import msgspec

from dream_tui import checkouts, paths, storage
from dream_tui.errors import DreamError, NewerFormat, explain
from dream_tui.projects import PERSONAL, data_name, project_of

_DAILY_LOG = r"[0-9]{4}-[0-9]{2}-[0-9]{2}.*\.[mM][dD]"


class _Identity(msgspec.Struct):
    path: str


class _Moves(msgspec.Struct):
    moved: dict[str, str] = {}


@dataclass(frozen=True)
class Workspace:
    path: Path
    is_personal: bool = False
    """It is no project, and stands for the memory that reaches all of them."""

    @classmethod
    def personal(cls) -> "Workspace":
        return cls(paths.data_dir() / PERSONAL, is_personal=True)

    @classmethod
    def containing(cls, folder: str | Path) -> "Workspace":
        real_folder = os.path.realpath(os.path.expanduser(folder))
        return cls(Path(project_of(real_folder, str(paths.data_dir()), moves())))

    @classmethod
    def stored(cls, notify: Callable[[str], None] = lambda _: None) -> list["Workspace"]:
        """One whose note is damaged is left out, since it must not stop the others."""
        workspaces = []
        for file in sorted(paths.data_dir().glob("workspaces/*/workspace.toml")):
            try:
                if identity := storage.load_toml(file, _Identity):
                    workspaces.append(cls(Path(identity.path)))
            except (DreamError, OSError) as error:
                notify(explain(error))
        return workspaces

    @classmethod
    def with_memory(cls, notify: Callable[[str], None] = lambda _: None) -> list["Workspace"]:
        """The stored projects, and then the personal memory if there is one."""
        return cls.stored(notify) + ([cls.personal()] if cls.personal().has_memory else [])

    @property
    def name(self) -> str:
        return "personal memory" if self.is_personal else self.path.name or str(self.path)

    @property
    def shown(self) -> str:
        """As lists of workspaces name it."""
        return self.name if self.is_personal else paths.with_tilde(self.path)

    def command(self, words: str) -> str:
        """As a message tells the user to type it for this memory."""
        return f"`dream {words}{' --personal' if self.is_personal else ''}`"

    @cached_property
    def data(self) -> Path:
        return self.path if self.is_personal else paths.data_dir() / "workspaces" / data_name(str(self.path))

    @property
    def has_memory(self) -> bool:
        return os.path.isdir(self.data / "repo")

    @property
    def checkout(self) -> Path:
        """Where the project's files are. The folder around a bare clone holds only worktrees."""
        bare = checkouts.bare_folder(str(self.path))
        return Path((bare and checkouts.first_worktree(bare)) or self.path)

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
        try:
            written = storage.load_toml(note, _Identity)
        except NewerFormat:
            raise
        except DreamError:
            written = None  # It says nothing but the path, so a damaged one is written again.
        if written != _Identity(str(self.path)):
            storage.save_toml(note, _Identity(str(self.path)))
        return self.data


def mapped(folder: str, path_map: Iterable[str]) -> str:
    """Another machine's folder as this one knows it, by the longest FROM of the FROM=TO pairs that holds it."""
    pairs = []
    for pair in path_map:
        origin, target = pair.split("=", 1)
        pairs.append((origin.strip(), target.strip()))
    for origin, target in sorted(pairs, key=lambda pair: len(pair[0]), reverse=True):
        is_windows = re.match(r"[A-Za-z]:|\\\\", origin)
        path = PureWindowsPath(folder) if is_windows else PurePosixPath(folder)
        top = os.path.expanduser(origin)
        if path.is_relative_to(top):
            return os.path.join(os.path.expanduser(target), *path.relative_to(top).parts)
    return folder


def moves() -> dict[str, str]:
    """The new place of each relinked project, by its old one."""
    stored = storage.load_toml(paths.data_dir() / "moved.toml", _Moves)
    return stored.moved if stored else {}


def record_move(old: Workspace, new: Workspace) -> None:
    source, target = str(old.path), str(new.path)
    moved = moves()
    moved.pop(target, None)  # The project lives there again.
    for origin, destination in moved.items():
        if destination == source:
            moved[origin] = target
    moved[source] = target
    storage.save_toml(paths.data_dir() / "moved.toml", _Moves(moved))
