"""Copy the memory to where its agent reads it, and notice what that folder's other writers did."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from dream_tui import paths, storage
from dream_tui.errors import DreamError
from dream_tui.memory.git import project
from dream_tui.memory.git.repository import Files, Repository, blob_id
from dream_tui.memory.publish import claude_folder
from dream_tui.memory.publish.layout import Layout, detect
from dream_tui.memory.snapshot import SIZE_LIMIT, Snapshot, is_markdown
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

_STATE = "published.toml"
_PAUSE, _MOST_PAUSES = 0.1, 20


class PublishState(msgspec.Struct):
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


Claims = Callable[[], dict[str, set[Path]]]


def claims() -> dict[str, set[Path]]:
    """The data folders of the workspaces that publish to each folder."""
    found: dict[str, set[Path]] = {}
    for file in paths.data_dir().glob(f"workspaces/*/{_STATE}"):
        with suppress(DreamError, OSError):  # A workspace whose state is damaged publishes nothing.
            if (state := storage.load_toml(file, PublishState)) and state.layout.folder:
                found.setdefault(os.path.realpath(state.layout.folder), set()).add(file.parent)
    return found


def load_state(
    workspace: Workspace, settings: Settings, has_claude_sessions: Callable[[], bool], claimed: Claims = claims
) -> PublishState:
    """As stored, or else as it would be at the first write."""
    state = storage.load_toml(workspace.data / _STATE, PublishState)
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
    return PublishState(layout, chosen_by)


def _followed(stored: Layout, workspace: Workspace) -> Layout:
    """Claude Code's folder is followed when autoMemoryDirectory moves it, but not when a shell's variable does."""
    if stored.name != "claude":
        return stored
    current = Layout("claude", str(claude_folder.memory_folder(workspace.path)))
    return stored if _is_default(current) and _is_default(stored) else current


def follow_move(old: Workspace, new: Workspace) -> None:
    """The layout stays what it was, at the project's new place."""
    state = storage.load_toml(new.data / _STATE, PublishState)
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
    storage.save_toml(new.data / _STATE, PublishState(layout, chosen_by, bases))


def _is_default(layout: Layout) -> bool:
    return Path(layout.folder).name == "memory" and Path(layout.folder).parent.parent.name == "projects"


def _is_taken(layout: Layout, workspace: Workspace, claimed: Claims = claims) -> bool:
    """Whether another workspace publishes to that folder."""
    if not layout.folder:
        return False
    return any(owner != workspace.data for owner in claimed().get(os.path.realpath(layout.folder), ()))


class Publisher:
    def __init__(
        self, workspace: Workspace, repo: Repository, state: PublishState, notify: Callable[[str], None]
    ) -> None:
        self.file, self.repo, self.state, self.notify = workspace.data / _STATE, repo, state, notify
        self.layout = state.layout
        self.refused: dict[str, DreamError] = {}
        """The files that are left alone, and why."""

    def read(self) -> dict[str, bytes]:
        found = {}
        for path, file in self.layout.files().items():
            try:
                if file.stat().st_size > SIZE_LIMIT:
                    self._refuse(path, DreamError(f"{file} is over 5 MiB, so dream leaves it alone.", "Split it."))
                else:
                    found[path] = file.read_bytes()
            except FileNotFoundError:
                continue
            except OSError as error:
                self._refuse(path, DreamError(f"{file} cannot be read ({error.strerror}), so dream leaves it alone."))
        return found

    def _refuse(self, path: str, problem: DreamError) -> None:
        self.refused[path] = problem
        self.notify(str(problem))

    def edits(self) -> dict[str, Edit]:
        """The files that differ from what dream last saw there."""
        if not self.layout.reachable:
            return {}
        bases, found = self.state.bases, self._read_at_rest()
        changed: Files = dict.fromkeys(bases.keys() - found.keys() - self.refused.keys())
        changed |= {path: content for path, content in found.items() if blob_id(content) != bases.get(path)}
        old = self.repo.blobs(bases[path] for path in changed if path in bases)
        return {path: Edit(old.get(bases.get(path, "")), content) for path, content in changed.items()}

    def _read_at_rest(self) -> dict[str, bytes]:
        """A file that has gone or is empty may be half of another program's work, which should be one commit."""
        found = self.read()
        filled = {path for path, blob in self.state.bases.items() if blob != blob_id(b"")} - self.refused.keys()
        if all(found.get(path) for path in filled):
            return found
        for _ in range(_MOST_PAUSES):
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
            elif blob_id(content) == head.tree.get(path):
                self.state.bases[path] = head.tree[path]
            else:
                self.state.bases[path] = self.repo.store(content)

    def publish(self, head: Snapshot) -> dict[str, Edit] | None:
        """None once all is there. Otherwise someone wrote meanwhile, and these are the edits that a swap displaced."""
        if not self.layout.reachable:
            return None
        wanted = {path: blob for path, blob in head.tree.items() if is_markdown(path)}
        due = {path for path, _ in wanted.items() ^ self.state.bases.items()} - self.refused.keys()
        self._announce(due)
        displaced: dict[str, Edit] = {}
        undisturbed = True
        for path in sorted(due, reverse=True):  # The index goes after the topics that it links to.
            file = self.layout.place(path)
            if file.is_symlink() and file.resolve().suffix.lower() != ".md":
                self.notify(f"{file} is a link to something that is not Markdown, so dream leaves it alone.")
            elif not self._swap(path, head.content(path), displaced):
                undisturbed = False
        return None if undisturbed else displaced

    def _swap(self, path: str, content: bytes | None, displaced: dict[str, Edit]) -> bool:
        """Replace the file if it is as dream last saw it. False if someone wrote to it before or meanwhile."""
        file, base = self.layout.place(path), self.state.bases.get(path)
        if not file.exists():
            if base is not None:
                return False
            self._write(path, content)
            return True
        with file.open("rb") as replaced:
            before = replaced.read()
            if blob_id(before) != base:
                return False
            self._write(path, content)
            # A writer that had the file open has written to the one that was just replaced.
            replaced.seek(0)
            after = replaced.read()
        if after != before:
            displaced[path] = Edit(before, after)
        return after == before

    def _write(self, path: str, content: bytes | None) -> None:
        file = self.layout.place(path)
        if content is None:
            file.unlink(missing_ok=True)
            del self.state.bases[path]
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            storage.write_atomically(file, content, mode=0o644 if self.layout.link_prefix else 0o600)
            self.state.bases[path] = blob_id(content)

    def save(self) -> None:
        if storage.load_toml(self.file, PublishState) != self.state:
            storage.save_toml(self.file, self.state)

    def _announce(self, due: set[str]) -> None:
        files = [self.layout.place(path) for path in sorted(due) if path not in self.state.announced]
        if files and self.layout.name != "claude":
            for name in project.tracked(Path(self.layout.folder), files):
                self.notify(f"About to write to {name}, which the project's git tracks. Dream commits nothing there.")
            self.state.announced = sorted({*self.state.announced, *due})
