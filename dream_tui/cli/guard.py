"""memory guard."""

from typing import TYPE_CHECKING, Any

import click

from dream_tui import clock
from dream_tui.actions import entries
from dream_tui.cli.common import answer, command, confirm, memory_of, read_new_sessions, say, wants_json, warn
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.guards import GuardPreview


@command("guard")
@click.argument("entry_id", metavar="ID")
@click.option("-y", "--yes", is_flag=True, help="Switch it on without asking.")
@click.option("--off", is_flag=True, help="Switch it off.")
def guard_command(workspace: Workspace, entry_id: str, yes: bool, off: bool) -> None:
    """Stop a trap's command before it runs. It first shows the past commands that it would have stopped."""
    from dream_tui.actions import guards

    access = memory_of(workspace)
    entry = entries.read(access).find(entry_id)
    if off:
        changed = guards.switch(access, entry, on=False)
        done = f"The guard of {entry.id} is off." if changed else f"{entry.id} has no guard."
        answer({"id": entry.id, "guarded": False, "changed": changed}, done)
        return
    read_new_sessions(workspace)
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
