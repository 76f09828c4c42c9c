"""A memory's files, and the views that cut across them, as blocks."""

import re
from typing import NamedTuple, get_args

from dream_tui.actions.views import EntryView, FilePart, MemoryView
from dream_tui.memory.entry import Status
from dream_tui.paths import with_tilde
from dream_tui.ui.render import blocks, entries
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.render.lines import brief, gauge, tail

SAID_AGAIN, NOT_ACTIVE, PERSONAL = "Said again", "Not active", "Personal"
_LINK = re.compile(r"(?:\*\*)?\[\**([^\]]*?)\**\]\([^)]*\)(?:\*\*)?")
_NEARLY_FULL = 0.85
_INACTIVE = [status for status in get_args(Status) if status != "active"]


class Topic(NamedTuple):
    name: str
    entries: int


class Link(NamedTuple):
    """An index line that leads to another file."""

    path: str
    position: int


def listed(memory: MemoryView) -> list[Topic]:
    found = [Topic(path, size) for path, size in memory.files().items()]
    said_again, not_active = len(memory.said_again()), len(_not_active(memory))
    if found or said_again:
        found.append(Topic(SAID_AGAIN, said_again))
    if not_active:
        found.append(Topic(NOT_ACTIVE, not_active))
    return found


def holding(memory: MemoryView, entry_id: str) -> str:
    return memory.file_of(entry_id) or NOT_ACTIVE


def rendered(memory: MemoryView, name: str, most: int | None = None) -> list[TextBlock]:
    if name == SAID_AGAIN:
        return as_list(memory.said_again()) or [say(("No rule had to be repeated after it was saved.", "muted"))]
    if name == NOT_ACTIVE:
        return as_list(_not_active(memory))
    found: list[TextBlock] = []
    for position, part in enumerate(memory.parts(name, most)):
        found += _part(part, position)
    return found


def _part(part: FilePart, position: int) -> list[TextBlock]:
    if part.entry:
        return _entry(part.entry)
    match part.role:
        case "opaque":
            warning = say(("This is not UTF-8 text, so its entries are not read. Save it as UTF-8.", "warning"))
            return [warning, gap(), *blocks.plain(part.text)]
        case "heading":
            return [say((part.text, "heading"))]
        case "link":
            text = _LINK.sub(r"**\1**", part.text, 1)
            return blocks.markdown(text, Link(part.leads_to, position), ("→ ", "info"), bar=False)
        case "description":
            return [say((part.text, "muted"))]
        case _:
            return blocks.markdown(part.text) if part.text.strip() else [gap()]


def _entry(entry: EntryView) -> list[TextBlock]:
    if entry.status != "active":
        return [say(entries.row(entry), item=entry.id)]
    return blocks.markdown(entry.text, entry.id, entries.sign(entry), bar=False)


def as_list(chosen: list[EntryView]) -> list[TextBlock]:
    found: list[TextBlock] = []
    for entry in chosen:
        remark = entries.repetition(entry) if entry.said_again else entry.topic
        found += [*_entry(entry), say((remark, "muted"), item=entry.id, lead="  ")]
    return found


def budget(memory: MemoryView, width: int) -> list[TextBlock]:
    used, layout = memory.index_budget(), memory.layout
    place = tail(with_tilde(layout.folder), width) if layout.folder else "sent by hooks"
    return [
        _usage(used.lines, used.line_limit, "lines", width),
        _usage(used.characters, used.character_limit, "chars", width),
        say((place, "muted"), wrap=False),
    ]


def _usage(used: int, limit: int, unit: str, width: int) -> TextBlock:
    if used > limit:
        style = "bad"
    elif used > _NEARLY_FULL * limit:
        style = "warning"
    else:
        style = "good"
    figures = f" {brief(used)}/{brief(limit)}".rjust(9)
    return say(gauge(used / limit, max(4, width - 15), style), f"{figures} {unit}", wrap=False)


def _not_active(memory: MemoryView) -> list[EntryView]:
    return sorted(memory.with_status(*_INACTIVE), key=lambda entry: entry.status)
