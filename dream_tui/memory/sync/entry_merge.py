"""Merge another machine's memory into a draft, entry by entry."""

from collections.abc import Iterable

from dream_tui.memory import notes, review
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry, Tombstone
from dream_tui.memory.markdown import syntax
from dream_tui.memory.markdown.merge import merge
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.terms import plain
from dream_tui.memory.tombstones import Graveyard
from dream_tui.text import short_hash

_BOTH_CHANGED = because("both_changed")
_ENDED = ("retired", "rejected")
STANDING = ("status", "reason", "proposal", "replaced_by", "disputes")


def join(draft: Draft, base: Snapshot, theirs: Snapshot) -> None:
    ours = draft.base
    wanted: dict[str, Entry] = {}
    for key in ours.entries | theirs.entries:
        versions = merged(base.entries.get(key), ours.entries.get(key), theirs.entries.get(key))
        wanted |= {entry.id: entry for entry in versions}
    changed = (path for path in base.parsed | theirs.parsed if theirs.tree.get(path) != base.tree.get(path))
    files = {path: merge(*(_without_rules(side, path) for side in (base, ours, theirs))) for path in changed}
    draft.become(files, wanted, recorded=ours.records.keys() | theirs.records.keys())
    draft.tombstones = _merged_tombstones(base, ours, theirs)
    for side, other in (ours, theirs), (theirs, ours):
        unknown_there = [draft.tombstones[name] for name in draft.tombstones.keys() - side.tombstones.keys()]
        hold_undone(draft, side.entries.keys() - other.entries.keys(), unknown_there)
    dispute_rival_successors(draft, theirs.entries.values())


def _merged_tombstones(base: Snapshot, ours: Snapshot, theirs: Snapshot) -> dict[str, Tombstone]:
    # A tombstone that both had and one removed was taken back on purpose.
    lifted = base.tombstones.keys() - (ours.tombstones.keys() & theirs.tombstones.keys())
    oldest_first = sorted([*ours.tombstones.values(), *theirs.tombstones.values()], key=lambda each: each.time)
    both = {each.name: each for each in oldest_first}
    return {name: each for name, each in both.items() if each.purged or name not in lifted}


def _without_rules(snapshot: Snapshot, path: str) -> bytes | None:
    if path != INDEX or INDEX not in snapshot.parsed:
        return snapshot.content(path)
    return syntax.render([block for block in snapshot.placed.documents[INDEX] if block.role != "rule"])


def merged(base: Entry | None, ours: Entry | None, theirs: Entry | None) -> list[Entry]:
    if theirs in (base, ours) or ours == base:
        result = theirs if ours == base else ours
        return [result] if result else []
    if ours and theirs:
        return _changed_on_both(base, ours, theirs)
    left = ours or theirs
    assert base and left
    return _removed_on_one(base, left)


def _removed_on_one(base: Entry, left: Entry) -> list[Entry]:
    """A removal wins over every change but a new wording."""
    was_reworded = left.text != base.text and left.status not in _ENDED
    return [left.but(status="disputed", reason=_BOTH_CHANGED, proposal=None)] if was_reworded else []


def _changed_on_both(base: Entry | None, ours: Entry, theirs: Entry) -> list[Entry]:
    entry = _combined(base or Entry(ours.id, ours.text, topic=ours.topic, origin="added"), ours, theirs)
    if ours.status in _ENDED and theirs.status in _ENDED:
        return [entry]
    disputed = entry.but(status="disputed", reason=_BOTH_CHANGED, proposal=None, replaced_by="")
    one_kept_the_text = base is not None and base.text in (ours.text, theirs.text)
    if plain(ours.text) != plain(theirs.text) and not one_kept_the_text:
        return _both_wordings(disputed, theirs)
    return [disputed] if base and _decided_differently(base, ours, theirs) else [entry]


def _both_wordings(disputed: Entry, theirs: Entry) -> list[Entry]:
    twin = disputed.but(
        id=short_hash(theirs.id, theirs.text, length=10),
        text=theirs.text,
        condition=theirs.condition,
        exceptions=theirs.exceptions,
        evidence=theirs.evidence,
        disputes=(disputed.id,),
    )
    return [disputed.but(disputes=(twin.id,)), twin]


def _decided_differently(base: Entry, ours: Entry, theirs: Entry) -> bool:
    versions = {(each.text, each.status) for each in (base, ours, theirs)}
    return len(versions) == 3 and ours.status != theirs.status


def _combined(base: Entry, ours: Entry, theirs: Entry) -> Entry:
    """Each field from the side that changed it, and ours where both did."""
    taken = {
        name: getattr(theirs, name) for name in Entry.__struct_fields__ if getattr(ours, name) == getattr(base, name)
    }
    if base.status != ours.status or base.status != theirs.status:
        taken |= {name: getattr(theirs if base.status == ours.status else ours, name) for name in STANDING}
    for name in ("useful", "not_applicable"):
        taken[name] = max(0, getattr(ours, name) + getattr(theirs, name) - getattr(base, name))
    undone = set(base.evidence) - (set(ours.evidence) & set(theirs.evidence))
    taken["evidence"] = tuple(each for each in review.joined(ours.evidence, theirs.evidence) if each not in undone)
    return ours.but(**taken | {"confirmed": max(ours.confirmed, theirs.confirmed)})


def hold_undone(draft: Draft, new_ids: Iterable[str], undone_elsewhere: Iterable[Tombstone]) -> None:
    """Both machines may have read the same transcript, or have started from the same notes."""
    unknown_there = Graveyard(undone_elsewhere)
    for key in new_ids:
        entry = draft.entries.get(key)
        if not entry or entry.status != "active":
            continue
        if unknown_there.holds_text(entry.text) or (not entry.protected and unknown_there.holds_words_of(entry)):
            draft.put(entry.but(status="pending", reason=because("undone_elsewhere")))
            if entry.origin == "hand":
                notes.drop_if_empty(draft, f"{entry.topic}.md")


def dispute_rival_successors(draft: Draft, from_elsewhere: Iterable[Entry]) -> None:
    for theirs in from_elsewhere:
        successors = {theirs.replaced_by, draft.base.entries.get(theirs.id, theirs).replaced_by}
        rivals = [each for each in map(draft.entries.get, sorted(successors)) if each and each.status == "active"]
        if len({plain(each.text) for each in rivals}) == 2:
            review.dispute(draft, rivals, because("both_replaced"))
