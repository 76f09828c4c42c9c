"""Run a dream, or say what one would cost."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from dream_tui import settings
from dream_tui.actions.access import open_memory
from dream_tui.actions.schedule import hold_stop_hook
from dream_tui.actions.switches import withheld
from dream_tui.actions.worktrees import carry_over
from dream_tui.delivery import switches
from dream_tui.dreaming.pipeline import Dream
from dream_tui.dreaming.read.windows import RECENT
from dream_tui.dreaming.run import events, runs
from dream_tui.dreaming.run.narration import model_label
from dream_tui.dreaming.run.reporter import Reporter
from dream_tui.dreaming.run.runs import Options, Result
from dream_tui.dreaming.run.stopper import Cancelled, Stopper
from dream_tui.dreaming.setup import Estimate as Estimate
from dream_tui.dreaming.setup import Setup
from dream_tui.errors import AlreadyRunning, DreamError, explain
from dream_tui.masking import masker
from dream_tui.memory import review
from dream_tui.memory.git.process import too_old
from dream_tui.memory.publish import claude_folder
from dream_tui.patterns import store
from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.workspace import Workspace

Listener = Callable[[events.Event], None]
_CATALOG_PATIENCE = 5
_MANY_CALLS = 10
_LONG_AGO = 4 * RECENT


class RecentOffer(NamedTuple):
    """To start with the last two weeks, and leave the rest for later."""

    options: Options
    estimate: Estimate


def estimate(workspace: Workspace, options: Options) -> Estimate:
    """From the catalog as it is. Calls no model and changes nothing."""
    with set_up(workspace, options, lambda _: None) as setup:
        return setup.estimate()


def recent_offer(workspace: Workspace, options: Options, whole: Estimate) -> RecentOffer | None:
    """Only for a backlog that is large or old, and of which the last two weeks are a part."""
    is_large = whole.over_budget or whole.calls >= _MANY_CALLS
    is_old = any(session.ended <= time.time() - _LONG_AGO for session in whole.sessions)
    if options.since or not (is_large or is_old):
        return None
    recent_only = msgspec.structs.replace(options, since=time.time() - RECENT)
    recent = estimate(workspace, recent_only)
    return RecentOffer(recent_only, recent) if 0 < recent.input_tokens < whole.input_tokens else None


def run(workspace: Workspace, options: Options, listener: Listener = lambda _: None) -> Result:
    """In this process. `runs.start_detached` starts one in another."""
    stopper = Stopper()
    with stopper.listening(), runs.exclusively(workspace) as lock:
        run_id = runs.new_id()
        runs.announce(workspace, lock, run_id, os.getpid())
        return run_locked(workspace, run_id, options, stopper, listener)


def run_locked(workspace: Workspace, run_id: str, options: Options, stopper: Stopper, listener: Listener) -> Result:
    report = Reporter(workspace, run_id, masker(settings.DEFAULTS), listener)
    result, dream, pending = report.result, None, 0
    status: events.Outcome
    try:
        with ExitStack() as stack:
            _begin(workspace, options, report, stopper)
            setup = stack.enter_context(set_up(workspace, options, lambda text: report.note(text, warning=True)))
            _note_model(report, setup.settings.model)
            layout = setup.memory.layout
            if layout.name == "claude":
                stack.enter_context(claude_folder.consolidating(Path(layout.folder), lambda: bool(result.commit)))
            patterns = stack.enter_context(store.opened(workspace, setup.memory.notify))
            dream = Dream(setup, patterns, report, stopper)
            message = "The workspace is excluded." if setup.settings.excluded else dream.run()
            pending = len(review.queue(setup.memory.snapshot()))
        status = "changed" if result.commit else "unchanged"
    except Cancelled:
        status, message = "cancelled", "The next dream reads what this one did not save."
    except AlreadyRunning as error:
        report.emit(events.Finished("cancelled", str(error)))
        raise
    except Exception as error:
        status, message = "failed", report.mask(explain(error))
    if dream and status in ("failed", "cancelled"):
        with suppress(DreamError, OSError):  # The first failure is the one to report.
            dream.note_ending(status, message)
    if result.calls:  # Once more, so that the totals stand in the file's last lines.
        report.emit(events.Usage(result.calls, result.input_tokens, result.output_tokens, result.cost))
    report.emit(events.Finished(status, message, result.commit, pending, report.tally))
    with suppress(DreamError, OSError):
        hold_stop_hook(workspace)
    return result


def _note_model(report: Reporter, model: str) -> None:
    """`auto` is known to stand for a model only once the catalog is up to date."""
    if model != report.result.model:
        report.note(f"Here, {report.result.model} means {model_label(model)}.")
        report.result.model = model


def _begin(workspace: Workspace, options: Options, report: Reporter, stopper: Stopper) -> None:
    chosen = settings.load(workspace)
    report.mask = masker(chosen)
    model, policy = options.model or chosen.model, options.review or chosen.review
    report.emit(events.Started(report.result.run, str(workspace.path), model, policy, os.getpid(), options.automatic))
    report.phase("orient")
    if problem := too_old():  # Before any call is paid for.
        raise problem

    def report_megabytes(done: int, total: int) -> None:
        report.phase("orient", done >> 20, total >> 20)

    with stopper.stoppable():
        if not options.as_indexed:
            refresh(chosen, [workspace], report_megabytes, _CATALOG_PATIENCE)
    carry_over(workspace, report.note)


@contextmanager
def set_up(workspace: Workspace, options: Options, notify: Callable[[str], None]) -> Iterator[Setup]:
    memory = open_memory(workspace, notify)

    is_switched_on = switches.contributing_now()

    def contributes(session: str) -> bool:
        return not withheld(memory.settings, session, is_switched_on)

    with Catalog(memory.settings) as catalog:
        yield Setup(memory, catalog, options, contributes)
