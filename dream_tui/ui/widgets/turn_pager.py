"""A pager over a session's turns, which goes anywhere without reading what lies between."""

from collections.abc import Callable, Iterable

from textual.strip import Strip
from textual.timer import Timer

from dream_tui.actions.sessions import END, Turn
from dream_tui.sessions.transcript import IN_TRANSCRIPT_ONLY
from dream_tui.ui.render.blocks import advice
from dream_tui.ui.render.turns import Turns
from dream_tui.ui.widgets.pager import Pager

_LINGER = 0.15
_EMPTY = advice("This session has no turns.", ("Esc", "Go back"))


class TurnPager(Pager):
    def __init__(self, turns: Turns, want_glimpses: Callable[[list[Turn]], None]) -> None:
        """`want_glimpses` is told of folded turns once the view has rested near them."""
        super().__init__(id="turns")
        self._turns, self._want_glimpses = turns, want_glimpses
        self._resting: Timer | None = None

    def land(self, turn: Turn, unfold: bool = True) -> None:
        if unfold:
            self._turns.unfolded.add(turn.id)
        self.show(self._turns.around(turn.key), self._turns.more)
        self.reveal(turn)

    def action_edge(self, direction: int) -> None:
        found = self._turns.around(END if direction > 0 else 1)
        self.following = direction > 0
        self.show(found or _EMPTY, self._turns.more)
        self.select(next((block.item for block in found[::-direction] if block.item), None))

    def redo(self, turns: Iterable[Turn]) -> None:
        """Draw these anew, as far as they are still here."""
        self.replace({turn: [block for block in self._turns.blocks(turn) if block.item] for turn in turns})

    def visible_lines(self) -> list[tuple[Strip, bool]]:
        lines = super().visible_lines()
        if self._resting:
            self._resting.stop()
        if self._unglimpsed():
            self._resting = self.set_timer(_LINGER, lambda: self._want_glimpses(self._unglimpsed()))
        return lines

    def _unglimpsed(self) -> list[Turn]:
        folded = (each for each in self.items_near() if isinstance(each, Turn) and each.kind in IN_TRANSCRIPT_ONLY)
        return [turn for turn in folded if turn.id not in self._turns.glimpses]
