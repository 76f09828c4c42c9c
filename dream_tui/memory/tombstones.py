"""What was undone, so that it is not learned again from the same words."""

from collections.abc import Iterable

from dream_tui import clock
from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.entry import Entry, Tombstone
from dream_tui.memory.snapshot import Snapshot, Snapshots
from dream_tui.memory.terms import plain, terms
from dream_tui.text import short_hash

_SAME_LESSON = 0.7
Spans = dict[str, list[tuple[int, int]]]
"""By turn id."""


def fingerprint(text: str) -> str:
    return short_hash("text", plain(text))


def for_undoing(undone: Entry, remaining: Entry | None = None, time: str = "") -> Tombstone | None:
    """The tombstone for all that `undone` has beyond what remains of the entry."""
    kept = remaining.evidence if remaining else ()
    spans = tuple((each.turn, *each.span) for each in undone.evidence if each not in kept)
    keys = (undone.proposal.key,) if undone.proposal and undone.proposal.key and not remaining else ()
    if undone.origin == "tidy" or (remaining and plain(remaining.text) == plain(undone.text)):
        return Tombstone(undone.id, time or clock.now(), spans, keys=keys) if spans or keys else None
    return Tombstone(undone.id, time or clock.now(), spans, fingerprint(undone.text), _hashed_terms(undone.text), keys)


def all_of(snapshots: Snapshots, head: Snapshot) -> list[Tombstone]:
    """The stored ones, and those implied by commits that a person made with git itself."""
    found = list(head.tombstones.values())
    if head.commit is None:
        return found
    by_hand = snapshots.repo.text("log", "--invert-grep", "--grep=^Dream-By: ", "--format=%H %ct %P", head.commit)
    for commit, moment, *parents in map(str.split, by_hand.splitlines()):
        if len(parents) == 1:
            time = clock.iso(int(moment))
            for old, new in differences(snapshots.at(parents[0]).entries, snapshots.at(commit).entries):
                if old and head.entries.get(old.id) != old and (old.origin != "hand" or new):
                    found += filter(None, [for_undoing(old, new, time)])
            for key in reverted_keys(snapshots, commit):
                found.append(Tombstone(key, time, keys=(key,)))
    return found


def reverted_keys(snapshots: Snapshots, revert: str) -> list[str]:
    reverted = snapshots.repo.text("log", "-1", "--format=%B", revert).partition("This reverts commit ")[2][:40]
    return tidy_keys(snapshots, reverted) if reverted.isalnum() else []


def note_tidying(draft: Draft, key: str, entry_ids: Iterable[str]) -> None:
    """Name the step in the commit, so that reverting it refuses the step."""
    draft.trailers.append(("Tidy", " ".join([key, *entry_ids])))


def tidy_keys(snapshots: Snapshots, commit: str, entry: str = "") -> list[str]:
    """The commit's tidying steps, or those that changed the entry whose id starts so."""
    noted = snapshots.repo.ask("log", "-1", "--format=%(trailers:key=Dream-Tidy,valueonly)", commit) or ""
    steps = filter(None, map(str.split, noted.splitlines()))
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
        for turn, start, end in (span for each in self.tombstones if each.entry in purged for span in each.spans):
            found.setdefault(turn, []).append((start, end))
        return found

    def holds_text(self, text: str) -> bool:
        wanted = fingerprint(text)
        return any(tombstone.fingerprint == wanted for tombstone in self.tombstones)

    def undone_at(self, text: str) -> float | None:
        """When this lesson, or one in nearly the same words, was last undone."""
        exact, words = fingerprint(text), set(_hashed_terms(text))
        times = (
            clock.seconds(each.time)
            for each in self.tombstones
            if each.fingerprint == exact
            or (words and len(words.intersection(each.terms)) >= _SAME_LESSON * len(words.union(each.terms)))
        )
        return max(times, default=None)


def _hashed_terms(text: str) -> tuple[str, ...]:
    return tuple(sorted({short_hash("term", term, length=6) for term in terms(text)}))
