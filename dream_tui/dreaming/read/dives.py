"""Show a model more when it asks: a range of turns, a search, or a topic."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from dream_tui.dreaming.dreamers.prompts import indented
from dream_tui.dreaming.read.purged import without_purged
from dream_tui.dreaming.read.windows import Window, render
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.tombstones import Spans
from dream_tui.sessions.catalog.queries import Catalog, Session, Turn
from dream_tui.sessions.digest import Excerpt, excerpt
from dream_tui.sessions.search import search
from dream_tui.text import shorten
from dream_tui.workspace import Workspace

_MOST_TURNS = 30
_MOST_HITS = 8


@dataclass
class Diver:
    catalog: Catalog
    workspace: Workspace
    snapshot: Snapshot
    allowed: Callable[[Session], bool]
    purged: Spans
    room: int
    """In characters, for one answer."""

    def answer(self, kind: str, target: str, window: Window) -> str:
        """Turns that it shows are added to `window`, so that findings can cite them."""
        if kind == "topic":
            return self._topic(target)
        found = self._search(target) if kind == "search" else self._range(target, window)
        shown = self._excerpts([(session, turn) for session, turn in found if _may_show(turn)])
        if not shown:
            return "Nothing was found."
        first_number = len(window) + 1
        window += shown
        return render(shown, first_number)

    def _topic(self, name: str) -> str:
        wanted = name.strip().lower().removesuffix(".md")
        texts = [f"- {entry.text}" for entry in self.snapshot.active if entry.topic.lower() == wanted]
        masked = self.catalog.mask("\n".join(texts))
        return indented(masked[: self.room]) or "There is no such topic."

    def _excerpts(self, found: list[tuple[Session, Turn]]) -> list[Excerpt]:
        """Each gets an equal share of the room."""
        texts = self.catalog.texts(turn for _, turn in found)
        excerpts = []
        for session, turn in found:
            each = without_purged(excerpt(session, turn, texts[turn.key], []), self.purged)
            whole = each.shown if turn.kind == "human" else each.source
            excerpts.append(replace(each, shown=shorten(whole, self.room // len(found))))
        return excerpts

    def _search(self, query: str) -> list[tuple[Session, Turn]]:
        hits = search(self.catalog, query, self.workspace, _MOST_HITS * 3)
        return [(hit.session, hit.turn) for hit in hits if self.allowed(hit.session)][:_MOST_HITS]

    def _range(self, target: str, window: Window) -> list[tuple[Session, Turn]]:
        numbers = [int(number) for number in re.findall(r"\d{1,6}", target)]
        if not numbers or not 1 <= min(numbers) <= len(window):
            return []
        first = window[min(numbers) - 1]
        turns: Iterable[Turn] = self.catalog.turns(first.session, first.turn.key - 1, limit=_MOST_TURNS)
        following = window[max(numbers)] if max(numbers) < len(window) else None
        if following and following.session == first.session:
            end = max(following.turn.key, first.turn.key + 1)
            turns = [turn for turn in turns if turn.key < end]
        return [(first.session, turn) for turn in turns]


def _may_show(turn: Turn) -> bool:
    return turn.kind not in ("context", "thinking") and not turn.rewound and not turn.duplicate
