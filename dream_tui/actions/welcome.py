"""A new user's first steps, and how far they have come. It is kept once for all workspaces."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal, get_args

import msgspec
from msgspec.structs import replace

from dream_tui import clock, paths, storage
from dream_tui.actions import runs
from dream_tui.actions.access import Access
from dream_tui.errors import DreamError
from dream_tui.workspace import Workspace

Step = Literal["patterns", "dream", "review", "install"]
STEPS: tuple[Step, ...] = get_args(Step)


class Progress(msgspec.Struct, frozen=True):
    done: frozenset[Step] = frozenset()
    closed: bool = False
    since: float = 0
    """Earlier dreams and decisions are not the user's own."""

    @property
    def is_complete(self) -> bool:
        return self.done.issuperset(STEPS)


def stored() -> Progress:
    """A file that cannot be read is left as it is, and the steps are not shown."""
    return _readable() or Progress(closed=True)


def _readable() -> Progress | None:
    try:
        return storage.load_toml(_file(), Progress) or Progress()
    except (DreamError, OSError):
        return None


def begin_now() -> None:
    """For a home whose past was made up."""
    _save(Progress(since=clock.stamp()))


def note_done(*steps: Step) -> None:
    progress = _readable()
    if progress and not progress.done.issuperset(steps):
        _save(replace(progress, done=progress.done.union(steps)))


def set_closed(closed: bool) -> None:
    _save(replace(stored(), closed=closed))


def observed(access: Access) -> Progress:
    """With the steps that the user has taken since, in this workspace or by any command."""
    from dream_tui.actions import install

    progress = stored()
    done = set(progress.done)
    if "dream" not in done and _has_dreamed(Workspace.stored(), progress.since):
        done.add("dream")
    if "dream" in done and "review" not in done and _has_reviewed(access, progress.since):
        done.add("review")
    if "install" not in done and any(agent.delivers for agent in install.status()):
        done.add("install")
    if not access.read_only:
        note_done(*done)
    return replace(progress, done=frozenset(done))


def _has_dreamed(workspaces: Iterable[Workspace], since: float) -> bool:
    latest = (run for workspace in workspaces for run in runs.past(workspace, 1))
    return any(run.status not in (None, "failed") and run.started >= since for run in latest)


def _has_reviewed(access: Access, since: float) -> bool:
    """One decision shows how it goes, and a dream may leave nothing to decide."""
    from dream_tui.actions import review

    if not _has_dreamed([access.workspace], since):
        return False
    snapshot = access.for_reading.snapshots.head()
    accepted = (entry.confirmed for entry in snapshot.entries.values() if entry.activated)
    rejected = (tombstone.time for tombstone in snapshot.tombstones.values())
    has_decided = any(time and clock.seconds(time) >= since for time in (*accepted, *rejected))
    return has_decided or not review.count_waiting(access)


def _file() -> Path:
    return paths.data_dir() / "welcome.toml"


def _save(progress: Progress) -> None:
    storage.load_toml(_file(), Progress)  # Refuses a newer format.
    storage.private_dir(paths.data_dir())
    storage.save_toml(_file(), progress)
