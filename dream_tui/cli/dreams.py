"""run, watch, stop and demo."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click
from msgspec.structs import replace

from dream_tui import settings
from dream_tui.actions import runs
from dream_tui.actions.runs import Options, Result
from dream_tui.cli.common import (
    answer,
    checked_options,
    command,
    confirm,
    interactive,
    memory_of,
    read_new_sessions,
    say,
    wants_json,
    warn,
)
from dream_tui.dreaming.run import events, narration
from dream_tui.errors import DreamError, UsageError, as_dream_error, explain
from dream_tui.text import count
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.dreams import Estimate

model_option = click.option(
    "--model", metavar="NAME", help="A litellm model name, `auto`, or `offline` for no model. Default: the setting."
)
api_base_option = click.option("--api-base", metavar="URL", help="The model's endpoint.")


@command()
@click.option("--all", "everywhere", is_flag=True, help="Dream in every workspace, one after the other.")
@model_option
@api_base_option
@click.option(
    "--review", type=click.Choice(settings.CHOICES["review"], case_sensitive=False), help="Which findings need review."
)
@click.option("--dry-run", is_flag=True, help="Estimate the tokens and cost, and call no model.")
@click.option("--detach", is_flag=True, help="Run in the background.")
@click.option("--again", is_flag=True, help="Also read turns that an earlier dream has read.")
@click.option("--retry-failed", is_flag=True, help="Also try the sessions that this model could not read.")
@click.option("--since", metavar="YYYY-MM-DD", default="", help="Leave turns before this day for a later dream.")
@click.option("--budget", type=click.FloatRange(0), metavar="DOLLARS", help="Spend at most this much on this run.")
@click.option("--if-due", is_flag=True, help="Dream only if the schedule says so, as from cron.")
def run(
    workspace: Workspace, everywhere: bool, dry_run: bool, detach: bool, if_due: bool, since: str, **given: Any
) -> None:
    """Dream: read the new sessions, and save what is worth keeping."""
    given |= checked_options(model=given["model"], api_base=given["api_base"])
    options = Options(**given, since=runs.start_of_day(since))
    if if_due and (dry_run or detach or options != Options()):
        raise UsageError("--if-due dreams as the settings say.", "Leave out the other options, except --all.")
    # These need the catalog before a dream brings it up to date.
    if everywhere or dry_run or workspace.gone or _may_ask(workspace):
        workspace = read_new_sessions(workspace)

    def dream_in(place: Workspace) -> Result:
        if dry_run:
            return _estimate(place, options)
        return _run_if_due(place) if if_due else _start(place, options, detach)

    rows, exit_code = _dream_everywhere(dream_in) if everywhere else _dream_here(dream_in, workspace)
    if dry_run:
        for row in rows:
            row["dry_run"] = True
    answer(rows if everywhere else rows[0])
    click.get_current_context().exit(exit_code)


def _may_ask(workspace: Workspace) -> bool:
    return interactive() and not runs.is_running(workspace)


def _dream_here(dream_in: Callable[[Workspace], Result], workspace: Workspace) -> tuple[list[dict[str, Any]], int]:
    result = dream_in(workspace)
    return [_as_json(result, workspace)], _warn_of_ending(result)


def _dream_everywhere(dream_in: Callable[[Workspace], Result]) -> tuple[list[dict[str, Any]], int]:
    """A failure does not hold up the other workspaces, and a stop does. The first failure gives the exit code."""
    from dream_tui.actions.workspaces import listed

    rows, exit_code = [], 0
    for workspace in [overview.workspace for overview in listed()]:
        try:
            result = dream_in(workspace)
        except (DreamError, OSError) as error:
            result = Result("", "failed", message=explain(error))
            exit_code = exit_code or as_dream_error(error).exit_code
        rows.append(_as_json(result, workspace))
        ending_code = _warn_of_ending(result)
        exit_code = exit_code or ending_code
        if result.status == "cancelled":
            break
    return rows, exit_code


def _warn_of_ending(result: Result) -> int:
    """Gives the exit code."""
    if result.status == "cancelled":
        warn(f"The dream was stopped. {result.message}")
    elif result.status == "failed":
        warn(result.message)
    else:
        return 0
    return 1


@command()
@click.argument("run_id", metavar="[RUN]", required=False)
def watch(workspace: Workspace, run_id: str | None) -> None:
    """Follow the running dream, or replay the latest or a named one."""
    if not run_id and not runs.latest(workspace):
        say("No dream has run here yet. Try `dream run`.")
        return
    narrator = narration.Narrator()
    for event in runs.watch(workspace, run_id):
        answer(events.as_json(event), narrator.tell(event))


@command()
def stop(workspace: Workspace) -> None:
    """Stop the running dream. What it has committed stays."""
    told = runs.stop_and_wait(workspace)
    if told is None:
        answer({"run": None, "status": None}, "No dream is running here.")
    elif told:
        *_, closing_lines = map(narration.Narrator().tell, told)
        answer(told[-1] if isinstance(told[-1], events.Finished) else None, filter(None, closing_lines))


@command()
@model_option
@api_base_option
def demo(_: Workspace, model: str | None, api_base: str | None) -> None:
    """Try dream on a made-up history, in a throwaway home."""
    from dream_tui.actions import demo

    with demo.throwaway_home(model, api_base) as workspace:
        if interactive() and sys.stdout.isatty() and not wants_json():
            from dream_tui.ui import launcher

            launcher.run(workspace, False)
        else:
            _dream_and_show_commit(workspace)


def _dream_and_show_commit(workspace: Workspace) -> None:
    from dream_tui.actions import dreams, history

    result = dreams.run(workspace, Options(), _Teller().tell)
    answer(_as_json(result, workspace))
    if result.status != "changed" and result.message:
        raise DreamError(result.message)
    if result.commit:
        access = memory_of(workspace)
        commit = history.find(access, result.commit)
        markdown, _, _records = history.diff(access, commit).partition("diff --git a/.dream/")
        say(f"\ncommit {commit.id}\n{commit.subject}\n")
        say(markdown.rstrip())


def _run_if_due(workspace: Workspace) -> Result:
    from dream_tui.actions.schedule import run_if_due

    outcome = run_if_due(workspace, _Teller().tell)
    if isinstance(outcome, Result):
        return outcome
    say(f"{workspace.name}: {outcome}")
    return Result("", "unchanged", message=outcome)


def _start(workspace: Workspace, options: Options, detach: bool) -> Result:
    runs.refuse_if_running(workspace)  # Before the slow imports, so that the refusal comes at once.
    if interactive():
        options = _offer_recent_weeks(workspace, options)
    if detach:
        run_id = runs.start_detached(workspace, options)
        say(f"The dream {run_id} is running in the background. `dream watch` follows it.")
        return Result(run_id)
    from dream_tui.actions import dreams

    return dreams.run(workspace, options, _Teller().tell)


def _offer_recent_weeks(workspace: Workspace, options: Options) -> Options:
    from dream_tui.actions import dreams

    model = options.model or settings.load(workspace).model
    if options.since or model == settings.OFFLINE:
        return options
    whole = dreams.estimate(workspace, options)
    offer = dreams.recent_offer(workspace, options, whole)
    if not offer:
        return options
    say(f"All unread sessions: {_in_words(whole)}\nThe last two weeks: {_in_words(offer.estimate)}")
    return offer.options if confirm("Start with the last two weeks?", True) else options


def _estimate(workspace: Workspace, options: Options) -> Result:
    from dream_tui.actions import dreams

    found = dreams.estimate(workspace, options)
    message = f"{_in_words(found)} The text goes to {found.destination}."
    if found.over_budget:
        message += " That is more than one run's budget, and the oldest come first. --since starts later."
    message = " ".join([message, *map(str, found.caveats)])
    say(f"{workspace.name}: {message}")
    figures = (found.calls, found.input_tokens, found.output_tokens, found.cost)
    return Result("", "unchanged", None, *figures, message=message, model=found.model)


def _in_words(found: "Estimate") -> str:
    usage = narration.usage(found.calls, found.input_tokens, found.output_tokens, found.cost)
    return f"{count(len(found.sessions), 'session')}, about {usage}."


def _as_json(result: Result, workspace: Workspace) -> dict[str, Any]:
    keys = ("commit", "calls", "input_tokens", "output_tokens", "cost", "message", "pending", "model")
    opening = {"run": result.run or None, "status": result.status or "running", "workspace": str(workspace.path)}
    summary = narration.summary(result.status, result.tally) if result.tally else None
    return opening | {key: getattr(result, key) for key in keys} | {"summary": summary, "tally": result.tally}


class _Teller:
    """Narrates a dream that runs in this process."""

    def __init__(self) -> None:
        self._narrator = narration.Narrator()

    def tell(self, event: events.Event) -> None:
        if isinstance(event, events.Finished) and event.status in ("failed", "cancelled"):
            event = replace(event, message="")  # The cause is told as a warning.
        lines = self._narrator.tell(event)
        is_warning = isinstance(event, events.Note) and event.warning
        if wants_json() and not (sys.stderr.isatty() or is_warning):
            return
        try:
            for line in lines:
                say(line)
        except OSError:  # The terminal is gone, and the dream goes on.
            for stream in (sys.stdout, sys.stderr):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
