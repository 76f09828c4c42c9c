"""Decide about entries that wait: proposals, disputes and paused facts."""

from collections.abc import Iterable
from typing import Literal

from dream_tui import clock
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory import edits, notes, topics, wording
from dream_tui.memory.change import Reason, ReasonCode, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import (
    AWAITING_REVIEW,
    INDEX,
    INDEX_TOPIC,
    Entry,
    Evidence,
    Proposal,
    Status,
    Tombstone,
    new_id,
)
from dream_tui.memory.markdown import gaps, hunks, index_moves
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.tidy_step import TidyStep
from dream_tui.memory.tombstones import fingerprint, for_undoing, note_tidying
from dream_tui.text import headline, one_line, short_hash

Resolution = Literal["prefer", "merge", "drop"]
_MOST_EVIDENCE = 40
_DOUBTS: tuple[ReasonCode, ...] = (
    "unfounded",
    "opposite",
    "pasted_words",
    "not_taken_back",
    "unrelated_entry",
    "few_own_words",
    "assistant_words",
    "command_output",
    "scripted_run",
    "daily_log",
)
"""The user's own words do not bear the entry out."""
_RESOLVED: dict[Resolution, ReasonCode] = {
    "prefer": "other_side_preferred",
    "merge": "sides_merged",
    "drop": "sides_dropped",
}


def queue(snapshot: Snapshot) -> list[Entry]:
    """Oldest first, which is the order in which proposals build on each other."""
    waiting = (entry for entry in snapshot.entries.values() if entry.awaits_review)
    return sorted(waiting, key=lambda entry: (entry.last_said, entry.id))


def best_first(entries: Iterable[Entry]) -> list[Entry]:
    """Entries of equal merit keep their order."""
    return sorted(entries, key=place_in_queue)


def place_in_queue(entry: Entry) -> tuple[bool, int]:
    """What is well founded leads, and of that what came up in the most sessions."""
    is_doubtful = entry.reason is not None and entry.reason.code in _DOUBTS
    return is_doubtful, -max(1, entry.sessions)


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
        fix = "" if entry.status == "active" else "`dream review reopen` puts it back in the queue."
        raise DreamError(f"{entry.id} is {entry.status}, and needs no review.", fix)
    if outdated(draft, entry):
        raise DreamError(
            f"What {entry.id} ({headline(entry.text, 40)}) would change has itself changed since.",
            f"Reject it, or run `dream review reopen {entry.id}` to compare it with the current text.",
        )
    if text is not None:
        entry = edits.edit(draft, entry, text)
    if entry.status == "disputed":
        resolve(draft, entry, "prefer")
    elif step := TidyStep.kept_in(entry):
        draft.remove(entry.id)
        carry_out(draft, layout, step, accepted=True)
    else:
        expired = entry.expires and clock.seconds(entry.expires) <= clock.seconds(clock.now())
        activated = clock.now() if entry.status == "pending" else entry.activated
        accepted = entry.but(activated=activated, confirmed=clock.now(), expires="" if expired else entry.expires)
        apply(draft, layout, accepted)
        if entry.status == "stale":
            draft.bury(Tombstone(entry.id, clock.now(), keys=(pause_key(entry),)))
            if entry.reason and (place := entry.reason.details.get("place")):
                gaps.put_back(draft, entry.id, place)


def pause_key(entry: Entry) -> str:
    """Names the tidying step that pauses an entry for a missing file. Confirming the entry refuses that step."""
    return short_hash("pause", fingerprint(entry.text))


def outdated(draft: Draft, entry: Entry) -> bool:
    """Whether something that the proposal would change no longer reads as it did."""
    proposal = entry.proposal or Proposal()
    if hunks.Hunk.kept_in(proposal):
        return False  # It applies to any version of its file.
    if proposal.file and proposal.file not in draft.documents:
        return True
    # A tidying step is about text in use. A lesson may also displace an entry that awaits review.
    is_own_step = entry.is_tidy_step and not entry.author
    usable: tuple[Status, ...] = ("active",) if is_own_step else ("active", *AWAITING_REVIEW)
    return not all(_still_reads(draft, key, text, usable) for key, text in proposal.targets.items())


def _still_reads(draft: Draft, key: str, text: str, usable: tuple[Status, ...]) -> bool:
    if target := draft.entries.get(key):
        return target.text == text and target.status in usable
    return any(block.role == "link" and block.text == text for block in draft.documents.get(INDEX, ()))


def apply(draft: Draft, layout: Layout, entry: Entry) -> None:
    """Put a lesson to use, and carry out its proposal."""
    proposal = entry.proposal or Proposal()
    targets = _targets(draft, proposal)
    if proposal.action == "revise" and targets:
        draft.remove(entry.id)
        revised = targets[0].but(text=entry.text, condition=entry.condition, exceptions=entry.exceptions, flag=None)
        revised = revised.but(expires=entry.expires or revised.expires, about=revised.about or entry.about)
        evidence = joined(revised.evidence, entry.evidence)
        draft.put(revised.but(evidence=evidence, confirmed=clock.now(), author=entry.author))
    elif proposal.action == "retire":
        # The words that take an entry back are no lesson. They are kept as what ended it.
        draft.put(entry.but(status="retired", reason=because("retracted"), proposal=None))
        for target in targets:
            supersede(draft, target, entry, because("retracted"))
    else:
        pinned = entry.pinned or any(target.pinned for target in targets)
        topics.file_away(draft, entry.but(status="active", reason=None, proposal=None, pinned=pinned))
        for target in targets:
            supersede(draft, target, entry)


def carry_out(draft: Draft, layout: Layout, step: TidyStep, *, accepted: bool = False) -> None:
    proposal = step.proposal
    targets = _targets(draft, proposal)
    if step.author:
        _carry_out_theirs(draft, step, targets)
        return
    note_tidying(draft, proposal.key, [each.id for each in targets])
    match proposal.action:
        case "list":
            index_moves.list_topic(draft, layout, proposal.file)
        case "unlink":
            index_moves.unlink(draft, layout, proposal, step.reason)
        case "shorten":
            index_moves.shorten(draft, proposal, step.reason)
        case "move":
            index_moves.move(draft, layout, proposal)
        case "pause":
            reason = because("pause_accepted", why=wording.sentence(step.reason)) if accepted else step.reason
            _pause(draft, targets, reason or because("unconfirmed"))
        case "dispute":
            dispute(draft, targets, step.reason)
        case "revise" | "retire" | "supersede":
            _keep_one(draft, step, targets)


def _carry_out_theirs(draft: Draft, step: TidyStep, targets: list[Entry]) -> None:
    """A teammate changed lines of a file, or removed an entry."""
    if hunk := hunks.Hunk.kept_in(step.proposal):
        hunks.carry_out(draft, hunk, step.author)
        return
    for target in targets:
        draft.put(target.but(status="retired", reason=step.reason, proposal=None, disputes=(), pinned=False))
        edits.release_opponents(draft, target)


def _pause(draft: Draft, entries: list[Entry], reason: Reason) -> None:
    """Hand-written text takes its meaning from where it stands, so its place is kept with the reason."""
    # From the last, so that each is still below the text that it followed.
    for entry in reversed(entries):
        place = {"place": gaps.place_of(draft, entry.id)} if entry.origin == "hand" else {}
        draft.put(entry.but(status="stale", flag=None, reason=Reason(reason.code, reason.details | place)))


def _keep_one(draft: Draft, step: TidyStep, targets: list[Entry]) -> None:
    """A revision rewords its first target. All others but the one that the step keeps are retired."""
    proposal = step.proposal
    is_revision = proposal.action == "revise"
    kept = targets[0].but(text=proposal.wording, flag=None) if is_revision else draft.entries[proposal.keeps]
    going = [entry for entry in targets if entry.id not in (kept.id, proposal.keeps)]
    if going and (proposal.action == "retire" or (step.reason and step.reason.code == "model_merge")):
        evidence = joined(kept.evidence, *(each.evidence for each in going))
        kept = kept.but(evidence=evidence, pinned=kept.pinned or any(each.pinned for each in going))
    with gaps.closing(draft, (entry.id for entry in going)):
        for entry in going:
            supersede(draft, entry, kept, step.reason)
    draft.put(kept)


def _targets(draft: Draft, proposal: Proposal) -> list[Entry]:
    return [draft.entries[key] for key in proposal.targets if key in draft.entries]


def supersede(draft: Draft, old: Entry, new: Entry, reason: Reason | None = None) -> None:
    reason = reason or because("superseded", day=clock.day(new.last_said or clock.seconds(clock.now())))
    draft.put(old.but(status="retired", replaced_by=new.id, reason=reason, proposal=None, disputes=(), pinned=False))
    notes.drop_if_unused(draft, old)
    for other in filter(None, map(draft.entries.get, old.disputes)):
        if other.status == "disputed" and other.id != new.id:
            supersede(draft, other.but(disputes=()), new, reason)


def dispute(draft: Draft, sides: list[Entry], reason: Reason | None) -> None:
    for entry in sides:
        others = tuple(dict.fromkeys([*entry.disputes, *(each.id for each in sides if each.id != entry.id)]))
        draft.put(entry.but(status="disputed", disputes=others, reason=reason, proposal=None))


def reject(draft: Draft, seen: Entry, reason: str = "") -> None:
    entry = draft.current(seen)
    if entry.status not in AWAITING_REVIEW:
        raise DreamError(f"{entry.id} is {entry.status}, and needs no review.", "`dream memory forget` removes it.")
    why = because("verbatim", text=reason) if reason else because("rejected")
    draft.put(entry.but(status="rejected", reason=why, disputes=()))
    draft.bury(for_undoing(entry))
    notes.drop_for_good(draft, entry)
    edits.release_opponents(draft, entry)


def reopen(draft: Draft, seen: Entry) -> None:
    """Put an entry back in the queue, set against the memory as it is today."""
    entry = draft.current(seen)
    if entry.status in ("disputed", "stale"):
        return
    if entry.status == "active" and (entry.pinned or entry.origin == "hand"):
        raise DreamError(
            f"{entry.id} is hand-written or pinned, so it stays in the memory files.", "Edit it, or forget it."
        )
    proposal = entry.proposal if entry.is_tidy_step else _proposal_for_today(draft, entry)
    draft.put(entry.but(status="pending", reason=because("reopened"), proposal=proposal, replaced_by=""))
    draft.tombstones = {name: each for name, each in draft.tombstones.items() if each.purged or each.entry != entry.id}


def _proposal_for_today(draft: Draft, entry: Entry) -> Proposal | None:
    """An entry that was replaced proposes to take its place back."""
    earlier = entry.proposal or Proposal("supersede", {entry.replaced_by: ""})
    targets = {each.id: each.text for each in _targets(draft, earlier) if each.status == "active"}
    return Proposal(earlier.action, targets) if targets else None


def resolve(draft: Draft, seen: Entry, how: Resolution, text: str = "", reason: str = "") -> None:
    """End a dispute, or a contradiction that tidying found: keep this side, replace all by `text`, or drop all."""
    entry = draft.current(seen)
    step = _settled_with(draft, entry)
    if step and how == "prefer" and entry.id not in step.proposal.changes:
        _keep_one(draft, step, _targets(draft, step.proposal))  # That is what the step proposes.
        return
    entry, *others = _sides_of_step(draft, step.proposal, how) if step else _sides(draft, entry)
    why = Reason(_RESOLVED[how], {"note": one_line(edits.checked_text(reason))} if reason.strip() else {})
    if how == "drop":
        for side in (entry, *others):
            draft.put(side.but(status="rejected", reason=why, disputes=()))
            draft.bury(for_undoing(side))
            notes.drop_for_good(draft, side)
    elif how == "merge":
        _replace_sides(draft, [*others, entry], _merger(entry, others, text), why)
    else:
        preferred = entry.but(status="active", reason=None, flag=None, disputes=(), confirmed=clock.now())
        _replace_sides(draft, others, preferred, why)


def _settled_with(draft: Draft, entry: Entry) -> TidyStep | None:
    """Take the proposed contradiction out of the queue that the entry is, or is a side of."""
    for waiting in list(draft.entries.values()):
        if waiting.sides and entry.id in (waiting.id, *waiting.sides) and not outdated(draft, waiting):
            draft.remove(waiting.id)
            return TidyStep.kept_in(waiting)
    return None


def _sides_of_step(draft: Draft, proposal: Proposal, how: Resolution) -> list[Entry]:
    """What it would change is one side, as a note with its "Why" is. So preferring that retires only the other."""
    if how == "prefer":
        return [draft.entries[proposal.changes[0]], draft.entries[proposal.keeps]]
    return _targets(draft, proposal)


def _sides(draft: Draft, entry: Entry) -> list[Entry]:
    """The named side first."""
    if entry.status == "disputed":
        return [entry, *(each for each in map(draft.entries.get, entry.disputes) if each and each.status == "disputed")]
    if entry.status == "active" and entry.flag and entry.flag.details.get("other") in draft.where:
        return [entry, draft.entries[entry.flag.details["other"]]]
    raise DreamError(
        f"{entry.id} is {entry.status}, and is not part of a dispute.", "`dream review` lists what needs review."
    )


def _merger(entry: Entry, others: list[Entry], text: str) -> Entry:
    if not text.strip():
        raise UsageError("Merging needs the text that replaces both sides.")
    evidence = joined(*(side.evidence for side in (*others, entry)))
    topic = "general" if entry.topic == INDEX_TOPIC else entry.topic
    text = edits.checked_text(text)
    return Entry(new_id(), text, entry.kind, topic, origin="added", created=clock.now(), evidence=evidence)


def _replace_sides(draft: Draft, sides: list[Entry], winner: Entry, reason: Reason) -> None:
    draft.put(winner)
    with gaps.closing(draft, (side.id for side in sides)):
        for side in sides:
            supersede(draft, side.but(disputes=()), winner, reason)
