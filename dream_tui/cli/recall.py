"""recall and switch."""

from collections.abc import Iterator

import click

from dream_tui.actions import recall, switches
from dream_tui.actions.switches import Switch
from dream_tui.cli.common import answer, command, memory_of, read_new_sessions, warn
from dream_tui.cli.entries import as_json
from dream_tui.errors import UsageError
from dream_tui.text import count
from dream_tui.workspace import Workspace

_HELD_SHOWN = 20


@command("recall")
@click.argument("query", nargs=-1, required=True)
@click.option("--why", is_flag=True, help="Also show the entries that are left out, and why.")
@click.option("--session", metavar="ID", help="Leave out what this session was given already.")
@click.option(
    "--limit", type=click.IntRange(1), default=recall.MOST_ENTRIES, show_default=True, help="List at most this many."
)
def recall_command(workspace: Workspace, query: tuple[str, ...], why: bool, session: str | None, limit: int) -> None:
    """Show the memory that an agent would be given for this prompt."""
    access = memory_of(workspace)
    search = recall.explain if why else recall.recall
    session = _session_id(workspace, session)
    found = search(access, " ".join(query), limit, session)
    if not switches.position(workspace, "use", session).on:
        warn("Using memory is switched off, so agents are given none of this. See `dream switch`.")
    found.sort(key=lambda each: bool(each.held))
    rows = [
        as_json(entry)
        | {"text": text, "score": round(score, 3), "shared": shared, "held": held or None, "personal": is_personal}
        for entry, text, score, shared, held, is_personal in found
    ]
    answer(rows, _lines(found, why, limit + _HELD_SHOWN))


def _lines(found: list[recall.Recalled], why: bool, most: int) -> Iterator[str]:
    for entry, text, score, shared, held, is_personal in found[:most]:
        yield f"{entry.id:10}  " + text.replace("\n", "\n" + " " * 12) + (" (personal)" if is_personal else "")
        if why:
            fate = f"left out: {held}" if held else "given"
            yield f"  {fate} (score {score:.2f}; shares {', '.join(shared)})"
    if len(found) > most:
        yield f"{count(len(found) - most, 'more entry is', 'more entries are')} left out. --json lists them."
    if not found:
        yield "No entry shares a word with that." if why else "Nothing matches. --why shows what was left out."


@command()
@click.argument("name", required=False, type=click.Choice(list(switches.SETTINGS), case_sensitive=False))
@click.argument("value", required=False, type=click.Choice(["on", "off"], case_sensitive=False))
@click.option("--global", "everywhere", is_flag=True, help="Set it for every workspace that has no value of its own.")
@click.option("--session", metavar="ID", help="Set it for one session.")
def switch(workspace: Workspace, name: Switch | None, value: str | None, everywhere: bool, session: str | None) -> None:
    """Switch memory on or off. `use` gives it to agents, and `contribute` lets dreams learn from sessions."""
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
    if name is None:
        return ""
    if switches.met_by_hooks(name):
        return name
    from dream_tui.actions.sessions import SessionBrowser

    read_new_sessions(workspace)
    with SessionBrowser() as browser:
        return browser.session(name).id
