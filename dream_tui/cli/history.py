"""log, diff and revert."""

from dataclasses import replace
from typing import Any

import click

from dream_tui import clock
from dream_tui.cli.common import answer, command, confirm, interactive, open_memory, say, table, warn
from dream_tui.cli.entries import mask_for_screen
from dream_tui.masking import Mask
from dream_tui.memory import undo, wording
from dream_tui.memory.git import history
from dream_tui.text import headline
from dream_tui.workspace import Workspace


@command()
@click.option("-n", "--limit", type=click.IntRange(1), help="Only the newest.")
def log(workspace: Workspace, limit: int | None) -> None:
    """List the memory's commits, newest first."""
    memory, mask = open_memory(workspace), mask_for_screen()
    memory.refreshed()
    commits = history.log(memory.repo, limit)
    cells = ((each.id[:8], clock.local(each.time), wording.author(each.by), mask(each.subject)) for each in commits)
    lines = table(("COMMIT", "TIME", "BY", "SUBJECT"), cells, "No commits yet. Try `dream run`.")
    answer([_as_json(each, mask) for each in commits], lines)


@command()
@click.argument("name", metavar="[COMMIT]", default="HEAD")
def diff(workspace: Workspace, name: str) -> None:
    """Print what a commit changed."""
    memory, mask = open_memory(workspace), mask_for_screen()
    commit = history.find(memory.repo, name)
    text = mask(history.diff(memory.repo, commit))
    heading = (
        f"commit {commit.id}\n{clock.local(commit.time)}, by {wording.author(commit.by)}\n{mask(commit.subject)}\n"
    )
    answer(_as_json(commit, mask) | {"diff": text}, [heading, text.rstrip()])


@command()
@click.argument("name", metavar="COMMIT")
@click.option("--entry", metavar="ID", default="", help="Only this entry's change.")
@click.option("--retry", is_flag=True, help="Let the next dream read those turns again, as for a better model.")
@click.option("--force", is_flag=True, help="Also entries whose text was changed later.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
def revert(workspace: Workspace, name: str, entry: str, retry: bool, force: bool, yes: bool) -> None:
    """Take a commit back, with a commit of its own."""
    from dream_tui.actions import history as reverting

    memory, mask = open_memory(workspace), mask_for_screen()
    request = undo.Request(history.find(memory.repo, name), entry, retry)
    asks = interactive() and not yes
    if asks or force:
        memory.refreshed()
        conflicts = undo.preview(memory, request).conflicts
        question = '"{}" was changed later. Revert it all the same?'
        chosen = [each.id for each in conflicts if force or confirm(question.format(headline(mask(each.text))), False)]
        request = replace(request, overrule=chosen)
    if asks:
        preview = undo.preview(memory, request)
        say(mask("\n".join([*map(wording.commit_line, preview.changes), *preview.diff.splitlines()])))
        if not confirm("Revert?", True):
            raise click.Abort
    outcome = reverting.revert(memory, request)
    for kept in outcome.conflicts:
        warn(f"{kept.id} was changed later, and keeps that text. --force reverts it too.")
    reverted = request.commit.id
    line = (
        f"Reverted {reverted[:8]}, in commit {outcome.commit[:8]}." if outcome.commit else "Nothing was left to revert."
    )
    answer({"commit": outcome.commit, "reverted": reverted, "conflicts": [each.id for each in outcome.conflicts]}, line)


def _as_json(commit: history.Commit, mask: Mask) -> dict[str, Any]:
    time = clock.iso(commit.time)
    return {
        "commit": commit.id,
        "subject": mask(commit.subject),
        "time": time,
        "by": wording.author(commit.by),
        "run": commit.run or None,
    }
