"""The commands that hooks detach."""

import click

from dream_tui.cli.common import command, personal_option
from dream_tui.workspace import Workspace


@click.group(hidden=True)
def hook() -> None:
    """What the hooks detach."""


@command(group=hook)
@click.option("--spelled", default="", help="The folder as the stop hook knows it.")
@click.option("--session", default="")
def stop(workspace: Workspace, spelled: str, session: str) -> None:
    from dream_tui.actions.schedule import after_turn

    after_turn(workspace, spelled, session)


@command(group=hook)
@personal_option
def prepare(workspace: Workspace) -> None:
    from dream_tui.actions.settings import prepare_again

    prepare_again(workspace)
