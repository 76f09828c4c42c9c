"""A session's turns as blocks, fetched a few at a time from either end."""

import time

from dream_tui import clock
from dream_tui.actions.sessions import END, Session, SessionBrowser, Turn
from dream_tui.sessions.transcript import IN_TRANSCRIPT_ONLY
from dream_tui.text import headline, one_line
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.render.lines import LinePart, joined

_PAGE = 24
_GLIMPSE = 44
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


def glimpses(browser: SessionBrowser, turns: list[Turn]) -> dict[str, str]:
    texts = browser.texts(turns)
    return {turn.id: _glimpse(texts[turn.key].strip()) for turn in turns}


def _glimpse(text: str) -> str:
    start, lines = headline(text, _GLIMPSE), text.count("\n") + 1
    if lines > 1:
        return f"{lines:,} lines · {start}"
    return start or "empty"


def _aside(turn: Turn) -> str:
    if turn.rewound:
        return "rewound"
    return "from an earlier session" if turn.inherited or turn.duplicate else ""


def _moment(turn: Turn) -> str:
    if not turn.time:
        return ""
    return clock.local(turn.time) if turn.kind == "human" else time.strftime("%H:%M", time.localtime(turn.time))


class Turns:
    def __init__(self, browser: SessionBrowser, session: Session) -> None:
        self.browser, self.session = browser, session
        self.unfolded: set[str] = set()
        self.cited: dict[str, tuple[str, str]] = {}
        """By turn, the standing of the entry that cites it, and its style."""
        self.glimpses: dict[str, str] = {}
        """By turn, the start of what is folded. It takes a read of the transcript, so it comes later."""
        self._edges = {-1: 0, 1: 0}

    def around(self, key: int) -> list[TextBlock]:
        """Start afresh at the turn with this key, or at the last one."""
        self._edges = {-1: key, 1: key - 1}
        if key != END:
            return self.more(1)
        last = next(self.browser.turns(self.session, END, backwards=True, limit=1), None)
        return self.around(last.key if last else 1)

    def more(self, direction: int) -> list[TextBlock]:
        found = list(self.browser.turns(self.session, self._edges[direction], backwards=direction < 0, limit=_PAGE))
        if found:
            self._edges[direction] = found[-1].key
        return [block for turn in found[::direction] for block in self.blocks(turn)]

    def text(self, turn: Turn) -> str:
        return self.browser.texts([turn])[turn.key]

    def blocks(self, turn: Turn) -> list[TextBlock]:
        standing, style = self.cited.get(turn.id, ("", ""))
        cited = (f"◆ {standing}", style) if standing else ""
        return self._foldable(turn, cited) if is_foldable(turn) else self._message(turn, cited)

    def _message(self, turn: Turn, cited: LinePart) -> list[TextBlock]:
        if turn.kind == "human":
            sign, bar, colour, name_style = "❯ ", "┃ ", "accent", "key"
        else:
            sign, bar, colour, name_style = "● ", "  ", "primary", "heading"
        aside = _aside(turn)
        if aside:
            colour = name_style = "muted"
        title = joined([(self._speaker(turn), name_style), (_moment(turn), "muted"), (aside, "warning"), cited])
        return [gap(), say(title, item=turn, lead=(sign, colour)), *blocks.markdown(turn.text, turn, (bar, colour))]

    def _speaker(self, turn: Turn) -> str:
        if turn.kind == "human":
            return "Script" if turn.scripted else "You"
        return "Daily log" if turn.kind == "note" else self.session.agent.title()

    def _foldable(self, turn: Turn, cited: LinePart) -> list[TextBlock]:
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
