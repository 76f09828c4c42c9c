"""memory purge."""

from typing import TYPE_CHECKING

import click

from dream_tui.cli.common import answer, command, confirm, interactive, memory_of
from dream_tui.errors import DreamError, UsageError
from dream_tui.text import count, headline
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.purge import Purged


@command("purge")
@click.argument("name", metavar="[ID]", required=False)
@click.option("--secrets", is_flag=True, help="In place of an entry: mask all that looks like a secret.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask.")
def purge_command(workspace: Workspace, name: str | None, secrets: bool, yes: bool) -> None:
    """Remove an entry and its quotes from all history, run files and the journal. This cannot be undone."""
    from dream_tui.actions import purge

    if bool(name) == secrets:
        raise UsageError("Give either an entry's id or --secrets.")
    if not (yes or interactive()):
        raise UsageError("A purge rewrites history and cannot be undone.", "Pass --yes to go ahead.")
    access = memory_of(workspace)
    if name:
        entry = purge.find(access, name)
        _ask(f"{entry.id} ({headline(entry.text, 60)})", yes)
        _report(entry.id, purge.purge_entry(access, entry))
    else:
        _ask("all secrets", yes)
        _report(None, purge.purge_secrets(access))


def _ask(what: str, yes: bool) -> None:
    if not (yes or confirm(f"Purge {what} from all history? This cannot be undone.", default=False)):
        raise DreamError("Nothing was purged.")


def _report(entry_id: str | None, purged: "Purged") -> None:
    lines = [
        f"Purged {entry_id or 'all secrets'}, rewriting {count(purged.rewritten, 'commit')}.",
        "Transcripts, and dream's catalog of them, stay as they are. If it was a secret, change it.",
    ]
    if purged.still_in_remote:
        lines.append("Run `dream sync` to take it out of the remote too.")
    answer({"id": entry_id, "rewritten": purged.rewritten, "commit": purged.head}, lines)
