"""Set findings against the memory, and turn them into changes that the review policy allows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import msgspec

from dream_tui import clock
from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.findings import Finding, Verdict
from dream_tui.dreaming.personal.precedence import is_known
from dream_tui.dreaming.read.briefing import LONGEST_ENTRY
from dream_tui.dreaming.run.events import Decision
from dream_tui.dreaming.write.checks import Candidate
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.dreaming.write.quotes import Refused
from dream_tui.masking import MASK, Mask
from dream_tui.memory import personal, review
from dream_tui.memory.change import Action, Change, ProposedAction, Reason, ReasonCode, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, Evidence, Proposal
from dream_tui.memory.git import history
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.memory.terms import plain
from dream_tui.patterns.stored import Stored
from dream_tui.settings import Policy
from dream_tui.text import headline, one_line

_GRAVE: tuple[ReasonCode, ...] = ("unfounded", "opposite", "pasted_words", "not_taken_back", "unrelated_entry")
"""Doubts that hold a finding under every review policy."""
_NEAREST, _NEAREST_TO_OVERTURN = 12, 3


@dataclass(frozen=True)
class WriteStep:
    """A judged finding. Applying it needs no model, so it can be done again under the write lock."""

    entry: Entry
    verdict: Verdict
    hold: Reason | None = None
    replaces: tuple[Entry, ...] = ()
    """Guesses of the rule-based dreamer about the same words."""
    foreseen: Change | None = None
    """What it came to in the writer's own draft. Under the lock it may meet a memory that has changed."""


class Written(NamedTuple):
    decision: Decision
    changed: list[tuple[Entry | None, Entry | None]]
    """Entries before and after."""


class Writer:
    """Works on a draft of its own, so that each finding meets the ones before it.

    What only rules stand behind, and touches no entry in memory, is stored instead of being committed. `Proposer`
    gives the best of it a place in the queue.
    """

    def __init__(
        self,
        memory: Memory,
        policy: Policy,
        instructions: str,
        mask: Mask,
        stored: Sequence[Stored] = (),
    ) -> None:
        self.memory, self.policy, self.mask = memory, policy, mask
        self.draft, self.graveyard = Draft(memory.snapshot()), memory.graveyard()
        self._stored = {each.entry.id: each for each in stored if each.entry.id not in self.draft.entries}
        self._merits = {key: each.merit for key, each in self._stored.items()}
        self.draft.entries |= {key: each.entry for key, each in self._stored.items()}
        known = [entry for entry in self.draft.entries.values() if not entry.is_tidy_step]
        self.neighbours = Neighbours(entry for entry in known if entry.is_live)
        self.by_text = {plain(entry.text): entry.id for entry in sorted(known, key=lambda each: each.is_live)}
        self.citing: dict[str, list[Entry]] = defaultdict(list)
        for entry in known:
            for evidence in entry.evidence:
                self.citing[evidence.turn].append(entry)
        self.instructed = _as_entries(instructions)
        self._personal = Neighbours(personal.beside(memory).active)
        self.steps: list[WriteStep] = []
        self._landed: dict[str, str] = {}
        """The id of the entry that each finding went into, by the finding's own."""
        self._past: dict[str | None, Snapshot] = {}

    def write(self, candidate: Candidate) -> Written | None:
        """None if it was only stored."""
        step = self._judged(candidate)
        targets = [each for each in step.verdict.targets if each.id not in self._merits]
        is_stored = step.hold == because("by_rules") and not targets
        if targets:
            step = replace(step, verdict=replace(step.verdict, targets=tuple(targets)))
        before = dict(self.draft.entries)
        decision = apply(self.draft, self.memory.layout, step)
        self._landed[step.entry.id] = decision.change.entry
        if is_stored:
            self._merits[step.entry.id] = candidate.merit
        else:
            self.steps.append(replace(step, foreseen=decision.change))
        touched = {step.entry.id, *(each.id for each in (*step.verdict.targets, *step.replaces))}
        changes = [(before.get(key), self.draft.entries.get(key)) for key in touched]
        for old, new in changes:
            self.neighbours.discard((old or new or step.entry).id)
            if new and new.is_live:
                self.neighbours.add(new)
                self.by_text[plain(new.text)] = new.id
        return None if is_stored else Written(decision, changes)

    def stored_changes(self) -> tuple[list[Stored], list[str]]:
        """The proposals to store, and the ids of stored ones that have been overtaken."""
        entries = {key: self.draft.entries.get(key) for key in self._merits}
        waiting = {key: Stored(each, self._merits[key]) for key, each in entries.items() if each and each.is_guess}
        changed = [each for key, each in waiting.items() if each != self._stored.get(key)]
        return changed, [key for key in self._stored if key not in waiting]

    def would_overturn(self, finding: Finding) -> bool:
        nearest = self.neighbours.nearest(finding.statement, _NEAREST_TO_OVERTURN)
        earlier = (entry for entry in nearest if not entry.evidence or entry.last_said < finding.excerpt.time)
        return any(offline.overturns(finding.statement, entry) for entry in earlier)

    def final_steps(self) -> list[WriteStep]:
        active = {entry.id for entry in self.draft.base.active}
        removed = {key for key in active if self.draft.entries[key].status != "active"}
        if self.policy != "risky" or len(removed) <= max(1, len(active) / 4):
            return self.steps
        return [_held_if_it_removes(step, removed) for step in self.steps]

    def _judged(self, candidate: Candidate) -> WriteStep:
        entry = candidate.entry
        guesses = self._guesses_to_replace(candidate)
        if self.graveyard.holds_words_of(entry.but(evidence=(*candidate.sentences, *entry.evidence))):
            raise Refused("words_undone")
        verdict = self._verdict(candidate, {each.id for each in guesses})
        if verdict.relation == "reinforce":
            return self._reinforcing(candidate, verdict, guesses)
        if verdict.relation == "add" and is_known(entry.text, self._personal):
            raise Refused("in_personal")
        undone = self.graveyard.undone_at(entry.text)
        if undone and entry.last_said <= undone:
            raise Refused("lesson_undone")
        if verdict.relation == "add" and self._is_instructed(entry.text):
            raise Refused("in_instructions")
        hold = because("said_after_undo") if undone else self._hold(candidate, verdict)
        return WriteStep(entry, verdict, hold, guesses)

    def _reinforcing(self, candidate: Candidate, verdict: Verdict, guesses: tuple[Entry, ...]) -> WriteStep:
        target, grounds = verdict.targets[0], candidate.grounds
        # An agent may only be repeating what it was given. A failure that was counted is no such echo.
        counting = ("user", "failed command") if candidate.is_counted else ("user",)
        evidence = tuple(self._marked(each, target) for each in candidate.entry.evidence if each.speaker in counting)
        is_borne_out = not grounds.quotes or (grounds.concern(target.text) and not grounds.oppose(target.text))
        if not evidence or not (candidate.by_rules or is_borne_out):
            raise Refused("in_memory" if target.status == "active" else "already_proposed")
        hold = because("by_rules") if candidate.by_rules else None
        return WriteStep(candidate.entry.but(evidence=evidence), verdict, hold, guesses)

    def _guesses_to_replace(self, candidate: Candidate) -> tuple[Entry, ...]:
        """Words that entries cite are refused, unless a model reads what only rules have read."""
        citing = [self._citing(evidence) for evidence in candidate.entry.evidence]
        is_cited = all(any(candidate.by_rules or not each.is_guess for each in entries) for entries in citing)
        if is_cited and not candidate.is_counted:
            raise Refused("words_known")
        return tuple({each.id: each for entries in citing for each in entries if each.is_guess}.values())

    def _citing(self, quoted: Evidence) -> list[Entry]:
        of_turn = self.citing[quoted.turn]
        return [entry for entry in of_turn if any(each.overlaps(quoted.turn, quoted.span) for each in entry.evidence)]

    def _is_instructed(self, text: str) -> bool:
        told = self.instructed.nearest(text, _NEAREST)
        return bool(told) and offline.judge(text, told).relation == "reinforce"

    def _verdict(self, candidate: Candidate, replaced: set[str]) -> Verdict:
        entry = candidate.entry
        ignored = replaced if candidate.by_rules else replaced.union(self._merits)
        twin = self.draft.entries.get(self.by_text.get(plain(entry.text), ""))
        if twin and twin.is_live and twin.id not in ignored and not candidate.retracts:
            return Verdict("reinforce", (twin,))
        successor = self.draft.entries.get(twin.replaced_by) if twin else None
        if successor and successor.last_said > entry.last_said:
            raise Refused("already_superseded")
        verdict = self._aimed_at_draft(candidate.verdict) if candidate.verdict else self._by_rules(entry, ignored)
        if verdict.relation == "revise":
            return self._checked_revision(entry, verdict)
        return verdict if verdict.targets else Verdict()

    def _by_rules(self, entry: Entry, ignored: set[str]) -> Verdict:
        found = (self.draft.entries[each.id] for each in self.neighbours.nearest(entry.text, _NEAREST))
        return offline.judge(entry.text, [each for each in found if each.id not in ignored])

    def _aimed_at_draft(self, verdict: Verdict) -> Verdict:
        """A model judged before the findings ahead of this one were written, and may name one of them."""
        targets = []
        for seen in verdict.targets:
            now = self.draft.entries.get(self._landed.get(seen.id, seen.id))
            is_changed_here = now != self.draft.base.entries.get(seen.id)
            if now and is_changed_here and (verdict.relation != "revise" or now.text == seen.text):
                targets.append(now)
            elif now or seen.id in self.draft.base.entries:
                targets.append(seen)  # If it no longer reads so, the step is held when it is applied.
        return replace(verdict, targets=tuple(targets)) if targets else Verdict()

    def _checked_revision(self, entry: Entry, verdict: Verdict) -> Verdict:
        """A model has not seen the whole of a long entry, or the secret in one, so its wording would lose them."""
        text, target = one_line(self.mask(verdict.text)) or entry.text, verdict.targets[0]
        if MASK in text or (len(target.text) > LONGEST_ENTRY and target.text not in text):
            return Verdict()
        return Verdict("reinforce" if plain(text) == plain(target.text) else "revise", (target,), text)

    def _hold(self, candidate: Candidate, verdict: Verdict) -> Reason | None:
        doubts = [each for each in (candidate.doubt, _doubt_about_verdict(candidate, verdict)) if each]
        grave = next((doubt for doubt in doubts if doubt.code in _GRAVE), None)
        if self.policy == "none":
            return grave
        if candidate.by_rules:
            return because("by_rules")
        if not grave and any(target.protected and target.status != "pending" for target in verdict.targets):
            return because("protected_text")
        if doubts:
            return grave or doubts[0]
        return because("review_all") if self.policy == "all" else None

    def _marked(self, evidence: Evidence, entry: Entry) -> Evidence:
        """Note whether memory had the entry, and the index carried it, when the user had to say it again."""
        said = clock.seconds(evidence.time)
        if said <= clock.seconds(entry.created) or not self.draft.base.commit:
            return evidence
        commit = history.at_time(self.memory.repo, said)
        then = self._past.get(commit) or self._past.setdefault(commit, self.memory.snapshots.at(commit))
        return msgspec.structs.replace(evidence, again=entry.id in then.entries, indexed=entry.id in then.indexed)


def _doubt_about_verdict(candidate: Candidate, verdict: Verdict) -> Reason | None:
    """The quotes must also be about the entry that would change, and bear out its new wording."""
    if candidate.verdict is None or not verdict.targets:
        return None
    target, grounds = verdict.targets[0], candidate.grounds
    if grounds.quotes and not grounds.concern(target.text):
        return because("unrelated_entry")
    if verdict.relation != "revise" or verdict.text == candidate.entry.text:
        return None
    return grounds.doubt_about(verdict.text, target.text)


def apply(draft: Draft, layout: Layout, step: WriteStep) -> Decision:
    for guess in step.replaces:
        if draft.entries.get(guess.id) == guess:
            draft.remove(guess.id)
    evidence = step.entry.evidence[-1]
    change = _change(draft, layout, _against_today(draft, step))
    return Decision(change, evidence.quote, evidence.session, evidence.turn).about(draft.entries.get(change.entry))


def _against_today(draft: Draft, step: WriteStep) -> WriteStep:
    """The step with its targets as they are now. If one was reworded or is gone, the verdict does not hold."""
    targets = []
    for seen in step.verdict.targets:
        now = draft.entries.get(seen.id)
        if not now or not now.is_live or now.text != seen.text:
            return replace(step, verdict=Verdict(), hold=because("target_changed"))
        targets.append(now)
    return replace(step, verdict=replace(step.verdict, targets=tuple(targets)))


def _change(draft: Draft, layout: Layout, step: WriteStep) -> Change:
    entry, relation, targets = step.entry, step.verdict.relation, step.verdict.targets
    newer = next((each for each in targets if each.last_said > entry.last_said), None)
    if relation == "reinforce" or (relation == "revise" and newer):
        return _reinforce(draft, targets[0], entry.evidence)
    if relation == "supersede" and newer:
        review.supersede(draft, entry, newer)
        return _by_dream("drop", entry, _naming("later_stands", newer))
    if step.verdict.retracts:
        return _retract(draft, layout, step)
    if relation == "revise":
        return _revise(draft, layout, step)
    if relation == "dispute":
        return _dispute(draft, step)
    return _add(draft, layout, entry, _overtake_pending(draft, entry, targets), step.hold, entry.evidence[0].speaker)


def _reinforce(draft: Draft, target: Entry, evidence: tuple[Evidence, ...]) -> Change:
    latest = max(each.time for each in evidence)
    confirmed = max(target.confirmed, latest) if latest > target.created else target.confirmed
    draft.put(target.but(evidence=review.joined(target.evidence, evidence), confirmed=confirmed))
    is_again = any(each.again for each in evidence)
    return _by_dream("reinforce", target, because("said_again" if is_again else "another_quote"))


def _retract(draft: Draft, layout: Layout, step: WriteStep) -> Change:
    target = step.verdict.targets[0]
    entry = step.entry.but(proposal=_proposal("retire", [target]))
    if step.hold:
        return _propose(draft, entry, step.hold)
    review.apply(draft, layout, entry)
    return _by_dream("retire", target, because("retracted"))


def _revise(draft: Draft, layout: Layout, step: WriteStep) -> Change:
    entry, target = step.entry.but(text=step.verdict.text), step.verdict.targets[0]
    if target.status == "pending":
        # The new wording takes the proposal's place, with its quotes and its reason to wait.
        displaced = _overtake_pending(draft, entry, [target])
        entry = entry.but(evidence=review.joined(target.evidence, entry.evidence))
        return _add(draft, layout, entry, displaced, step.hold or target.reason, step.entry.evidence[0].speaker)
    entry = entry.but(proposal=_proposal("revise", [target]))
    if step.hold:
        return _propose(draft, entry, step.hold)
    review.apply(draft, layout, entry)
    return _by_dream("revise", draft.entries[target.id], _naming("revises", target))


def _dispute(draft: Draft, step: WriteStep) -> Change:
    opponents = [each for each in step.verdict.targets if each.status != "pending"]
    entry = step.entry.but(proposal=_proposal("supersede", opponents))
    if step.hold or len(opponents) < len(step.verdict.targets):
        return _propose(draft, entry, step.hold or because("conflicts_with_pending"))
    review.dispute(draft, [entry, *opponents], because("unclear_conflict"))
    return _by_dream("dispute", entry, _naming("conflicts", opponents[0]))


def _add(
    draft: Draft, layout: Layout, entry: Entry, displaced: list[Entry], hold: Reason | None, speaker: str
) -> Change:
    entry = entry.but(proposal=_proposal("supersede", displaced))
    if hold:
        return _propose(draft, entry, hold)
    review.apply(draft, layout, entry)
    if displaced:
        return _by_dream("add", entry, _naming("supersedes", displaced[0]))
    return _by_dream("add", entry, because("new", speaker=speaker))


def _propose(draft: Draft, entry: Entry, hold: Reason) -> Change:
    draft.put(entry.but(status="pending", reason=hold))
    return _by_dream("propose", entry, hold)


def _overtake_pending(draft: Draft, entry: Entry, targets: Sequence[Entry]) -> list[Entry]:
    """A proposal that is overtaken gives way at once. Gives the entries in use that `entry` would displace."""
    displaced = {each.id: each for each in targets if each.status != "pending"}
    for overtaken in (each for each in targets if each.status == "pending"):
        review.supersede(draft, overtaken, entry)
        for key in (overtaken.proposal or Proposal()).targets:
            if (aimed_at := draft.entries.get(key)) and aimed_at.status == "active":
                displaced[key] = aimed_at
    return list(displaced.values())


def _as_entries(instructions: str) -> Neighbours:
    lines = (line.strip(" \t-*+•") for line in instructions.splitlines())
    return Neighbours(Entry(str(number), line) for number, line in enumerate(lines) if line)


def _held_if_it_removes(step: WriteStep, removed: set[str]) -> WriteStep:
    if any(target.id in removed for target in step.verdict.targets):
        return replace(step, hold=because("removes_too_much"))
    return step


def _proposal(action: ProposedAction, targets: list[Entry]) -> Proposal | None:
    return Proposal(action, {each.id: each.text for each in targets}) if targets else None


def _naming(code: ReasonCode, other: Entry) -> Reason:
    return because(code, other=headline(other.text, 60))


def _by_dream(action: Action, entry: Entry, reason: Reason) -> Change:
    return Change(action, entry.id, entry.text, "dream", reason)
