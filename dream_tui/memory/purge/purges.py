"""Take an entry out of the memory and out of all its history."""

from collections.abc import Callable, Collection

import msgspec

from dream_tui import clock
from dream_tui.errors import DreamError
from dream_tui.masking import Mask, masker
from dream_tui.memory import edits, tombstones
from dream_tui.memory.entry import Entry, Tombstone, new_id
from dream_tui.memory.git import history
from dream_tui.memory.purge.history_rewrite import HistoryExport
from dream_tui.memory.purge.redaction import PURGED, SECRETS, Redaction
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.settings import Settings

Scrub = Callable[[Redaction, dict[str, str]], None]
"""Cleans the files outside the repository. It gets the redaction, and the new id of each rewritten commit."""
_OWN_REFS = ("--branches", "--tags")


def find(memory: Memory, name: str) -> Entry:
    """An entry of today's memory, or else the last that history has of one that was forgotten or reverted."""
    head, start = memory.refreshed(), name.strip().lower()
    if not start.isalnum() or head.matching(start):
        return head.find(name)
    for commit in history.naming(memory.repo, start):
        for snapshot in map(memory.snapshots.at, (commit.id, commit.parent)):
            if snapshot.matching(start):
                return snapshot.find(start)
    purged = {each.entry for each in purges(head) if each.entry.startswith(start)}
    if len(purged) == 1:  # A purge that was cut off is finished by doing it again.
        return Entry(purged.pop(), PURGED, status="retired")
    raise DreamError(f"There is no entry {name!r} in this memory or its history. `dream memory list` shows them.")


def purges(snapshot: Snapshot) -> set[Tombstone]:
    return {tombstone for tombstone in snapshot.tombstones.values() if tombstone.purged}


def secret_mask(settings: Settings) -> Mask:
    """Finds secrets also for a user who has turned masking off."""
    return masker(msgspec.structs.replace(settings, mask=True))


def purge(memory: Memory, key: str, scrub: Scrub) -> int:
    """`key` is an entry's id, or SECRETS. Gives the number of commits that were rewritten."""
    with memory.locked():
        rewritten = carry_out(memory, [Tombstone(key, clock.now(), keys=(new_id(),), purged=True)], scrub)
        erase_leftovers(memory)
    return rewritten


def carry_out(memory: Memory, marks: Collection[Tombstone], scrub: Scrub) -> int:
    """Each mark records one purge, and is the same on every machine that has done it. Needs the write lock."""
    memory.settle()
    redaction = Redaction({mark.entry for mark in marks}, secret_mask(memory.settings))
    redaction.trace(HistoryExport(memory.repo, _OWN_REFS).files())
    # Before the history goes, since that is where the words to look for come from if this has to be done again.
    scrub(redaction, {})
    _forget(memory, marks, redaction)
    with memory.moving_head():
        renamed = HistoryExport(memory.repo, _OWN_REFS).rewrite(redaction)
    memory.settle()
    scrub(redaction, renamed)
    head = memory.snapshots.latest
    for path in head.parsed:
        if redaction.is_repeated_in((head.content(path) or b"").decode(errors="replace")):
            memory.notify(
                f"{path} and its history still have those words, outside the entry."
                " Add a secret to mask_patterns, and run `dream memory purge --secrets`."
            )
    return len(renamed)


def erase_leftovers(memory: Memory, keep: str = "") -> None:
    memory.repo.drop_unreachable(keep)
    memory.snapshots.discard_cache()


def names(marks: Collection[Tombstone]) -> str:
    return ", ".join(sorted({"all secrets" if mark.entry == SECRETS else mark.entry for mark in marks}))


def _forget(memory: Memory, marks: Collection[Tombstone], redaction: Redaction) -> None:
    with memory.changing() as draft:
        # What plain git commands undid is known from commits whose ids are about to change.
        for tombstone in (*tombstones.all_of(memory.snapshots, draft.base), *marks):
            draft.bury(tombstone)
        for entry in [each for each in draft.entries.values() if redaction.covers(each)]:
            edits.forget(draft, draft.entries[entry.id])
        draft.subject = f"Purge {names(marks)}"
