"""The AGENTS.md bridge: preview, apply and roll back one marked block of active entries."""

import time
from dataclasses import dataclass
from pathlib import Path

from dream_tui import clock, masking
from dream_tui.delivery.bridge import agents_file, block, records
from dream_tui.delivery.bridge.agents_file import Place
from dream_tui.delivery.bridge.block import Parts
from dream_tui.delivery.bridge.records import RECORD, Applied, LocalState, RollbackStep, Shown
from dream_tui.delivery.bridge.records import Choice as Choice
from dream_tui.errors import DreamError, as_dream_error
from dream_tui.memory import diffs, excerpts
from dream_tui.memory.change import Author
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.git.history import Commit
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.text import count, one_line, short_hash

_NO_TEXT = Parts("")
_APPLY_TRAILER = "Bridge"


@dataclass(frozen=True)
class Plan:
    path: Path
    choice: Choice
    entries: list[Entry]
    before: Parts | None
    """None where there is no file."""
    after: Parts | None
    diff: str
    """Masked, and empty when there is nothing to change."""
    warnings: list[str]

    @property
    def changes(self) -> bool:
        return self.before != self.after

    @property
    def out_of_date(self) -> bool:
        """Whether the file has a block, and this plan has another."""
        return self.changes and _has_block(self.before)

    @property
    def blocked(self) -> bool:
        """A block that someone edited is never overwritten."""
        return self.before is not None and self.before.edited

    @property
    def obstacle(self) -> str:
        """Why it cannot be applied, and what to do."""
        return str(_edited_error(self.path)) if self.blocked else ""

    @property
    def token(self) -> str:
        """Names this very change to this very file."""
        return short_hash(self.path, self.before, self.after, self.choice)

    @property
    def summary(self) -> dict[str, object]:
        return {
            "path": str(self.path),
            "changes": self.changes,
            "out_of_date": self.out_of_date,
            "entries": [entry.id for entry in self.entries],
            "diff": self.diff,
            "warnings": self.warnings,
            "obstacle": self.obstacle or None,
        }


def ranked(snapshot: Snapshot) -> list[Entry]:
    """What the block may hold: first what had to be said again, then what is pinned, then what recurs."""
    now = time.time()
    live = [entry for entry in snapshot.active if not entry.expiry or entry.expiry >= now]
    return sorted(live, key=_priority)


def preview(memory: Memory, choice: Choice | None = None, place: Place | None = None) -> Plan:
    """Writes nothing. Without a choice, that of the last apply holds."""
    snapshot, path = memory.snapshot(), agents_file.path_of(memory, place)
    if choice is None:
        return _plan(memory, path, records.applied(memory, snapshot).choice)
    return _plan(memory, path, _with_whole_ids(snapshot, choice))


def apply(memory: Memory, plan: Plan, by: Author = "you") -> str | None:
    """Write exactly what was previewed. Gives the commit, or None if all was so already."""
    if plan.blocked:
        raise _edited_error(plan.path)
    with memory.changing(by) as draft:
        current = _planned_again(memory, plan)
        last = records.applied(memory, draft.base)
        # The way back is saved first, so that a crash cannot leave a block without one.
        _save_way_back(memory, current, last)
        if current.after and current.after.block:
            if current.changes:
                agents_file.swap(plan.path, current.before, current.after.text)
            ids = tuple(entry.id for entry in plan.entries)
            written = clock.now() if current.changes else last.time
            record = Applied(current.after.checksum, written, ids, plan.choice)
            draft.extra[RECORD] = records.encoded(record)
            draft.subject = f"Bridge {count(len(ids), 'entry', 'entries')} to {plan.path.name}"
            draft.trailers.append((_APPLY_TRAILER, record.checksum))
    return draft.commit


def rollback(memory: Memory, by: Author = "you", place: Place | None = None) -> str | None:
    """Undo the last apply and keep all around the block. Gives the diff, or None with nothing to undo."""
    path = agents_file.path_of(memory, place)
    agents_file.check_target(memory, path)
    if not _has_block(agents_file.read(path)):
        return None
    with memory.changing(by) as draft:
        parts = agents_file.read(path) or _NO_TEXT
        local = LocalState.load(memory.workspace)
        if parts.edited:
            raise _edited_error(path)
        step = _pop_step(local, path, parts)
        text = _text_before(step, parts)
        deletes_file = step.created_file and not text
        agents_file.swap(path, parts, None if deletes_file else text)
        local.shown = None
        local.save(memory.workspace)
        draft.extra[RECORD] = records.encoded(step.replaced_record)
        draft.subject = f"Roll back the block in {path.name}"
    return _diff(memory, path, parts.text, text)


def made(memory: Memory, commit: Commit) -> bool:
    """Whether the commit is an apply or a rollback."""
    return bool(commit.parent) and history.changed_paths(memory.repo, commit) == [RECORD]


def revert(memory: Memory, commit: Commit) -> str | None:
    """Undo one of the bridge's commits. Gives the new commit."""
    if history.newest(memory.repo, RECORD) != commit:
        raise DreamError(f"The block has changed since {commit.id[:8]}.", "Use `dream bridge --rollback`.")
    was_rollback = not commit.trailers(_APPLY_TRAILER)
    if was_rollback:
        before = records.applied(memory, memory.snapshots.at(commit.parent))
        last = LocalState.load(memory.workspace).path
        is_there = bool(last) and Path(last).parent.is_dir()
        return apply(memory, _plan(memory, Path(last) if is_there else agents_file.path_of(memory), before.choice))
    if rollback(memory) is None:
        return None
    return memory.repo.head()


def out_of_date(memory: Memory) -> str:
    """A line for the user if this memory's block no longer says what it does. Writes nothing."""
    return str(staleness(memory) or "")


def staleness(memory: Memory) -> DreamError | None:
    if RECORD not in memory.snapshot().tree or memory.workspace.gone:
        return None
    try:
        plan = preview(memory)
    except (DreamError, OSError) as error:
        return as_dream_error(error)
    if not plan.out_of_date:
        return None
    if plan.obstacle:
        return _edited_error(plan.path)
    return DreamError(f"The block in {plan.path.name} is out of date.", "`dream bridge` shows what would change.")


def remember_shown(memory: Memory, plan: Plan) -> None:
    """For a face whose preview and apply are two processes."""
    shown = Shown(short_hash(plan.before), plan.choice, str(plan.path)) if plan.changes else None
    if shown != LocalState.load(memory.workspace).shown:
        with memory.locked():
            local = LocalState.load(memory.workspace)
            local.shown = shown
            local.save(memory.workspace)


def as_shown(memory: Memory, choice: Choice | None = None, place: Place | None = None) -> Plan:
    """The plan to apply, provided that the file is as the last preview found it."""
    shown = LocalState.load(memory.workspace).shown
    if shown is None:
        return preview(memory, choice, place)
    if place and not place.name and Path(shown.path).parent == place.checkout:
        place = place._replace(name=Path(shown.path).name)
    path = agents_file.path_of(memory, place)
    plan = preview(memory, choice, place) if choice else _plan(memory, path, shown.choice)
    has_changed = shown.path in ("", str(path)) and shown.file != short_hash(plan.before)
    if plan.changes and not plan.blocked and has_changed:
        raise agents_file.changed_error(plan.path)
    return plan


def _priority(entry: Entry) -> tuple[object, ...]:
    recurs = len(entry.evidence) >= 2
    return -len(entry.said_again), not entry.pinned, not recurs, entry.rank


def _plan(memory: Memory, path: Path, choice: Choice) -> Plan:
    agents_file.check_target(memory, path)
    entries = _chosen_entries(memory, choice)
    before = agents_file.read(path)
    old = before or _NO_TEXT
    new = old.replaced(block.render(_passages(memory, entries)))
    is_current = new.checksum == old.checksum and not old.edited
    has_nothing_to_say = not entries and not old.block
    if is_current or has_nothing_to_say:
        return Plan(path, choice, entries, before, after=before, diff="", warnings=[])
    diff = _diff(memory, path, old.text, new.text)
    return Plan(path, choice, entries, before, new, diff, agents_file.warnings(path, old, new))


def _passages(memory: Memory, entries: list[Entry]) -> list[tuple[str, str]]:
    placed, mask = memory.snapshot().placed, masking.masker(memory.settings)
    found = excerpts.holding(placed.documents, placed.where, (each.id for each in entries if each.id in placed.where))
    return [(mask(one_line(passage.heading)), mask(passage.text)) for passage in found]


def _chosen_entries(memory: Memory, choice: Choice) -> list[Entry]:
    entries = ranked(memory.snapshot())
    if choice.picks:
        return [entry for entry in entries if entry.id in choice.picks]
    return entries[: choice.limit or memory.settings.bridge_limit]


def _with_whole_ids(snapshot: Snapshot, choice: Choice) -> Choice:
    """A user may shorten the ids, and may pick only active entries."""
    if not choice.picks:
        return choice
    picked = [snapshot.find(name) for name in choice.picks]
    live = {entry.id for entry in ranked(snapshot)}
    for entry in picked:
        if entry.id not in live:
            status = "expired" if entry.status == "active" else entry.status
            raise DreamError(
                f"{entry.id} is {status}, and only active entries go into the block.", "See `dream review`."
            )
    ids = {entry.id for entry in picked}
    return Choice(tuple(sorted(ids)))


def _planned_again(memory: Memory, previewed: Plan) -> Plan:
    """Under the lock. The file may already be as the preview wanted it, but nothing else may have changed."""
    current = _plan(memory, previewed.path, previewed.choice)
    if current.before not in (previewed.before, previewed.after):
        raise agents_file.changed_error(previewed.path)
    if current.after != previewed.after:
        raise agents_file.changed_error("The memory")
    return current


def _save_way_back(memory: Memory, plan: Plan, last: Applied) -> None:
    local = LocalState.load(memory.workspace)
    local.shown = None
    if plan.changes and plan.after:
        local.path = str(plan.path)
        old = plan.before or _NO_TEXT
        if old.block:
            local.steps.append(RollbackStep(plan.after.checksum, replaced_block=old.block, replaced_record=last))
        else:
            first = RollbackStep(
                plan.after.checksum,
                created_file=plan.before is None,
                added_line_ends=old.missing_line_ends,
                last_line=block.last_line_of(old.head),
            )
            local.steps = [first]
    local.save(memory.workspace)


def _pop_step(local: LocalState, path: Path, parts: Parts) -> RollbackStep:
    """The step that wrote this block. Later ones may have been undone with the project's own git."""
    while local.steps:
        step = local.steps.pop()
        if step.checksum == parts.checksum:
            return step
    raise DreamError(f"The block in {path} was not applied from here.", "Delete it by hand, with its two markers.")


def _text_before(step: RollbackStep, parts: Parts) -> str:
    if step.replaced_block:
        return parts.replaced(step.replaced_block).text
    return parts.without_block(step.added_line_ends, step.last_line)


def _has_block(parts: Parts | None) -> bool:
    return parts is not None and bool(parts.block)


def _diff(memory: Memory, path: Path, old: str, new: str) -> str:
    return diffs.unified(path.name, old, new, masking.masker(memory.settings))


def _edited_error(path: Path) -> DreamError:
    fix = "Move your lines out of it, or delete it with its two markers, then try again."
    return DreamError(f"The block in {path} was edited.", fix)
