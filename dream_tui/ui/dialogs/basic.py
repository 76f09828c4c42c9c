"""Questions that lie over a page. Esc answers each with None."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.screen import ModalScreen
from textual.widgets import Input, Static

from dream_tui.text import one_line
from dream_tui.ui import keys
from dream_tui.ui.keys import key
from dream_tui.ui.render.blocks import TextBlock
from dream_tui.ui.view import View
from dream_tui.ui.widgets.bars import Bar
from dream_tui.ui.widgets.pager import Pager

T = TypeVar("T")
YES = "y,enter"
_WIDEST, _TALLEST = 110, 60


def text_input(title: str = "", value: str = "", hint: str = "", *, compact: bool = False) -> Input:
    field = Input(one_line(value), one_line(hint), select_on_focus=False, compact=compact)
    field.cursor_blink = False
    field.border_title = Content(one_line(title))
    return field


class Dialog(View[T | None], ModalScreen[T | None]):
    BINDINGS = [
        key("escape", "cancel", "cancel", "Close"),
        key("ctrl+c", "app.quit", "", "Quit"),
        Binding("ctrl+z", "app.suspend_process", show=False),  # Without priority, so that a text field can undo.
    ]

    def key_bar(self, first: Iterable[Binding] = ()) -> Bar:
        own = [binding for binding in keys.declared(type(self)) if binding not in Dialog.BINDINGS]
        own = [binding for binding in own if self.check_action(binding.action, ())]
        return Bar(lambda _: (keys.labels([*first, *own]), keys.labels(keys.declared(Dialog))))

    def answer(self, result: T | None) -> None:
        if self.is_active:
            self.dismiss(result)

    def action_cancel(self) -> None:
        self.answer(None)


class Question(Dialog[str]):
    """Shows something, and gives the label of the answer."""

    BINDINGS = [key("q,n,question_mark", "cancel", "", "Close")]

    def __init__(self, title: str, blocks: list[TextBlock], answers: dict[str, str] | None = None) -> None:
        """`answers` has a label for each answer's keys."""
        super().__init__()
        self._pager = Pager(title)
        self._first_blocks, self._first_answers = blocks, answers or {}
        self._answers: list[Binding] = []

    def compose(self) -> ComposeResult:
        yield Vertical(self._pager, classes="box")
        yield self.key_bar(self._answers)

    def begin(self) -> None:
        self.put(self._first_blocks, self._first_answers)

    def put(self, blocks: list[TextBlock], answers: dict[str, str]) -> None:
        self._pager.show(blocks)
        self.on_resize()
        self._answers[:] = [key(names, "choose", label, label) for names, label in answers.items()]
        self.query_one(Bar).redraw()

    def on_key(self, event: events.Key) -> None:
        """The answers may come after the question is open, which is too late for bindings."""
        if self.shell.key_doubled:  # The key that brought the question up does not also answer it.
            return
        for binding in self._answers:
            if event.key in binding.key.split(","):
                event.stop()
                self.choose(binding.description)

    def on_resize(self) -> None:
        columns = self.app.size.width
        width = columns if columns < _WIDEST else min(_WIDEST, columns * 92 // 100)
        box = self.query_one(".box").styles
        box.width, box.max_height = width, 2 + self._pager.lines_needed(width, _TALLEST)

    def choose(self, label: str) -> None:
        self.answer(label)


class Prompt(Dialog[str]):
    """One line in place of the key bar."""

    BINDINGS = [
        key("enter", "submit", "done", "Done"),
        key("down,ctrl+n", "move(1)", "", "Down"),
        key("up,ctrl+p", "move(-1)", "", "Up"),
    ]

    def __init__(
        self,
        label: str,
        value: str = "",
        on_change: Callable[[str], None] = lambda _: None,
        on_move: Callable[[int], None] = lambda _: None,
    ) -> None:
        """`on_move` is given the arrows, for the list that is being narrowed."""
        super().__init__()
        self._label, self._on_change, self._on_move = label, on_change, on_move
        self._field = text_input(value=value, compact=True)

    def compose(self) -> ComposeResult:
        yield Horizontal(Static(Content(self._label)), self._field, self.key_bar())

    def on_input_changed(self) -> None:
        if self.is_active:
            self._on_change(self._field.value)

    def action_move(self, step: int) -> None:
        self._on_move(step)

    def action_submit(self) -> None:
        self.answer(self._field.value.strip())
