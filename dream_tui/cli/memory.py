"""memory list, show, add, edit, forget, pin, feedback, move, copy and purge."""

import click

from dream_tui import clock
from dream_tui.actions import editor, entries, personal
from dream_tui.cli.common import (
    answer,
    command,
    current_project,
    group,
    interactive,
    memory_of,
    personal_option,
    read_new_sessions,
    say,
    wants_json,
)
from dream_tui.cli.entries import as_json, in_full, list_entries, matches, report
from dream_tui.cli.guard import guard_command
from dream_tui.cli.purge import purge_command
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory.entry import KINDS, STATUSES, Kind
from dream_tui.text import count
from dream_tui.workspace import Workspace

entry_argument = click.argument("entry_id", metavar="ID")
kind_option = click.option("--kind", type=click.Choice(KINDS, case_sensitive=False), help="The kind of entry.")
topic_option = click.option("--topic", metavar="NAME", help="The topic, which is the name of a memory file.")
expires_option = click.option("--expires", metavar="YYYY-MM-DD", help="Pause it on that day.")
_EMPTY = "No entries. `dream run` learns some, and `dream memory add TEXT` adds one."


@group
@personal_option
def memory(workspace: Workspace) -> None:
    """List and change entries. Each change is a commit."""
    list_entries(list(entries.read(memory_of(workspace)).values()), _EMPTY)
    _mention_personal(workspace)


memory.add_command(guard_command)
memory.add_command(purge_command)


@command("list", memory)
@click.option(
    "--status",
    type=click.Choice(STATUSES, case_sensitive=False),
    help="List only this status. pending means that it needs review, and stale that it is paused.",
)
@kind_option
@topic_option
@click.option("--said-again", is_flag=True, help="List only rules that you had to repeat after they were saved.")
@personal_option
def list_command(workspace: Workspace, said_again: bool, **wanted: str | None) -> None:
    """List entries of every status, hand-written ones too."""
    view = entries.read(memory_of(workspace))
    candidates = view.said_again() if said_again else view.values()
    found = [entry for entry in candidates if matches(entry, wanted)]
    narrowed = said_again or any(wanted.values())
    list_entries(found, "No entry matches." if narrowed else _EMPTY, full=said_again)
    if not narrowed:
        _mention_personal(workspace)


def _mention_personal(workspace: Workspace) -> None:
    if not wants_json() and (own := personal.read(memory_of(workspace))):
        say(f"Personal memory has {count(len(own), 'entry', 'entries')}: `dream memory list --personal`.")


@command(group=memory)
@entry_argument
@personal_option
def show(workspace: Workspace, entry_id: str) -> None:
    """Print an entry with its quotes, counts and commits."""
    from dream_tui.actions import effects, guards, history
    from dream_tui.cli.report import effect_as_json

    access, entry = personal.find(memory_of(workspace), entry_id)
    read_new_sessions(current_project())
    effect = effects.of_entry(memory_of(current_project()), entry)
    sentences = guards.sentences(access, entry) + (effects.sentences(effect) if effect else [])
    counts = [f"    {sentence}" for sentence in sentences]
    commits = history.of_entry(access, entry)
    lines = [f"    {each.id[:8]} {clock.local(each.time)} {each.subject}" for each in commits]
    more: dict[str, object] = {
        "commits": [each.id for each in commits],
        "effect": effect_as_json(effect) if effect else None,
    }
    more |= {"personal": access.workspace.is_personal}
    answer(as_json(entry) | {"guarded": guards.is_on(access, entry.id)} | more, [*in_full(entry), *counts, *lines])


@command(group=memory, free_text=True)
@click.argument("text", nargs=-1, required=True)
@kind_option
@topic_option
@expires_option
@click.option("--pin", is_flag=True, help="Pin it, so that every session starts with it.")
@personal_option
def add(
    workspace: Workspace, text: tuple[str, ...], kind: Kind | None, topic: str | None, expires: str | None, pin: bool
) -> None:
    """Add an entry in your own words."""
    access, wording = memory_of(workspace), " ".join(text)
    saved = entries.add(access, wording, kind or "convention", topic or "general", expires=expires or "", pinned=pin)
    report("Added", saved)


@command(group=memory, free_text=True)
@entry_argument
@personal_option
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
    access, entry = personal.find(memory_of(workspace), entry_id)
    wording = " ".join(text) if text else None
    if (wording, kind, topic, expires) != (None, None, None, None):
        report("Edited", entries.edit(access, entry, wording, kind, topic, expires))
    elif interactive():
        report("Edited", editor.save(access, editor.run(access, entry)))
    else:
        raise UsageError("Give the new text: dream memory edit ID TEXT.")


@command(group=memory)
@click.argument("entry_ids", metavar="ID...", nargs=-1, required=True)
@personal_option
def forget(workspace: Workspace, entry_ids: tuple[str, ...]) -> None:
    """Remove entries. They are not learned again from the same words."""
    access = personal.holder(memory_of(workspace), entry_ids)
    report("Forgot", entries.forget(access, entries.read(access).find_each(entry_ids)))


@command(group=memory)
@entry_argument
@personal_option
@click.option("--off", is_flag=True, help="Unpin it.")
def pin(workspace: Workspace, entry_id: str, off: bool) -> None:
    """Put an entry first in the index. No dream changes it without your review."""
    access, entry = personal.find(memory_of(workspace), entry_id)
    report("Unpinned" if off else "Pinned", entries.pin(access, entry, not off))


@command(group=memory)
@entry_argument
@personal_option
@click.argument("verdict", type=click.Choice(["useful", "not-applicable"], case_sensitive=False))
def feedback(workspace: Workspace, entry_id: str, verdict: str) -> None:
    """Rate an entry as useful or not applicable. This changes only its rank."""
    access, entry = personal.find(memory_of(workspace), entry_id)
    report("Rated", entries.rate(access, entry, verdict == "useful"))


@command(group=memory)
@entry_argument
@click.option("--personal", "to_personal", is_flag=True, help="Move it to your personal memory. Its quotes stay here.")
@click.option("--project", "to_project", is_flag=True, help="Move it from your personal memory to this project.")
def move(_: Workspace, entry_id: str, to_personal: bool, to_project: bool) -> None:
    """Make an entry personal, or move it back. `dream revert` undoes either."""
    if to_personal == to_project:
        raise UsageError("Give either --personal or --project.")
    project = memory_of(current_project())
    holder, entry = personal.find(project, entry_id)
    if holder.workspace.is_personal == to_personal:
        raise DreamError(f"{entry.id} is in {holder.workspace.name} already.")
    report("Moved", personal.make_personal(project, entry) if to_personal else personal.move_to_project(project, entry))


@command(group=memory)
@entry_argument
@personal_option
@click.argument(
    "folders", metavar="WORKSPACE...", nargs=-1, required=True, type=click.Path(exists=True, file_okay=False)
)
def copy(workspace: Workspace, entry_id: str, folders: tuple[str, ...]) -> None:
    """Copy an entry, with its quotes, to other workspaces."""
    access, entry = personal.find(memory_of(workspace), entry_id)
    rows = []
    for other in map(Workspace.containing, folders):
        saved = entries.copy(access, entry, memory_of(other))
        rows.append({"workspace": str(other.path), "id": saved.entries[0].id, "commit": saved.commit})
    answer(rows, (f"{row['workspace']} has it as {row['id']}." for row in rows))
