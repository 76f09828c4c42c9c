"""Understand edits that others made to the Markdown: which entries changed, vanished or came back."""

from collections.abc import Callable, Mapping

from dream_tui import clock
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, VANISHED, Entry, Proposal, new_id
from dream_tui.memory.markdown.placement import is_section
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.terms import plain
from dream_tui.memory.tombstones import Graveyard

_WRITTEN_BACK = "It was written back into the memory files after it had been taken out."
_SAME_LINE = 70
_MOST_PAIRS = 250_000


def take_in(draft: Draft, files: Mapping[str, bytes | None], graveyard: Callable[[], Graveyard]) -> None:
    before = draft.base
    draft.rewrite(files, before.records)
    if INDEX in files:
        _follow_index_edits(draft)
    _follow_rewording(draft)
    was_active = before.placed.where
    written = [
        draft.entries[key]
        for key in draft.where
        if key not in was_active or draft.entries[key].text != before.entries[key].text
    ]
    if not written:
        return
    withdrawn = {plain(entry.text): entry for entry in before.entries.values() if entry.status != "active"}
    buried = graveyard()
    for entry in written:
        if entry.id in was_active:
            _take_rewording(draft, before.entries[entry.id], entry, withdrawn, buried)
        else:
            _take_new_line(draft, entry, withdrawn, buried)


def _take_rewording(draft: Draft, old: Entry, new: Entry, withdrawn: dict[str, Entry], buried: Graveyard) -> None:
    """A wording that was undone waits for review, like a whole entry that was."""
    if plain(old.text) == plain(new.text):
        return
    if not buried.holds_text(new.text):
        draft.put(new.but(reworded=new.origin == "learned"))
        return
    draft.put(new.but(text=old.text))
    known = withdrawn.pop(plain(new.text), None) or _written_back(new)
    if known.status != "pending":
        proposal = Proposal("revise", {old.id: old.text})
        draft.put(known.but(status="pending", reason=_WRITTEN_BACK, proposal=proposal, replaced_by="", disputes=()))


def _take_new_line(draft: Draft, entry: Entry, withdrawn: dict[str, Entry], buried: Graveyard) -> None:
    known = draft.base.entries.get(entry.id) or withdrawn.pop(plain(entry.text), None)
    if known and known.reason == VANISHED:
        _identify(draft, entry, known.but(status="active", reason=""))
    elif known or buried.holds_text(entry.text):
        draft.remove(entry.id)
        _hold(draft, known or _written_back(entry))


def _written_back(entry: Entry) -> Entry:
    return Entry(new_id(), entry.text, entry.kind, status="retired", origin="agent", created=clock.now())


def _hold(draft: Draft, entry: Entry) -> None:
    returns = entry.status in ("retired", "rejected")
    draft.put(entry.but(status="pending", reason=_WRITTEN_BACK, proposal=None, replaced_by="") if returns else entry)


def _identify(draft: Draft, found: Entry, known: Entry) -> None:
    """The block that was read as `found` is really the entry `known`."""
    path = draft.where.pop(found.id)
    blocks = draft.editing(path)
    blocks[:] = [Block(b.raw, b.role, b.text, known.id) if (b.id, b.role) == (found.id, "entry") else b for b in blocks]
    del draft.entries[found.id]
    draft.entries[known.id], draft.where[known.id] = known.but(text=found.text, topic=found.topic), path


def _follow_rewording(draft: Draft) -> None:
    """An unmarked line that was reworded or moved keeps its entry, with the evidence and the pin."""
    before = draft.base
    gone = {key: before.entries[key].text for key in before.placed.where if key not in draft.where}
    new = {key: draft.entries[key].text for key in draft.where if key not in before.entries}
    for old_id, new_key in _pairs(gone, new):
        if gone[old_id] == new[new_key] or before.placed.where[old_id] == draft.where[new_key]:
            _identify(draft, draft.entries[new_key], before.entries[old_id])


def _follow_index_edits(draft: Draft) -> None:
    """A rule in dream's section is a copy, so an edit or a deletion there is one of its entry."""
    before, blocks = draft.base, draft.documents.get(INDEX, [])
    copies = {block.id: block for block in before.placed.documents.get(INDEX, ()) if block.role == "rule"}
    present = {block.id: block for block in blocks if block.role == "rule"}
    for key, block in present.items():
        entry = draft.entries[key]
        if entry.reason == VANISHED and key not in copies:
            draft.put(entry.but(status="active", reason=""))
        elif entry.status != "active" and key not in copies:
            _hold(draft, entry)
        elif key in copies and block.text != copies[key].text and entry == before.entries[key]:
            draft.put(entry.but(text=block.text))
    missing = {key: block.text for key, block in copies.items() if key not in present and key in draft.where}
    added = {block.id: block.text for block in blocks if block.role == "entry" and block.id not in before.entries}
    if not any(map(is_section, blocks)):
        # Written anew, so a missing rule is no deletion. One under a new heading is still a copy, and no second entry.
        rules = set(map(plain, missing.values()))
        for line in [key for key, text in added.items() if plain(text) in rules]:
            draft.remove(line)
        return
    inactive = (entry for entry in before.entries.values() if entry.status != "active")
    withdrawn = {plain(each.text) for each in inactive if not (each.proposal and each.proposal.action == "revise")}
    for key, line in _pairs(missing, {key: text for key, text in added.items() if plain(text) not in withdrawn}):
        draft.remove(line)
        draft.put(draft.entries[key].but(text=" ".join(added[line].split())))
        del missing[key]
    # An agent that writes back the index as it got it lacks the comments, and the rules that came since.
    newest_seen = max((draft.entries[key].created for key in present), default="")
    from_context = not any(block.marked for block in blocks)
    for key in missing:
        entry = draft.entries[key]
        unseen = from_context and copies[key].marked and entry.created > newest_seen
        if entry.origin != "hand" and not unseen:
            draft.put(entry.but(status="retired", reason=VANISHED))


def _pairs(old: dict[str, str], new: dict[str, str]) -> list[tuple[str, str]]:
    """Ids of texts that are alike, each used once, the most alike first."""
    if not 0 < len(old) * len(new) <= _MOST_PAIRS:
        return []
    from rapidfuzz.fuzz import ratio

    scores = ((ratio(a[:500], b[:500], score_cutoff=_SAME_LINE), x, y) for x, a in old.items() for y, b in new.items())
    pairs: dict[str, str] = {}
    for _, old_id, new_key in sorted((each for each in scores if each[0]), reverse=True):
        if old_id not in pairs and new_key not in pairs.values():
            pairs[old_id] = new_key
    return list(pairs.items())
