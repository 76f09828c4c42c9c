"""A face's access to one workspace's memory. Faces make one and hand it to actions, which alone look inside."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

from dream_tui import masking, settings
from dream_tui.actions.worktrees import carry_over
from dream_tui.memory.change import Author
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

Notify = Callable[[str], None]
_CATALOG_PATIENCE = 30


def silent(_text: str) -> None:
    """For a caller with nobody to notify."""


@dataclass
class Access:
    """For one thread and one task, since it keeps the settings that it first read."""

    workspace: Workspace
    notify: Notify = silent
    """Is told what the user should know, although nothing failed."""
    by: Author = "you"
    read_only: bool = False
    """Reading leaves outside edits uncommitted."""
    hurried: bool = False
    """Reading a memory that has no commit yet guesses its layout, and does not wait for the catalog."""
    folder: str = "."
    """Where the user is."""

    @cached_property
    def checkout(self) -> Path:
        """The worktree that the user is in, or else the workspace's own folder."""
        if os.path.isdir(self.folder) and Workspace.containing(self.folder) == self.workspace:
            here = Path(self.folder).resolve()
            for folder in (here, *here.parents):
                if folder == self.workspace.path:
                    break
                if (folder / ".git").exists() and Workspace.containing(folder) == self.workspace:
                    return folder
        return self.workspace.checkout

    @cached_property
    def personal(self) -> "Access":
        """The same user's access to the personal memory."""
        return self if self.workspace.is_personal else replace(self, workspace=Workspace.personal())

    @cached_property
    def for_writing(self) -> Memory:
        if not (self.read_only or self.workspace.is_personal):
            carry_over(self.workspace, self.notify)
        return open_memory(self.workspace, self.notify)

    @cached_property
    def for_reading(self) -> Memory:
        if not self.hurried or self.workspace.has_memory or self.workspace.is_personal:
            return self.for_writing
        chosen = settings.load(self.workspace)
        return Memory(self.workspace, chosen, partial(_lists_claude_sessions, self.workspace, chosen), self.notify)

    @cached_property
    def mask(self) -> masking.Mask:
        return masking.masker(self.for_reading.settings)

    def caught_up(self) -> Snapshot:
        """The memory with outside edits committed, where that is allowed."""
        return self.for_reading.snapshot() if self.read_only else self.for_reading.refreshed()


def open_memory(workspace: Workspace, notify: Notify = silent) -> Memory:
    chosen = settings.load(workspace)
    has_claude_sessions = bool if workspace.is_personal else partial(_has_claude_sessions, workspace, chosen)
    return Memory(workspace, chosen, has_claude_sessions, notify, _deliver)


def _lists_claude_sessions(workspace: Workspace, chosen: Settings) -> bool:
    from dream_tui.sessions.catalog.queries import Catalog

    with Catalog(chosen) as catalog:
        return catalog.has_agent(workspace, "claude")


def _has_claude_sessions(workspace: Workspace, chosen: Settings) -> bool:
    if _lists_claude_sessions(workspace, chosen):
        return True
    from dream_tui.sessions.catalog.indexer import refresh

    # A layout never flips, so it must not be picked from a catalog that is behind.
    refresh(chosen, [workspace], patience=_CATALOG_PATIENCE)
    return _lists_claude_sessions(workspace, chosen)


def _deliver(memory: Memory) -> None:
    from dream_tui.actions.preparing import prepare

    prepare(memory)
