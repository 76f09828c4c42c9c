"""The memory as readers get it: passage by passage, with the words under which each note is filed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from dream_tui.memory.entry import INDEX
from dream_tui.memory.markdown import passages, syntax
from dream_tui.memory.markdown.passages import Passage
from dream_tui.memory.markdown.placement import SECTION, topic_of
from dream_tui.memory.markdown.syntax import Block

Documents = Mapping[str, list[Block]]
_LABEL = re.compile(r"^(?:name|title|description|summary):(.*(?:\r?\n[ \t]+.*)*)", re.M | re.I)


class Excerpt(NamedTuple):
    """One passage of a memory file. It is not masked."""

    path: str
    position: int
    headings: tuple[str, ...]
    text: str
    entry_ids: list[str]
    """Empty for code that no text leads into."""

    @property
    def heading(self) -> str:
        return " › ".join(self.headings)


def of_file(path: str, blocks: list[Block]) -> Iterator[Excerpt]:
    for passage in passages.portions(blocks):
        if not _stands_for_another_file(passage):
            headings = tuple(each for each in passage.headings if each.casefold() != SECTION.casefold())
            yield Excerpt(path, passage.span.start, headings, passage.text, passage.entry_ids)


def of_all(documents: Documents) -> list[Excerpt]:
    """File by file. The index comes last."""
    return [excerpt for path, blocks in documents.items() for excerpt in of_file(path, blocks)]


def holding(documents: Documents, where: Mapping[str, str], entry_ids: Iterable[str]) -> list[Excerpt]:
    """The passages of these active entries, each once, in the order of the entries."""
    order = {entry_id: number for number, entry_id in enumerate(entry_ids)}
    found = []
    for path in {where[entry_id] for entry_id in order}:
        for excerpt in of_file(path, documents[path]):
            if numbers := [order[each] for each in excerpt.entry_ids if each in order]:
                found.append((min(numbers), excerpt))
    return [excerpt for _, excerpt in sorted(found)]


def title_of(blocks: list[Block]) -> str:
    """The heading above all of a file, if it has one."""
    headings = [block for block in blocks if block.role == "heading"]
    tops = [block for block in headings if syntax.level_of(block) == 1]
    return tops[0].text if len(tops) == 1 and tops[0] is headings[0] else ""


def label_of(path: str, blocks: list[Block]) -> str:
    """A note's file name, title, and the name and description in its frontmatter."""
    if path == INDEX:
        return ""
    frontmatter = "".join(block.raw for number, block in enumerate(blocks[:2]) if syntax.is_frontmatter(block, number))
    if any(block.marked for block in blocks) and "What dream remembers about" in frontmatter:
        frontmatter = ""
    return "\n".join([topic_of(path), title_of(blocks), *_LABEL.findall(frontmatter)])


def _stands_for_another_file(passage: Passage) -> bool:
    """As the index's copies of rules and its links do."""
    return all(member.block.role in ("rule", "link") and not member.attached for member in passage.members)
