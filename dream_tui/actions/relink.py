"""Let a project that was moved or renamed keep its memory, its ledger and its settings."""

import shutil
from pathlib import Path

from dream_tui import joins, settings
from dream_tui.actions import carrying, worktrees
from dream_tui.actions.access import Notify, open_memory, silent
from dream_tui.dreaming.run import runs
from dream_tui.errors import DreamError, UsageError
from dream_tui.joins import Join
from dream_tui.memory.publish import state
from dream_tui.memory.store import Memory
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.workspace import Workspace, record_move


def relink(old: Workspace, new: Workspace, notify: Notify = silent) -> None:
    """What was learned at the new place meanwhile is merged in. Doing it again finishes one that was cut off."""
    if old == new:
        raise UsageError(f"Both paths are the workspace {new.path}. Give the project's old path.")
    if new.gone:
        raise UsageError(f"{new.path} is not a folder. Give the project's new path.")
    join = joins.load().get(str(old.path))
    if join and join.project != str(old.path) and not (old.path / ".git").exists():
        _join_worktree(old, new, notify)
    else:
        _move_project(old, new, notify)


def _join_worktree(old: Workspace, new: Workspace, notify: Notify) -> None:
    for each in worktrees.joined():
        if each.folder == old.path and each.project != new:
            carrying.carry_back(old, each.project, notify)
    with joins.changing() as stored:
        stored[str(old.path)] = Join(str(new.path), "you", carried=stored[str(old.path)].carried)
    worktrees.carry_over(new, notify)
    with open_memory(new, notify).changing():
        pass  # The user asked for this change, so it is published at once.


def _move_project(old: Workspace, new: Workspace, notify: Notify) -> None:
    newer = new.data.with_name(f".{new.data.name}.merging") / "data"
    if not (old.data.is_dir() or newer.parent.is_dir()):
        _keep_unrecorded(old)
    if old.data.is_dir():
        with runs.exclusively(old), open_memory(old, notify).locked():
            newer.parent.mkdir(mode=0o700, exist_ok=True)
            if new.data.is_dir():
                with runs.exclusively(new), open_memory(new).locked():
                    new.data.rename(newer)
            old.data.rename(new.data)
    new.register()
    record_move(old, new)
    _bring_worktrees(old, new)
    state.follow_move(old, new)
    Memory(old, settings.DEFAULTS).snapshots.discard_cache()
    if newer.is_dir():
        _take_over(newer, new, notify)
    open_memory(new, notify).refreshed()
    shutil.rmtree(newer.parent)


def _keep_unrecorded(old: Workspace) -> None:
    """The agent's own memory may be all that there is, or its sessions."""
    memory = open_memory(old)
    if memory.snapshot().parsed:
        with memory.locked():
            memory.settle()
        return
    with Catalog(memory.settings) as catalog:
        if not catalog.sessions(old, limit=1):
            raise DreamError(f"Dream has no memory of {old.path}. `dream workspaces` lists the paths that it knows.")
    old.register()


def _bring_worktrees(old: Workspace, new: Workspace) -> None:
    """The folder that stood for a project's deleted worktrees may still be there, and then no move is followed."""
    guessed = {folder: join for folder, join in joins.load().items() if join.is_guess and join.project == str(old.path)}
    if guessed:
        with joins.changing() as stored:
            stored |= {folder: Join(str(new.path), "you", carried=join.carried) for folder, join in guessed.items()}


def _take_over(newer: Path, workspace: Workspace, notify: Notify) -> None:
    carrying.take_settings(newer, workspace, notify, overrule=True)
    carrying.take_records(newer, workspace, notify)
    carrying.merge_memory(newer, workspace, open_memory(workspace, notify))
