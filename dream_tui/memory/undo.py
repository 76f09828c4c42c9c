"""Revert any commit, entry by entry, so that later changes to its neighbours stay."""

import difflib
from collections.abc import Collection
from dataclasses import dataclass, field

from dream_tui import clock
from dream_tui.errors import DreamError
from dream_tui.memory import tombstones
from dream_tui.memory.change import Change, because
from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.entry import Entry, Tombstone
from dream_tui.memory.git.history import Commit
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
class RevertResult:
    commit: str | None = None
    conflicts: list[Entry] = field(default_factory=list)
    """Entries that keep their later text."""
    turns: set[str] = field(default_factory=set)
    """The turns whose evidence was taken out."""


@dataclass(frozen=True)
class RevertPreview:
    changes: list[Change]
    diff: str
    """Of the Markdown."""
    conflicts: list[Entry]


_Versions = tuple[Entry | None, Entry | None]
"""An entry before and after a commit."""


def preview(memory: Memory, request: Request) -> RevertPreview:
    draft = Draft(memory.snapshot())
    result = _Revert(memory, draft, request).run()
    index.rebuild(draft, memory.layout)
    lines: list[str] = []
    for path, content in sorted(draft.files().items()):
        if is_markdown(path):
            old, new = _lines(draft.base.content(path)), _lines(content)
            lines += difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", n=1, lineterm="")
    return RevertPreview(draft.changes("you"), "\n".join(lines), result.conflicts)


def revert(memory: Memory, request: Request) -> RevertResult:
    with memory.changing() as draft:
        result = _Revert(memory, draft, request).run()
    result.commit = draft.commit
    return result


class _Revert:
    """Takes back, in a draft of `head`, what lies between `before` and `after`."""

    def __init__(self, memory: Memory, draft: Draft, request: Request) -> None:
        self.memory, self.draft, self.request = memory, draft, request
        self.before = memory.snapshots.at(request.commit.parent)
        self.after = memory.snapshots.at(request.commit.id)
        self.head = draft.base
        self.only = request.entry.strip().lower()
        self.wanted = dict(self.head.entries)
        self.to_bury: list[Tombstone | None] = []
        self.result = RevertResult()

    def run(self) -> RevertResult:
        changed = self._changed_entries()
        for key, (old, new) in changed.items():
            self._take_back(key, old, new)
        for key, entry in list(self.wanted.items()):
            self.wanted[key] = self._with_links_mended(entry)
        files = {} if self.request.entry else _reverted_files(self.before, self.after, self.head)
        self.draft.become(files, self.wanted, recorded=self.head.records.keys() | self.before.records.keys())
        self._revert_tombstones(changed)
        if self.draft.files() and not self.request.retry:
            self._make_it_hold()
        self.draft.subject = _subject(self.request)
        return self.result

    def _changed_entries(self) -> dict[str, _Versions]:
        pairs = differences(self.before.entries, self.after.entries)
        changed = {entry.id: (old, new) for old, new in pairs if (entry := old or new)}
        if not self.request.entry:
            return changed
        named = {key: versions for key, versions in changed.items() if key.startswith(self.only)}
        if len(named) != 1:
            number = "more than one entry" if named else "no entry"
            cause = f"{self.request.commit.id[:8]} changed {number} {self.request.entry!r}."
            raise DreamError(cause, "`dream diff` shows which.")
        return named

    def _take_back(self, key: str, old: Entry | None, new: Entry | None) -> None:
        now = self.head.entries.get(key)
        if now and _was_reworded_later(old, new, now) and key not in self.request.overrule:
            self.result.conflicts.append(now)
            return
        remaining = _undone(old, new, now)
        if remaining:
            self.wanted[key] = remaining
        else:
            self.wanted.pop(key, None)
        if new and now:
            self._note_undone(old, new, now, remaining)

    def _note_undone(self, old: Entry | None, new: Entry, now: Entry, remaining: Entry | None) -> None:
        # An entry that goes altogether takes along the quotes that it has gained since.
        undone = new if remaining or now.text != new.text else now
        self.to_bury.append(tombstones.for_undoing(undone, remaining))
        earlier = old.evidence if old else ()
        self.result.turns |= {each.turn for each in new.evidence if each not in earlier}

    def _with_links_mended(self, entry: Entry) -> Entry:
        """What a removed entry had displaced stands again, unless a third has taken the place of both."""
        if removed := self._removed(entry.replaced_by):
            return self._without_successor(entry, removed)
        if entry.status == "disputed" and entry.disputes and not self.wanted.keys() & entry.disputes:
            return entry.but(status="active", disputes=(), reason=None)
        now = self.head.entries.get(entry.id)
        if entry.status == "active" and now:
            successor = self._removed(now.replaced_by)
            if successor and successor.replaced_by in self.wanted:
                return now.but(replaced_by=successor.replaced_by)
        return entry

    def _removed(self, key: str) -> Entry | None:
        return None if key in self.wanted else self.head.entries.get(key)

    def _without_successor(self, entry: Entry, successor: Entry) -> Entry:
        if self.before.entries.get(entry.id) == entry:
            return entry  # It had outlived its successor before.
        if successor.replaced_by in self.wanted:
            return entry.but(replaced_by=successor.replaced_by)
        if entry.id in self.before.placed.where:
            return entry.but(status="active", replaced_by="", reason=None)
        # It was not in use before, and may never have passed the review policy.
        return entry.but(status="pending", replaced_by="", reason=because("successor_reverted"))

    def _revert_tombstones(self, changed: Collection[str]) -> None:
        before, after = self.before.tombstones, self.after.tombstones
        kept = {entry.id for entry in self.result.conflicts}
        # A revert cannot bring purged text back, and must not let a dream do so.
        kept.update(tombstone.entry for tombstone in self.head.tombstones.values() if tombstone.purged)
        for name in before.keys() ^ after.keys():
            tombstone = before.get(name) or after[name]
            is_asked_for = not self.request.entry or tombstone.entry in changed
            if tombstone.purged or tombstone.entry in kept or not is_asked_for:
                continue
            if name in before:
                self.draft.bury(tombstone)
            else:
                self.draft.tombstones.pop(name, None)

    def _make_it_hold(self) -> None:
        """Keep later dreams from learning the same lessons, and from taking the same tidying steps."""
        commit = self.request.commit
        if keys := tuple(tombstones.tidy_keys(self.memory.snapshots, commit.id, self.only)):
            self.to_bury.append(Tombstone(commit.id[:10], clock.now(), keys=keys))
        for tombstone in self.to_bury:
            if tombstone and tombstone.name not in self.head.tombstones:
                self.draft.bury(tombstone)


def _subject(request: Request) -> str:
    commit = request.commit
    if request.entry:
        return f"Revert one entry of {commit.id[:8]}\n\nThis reverts part of commit {commit.id}."
    return f'Revert "{commit.subject}"\n\nThis reverts commit {commit.id}.'


def _lines(content: bytes | None) -> list[str]:
    return (content or b"").decode(errors="replace").splitlines()


def _was_reworded_later(old: Entry | None, new: Entry | None, now: Entry) -> bool:
    return new is not None and all(now.text != version.text for version in (old, new) if version)


def _undone(old: Entry | None, new: Entry | None, now: Entry | None) -> Entry | None:
    """The entry with one change taken back and every later one kept."""
    if now == new or old is None:
        return old
    if now is None or new is None:
        return now
    back = {}
    for name in Entry.__struct_fields__:
        was, became = getattr(old, name), getattr(new, name)
        if was != became and (name == "text" or getattr(now, name) == became):
            back[name] = was
    gained = set(new.evidence) - set(old.evidence)
    back["evidence"] = tuple(each for each in now.evidence if each not in gained)
    return now.but(**back)


def _reverted_files(before: Snapshot, after: Snapshot, head: Snapshot) -> dict[str, bytes | None]:
    files = {}
    for path in filter(is_markdown, {path for path, _ in before.tree.items() ^ after.tree.items()}):
        old, new, now = before.content(path), after.content(path), head.content(path)
        changed_since = now != new
        # In a file that the commit began and others went on with, the entries are taken out one by one.
        if changed_since and (old is None or syntax.is_opaque(head.parsed.get(path, []))):
            continue
        files[path] = merge(new, now, old)
    return files
