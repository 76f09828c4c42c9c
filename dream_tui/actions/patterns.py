"""What recurs in a workspace's sessions, and what the user can do about it. None of this needs a dream."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from dream_tui import clock
from dream_tui.actions.access import Access
from dream_tui.actions.entries import Saved, saved
from dream_tui.actions.views import EntryView, view_of
from dream_tui.delivery import switches
from dream_tui.dreaming.dreamers.prompts import project_instructions
from dream_tui.dreaming.write.proposals import PER_DREAM, Proposer, entry_for
from dream_tui.errors import DreamError
from dream_tui.memory import personal, review
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.store import Memory
from dream_tui.patterns.counts import Share, Timeline
from dream_tui.patterns.coverage import Coverage
from dream_tui.patterns.pattern import Pattern, Sighting
from dream_tui.patterns.store import PatternStore, opened
from dream_tui.sessions.catalog.queries import Catalog

IN_USE = ("active", "disputed", "stale")


class Recurring(NamedTuple):
    """A pattern, and where it stands. All its text is masked."""

    pattern: Pattern
    entry: EntryView | None
    instruction: str
    """The line of an instruction file that says the same."""
    dismissed: bool
    remembered: float | None
    """When its entry became active. Zero if that was before dream first saw the memory."""
    before: Share
    after: Share
    is_personal: bool = False
    """Its entry is in personal memory."""


def listed(access: Access) -> list[Recurring]:
    """The most costly first. Counts the sessions that the catalog has gained since the last time."""
    memory = access.for_reading
    if _is_switched_off(memory):
        return []
    entries = access.caught_up().entries.values()
    with _counted(memory) as store:
        coverage = Coverage(store, entries, memory.graveyard(), _instructions(access), personal.beside(memory).active)
        timeline = Timeline(store.starts())
        return [_recurring(access, store, coverage, timeline, pattern) for pattern in store.patterns()]


def sightings(access: Access, seen: Pattern) -> list[Sighting]:
    """Oldest first."""
    with opened(access.workspace, access.notify) as store:
        return store.sightings(_as_it_is_now(store, seen).key)


def remember(access: Access, seen: Pattern, text: str | None = None) -> Saved:
    """Accept the pattern's proposal, or give it an entry."""
    with _deciding(access, seen) as (draft, entry):
        review.accept(draft, access.for_writing.layout, entry, text)
    return saved(access, draft, [entry])


def dismiss(access: Access, seen: Pattern) -> Saved:
    """It is not proposed again, however often it recurs."""
    with _deciding(access, seen) as (draft, entry):
        review.reject(draft, entry)
    return saved(access, draft, [entry])


def propose_more(access: Access) -> tuple[Saved, int]:
    """Put the next stored proposals in the review queue. Also gives how many stay stored."""
    memory = access.for_writing
    if _is_switched_off(memory):
        return Saved(None, []), 0
    with _counted(memory) as store:
        with memory.changing(access.by) as draft:
            proposer = Proposer(store, memory, draft, _instructions(access))
            changes = [decision.change for decision in proposer.propose(PER_DREAM)]
        proposed = [change.entry for change in changes if change.action == "propose"]
        store.change_stored(remove=proposed)
    return saved(access, draft, [draft.entries[key] for key in proposed]), proposer.left


def _is_switched_off(memory: Memory) -> bool:
    return memory.settings.excluded or not memory.settings.contribute


def _instructions(access: Access) -> str:
    return project_instructions(access.workspace.checkout, access.mask)


@contextmanager
def _counted(memory: Memory) -> Iterator[PatternStore]:
    with opened(memory.workspace, memory.notify) as store:
        store.follow_masking(memory.settings)
        with Catalog(memory.settings) as catalog:
            sessions = catalog.sessions(memory.workspace)
            purged = catalog.widened(memory.graveyard().purged_spans())
            store.catch_up(catalog, sessions, switches.contributing_now(), purged)
        yield store


def _recurring(
    access: Access, store: PatternStore, coverage: Coverage, timeline: Timeline, pattern: Pattern
) -> Recurring:
    entry = coverage.entry_of(pattern)
    is_personal = entry is not None and coverage.is_personal(entry)
    remembered = _active_since(access, entry, is_personal) if entry and entry.status in IN_USE else None
    before, after = timeline.split(store.sessions_of(pattern.key), float("inf") if remembered is None else remembered)
    is_open = entry is None or entry.status in ("rejected", "retired")
    return Recurring(
        pattern=pattern,
        entry=view_of(entry, access.mask) if entry else None,
        instruction=coverage.instruction_for(pattern),
        dismissed=is_open and coverage.was_undone(pattern),
        remembered=remembered,
        before=before,
        after=after,
        is_personal=is_personal,
    )


def _active_since(access: Access, entry: Entry, is_personal: bool) -> float:
    """A personal entry was in use before its move only in the project that it came from."""
    memory = (access.personal if is_personal else access).for_reading
    came_from_here = is_personal and any(
        each.entry == entry.id for each in access.for_reading.snapshot().tombstones.values()
    )
    if entry.activated and (came_from_here or not is_personal):
        return clock.seconds(entry.activated)
    if entry.origin != "hand":
        return clock.seconds(entry.created)
    commits = history.of_entry(memory.repo, entry)
    return commits[-1].time if commits and commits[-1].parent else 0


@contextmanager
def _deciding(access: Access, seen: Pattern) -> Iterator[tuple[Draft, Entry]]:
    """The draft, in which the pattern has an entry that awaits review."""
    memory = access.for_writing
    with opened(memory.workspace, memory.notify) as store, memory.changing(access.by) as draft:
        pattern = _as_it_is_now(store, seen)
        own = personal.beside(memory).active
        entry = Coverage(store, draft.entries.values(), memory.graveyard(), "", own).entry_of(pattern)
        if entry is None or entry.status == "retired":
            entry = entry_for(store, pattern)
            draft.put(entry)
        elif entry.status == "rejected":
            review.reopen(draft, entry)
        elif entry.status == "active":
            raise DreamError(f"Memory already has this, as {entry.id}.", "Edit that entry, or forget it.")
        yield draft, draft.entries[entry.id]


def _as_it_is_now(store: PatternStore, seen: Pattern) -> Pattern:
    """More sessions may have been counted since the user saw it, which renumbers the patterns."""
    keys = {key for each in seen.cited for key in store.keys_at(each.turn, each.span)}
    for pattern in store.patterns():
        if pattern.kind == seen.kind and pattern.key in keys:
            return pattern
    raise DreamError("That pattern is not there any more.", "Look at the list again.")
