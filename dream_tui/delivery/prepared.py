"""Write what the hooks read: the index and the entries, masked and already split into words."""

import zlib
from collections import Counter
from pathlib import Path
from typing import Any

from dream_tui import __version__, masking, settings
from dream_tui.delivery.hooks import context, files
from dream_tui.masking import Mask
from dream_tui.memory import recall
from dream_tui.memory.entry import AWAITING_REVIEW, INDEX, INDEX_TOPIC, Entry
from dream_tui.memory.markdown import index
from dream_tui.memory.markdown.placement import is_section
from dream_tui.memory.publish import claude_folder
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.text import count, headline

_WORDS = "prepared/words.json"
_COLUMNS = ("keys", "texts", "words")


def prepare(memory: Memory) -> None:
    """Call it under the write lock. A failure leaves no older text behind, and never fails the commit."""
    snapshot, store = memory.snapshots.head(), memory.workspace.data
    try:
        columns = entries(memory, snapshot.active)
        files.save(
            str(store / _WORDS),
            {name: columns.pop(name) for name in ("made_by", "keys", "words")} | {"texts": columns["texts"]},
        )
        files.save(str(store / files.RECALL), columns)
        files.save(str(store / files.START), _start(memory, snapshot))
    except OSError as error:
        memory.notify(f"Hooks deliver no memory until {store / 'prepared'} can be written ({error.strerror}).")
        for name in (files.START, files.RECALL, _WORDS):
            (store / name).unlink(missing_ok=True)


def entries(memory: Memory, wanted: list[Entry]) -> dict[str, Any]:
    """As columns, which load faster than rows. Entries that were prepared before are not masked and split again."""
    made_by = f"{__version__} {masking.signature(memory.settings)}"
    before = files.load(str(memory.workspace.data / _WORDS))
    columns = [before.get(name, ()) for name in _COLUMNS] if before.get("made_by") == made_by else []
    known = {row[0]: row for row in zip(*columns, strict=False)}
    mask, rows = masking.masker(memory.settings), []
    for entry in wanted:
        key = f"{entry.id}{zlib.crc32(f'{entry.topic}/{entry.text}'.encode(errors='replace')):x}"
        if key not in known:
            text = mask(entry.text)
            topic = "" if entry.topic == INDEX_TOPIC else entry.topic
            known[key] = (key, text, recall.words(text.replace(masking.MASK, " "), topic))
        rows.append(known[key])
    found: dict[str, Any] = {name: [row[number] for row in rows] for number, name in enumerate(_COLUMNS)}
    return found | {
        "made_by": made_by,
        "index": recall.invert(found["words"]),
        "expiries": [int(entry.expiry or 0) for entry in wanted],
    }


def _start(memory: Memory, snapshot: Snapshot) -> dict[str, Any]:
    mask, layout = masking.masker(memory.settings), memory.layout
    waiting = sum(entry.status in AWAITING_REVIEW for entry in snapshot.entries.values())
    notice = f"dream-tui: {count(waiting, 'entry awaits', 'entries await')} your review. Run `dream review`."
    return {
        "index": _index(snapshot, mask),
        "topics": _topics(memory, snapshot, mask),
        "folder": str(_readable(memory, INDEX).parent),
        "published": layout.folder,
        "is_claudes": layout.name == "claude"
        or layout.folder == str(claude_folder.memory_folder(memory.workspace.path)),
        "notice": notice if waiting else "",
        "watched": {str(path): files.modified(str(path)) for path in _sources(memory, snapshot)},
    }


def _index(snapshot: Snapshot, mask: Mask) -> list[tuple[int, str, str, float, list[int]]]:
    """Best first: each entry's place, heading, text, expiry, and the marks of its text as an agent would load it."""
    found, heading = {}, ""
    for place, block in enumerate(snapshot.placed.documents.get(INDEX, ())):
        if block.role == "heading":
            heading = "" if is_section(block) else headline(mask(block.text))
        elif (entry := snapshot.entries.get(block.id)) and entry.status == "active":
            row = (place, heading, mask(entry.text), entry.expiry or 0, sorted(context.marks(entry.text)))
            found[entry.id] = (entry.rank, row)
    return [row for _, row in sorted(found.values())]


def _topics(memory: Memory, snapshot: Snapshot, mask: Mask) -> list[str]:
    """A line for each file with entries, the fullest first, with what the index says of it."""
    documents = snapshot.placed.documents
    sizes = Counter(path for path, blocks in documents.items() for block in blocks if block.role == "entry")
    links = (block for block in documents.get(INDEX, ()) if block.role == "link")
    hints = {index.linked_file(block, memory.layout): block.text.partition(")")[2].strip(" *—–-:") for block in links}
    return [
        f"{_readable(memory, path)} ({headline(mask(hints.get(path, '')), 200) or count(size, 'entry', 'entries')})"
        for path, size in sizes.most_common()
        if path != INDEX
    ]


def _readable(memory: Memory, path: str) -> Path:
    published = memory.layout.place(path)
    return published if memory.layout.folder and published.is_file() else memory.repo.path / path


def _sources(memory: Memory, snapshot: Snapshot) -> list[Path]:
    """What others can change behind dream's back. A hook that finds one changed has the memory prepared again."""
    sources = [settings.file_of(None), settings.file_of(memory.workspace), memory.repo.dot_git / "refs" / "heads"]
    sources += [memory.repo.path, *(memory.repo.path / path for path in snapshot.parsed)]
    if memory.layout.folder:
        sources += [Path(memory.layout.folder, memory.layout.link_prefix)]
        sources += map(memory.layout.place, {INDEX, *snapshot.parsed})
    return sources
