"""`dream recall`, `dream switch`, and the commands that hooks detach."""

import os
from collections.abc import Iterator

import click

from dream_tui import paths
from dream_tui.actions import recall as recalling
from dream_tui.actions import settings, switches
from dream_tui.cli.common import answer, command, open_catalog, open_memory, warn
from dream_tui.cli.entries import as_json, mask_for_screen
from dream_tui.delivery.hooks import files
from dream_tui.delivery.switches import Switch
from dream_tui.errors import UsageError
from dream_tui.memory.recall import MOST_ENTRIES
from dream_tui.text import count, one_line
from dream_tui.workspace import Workspace

_HELD_SHOWN = 20


@command()
@click.argument("query", nargs=-1, required=True)
@click.option("--why", is_flag=True, help="Also show the entries that are held back, and why.")
@click.option("--session", metavar="ID", help="Leave out what this session was given already.")
@click.option("--limit", type=click.IntRange(1), default=MOST_ENTRIES, show_default=True)
def recall(workspace: Workspace, query: tuple[str, ...], why: bool, session: str | None, limit: int) -> None:
    """The entries that an agent would be given for this prompt."""
    memory = open_memory(workspace)
    search = recalling.explain if why else recalling.recall
    session = _session_id(workspace, session)
    found = search(memory, " ".join(query), limit, session)
    if not switches.position(workspace, "use", session).on:
        warn("Using memory is switched off, so agents are given none of this. See `dream switch`.")
    found.sort(key=lambda each: bool(each.held))
    mask = mask_for_screen()
    rows = [
        as_json(entry, mask) | {"score": round(score, 3), "shared": shared, "held": held or None}
        for entry, score, shared, held in found
    ]
    answer(rows, _lines(found, why, limit + _HELD_SHOWN))


def _lines(found: list[recalling.Recalled], why: bool, most: int) -> Iterator[str]:
    for entry, score, shared, held in found[:most]:
        yield f"{entry.id}  {one_line(entry.text)}"
        if why:
            yield f"  {f'held back: {held}' if held else 'given'} (score {score:.2f}; shares {', '.join(shared)})"
    if len(found) > most:
        yield f"{count(len(found) - most, 'more entry is', 'more entries are')} held back. --json lists them."
    if not found:
        yield "No entry shares a word with that." if why else "Nothing fits. --why shows what was held back."


@command()
@click.argument("name", required=False, type=click.Choice(list(switches.SETTINGS), case_sensitive=False))
@click.argument("value", required=False, type=click.Choice(["on", "off"], case_sensitive=False))
@click.option("--global", "everywhere", is_flag=True, help="For every workspace that has no value of its own.")
@click.option("--session", metavar="ID", help="For one session.")
def switch(workspace: Workspace, name: Switch | None, value: str | None, everywhere: bool, session: str | None) -> None:
    """Show or set whether agents use memory, and whether sessions contribute to it."""
    if everywhere and session:
        raise UsageError("A switch is for everything or for one session. Leave out --global or --session.")
    session = _session_id(workspace, session)
    if name and value:
        switches.turn(name, value == "on", None if everywhere else workspace, session)
    found = {each: switches.position(workspace, each, session) for each in switches.SETTINGS}
    answer(
        {each: position._asdict() for each, position in found.items()},
        (f"{each}: {'on' if on else 'off'} ({level})" for each, (on, level) in found.items()),
    )


def _session_id(workspace: Workspace, name: str | None) -> str:
    """A session that only the hooks have met has no transcript yet."""
    if name is None:
        return ""
    if os.path.exists(files.session_file(str(paths.data_dir()), name, "seen")):
        return name
    with open_catalog(workspace) as catalog:
        return catalog.session(name).id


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
def prepare(workspace: Workspace) -> None:
    settings.prepare_again(workspace)
