"""Tidy the memory that already exists, entry by entry and under the review policy."""

import time
from collections.abc import Iterator
from itertools import islice

from dream_tui import clock
from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.findings import Rulings
from dream_tui.dreaming.tidy import dates, index_lines, pairs, project_files
from dream_tui.dreaming.tidy.pairs import Judge
from dream_tui.dreaming.write import relative_dates
from dream_tui.memory import review
from dream_tui.memory.change import Change, Reason, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, Proposal
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.tidy_step import TidyStep
from dream_tui.memory.tombstones import Graveyard, note_tidying
from dream_tui.settings import Policy
from dream_tui.text import short_hash
from dream_tui.workspace import Workspace

_REMOVALS = ("retire", "supersede", "dispute", "pause")
_MOST_SUSPECTS = 30
_MOST_ROUNDS = 5
_NO_RULINGS: Rulings = {}


def tidy(
    draft: Draft,
    workspace: Workspace,
    layout: Layout,
    graveyard: Graveyard,
    policy: Policy,
    judge: Judge = offline.judge,
    rulings: Rulings = _NO_RULINGS,
) -> list[Change]:
    """Apply each step or leave it pending. One step can bring another to light, so this goes on until none is left."""
    changes = list(_expire(draft, graveyard))
    for _ in range(_MOST_ROUNDS):
        _drop_outdated(draft)
        before = len(changes)
        for stage in _stages(draft, workspace, layout, judge, rulings):
            steps = list(_new(stage, draft, graveyard))
            too_many = _removes_too_much(draft, steps)
            for step in steps:
                hold = _why_held(draft, step.proposal, policy, too_many, rulings)
                changes.append(_carry_out(draft, layout, step, hold))
        if all(change.action == "propose" for change in changes[before:]):
            break
    return [*changes, *_flag(draft, graveyard)]


def suspects(snapshot: Snapshot, judge: Judge = offline.judge) -> list[tuple[Entry, Entry]]:
    """Alike entries that rules cannot settle, the most alike first. Each pair is the older and the newer."""
    unsettled = (pair for pair in pairs.similar(Draft(snapshot)) if not pairs.settlement(pair, judge, _NO_RULINGS))
    return [(pair.older, pair.newer) for pair in islice(unsettled, _MOST_SUSPECTS) if pair.likeness >= 0.2]


def _stages(
    draft: Draft, workspace: Workspace, layout: Layout, judge: Judge, rulings: Rulings
) -> Iterator[Iterator[TidyStep]]:
    # Dates go first, since two notes about "today" are no duplicates.
    yield dates.absolute_dates(draft)
    yield project_files.gone_files(draft, workspace.path)
    yield pairs.settlements(draft, judge, rulings)
    for find in (index_lines.dead_links, index_lines.wordy_lines, index_lines.overflow, index_lines.unlisted_topics):
        yield find(draft, layout)


def _new(steps: Iterator[TidyStep], draft: Draft, graveyard: Graveyard) -> Iterator[TidyStep]:
    """No two waiting proposals change the same text, so that all can be accepted at once."""
    known = set(graveyard.keys)
    busy: set[str] = set()
    needed: set[str] = set()
    for entry in draft.entries.values():
        if entry.proposal:
            known.add(entry.proposal.key)
        if entry.proposal and entry.status == "pending":
            busy.update(entry.proposal.changes)
            needed.update(entry.proposal.targets)
    for step in steps:
        proposal = step.proposal
        if proposal.key not in known and busy.isdisjoint(proposal.targets) and needed.isdisjoint(proposal.changes):
            busy.update(proposal.changes)
            needed.update(proposal.targets)
            yield step


def _removes_too_much(draft: Draft, steps: list[TidyStep]) -> bool:
    """More than a quarter, with what the dream has removed already. A single entry is never too much."""
    removed = sum(len(step.proposal.changes) for step in steps if step.proposal.action in _REMOVALS)
    if not removed:
        return False
    removed += len(draft.base.placed.where.keys() - draft.where.keys())
    return removed > max(1, len(draft.base.placed.where.keys() | draft.where.keys()) / 4)


def _why_held(draft: Draft, proposal: Proposal, policy: Policy, too_many: bool, rulings: Rulings) -> Reason | None:
    if policy != "risky":
        return because("step_review_all") if policy == "all" else None
    if any(key not in draft.entries or draft.entries[key].protected for key in proposal.changes):
        return because("step_protected_text")
    if too_many and proposal.action in _REMOVALS:
        return because("step_removes_too_much")
    if proposal.action in ("supersede", "dispute") and not _was_ruled_on(proposal, rulings):
        return because("step_by_rules")
    return None


def _was_ruled_on(proposal: Proposal, rulings: Rulings) -> bool:
    sides = tuple(proposal.targets)
    return sides in rulings or sides[::-1] in rulings


def _carry_out(draft: Draft, layout: Layout, step: TidyStep, hold: Reason | None) -> Change:
    if hold:
        waiting = step.for_review()
        draft.put(waiting)
        return Change("propose", waiting.id, step.summary, "dream", step.reason, tidying=True, hold=hold)
    review.carry_out(draft, layout, step)
    changed = next((key for key in step.proposal.changes if key in draft.entries), "")
    return Change(step.proposal.action, changed, step.summary, "dream", step.reason, tidying=True)


def _drop_outdated(draft: Draft) -> None:
    for entry in list(draft.entries.values()):
        if entry.is_tidy_step and entry.status == "pending" and review.outdated(draft, entry):
            draft.remove(entry.id)


def _expire(draft: Draft, graveyard: Graveyard) -> Iterator[Change]:
    now = time.time()
    for entry in list(draft.entries.values()):
        expiry = entry.expiry if entry.status == "active" else None
        if expiry and expiry <= now and (key := short_hash("expire", entry.id, expiry)) not in graveyard.keys:
            reason = because("expired", day=clock.day(expiry)) if entry.expires else because("unconfirmed")
            draft.put(entry.but(status="stale", reason=reason))
            note_tidying(draft, key, [entry.id])
            yield Change("pause", entry.id, entry.text, "dream", reason, tidying=True)


def _flag(draft: Draft, graveyard: Graveyard) -> Iterator[Change]:
    relative = dates.with_relative_dates(draft)
    days = dates.written_days(draft) if relative else {}
    _unflag_all_but(draft, {entry.id for entry in relative})
    for entry in relative:
        text = relative_dates.absolute(entry.text, days[entry.id]) if entry.id in days else entry.text
        phrases, key = relative_dates.phrases(text), short_hash("flag", entry.text)
        if phrases and not entry.flag and key not in graveyard.keys:
            flag = because("unknown_day", phrase=phrases[0])
            draft.put(entry.but(flag=flag))
            note_tidying(draft, key, [entry.id])
            yield Change("flag", entry.id, entry.text, "dream", flag, tidying=True)


def _unflag_all_but(draft: Draft, ids: set[str]) -> None:
    for entry in list(draft.entries.values()):
        if entry.flag and entry.status == "active" and entry.id not in ids:
            draft.put(entry.but(flag=None))
