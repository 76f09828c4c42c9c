"""memory list, show, add, edit, forget, pin, feedback, copy and purge."""

import click

from dream_tui import clock
from dream_tui.cli import entries
from dream_tui.cli.common import answer, command, group, interactive, open_memory
from dream_tui.cli.maintenance import purge
from dream_tui.errors import UsageError
from dream_tui.memory import edits
from dream_tui.memory.entry import KINDS, STATUSES, Entry, Kind
from dream_tui.memory.git import history
from dream_tui.workspace import Workspace

entry_argument = click.argument("entry_id", metavar="ID")
kind_option = click.option("--kind", type=click.Choice(KINDS, case_sensitive=False))
topic_option = click.option("--topic", metavar="NAME")
expires_option = click.option("--expires", metavar="YYYY-MM-DD", help="Pause it on that day.")
_EMPTY = "No entries. `dream run` learns some, and `dream memory add TEXT` adds one."


@group
def memory(workspace: Workspace) -> None:
    """List and change entries. Each change is a commit."""
    entries.list_entries(open_memory(workspace).refreshed().entries.values(), _EMPTY)


memory.add_command(purge)


@command("list", memory)
@click.option("--status", type=click.Choice(STATUSES, case_sensitive=False))
@kind_option
@topic_option
@click.option("--said-again", is_flag=True, help="Rules that you had to repeat after they were saved.")
def list_command(workspace: Workspace, said_again: bool, **wanted: str | None) -> None:
    """List entries of every status, hand-written ones too."""
    found = [entry for entry in open_memory(workspace).refreshed().entries.values() if matches(entry, wanted)]
    if said_again:
        found = sorted((entry for entry in found if entry.said_again), key=lambda entry: -len(entry.said_again))
    entries.list_entries(found, "No entry fits." if said_again or any(wanted.values()) else _EMPTY, full=said_again)


@command(group=memory)
@entry_argument
def show(workspace: Workspace, entry_id: str) -> None:
    """Print an entry with its quotes and commits."""
    store, mask = open_memory(workspace), entries.mask_for_screen()
    entry = store.refreshed().find(entry_id)
    commits = history.of_entry(store.repo, entry)
    lines = [f"    {each.id[:8]} {clock.local(each.time)} {mask(each.subject)}" for each in commits]
    answer(entries.as_json(entry, mask) | {"commits": [c.id for c in commits]}, [*entries.in_full(entry, mask), *lines])


@command(group=memory, free_text=True)
@click.argument("text", nargs=-1, required=True)
@kind_option
@topic_option
@expires_option
@click.option("--pin", is_flag=True)
def add(
    workspace: Workspace, text: tuple[str, ...], kind: Kind | None, topic: str | None, expires: str | None, pin: bool
) -> None:
    """Add an entry in your own words."""
    wording, day = edits.checked_text(" ".join(text)), edits.checked_day(expires or "")
    store = open_memory(workspace)
    with store.changing() as draft:
        entry = edits.add(draft, wording, kind or "convention", topic or "general", expires=day)
        if pin:
            edits.pin(draft, entry)
    entries.report(store, draft, "Added", [entry])


@command(group=memory, free_text=True)
@entry_argument
@click.argument("text", nargs=-1)
@kind_option
@topic_option
@expires_option
def edit(
    workspace: Workspace,
    entry_id: str,
    text: tuple[str, ...],
    kind: Kind | None,
    topic: str | None,
    expires: str | None,
) -> None:
    """Change an entry. Without TEXT or an option, in $EDITOR."""
    store = open_memory(workspace)
    entry, wording = store.refreshed().find(entry_id), " ".join(text) if text else None
    if wording is None and kind is None and topic is None and expires is None:
        if not interactive():
            raise UsageError("Give the new text: dream memory edit ID TEXT.")
        wording = click.edit(entry.text, extension=".md")
    with store.changing() as draft:
        edits.edit(draft, entry, wording, kind, topic, expires)
    entries.report(store, draft, "Edited", [entry])


@command(group=memory)
@click.argument("entry_ids", metavar="ID...", nargs=-1, required=True)
def forget(workspace: Workspace, entry_ids: tuple[str, ...]) -> None:
    """Remove entries, so that they are not learned again from the same words."""
    store = open_memory(workspace)
    found = list(dict.fromkeys(entry.id for entry in map(store.refreshed().find, entry_ids)))
    with store.changing() as draft:
        gone = [draft.base.find(key) for key in found]
        for entry in gone:
            edits.forget(draft, draft.entries[entry.id])
        draft.subject = f"Forget {', '.join(found)}"
    entries.report(store, draft, "Forgot", gone)


@command(group=memory)
@entry_argument
@click.option("--off", is_flag=True, help="Unpin it.")
def pin(workspace: Workspace, entry_id: str, off: bool) -> None:
    """Put an entry first in the index, and let no dream change it without you."""
    store = open_memory(workspace)
    entry = store.refreshed().find(entry_id)
    with store.changing() as draft:
        edits.pin(draft, entry, not off)
    entries.report(store, draft, "Unpinned" if off else "Pinned", [entry])


@command(group=memory)
@entry_argument
@click.argument("verdict", type=click.Choice(["useful", "not-applicable"], case_sensitive=False))
def feedback(workspace: Workspace, entry_id: str, verdict: str) -> None:
    """Move an entry's rank. Its status stays."""
    store = open_memory(workspace)
    entry = store.refreshed().find(entry_id)
    with store.changing() as draft:
        edits.rate(draft, entry, verdict == "useful")
    entries.report(store, draft, "Rated", [entry])


@command(group=memory)
@entry_argument
@click.argument(
    "folders", metavar="WORKSPACE...", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False)
)
def copy(workspace: Workspace, entry_id: str, folders: tuple[str, ...]) -> None:
    """Copy an entry, with its quotes, to other workspaces."""
    entry, rows = open_memory(workspace).refreshed().find(entry_id), []
    for other in map(Workspace.containing, folders):
        with open_memory(other).changing() as draft:
            copied = edits.copy_in(draft, entry)
        rows.append({"workspace": str(other.path), "id": copied.id, "commit": draft.commit})
    answer(rows, (f"{row['workspace']} has it as {row['id']}." for row in rows))


def matches(entry: Entry, wanted: dict[str, str | None]) -> bool:
    return all(getattr(entry, key).lower() == value.lower() for key, value in wanted.items() if value)
