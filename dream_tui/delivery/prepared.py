"""Write what the hooks read: the index and the passages, masked and already split into words."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import Any

from dream_tui import __version__, masking, settings
from dream_tui.delivery.hooks import context, files, personal
from dream_tui.delivery.traps import guards, preparation
from dream_tui.masking import Mask
from dream_tui.memory import excerpts, recall
from dream_tui.memory.entry import INDEX, INDEX_TOPIC
from dream_tui.memory.excerpts import Excerpt
from dream_tui.memory.markdown import index
from dream_tui.memory.publish import claude_folder
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.text import count, headline, one_line
from dream_tui.workspace import Workspace

Withheld = list[tuple[int, str]]
"""The personal passages that a project's sessions do not get: the mark of each, and why."""
_WORDS = "prepared/words.json"
"""What the next change need not mask and split again. Hooks do not read it."""
_LONGEST_RECALLED = 2400
_OPENING_KEPT = 500
_LAST_RANK = (True, 1)
_BEFORE_HINT = re.compile(r"\A(\*\*)?\[[^\]]*\]\([^)]*\)(?(1)(?:\*\*)?)[\s—–:-]*")
_LINK_TARGET = re.compile(r"\]\([^)]*\)")


def prepare(memory: Memory, withheld: Withheld) -> None:
    """Call it under the write lock. A failure leaves no older text behind, and never fails the commit."""
    snapshot = memory.snapshots.head()
    store = memory.workspace.data
    shared = {"withheld": withheld}
    try:
        passages = excerpts.of_all(snapshot.placed.documents)
        splitter = _Splitter(memory)
        columns = _for_recall(memory, snapshot, passages, splitter)
        files.save(str(store / files.RECALL), columns | shared)
        preparation.prepare(memory, snapshot, passages, columns)
        files.save(str(store / _WORDS), {"made_by": splitter.made_by, "split": splitter.used})
        files.save(str(store / files.START), for_start(memory, snapshot, passages) | shared)
    except OSError as error:
        memory.notify(f"Hooks deliver no memory until {store / 'prepared'} can be written ({error.strerror}).")
        for name in (files.START, files.RECALL, files.TRAPS, _WORDS):
            (store / name).unlink(missing_ok=True)


def for_recall(memory: Memory, snapshot: Snapshot, passages: list[Excerpt]) -> dict[str, Any]:
    """As columns, which load faster than rows. `passages` are all of the snapshot's."""
    return _for_recall(memory, snapshot, passages, _Splitter(memory))


def heading_of(passage: Excerpt, is_personal: bool) -> str:
    """As hooks give it, before masking."""
    headings = (personal.HEADING, *passage.headings) if is_personal else passage.headings
    return one_line(" › ".join(headings))


def personal_mark(snapshot: Snapshot, entry_id: str, mask: Mask) -> int:
    """Of the passage that holds this entry of the personal memory."""
    (passage,) = excerpts.holding(snapshot.placed.documents, snapshot.placed.where, [entry_id])
    return context.given_mark(mask(heading_of(passage, is_personal=True)), mask(passage.text))


class _Splitter:
    """Masks a text and splits it into words, unless this version did that before under the same mask settings."""

    def __init__(self, memory: Memory) -> None:
        self.made_by = f"{__version__} {masking.signature(memory.settings)}"
        self.used: dict[str, tuple[str, str]] = {}
        self._mask = masking.masker(memory.settings)
        stored = files.load(str(memory.workspace.data / _WORDS))
        self._earlier = stored["split"] if stored.get("made_by") == self.made_by else {}

    def __call__(self, text: str) -> tuple[str, str]:
        if not text:
            return "", ""
        key = blake2b(text.encode(errors="replace"), digest_size=8).hexdigest()
        if key not in self.used:
            self.used[key] = self._earlier.get(key) or self._split(text)
        return self.used[key]

    def _split(self, text: str) -> tuple[str, str]:
        masked = self._mask(text)
        return masked, recall.words(masked.replace(masking.MASK, " "))


def _for_recall(memory: Memory, snapshot: Snapshot, passages: list[Excerpt], split: _Splitter) -> dict[str, Any]:
    documents = snapshot.placed.documents
    titles = {path: excerpts.title_of(blocks) for path, blocks in documents.items()}
    headings, texts, words = [], [], []
    positions = defaultdict(list)
    for position, passage in enumerate(passages):
        text, its_words = split(passage.text)
        headings.append(split(heading_of(passage, memory.workspace.is_personal))[0])
        texts.append(text if len(text) <= _LONGEST_RECALLED else _abridged(text, _readable(memory, passage.path)))
        _, subject = split(_subject(snapshot, passage, titles[passage.path]))
        words.append(f"{its_words} {subject}")
        positions[passage.path].append(position)
    links = _links(memory, snapshot)
    notes = []
    for path, found in positions.items():
        hints = [_LINK_TARGET.sub("]", line) for line in links[path]]
        _, label = split("\n".join([excerpts.label_of(path, documents[path]), *hints]))
        notes.append(recall.Note(label, found[0], found[-1] + 1))
    expiries = [int(_expiry(snapshot, passage)) for passage in passages]
    return {"headings": headings, "texts": texts, "index": recall.invert(words, notes), "expiries": expiries}


def _subject(snapshot: Snapshot, passage: Excerpt, title: str) -> str:
    """Its headings, or the topic that dream filed it under. A title counts with the note's label instead."""
    learned = [entry.topic for key in passage.entry_ids if (entry := snapshot.entries[key]).origin != "hand"]
    return " ".join(each for each in (*passage.headings, *learned) if each not in (title, INDEX_TOPIC))


def _abridged(text: str, file: Path) -> str:
    """A passage that could never fit is given by its opening lines, before any code, and by its file."""
    if "\n" not in text:
        return text
    before_code = re.split(r"(?m)^\s*(?:```|~~~)", text, maxsplit=1)[0]
    opening = f"{before_code}\n"[:_OPENING_KEPT].rpartition("\n")[0].rstrip()
    return f"{opening}\n(This passage is too long to give here. Read it in {file}.)".lstrip()


def _expiry(snapshot: Snapshot, passage: Excerpt) -> float:
    """Zero, for never, if any of its entries never expires."""
    return min((snapshot.entries[key].expiry or 0 for key in passage.entry_ids), default=0)


def for_start(memory: Memory, snapshot: Snapshot, passages: list[Excerpt]) -> dict[str, Any]:
    mask = masking.masker(memory.settings)
    return {
        "index": _index(memory, snapshot, passages, mask),
        "topics": _topics(memory, snapshot, passages, mask),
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
    return f"dream-tui: {count(len(waiting), 'entry needs', 'entries need')} your review. Run `dream review`."


def _index(
    memory: Memory, snapshot: Snapshot, passages: list[Excerpt], mask: Mask
) -> list[tuple[int, str, str, float, list[int]]]:
    """Best first: each passage's place, heading, text, expiry, and the marks of its text as an agent would load it."""
    ranked = []
    for place, as_loaded, passage in _in_index(snapshot, passages):
        rank = min((snapshot.entries[key].rank for key in passage.entry_ids), default=_LAST_RANK)
        shown = (mask(heading_of(passage, memory.workspace.is_personal)), mask(passage.text))
        ranked.append((rank, place, (*shown, _expiry(snapshot, passage), sorted(context.marks(as_loaded)))))
    # The items of a long list share the place of their lead-in's copy, so places are counted anew.
    in_place = sorted(ranked, key=lambda each: each[1])
    numbered = sorted((rank, number, row) for number, (rank, _, row) in enumerate(in_place))
    return [(number, *row) for _, number, row in numbered]


def _in_index(snapshot: Snapshot, passages: list[Excerpt]) -> Iterator[tuple[int, str, Excerpt]]:
    """The passages that stand in the index or have a copy there, each with its place and its text there."""
    blocks = snapshot.placed.documents.get(INDEX, [])
    copies = {block.id: place for place, block in enumerate(blocks) if block.role == "rule"}
    for passage in passages:
        if passage.path == INDEX:
            yield passage.position, passage.text, passage
        elif places := [copies[key] for key in passage.entry_ids if key in copies]:
            yield places[0], "".join(blocks[place].raw for place in places), passage


def _topics(memory: Memory, snapshot: Snapshot, passages: list[Excerpt], mask: Mask) -> list[str]:
    """A line for each file with a passage, the fullest first, with what the index says of it."""
    sizes = Counter(path for path in snapshot.placed.where.values() if path != INDEX)
    sizes.update({passage.path: 0 for passage in passages if passage.path != INDEX})
    links = _links(memory, snapshot)
    lines = []
    for path, size in sizes.most_common():
        hint = _BEFORE_HINT.sub("", links[path][-1]) if links[path] else ""
        about = headline(mask(hint), 200) or count(size, "entry", "entries")
        lines.append(f"{_readable(memory, path)} ({about})")
    return lines


def _links(memory: Memory, snapshot: Snapshot) -> defaultdict[str | None, list[str]]:
    """By file, the index lines that someone wrote to lead to it."""
    links = defaultdict(list)
    for block in snapshot.placed.documents.get(INDEX, ()):
        if block.role == "link":
            links[index.linked_file(block, memory.layout)].append(block.text)
    return links


def _readable(memory: Memory, path: str) -> Path:
    """Where an agent can open the file: the published copy if there is one."""
    published = memory.layout.place(path)
    if memory.layout.folder and published.is_file():
        return published
    return memory.repo.path / path


def _sources(memory: Memory, snapshot: Snapshot) -> list[Path]:
    """What others can change behind dream's back. A hook that finds one changed has the memory prepared again."""
    sources = [settings.file_of(None), settings.file_of(memory.workspace), memory.repo.dot_git / "refs" / "heads"]
    sources.append(guards.file_of(memory.workspace))
    sources.append(Path(masking.__file__))  # An upgrade may mask more.
    sources.append(Workspace.personal().data / "repo/.git/refs/heads")  # Its new entries may have to give way.
    sources += [memory.repo.path, *(memory.repo.path / path for path in snapshot.parsed)]
    if memory.layout.folder:
        sources += [Path(memory.layout.folder, memory.layout.link_prefix)]
        sources += map(memory.layout.place, {INDEX, *snapshot.parsed})
    return sources
