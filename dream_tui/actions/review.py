"""Decide about entries that wait. Each decision, also on many entries, is one commit."""

from collections.abc import Callable, Sequence

from dream_tui.actions.access import Access
from dream_tui.actions.entries import Refusal, Saved, new_wording, reminder, saved
from dream_tui.actions.views import EntryView, real_entry
from dream_tui.errors import DreamError
from dream_tui.memory import review
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.review import Resolution as Resolution
from dream_tui.memory.review import place_in_queue as place_in_queue


def count_waiting(access: Access) -> int:
    return len(review.queue(access.for_reading.snapshots.head()))


def accept(access: Access, seen: Sequence[EntryView], *, leave_refused: bool = False) -> Saved:
    def decide(draft: Draft, entry: Entry) -> None:
        review.accept(draft, access.for_writing.layout, entry)

    # A later proposal may build on an earlier one, whichever the queue shows first.
    oldest_first = sorted(seen, key=lambda entry: entry.last_said)
    return _decide_each(access, oldest_first, decide, leave_refused)


def accept_reworded(access: Access, seen: EntryView, text: str) -> Saved:
    def decide(draft: Draft, entry: Entry) -> None:
        review.accept(draft, access.for_writing.layout, entry, new_wording(entry, seen, text))

    return _decide_each(access, [seen], decide)


def reject(access: Access, seen: Sequence[EntryView], reason: str = "", *, leave_refused: bool = False) -> Saved:
    return _decide_each(access, seen, lambda draft, entry: review.reject(draft, entry, reason), leave_refused)


def reopen(access: Access, seen: Sequence[EntryView], *, leave_refused: bool = False) -> Saved:
    return _decide_each(access, seen, review.reopen, leave_refused)


def resolve(access: Access, seen: EntryView, how: Resolution, text: str = "", reason: str = "") -> Saved:
    """End a dispute: keep this side, replace all sides by `text`, or drop them all."""
    return _decide_each(access, [seen], lambda draft, entry: review.resolve(draft, entry, how, text, reason))


def undo(access: Access, commit: str) -> Saved:
    """Take a decision back. Unlike a plain revert, it leaves the matter as open as it was before."""
    from dream_tui.actions import history, move_commits
    from dream_tui.memory.undo import Request, preview, revert

    decision = history.find(access, commit)
    halves = [(access, decision), *filter(None, [move_commits.other_half(access, decision)])]
    requests = [(holder.for_writing, Request(half, retry=True)) for holder, half in halves]
    for memory, request in requests:
        if conflicts := preview(memory, request).conflicts:
            cause = f"The entry {conflicts[0].id} was reworded after that decision, so the decision stays."
            raise DreamError(cause, f"You can still revert the commit {commit[:8]} in History.")
    made = [revert(memory, request).commit for memory, request in requests]
    return Saved(made[0], [], reminder(access))


def _decide_each(
    access: Access, seen: Sequence[EntryView], decide: Callable[[Draft, Entry], None], leave_refused: bool = False
) -> Saved:
    """An entry that is refused fails the whole batch, or with `leave_refused` stays as it is and is named."""
    decided, refusals = [], []
    with access.for_writing.changing(access.by) as draft:
        for view in seen:
            try:
                entry = real_entry(draft.entries, view)
                decide(draft, entry)
            except DreamError as error:
                if not leave_refused:
                    raise
                refusals.append(Refusal(view.id, access.mask(str(error))))
            else:
                decided.append(entry)
    return saved(access, draft, decided)._replace(refusals=refusals)
