"""What dream knows of the folder that it publishes to, and of the folders that it has left."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from dream_tui import paths, storage
from dream_tui.errors import DreamError
from dream_tui.memory.publish import claude_folder
from dream_tui.memory.publish.layout import Layout, detect
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

STATE_FILE = "published.toml"


class LeftFolder(msgspec.Struct):
    layout: Layout
    bases: dict[str, str]


class PublishState(msgspec.Struct):
    layout: Layout
    chosen_by: list[str]
    """The settings that the layout was picked under. It is picked again only when they change."""
    bases: dict[str, str] = {}
    """Each file's blob as dream last saw it in the published folder."""
    head: str = ""
    """The last commit that was delivered."""
    announced: list[str] = []
    left: list[LeftFolder] = []
    """Earlier layouts. On a return, only what changed in their folders since counts as an edit."""

    def note_left(self, former: "PublishState") -> None:
        """The folders of a memory that has become this one keep their copies, which a purge has to name."""
        known = [self.layout, *(each.layout for each in self.left)]
        theirs = [former.layout, *(each.layout for each in former.left)]
        self.left = [*self.left, *(LeftFolder(each, {}) for each in theirs if each.folder and each not in known)]


Claims = Callable[[], dict[str, set[Path]]]


def claims() -> dict[str, set[Path]]:
    """The data folders of the workspaces that publish to each folder."""
    found: dict[str, set[Path]] = {}
    for file in paths.data_dir().glob(f"workspaces/*/{STATE_FILE}"):
        with suppress(DreamError, OSError):  # A workspace whose state is damaged publishes nothing.
            if (state := storage.load_toml(file, PublishState)) and state.layout.folder:
                found.setdefault(os.path.realpath(state.layout.folder), set()).add(file.parent)
    return found


def load_state(
    workspace: Workspace, settings: Settings, has_claude_sessions: Callable[[], bool], claimed: Claims = claims
) -> PublishState:
    """As stored, or else as it would be at the first write."""
    state = storage.load_toml(workspace.data / STATE_FILE, PublishState)
    chosen_by = [settings.layout, settings.memory_dir, str(workspace.path)]
    if state and state.chosen_by == chosen_by:
        layout = _followed(state.layout, workspace)
        if layout == state.layout:
            return state
    else:
        was_claude = state is not None and state.layout.name == "claude"
        layout = detect(workspace, settings, was_claude or has_claude_sessions())
    if _is_taken(layout, workspace, claimed):
        layout = Layout()
    if state and state.layout == layout:
        return msgspec.structs.replace(state, chosen_by=chosen_by)
    return _switched(state, layout, chosen_by) if state else PublishState(layout, chosen_by)


def _switched(state: PublishState, layout: Layout, chosen_by: list[str]) -> PublishState:
    earlier = next((each.bases for each in state.left if each.layout == layout), {})
    # Whoever cleared out a folder that was not in use did not mean to delete any memory.
    bases = {path: blob for path, blob in earlier.items() if _has_text(layout.place(path))}
    left = [each for each in state.left if each.layout != layout]
    if state.bases:
        left.append(LeftFolder(state.layout, state.bases))
    return PublishState(layout, chosen_by, bases, left=left)


def _has_text(file: Path) -> bool:
    return os.path.isfile(file) and os.path.getsize(file) > 0


def _followed(stored: Layout, workspace: Workspace) -> Layout:
    """Claude Code's folder is followed when autoMemoryDirectory moves it, but not when a shell's variable does."""
    if stored.name != "claude":
        return stored
    current = Layout("claude", str(claude_folder.memory_folder(workspace.path)))
    return stored if _is_default(current) and _is_default(stored) else current


def follow_move(old: Workspace, new: Workspace) -> None:
    """The layout stays what it was, at the project's new place."""
    state = storage.load_toml(new.data / STATE_FILE, PublishState)
    if not state or state.chosen_by[-1] != str(old.path):
        return
    layout, folder = state.layout, Path(state.layout.folder)
    if layout.name == "claude":
        layout = Layout("claude", str(claude_folder.memory_folder(new.path)))
    elif folder.is_relative_to(old.path):
        layout = Layout(layout.name, str(new.path / folder.relative_to(old.path)))
    # Only files that came along are the ones that dream last saw. Others are not edits, nor missing ones deletions.
    came_along = layout == state.layout or folder.is_relative_to(old.path)
    bases = {path: blob for path, blob in state.bases.items() if came_along and layout.place(path).exists()}
    if _is_taken(layout, new):
        layout, bases = Layout(), {}
    chosen_by = [*state.chosen_by[:-1], str(new.path)]
    moved = PublishState(layout, chosen_by, bases, left=state.left)
    moved.note_left(state)
    storage.save_toml(new.data / STATE_FILE, moved)


def _is_default(layout: Layout) -> bool:
    return Path(layout.folder).name == "memory" and Path(layout.folder).parent.parent.name == "projects"


def _is_taken(layout: Layout, workspace: Workspace, claimed: Claims = claims) -> bool:
    """Whether another workspace publishes to that folder."""
    if not layout.folder:
        return False
    return any(owner != workspace.data for owner in claimed().get(os.path.realpath(layout.folder), ()))
