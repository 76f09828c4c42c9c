"""A memory's files, and the views that cut across them, as blocks."""

import re
from typing import NamedTuple

from dream_tui.masking import Mask
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.paths import with_tilde
from dream_tui.ui.render import blocks, entries
from dream_tui.ui.render.blocks import Block, gap, say
from dream_tui.ui.render.lines import brief, gauge, line, tail

SAID_AGAIN, NOT_ACTIVE = "Said again", "Not active"
_LINK = re.compile(r"\[([^\]]*)\]\([^)]*\)")
_DESCRIPTION = re.compile(r"^description:\s*[\"']?(.*?)[\"']?\s*$", re.M)
_NEARLY_FULL = 0.85


class Topic(NamedTuple):
    name: str
    entries: int


class Link(NamedTuple):
    """An index line that leads to another file."""

    path: str
    position: int


def listed(snapshot: Snapshot) -> list[Topic]:
    documents = snapshot.placed.documents
    files = sorted(documents, key=lambda path: (path != INDEX, path.casefold()))
    found = [Topic(path, sum(block.role in ("entry", "rule") for block in documents[path])) for path in files]
    views = (Topic(name, len(_viewed(snapshot, name))) for name in (SAID_AGAIN, NOT_ACTIVE))
    return found + [view for view in views if view.entries or (found and view.name == SAID_AGAIN)]


def holding(snapshot: Snapshot, entry_id: str) -> str:
    return snapshot.placed.where.get(entry_id, NOT_ACTIVE)


def rendered(snapshot: Snapshot, name: str, layout: Layout, mask: Mask, most: int | None = None) -> list[Block]:
    if name not in snapshot.placed.documents:
        empty = say(("No rule had to be repeated after it was saved.", "muted"))
        return as_list(_viewed(snapshot, name), mask) or [empty]
    if syntax.is_opaque(snapshot.placed.documents[name]):
        warning = say(("This is not UTF-8 text, so its entries are not read. Save it as UTF-8.", "warning"))
        return [warning, gap(), *blocks.plain(mask((snapshot.content(name) or b"").decode(errors="replace")))]
    found: list[Block] = []
    for position, block in enumerate(snapshot.placed.documents[name][:most]):
        if entry := snapshot.entries.get(block.id):
            found += blocks.markdown(mask(entry.text), entry.id, entries.sign(entry), bar=False)
        elif block.role == "heading":
            found.append(say((mask(block.text), "heading")))
        elif block.role in ("link", "topic"):
            link = Link(index.linked_file(block, layout) or "", position)
            found += blocks.markdown(_LINK.sub(r"**\1**", mask(block.text), 1), link, ("→ ", "info"), bar=False)
        elif position == 0 and (description := _DESCRIPTION.search(block.raw)):
            found.append(say((mask(description[1]), "muted")))
        else:
            found += blocks.markdown(mask(block.raw)) if block.raw.strip() else [gap()]
    return found


def as_list(chosen: list[Entry], mask: Mask) -> list[Block]:
    found: list[Block] = []
    for entry in chosen:
        found += blocks.markdown(mask(entry.text), entry.id, entries.sign(entry), bar=False)
        remark = entries.repetition(entry) if entry.said_again else f"{entry.status} · {entry.topic}"
        found.append(say((remark, "muted"), item=entry.id, lead="  "))
    return found


def matching(snapshot: Snapshot, query: str, mask: Mask) -> list[Entry]:
    """Active entries first. A secret cannot be found by guessing at it."""
    words = query.casefold().split()

    def holds(text: str) -> bool:
        return all(word in text.casefold() for word in words)

    described = (
        (each, f"{each.text} {each.topic} {each.kind} {each.status} {each.id}") for each in snapshot.entries.values()
    )
    found = (entry for entry, text in described if holds(text) and holds(mask(text)))
    return sorted(found, key=lambda entry: entry.status != "active")


def budget(snapshot: Snapshot, layout: Layout, width: int) -> list[Block]:
    size, found = index.Size.of(snapshot.placed.documents.get(INDEX, [])), []
    for used, limit, unit in (
        (size.lines, index.LINE_LIMIT, "lines"),
        (size.characters, layout.character_limit, "chars"),
    ):
        style = "bad" if used > limit else "warning" if used > _NEARLY_FULL * limit else "good"
        figures = f" {brief(used)}/{brief(limit)}".rjust(9) + f" {unit}"
        found.append(say(gauge(used / limit, max(4, width - 15), style), figures, wrap=False))
    place = tail(with_tilde(layout.folder), width - len(layout.name) - 3) if layout.folder else "sent by hooks"
    return [*found, say(line(layout.name, (f" · {place}", "muted")), wrap=False)]


def _viewed(snapshot: Snapshot, name: str) -> list[Entry]:
    if name == SAID_AGAIN:
        repeated = (entry for entry in snapshot.entries.values() if entry.said_again)
        return sorted(repeated, key=lambda entry: -len(entry.said_again))
    return sorted((each for each in snapshot.entries.values() if each.status != "active"), key=lambda each: each.status)
