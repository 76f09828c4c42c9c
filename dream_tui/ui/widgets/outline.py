"""The prompts of a session, as its table of contents."""

from bisect import bisect_right
from typing import NamedTuple

from rich.text import Text

from dream_tui.actions.sessions import Session, SessionBrowser
from dream_tui.text import headline
from dream_tui.ui.render.lines import line
from dream_tui.ui.widgets.rows import Rows


class Heading(NamedTuple):
    key: int
    turn: str
    text: str


def headings(browser: SessionBrowser, session: Session, after: int) -> list[Heading]:
    return [Heading(turn.key, turn.id, headline(turn.text)) for turn in browser.turns(session, after, typed=True)]


class Outline(Rows[Heading]):
    def __init__(self, cited: dict[str, tuple[str, str]]) -> None:
        super().__init__("Your prompts", self._row, lambda heading: heading.key, id="outline")
        self._cited = cited

    def index_of(self, key: int) -> int:
        """Of the prompt that the turn with this key answers."""
        return max(0, bisect_right(self.items, key, key=lambda heading: heading.key) - 1)

    def _row(self, heading: Heading, _width: int) -> Text:
        standing, style = self._cited.get(heading.turn, ("", "muted"))
        return line(("◆ " if standing else "❯ ", style), heading.text)
