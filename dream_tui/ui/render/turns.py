"""A session's turns as blocks, fetched a few at a time from either end."""

import time
from collections.abc import Callable

from dream_tui import clock
from dream_tui.sessions.catalog.queries import Catalog, Session, Turn
from dream_tui.sessions.transcript import IN_TRANSCRIPT_ONLY
from dream_tui.text import headline, one_line
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import Block, gap, say
from dream_tui.ui.render.lines import Part, joined

END = 1 << 62
_PAGE = 24
_SEARCHED = 200
_GLIMPSE = 44
_SMALL_ARCHIVE = 2_000_000
_FOLDED = {"thinking": "thinking", "result": "output", "context": "injected context"}


SIGNS = {
    "❯": "You",
    "●": "The agent",
    "$": "A tool call",
    "▸": "Folded output, thinking or injected context",
    "◆": "An entry cites this turn",
}


def is_foldable(turn: Turn) -> bool:
    return turn.kind == "call" or turn.kind in IN_TRANSCRIPT_ONLY


def next_match(
    catalog: Catalog, session: Session, start: int, direction: int, words: list[str], wanted: Callable[[], bool]
) -> Turn | None:
    """The first turn beyond `start` that holds one of the casefolded words, for as long as it is `wanted`."""
    for after in start, (0 if direction > 0 else END):  # The second round goes on from the other end.
        while wanted() and (batch := list(catalog.turns(session, after, backwards=direction < 0, limit=_SEARCHED))):
            texts = catalog.texts(batch)
            for turn in batch:
                if any(word in texts[turn.key].casefold() for word in words):
                    return turn
            after = batch[-1].key
    return None


def quick_to_glimpse(catalog: Catalog, session: Session) -> bool:
    """A compressed transcript is read from its start for every look."""
    packed = (file for file in catalog.files(session) if file.suffix != ".jsonl" and file.is_file())
    return sum(file.stat().st_size for file in packed) < _SMALL_ARCHIVE


def glimpses(catalog: Catalog, turns: list[Turn]) -> dict[str, str]:
    texts, found = catalog.texts(turns), {}
    for turn in turns:
        text = texts[turn.key].strip()
        lines = text.count("\n") + 1
        found[turn.id] = (f"{lines:,} lines · " * (lines > 1) + headline(text, _GLIMPSE)) or "empty"
    return found


class Turns:
    def __init__(self, catalog: Catalog, session: Session) -> None:
        self.catalog, self.session = catalog, session
        self.unfolded: set[str] = set()
        self.cited: set[str] = set()
        self.glimpses: dict[str, str] = {}
        """By turn, the start of what is folded. It takes a read of the transcript, so it comes later."""
        self._edges = {-1: 0, 1: 0}

    def around(self, key: int) -> list[Block]:
        """Start afresh at the turn with this key, or at the last one."""
        self._edges = {-1: key, 1: key - 1}
        if key != END:
            return self.more(1)
        last = next(self.catalog.turns(self.session, END, backwards=True, limit=1), None)
        return self.around(last.key if last else 1)

    def more(self, direction: int) -> list[Block]:
        found = list(self.catalog.turns(self.session, self._edges[direction], backwards=direction < 0, limit=_PAGE))
        if found:
            self._edges[direction] = found[-1].key
        return [block for turn in found[::direction] for block in self.blocks(turn)]

    def text(self, turn: Turn) -> str:
        return self.catalog.texts([turn])[turn.key]

    def blocks(self, turn: Turn) -> list[Block]:
        cited: Part = ("◆ in memory" * (turn.id in self.cited), "good")
        if is_foldable(turn):
            return self._foldable(turn, cited)
        aside = "rewound" if turn.rewound else "from an earlier session" * (turn.inherited or turn.duplicate)
        human = turn.kind == "human"
        name = ("Script" if turn.scripted else "You") if human else self.session.agent.title()
        name = "Daily log" if turn.kind == "note" else name
        colour = "muted" if aside else "accent" if human else "primary"
        moment = clock.local(turn.time) if human else time.strftime("%H:%M", time.localtime(turn.time))
        bold = (name, "key" if colour == "accent" else "heading" if colour == "primary" else "muted")
        title = joined([bold, (moment * bool(turn.time), "muted"), (aside, "warning"), cited])
        return [
            gap(),
            say(title, item=turn, lead=("❯ " if human else "● ", colour)),
            *blocks.markdown(turn.text, turn, ("┃ " if human else "  ", colour)),
        ]

    def _foldable(self, turn: Turn, cited: Part) -> list[Block]:
        unfolded = turn.id in self.unfolded
        if turn.kind == "call":
            tool, _, argument = turn.text.partition(": ")
            title = joined([(tool, "info"), cited, (argument if unfolded else one_line(argument), "muted")], " ")
            return [say(title, item=turn, lead=("  $ ", "info"), wrap=unfolded)]
        label = ("✗ failed", "bad") if turn.failed else (_FOLDED[turn.kind], "muted")
        indent = "    " if turn.kind == "result" else "  "
        title = joined([label, cited, ("" if unfolded else self.glimpses.get(turn.id, ""), "muted")])
        fold = say(title, item=turn, lead=(f"{indent}{'▾' if unfolded else '▸'} ", "muted"), wrap=False)
        if not unfolded:
            return [fold]
        style = "italic" if turn.kind == "thinking" else ""
        return [fold, *blocks.plain(self.text(turn).rstrip() or "(empty)", style, turn, (f"{indent}┊ ", "border"))]
