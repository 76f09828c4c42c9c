"""Dream's section of MEMORY.md: the most valuable rules in full, then a link to each topic."""

from collections.abc import Iterable
from itertools import pairwise, takewhile
from typing import NamedTuple
from urllib.parse import quote, unquote

from dream_tui.masking import masker
from dream_tui.memory import notes
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import passages, syntax
from dream_tui.memory.markdown.placement import SECTION, is_section, topic_of
from dream_tui.memory.markdown.syntax import TOPIC_MARK, Block
from dream_tui.memory.publish.layout import Layout
from dream_tui.settings import DEFAULTS
from dream_tui.text import count, headline

LINE_LIMIT = 200
MOST_RULES = 80
"""Leaves room for the agent's own lines. The other entries are recalled per task."""
_LONGEST_RULE = 1500
_LONGEST_NAME, _LONGEST_HINT = 60, 150
OWN = ("rule", "topic")


class Size(NamedTuple):
    lines: int
    characters: int

    @classmethod
    def of(cls, blocks: Iterable[Block]) -> "Size":
        text = "".join(block.raw for block in blocks)
        # Claude Code counts as JavaScript does, in UTF-16 units.
        characters = len(text.encode("utf-16-le")) // 2
        lines = text.count("\n")
        if text and not text.endswith("\n"):
            lines += 1
        return cls(lines, characters)


HEADING_ROOM = Size(3, len(SECTION) + 10)


def linked_file(block: Block, layout: Layout) -> str | None:
    """The memory file that an index line links to. None if it leads out of the memory."""
    target = unquote(block.link).removeprefix("./")
    if not target or target.startswith(("/", "~", "../")) or not target.startswith(layout.link_prefix):
        return None
    return target.removeprefix(layout.link_prefix)


def link_line(path: str, draft: Draft, layout: Layout, entries: int) -> Block:
    text = f"{_link(topic_of(path), path, layout)} — {count(entries, 'entry', 'entries')}"
    return syntax.marked_bullet(text, TOPIC_MARK, syntax.line_end(draft.documents.get(INDEX, [])), "topic")


def listing_line(path: str, draft: Draft, layout: Layout) -> Block:
    """A note that describes itself gets the line that Claude Code would have written, which is then not dream's."""
    name, description = map(masker(DEFAULTS), notes.name_and_description(draft, path))
    if not (name or description):
        return link_line(path, draft, layout, len(draft.documents[path]))
    link = _link(headline(name or topic_of(path), _LONGEST_NAME), path, layout)
    text = " — ".join(filter(None, [link, headline(description, _LONGEST_HINT)])).replace("<!--", "<\\!--")
    return Block(f"- {text}{syntax.line_end(draft.documents.get(INDEX, []))}", "link", text)


def add_link(blocks: list[Block], line: Block) -> None:
    """After the other links, and outside dream's section."""
    section = _section_in(blocks)
    end = section.start if section else len(blocks)
    lists = [each for each in passages.split(blocks[:end]) if each.members[-1].block.role == "link"]
    position = lists[-1].span.stop if lists else end
    while position and blocks[position - 1].raw.isspace():
        position -= 1
    above, below = blocks[:position], blocks[position:]
    syntax.append(above, line, apart=not lists)
    if below and below[0].role == "heading":
        above.append(Block(syntax.line_end(blocks)))
    blocks[:] = above + below


def _link(title: str, path: str, layout: Layout) -> str:
    target = "".join(each if each.isalnum() else quote(each) for each in layout.link_prefix + path)
    return f"[{title.replace('[', '(').replace(']', ')')}]({target})"


def rules(draft: Draft) -> list[Entry]:
    """What the section would carry if there were room, best first."""
    wanted = (entry for entry in draft.entries.values() if entry.is_rule and len(entry.text) <= _LONGEST_RULE)
    return sorted(wanted, key=lambda entry: entry.rank)[:MOST_RULES]


def rebuild(draft: Draft, layout: Layout) -> str:
    """Bring the section up to date, leaving every other line as it is. Gives a warning if it had to shrink."""
    blocks = draft.documents.get(INDEX, [])
    if syntax.is_opaque(blocks):
        return f"{INDEX} is not UTF-8 text, so dream cannot add its rules to it. Save it as UTF-8."
    rule_lines, link_lines = _wanted_lines(draft, layout)
    chosen = _fitting(rule_lines, link_lines, _room(blocks, layout))
    rebuilt = _with_section(blocks, [line for line in rule_lines + link_lines if line in chosen])
    if _raw(rebuilt) != _raw(blocks):
        draft.editing(INDEX)[:] = rebuilt
        if not rebuilt:
            del draft.documents[INDEX]
    left_out = len(rule_lines) + len(link_lines) - len(chosen)
    if not left_out:
        return ""
    return f"{INDEX} is full, so {count(left_out, 'line')} of dream's had to stay out. Move lines to topic files."


def wanted_room(draft: Draft, layout: Layout) -> Size:
    """What the section would take if nothing had to stay out."""
    own = _rule_lines(draft) + _links(draft, layout)
    size = Size.of(own)
    return Size(size.lines + HEADING_ROOM.lines, size.characters + HEADING_ROOM.characters) if own else size


def topics_to_link(draft: Draft, layout: Layout) -> list[str]:
    """Each file that holds dream's entries or that tidying has listed, unless someone else's line links to it."""
    blocks = draft.documents.get(INDEX, [])
    paths = {path for key, path in draft.where.items() if draft.entries[key].origin != "hand"}
    paths |= {linked_file(block, layout) or "" for block in blocks if block.role == "topic"}
    paths -= {INDEX, *(linked_file(block, layout) for block in blocks if block.role == "link")}
    return sorted(paths & draft.documents.keys())


def _wanted_lines(draft: Draft, layout: Layout) -> tuple[list[Block], list[Block]]:
    """The rules and the links. A line that is there already keeps its bytes."""
    blocks = draft.documents.get(INDEX, [])
    present = {_wording(block): block for block in blocks if block.role in OWN and block.raw.endswith("\n")}
    rule_lines = [present.get(_wording(line), line) for line in _rule_lines(draft)]
    link_lines = [present.get(_wording(line), line) for line in _links(draft, layout)]
    return rule_lines, link_lines


def _wording(line: Block) -> tuple[str, ...]:
    return (line.id if line.role == "rule" else "", line.text, *syntax.context_of(line))


def _rule_lines(draft: Draft) -> list[Block]:
    end = syntax.line_end(draft.documents.get(INDEX, []))
    chosen = rules(draft)
    around: dict[str, tuple[str, passages.Surroundings]] = {}
    for path in {draft.where[entry.id] for entry in chosen if entry.origin == "hand" and entry.id in draft.where}:
        blocks = draft.documents[path]
        around |= {blocks[position].id: (path, each) for position, each in passages.surroundings(blocks).items()}
    lines = []
    for entry in chosen:
        context = _context(entry, *around[entry.id]) if entry.id in around else ()
        text = " ".join(entry.text.split()) if entry.origin == "hand" else entry.text  # Prose is often wrapped.
        lines.append(syntax.copied_rule(text, entry.id, end, *context))
    return lines


def _context(entry: Entry, path: str, around: passages.Surroundings) -> tuple[str, str]:
    """What a hand-written entry stands under, and its code or list, each on one line."""
    under = " › ".join(filter(None, (*around.headings, passages.as_heading(around.lead_in))))
    items = [member.text for member in around.passage.members if member.leader and member.leader.id == entry.id]
    attached = " · ".join(map(_on_one_line, (*around.attached, *items)))
    return under, attached if len(entry.text + attached) <= _LONGEST_RULE else f"more in {path}"


def _on_one_line(text: str) -> str:
    return " ⏎ ".join(line.strip() for line in text.splitlines() if line.strip())


def _room(blocks: list[Block], layout: Layout) -> Size:
    """What other people's lines and the section's heading leave."""
    used = Size.of(_with_section(blocks, [Block("", "rule")]))
    return Size(LINE_LIMIT - used.lines, layout.character_limit - used.characters)


def _fitting(rule_lines: list[Block], link_lines: list[Block], room: Size) -> set[Block]:
    """Links come first for up to half of the room, since each stands for many entries."""
    half = max(0, room.lines // 2)
    chosen = set()
    for line in link_lines[:half] + rule_lines + link_lines[half:]:
        size = Size.of([line])
        if size.lines <= room.lines and size.characters <= room.characters:
            chosen.add(line)
            room = Size(room.lines - size.lines, room.characters - size.characters)
    return chosen


def _raw(blocks: list[Block]) -> list[str]:
    return [block.raw for block in blocks]


def _links(draft: Draft, layout: Layout) -> list[Block]:
    def size(path: str) -> int:
        """A link that tidying has just moved here is an entry from now on."""
        return sum(block.role in ("entry", "link") for block in draft.documents[path])

    return [link_line(path, draft, layout, size(path)) for path in topics_to_link(draft, layout)]


def _with_section(blocks: list[Block], own: list[Block]) -> list[Block]:
    """The index with `own` in place of dream's lines."""
    end = syntax.line_end(blocks)
    own = _with_sub_items(blocks, own)
    placed = set(map(id, own))
    others = [block for block in blocks if block.role not in OWN and id(block) not in placed]
    section = _section_in(others)
    if section is None:
        if own:
            syntax.append(others, Block(f"## {SECTION}{end}", "heading", SECTION), apart=True)
            others += [Block(end), *own]
        return others
    if not own:
        return _without_empty_section(others, section)
    position = _position_of_own(blocks, others, section)
    above, below = others[:position], others[position:]
    if not above[-1].raw.endswith(("\n", "\r")):
        above.append(Block(end))
    return [*above, *own, *below]


def _with_sub_items(blocks: list[Block], own: list[Block]) -> list[Block]:
    """What someone has indented under one of dream's rules is about that rule, and stays under it."""
    under: dict[str, list[Block]] = {}
    for position, block in enumerate(blocks):
        if block.role == "rule":
            under[block.id] = list(takewhile(passages.is_sub_item, blocks[position + 1 :]))
    lines = []
    for line in own:
        lines.append(line)
        # A last line without its line end could not have another after it.
        lines += [each for each in under.get(line.id, ()) if each.raw.endswith(("\n", "\r"))]
    return lines


def _section_in(blocks: list[Block]) -> range | None:
    """From dream's heading up to the next one."""
    headings = [number for number, block in enumerate(blocks) if block.role == "heading"]
    for start, stop in pairwise([*headings, len(blocks)]):
        if is_section(blocks[start]):
            return range(start, stop)
    return None


def _without_empty_section(blocks: list[Block], section: range) -> list[Block]:
    if any(blocks[number].raw.strip() for number in section[1:]):
        return blocks
    above, below = blocks[: section.start], blocks[section.stop :]
    if above and not below and above[-1].raw.isspace():
        above.pop()  # The blank line that came with the heading.
    return above + below


def _position_of_own(blocks: list[Block], others: list[Block], section: range) -> int:
    """Dream's lines stay where they began, if that is in the section. Otherwise they open it."""
    began = next((number for number, block in enumerate(blocks) if block.role in OWN), 0)
    if section.start < began <= section.stop:
        return began
    after_heading = section.start + 1
    if after_heading in section and others[after_heading].raw.isspace():
        return after_heading + 1
    return after_heading
