"""sync and relink."""

import os
from pathlib import Path

import click

from dream_tui.cli.common import answer, command, confirm, interactive, memory_of, personal_option, say, warn
from dream_tui.workspace import Workspace


@command("sync")
@click.option("--force", "--yes", is_flag=True, help="After a purge, replace the remote's history without asking.")
@click.option(
    "--purges",
    type=click.Choice(["accept", "keep"], case_sensitive=False),
    help="Accept teammates' purges, or keep your copies.",
)
@personal_option
def sync_command(workspace: Workspace, force: bool, purges: str | None) -> None:
    """Share the memory through a git remote. The `remote` setting names it. The entries' quotes are shared too."""
    from dream_tui.actions import sync

    def may_force() -> bool:
        return force or confirm(sync.FORCE_QUESTION, default=False)

    def may_share() -> bool:
        say(sync.QUOTES_ARE_SHARED)  # It is no question, since a script may be running this at a terminal.
        return True

    def may_purge(purge: sync.PurgeQuestion) -> bool | None:
        if purges:
            return purges == "accept"
        question = f"{purge.author} purged “{purge.text}”. Purge your copy too? That cannot be undone."
        return confirm(question, default=False) if interactive() else None

    outcome = sync.sync_asking(memory_of(workspace), may_force, may_share, may_purge)
    done, *waiting = sync.summary(outcome)
    answer(outcome, done)
    if waiting:
        say(f"{' '.join(waiting)} Run `dream review`.")
    for purge in outcome.purges:
        warn(
            f"{purge.author} purged {purge.entry}, and your copy stays until you answer."
            " Run `dream sync` at a terminal, or with `--purges accept` or `--purges keep`."
        )


@command("relink")
@click.argument("old")
@click.argument("new", required=False)
def relink_command(workspace: Workspace, old: str, new: str | None) -> None:
    """Move a project's memory from its OLD path to its NEW one. NEW defaults to this workspace."""
    from dream_tui.actions.relink import relink

    before = Workspace(Path(os.path.realpath(os.path.expanduser(old))))
    after = Workspace.containing(new) if new else workspace
    relink(before, after, warn)
    line = f"The memory of {before.path} now belongs to {after.path}."
    answer({"from": str(before.path), "to": str(after.path)}, line)
