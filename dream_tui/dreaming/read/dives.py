"""Show a model more when it asks: a range of turns, a search, or a topic."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from dream_tui.dreaming.dreamers.prompts import indented
from dream_tui.dreaming.read.purged import without_purged
from dream_tui.dreaming.read.windows import Window, render
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.tombstones import Spans
from dream_tui.sessions.catalog.queries import Catalog, Session, Turn
from dream_tui.sessions.digest import excerpt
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
            wanted = target.strip().lower().removesuffix(".md")
            texts = [f"- {entry.text}" for entry in self.snapshot.active if entry.topic.lower() == wanted]
            return indented(self.catalog.mask("\n".join(texts))[: self.room]) or "There is no such topic."
        found = self._search(target) if kind == "search" else self._range(target, window)
        found = [(session, turn) for session, turn in found if turn.kind not in ("context", "thinking")]
        found = [(session, turn) for session, turn in found if not (turn.rewound or turn.duplicate)]
        if not found:
            return "Nothing was found."
        texts_by_key, share = self.catalog.texts(turn for _, turn in found), self.room // len(found)
        shown = []
        for session, turn in found:
            each = without_purged(excerpt(session, turn, texts_by_key[turn.key], []), self.purged)
            whole = each.shown if turn.kind == "human" else each.source
            shown.append(replace(each, shown=shorten(whole, share)))
        window += shown
        return render(shown, len(window) - len(shown) + 1)

    def _search(self, query: str) -> list[tuple[Session, Turn]]:
        hits = search(self.catalog, query, self.workspace, _MOST_HITS * 3)
        return [(hit.session, hit.turn) for hit in hits if self.allowed(hit.session)][:_MOST_HITS]

    def _range(self, target: str, window: Window) -> list[tuple[Session, Turn]]:
        numbers = [int(number) for number in re.findall(r"\d{1,6}", target)]
        if not numbers or not 1 <= min(numbers) <= len(window):
            return []
        first, following = window[min(numbers) - 1], window[max(numbers) :][:1]
        turns = self.catalog.turns(first.session, first.turn.key - 1, limit=_MOST_TURNS)
        end = following[0].turn.key if following and following[0].session == first.session else float("inf")
        return [(first.session, turn) for turn in turns if turn.key < end or turn.key == first.turn.key]
