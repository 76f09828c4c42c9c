"""Set findings against the memory, and turn them into changes that the review policy allows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import msgspec

from dream_tui import clock
from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.findings import Finding, Verdict
from dream_tui.dreaming.run.events import Decision, Fate
from dream_tui.dreaming.write.checks import Candidate, Refused, unfounded
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.masking import MASK, Mask
from dream_tui.memory import review
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, Evidence, Proposal
from dream_tui.memory.git import history
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.memory.terms import plain
from dream_tui.settings import Policy
from dream_tui.text import headline, one_line

BY_RULES = "The rule-based dreamer found it."
KNOWN = "Memory has already dealt with these words."
TOO_MUCH = "This dream would remove over a quarter of the memory."
_LIVE = ("active", "pending", "disputed", "stale")
_NEAREST, _NEAREST_TO_OVERTURN = 12, 3


@dataclass(frozen=True)
class Step:
    """A judged finding. Applying it needs no model, so it can be done again under the write lock."""

    entry: Entry
    verdict: Verdict
    hold: str = ""
    replaces: tuple[Entry, ...] = ()
    """Guesses of the rule-based dreamer about the same words."""


class Writer:
    """Works on a draft of its own, so that each finding meets the ones before it."""

    def __init__(
        self,
        memory: Memory,
        policy: Policy,
        judge: Callable[[str, Sequence[Entry]], Verdict],
        instructions: str,
        mask: Mask,
    ) -> None:
        self.memory, self.policy, self.judge, self.mask = memory, policy, judge, mask
        self.draft, self.graveyard = Draft(memory.snapshot()), memory.graveyard()
        known = [entry for entry in self.draft.entries.values() if entry.origin != "tidy"]
        self.neighbours = Neighbours(entry for entry in known if entry.status in _LIVE)
        self.by_text = {plain(entry.text): entry.id for entry in sorted(known, key=lambda each: each.status in _LIVE)}
        self.citing: dict[str, list[Entry]] = defaultdict(list)
        for entry in known:
            for evidence in entry.evidence:
                self.citing[evidence.turn].append(entry)
        lines = (line.strip(" \t-*+•") for line in instructions.splitlines())
        self.instructed = Neighbours(Entry(str(number), line) for number, line in enumerate(lines) if line)
        self.steps: list[Step] = []
        self._past: dict[str | None, Snapshot] = {}

    def write(self, candidate: Candidate) -> tuple[Decision, list[tuple[Entry | None, Entry | None]]]:
        """The decision, and the entries that it changed."""
        step = self._judged(candidate)
        before = dict(self.draft.entries)
        decision = apply(self.draft, self.memory, step)
        self.steps.append(step)
        touched = {step.entry.id, *(each.id for each in (*step.verdict.targets, *step.replaces))}
        changes = [(before.get(key), self.draft.entries.get(key)) for key in touched]
        for old, new in changes:
            self.neighbours.discard((old or new or step.entry).id)
            if new and new.status in _LIVE:
                self.neighbours.add(new)
                self.by_text[plain(new.text)] = new.id
        return decision, changes

    def would_overturn(self, finding: Finding) -> bool:
        nearest = self.neighbours.nearest(finding.statement, _NEAREST_TO_OVERTURN)
        earlier = (entry for entry in nearest if not entry.evidence or entry.last_said < finding.excerpt.time)
        return any(offline.overturns(finding.statement, entry) for entry in earlier)

    def final_steps(self) -> list[Step]:
        active = {entry.id for entry in self.draft.base.active}
        removed = {key for key in active if self.draft.entries[key].status != "active"}
        if self.policy != "risky" or len(removed) <= max(1, len(active) / 4):
            return self.steps
        return [replace(s, hold=TOO_MUCH) if removed & {e.id for e in s.verdict.targets} else s for s in self.steps]

    def _judged(self, candidate: Candidate) -> Step:
        entry, (evidence,) = candidate.entry, candidate.entry.evidence
        same_words = [
            e for e in self.citing[evidence.turn] if any(q.overlaps(evidence.turn, evidence.span) for q in e.evidence)
        ]
        guesses = [e for e in same_words if (e.status, e.reason) == ("pending", BY_RULES) and not candidate.by_rules]
        widened = entry.but(evidence=(msgspec.structs.replace(evidence, span=candidate.sentence),))
        if len(same_words) > len(guesses):
            raise Refused(KNOWN)
        if self.graveyard.holds_words_of(widened):
            raise Refused("You undid what was learned from these words.")
        verdict = self._verdict(entry, {each.id for each in guesses})
        if verdict.relation == "reinforce":
            if evidence.speaker != "user":
                raise Refused("Memory already says so.")  # An agent may only be repeating what it was given.
            return Step(entry.but(evidence=(self._marked(evidence, verdict.targets[0]),)), verdict, "", tuple(guesses))
        undone = self.graveyard.undone_at(entry.text)
        if undone and entry.last_said <= undone:
            raise Refused("You undid this lesson after it was said.")
        told = self.instructed.nearest(entry.text, _NEAREST)
        if verdict.relation == "add" and told and offline.judge(entry.text, told).relation == "reinforce":
            raise Refused("The project's instructions already say so.")
        hold = "You undid this before, and have said it again." if undone else self._hold(candidate, verdict)
        return Step(entry, verdict, hold, tuple(guesses))

    def _verdict(self, entry: Entry, ignored: set[str]) -> Verdict:
        twin = self.draft.entries.get(self.by_text.get(plain(entry.text), ""))
        if twin and twin.status in _LIVE and twin.id not in ignored:
            return Verdict("reinforce", (twin,))
        successor = self.draft.entries.get(twin.replaced_by) if twin else None
        if successor and successor.last_said > entry.last_said:
            raise Refused("A later statement has superseded it.")
        found = (self.draft.entries[each.id] for each in self.neighbours.nearest(entry.text, _NEAREST))
        nearest = [each for each in found if each.id not in ignored]
        verdict = self.judge(entry.text, nearest) if nearest else Verdict()
        if verdict.relation != "revise":
            return verdict if verdict.targets else Verdict()
        text, target = one_line(self.mask(verdict.text)) or entry.text, verdict.targets[0]
        if MASK in text or unfounded(text, f"{entry.text} {target.text}"):
            return Verdict()
        return Verdict("reinforce" if plain(text) == plain(target.text) else "revise", (target,), text)

    def _hold(self, candidate: Candidate, verdict: Verdict) -> str:
        if self.policy == "none":
            return ""
        if candidate.by_rules:
            return BY_RULES
        if any(target.protected and target.status != "pending" for target in verdict.targets):
            return "It would change text that you wrote or pinned."
        return candidate.doubt or ("You review every change." if self.policy == "all" else "")

    def _marked(self, evidence: Evidence, entry: Entry) -> Evidence:
        """Note whether memory had the entry, and the index carried it, when the user had to say it again."""
        said = clock.seconds(evidence.time)
        if said <= clock.seconds(entry.created) or not self.draft.base.commit:
            return evidence
        commit = history.at_time(self.memory.repo, said)
        then = self._past.get(commit) or self._past.setdefault(commit, self.memory.snapshots.at(commit))
        return msgspec.structs.replace(evidence, again=entry.id in then.entries, indexed=entry.id in then.indexed)


def apply(draft: Draft, memory: Memory, step: Step) -> Decision:
    for guess in step.replaces:
        if draft.entries.get(guess.id) == guess:
            draft.remove(guess.id)
    entry, relation, hold = step.entry, step.verdict.relation, step.hold
    targets = [now for seen in step.verdict.targets if (now := draft.entries.get(seen.id)) and now.status in _LIVE]
    if [each.text for each in targets] != [each.text for each in step.verdict.targets]:
        relation, targets, hold = "add", [], "The entry that it concerns changed during the dream."
    (evidence,) = entry.evidence
    newer = next((each for each in targets if each.last_said > entry.last_said), None)
    if relation == "reinforce" or (relation == "revise" and newer):
        return _reinforce(draft, targets[0], evidence)
    if newer and relation == "supersede":
        review.supersede(draft, entry, newer)
        return _decision("dropped", entry, evidence, f"A later statement stands: {headline(newer.text, 60)}")
    if relation == "revise":
        entry = entry.but(text=step.verdict.text)
    standing = _absorb_pending(draft, entry, targets, relation)
    if relation == "revise" and targets[0].status == "pending":
        entry = entry.but(evidence=review.joined(targets[0].evidence, entry.evidence))
        hold = hold or targets[0].reason
    if relation == "dispute" and len(standing) < len(targets):
        hold = hold or "It conflicts with an entry that awaits review."
    revises = relation == "revise" and standing == targets
    proposal = Proposal("revise" if revises else "supersede", {each.id: each.text for each in standing})
    entry = entry.but(proposal=proposal if standing else None)
    if hold:
        draft.put(entry.but(status="pending", reason=hold))
        return _decision("held", entry, evidence, hold)
    if relation == "dispute":
        review.dispute(draft, [entry, *standing], "They conflict, and it is not clear which holds.")
        return _decision("held", entry, evidence, f"It conflicts with: {headline(standing[0].text, 60)}")
    review.apply(draft, memory.layout, entry)
    if revises:
        return _decision(
            "merged", draft.entries[standing[0].id], evidence, f"It revises: {headline(standing[0].text, 60)}"
        )
    why = f"It supersedes: {headline(standing[0].text, 60)}" if standing else f"New, from the {evidence.speaker}."
    return _decision("kept", entry, evidence, why)


def _reinforce(draft: Draft, target: Entry, evidence: Evidence) -> Decision:
    confirmed = max(target.confirmed, evidence.time) if evidence.time > target.created else target.confirmed
    draft.put(target.but(evidence=review.joined(target.evidence, (evidence,)), confirmed=confirmed))
    return _decision("merged", target, evidence, "You had to say it again." if evidence.again else "One more quote.")


def _absorb_pending(draft: Draft, entry: Entry, targets: list[Entry], relation: str) -> list[Entry]:
    """A proposal that is overtaken gives way at once. Gives the entries in use that `entry` would displace."""
    standing = {each.id: each for each in targets if each.status != "pending"}
    for overtaken in (each for each in targets if each.status == "pending" and relation != "dispute"):
        review.supersede(draft, overtaken, entry)
        for key in (overtaken.proposal or Proposal()).targets:
            if (aimed_at := draft.entries.get(key)) and aimed_at.status == "active":
                standing[key] = aimed_at
    return list(standing.values())


def _decision(outcome: Fate, entry: Entry, evidence: Evidence, why: str) -> Decision:
    return Decision(outcome, entry.text, why, entry.id, evidence.quote, evidence.session, evidence.turn)
