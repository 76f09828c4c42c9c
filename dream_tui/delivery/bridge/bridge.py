"""The AGENTS.md bridge: preview, apply and roll back one marked block of active entries."""

import difflib
import time
from dataclasses import dataclass
from pathlib import Path

from dream_tui import clock, masking
from dream_tui.delivery.bridge import agents_file, block, records
from dream_tui.delivery.bridge.agents_file import NAME
from dream_tui.delivery.bridge.block import Parts
from dream_tui.delivery.bridge.records import RECORD, Applied, Local, Shown, Step
from dream_tui.delivery.bridge.records import Choice as Choice
from dream_tui.errors import DreamError, explain
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.git.history import Commit
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.text import count, short_hash

_EDITED = "The block in {} was edited. Move your lines out of it, or delete it with its two markers, then try again."
_CHANGED = "{} changed since the preview, so nothing was written. Preview it again."


@dataclass(frozen=True)
class Plan:
    path: Path
    choice: Choice
    entries: list[Entry]
    before: Parts | None
    after: Parts | None
    diff: str
    """Masked, and empty when there is nothing to change."""
    warnings: list[str]
    obstacle: str
    """Why it cannot be applied, with the mend."""

    @property
    def changes(self) -> bool:
        return self.before != self.after

    @property
    def token(self) -> str:
        """Names this very change to this very file."""
        return short_hash(self.path, self.before, self.after, self.choice)

    @property
    def summary(self) -> dict[str, object]:
        return {
            "path": str(self.path),
            "changes": self.changes,
            "out_of_date": self.changes and bool(self.before and self.before.block),
            "entries": [entry.id for entry in self.entries],
            "diff": self.diff,
            "warnings": self.warnings,
            "obstacle": self.obstacle or None,
        }


def ranked(snapshot: Snapshot) -> list[Entry]:
    """What the block may hold: first what had to be said again, then what is pinned, then what recurs."""
    now = time.time()
    live = (entry for entry in snapshot.active if (entry.expiry or now) >= now)
    return sorted(live, key=lambda each: (-len(each.said_again), not each.pinned, len(each.evidence) < 2, each.rank))


def preview(memory: Memory, choice: Choice | None = None) -> Plan:
    """Writes nothing. Without a choice, that of the last apply holds."""
    snapshot = memory.snapshot()
    return _plan(memory, _checked(snapshot, choice) if choice else records.applied(memory, snapshot).choice)


def apply(memory: Memory, plan: Plan, by: str = "you") -> str | None:
    """Write exactly what was previewed. Gives the commit, or None if all was so already."""
    if plan.obstacle:
        raise DreamError(plan.obstacle)
    with memory.changing(by) as draft:
        now = _plan(memory, plan.choice)
        if now.before not in (plan.before, plan.after):
            raise DreamError(_CHANGED.format(plan.path))
        if now.after != plan.after:
            raise DreamError(_CHANGED.format("The memory"))
        last, local = records.applied(memory, draft.base), Local.load(memory.workspace)
        local.shown = None
        if now.changes and now.after:
            # The way back is saved first, so that a crash cannot leave a block without one.
            local.steps = [*local.steps * bool(now.before and now.before.block), _step(now.before, now.after, last)]
        local.save(memory.workspace)
        if now.after and now.after.block:
            if now.changes:
                _swap(plan.path, now.before, now.after.text)
            ids = tuple(entry.id for entry in plan.entries)
            record = Applied(now.after.checksum, clock.now() if now.changes else last.time, ids, plan.choice)
            draft.extra[RECORD] = records.encoded(record)
            draft.subject = f"Bridge {count(len(ids), 'entry', 'entries')} to {NAME}"
            draft.trailers.append(("Bridge", record.checksum))
    return draft.commit


def rollback(memory: Memory, by: str = "you") -> str | None:
    """Undo the last apply and keep all around the block. Gives the diff, or None with nothing to undo."""
    agents_file.check_target(memory)
    path = agents_file.path_of(memory)
    if not (agents_file.read(path) or Parts("")).block:
        return None
    with memory.changing(by) as draft:
        parts, local = agents_file.read(path) or Parts(""), Local.load(memory.workspace)
        if obstacle := _obstacle(path, parts):
            raise DreamError(obstacle)
        # Later steps may have been undone with the project's own git.
        while local.steps and local.steps[-1].checksum != parts.checksum:
            local.steps.pop()
        if not local.steps:
            raise DreamError(f"The block in {path} was not applied from here. Delete it by hand, with its two markers.")
        step = local.steps.pop()
        text = parts.without_block(step.added_line_ends, step.last_line)
        text = parts.replaced(step.replaced_block).text if step.replaced_block else text
        _swap(path, parts, None if step.created_file and not text else text)
        local.shown = None
        local.save(memory.workspace)
        draft.extra[RECORD] = records.encoded(step.replaced_record)
        draft.subject = f"Roll back the block in {NAME}"
    return _diff(memory, parts.text, text)


def made(memory: Memory, commit: Commit) -> bool:
    """Whether the commit is an apply or a rollback."""
    return bool(commit.parent) and history.changed_paths(memory.repo, commit) == [RECORD]


def revert(memory: Memory, commit: Commit) -> str | None:
    """Undo one of the bridge's commits. Gives the new commit."""
    if history.newest(memory.repo, RECORD) != commit:
        raise DreamError(f"The block in {NAME} has changed since {commit.id[:8]}. Use `dream bridge --rollback`.")
    if not commit.trailers("Bridge"):
        return apply(memory, _plan(memory, records.applied(memory, memory.snapshots.at(commit.parent)).choice))
    return None if rollback(memory) is None else memory.repo.head()


def out_of_date(memory: Memory) -> str:
    """A line for the user if this memory's block no longer says what it does. Writes nothing."""
    if RECORD not in memory.snapshot().tree or memory.workspace.gone:
        return ""
    try:
        plan = preview(memory)
    except (DreamError, OSError) as error:
        return explain(error)
    if not (plan.changes and plan.before and plan.before.block):
        return ""
    return plan.obstacle or f"The block in {NAME} is out of date. `dream bridge` shows what would change."


def remember_shown(memory: Memory, plan: Plan) -> None:
    """For a face whose preview and apply are two processes."""
    shown = Shown(short_hash(plan.before), plan.choice) if plan.changes else None
    if shown != Local.load(memory.workspace).shown:
        with memory.locked():
            local = Local.load(memory.workspace)
            local.shown = shown
            local.save(memory.workspace)


def as_shown(memory: Memory, choice: Choice | None = None) -> Plan:
    """The plan to apply, provided that the file is as the last preview found it."""
    shown = Local.load(memory.workspace).shown
    plan = _plan(memory, shown.choice) if shown and not choice else preview(memory, choice)
    if shown and plan.changes and not plan.obstacle and shown.file != short_hash(plan.before):
        raise DreamError(_CHANGED.format(plan.path))
    return plan


def _plan(memory: Memory, choice: Choice) -> Plan:
    agents_file.check_target(memory)
    path, mask, entries = agents_file.path_of(memory), masking.masker(memory.settings), ranked(memory.snapshot())
    if choice.picks:
        entries = [entry for entry in entries if entry.id in choice.picks]
    else:
        entries = entries[: choice.limit or memory.settings.bridge_limit]
    before = agents_file.read(path)
    old = before or Parts("")
    new = old.replaced(block.render([block.bullet(mask(entry.text)) for entry in entries]))
    if (new.checksum == old.checksum and not old.edited) or not (entries or old.block):
        return Plan(path, choice, entries, before, before, "", [], "")
    warnings = list(agents_file.warnings(path, new))
    return Plan(path, choice, entries, before, new, _diff(memory, old.text, new.text), warnings, _obstacle(path, old))


def _checked(snapshot: Snapshot, choice: Choice) -> Choice:
    picked, live = [snapshot.find(name) for name in choice.picks], {entry.id for entry in ranked(snapshot)}
    if held := next((entry for entry in picked if entry.id not in live), None):
        status = "expired" if held.status == "active" else held.status
        raise DreamError(f"{held.id} is {status}, and only active entries are bridged. See `dream review`.")
    return Choice(tuple(sorted({entry.id for entry in picked}))) if picked else choice


def _obstacle(path: Path, parts: Parts) -> str:
    return _EDITED.format(path) if parts.edited else ""


def _step(before: Parts | None, after: Parts, last: Applied) -> Step:
    old = before or Parts("")
    if old.block:
        return Step(after.checksum, old.block, last)
    return Step(after.checksum, "", Applied(), not before, old.missing_line_ends, block.last_line_of(old.head))


def _swap(path: Path, expected: Parts | None, text: str | None) -> None:
    if agents_file.read(path) != expected:
        raise DreamError(_CHANGED.format(path))
    agents_file.write(path, text)


def _diff(memory: Memory, old: str, new: str) -> str:
    mask = masking.masker(memory.settings)
    sides = (mask("\n".join(text.splitlines())).splitlines() for text in (old, new))
    return "\n".join(difflib.unified_diff(next(sides), next(sides), f"a/{NAME}", f"b/{NAME}", lineterm=""))
