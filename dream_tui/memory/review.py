"""Decide about entries that wait: proposals, disputes and paused facts."""

from typing import Literal

from dream_tui import clock
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory import edits
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import AWAITING_REVIEW, INDEX, Entry, Evidence, Proposal, Tombstone, new_id
from dream_tui.memory.markdown import index_moves
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.tombstones import fingerprint, for_undoing, note_tidying
from dream_tui.text import headline, short_hash

Resolution = Literal["prefer", "merge", "drop"]
_MOST_EVIDENCE = 40


def queue(snapshot: Snapshot) -> list[Entry]:
    """Oldest first, which is the order in which proposals build on each other."""
    waiting = (entry for entry in snapshot.entries.values() if entry.status in AWAITING_REVIEW)
    return sorted(waiting, key=lambda entry: (entry.last_said, entry.id))


def joined(*groups: tuple[Evidence, ...]) -> tuple[Evidence, ...]:
    """Each turn once. Of very many, the first and the latest stay."""
    by_turn: dict[str, Evidence] = {}
    for evidence in (each for group in groups for each in group):
        by_turn.setdefault(evidence.turn, evidence)
    found = sorted(by_turn.values(), key=lambda each: each.time)
    return tuple(found[:1] + found[1:][1 - _MOST_EVIDENCE :])


def accept(draft: Draft, layout: Layout, seen: Entry, text: str | None = None) -> None:
    entry = draft.current(seen)
    if entry.status not in AWAITING_REVIEW:
        mend = "" if entry.status == "active" else " `dream review reopen` puts it back in the queue."
        raise DreamError(f"{entry.id} is {entry.status}, and awaits no review.{mend}")
    if outdated(draft, entry):
        raise DreamError(
            f"What {entry.id} ({headline(entry.text, 40)}) would change has itself changed since."
            f" Reject it, or run `dream review reopen {entry.id}` to set it against today's text."
        )
    if text is not None:
        entry = edits.edit(draft, entry, text)
    if entry.status == "disputed":
        resolve(draft, entry, "prefer")
    else:
        expired = entry.expires and clock.seconds(entry.expires) <= clock.seconds(clock.now())
        apply(draft, layout, entry.but(confirmed=clock.now(), expires="" if expired else entry.expires))
        if entry.status == "stale":
            draft.bury(Tombstone(entry.id, clock.now(), keys=(pause_key(entry),)))


def pause_key(entry: Entry) -> str:
    """Names the tidying step that pauses an entry for a missing file. Confirming the entry refuses that step."""
    return short_hash("pause", fingerprint(entry.text))


def outdated(draft: Draft, entry: Entry) -> bool:
    """Whether something that the proposal would change no longer reads as it did."""
    proposal = entry.proposal or Proposal()
    if proposal.action == "list":
        return proposal.text not in draft.documents
    if proposal.action == "shorten" and proposal.text not in draft.documents:
        return True
    if not proposal.targets:
        return False
    ended = (
        ("retired", "rejected", "pending", "stale", "disputed") if entry.origin == "tidy" else ("retired", "rejected")
    )
    links = {block.text for block in draft.documents.get(INDEX, ()) if block.role == "link"}
    for key, text in proposal.targets.items():
        target = draft.entries.get(key)
        if not (target.text == text and target.status not in ended if target else text in links):
            return True
    return False


def apply(draft: Draft, layout: Layout, entry: Entry) -> None:
    """Carry out the entry's proposal."""
    proposal = entry.proposal or Proposal()
    targets = [draft.entries[key] for key in proposal.targets if key in draft.entries]
    if entry.origin == "tidy":
        draft.remove(entry.id)
        note_tidying(draft, proposal.key, [each.id for each in targets])
        _tidy(draft, layout, entry, proposal, targets)
    elif proposal.action == "revise" and targets:
        draft.remove(entry.id)
        wording = {key: getattr(entry, key) for key in ("text", "condition", "exceptions")}
        evidence = joined(targets[0].evidence, entry.evidence)
        draft.put(targets[0].but(**wording, evidence=evidence, confirmed=clock.now(), flag=""))
    else:
        pinned = entry.pinned or any(target.pinned for target in targets)
        draft.put(entry.but(status="active", reason="", proposal=None, pinned=pinned))
        for target in targets:
            supersede(draft, target, entry)


def supersede(draft: Draft, old: Entry, new: Entry, reason: str = "") -> None:
    reason = reason or f"Superseded on {clock.day(new.last_said or clock.seconds(clock.now()))}."
    draft.put(old.but(status="retired", replaced_by=new.id, reason=reason, proposal=None, disputes=(), pinned=False))
    for other in filter(None, map(draft.entries.get, old.disputes)):
        if other.status == "disputed" and other.id != new.id:
            supersede(draft, other.but(disputes=()), new, reason)


def dispute(draft: Draft, sides: list[Entry], reason: str) -> None:
    for entry in sides:
        others = tuple(dict.fromkeys([*entry.disputes, *(each.id for each in sides if each.id != entry.id)]))
        draft.put(entry.but(status="disputed", disputes=others, reason=reason, proposal=None))


def reject(draft: Draft, seen: Entry, reason: str = "") -> None:
    entry = draft.current(seen)
    if entry.status not in AWAITING_REVIEW:
        raise DreamError(f"{entry.id} is {entry.status}, and awaits no review. `dream memory forget` removes it.")
    draft.put(entry.but(status="rejected", reason=reason or "You rejected it.", disputes=()))
    draft.bury(for_undoing(entry))
    edits.release_opponents(draft, entry)


def reopen(draft: Draft, seen: Entry) -> None:
    """Put an entry back in the queue, set against the memory as it is today."""
    entry = draft.current(seen)
    if entry.status in ("disputed", "stale"):
        return
    if entry.status == "active" and (entry.pinned or entry.origin == "hand"):
        raise DreamError(f"{entry.id} is hand-written or pinned, so it stays published. Edit it, or forget it.")
    proposal = entry.proposal or (Proposal("supersede", {entry.replaced_by: ""}) if entry.replaced_by else None)
    if proposal and entry.origin != "tidy":
        standing = (each for each in map(draft.entries.get, proposal.targets) if each and each.status == "active")
        targets = {each.id: each.text for each in standing}
        proposal = Proposal(proposal.action, targets) if targets else None
    draft.put(entry.but(status="pending", reason="You reopened it.", proposal=proposal, replaced_by=""))
    draft.tombstones = {name: each for name, each in draft.tombstones.items() if each.purged or each.entry != entry.id}


def resolve(draft: Draft, seen: Entry, how: Resolution, text: str = "", reason: str = "") -> None:
    """End a dispute: keep this side, replace all sides by `text`, or drop them all."""
    entry = draft.current(seen)
    if entry.status != "disputed":
        raise DreamError(f"{entry.id} is {entry.status}, and in no dispute. `dream review` lists what waits.")
    others = [each for each in map(draft.entries.get, entry.disputes) if each and each.status == "disputed"]
    verdict = {"prefer": "You preferred the other side", "merge": "You merged the sides", "drop": "You dropped it"}
    reason = f"{verdict[how]}: {edits.checked_text(reason)}" if reason.strip() else f"{verdict[how]}."
    if how == "drop":
        for side in (entry, *others):
            draft.put(side.but(status="rejected", reason=reason, disputes=()))
            draft.bury(for_undoing(side))
        return
    winner = entry.but(status="active", reason="", disputes=(), confirmed=clock.now())
    if how == "merge":
        if not text.strip():
            raise UsageError("Merging needs the text that replaces both sides.")
        others.append(entry)
        evidence = joined(*(side.evidence for side in others))
        topic = "general" if entry.topic == "MEMORY" else entry.topic
        winner = Entry(new_id(), edits.checked_text(text), entry.kind, topic, origin="added", evidence=evidence)
        winner = winner.but(created=clock.now())
    draft.put(winner)
    for side in others:
        supersede(draft, side.but(disputes=()), winner, reason)


def _tidy(draft: Draft, layout: Layout, carrier: Entry, proposal: Proposal, targets: list[Entry]) -> None:
    match proposal.action:
        case "list":
            index_moves.list_topic(draft, layout, proposal.text)
        case "unlink":
            index_moves.unlink(draft, proposal, carrier.reason)
        case "shorten":
            index_moves.shorten(draft, proposal)
        case "move":
            index_moves.move(draft, layout, proposal)
        case "revise":
            draft.put(targets[0].but(text=proposal.text, flag=""))
        case "pause":
            draft.put(targets[0].but(status="stale", reason=carrier.reason))
        case "dispute":
            dispute(draft, targets, carrier.reason)
        case "retire" | "supersede":
            # The entry that stays is named, since a stored table need not keep its order.
            kept = draft.entries[proposal.text]
            if proposal.action == "retire":
                draft.put(kept.but(evidence=joined(*(each.evidence for each in targets))))
            for entry in targets:
                if entry.id != kept.id:
                    supersede(draft, entry, kept, carrier.reason)
