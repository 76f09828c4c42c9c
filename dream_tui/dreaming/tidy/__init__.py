"""Tidy the memory that already exists, entry by entry and under the review policy."""

import time
from collections.abc import Iterator
from itertools import islice

from dream_tui import clock
from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.findings import Rulings
from dream_tui.dreaming.run.events import Decision
from dream_tui.dreaming.tidy import dates, index_lines, pairs, project_files
from dream_tui.dreaming.tidy.pairs import Judge
from dream_tui.dreaming.write import relative_dates
from dream_tui.memory import review
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, Proposal
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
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
) -> list[Decision]:
    """Apply each step or leave it pending. One step can bring another to light, so this goes on until none is left."""
    decisions = list(_expire(draft, graveyard))
    for _ in range(_MOST_ROUNDS):
        _drop_outdated(draft)
        before = len(decisions)
        for stage in _stages(draft, workspace, layout, judge, rulings):
            steps = list(_new(stage, draft, graveyard))
            too_many = _removes_too_much(draft, steps)
            for step in steps:
                held = _why_held(draft, step, policy, too_many, rulings)
                decisions.append(_carry_out(draft, layout, step, held))
        if all(decision.outcome == "held" for decision in decisions[before:]):
            break
    return [*decisions, *_flag(draft, graveyard)]


def suspects(snapshot: Snapshot, judge: Judge = offline.judge) -> list[tuple[Entry, Entry]]:
    """Alike entries that rules cannot settle, the most alike first. Each pair is the older and the newer."""
    unsettled = (pair for pair in pairs.similar(Draft(snapshot)) if not pairs.settlement(pair, judge, _NO_RULINGS))
    return [(pair.older, pair.newer) for pair in islice(unsettled, _MOST_SUSPECTS) if pair.likeness >= 0.2]


def _stages(
    draft: Draft, workspace: Workspace, layout: Layout, judge: Judge, rulings: Rulings
) -> Iterator[Iterator[Entry]]:
    # Dates go first, since two notes about "today" are no duplicates.
    yield dates.absolute_dates(draft)
    yield project_files.gone_files(draft, workspace.path)
    yield pairs.settlements(draft, judge, rulings)
    for find in (index_lines.dead_links, index_lines.wordy_lines, index_lines.overflow, index_lines.unlisted_topics):
        yield find(draft, layout)


def _new(steps: Iterator[Entry], draft: Draft, graveyard: Graveyard) -> Iterator[Entry]:
    """No two waiting proposals change the same text, so that all can be accepted at once."""
    carried = [(entry, entry.proposal) for entry in draft.entries.values() if entry.proposal]
    known = graveyard.keys | {proposal.key for _, proposal in carried}
    busy = {key for entry, _ in carried if entry.status == "pending" for key in _changed_by(entry)}
    needed = {key for entry, proposal in carried if entry.status == "pending" for key in proposal.targets}
    for step in steps:
        proposal, changed = step.proposal or Proposal(), _changed_by(step)
        if proposal.key not in known and busy.isdisjoint(proposal.targets) and needed.isdisjoint(changed):
            busy.update(changed)
            needed.update(proposal.targets)
            yield step


def _changed_by(step: Entry) -> list[str]:
    proposal = step.proposal or Proposal()
    return [key for key in proposal.targets if key != proposal.text]


def _action(step: Entry) -> str:
    return (step.proposal or Proposal()).action


def _removes_too_much(draft: Draft, steps: list[Entry]) -> bool:
    """More than a quarter, with what the dream has removed already. A single entry is never too much."""
    removed = sum(len(_changed_by(step)) for step in steps if _action(step) in _REMOVALS)
    removed += removed and len(draft.base.placed.where.keys() - draft.where.keys())
    return removed > max(1, len(draft.base.placed.where.keys() | draft.where.keys()) / 4)


def _why_held(draft: Draft, step: Entry, policy: Policy, too_many: bool, rulings: Rulings) -> str:
    if policy != "risky":
        return "You review everything." if policy == "all" else ""
    if any(key not in draft.entries or draft.entries[key].protected for key in _changed_by(step)):
        return "It changes hand-written or pinned text."
    if too_many and _action(step) in _REMOVALS:
        return "Over a quarter of the memory would go."
    sides = tuple((step.proposal or Proposal()).targets)
    if _action(step) in ("supersede", "dispute") and sides not in rulings and sides[::-1] not in rulings:
        return "Only rules found the contradiction."
    return ""


def _carry_out(draft: Draft, layout: Layout, step: Entry, held: str) -> Decision:
    if held:
        draft.put(step)
        return Decision("held", step.text, f"{step.reason} {held}", step.id)
    review.apply(draft, layout, step)
    return Decision(
        "tidied", step.text, step.reason, next((key for key in _changed_by(step) if key in draft.entries), "")
    )


def _drop_outdated(draft: Draft) -> None:
    for entry in list(draft.entries.values()):
        if entry.origin == "tidy" and entry.status == "pending" and review.outdated(draft, entry):
            draft.remove(entry.id)


def _expire(draft: Draft, graveyard: Graveyard) -> Iterator[Decision]:
    now = time.time()
    for entry in list(draft.entries.values()):
        expiry = entry.expiry if entry.status == "active" else None
        if expiry and expiry <= now and (key := short_hash("expire", entry.id, expiry)) not in graveyard.keys:
            reason = f"It expired on {clock.day(expiry)}." if entry.expires else "Nobody confirmed it for 30 days."
            draft.put(entry.but(status="stale", reason=reason))
            note_tidying(draft, key, [entry.id])
            yield Decision("tidied", entry.text, f"Paused. {reason}", entry.id)


def _flag(draft: Draft, graveyard: Graveyard) -> Iterator[Decision]:
    relative = {entry.id: entry for entry in dates.with_relative_dates(draft)}
    days = dates.written_days(draft) if relative else {}
    for entry in [each for each in draft.entries.values() if each.flag and each.id not in relative]:
        if entry.status == "active":
            draft.put(entry.but(flag=""))
    for entry in relative.values():
        text = relative_dates.absolute(entry.text, days[entry.id]) if entry.id in days else entry.text
        phrases, key = relative_dates.phrases(text), short_hash("flag", entry.text)
        if phrases and not entry.flag and key not in graveyard.keys:
            flag = f"It says “{phrases[0]}”, and the day that was meant is unknown."
            draft.put(entry.but(flag=flag))
            note_tidying(draft, key, [entry.id])
            yield Decision("tidied", entry.text, f"Flagged. {flag}", entry.id)
