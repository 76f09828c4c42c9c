"""run, watch, stop and demo."""

import os
import sys
import time
from typing import TYPE_CHECKING, Any

import click
import msgspec

from dream_tui import clock, settings
from dream_tui.cli.common import answer, command, confirm, interactive, open_catalog, open_memory, say, wants_json, warn
from dream_tui.dreaming.run import events, narration, runs
from dream_tui.dreaming.run.runs import Options, Result
from dream_tui.errors import AlreadyRunning, DreamError, UsageError
from dream_tui.memory.edits import checked_day
from dream_tui.text import count
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.dreaming.setup import Estimate

_STOP_PATIENCE = 20
model_option = click.option("--model", metavar="NAME", help="A litellm name, auto or offline. Default: the setting.")
api_base_option = click.option("--api-base", metavar="URL", help="The model's endpoint.")


@command()
@click.option("--all", "everywhere", is_flag=True, help="In every workspace, one after the other.")
@model_option
@api_base_option
@click.option(
    "--review", type=click.Choice(settings.CHOICES["review"], case_sensitive=False), help="What waits for you."
)
@click.option("--dry-run", is_flag=True, help="Estimate, and call no model.")
@click.option("--detach", is_flag=True, help="Go on in the background.")
@click.option("--again", is_flag=True, help="Reread turns that were dreamed.")
@click.option("--since", metavar="YYYY-MM-DD", default="", help="Leave earlier turns for later.")
@click.option("--budget", type=click.FloatRange(0), metavar="DOLLARS", help="For this run.")
@click.option("--if-due", is_flag=True, help="Only if the schedule says so. For cron.")
def run(
    workspace: Workspace, everywhere: bool, dry_run: bool, detach: bool, if_due: bool, since: str, **given: Any
) -> None:
    """Dream: read what is new in the sessions, and commit what lasts."""
    given |= {key: settings.checked(key, given[key]) for key in ("model", "api_base") if given[key] is not None}
    options = Options(**given, since=clock.seconds(checked_day(since)))
    if if_due and (dry_run or detach or options != Options()):
        raise UsageError("--if-due dreams as the settings say. Leave out the other options, except --all.")
    chosen = [workspace]
    if everywhere or dry_run or (interactive() and not runs.is_running(workspace)):
        from dream_tui.actions.workspaces import known

        with open_catalog(workspace) as catalog:
            chosen = [each.workspace for each in known(catalog)] if everywhere else chosen
    results, code = [], 0
    for each in chosen:
        try:
            result = _estimate(each, options) if dry_run else _start(each, options, detach, if_due)
        except DreamError as error:
            if not everywhere:
                raise
            result, code = Result("", "failed", message=str(error)), code or error.exit_code
        results.append(_as_json(result, each) | ({"dry_run": True} if dry_run else {}))
        if result.status in ("failed", "cancelled"):
            warn("The dream was stopped. " * (result.status == "cancelled") + result.message)
            code = code or 1
        if result.status == "cancelled":
            break
    answer(results if everywhere else results[0])
    click.get_current_context().exit(code)


@command()
@click.argument("run_id", metavar="[RUN]", required=False)
def watch(workspace: Workspace, run_id: str | None) -> None:
    """Follow the running dream, or replay the latest or a named one."""
    if not run_id and not runs.ids(workspace):
        say("No dream has run here yet. Try `dream run`.")
        return
    for event in runs.follow(workspace, runs.find(workspace, run_id)):
        answer(events.as_json(event), narration.describe(event))


@command()
def stop(workspace: Workspace) -> None:
    """Stop the running dream. What it has committed stays."""
    run_id, deadline = runs.stop(workspace), time.monotonic() + _STOP_PATIENCE
    if not run_id:
        answer({"run": None, "status": None}, "No dream is running here.")
        return
    while runs.running(workspace) == run_id:
        if time.monotonic() > deadline:
            raise DreamError(f"The dream {run_id} is still finishing a commit. `dream watch` follows it.")
        time.sleep(0.05)
    for event in runs.poll(workspace, run_id, 0)[0][-1:]:
        answer(event if isinstance(event, events.Finished) else None, narration.describe(event))


@command()
@model_option
@api_base_option
def demo(_: Workspace, model: str | None, api_base: str | None) -> None:
    """Try dream on a made-up history, in a throwaway home."""
    from dream_tui.actions import demo, dreams
    from dream_tui.memory.git import history

    with demo.throwaway_home(model, api_base) as workspace:
        if interactive() and sys.stdout.isatty() and not wants_json():
            from dream_tui.ui import launcher

            launcher.run(workspace, False)
            return
        result = dreams.run(workspace, Options(), _tell)
        answer(_as_json(result, workspace))
        if result.status != "changed" and result.message:
            raise DreamError(result.message)
        if result.commit:
            repo = open_memory(workspace).repo
            commit = history.find(repo, result.commit)
            say(f"\ncommit {commit.id}\n{commit.subject}\n")
            say(history.diff(repo, commit).partition("diff --git a/.dream/")[0].rstrip())


def _start(workspace: Workspace, options: Options, detach: bool, if_due: bool) -> Result:
    if runs.is_running(workspace) and not if_due:  # Before the slow imports, so that the refusal comes at once.
        raise AlreadyRunning(f"A dream is already running in {workspace.name}. Try `dream watch` or `dream stop`.")
    if if_due:
        from dream_tui.actions.schedule import run_if_due

        outcome = run_if_due(workspace, _tell)
        if isinstance(outcome, str):
            say(f"{workspace.name}: {outcome}")
        return Result("", "unchanged", message=outcome) if isinstance(outcome, str) else outcome
    if interactive():
        options = _offer_recent_weeks(workspace, options)
    if detach:
        run_id = runs.start_detached(workspace, options)
        say(f"The dream {run_id} goes on in the background. `dream watch` follows it.")
        return Result(run_id)
    from dream_tui.actions import dreams

    return dreams.run(workspace, options, _tell)


def _offer_recent_weeks(workspace: Workspace, options: Options) -> Options:
    from dream_tui.actions import dreams
    from dream_tui.dreaming.read.windows import RECENT

    if options.since or (options.model or settings.load(workspace).model) == settings.OFFLINE:
        return options
    whole, recent_only = (
        dreams.estimate(workspace, options),
        msgspec.structs.replace(options, since=time.time() - RECENT),
    )
    if all(session.ended > time.time() - 4 * RECENT for session in whole.sessions):
        return options
    recent = dreams.estimate(workspace, recent_only)
    say(f"All that is due: {_in_words(whole)}\nThe last two weeks: {_in_words(recent)}")
    return recent_only if recent.sessions and confirm("Start with the last two weeks?", True) else options


def _estimate(workspace: Workspace, options: Options) -> Result:
    from dream_tui.actions import dreams

    found = dreams.estimate(workspace, options)
    message = f"{_in_words(found)} The text goes to {found.destination}."
    if found.over_budget:
        message += " That is more than one run's budget, so the last two weeks come first. --since leaves the rest."
    say(f"{workspace.name}: {message}")
    figures = (found.calls, found.input_tokens, found.output_tokens, found.cost)
    return Result("", "unchanged", None, *figures, message=message, model=found.model)


def _in_words(found: "Estimate") -> str:
    usage = narration.usage(found.calls, found.input_tokens, found.output_tokens, found.cost)
    return f"{count(len(found.sessions), 'session')}, about {usage}."


def _as_json(result: Result, workspace: Workspace) -> dict[str, Any]:
    keys = ("commit", "calls", "input_tokens", "output_tokens", "cost", "message", "pending", "model")
    opening = {"run": result.run or None, "status": result.status or "running", "workspace": str(workspace.path)}
    return opening | {key: getattr(result, key) for key in keys}


def _tell(event: events.Event) -> None:
    quiet = wants_json() and not (sys.stderr.isatty() or (isinstance(event, events.Note) and event.warning))
    if quiet or (isinstance(event, events.Finished) and event.status in ("failed", "cancelled")):
        return
    try:
        say(narration.describe(event))
    except OSError:  # The terminal is gone, and the dream goes on.
        for stream in (sys.stdout, sys.stderr):
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
