"""log, diff and revert."""

from typing import Any

import click

from dream_tui import clock
from dream_tui.actions import history
from dream_tui.actions.access import Access
from dream_tui.cli.common import answer, command, confirm, interactive, memory_of, personal_option, say, table, warn
from dream_tui.memory import wording
from dream_tui.text import headline
from dream_tui.workspace import Workspace


@command()
@click.option("-n", "--limit", type=click.IntRange(1), help="Show only this many of the newest commits.")
@personal_option
def log(workspace: Workspace, limit: int | None) -> None:
    """List the memory's commits, newest first."""
    commits = history.log(memory_of(workspace), limit)
    cells = ((each.id[:8], clock.local(each.time), _by(each), each.subject) for each in commits)
    lines = table(("COMMIT", "TIME", "BY", "SUBJECT"), cells, "No commits yet. Try `dream run`.")
    answer([_as_json(each) for each in commits], lines)


@command()
@click.argument("name", metavar="[COMMIT]", default="HEAD")
@personal_option
def diff(workspace: Workspace, name: str) -> None:
    """Print what a commit changed."""
    access = history.holder(memory_of(workspace), name)
    commit = history.find(access, name)
    text = history.diff(access, commit)
    heading = f"commit {commit.id}\n{clock.local(commit.time)}, by {_by(commit)}\n{commit.subject}\n"
    answer(_as_json(commit) | {"diff": text}, [heading, text.rstrip()])


@command()
@click.argument("name", metavar="COMMIT")
@click.option("--entry", metavar="ID", default="", help="Revert only the change to this entry.")
@click.option(
    "--retry", is_flag=True, help="Let the next dream read those turns again, for example with a better model."
)
@click.option("--force", is_flag=True, help="Also revert entries whose text was changed later.")
@click.option("-y", "--yes", is_flag=True, help="Do not ask.")
@personal_option
def revert(workspace: Workspace, name: str, entry: str, retry: bool, force: bool, yes: bool) -> None:
    """Undo a commit, with a new commit."""
    access = history.holder(memory_of(workspace), name)
    reverted = history.find(access, name).id
    asks = interactive() and not yes
    overrule = _overruled(access, reverted, entry, force) if asks or force else []
    if asks:
        step = history.preview_revert(access, reverted, entry, overrule)
        say("\n".join(filter(None, [*map(wording.commit_line, step.changes), step.diff])))
        if step.also_in:
            say(f"This is a move, so it is also reverted in {step.also_in}.")
        if not confirm("Revert?", True):
            raise click.Abort
    commit, kept = history.revert_commits(access, [reverted], entry, retry=retry, overrule=overrule)
    for entry_id in kept:
        warn(f"{entry_id} was changed later, and keeps that text. --force reverts it too.")
    line = f"Reverted {reverted[:8]}, in commit {commit[:8]}." if commit else "Nothing was left to revert."
    answer({"commit": commit, "reverted": reverted, "conflicts": kept}, line)


def _overruled(access: Access, commit: str, entry: str, force: bool) -> list[str]:
    """The entries that are reverted although their text was changed later."""
    chosen = []
    for conflict in history.preview_revert(access, commit, entry).conflicts:
        if force or confirm(f'"{headline(conflict.text)}" was changed later. Revert it anyway?', False):
            chosen.append(conflict.id)
    return chosen


def _by(commit: history.Commit) -> str:
    return wording.author(commit.by, commit.teammate)


def _as_json(commit: history.Commit) -> dict[str, Any]:
    return {
        "commit": commit.id,
        "subject": commit.subject,
        "time": clock.iso(commit.time),
        "by": _by(commit) if commit.by in ("you", "git") else wording.author(commit.by),
        "author": commit.email or None,
        "teammate": commit.teammate or None,
        "run": commit.run or None,
    }
