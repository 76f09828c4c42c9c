"""worktrees, and worktrees separate."""

import os
from pathlib import Path
from typing import Any

import click

from dream_tui import paths
from dream_tui.actions import worktrees
from dream_tui.actions.worktrees import Joined
from dream_tui.cli.common import answer, command, group, read_new_sessions, say, table, warn
from dream_tui.workspace import Workspace


@group
@click.option("--all", "everywhere", is_flag=True, help="Include every workspace.")
def worktrees_command(workspace: Workspace, everywhere: bool) -> None:
    """List the other folders of this workspace, and why they count."""
    workspace = read_new_sessions(workspace)
    found = [each for each in worktrees.joined() if everywhere or each.project == workspace]
    cells = ((paths.with_tilde(each.folder), paths.with_tilde(each.project.path), each.reason) for each in found)
    empty = "No folder was joined to another." if everywhere else "No other folder belongs here. Try --all."
    answer(list(map(as_json, found)), table(("FOLDER", "WORKSPACE", "WHY"), cells, empty))
    if any(each.join.is_guess for each in found):
        say("\nUndo a wrong guess with `dream worktrees separate FOLDER`.")


@command(group=worktrees_command)
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True)
def separate(workspace: Workspace, folders: tuple[str, ...]) -> None:
    """Undo a guess, so that FOLDER is a workspace of its own. A workspace's folder undoes all guesses about it."""
    read_new_sessions(workspace)
    undone = worktrees.separate([Path(os.path.realpath(os.path.expanduser(each))) for each in folders], warn)
    lines = [f"{paths.with_tilde(each.folder)} is no longer part of {each.project.name}." for each in undone]
    answer(list(map(as_json, undone)), [*lines, "`dream relink FOLDER PROJECT` joins a folder to a project."])


def as_json(each: Joined) -> dict[str, Any]:
    place = {"path": str(each.folder), "workspace": str(each.project.path)}
    return place | {"guessed": each.join.is_guess, "why": each.join.why, "reason": each.reason}
