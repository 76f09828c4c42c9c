"""Copy the memory to where its agent reads it, and notice what that folder's other writers did."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import msgspec

from dream_tui import paths, storage
from dream_tui.memory.git import project
from dream_tui.memory.git.repository import Files, Repository, blob_id
from dream_tui.memory.publish import claude_folder
from dream_tui.memory.publish.layout import Layout, detect
from dream_tui.memory.snapshot import SIZE_LIMIT, Snapshot, is_markdown
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

_STATE = "published.toml"
_PAUSE, _MOST_PAUSES = 0.1, 20


class State(msgspec.Struct):
    layout: Layout
    chosen_by: list[str]
    """The settings that the layout was picked under. It is picked again only when they change."""
    bases: dict[str, str] = {}
    """Each file's blob as dream last saw it in the published folder."""
    head: str = ""
    """The last commit that was delivered."""
    announced: list[str] = []


class Edit(NamedTuple):
    base: bytes | None
    content: bytes | None


def load_state(workspace: Workspace, settings: Settings, has_claude_sessions: Callable[[], bool]) -> State:
    """As stored, or else as it would be at the first write."""
    state = storage.load_toml(workspace.data / _STATE, State)
    chosen_by = [settings.layout, settings.memory_dir, str(workspace.path)]
    if state and state.chosen_by == chosen_by:
        if state.layout.name != "claude":
            return state
        layout = Layout("claude", str(claude_folder.memory_folder(workspace.path)))
        # Following autoMemoryDirectory is no flip. Following a variable that only this shell has would be.
        if layout == state.layout or all(_is_default(each) for each in (layout, state.layout)):
            return state
    else:
        was_claude = bool(state and state.layout.name == "claude")
        layout = detect(workspace, settings, was_claude or has_claude_sessions())
    if layout.folder and _is_taken(layout, workspace):
        layout = Layout()
    if state and state.layout == layout:
        return msgspec.structs.replace(state, chosen_by=chosen_by)
    return State(layout, chosen_by)


def follow_move(old: Workspace, new: Workspace) -> None:
    """The layout stays what it was, at the project's new place."""
    state = storage.load_toml(new.data / _STATE, State)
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
    if layout.folder and _is_taken(layout, new):
        layout, bases = Layout(), {}
    storage.save_toml(new.data / _STATE, State(layout, [*state.chosen_by[:-1], str(new.path)], bases))


def _is_default(layout: Layout) -> bool:
    return Path(layout.folder).name == "memory" and Path(layout.folder).parent.parent.name == "projects"


def _is_taken(layout: Layout, workspace: Workspace) -> bool:
    others = (file for file in paths.data_dir().glob(f"workspaces/*/{_STATE}") if file.parent != workspace.data)
    folders = (state.layout.folder for file in others if (state := storage.load_toml(file, State)))
    return os.path.realpath(layout.folder) in map(os.path.realpath, filter(None, folders))


class Publisher:
    def __init__(self, workspace: Workspace, repo: Repository, state: State, notify: Callable[[str], None]) -> None:
        self.file, self.repo, self.state, self.notify = workspace.data / _STATE, repo, state, notify
        self.layout = state.layout
        self.refused: set[str] = set()

    def read(self) -> dict[str, bytes]:
        found = {}
        for path, file in self.layout.files().items():
            try:
                if file.stat().st_size > SIZE_LIMIT:
                    self.refused.add(path)
                    self.notify(f"{file} is over 5 MiB, so dream leaves it alone. Split it.")
                else:
                    found[path] = file.read_bytes()
            except FileNotFoundError:
                continue
            except OSError as error:
                self.refused.add(path)
                self.notify(f"{file} cannot be read ({error.strerror}), so dream leaves it alone.")
        return found

    def edits(self) -> dict[str, Edit]:
        """The files that differ from what dream last saw there."""
        if not self.layout.reachable:
            return {}
        bases, found = self.state.bases, self._read_at_rest()
        changed: Files = dict.fromkeys(bases.keys() - found.keys() - self.refused)
        changed |= {path: content for path, content in found.items() if blob_id(content) != bases.get(path)}
        old = self.repo.blobs(bases[path] for path in changed if path in bases)
        return {path: Edit(old.get(bases.get(path, "")), content) for path, content in changed.items()}

    def _read_at_rest(self) -> dict[str, bytes]:
        """A file that has gone or is empty may be half of another program's work, which should be one commit."""
        found = self.read()
        filled = {path for path, blob in self.state.bases.items() if blob != blob_id(b"")} - self.refused
        for _ in range(0 if all(map(found.get, filled)) else _MOST_PAUSES):
            time.sleep(_PAUSE)
            before, found = found, self.read()
            if found == before:
                break
        return found

    def acknowledge(self, edits: dict[str, Edit], head: Snapshot) -> None:
        """These edits are in the history now."""
        for path, (_, content) in edits.items():
            if content is None:
                self.state.bases.pop(path, None)
            else:
                stored = blob_id(content) == head.tree.get(path)
                self.state.bases[path] = head.tree[path] if stored else self.repo.store(content)

    def publish(self, head: Snapshot) -> dict[str, Edit] | None:
        """None once all is there. Otherwise someone wrote meanwhile, and these are the edits that a swap displaced."""
        if not self.layout.reachable:
            return None
        bases, wanted = self.state.bases, {path: blob for path, blob in head.tree.items() if is_markdown(path)}
        due = {path for path, _ in wanted.items() ^ bases.items()} - self.refused
        self._announce(due)
        displaced, complete = {}, True
        for path in sorted(due, reverse=True):  # The index goes after the topics that it links to.
            file, content = self.layout.place(path), head.content(path)
            if file.is_symlink() and file.resolve().suffix.lower() != ".md":
                self.notify(f"{file} is a link to something that is not Markdown, so dream leaves it alone.")
                continue
            with ExitStack() as stack:
                handle = stack.enter_context(file.open("rb")) if file.exists() else None
                old = handle.read() if handle else None
                if (None if old is None else blob_id(old)) != bases.get(path):
                    complete = False
                    continue
                if content is None:
                    file.unlink(missing_ok=True)
                    del bases[path]
                else:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    storage.write_atomically(file, content, mode=0o644 if self.layout.link_prefix else 0o600)
                    bases[path] = wanted[path]
                if handle and handle.seek(0) == 0 and (late := handle.read()) != old:
                    displaced[path] = Edit(old, late)
        return None if complete and not displaced else displaced

    def save(self) -> None:
        if storage.load_toml(self.file, State) != self.state:
            storage.save_toml(self.file, self.state)

    def _announce(self, due: set[str]) -> None:
        files = [self.layout.place(path) for path in sorted(due) if path not in self.state.announced]
        if files and self.layout.name != "claude":
            for name in project.tracked(Path(self.layout.folder), files):
                self.notify(f"About to write to {name}, which the project's git tracks. Dream commits nothing there.")
            self.state.announced = sorted({*self.state.announced, *due})
