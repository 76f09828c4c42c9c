"""memory guard."""

from typing import TYPE_CHECKING, Any

import click

from dream_tui import clock
from dream_tui.actions import personal
from dream_tui.cli.common import answer, command, confirm, memory_of, read_new_sessions, say, wants_json, warn
from dream_tui.cli.entries import list_entries
from dream_tui.errors import UsageError
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.access import Access
    from dream_tui.actions.guards import GuardPreview
    from dream_tui.actions.views import EntryView


@command("guard")
@click.argument("entry_id", metavar="[ID]", required=False)
@click.option("-y", "--yes", is_flag=True, help="Switch it on without asking.")
@click.option("--off", is_flag=True, help="Switch it off.")
def guard_command(workspace: Workspace, entry_id: str | None, yes: bool, off: bool) -> None:
    """Stop a trap's command before it runs. It first shows what it would have stopped. Without an ID, list guards."""
    from dream_tui.actions import guards

    access = memory_of(workspace)
    if entry_id is None:
        if yes or off:
            raise UsageError("Give the id of the entry.", "`dream memory list --kind pitfall` shows the ids.")
        list_entries(guards.listed(access), "No guard is on. `dream memory guard ID` shows what one would stop.")
        return
    access, entry = personal.find(access, entry_id)
    if off:
        changed = guards.switch(access, entry, on=False)
        done = f"The guard of {entry.id} is off." if changed else f"{entry.id} has no guard."
        answer({"id": entry.id, "guarded": False, "changed": changed}, done)
    else:
        read_new_sessions(workspace)
        _offer(access, entry, yes)


def _offer(access: "Access", entry: "EntryView", yes: bool) -> None:
    from dream_tui.actions import guards

    found = guards.preview(access, entry)
    if not wants_json():
        for line in [*guards.described(found), ""]:
            say(line)
    for warning in found.warnings:
        warn(warning)
    is_wanted = found.is_on or yes or (not wants_json() and confirm("Switch this guard on?", default=False))
    changed = is_wanted and guards.switch(access, entry, on=True)
    is_on = f"The guard is on, on this machine. `dream memory guard {entry.id} --off` switches it off."
    row = {"id": entry.id, "guarded": is_wanted, "changed": changed}
    answer(row | _as_json(found), is_on if is_wanted else "The guard is off. --yes switches it on.")


def _as_json(found: "GuardPreview") -> dict[str, Any]:
    return {
        "command": found.command,
        "lifted_by": found.first,
        "failed": len(found.ended("failed")),
        "succeeded": len(found.ended("succeeded")),
        "would_have_stopped": [each._asdict() | {"time": clock.iso(each.time)} for each in found.past],
        "warnings": found.warnings,
    }
