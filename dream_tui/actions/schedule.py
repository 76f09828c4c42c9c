"""Automatic dreams: ask the gates, and start what is due. The stop hook, the app and cron all come through here."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from dream_tui import clock, paths, settings, storage
from dream_tui.actions.workspaces import standings
from dream_tui.actions.worktrees import carry_over
from dream_tui.delivery import holds, switches
from dream_tui.delivery.hooks import files
from dream_tui.delivery.install import receipts
from dream_tui.dreaming import due_work, schedule
from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.run import runs
from dream_tui.dreaming.run.events import Event
from dream_tui.dreaming.schedule import Neighbour, ScheduleStatus, Work
from dream_tui.errors import AlreadyRunning, DreamError
from dream_tui.sessions.catalog import database
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

_NOT_INSTALLED = ScheduleStatus("No automatic dream: dream is not installed in any agent. Run `dream install`.", "off")
_WORTH_WAITING = ("running", "quiet", "gap", "crowded")
_RUNS_ASKED = 200
_POLL = 0.2
_LATELY = 30 * clock.DAY


def status(workspace: Workspace, catalog: Catalog | None = None) -> ScheduleStatus:
    """By the catalog as it is. Writes nothing."""
    return _decide(workspace, catalog) if receipts.load().installs else _NOT_INSTALLED


def start_if_due(workspace: Workspace) -> ScheduleStatus:
    """For the open app, which keeps the catalog fresh. Gives the status as it was before the start."""
    found = status(workspace)
    if found.due and not storage.is_locked(workspace.data / "schedule.lock"):
        command, quiet = [sys.executable, "-P", "-m", "dream_tui", "hook", "stop"], subprocess.DEVNULL
        child = subprocess.Popen(
            [*command, "-w", workspace.path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
        )
        threading.Thread(target=child.wait, daemon=True).start()
    return found


def start_due_dreams() -> None:
    """For the open app: in every workspace that was worked in lately."""
    with Catalog(settings.load()) as catalog:
        active = [path for path, (_, ended) in catalog.workspaces().items() if ended > time.time() - _LATELY]
    for path in active:
        with suppress(DreamError, OSError):  # The app shows what is wrong with a workspace.
            start_if_due(Workspace(Path(path)))


def run_if_due(workspace: Workspace, on_event: Callable[[Event], None] = lambda _: None) -> runs.Result | str:
    """For cron, which needs no agent's hooks. Gives the dream's result, or the gate that holds it."""
    if not receipts.load().since:
        with receipts.changing() as stored:
            stored.begin()
    found, run = _try_to_start(workspace)
    if run is None:
        return found.text
    _attend(workspace, run, found, on_event)
    return runs.result(workspace, run)


def after_turn(workspace: Workspace, spelled: str, session: str) -> None:
    """The stop hook's detached half. It waits out the short gates, and tells the hook of the long ones."""
    holds.renew()
    began = time.time()
    # The patience outlasts an earlier waiter that is about to see new input and give way.
    with storage.locked(workspace.register() / "schedule.lock", patience=10 * _POLL) as lock:
        while lock is not None:
            found, run = _try_to_start(workspace) if receipts.load().installs else (_NOT_INSTALLED, None)
            if run:
                _attend(workspace, run, found, lambda _: None)
                switches.sweep()
                hold_stop_hook(workspace, spelled)
                if not (found.options and found.options.max_calls) or _last_input(workspace) > began:
                    return
            elif found.gate not in _WORTH_WAITING:
                _hold(found, spelled, session, began)
                return
            elif not _sleep(workspace, found.until, began):
                return


def hold_stop_hook(workspace: Workspace | None, spelled: str = "") -> None:
    """Tell the hook of a gate that is known to be shut, so that not even its first call starts Python."""
    with suppress(DreamError, OSError):
        holds.renew()
        if workspace:
            chosen = settings.load(workspace)
            past = [run for run in runs.past(workspace, _RUNS_ASKED) if run.status]
            if found := schedule.switched_off(chosen) or schedule.too_early(chosen, past):
                _hold(found, spelled or str(workspace.path), "", 0)
        if all(schedule.switched_off(settings.load(each)) for each in (None, *Workspace.stored())):
            holds.place("", holds.FOR_EVER)


def _try_to_start(workspace: Workspace) -> tuple[ScheduleStatus, str | None]:
    carry_over(workspace, lambda _: None)  # The settings that hold here may lie under a wrong name.
    found = _decide(workspace, refresh=True)
    if not found.due:
        return found, None
    # Asked again under one lock for the machine, so that two workspaces cannot both take the last place or dollar.
    with storage.locked(paths.data_dir() / "schedule.lock", patience=60):
        found = _decide(workspace)
        try:
            return found, runs.start_detached(workspace, found.options) if found.options else None
        except AlreadyRunning as error:
            return ScheduleStatus(str(error), "running", time.time() + 1), None


def _attend(workspace: Workspace, run: str, started: ScheduleStatus, on_event: Callable[[Event], None]) -> None:
    """Follow a dream to its end. An after-task dream gives way to new input."""
    began, gives_way = time.time(), bool(started.options and started.options.max_calls)

    def give_way() -> None:
        nonlocal gives_way
        if gives_way and _last_input(workspace) > began and runs.running(workspace) == run:
            gives_way = not runs.stop(workspace)

    try:
        for event in runs.follow(workspace, run, give_way):
            on_event(event)
    except KeyboardInterrupt:
        runs.stop(workspace)
        raise


def _sleep(workspace: Workspace, until: float, began: float) -> bool:
    """False if new input came, whose own stop hook takes over, or if the store is gone. New settings end it early."""
    watched = [str(settings.file_of(level)) for level in (None, workspace)]
    before = list(map(files.modified, watched))
    while time.time() < until and before == list(map(files.modified, watched)):
        if _last_input(workspace) > began or not workspace.data.is_dir():
            return False
        time.sleep(_POLL)
    return True


def _hold(found: ScheduleStatus, spelled: str, session: str, began: float) -> None:
    if found.gate == "idle":
        holds.place_idle(session, began)
    elif found.gate == "sessions":  # This one is counted, and no turn of it makes it two.
        if session:
            holds.place(spelled, 3600, session)
    elif spelled:
        holds.place(spelled, found.until - time.time() if found.until else holds.FOR_EVER)


def _decide(workspace: Workspace, catalog: Catalog | None = None, *, refresh: bool = False) -> ScheduleStatus:
    chosen, since = settings.load(workspace), receipts.load().since
    find = partial(_find_work, workspace, chosen, since, catalog, refresh)
    return schedule.decide(chosen, since, runs.past(workspace, _RUNS_ASKED), _neighbours(), find)


def _find_work(workspace: Workspace, chosen: Settings, since: float, given: Catalog | None, refresh: bool) -> Work:
    if refresh:
        from dream_tui.sessions.catalog import indexer

        indexer.refresh(chosen, [workspace], patience=120)
    elif not given and not database.file().exists():
        return Work((), 0)
    with nullcontext(given) if given else Catalog(chosen) as catalog:
        recent = [session for session in catalog.sessions(workspace) if session.ended >= since]
        found = _with_work(workspace, chosen, since, catalog, recent)
    moments = [_last_input(workspace), *(session.ended for session in recent)]
    now = time.time()
    return Work(found, max((moment for moment in moments if moment <= now), default=0))


def _with_work(
    workspace: Workspace, chosen: Settings, since: float, catalog: Catalog, sessions: list[Session]
) -> Sequence[str]:
    """The ids of those that have what the schedule waits for."""
    standing = standings(workspace, chosen)
    due = [session for session in sessions if session.prompts and standing(session).is_due]
    if not due:
        return []
    select = due_work.new_sessions if chosen.schedule == "daily" else due_work.finished_tasks
    return select(catalog, due, Ledger(workspace).read_turns(chosen.model), since)


def _neighbours() -> list[Neighbour]:
    found = []
    for workspace in Workspace.stored():
        with suppress(DreamError, OSError):  # One broken workspace must not stop the others.
            for name in runs.ids(workspace):
                if os.path.getmtime(runs.file_of(workspace, name)) < time.time() - clock.DAY:
                    break
                run = runs.result(workspace, name)
                # One that has not yet said what it is may be automatic.
                if (run.automatic and run.started > time.time() - clock.DAY) or not (run.started or run.status):
                    found.append(Neighbour(run, settings.load(workspace)))
    return found


def _last_input(workspace: Workspace) -> float:
    return files.modified(str(workspace.data / files.LAST_INPUT)) / 1e9
