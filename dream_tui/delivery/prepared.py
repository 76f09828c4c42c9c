"""Write what the hooks read: the index and the entries, masked and already split into words."""

import zlib
from collections import Counter
from pathlib import Path
from typing import Any

from dream_tui import __version__, masking, settings
from dream_tui.delivery.hooks import context, files
from dream_tui.masking import Mask
from dream_tui.memory import recall
from dream_tui.memory.entry import INDEX, INDEX_TOPIC, Entry
from dream_tui.memory.markdown import index
from dream_tui.memory.markdown.placement import is_section
from dream_tui.memory.publish import claude_folder
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.text import count, headline

_WORDS = "prepared/words.json"
"""What the next change need not mask and split again. Hooks do not read it."""


def prepare(memory: Memory) -> None:
    """Call it under the write lock. A failure leaves no older text behind, and never fails the commit."""
    snapshot = memory.snapshots.head()
    store = memory.workspace.data
    try:
        columns = entries(memory, snapshot.active)
        files.save(str(store / _WORDS), {name: columns[name] for name in ("made_by", "keys", "words", "texts")})
        files.save(str(store / files.RECALL), {name: columns[name] for name in ("texts", "index", "expiries")})
        files.save(str(store / files.START), _start(memory, snapshot))
    except OSError as error:
        memory.notify(f"Hooks deliver no memory until {store / 'prepared'} can be written ({error.strerror}).")
        for name in (files.START, files.RECALL, _WORDS):
            (store / name).unlink(missing_ok=True)


def entries(memory: Memory, wanted: list[Entry]) -> dict[str, Any]:
    """As columns, which load faster than rows. Entries that were prepared before are not masked and split again."""
    made_by = f"{__version__} {masking.signature(memory.settings)}"
    known = _prepared_before(memory, made_by)
    mask = masking.masker(memory.settings)
    keys, texts, words = [], [], []
    for entry in wanted:
        key = _key(entry)
        text, its_words = known.get(key) or _masked_and_split(entry, mask)
        keys.append(key)
        texts.append(text)
        words.append(its_words)
    return {
        "made_by": made_by,
        "keys": keys,
        "texts": texts,
        "words": words,
        "index": recall.invert(words),
        "expiries": [int(entry.expiry or 0) for entry in wanted],
    }


def _key(entry: Entry) -> str:
    """It changes with the entry's topic or text."""
    checksum = zlib.crc32(f"{entry.topic}/{entry.text}".encode(errors="replace"))
    return f"{entry.id}{checksum:x}"


def _masked_and_split(entry: Entry, mask: Mask) -> tuple[str, str]:
    text = mask(entry.text)
    topic = "" if entry.topic == INDEX_TOPIC else entry.topic
    return text, recall.words(text.replace(masking.MASK, " "), topic)


def _prepared_before(memory: Memory, made_by: str) -> dict[str, tuple[str, str]]:
    """Masked text and words by key, unless another version or other mask settings made them."""
    stored = files.load(str(memory.workspace.data / _WORDS))
    if stored.get("made_by") != made_by:
        return {}
    rows = zip(stored.get("keys", ()), stored.get("texts", ()), stored.get("words", ()), strict=False)
    return {key: (text, words) for key, text, words in rows}


def _start(memory: Memory, snapshot: Snapshot) -> dict[str, Any]:
    mask = masking.masker(memory.settings)
    return {
        "index": _index(snapshot, mask),
        "topics": _topics(memory, snapshot, mask),
        "folder": str(_readable(memory, INDEX).parent),
        "published": memory.layout.folder,
        "is_claudes": _is_in_claudes_folder(memory),
        "notice": _review_notice(snapshot),
        "watched": {str(path): files.modified(str(path)) for path in _sources(memory, snapshot)},
    }


def _is_in_claudes_folder(memory: Memory) -> bool:
    if memory.layout.name == "claude":
        return True
    return memory.layout.folder == str(claude_folder.memory_folder(memory.workspace.path))


def _review_notice(snapshot: Snapshot) -> str:
    waiting = [entry for entry in snapshot.entries.values() if entry.awaits_review]
    if not waiting:
        return ""
    return f"dream-tui: {count(len(waiting), 'entry awaits', 'entries await')} your review. Run `dream review`."


def _index(snapshot: Snapshot, mask: Mask) -> list[tuple[int, str, str, float, list[int]]]:
    """Best first: each entry's place, heading, text, expiry, and the marks of its text as an agent would load it."""
    ranked_rows = {}
    heading = ""
    for place, block in enumerate(snapshot.placed.documents.get(INDEX, ())):
        if block.role == "heading":
            heading = "" if is_section(block) else headline(mask(block.text))
            continue
        entry = snapshot.entries.get(block.id)
        if entry and entry.status == "active":
            row = (place, heading, mask(entry.text), entry.expiry or 0, sorted(context.marks(entry.text)))
            ranked_rows[entry.id] = (entry.rank, row)
    return [row for _, row in sorted(ranked_rows.values())]


def _topics(memory: Memory, snapshot: Snapshot, mask: Mask) -> list[str]:
    """A line for each file with entries, the fullest first, with what the index says of it."""
    sizes: Counter[str] = Counter()
    for path, blocks in snapshot.placed.documents.items():
        if path != INDEX:
            sizes.update(path for block in blocks if block.role == "entry")
    hints = _hints(memory, snapshot)
    lines = []
    for path, size in sizes.most_common():
        hint = headline(mask(hints.get(path, "")), 200)
        about = hint or count(size, "entry", "entries")
        lines.append(f"{_readable(memory, path)} ({about})")
    return lines


def _hints(memory: Memory, snapshot: Snapshot) -> dict[str | None, str]:
    """By file, the words that follow its link in the index."""
    hints: dict[str | None, str] = {}
    for block in snapshot.placed.documents.get(INDEX, ()):
        if block.role == "link":
            after_link = block.text.partition(")")[2]
            hints[index.linked_file(block, memory.layout)] = after_link.strip(" *—–-:")
    return hints


def _readable(memory: Memory, path: str) -> Path:
    """Where an agent can open the file: the published copy if there is one."""
    published = memory.layout.place(path)
    if memory.layout.folder and published.is_file():
        return published
    return memory.repo.path / path


def _sources(memory: Memory, snapshot: Snapshot) -> list[Path]:
    """What others can change behind dream's back. A hook that finds one changed has the memory prepared again."""
    sources = [settings.file_of(None), settings.file_of(memory.workspace), memory.repo.dot_git / "refs" / "heads"]
    sources.append(Path(masking.__file__))  # An upgrade may mask more.
    sources += [memory.repo.path, *(memory.repo.path / path for path in snapshot.parsed)]
    if memory.layout.folder:
        sources += [Path(memory.layout.folder, memory.layout.link_prefix)]
        sources += map(memory.layout.place, {INDEX, *snapshot.parsed})
    return sources
