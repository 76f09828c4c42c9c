"""bridge."""

import click

from dream_tui.actions import bridge
from dream_tui.actions.access import Access
from dream_tui.cli.common import answer, command, confirm, memory_of, say, warn
from dream_tui.errors import UsageError
from dream_tui.text import count
from dream_tui.workspace import Workspace


@command("bridge")
@click.option("--apply", is_flag=True, help="Write the block.")
@click.option("--rollback", is_flag=True, help="Undo the last apply.")
@click.option("--pick", "picks", metavar="ID", multiple=True, help="Include only this entry. Repeat the flag for more.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Include the best N entries.")
@click.option("--best", is_flag=True, help="Drop earlier picks and limits, and include the best entries.")
@click.option(
    "--file",
    type=click.Choice(bridge.NAMES, case_sensitive=False),
    help="Put a new block in this file. Default: AGENTS.md.",
)
def bridge_command(
    workspace: Workspace,
    apply: bool,
    rollback: bool,
    picks: tuple[str, ...],
    limit: int | None,
    best: bool,
    file: str | None,
) -> None:
    """Write entries to a block in AGENTS.md. Without a flag, show a preview."""
    choice = _choice(picks, limit, best)
    if rollback and (apply or choice):
        raise UsageError("--rollback takes no other flag.", "Give it alone.")
    if picks and (limit or best):
        raise UsageError("--pick names the entries itself.", "Leave out --limit and --best.")
    access = memory_of(workspace)
    if rollback:
        _roll_back(access)
    elif apply:
        _apply(access, choice, file or "")
    else:
        _preview(access, choice, file or "")


def _choice(picks: tuple[str, ...], limit: int | None, best: bool) -> bridge.Choice | None:
    return bridge.Choice(picks, limit or 0) if picks or limit or best else None


def _roll_back(access: Access) -> None:
    diff = bridge.roll_back(access)
    if diff is None:
        answer({"changed": False, "diff": ""}, "There is no block to roll back.")
    else:
        answer({"changed": True, "diff": diff}, [diff, "Rolled back."])


def _preview(access: Access, choice: bridge.Choice | None, name: str) -> None:
    preview = bridge.preview_and_remember(access, choice, name)
    _show(preview)
    next_step = f"`dream bridge --apply` writes this to {preview.path}."
    if not preview.changes:
        next_step = _nothing_to_do(preview)
    elif preview.obstacle:
        next_step = preview.obstacle
    elif preview.summary["out_of_date"]:
        next_step = f"The block is out of date. {next_step}"
    answer(preview.summary, next_step)


def _apply(access: Access, choice: bridge.Choice | None, name: str) -> None:
    preview = bridge.remembered_preview(access, choice, name)
    _show(preview)
    if preview.changes and not preview.obstacle and not confirm(f"Write this to {preview.path}?", True):
        raise click.Abort
    commit = bridge.apply(access, preview)
    done = f"Wrote {_held(preview)} to {preview.path}. `dream bridge --rollback` undoes it."
    answer(preview.summary | {"commit": commit}, done if preview.changes else _nothing_to_do(preview))


def _show(preview: bridge.BridgePreview) -> None:
    if preview.diff:
        say(preview.diff)
    for warning in preview.warnings:
        warn(warning)


def _nothing_to_do(preview: bridge.BridgePreview) -> str:
    if preview.entry_ids:
        return f"{preview.path} is up to date, with {_held(preview)}."
    return "There is no active entry to put in the block."


def _held(preview: bridge.BridgePreview) -> str:
    return count(len(preview.entry_ids), "entry", "entries")
