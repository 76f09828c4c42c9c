"""sync and relink."""

import os
from pathlib import Path

import click

from dream_tui.cli.common import answer, command, confirm, memory_of, personal_option, say, warn
from dream_tui.text import count
from dream_tui.workspace import Workspace


@command("sync")
@click.option("--force", "--yes", is_flag=True, help="After a purge, replace the remote's history without asking.")
@personal_option
def sync_command(workspace: Workspace, force: bool) -> None:
    """Share the memory through the git remote in the `remote` setting. The entries' quotes travel with it."""
    from dream_tui.actions.sync import sync

    question = "The remote's history still holds what was purged. Replace it with a forced push?"
    outcome = sync(memory_of(workspace), lambda: force or confirm(question, default=False))
    moved = f"Received {count(outcome.received, 'commit')} and sent {outcome.sent:,}."
    answer(outcome, moved if outcome.received or outcome.sent or outcome.forced else "Already in sync.")
    if outcome.sent:
        say("Quotes from your sessions travel with the memory, so keep the remote private.")
    if outcome.disputed:
        say(f"{count(outcome.disputed, 'entry is', 'entries are')} disputed. Run `dream review`.")


@command("relink")
@click.argument("old")
@click.argument("new", required=False)
def relink_command(workspace: Workspace, old: str, new: str | None) -> None:
    """Move the memory of a project that was at OLD to its place now: NEW, or else this workspace."""
    from dream_tui.actions.relink import relink

    before = Workspace(Path(os.path.realpath(os.path.expanduser(old))))
    after = Workspace.containing(new) if new else workspace
    relink(before, after, warn)
    line = f"The memory of {before.path} now belongs to {after.path}."
    answer({"from": str(before.path), "to": str(after.path)}, line)
