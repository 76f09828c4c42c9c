"""Equal text in the same context. Whether other words say the same is for a model or a person to tell."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from dream_tui.dreaming.tidy.steps import quoted, step
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import passages, sections
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.terms import plain
from dream_tui.memory.tidy_step import TidyStep

_CASE_MATTERS = re.compile(r"`[^`]+`|(?<!\S)--?\w+|\S*\w[/_]\w\S*")
_LABEL = re.compile(r"[:：][*_]*\Z|\A(\*\*|__)[^\n*]+\1\W*\Z")
_ENDS_A_SENTENCE = re.compile(r"[.!。！][*_]*\Z")


class Context(NamedTuple):
    headings: tuple[str, ...] = ()
    label: str = ""
    """The last item or paragraph above that may act as a heading."""
    lead_in: str = ""
    file: str = ""


def wording_of(text: str) -> tuple[str, ...]:
    """Equal for texts that differ only in spacing, emphasis, closing punctuation, or case outside of code."""
    exact = (found.strip("`*.!;") for found in _CASE_MATTERS.findall(text))
    return plain(text), *(each for each in exact if each != each.casefold())


def contexts(blocks: Sequence[Block]) -> dict[int, Context]:
    """By position, for each statement that can go without leaving a gap: no step, lead-in, label or caption."""
    found = {}
    label = ""
    around = passages.surroundings(blocks)
    for position, block in enumerate(blocks):
        if block.role == "heading":
            label = ""
        elif position in around and block.role == "entry":
            if _stands_alone(around[position], position):
                found[position] = Context(around[position].headings, label, around[position].lead_in)
            if position not in found or _LABEL.search(block.text):
                found.pop(position, None)
                label = block.text
    return found


def merges(draft: Draft) -> Iterator[TidyStep]:
    twins: dict[object, list[Entry]] = {}
    for entry, context in with_contexts(draft):
        twins.setdefault((context, wording_of(entry.text)), []).append(entry)
    for group in twins.values():
        if len(group) > 1:
            kept, *others = sorted(group, key=lambda entry: (not entry.pinned, not entry.protected))
            summary = f"Keep one of the {len(group)} copies of {quoted(kept.text)}"
            yield step("retire", [kept, *others], summary, because("duplicate"), keeps=kept.id)


def with_contexts(draft: Draft) -> Iterator[tuple[Entry, Context]]:
    """Dream's own entries stand for themselves wherever they are. So do lines at the top of the index."""
    for path, blocks in draft.documents.items():
        for position, context in _contexts_in_memory(path, blocks).items():
            if entry := draft.entries.get(blocks[position].id):
                yield entry, context


def _contexts_in_memory(path: str, blocks: Sequence[Block]) -> dict[int, Context]:
    entries = [position for position, block in enumerate(blocks) if block.role == "entry"]
    own = {position: Context() for position in entries if blocks[position].marked}
    if len(own) == len(entries):
        return own
    found = {}
    for position, context in contexts(blocks).items():
        is_on_top = path == INDEX and _is_on_top(context, blocks, position)
        found[position] = Context() if is_on_top else context._replace(file=path)
    return found | own


def _is_on_top(context: Context, blocks: Sequence[Block], position: int) -> bool:
    has_more_than_title = len(context.headings) > 1 or context.label or context.lead_in
    return not has_more_than_title and not sections.headings_above(blocks, position)


def _stands_alone(around: passages.Surroundings, position: int) -> bool:
    own = next(member for member in around.passage.members if member.position == position)
    if own.shape == "paragraph":
        return len(around.passage.members) == 1 and not own.attached and bool(_ENDS_A_SENTENCE.search(own.block.text))
    return own.shape == "bullet" and not own.attached
