"""`dream install` and `dream uninstall`."""

from collections.abc import Iterator

import click

from dream_tui import paths, settings
from dream_tui.actions import install as installing
from dream_tui.actions import schedule
from dream_tui.cli.common import answer, command, confirm, interactive, open_catalog, say, warn
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.plans import Plan
from dream_tui.errors import DreamError
from dream_tui.masking import masker
from dream_tui.models import choice
from dream_tui.settings import OFFLINE
from dream_tui.workspace import Workspace

_agents = click.argument("agents", nargs=-1, metavar="[AGENT]...")
_dry_run = click.option("--dry-run", is_flag=True, help="Only show what would change.")
_yes = click.option("-y", "--yes", is_flag=True, help="Ask nothing.")


@command()
@_agents
@click.option("--model", help="The model for every workspace. Without a terminal, the default keeps the present one.")
@click.option("--api-base", metavar="URL", help="The model's endpoint.")
@click.option("--review", metavar="POLICY", help="What waits for you: risky, all or none.")
@_dry_run
@_yes
def install(workspace: Workspace, agents: tuple[str, ...], dry_run: bool, yes: bool, **given: str | None) -> None:
    """Give agents their memory, and dream by itself.

    AGENT is claude, codex, dsh, gemini or opencode. Default: those that are found.
    """
    chosen = {key: settings.checked(key, value) for key, value in given.items() if value is not None}
    names = installing.named(agents) or installing.present()
    if not names:
        raise DreamError(f"No agent was found. Name yours, as in `dream install claude`: {', '.join(AGENTS)}.")
    plans = installing.preview_install(names)
    _show(plans, "It is installed already.")
    if not dry_run:
        if interactive() and not yes:
            if any(plan.changes for plan in plans) and not confirm("Make these changes?", True):
                raise click.Abort
            _ask_for_model(workspace, chosen)
        plans = installing.install(names, chosen, workspace)
    answer(_as_json(plans), "Nothing was changed." if dry_run else _what_follows(workspace, plans))


@command()
@_agents
@_dry_run
@_yes
def uninstall(_: Workspace, agents: tuple[str, ...], dry_run: bool, yes: bool) -> None:
    """Take out what install added. Memory stays."""
    names = installing.named(agents) or list(AGENTS)
    plans = [plan for plan in installing.preview_uninstall(names) if plan.changes]
    _show(plans, "")
    if not dry_run:
        if plans and not yes and not confirm("Make these changes?", True):
            raise click.Abort
        installing.uninstall(names)
    done = "Nothing was changed." if dry_run else "Uninstalled. Memory and its history are as they were."
    answer(_as_json(plans), done if plans else "There is nothing to take out.")


def _show(plans: list[Plan], unchanged: str) -> None:
    mask = masker(settings.load())
    for plan in plans:
        say(f"{AGENTS[plan.receipt.agent].title}: {'' if plan.changes else unchanged}".rstrip())
        for change in plan.changes:
            say(f"  {change.action} {paths.with_tilde(change.file)}")
            for line in change.summary:
                say(f"    {mask(line)}")
        for note in plan.notes:
            warn(note)


def _ask_for_model(workspace: Workspace, chosen: dict[str, object]) -> None:
    present = settings.load()
    if "model" not in chosen:
        say("Dreams send your sessions, with secrets masked, to the model that you pick. `offline` sends nothing.")
        preselected = present.model
        if "model" not in settings.stored(None):
            with open_catalog(workspace) as catalog:
                preselected = choice.suggestion(workspace, catalog)
        chosen["model"] = settings.checked("model", click.prompt("Model", preselected, err=True))
    waits = chosen["model"] == OFFLINE and present.review != "none" and "review" not in chosen
    if waits and confirm("Findings of the offline dreamer wait for review. Apply them directly instead?", False):
        chosen["review"] = "none"


def _what_follows(workspace: Workspace, plans: list[Plan]) -> Iterator[str]:
    chosen, here = settings.load(), settings.load(workspace)
    yield f"\nModel: {chosen.model}" + (f" at {chosen.api_base}" if chosen.api_base and chosen.model != OFFLINE else "")
    if here.model != chosen.model:
        yield f"This workspace keeps its own model, {here.model}."
    if chosen.model != OFFLINE and (obstacle := choice.obstacle(chosen.model, chosen.api_base)):
        yield obstacle
    if chosen.model == OFFLINE and chosen.review != "none":
        yield "It is rule-based, so its findings will wait for review: `dream review`."
        yield "To apply them directly: `dream config set --global review none`. For a model: `dream install --model M`."
    yield f"Schedule: {here.schedule}. {schedule.status(workspace).text}"
    yield "Earlier sessions wait for you: `dream run --all` dreams them, and --dry-run shows the cost first."
    standing = {each.agent: each.state for each in installing.status()}
    due = [AGENTS[plan.receipt.agent] for plan in plans if plan.changes or standing[plan.receipt.agent] == "untrusted"]
    if due:
        yield "\nLeft to do:"
        yield from (f"  {agent.title}: {agent.left_to_do}" for agent in due)


def _as_json(plans: list[Plan]) -> list[dict[str, object]]:
    return [
        {
            "agent": plan.receipt.agent,
            "changes": [{"file": str(change.file), "action": change.action} for change in plan.changes],
            "notes": plan.notes,
        }
        for plan in plans
    ]
