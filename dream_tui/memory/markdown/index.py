"""Dream's section of MEMORY.md: the most valuable rules in full, then a link to each topic."""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import syntax
from dream_tui.memory.markdown.placement import SECTION, is_section, topic_of
from dream_tui.memory.markdown.syntax import TOPIC_MARK, Block
from dream_tui.memory.publish.layout import Layout
from dream_tui.text import count

LINE_LIMIT = 200
MOST_RULES = 80
"""Leaves room for the agent's own lines. The other entries are recalled per task."""
_LONGEST_RULE = 1500
OWN = ("rule", "topic")


class Size(NamedTuple):
    lines: int
    characters: int

    @classmethod
    def of(cls, blocks: Iterable[Block]) -> "Size":
        text = "".join(block.raw for block in blocks)
        # Claude Code counts as JavaScript does, in UTF-16 units.
        return cls(text.count("\n") + (text[-1:] not in "\n"), len(text.encode("utf-16-le")) // 2)


HEADING_ROOM = Size(3, len(SECTION) + 10)


def linked_file(block: Block, layout: Layout) -> str | None:
    """The memory file that an index line links to. None if it leads out of the memory."""
    target = unquote(block.link).removeprefix("./")
    inside = target and target.startswith(layout.link_prefix) and not target.startswith(("/", "~", "../"))
    return target.removeprefix(layout.link_prefix) if inside else None


def link_line(path: str, draft: Draft, layout: Layout, entries: int) -> Block:
    title = topic_of(path).replace("[", "(").replace("]", ")")
    target = "".join(each if each.isalnum() else quote(each) for each in layout.link_prefix + path)
    text = f"[{title}]({target}) — {count(entries, 'entry', 'entries')}"
    return syntax.marked_bullet(text, TOPIC_MARK, syntax.line_end(draft.documents.get(INDEX, [])), "topic")


def rules(draft: Draft) -> list[Entry]:
    """What the section would carry if there were room, best first."""
    wanted = (entry for entry in draft.entries.values() if entry.is_rule and len(entry.text) <= _LONGEST_RULE)
    return sorted(wanted, key=lambda entry: entry.rank)[:MOST_RULES]


def rebuild(draft: Draft, layout: Layout) -> str:
    """Bring the section up to date, leaving every other line as it is. Gives a warning if it had to shrink."""
    blocks = draft.documents.get(INDEX, [])
    if syntax.is_opaque(blocks):
        return f"{INDEX} is not UTF-8 text, so dream cannot add its rules to it. Save it as UTF-8."
    end = syntax.line_end(blocks)
    present = {(block.id, block.text): block for block in blocks if block.role in OWN and block.raw.endswith("\n")}
    wanted = [syntax.marked_bullet(entry.text, entry.id, end, "rule") for entry in rules(draft)]
    wanted = [present.get((block.id, block.text), block) for block in wanted]
    links = [present.get(("", block.text), block) for block in _links(draft, layout)]
    used = Size.of(_with_section(blocks, [Block("", "rule")]))
    lines, characters = LINE_LIMIT - used.lines, layout.character_limit - used.characters
    # Links come first for up to half of the room, since each stands for many entries.
    first = min(len(links), max(0, lines // 2))
    chosen = set()
    for block in (*links[:first], *wanted, *links[first:]):
        size = Size.of([block])
        if size.lines <= lines and size.characters <= characters:
            chosen.add(block)
            lines, characters = lines - size.lines, characters - size.characters
    rebuilt = _with_section(blocks, [block for block in (*wanted, *links) if block in chosen])
    if [block.raw for block in rebuilt] != [block.raw for block in blocks]:
        draft.editing(INDEX)[:] = rebuilt
        if not rebuilt:
            del draft.documents[INDEX]
    left_out = len(wanted) + len(links) - len(chosen)
    if not left_out:
        return ""
    return f"{INDEX} is full, so {count(left_out, 'line')} of dream's had to stay out. Move lines to topic files."


def wanted_room(draft: Draft, layout: Layout) -> Size:
    """What the section would take if nothing had to stay out."""
    end = syntax.line_end(draft.documents.get(INDEX, []))
    own = [syntax.marked_bullet(entry.text, entry.id, end) for entry in rules(draft)] + _links(draft, layout)
    size = Size.of(own)
    return Size(size.lines + HEADING_ROOM.lines, size.characters + HEADING_ROOM.characters) if own else size


def topics_to_link(draft: Draft, layout: Layout) -> list[str]:
    """Each file that holds dream's entries or that tidying has listed, unless someone else's line links to it."""
    blocks = draft.documents.get(INDEX, [])
    paths = {path for key, path in draft.where.items() if draft.entries[key].origin != "hand"}
    paths |= {linked_file(block, layout) or "" for block in blocks if block.role == "topic"}
    paths -= {INDEX, *(linked_file(block, layout) for block in blocks if block.role == "link")}
    return sorted(paths & draft.documents.keys())


def _links(draft: Draft, layout: Layout) -> list[Block]:
    def size(path: str) -> int:
        """A link that tidying has just moved here is an entry from now on."""
        return sum(block.role in ("entry", "link") for block in draft.documents[path])

    return [link_line(path, draft, layout, size(path)) for path in topics_to_link(draft, layout)]


def _with_section(blocks: list[Block], own: list[Block]) -> list[Block]:
    end = syntax.line_end(blocks)
    first = next((n for n, block in enumerate(blocks) if block.role in OWN), 0)
    others = [block for block in blocks if block.role not in OWN]
    start = next((n for n, block in enumerate(others) if is_section(block)), None)
    if start is None:
        if own:
            syntax.append(others, Block(f"## {SECTION}{end}", "heading", SECTION), apart=True)
            others += [Block(end), *own]
        return others
    stop = next((n for n in range(start + 1, len(others)) if others[n].role == "heading"), len(others))
    if not own and not any(block.raw.strip() for block in others[start + 1 : stop]):
        start -= start > 0 and stop == len(others) and others[start - 1].raw.isspace()
        return others[:start] + others[stop:]
    if not start < first <= stop:
        first = start + 1 + (start + 1 < stop and others[start + 1].raw.isspace())
    head = others[:first]
    if own and not head[-1].raw.endswith(("\n", "\r")):
        head.append(Block(end))
    return [*head, *own, *others[first:]]
