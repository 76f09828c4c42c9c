"""review, and its show, suggestions, accept, reject, more, reopen and resolve."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import click

from dream_tui.actions import entries, personal, review
from dream_tui.actions.access import Access
from dream_tui.actions.views import EntryView
from dream_tui.cli.common import (
    answer,
    command,
    current_project,
    group,
    memory_of,
    personal_option,
    read_new_sessions,
    wants_json,
    warn,
)
from dream_tui.cli.entries import as_json, brief, in_full, matches, report
from dream_tui.cli.memory import kind_option, topic_option
from dream_tui.errors import DreamError, UsageError, explain
from dream_tui.memory import wording
from dream_tui.memory.change import Reason
from dream_tui.text import count
from dream_tui.workspace import Workspace

_Wanted = dict[str, str | None]
_Queue = list[tuple[EntryView, str]]
"""Each entry with the diff of accepting it, where it is a tidying step."""
_DIFF_LINES = 24


class _Suggestion(NamedTuple):
    workspace: Workspace
    entry: EntryView
    why: Reason


def _batch(function: Callable[..., Any]) -> Callable[..., Any]:
    everything = click.option("--all", "everything", is_flag=True, help="Take every proposal of this workspace.")
    return click.argument("ids", metavar="[ID]...", nargs=-1)(
        everything(kind_option(topic_option(personal_option(function))))
    )


@group
@click.option("--all", "everywhere", is_flag=True, help="List what needs review in all workspaces.")
@kind_option
@topic_option
@personal_option
def review_command(workspace: Workspace, everywhere: bool, **wanted: str | None) -> None:
    """List what needs review: proposals, disputes and paused facts."""
    queues = _all_queues(wanted) if everywhere else {workspace: _queue(workspace, wanted)}
    if not (everywhere or wants_json()) and personal.read(memory_of(workspace)):
        queues[Workspace.personal()] = _queue(Workspace.personal(), wanted)
    rows = [
        as_json(entry) | {"workspace": str(place.path), "diff": diff, "personal": place.is_personal}
        for place, queue in queues.items()
        for entry, diff in queue
    ]
    lines = list(_queue_lines(queues, everywhere))
    if not wants_json():
        lines += _suggestion_lines([each for place in queues for each in _suggestions(place, wanted)])
    answer(rows, lines)


@command("suggestions", review_command)
def suggestions_command(workspace: Workspace) -> None:
    """List the entries that dreams suggest making personal."""
    found = _suggestions(workspace, {})
    rows = [
        as_json(each.entry) | {"suggested": wording.sentence(each.why), "suggested_code": each.why.code}
        for each in found
    ]
    answer(rows, list(_suggestion_lines(found))[1:] or "No entry is suggested for personal memory.")


def _suggestions(workspace: Workspace, wanted: _Wanted) -> list[_Suggestion]:
    access = memory_of(workspace)
    memory = entries.peek(access)
    found = (_Suggestion(workspace, memory[key], why) for key, why in personal.suggested(access, memory).items())
    return [each for each in found if matches(each.entry, wanted)]


def _suggestion_lines(found: list[_Suggestion]) -> Iterator[str]:
    if not found:
        return
    yield ""
    yield "Suggested for your personal memory, which reaches every project:"
    for workspace, entry, why in found:
        yield brief(entry)
        yield f"    {wording.sentence(why)}" + (
            "" if workspace == current_project() else f" It is in {workspace.shown}."
        )
    yield "`dream review accept ID --personal` moves one there, and `dream review keep ID` keeps it in the project."


def _queue(workspace: Workspace, wanted: _Wanted) -> _Queue:
    memory = entries.read(memory_of(workspace))
    return [(entry, memory.diff_of(entry.id)) for entry in memory.queue() if matches(entry, wanted)]


def _all_queues(wanted: _Wanted) -> dict[Workspace, _Queue]:
    queues = {}
    for workspace in Workspace.with_memory(warn):
        try:
            queues[workspace] = _queue(workspace, wanted)
        except (DreamError, OSError) as error:
            warn(explain(error))  # One broken workspace must not hide the others.
    return queues


def _queue_lines(queues: dict[Workspace, _Queue], with_places: bool) -> Iterator[str]:
    for place, queue in queues.items():
        if queue and (with_places or place.is_personal):
            yield f"{place.shown}:"
        for entry, diff in queue:
            yield from in_full(entry, _abridged(diff, entry.id))
    waiting = any(queues.values())
    yield "\nDecide with `dream review accept|reject|resolve ID`." if waiting else "Nothing needs review."


def _abridged(diff: str, entry_id: str) -> str:
    rows = diff.splitlines()
    if len(rows) <= _DIFF_LINES:
        return diff
    return "\n".join([*rows[: _DIFF_LINES - 1], f"… `dream review show {entry_id}` has all {len(rows)} lines."])


@command(group=review_command)
@click.argument("entry_id", metavar="ID")
def show(workspace: Workspace, entry_id: str) -> None:
    """Show one proposal, with the whole diff of accepting it."""
    memory = entries.read(personal.holder(memory_of(workspace), [entry_id]))
    entry = memory.find(entry_id)
    diff = memory.diff_of(entry.id)
    answer(as_json(entry) | {"diff": diff}, in_full(entry, diff))


@command(group=review_command)
@_batch
@click.option("--text", help="Accept one entry in these words.")
def accept(
    workspace: Workspace, ids: tuple[str, ...], everything: bool, text: str | None, **wanted: str | None
) -> None:
    """Apply proposals, or confirm paused facts. With --personal, a project's entry moves to personal memory."""
    if text is not None and len(ids) != 1:
        raise UsageError("--text goes with exactly one ID.")
    access = personal.holder(memory_of(current_project() if ids else workspace), ids)
    chosen = _chosen(access, ids, everything, wanted)
    if not chosen:
        _say_nothing_is_pending()
    elif workspace.is_personal and not access.workspace.is_personal:
        if len(chosen) > 1:
            raise UsageError("Entries become personal one by one.", "Give one ID.")
        report("Moved", personal.make_personal(access, chosen[0], text))
    elif text is not None:
        report("Accepted", review.accept_reworded(access, chosen[0], text))
    else:
        saved = review.accept(access, chosen, leave_refused=everything)
        for refusal in saved.refusals:
            warn(f"{refusal.entry_id} is left for you: what it would change has itself changed.")
        report("Accepted", saved)


@command(group=review_command)
@_batch
@click.option("--reason", default="", help="Record this reason with the decision.")
def reject(workspace: Workspace, ids: tuple[str, ...], everything: bool, reason: str, **wanted: str | None) -> None:
    """Reject proposals. They do not come back."""
    access = personal.holder(memory_of(workspace), ids)
    if chosen := _chosen(access, ids, everything, wanted):
        report("Rejected", review.reject(access, chosen, reason))
    else:
        _say_nothing_is_pending()


@command(group=review_command)
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Let dreams suggest them again.")
def keep(workspace: Workspace, ids: tuple[str, ...], undo: bool) -> None:
    """Keep entries in the project. No dream suggests making them personal again."""
    access = memory_of(workspace)
    chosen = entries.read(access).find_each(ids)
    how_many = count(len(chosen), "entry", "entries")
    if undo:
        personal.suggest_again(access, chosen)
        done = f"{how_many} can be suggested again. `dream review suggestions` lists what is."
    else:
        personal.keep_in_project(access, chosen)
        done = f"Kept {how_many} in {workspace.name}. The same command with --undo undoes that."
    answer({"ids": [entry.id for entry in chosen]}, done)


@command(group=review_command)
def more(workspace: Workspace) -> None:
    """Add the next ten stored proposals to the queue."""
    from dream_tui.actions import patterns

    if workspace.is_personal:
        raise UsageError("Dreams store proposals only for projects.", "Leave out --personal.")
    read_new_sessions(workspace)
    saved, left = patterns.propose_more(memory_of(workspace))
    lines = [line for entry in saved.entries for line in in_full(entry)]
    lines.append(f"Added {count(len(saved.entries), 'proposal')} to the queue. Still stored: {left}.")
    answer({"ids": [entry.id for entry in saved.entries], "commit": saved.commit, "stored": left}, lines)


@command(group=review_command)
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def reopen(workspace: Workspace, ids: tuple[str, ...]) -> None:
    """Put entries back in the queue."""
    access = personal.holder(memory_of(workspace), ids)
    report("Reopened", review.reopen(access, entries.read(access).find_each(ids)))


@command(group=review_command)
@click.argument("entry_id", metavar="ID")
@click.option("--prefer", is_flag=True, help="Keep this side. This is the default.")
@click.option("--merge", "merged", metavar="TEXT", help="Replace all sides by this text.")
@click.option("--drop", is_flag=True, help="Drop all sides.")
@click.option("--reason", default="", help="Record this reason with the decision.")
def resolve(workspace: Workspace, entry_id: str, prefer: bool, merged: str | None, drop: bool, reason: str) -> None:
    """End a dispute or a contradiction. ID is the side to keep."""
    flags: dict[review.Resolution, bool] = {"prefer": prefer, "merge": merged is not None, "drop": drop}
    given = [how for how, is_given in flags.items() if is_given]
    if len(given) > 1:
        raise UsageError("Give only one of --prefer, --merge and --drop.")
    access, entry = personal.find(memory_of(workspace), entry_id)
    report("Resolved", review.resolve(access, entry, given[0] if given else "prefer", merged or "", reason))


def _chosen(access: Access, ids: tuple[str, ...], everything: bool, wanted: _Wanted) -> list[EntryView]:
    if bool(ids) == everything:
        raise UsageError("Give the entries' ids, or --all.", "`dream review` lists them.")
    view = entries.read(access)
    if everything:
        return [entry for entry in view.pending() if matches(entry, wanted)]
    return view.find_each(ids)


def _say_nothing_is_pending() -> None:
    answer({"ids": [], "commit": None}, "No proposal needs review.")
