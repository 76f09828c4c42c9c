"""Revert any commit, entry by entry, so that later changes to its neighbours stay."""

import difflib
from collections.abc import Callable, Collection
from dataclasses import dataclass, field

from dream_tui import clock
from dream_tui.errors import DreamError
from dream_tui.memory import tombstones
from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.entry import Entry, Tombstone
from dream_tui.memory.git.history import Commit
from dream_tui.memory.git.message import verb
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.markdown.merge import merge
from dream_tui.memory.snapshot import Snapshot, is_markdown
from dream_tui.memory.store import Memory


@dataclass(frozen=True)
class Request:
    commit: Commit
    entry: str = ""
    """Revert only the change to the entry whose id starts so."""
    retry: bool = False
    overrule: Collection[str] = ()
    """Entries to revert although their text changed later."""


@dataclass
class Outcome:
    commit: str | None = None
    conflicts: list[Entry] = field(default_factory=list)
    """Entries that keep their later text."""
    turns: set[str] = field(default_factory=set)
    """The turns whose evidence was taken out."""


def preview(memory: Memory, request: Request) -> tuple[str, Outcome]:
    """What the revert would change, as a diff."""
    draft = Draft(memory.snapshot())
    outcome = _revert(memory, draft, request)
    index.rebuild(draft, memory.layout)
    lines = [f"{verb(old, new)} {entry.id}: {entry.text}" for old, new in draft.changed() if (entry := new or old)]
    for path, content in sorted(draft.files().items()):
        if is_markdown(path):
            old, new = (
                (each or b"").decode(errors="replace").splitlines() for each in (draft.base.content(path), content)
            )
            lines += difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", n=1, lineterm="")
    return "\n".join(lines), outcome


def revert(memory: Memory, request: Request) -> Outcome:
    with memory.changing() as draft:
        outcome = _revert(memory, draft, request)
    outcome.commit = draft.commit
    return outcome


def _revert(memory: Memory, draft: Draft, request: Request) -> Outcome:
    commit, head = request.commit, draft.base
    before, after = memory.snapshots.at(commit.parent), memory.snapshots.at(commit.id)
    changes = list(differences(before.entries, after.entries))
    if request.entry:
        changes = _only(changes, request)
    outcome, wanted, buried = Outcome(), dict(head.entries), []
    for old, new in changes:
        key = (old or new or Entry("", "")).id
        now = head.entries.get(key)
        if now and new and now.text not in (new.text, old and old.text) and key not in request.overrule:
            outcome.conflicts.append(now)
            continue
        result = _undone(old, new, now)
        if result:
            wanted[key] = result
        else:
            wanted.pop(key, None)
        if new and now:
            buried.append(tombstones.for_undoing(new if result or now.text != new.text else now, result))
            outcome.turns |= {each.turn for each in new.evidence if not old or each not in old.evidence}
    _mend_links(wanted, before, head)
    files = {} if request.entry else _reverted_files(before, after, head)
    draft.become(files, wanted, recorded=head.records.keys() | before.records.keys())
    keys = tuple(tombstones.tidy_keys(memory.snapshots, commit.id, request.entry.strip().lower()))
    buried.append(Tombstone(commit.id[:10], clock.now(), keys=keys) if keys else None)
    changed, kept = {each.id for pair in changes for each in pair if each}, {each.id for each in outcome.conflicts}
    _revert_tombstones(draft, before, after, lambda key: key not in kept and (key in changed or not request.entry))
    for tombstone in buried if draft.files() and not request.retry else ():
        if tombstone and tombstone.name not in head.tombstones:
            draft.bury(tombstone)
    part = f"one entry of {commit.id[:8]}" if request.entry else f'"{commit.subject}"'
    draft.subject = f"Revert {part}\n\nThis reverts {'part of ' * bool(request.entry)}commit {commit.id}."
    return outcome


def _only(
    changes: list[tuple[Entry | None, Entry | None]], request: Request
) -> list[tuple[Entry | None, Entry | None]]:
    start = request.entry.strip().lower()
    named = [pair for pair in changes if any(each and each.id.startswith(start) for each in pair)]
    if len(named) != 1:
        number = "more than one entry" if named else "no entry"
        raise DreamError(f"{request.commit.id[:8]} changed {number} {request.entry!r}. `dream diff` shows which.")
    return named


def _undone(old: Entry | None, new: Entry | None, now: Entry | None) -> Entry | None:
    """The entry with one change taken back and every later one kept."""
    if now == new or old is None:
        return old
    if now is None or new is None:
        return now
    fields = (name for name in Entry.__struct_fields__ if getattr(old, name) != getattr(new, name))
    back = {name: getattr(old, name) for name in fields if name == "text" or getattr(now, name) == getattr(new, name)}
    back["evidence"] = tuple(each for each in now.evidence if each in old.evidence or each not in new.evidence)
    return now.but(**back)


def _mend_links(wanted: dict[str, Entry], before: Snapshot, head: Snapshot) -> None:
    """What a removed entry had displaced stands again, unless a third has taken the place of both."""
    for key, entry in list(wanted.items()):
        removed = head.entries.get(entry.replaced_by) if entry.replaced_by not in wanted else None
        if removed and before.entries.get(key) == entry:
            continue  # It had outlived its successor before.
        if removed and removed.replaced_by in wanted:
            wanted[key] = entry.but(replaced_by=removed.replaced_by)
        elif removed and key in before.placed.where:
            wanted[key] = entry.but(status="active", replaced_by="", reason="")
        elif removed:  # It was not in use before, and may never have passed the review policy.
            wanted[key] = entry.but(status="pending", replaced_by="", reason="What had replaced it was reverted.")
        elif entry.status == "disputed" and entry.disputes and not wanted.keys() & entry.disputes:
            wanted[key] = entry.but(status="active", disputes=(), reason="")
        elif entry.status == "active" and (was := head.entries.get(key)) and was.replaced_by:
            successor = head.entries.get(was.replaced_by)
            if successor and successor.id not in wanted and successor.replaced_by in wanted:
                wanted[key] = was.but(replaced_by=successor.replaced_by)


def _reverted_files(before: Snapshot, after: Snapshot, head: Snapshot) -> dict[str, bytes | None]:
    files = {}
    for path in filter(is_markdown, {path for path, _ in before.tree.items() ^ after.tree.items()}):
        old, new, now = before.content(path), after.content(path), head.content(path)
        # In a file that the commit began and others went on with, the entries are taken out one by one.
        if (old is not None or now == new) and not (now != new and syntax.is_opaque(head.parsed.get(path, []))):
            files[path] = merge(new, now, old)
    return files


def _revert_tombstones(draft: Draft, before: Snapshot, after: Snapshot, is_reverted: Callable[[str], bool]) -> None:
    for name in before.tombstones.keys() ^ after.tombstones.keys():
        tombstone = before.tombstones.get(name) or after.tombstones[name]
        if tombstone.purged or not is_reverted(tombstone.entry):
            continue
        if name in before.tombstones:
            draft.bury(tombstone)
        else:
            draft.tombstones.pop(name, None)
