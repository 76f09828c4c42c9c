"""Start, follow and stop dreams in other processes. What a run's file holds is masked again, by today's rules."""

import time
from collections.abc import Iterable, Iterator

from dream_tui import clock, masking, settings
from dream_tui.dreaming.run import events, runs
from dream_tui.dreaming.run.runs import Options, Result, is_running, start_detached, stop
from dream_tui.errors import AlreadyRunning, DreamError
from dream_tui.workspace import Workspace

__all__ = ["Options", "Result", "is_running", "past", "poll", "start_detached", "stop"]

_STOP_PATIENCE = 20


def start_of_day(day: str) -> float:
    """For `Options.since`, from a day as the user typed it. No day sets no limit."""
    from dream_tui.memory.edits import checked_day

    return clock.seconds(checked_day(day))


def latest(workspace: Workspace) -> str:
    """Its id, or nothing if no dream has run here."""
    return next(iter(runs.ids(workspace)), "")


def watch(workspace: Workspace, name: str | None) -> Iterator[events.Event]:
    """The events of the run whose id starts so, or of the latest, until it has ended."""
    return _masked(runs.follow(workspace, runs.find(workspace, name)))


def poll(workspace: Workspace, run: str, offset: int) -> tuple[list[events.Event], int]:
    """The events since `offset`, and the next offset."""
    found, offset = runs.poll(workspace, run, offset)
    return list(_masked(found)) if found else [], offset


def past(workspace: Workspace, limit: int | None = None) -> list[Result]:
    """Newest first, with the one that is running."""
    results, mask = runs.past(workspace, limit), masking.masker(settings.load())
    for result in results:
        result.message = mask(result.message)
    return results


def _masked(found: Iterable[events.Event]) -> Iterator[events.Event]:
    from dream_tui.dreaming.run.reporter import masked

    mask = masking.masker(settings.load())
    return (masked(event, mask) for event in found)


def refuse_if_running(workspace: Workspace) -> None:
    if is_running(workspace):
        raise AlreadyRunning(f"A dream is already running in {workspace.name}.", "Try `dream watch` or `dream stop`.")


def stop_and_wait(workspace: Workspace) -> list[events.Event] | None:
    """Gives the stopped dream's events, or None if none was running."""
    run = stop(workspace)
    if not run:
        return None
    deadline = time.monotonic() + _STOP_PATIENCE
    while runs.running(workspace) == run:
        if time.monotonic() > deadline:
            raise DreamError(f"The dream {run} is still finishing a commit.", "`dream watch` follows it.")
        time.sleep(0.05)
    return poll(workspace, run, 0)[0]
