"""Tell the user what stays of a passage or a note, when they have taken an entry out of it."""

import re
from collections.abc import Iterable, Iterator
from urllib.parse import unquote

from dream_tui.memory import notes
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX
from dream_tui.memory.markdown import passages
from dream_tui.memory.markdown.passages import Member, Passage
from dream_tui.text import headline

_MOST_IDS_NAMED = 6


def notices(draft: Draft) -> list[str]:
    where = draft.base.placed.where
    changed = {old.id for old, _ in draft.changed() if old and old.origin == "hand"} & where.keys()
    left = {key for key in changed if draft.where.get(key) != where[key]}
    return [*_of_passages(draft, left), *_of_notes(draft, left - draft.entries.keys())]


def _of_passages(draft: Draft, left: set[str]) -> Iterator[str]:
    before = draft.base.placed
    for path in sorted({before.where[key] for key in left} & draft.documents.keys()):
        for passage in passages.split(before.documents[path]):
            if not left.isdisjoint(passage.entry_ids):
                yield from _of_passage(draft, path, passage, left)


def _of_notes(draft: Draft, removed: set[str]) -> Iterator[str]:
    before = draft.base.placed
    shrunk = {before.where[key] for key in removed} | (before.documents.keys() - draft.documents.keys())
    for path in sorted(shrunk - {INDEX}):
        yield from _of_note(draft, path) if path in draft.documents else _mentions(draft, path)


def _of_passage(draft: Draft, path: str, passage: Passage, left: set[str]) -> Iterator[str]:
    for member in passage.members:
        items = [each for each in passage.members if each.leader is member.block]
        staying = [each.block.id for each in items if each.block.id not in left and each.block.role == "entry"]
        words = f"“{headline(member.block.text, 60)}”"
        if member.block.id not in left:
            if items and left.issuperset(each.block.id for each in items):
                yield f"{words} stays in {path}, without what followed it.{_forgetting([member.block.id], 'it')}"
        elif staying:
            yield f"What followed {words} stays in {path}, and may mislead without it.{_forgetting(staying, 'that')}"
        elif _keeps_exhibit(draft, path, member):
            yield f"The code or table after {words} stays in {path}, and agents still get it. Edit that file."


def _keeps_exhibit(draft: Draft, path: str, member: Member) -> bool:
    return any(block is each for block in draft.documents[path] for each in member.attached)


def _of_note(draft: Draft, path: str) -> Iterator[str]:
    links = (each for each in draft.documents.get(INDEX, ()) if each.role == "link")
    line = next((each for each in links if notes.links_to(each, path)), None)
    if line or notes.has_frontmatter(draft.documents[path]):
        listed = f", and so does its line in {INDEX}: “{headline(line.text, 120)}”" if line else "."
        others = (key for key, file in draft.where.items() if file == path)
        yield f"The rest of {path} stays{listed}{_forgetting(others, 'the whole note')}"


def _mentions(draft: Draft, path: str) -> Iterator[str]:
    """Of a note that is gone, in a line of the index that is not plainly its own."""
    stem = re.escape(path.rpartition("/")[2].removesuffix(".md"))
    name = re.compile(rf"(?i)(?<![\w.-]){stem}\.md\b|\[\[{stem}\]\]")
    for block in draft.documents.get(INDEX, ()):
        if block.role in ("entry", "link") and name.search(unquote(block.text)):
            is_one_line = block.role == "entry" and "\n" not in block.text
            fix = _forgetting([block.id], "that line") if is_one_line else " Edit that line."
            yield f"{INDEX} still names {path}, which is gone: “{headline(block.text, 120)}”{fix}"


def _forgetting(entry_ids: Iterable[str], what: str) -> str:
    named = list(entry_ids)
    return f" `dream memory forget {' '.join(named)}` removes {what}." if 0 < len(named) <= _MOST_IDS_NAMED else ""
