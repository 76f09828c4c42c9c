"""What recurs in a workspace's sessions, and what the user can do about it. None of this needs a dream."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Literal, NamedTuple

from dream_tui import clock
from dream_tui.actions.access import Access
from dream_tui.actions.entries import Saved, reminder, saved
from dream_tui.actions.views import EntryView, view_of
from dream_tui.delivery import switches
from dream_tui.dreaming.dreamers.prompts import project_instructions
from dream_tui.errors import DreamError
from dream_tui.masking import MASK
from dream_tui.memory import personal, review
from dream_tui.memory.arrivals import Arrivals
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.git.history import Commit
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.patterns.counts import Share, Timeline
from dream_tui.patterns.coverage import Coverage
from dream_tui.patterns.pattern import Key, Pattern
from dream_tui.patterns.store import PatternStore, opened
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.text import short_hash

IN_USE = ("active", "disputed", "stale")
Status = Literal["not in memory", "needs review", "in memory", "written down", "dismissed"]
"""What is written down stands in an instruction file, and not in memory."""
Progress = Callable[[int, int], None]
_DECISION = "Pattern"
"""The trailer of a commit that remembers or dismisses one."""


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
    is_personal: bool
    """Its entry is in personal memory."""
    starts: dict[str, float]
    """Of the sessions in which it came up, by their ids."""
    period: tuple[float, float]
    """The starts of the workspace's first and last session."""

    @property
    def id(self) -> str:
        """Holds for as long as the pattern reads the same."""
        return short_hash(self.pattern.kind, self.pattern.text, length=6)

    @property
    def status(self) -> Status:
        if self.entry and self.entry.status == "active":
            return "in memory"
        if self.instruction:
            return "written down"
        if self.entry and self.entry.awaits_review:
            return "needs review"
        return "dismissed" if self.dismissed else "not in memory"

    @property
    def text(self) -> str:
        """As its own entry words it, if it has one. A hand-written note may be about much else."""
        entry = self.entry
        is_its_own = entry and entry.origin != "hand" and self.status in ("in memory", "needs review")
        return entry.text if entry and is_its_own else self.pattern.text

    @property
    def is_weak(self) -> bool:
        """It recurs, but does not look like a lesson, and nobody has taken it for one."""
        return not self.pattern.worth_proposing and self.status in ("not in memory", "dismissed")


def listed(access: Access) -> list[Recurring]:
    """The most costly first. Counts the sessions that the catalog has gained since the last time."""
    count(access)
    return as_counted(access)


def uncounted(access: Access) -> list[Session]:
    memory = access.for_reading
    if _is_switched_off(memory):
        return []
    with opened(memory.workspace, memory.notify) as store, Catalog(memory.settings) as catalog:
        return store.uncounted(catalog.sessions(memory.workspace), switches.contributing_now())


def count(access: Access, progress: Progress = lambda *_: None) -> None:
    memory = access.for_reading
    if _is_switched_off(memory):
        return
    with opened(memory.workspace, memory.notify) as store, Catalog(memory.settings) as catalog:
        store.follow_masking(memory.settings)
        purged = catalog.widened(memory.graveyard().purged_spans())
        store.catch_up(catalog, catalog.sessions(memory.workspace), switches.contributing_now(), purged, progress)


def as_counted(access: Access) -> list[Recurring]:
    """The most costly first, without waiting for new sessions to be counted."""
    memory = access.for_reading
    if _is_switched_off(memory):
        return []
    with opened(memory.workspace, memory.notify) as store:
        store.follow_masking(memory.settings)
        store.follow_switches(switches.contributing_now())
        snapshot = access.caught_up()
        coverage = _coverage(memory, store, snapshot.entries, _instructions(access))
        with store.held_still():
            standings = _Standings(access, store, snapshot, coverage)
            return [standings.of(pattern) for pattern in store.patterns()]


def find(access: Access, id_start: str) -> Recurring:
    wanted = id_start.strip().lower()
    found = [each for each in listed(access) if wanted and each.id.startswith(wanted)]
    if len(found) != 1:
        how_many = "more than one pattern" if found else "no pattern"
        fix = "`dream patterns` lists them. An id changes when new sessions change the pattern's wording."
        raise DreamError(f"There is {how_many} {id_start!r}.", fix)
    return found[0]


def remember(access: Access, seen: Pattern, text: str | None = None) -> Saved:
    """Accept the pattern's proposal, or give it an entry."""
    with _deciding(access, seen) as (draft, entry):
        if MASK in (entry.text if text is None else text):
            raise DreamError(f"That text has {MASK} in place of a secret.", "Reword it without that part.")
        if entry.status == "rejected":
            review.reopen(draft, entry)
        review.accept(draft, access.for_writing.layout, draft.entries[entry.id], text)
        draft.trailers.append((_DECISION, "remembered"))
    return saved(access, draft, [entry])


def dismiss(access: Access, seen: Pattern) -> Saved:
    """It is not proposed again, however often it recurs."""
    with _deciding(access, seen) as (draft, entry):
        if entry.status != "rejected":
            review.reject(draft, entry)
            draft.trailers.append((_DECISION, "dismissed"))
    return saved(access, draft, [entry])


def last_decision(access: Access, seen: Pattern) -> Commit:
    """The last commit that remembered or dismissed the pattern, of those that were not undone."""
    memory = access.for_reading
    with opened(memory.workspace, memory.notify) as store:
        coverage = _coverage(memory, store, memory.snapshot().entries)
        entry = coverage.entry_of(_as_it_is_now(store, seen))
    if entry and coverage.is_personal(entry):
        raise DreamError(f"Its entry {entry.id} is in your personal memory now.", "Forget it there, or move it back.")
    commits = history.of_entry(memory.repo, entry) if entry else []
    for commit in commits:
        is_undone = any(f"This reverts commit {commit.id}" in later.message for later in commits)
        if commit.trailers(_DECISION) and not is_undone:
            return commit._replace(subject=access.mask(commit.subject), message=access.mask(commit.message))
    raise DreamError(
        "This pattern was not remembered or dismissed from the list of patterns, so there is nothing to undo.",
        "Other changes are reverted in History, or with `dream revert`.",
    )


def undo(access: Access, decision: Commit) -> Saved:
    """Unlike a plain revert, it leaves the pattern as open as it was before."""
    from dream_tui.memory.undo import Request, revert

    outcome = revert(access.for_writing, Request(decision, retry=True))
    if outcome.conflicts:
        raise DreamError(f"Its entry {outcome.conflicts[0].id} was reworded since, so it stays.", "You can forget it.")
    return Saved(outcome.commit, [], reminder(access))


def propose_more(access: Access) -> tuple[Saved, int]:
    """Put the next stored proposals in the review queue. Also gives how many stay stored."""
    from dream_tui.dreaming.write.proposals import PER_DREAM, Proposer

    memory = access.for_writing
    if _is_switched_off(memory):
        return Saved(None, []), 0
    count(access)
    with opened(memory.workspace, memory.notify) as store:
        with memory.changing(access.by) as draft:
            proposer = Proposer(store, memory, draft, _instructions(access))
            changes = [decision.change for decision in proposer.propose(PER_DREAM)]
        proposed = [change.entry for change in changes if change.action == "propose"]
        store.change_stored(remove=proposed)
    return saved(access, draft, [draft.entries[key] for key in proposed]), proposer.left


def key_now(store: PatternStore, seen: Pattern) -> Key:
    """More sessions may have been counted since the user saw it, which renumbers the patterns."""
    keys = Counter(key for each in seen.cited for key in store.keys_at(each.turn, each.span) if key[0] == seen.kind)
    if not keys:
        raise _gone()
    return max(keys, key=lambda key: (keys[key], key == seen.key))


def _is_switched_off(memory: Memory) -> bool:
    return memory.settings.excluded or not memory.settings.contribute


def _instructions(access: Access) -> str:
    return project_instructions(access.workspace.checkout, access.mask)


def _coverage(memory: Memory, store: PatternStore, entries: dict[str, Entry], instructions: str = "") -> Coverage:
    return Coverage(store, entries.values(), memory.graveyard(), instructions, personal.beside(memory).active)


class _Standings:
    def __init__(self, access: Access, store: PatternStore, snapshot: Snapshot, coverage: Coverage) -> None:
        self._access, self._store, self._snapshot, self._coverage = access, store, snapshot, coverage
        self._starts = store.starts()
        self._timeline = Timeline(self._starts)
        dated = list(filter(None, self._starts.values()))
        self._period = min(dated, default=0), max(dated, default=0)

    def of(self, pattern: Pattern) -> Recurring:
        coverage, sessions = self._coverage, self._store.sessions_of(pattern.key)
        entry = coverage.entry_of(pattern)
        is_personal = entry is not None and coverage.is_personal(entry)
        remembered = self._active_since(entry, is_personal) if entry and entry.status in IN_USE else None
        before, after = self._timeline.split(sessions, float("inf") if remembered is None else remembered)
        is_open = entry is None or entry.status in ("rejected", "retired")
        return Recurring(
            pattern=pattern,
            entry=view_of(entry, self._access.mask) if entry else None,
            instruction=coverage.instruction_for(pattern),
            dismissed=is_open and coverage.was_undone(pattern),
            remembered=remembered,
            before=before,
            after=after,
            is_personal=is_personal,
            starts={session: self._starts[session] for session in sessions},
            period=self._period,
        )

    def _active_since(self, entry: Entry, is_personal: bool) -> float:
        """A personal entry was in use before its move only in the project that it came from."""
        came_from_here = is_personal and any(each.entry == entry.id for each in self._snapshot.tombstones.values())
        if entry.activated and (came_from_here or not is_personal):
            return clock.seconds(entry.activated)
        if entry.origin != "hand":
            return clock.seconds(entry.created)
        return (self._personal_arrivals if is_personal else self._arrivals).time_of(entry)

    @cached_property
    def _arrivals(self) -> Arrivals:
        return Arrivals(self._access.for_reading.snapshots)

    @cached_property
    def _personal_arrivals(self) -> Arrivals:
        return Arrivals(self._access.personal.for_reading.snapshots)


@contextmanager
def _deciding(access: Access, seen: Pattern) -> Iterator[tuple[Draft, Entry]]:
    """The draft, in which the pattern has an entry that is pending or rejected."""
    from dream_tui.dreaming.write.proposals import entry_for

    memory = access.for_writing
    with opened(memory.workspace, memory.notify) as store, memory.changing(access.by) as draft:
        pattern = _as_it_is_now(store, seen)
        entry = _coverage(memory, store, draft.entries).entry_of(pattern)
        if entry is None or entry.status == "retired":
            entry = entry_for(store, pattern)
            draft.put(entry)
        elif entry.status == "active":
            raise DreamError(f"Memory already has this, as {entry.id}.", "Edit that entry, or forget it.")
        elif entry.status in IN_USE:
            raise DreamError(f"Its entry {entry.id} is {entry.status}.", "Decide that in Review, which shows why.")
        yield draft, draft.entries[entry.id]


def _as_it_is_now(store: PatternStore, seen: Pattern) -> Pattern:
    key = key_now(store, seen)
    for pattern in store.patterns():
        if pattern.key == key:
            return pattern
    raise _gone()


def _gone() -> DreamError:
    return DreamError("That pattern is not there any more.", "Look at the list again.")
