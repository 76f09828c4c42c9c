"""`dream install` and `dream uninstall`."""

from collections.abc import Iterator

import click

from dream_tui import paths, settings
from dream_tui.actions import install, models, schedule
from dream_tui.actions.install import AgentChanges
from dream_tui.cli.common import (
    answer,
    at_endpoint,
    checked_options,
    command,
    confirm,
    interactive,
    read_new_sessions,
    say,
    warn,
)
from dream_tui.settings import OFFLINE
from dream_tui.workspace import Workspace

_agents = click.argument("agents", nargs=-1, metavar="[AGENT]...")
_dry_run = click.option("--dry-run", is_flag=True, help="Only show what would change.")
_yes = click.option("-y", "--yes", is_flag=True, help="Do not ask.")


@command("install")
@_agents
@click.option("--model", help="The model for every workspace. Without a terminal, the default keeps the present one.")
@click.option("--api-base", metavar="URL", help="The model's endpoint.")
@click.option("--review", metavar="POLICY", help="Which findings need review: risky, all or none.")
@_dry_run
@_yes
def install_command(
    workspace: Workspace, agents: tuple[str, ...], dry_run: bool, yes: bool, **given: str | None
) -> int:
    """Give agents this memory, and switch on automatic dreams.

    AGENT is claude, codex, dsh, gemini or opencode. Default: those that are found.
    """
    chosen = checked_options(**given)
    names = install.named(agents) or install.present()
    plans = install.preview_install(names)
    _show(plans, "It is installed already.")
    if dry_run:
        answer(_as_json(plans), [*_by_hand(plans), "Nothing was changed."])
        return 0
    if interactive() and not yes and not all(plan.problem for plan in plans):
        _ask_to_go_on(plans)
        _ask_for_model(workspace, chosen)
    plans = install.install(names, chosen, workspace)
    answer(_as_json(plans), [*_what_follows(workspace, plans), *_by_hand(plans)])
    return _exit_code(plans)


@command()
@_agents
@_dry_run
@_yes
def uninstall(_: Workspace, agents: tuple[str, ...], dry_run: bool, yes: bool) -> int:
    """Remove what install added. Memory stays."""
    names = install.named(agents) or install.ALL_AGENTS
    plans = _with_work(install.preview_uninstall(names))
    _show(plans, "")
    if not dry_run:
        if not yes:
            _ask_to_go_on(plans)
        plans = _with_work(install.uninstall(names))
    done = "Uninstalled." if all(plan.is_whole for plan in plans) else "Not all of it could be removed."
    done = "Nothing was changed." if dry_run else f"{done} Memory and its history are as they were."
    answer(_as_json(plans), [*_by_hand(plans), done] if plans else "There is nothing to remove.")
    return 0 if dry_run else _exit_code(plans)


def _with_work(plans: list[AgentChanges]) -> list[AgentChanges]:
    return [plan for plan in plans if plan.changes or not plan.is_whole]


def _exit_code(plans: list[AgentChanges]) -> int:
    unfinished = [plan for plan in plans if not plan.is_whole]
    for plan in unfinished:
        files = ", ".join(str(step.file) for step in plan.by_hand)
        cause = f"{plan.problem} Its files are as they were." if plan.problem else f"Left to change by hand: {files}."
        warn(f"{plan.title}: {cause}")
    return 1 if unfinished else 0


def _by_hand(plans: list[AgentChanges]) -> Iterator[str]:
    for plan in plans:
        for step in plan.by_hand:
            yield f"\n{plan.title}: {step.instruction}"
            if step.text:
                yield f"\n{step.text}"


def _show(plans: list[AgentChanges], unchanged: str) -> None:
    for plan in plans:
        say(f"{plan.title}:" if plan.changes or not plan.is_whole else f"{plan.title}: {unchanged}")
        if plan.problem:
            say(f"  {plan.problem}")
        for change in plan.changes:
            say(f"  {change.action} {paths.with_tilde(change.file)}")
            for line in change.summary:
                say(f"    {line}")
        for step in plan.by_hand:
            say(f"  by hand: {paths.with_tilde(step.file)}")
        for note in plan.notes:
            warn(note)


def _ask_to_go_on(plans: list[AgentChanges]) -> None:
    if any(plan.changes for plan in plans) and not confirm("Make these changes?", True):
        raise click.Abort


def _ask_for_model(workspace: Workspace, chosen: dict[str, object]) -> None:
    present = settings.load()
    if "model" not in chosen:
        say("Dreams send your sessions, with secrets masked, to the model that you pick. For no model, type `offline`.")
        preselected = present.model
        if not models.was_picked(None):
            read_new_sessions(workspace)
            preselected = models.suggestion(workspace)
        chosen["model"] = settings.checked("model", click.prompt("Model", preselected, err=True))
    waits = chosen["model"] == OFFLINE and present.review != "none" and "review" not in chosen
    if waits and confirm("Without a model, all findings need review. Apply them directly instead?", False):
        chosen["review"] = "none"


def _what_follows(workspace: Workspace, plans: list[AgentChanges]) -> Iterator[str]:
    yield from _about_the_model(workspace)
    yield f"Schedule: {settings.load(workspace).schedule}. {schedule.status(workspace).text}"
    yield "Automatic dreams skip earlier sessions. `dream run --all` reads them, and --dry-run shows the cost."
    untrusted = {each.agent for each in install.status() if each.state == "untrusted"}
    unfinished = [plan for plan in plans if plan.changes or plan.agent in untrusted]
    if unfinished:
        yield "\nLeft to do:"
        yield from (f"  {plan.title}: {plan.left_to_do}" for plan in unfinished)


def _about_the_model(workspace: Workspace) -> Iterator[str]:
    chosen, here = settings.load(), settings.load(workspace)
    yield "\nNo model is set." if chosen.model == OFFLINE else f"\nModel: {chosen.model}{at_endpoint(chosen)}"
    if here.model != chosen.model:
        yield f"This workspace keeps its own model, {here.model}."
    if obstacle := models.obstacle(chosen.model, chosen.api_base):
        yield obstacle
    if chosen.model == OFFLINE and chosen.review != "none":
        yield "Without a model, all findings need review: `dream review`."
        yield "To apply them directly: `dream config set --global review none`. For a model: `dream install --model M`."


def _as_json(plans: list[AgentChanges]) -> list[dict[str, object]]:
    return [
        {
            "agent": plan.agent,
            "changes": [{"file": str(change.file), "action": change.action} for change in plan.changes],
            "by_hand": [step._asdict() | {"file": str(step.file)} for step in plan.by_hand],
            "notes": plan.notes,
            "problem": plan.problem,
        }
        for plan in plans
    ]
