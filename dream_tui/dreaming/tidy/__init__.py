"""Tidy the memory that already exists, entry by entry and under the review policy."""

import time
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from dream_tui import clock
from dream_tui.dreaming.tidy import dates, duplicates, flags, gone_files, index_lines, opposites
from dream_tui.dreaming.tidy.project_files import ProjectFiles
from dream_tui.dreaming.tidy.steps import MOST_WAITING, is_a_models, waiting
from dream_tui.memory import review
from dream_tui.memory.change import Change, Reason, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.tidy_step import TidyStep
from dream_tui.memory.tombstones import Graveyard, note_tidying
from dream_tui.settings import Policy
from dream_tui.text import short_hash

_REMOVALS = ("retire", "supersede", "pause")
_MOST_ROUNDS = 5


def tidy(
    draft: Draft, project: Path, layout: Layout, graveyard: Graveyard, policy: Policy, advice: Sequence[TidyStep] = ()
) -> list[Change]:
    """Apply each step or leave it pending. `advice` holds a model's steps."""
    files = ProjectFiles(project)
    tidying = _Tidying(draft, layout, graveyard, policy)
    tidying.changes += _expire(draft, graveyard)
    tidying.take([step for step in advice if step.proposal.action != "dispute"])
    # One step can bring another to light.
    for _ in range(_MOST_ROUNDS):
        before = tidying.applied
        for stage in _stages(draft, layout, files):
            tidying.take(stage)
        if tidying.applied == before:
            break
    tidying.drop_outdated()
    unclear = [step for step in advice if step.proposal.action == "dispute"]
    return [*tidying.changes, *flags.update(draft, files, graveyard, unclear)]


def _stages(draft: Draft, layout: Layout, files: ProjectFiles) -> Iterator[Iterator[TidyStep]]:
    # Dates go before duplicates, since two notes about "today" are none.
    yield gone_files.pauses(draft, files)
    yield dates.absolute_dates(draft)
    yield opposites.replacements(draft)
    yield duplicates.merges(draft)
    yield index_lines.dead_links(draft, layout, files.root)
    yield index_lines.overflow(draft, layout)
    yield index_lines.unlisted_topics(draft, layout)


class _Tidying:
    def __init__(self, draft: Draft, layout: Layout, graveyard: Graveyard, policy: Policy) -> None:
        self.draft, self.layout, self.graveyard, self.policy = draft, layout, graveyard, policy
        self.changes: list[Change] = []
        self.applied = 0
        self.proposed = 0
        self.drop_outdated()
        # The rules' steps keep their place in the queue only if today's rules find them again.
        self.earlier = {
            entry.id: entry
            for entry in waiting(draft.entries.values(), by_model=False)
            if not entry.has_reason("reopened")
        }
        for key in self.earlier:
            draft.remove(key)

    def take(self, stage: Iterable[TidyStep]) -> None:
        steps = list(self._free(stage))
        too_many = self._removes_too_much(steps)
        for step in steps:
            entry = step.for_review()
            if entry.id in self.earlier:
                self.draft.put(self.earlier.pop(entry.id).but(text=step.summary))
            elif hold := self._why_held(step, too_many):
                self._propose(step, entry, hold)
            else:
                self._apply(step)

    def drop_outdated(self) -> None:
        for entry in list(self.draft.entries.values()):
            if entry.is_tidy_step and entry.status == "pending" and review.outdated(self.draft, entry):
                self.draft.remove(entry.id)

    def _free(self, steps: Iterable[TidyStep]) -> Iterator[TidyStep]:
        """No two waiting proposals change the same text, so that all can be accepted at once."""
        known = set(self.graveyard.keys)
        busy: set[str] = set()
        needed: set[str] = set()
        for entry in self.draft.entries.values():
            if entry.proposal:
                known.add(entry.proposal.key)
            if entry.proposal and entry.status == "pending":
                busy.update(entry.proposal.changes)
                needed.update(entry.proposal.targets)
        for step in steps:
            proposal = step.proposal
            is_free = busy.isdisjoint(proposal.targets) and needed.isdisjoint(proposal.changes)
            if is_free and proposal.key not in known and not review.outdated(self.draft, step.for_review()):
                busy.update(proposal.changes)
                needed.update(proposal.targets)
                yield step

    def _removes_too_much(self, steps: list[TidyStep]) -> bool:
        """More than a quarter, with what the dream has removed already. A single entry is never too much."""
        removed = sum(len(step.proposal.changes) for step in steps if step.proposal.action in _REMOVALS)
        if not removed:
            return False
        before, now = self.draft.base.placed.where.keys(), self.draft.where.keys()
        return removed + len(before - now) > max(1, len(before | now) / 4)

    def _why_held(self, step: TidyStep, too_many: bool) -> Reason | None:
        proposal, entries = step.proposal, self.draft.entries
        if self.policy != "risky":
            return because("step_review_all") if self.policy == "all" else None
        if proposal.action == "move" or any(key not in entries or entries[key].protected for key in proposal.changes):
            return because("step_protected_text")
        if is_a_models(step.reason):
            return because("step_by_model")
        if too_many and proposal.action in _REMOVALS:
            return because("step_removes_too_much")
        return because("step_by_rules") if proposal.action == "supersede" else None

    def _propose(self, step: TidyStep, entry: Entry, hold: Reason) -> None:
        """A step without room is found again by a later dream. A full index cannot wait, as agents miss its end."""
        by_model = is_a_models(step.reason)
        queued = len(waiting(self.draft.entries.values(), by_model=by_model)) + (0 if by_model else len(self.earlier))
        if max(queued, self.proposed) < MOST_WAITING or step.proposal.key == index_lines.OVERFLOW:
            self.draft.put(entry)
            self.proposed += 1
            self.changes.append(Change("propose", entry.id, entry.text, "dream", step.reason, tidying=True, hold=hold))

    def _apply(self, step: TidyStep) -> None:
        review.carry_out(self.draft, self.layout, step)
        self.applied += 1
        changed = next((key for key in step.proposal.changes if key in self.draft.entries), "")
        self.changes.append(Change(step.proposal.action, changed, step.summary, "dream", step.reason, tidying=True))


def _expire(draft: Draft, graveyard: Graveyard) -> Iterator[Change]:
    now = time.time()
    for entry in list(draft.entries.values()):
        expiry = entry.expiry if entry.status == "active" else None
        if expiry and expiry <= now and (key := short_hash("expire", entry.id, expiry)) not in graveyard.keys:
            reason = because("expired", day=clock.day(expiry)) if entry.expires else because("unconfirmed")
            draft.put(entry.but(status="stale", reason=reason))
            note_tidying(draft, key, [entry.id])
            yield Change("pause", entry.id, entry.text, "dream", reason, tidying=True)
