"""Let a project that was moved or renamed keep its memory, its ledger and its settings."""

import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path

from dream_tui import settings
from dream_tui.actions.access import open_memory
from dream_tui.actions.purge import scrub
from dream_tui.dreaming.run import runs
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory.git.repository import Repository
from dream_tui.memory.publish import publisher
from dream_tui.memory.store import Memory
from dream_tui.memory.sync import remote
from dream_tui.workspace import Workspace, record_move


def relink(old: Workspace, new: Workspace, notify: Callable[[str], None] = lambda _: None) -> None:
    """What was learned at the new place meanwhile is merged in. Doing it again finishes one that was cut off."""
    if old == new:
        raise UsageError(f"Both paths are the workspace {new.path}. Give the place that the project had before.")
    if new.gone:
        raise UsageError(f"{new.path} is no folder. Give the place that the project has now.")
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
    publisher.follow_move(old, new)
    Memory(old, settings.DEFAULTS).snapshots.discard_cache()
    if newer.is_dir():
        _take_over(newer, new, notify)
    open_memory(new, notify).refreshed()
    shutil.rmtree(newer.parent)


def _keep_unrecorded(old: Workspace) -> None:
    """The agent's own memory may be all that there is."""
    memory = open_memory(old)
    if not memory.snapshot().parsed:
        raise DreamError(f"Dream has no memory of {old.path}. `dream workspaces` lists the places that it knows.")
    with memory.locked():
        memory.settle()


def _take_over(newer: Path, workspace: Workspace, notify: Callable[[str], None]) -> None:
    for file in (*newer.glob("runs/*"), *newer.glob("journal/*"), *newer.glob("settings.toml")):
        target = workspace.data / file.relative_to(newer)
        if not target.exists():
            target.parent.mkdir(mode=0o700, exist_ok=True)
            file.rename(target)
    other = Repository(newer / "repo")
    if other.head():
        memory = open_memory(workspace, notify)
        remote.merge_from(memory, other, partial(scrub, memory), remote.Label())
