"""review, and its accept, reject, reopen and resolve."""

from collections.abc import Callable, Iterator
from typing import Any

import click

from dream_tui import paths
from dream_tui.cli import entries
from dream_tui.cli.common import answer, command, group, open_memory, warn
from dream_tui.cli.memory import kind_option, matches, topic_option
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory import review as deciding
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.store import Memory
from dream_tui.workspace import Workspace


def _batch(function: Callable[..., Any]) -> Callable[..., Any]:
    everything = click.option("--all", "everything", is_flag=True, help="Every pending entry of this workspace.")
    return click.argument("ids", metavar="[ID]...", nargs=-1)(everything(kind_option(topic_option(function))))


@group
@click.option("--all", "everywhere", is_flag=True, help="One queue over all workspaces.")
@kind_option
@topic_option
def review(workspace: Workspace, everywhere: bool, **wanted: str | None) -> None:
    """List what waits for you: proposals, disputes and paused facts."""
    mask, queues = entries.mask_for_screen(), {}
    for each in Workspace.stored() if everywhere else [workspace]:
        try:
            queues[each] = [entry for entry in deciding.queue(open_memory(each).refreshed()) if matches(entry, wanted)]
        except DreamError as error:
            if not everywhere:
                raise
            warn(str(error))  # One broken workspace must not hide the others.

    def lines() -> Iterator[str]:
        for place, queue in queues.items():
            yield from [f"{paths.with_tilde(place.path)}:"] * bool(everywhere and queue)
            yield from (line for entry in queue for line in entries.in_full(entry, mask))
        waiting = any(queues.values())
        yield "\nDecide with `dream review accept|reject|resolve ID`." if waiting else "Nothing awaits review."

    answer(
        [entries.as_json(e, mask) | {"workspace": str(at.path)} for at, queue in queues.items() for e in queue], lines()
    )


@command(group=review)
@_batch
@click.option("--text", help="Accept one entry in these words.")
def accept(
    workspace: Workspace, ids: tuple[str, ...], everything: bool, text: str | None, **wanted: str | None
) -> None:
    """Apply proposals, or confirm paused facts."""
    if text is not None and len(ids) != 1:
        raise UsageError("--text goes with exactly one ID.")
    memory = open_memory(workspace)
    chosen, accepted = _chosen(memory, ids, everything, wanted), []
    if not chosen:
        answer({"ids": [], "commit": None}, "Nothing is pending.")
        return
    with memory.changing() as draft:
        for entry in chosen:
            if everything and _overtaken(draft, entry):
                warn(f"{entry.id} is left for you: what it would change has itself changed.")
                continue
            deciding.accept(draft, memory.layout, entry, text)
            accepted.append(entry)
    entries.report(memory, draft, "Accepted", accepted)


@command(group=review)
@_batch
@click.option("--reason", default="")
def reject(workspace: Workspace, ids: tuple[str, ...], everything: bool, reason: str, **wanted: str | None) -> None:
    """Refuse proposals. They do not come back."""
    memory = open_memory(workspace)
    chosen = _chosen(memory, ids, everything, wanted)
    if not chosen:
        answer({"ids": [], "commit": None}, "Nothing is pending.")
        return
    with memory.changing() as draft:
        for entry in chosen:
            deciding.reject(draft, entry, reason)
    entries.report(memory, draft, "Rejected", chosen)


@command(group=review)
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def reopen(workspace: Workspace, ids: tuple[str, ...]) -> None:
    """Put entries back in the queue."""
    memory = open_memory(workspace)
    chosen = _chosen(memory, ids, False, {})
    with memory.changing() as draft:
        for entry in chosen:
            deciding.reopen(draft, entry)
    entries.report(memory, draft, "Reopened", chosen)


@command(group=review)
@click.argument("entry_id", metavar="ID")
@click.option("--prefer", is_flag=True, help="Keep this side. The default.")
@click.option("--merge", "merged", metavar="TEXT", help="Replace all sides by this text.")
@click.option("--drop", is_flag=True, help="Drop all sides.")
@click.option("--reason", default="", help="Kept on record.")
def resolve(workspace: Workspace, entry_id: str, prefer: bool, merged: str | None, drop: bool, reason: str) -> None:
    """End a dispute."""
    if prefer + drop + (merged is not None) > 1:
        raise UsageError("Give only one of --prefer, --merge and --drop.")
    memory = open_memory(workspace)
    entry = memory.refreshed().find(entry_id)
    with memory.changing() as draft:
        deciding.resolve(
            draft, entry, "drop" if drop else "prefer" if merged is None else "merge", merged or "", reason
        )
    entries.report(memory, draft, "Resolved", [entry])


def _chosen(memory: Memory, ids: tuple[str, ...], everything: bool, wanted: dict[str, str | None]) -> list[Entry]:
    if bool(ids) == everything:
        raise UsageError("Give the entries' ids, or --all. `dream review` lists them.")
    snapshot = memory.refreshed()
    if everything:
        return [entry for entry in deciding.queue(snapshot) if entry.status == "pending" and matches(entry, wanted)]
    return list({entry.id: entry for entry in map(snapshot.find, ids)}.values())


def _overtaken(draft: Draft, entry: Entry) -> bool:
    return draft.entries.get(entry.id) != entry or deciding.outdated(draft, entry)
