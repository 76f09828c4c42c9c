"""Where a workspace's memory is published."""

import os
from collections.abc import Iterator
from pathlib import Path

import msgspec

from dream_tui.errors import DreamError
from dream_tui.memory.entry import INDEX
from dream_tui.memory.publish import claude_folder
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

TOPIC_FOLDERS = {"project": "memory/", "openclaw": "memory/topics/"}


class Layout(msgspec.Struct, frozen=True):
    name: str = "private"
    folder: str = ""
    """Where the index lies."""

    @property
    def index(self) -> Path | None:
        return Path(self.folder, INDEX) if self.folder else None

    @property
    def link_prefix(self) -> str:
        return TOPIC_FOLDERS.get(self.name, "")

    @property
    def character_limit(self) -> int:
        return 20_000 if self.name == "openclaw" else 25_000

    @property
    def reachable(self) -> bool:
        """A project that is gone has not been emptied, and is not made again."""
        return os.path.isdir(self.folder) if self.link_prefix else bool(self.folder)

    def place(self, path: str) -> Path:
        return Path(self.folder, path if path == INDEX else self.link_prefix + path)

    def files(self) -> dict[str, Path]:
        """The Markdown that is there now, by its path in the repository."""
        if not self.reachable:
            return {}
        topics = Path(self.folder, self.link_prefix)
        found = {path: topics / path for path in markdown_in(topics) if path != INDEX}
        if self.name == "claude":  # Claude Code shares this folder with other people.
            found = {path: file for path, file in found.items() if not path.startswith("team/")}
        if os.path.isfile(self.place(INDEX)):
            found[INDEX] = self.place(INDEX)
        return found


def markdown_in(folder: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError | NotADirectoryError):
            raise error  # A folder that cannot be read must not pass for an empty one.

    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for name in names:
            file = Path(parent, name)
            if _is_visible_markdown(file):
                yield file.relative_to(folder).as_posix()


def _is_visible_markdown(file: Path) -> bool:
    if file.name.startswith(".") or file.suffix.lower() != ".md":
        return False
    # A link to something that is not Markdown could pull any file into the history.
    if file.is_symlink() and file.resolve().suffix.lower() != ".md":
        return False
    return file.is_file()


def detect(workspace: Workspace, settings: Settings, has_claude_sessions: bool) -> Layout:
    name = settings.layout
    claude = Layout("claude", str(claude_folder.memory_folder(workspace.path)))
    if name == "custom" or (name == "auto" and settings.memory_dir):
        return _custom(workspace, settings)
    if name == "auto":
        default = claude if has_claude_sessions else Layout()
        return _found_in_use(workspace, claude) or default
    if name == "claude":
        return claude
    if name == "private":
        return Layout()
    return Layout(name, str(workspace.path))


def _found_in_use(workspace: Workspace, claude: Layout) -> Layout | None:
    if any(markdown_in(Path(claude.folder))):
        return claude
    if workspace.daily_logs():
        return Layout("openclaw", str(workspace.path))
    if os.path.isfile(workspace.path / INDEX):
        return Layout("project", str(workspace.path))
    return None


def _custom(workspace: Workspace, settings: Settings) -> Layout:
    if not settings.memory_dir:
        raise DreamError(
            "`layout` is set to custom, which needs a folder.", "Run `dream config set memory_dir FOLDER`."
        )
    folder = Path(os.path.normpath(workspace.path / os.path.expanduser(settings.memory_dir)))
    if workspace.path.is_relative_to(folder) or Path.home().is_relative_to(folder):
        raise DreamError(f"All Markdown in {folder} would become memory.", "Set memory_dir to a folder of its own.")
    return Layout("custom", str(folder))
