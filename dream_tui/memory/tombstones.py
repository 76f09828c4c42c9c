"""What was undone, so that it is not learned again from the same words."""

import re
from collections.abc import Iterable, Iterator

from dream_tui import clock
from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.entry import Entry, Tombstone
from dream_tui.memory.git import history
from dream_tui.memory.snapshot import Snapshot, Snapshots
from dream_tui.memory.terms import plain, terms
from dream_tui.text import short_hash

_SAME_LESSON = 0.7
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{40})")
Spans = dict[str, list[tuple[int, int]]]
"""By turn id."""


def fingerprint(text: str) -> str:
    return short_hash("text", plain(text))


def for_undoing(undone: Entry, remaining: Entry | None = None, time: str = "") -> Tombstone | None:
    """The tombstone for all that `undone` has beyond what remains of the entry."""
    time = time or clock.now()
    kept = remaining.evidence if remaining else ()
    cited = () if undone.is_tidy_step else undone.evidence  # What speaks for a step may still teach a lesson.
    spans = tuple((each.turn, *each.span) for each in cited if each not in kept)
    keys = () if remaining else _keys_of(undone)
    wording_stays = remaining is not None and plain(remaining.text) == plain(undone.text)
    if not undone.is_tidy_step and not wording_stays:
        return Tombstone(undone.id, time, spans, fingerprint(undone.text), _hashed_terms(undone.text), keys)
    if spans or keys:
        return Tombstone(undone.id, time, spans, keys=keys)
    return None


def for_text(entry_id: str, text: str) -> Tombstone:
    """For other words that go with an entry, such as its line in the index."""
    return Tombstone(entry_id, clock.now(), fingerprint=fingerprint(text))


def _keys_of(entry: Entry) -> tuple[str, ...]:
    return (entry.proposal.key,) if entry.proposal and entry.proposal.key else ()


def all_of(snapshots: Snapshots, head: Snapshot) -> list[Tombstone]:
    """The stored ones, and those implied by commits that a person made with git itself."""
    found = list(head.tombstones.values())
    if head.commit:
        for commit in history.made_by_hand(snapshots.repo, head.commit):
            found += _implied_by(commit, snapshots, head)
    return found


def _implied_by(commit: history.HandCommit, snapshots: Snapshots, head: Snapshot) -> Iterator[Tombstone]:
    time = clock.iso(commit.time)
    before, after = snapshots.at(commit.parent), snapshots.at(commit.id)
    for old, new in differences(before.entries, after.entries):
        if old is None or head.entries.get(old.id) == old:
            continue  # Nothing was undone, or it has come back since.
        if old.origin == "hand" and new is None:
            continue  # Whoever wrote a line may delete it and write it again.
        if tombstone := for_undoing(old, new, time):
            yield tombstone
    if reverted := _REVERTS.search(snapshots.repo.message(commit.id)):
        for key in tidy_keys(snapshots, reverted[1]):
            yield Tombstone(key, time, keys=(key,))


def note_tidying(draft: Draft, key: str, entry_ids: Iterable[str]) -> None:
    """Name the step in the commit, so that reverting it refuses the step."""
    draft.trailers.append(("Tidy", " ".join([key, *entry_ids])))


def tidy_keys(snapshots: Snapshots, commit: str, entry: str = "") -> list[str]:
    """The commit's tidying steps, or those that changed the entry whose id starts so."""
    noted = history.trailers(snapshots.repo.message(commit), "Tidy")
    steps = [line.split() for line in noted if line]
    return [key for key, *ids in steps if not entry or any(each.startswith(entry) for each in ids)]


class Graveyard:
    def __init__(self, tombstones: Iterable[Tombstone]) -> None:
        self.tombstones = list(tombstones)
        self.keys = {key for tombstone in self.tombstones for key in tombstone.keys}

    def holds_words_of(self, entry: Entry) -> bool:
        spans = (span for tombstone in self.tombstones for span in tombstone.spans)
        return any(each.overlaps(turn, (start, end)) for turn, start, end in spans for each in entry.evidence)

    def purged_spans(self) -> Spans:
        purged = {tombstone.entry for tombstone in self.tombstones if tombstone.purged}
        found: Spans = {}
        for tombstone in self.tombstones:
            if tombstone.entry in purged:
                for turn, start, end in tombstone.spans:
                    found.setdefault(turn, []).append((start, end))
        return found

    def holds_text(self, text: str) -> bool:
        wanted = fingerprint(text)
        return any(tombstone.fingerprint == wanted for tombstone in self.tombstones)

    def holds_entry(self, entry_id: str) -> bool:
        return any(tombstone.entry == entry_id and tombstone.fingerprint for tombstone in self.tombstones)

    def undone_at(self, text: str) -> float | None:
        """When this lesson, or one in nearly the same words, was last undone."""
        exact, words = fingerprint(text), set(_hashed_terms(text))
        times = []
        for tombstone in self.tombstones:
            if tombstone.fingerprint == exact or _nearly_same(words, tombstone.terms):
                times.append(clock.seconds(tombstone.time))
        return max(times, default=None)


def _nearly_same(words: set[str], others: tuple[str, ...]) -> bool:
    return bool(words) and len(words.intersection(others)) >= _SAME_LESSON * len(words.union(others))


def _hashed_terms(text: str) -> tuple[str, ...]:
    return tuple(sorted({short_hash("term", term, length=6) for term in terms(text)}))
