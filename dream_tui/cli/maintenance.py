"""memory purge, sync and relink."""

import os
from pathlib import Path

import click

from dream_tui.cli.common import answer, command, confirm, interactive, open_memory, say, warn
from dream_tui.errors import DreamError, UsageError
from dream_tui.text import count, headline
from dream_tui.workspace import Workspace


@command()
@click.argument("name", metavar="[ID]", required=False)
@click.option("--secrets", is_flag=True, help="In place of an entry: mask all that looks like a secret.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def purge(workspace: Workspace, name: str | None, secrets: bool, yes: bool) -> None:
    """Remove an entry and its quotes from all history, run files and the journal. This cannot be undone."""
    from dream_tui.actions import purge as purging
    from dream_tui.memory.purge.purges import find, secret_mask

    if bool(name) == secrets:
        raise UsageError("Give either an entry's id or --secrets.")
    if not (yes or interactive()):
        raise UsageError("A purge rewrites history and cannot be undone. Pass --yes to go ahead.")
    memory = open_memory(workspace)
    entry = find(memory, name) if name else None
    what = f"{entry.id} ({headline(secret_mask(memory.settings)(entry.text), 60)})" if entry else "all secrets"
    if not (yes or confirm(f"Purge {what} from all history? This cannot be undone.", default=False)):
        raise DreamError("Nothing was purged.")
    rewritten = purging.purge(memory, entry)
    lines = [
        f"Purged {entry.id if entry else what}, rewriting {count(rewritten, 'commit')}.",
        "Transcripts, and dream's catalog of them, stay as they are. If it was a secret, change it.",
        *(["Run `dream sync` to take it out of the remote too."] if memory.settings.remote else []),
    ]
    answer({"id": entry and entry.id, "rewritten": rewritten, "commit": memory.repo.head()}, lines)


@command("sync")
@click.option("--force", "--yes", is_flag=True, help="After a purge, replace the remote's history without asking.")
def sync_command(workspace: Workspace, force: bool) -> None:
    """Share the memory through the git remote in the `remote` setting. The entries' quotes travel with it."""
    from dream_tui.actions.access import Access
    from dream_tui.actions.sync import sync

    question = "The remote's history still holds what was purged. Replace it with a forced push?"
    outcome = sync(Access(workspace, warn), lambda: force or confirm(question, default=False))
    moved = f"Received {count(outcome.received, 'commit')} and sent {outcome.sent:,}."
    answer(outcome, moved if outcome.received or outcome.sent or outcome.forced else "Already in sync.")
    if outcome.sent:
        say("Quotes from your sessions travel with the memory, so keep the remote private.")
    if outcome.disputed:
        say(f"{count(outcome.disputed, 'entry is', 'entries are')} disputed. Run `dream review`.")


@command()
@click.argument("old")
@click.argument("new", required=False)
def relink(workspace: Workspace, old: str, new: str | None) -> None:
    """Move the memory of a project that was at OLD to its place now: NEW, or else this workspace."""
    from dream_tui.actions import relink as relinking

    before = Workspace(Path(os.path.realpath(os.path.expanduser(old))))
    after = Workspace.containing(new) if new else workspace
    relinking.relink(before, after, warn)
    answer(
        {"from": str(before.path), "to": str(after.path)}, f"The memory of {before.path} now belongs to {after.path}."
    )
