"""What a model is shown before a window: the related entries, the notes seen once, and the patterns that it touches."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from dream_tui import clock
from dream_tui.dreaming.dreamers.prompts import indented
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.masking import Mask
from dream_tui.memory.entry import Entry, Evidence
from dream_tui.memory.store import Memory
from dream_tui.models.messages import Message, tokens
from dream_tui.patterns.coverage import Coverage
from dream_tui.patterns.pattern import Key, Pattern
from dream_tui.patterns.store import PatternStore
from dream_tui.text import count, headline

T = TypeVar("T")
LONGEST_ENTRY = 600
"""In characters. A model that has seen only part of an entry may not reword it."""
_ENTRIES, _NOTES, _PATTERNS = 1 / 8, 1 / 24, 1 / 4
"""Their shares of the room that a window has."""
_LEAST_FOR_ENTRIES = 1000
"""In tokens."""
_USUAL_PATTERNS = 0.1
"""Their tokens, for each token of turns."""
_TOKENS_AROUND_ENTRY = 6
_SAMPLES = 4
_SAMPLE = 200
_PATTERN = 400
_KINDS = {"demand": "said", "trap": "failed", "routine": "steps asked for"}


class Counted(NamedTuple):
    pattern: Pattern
    evidence: tuple[Evidence, ...]


@dataclass
class Briefing:
    """Each thing by the label under which the model sees it."""

    entries: dict[str, Entry] = field(default_factory=dict)
    notes: dict[str, Entry] = field(default_factory=dict)
    patterns: dict[str, Counted] = field(default_factory=dict)

    @property
    def ids(self) -> frozenset[str]:
        return frozenset(each.id for each in (*self.entries.values(), *self.notes.values()))

    def messages(self, mask: Mask) -> list[Message]:
        """An exchange of their own, so that no line of them is taken for a turn."""
        lists = {
            "Entries": [f"{label} {_entry_line(entry, mask)}" for label, entry in self.entries.items()],
            "Notes": [f"{label} {_entry_line(note, mask)}" for label, note in self.notes.items()],
            "Patterns": [f"{label} {_pattern_lines(each)}" for label, each in self.patterns.items()],
        }
        shown = "\n\n".join("\n".join([f"{title}:", *lines]) for title, lines in lists.items() if lines)
        if not shown:
            return []
        return [{"role": "user", "content": shown}, {"role": "assistant", "content": "Now the sessions, please."}]


@dataclass
class Briefer:
    """A pattern goes with the first window that touches it and has room, so a dream asks about it once."""

    memory: Memory
    store: PatternStore
    instructions: str
    mask: Mask
    room: int
    """In tokens, for a window's turns."""
    due: set[str]
    """The sessions that no model has read to their end."""
    again: bool = False
    """Also ask about the patterns that a model has turned down."""
    _handed_out: set[Key] = field(default_factory=set)

    def look_again(self) -> None:
        """Before each batch, since the last one changed the memory."""
        everything = [entry for entry in self.memory.snapshot().entries.values() if not entry.is_guess]
        self._entries = _Shelf(sorted(_latest_wordings(everything), key=lambda each: each.rank))
        self._notes = _Shelf(sorted(self.store.notes(), key=lambda note: -note.last_said))
        coverage = Coverage(self.store, everything, self.memory.graveyard(), self.instructions)
        patterns = {each.key: each for each in (*self.store.proposals(), *self.store.patterns())}.values()
        unasked = patterns if self.again else self.store.not_set_aside(patterns)
        self._open = [(each, set(self.store.sessions_of(each.key))) for each in unasked if coverage.is_open(each)]

    def has_patterns(self) -> bool:
        self.look_again()
        return any(True for _ in self._touched_by([]))

    def brief(self, window: Window) -> Briefing:
        patterns = _fitting(self.room * _PATTERNS, self._touched_by(window), _pattern_lines)
        self._handed_out.update(each.pattern.key for each in patterns)
        said = [each.shown for each in window if each.turn.kind != "assistant"]
        matter = " ".join([*said, *(each.pattern.text for each in patterns)])
        room_for_entries = _room_for_entries(sum(tokens(each.shown) for each in window), self.room)
        entries = _fitting(room_for_entries, self._entries.related_first(matter), self._line)
        notes = _fitting(self.room * _NOTES, self._notes.related_first(matter), self._line)
        return Briefing(numbered("E", entries), numbered("S", notes), numbered("P", patterns))

    def take_back(self, briefing: Briefing) -> None:
        """The model gave no answer, so another window may have its patterns."""
        self._handed_out.difference_update(each.pattern.key for each in briefing.patterns.values())

    def _touched_by(self, window: Window) -> Iterable[Counted]:
        """Then those that no window will touch, since they found no room before or are older than the counting."""
        sessions = {each.session.id for each in window}
        touched = [pattern for pattern, its_sessions in self._open if not sessions.isdisjoint(its_sessions)]
        left_over = [pattern for pattern, its_sessions in self._open if its_sessions.isdisjoint(self.due | sessions)]
        unasked = (pattern for pattern in touched + left_over if pattern.key not in self._handed_out)
        return (Counted(pattern, self.store.evidence_for(pattern)) for pattern in unasked)

    def _line(self, entry: Entry) -> str:
        return _entry_line(entry, self.mask)


def _room_for_entries(turns: int, room: int) -> float:
    """It goes by the tokens of the turns, so that a few new turns cost the same whatever the memory's size."""
    return min(room * _ENTRIES, max(_LEAST_FOR_ENTRIES, turns / 2))


def _fitting(room: float, things: Iterable[T], text_of: Callable[[T], str]) -> list[T]:
    fitting = []
    for thing in things:
        room -= tokens(text_of(thing)) + 2
        if room < 0:
            break
        fitting.append(thing)
    return fitting


class _Shelf:
    def __init__(self, entries: list[Entry]) -> None:
        self._entries, self._neighbours = entries, Neighbours(entries)

    def related_first(self, text: str) -> Iterable[Entry]:
        related = self._neighbours.nearest(text, len(self._entries))
        return {entry.id: entry for entry in (*related, *self._entries)}.values()


def _latest_wordings(entries: list[Entry]) -> list[Entry]:
    """A new wording that awaits review stands for its entry. Shown both, a model would revise each in its own way."""
    live = [entry for entry in entries if entry.is_live]
    proposals = {each.id: each.proposal for each in live if each.proposal and each.origin == "learned"}
    hidden: set[str] = set()
    for entry_id, proposal in proposals.items():
        hidden.update([entry_id] if proposal.action == "retire" else proposal.targets)
    return [entry for entry in live if entry.id not in hidden]


def likely_tokens(entries: Iterable[Entry], turns: int, room: int) -> int:
    """Of the briefing for a window of `turns` tokens. Patterns are not counted before a dream, so they are guessed."""
    of_entries = sum(tokens(entry.text[:LONGEST_ENTRY]) + _TOKENS_AROUND_ENTRY for entry in entries)
    return round(min(of_entries, _room_for_entries(turns, room)) + turns * _USUAL_PATTERNS)


def numbered(letter: str, things: Iterable[T]) -> dict[str, T]:
    return {f"{letter}{number}": thing for number, thing in enumerate(things, 1)}


def _entry_line(entry: Entry, mask: Mask) -> str:
    return f"({headline(mask(entry.topic), 40)}) {headline(mask(entry.text), LONGEST_ENTRY)}"


def _pattern_lines(counted: Counted) -> str:
    pattern, text = counted.pattern, headline(counted.pattern.text, _PATTERN)
    quotes = dict.fromkeys(headline(each.quote, _SAMPLE) for each in reversed(counted.evidence))
    others = [quote for quote in quotes if quote.casefold().rstrip("….?") not in text.casefold()]
    samples = others[: 1 if pattern.kind == "trap" else _SAMPLES]
    counts = f"{_KINDS[pattern.kind]} in {count(pattern.sessions, 'session')}, last on {clock.day(pattern.last)}"
    return "\n".join([f"({counts}) {text}", *(indented(f"- {sample}") for sample in samples)])
