"""A dialog of fields. It stays open, with what was typed, until saving has worked."""

from collections.abc import Awaitable, Callable, Sequence
from typing import NamedTuple

from textual.app import ComposeResult
from textual.containers import Horizontal, Vertical
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Input, Static, TextArea

from dream_tui.actions.notices import masked
from dream_tui.errors import explain
from dream_tui.text import one_line, printable
from dream_tui.ui.dialogs.basic import Dialog, text_input
from dream_tui.ui.flows import EXPECTED, flow
from dream_tui.ui.keys import key


class Field(NamedTuple):
    title: str
    value: str = ""
    hint: str = ""
    choices: Sequence[str] = ()
    long: bool = False


class Selector(Widget, can_focus=True):
    BINDINGS = [key("right,down,space", "turn(1)", "", "Next"), key("left,up", "turn(-1)", "", "Previous")]

    def __init__(self, choices: Sequence[str], value: str) -> None:
        super().__init__()
        self.choices, self.value = choices, value

    def render(self) -> Content:
        return Content(f"‹ {self.value} ›")

    def action_turn(self, step: int) -> None:
        self.value = self.choices[(self.choices.index(self.value) + step) % len(self.choices)]
        self.refresh()

    def on_click(self) -> None:
        self.action_turn(1)


class Form(Dialog[bool]):
    BINDINGS = [
        key("enter", "save", "", "Save"),
        key("tab", "app.focus_next", "next field", "Next field"),
        key("ctrl+j", "break_line", "new line", "A new line"),
    ]

    def __init__(
        self, fields: list[Field], save: Callable[..., Awaitable[object]], remark: str = "", verb: str = "save"
    ) -> None:
        """`save` is given each field's text, and `verb` says what it does."""
        super().__init__()
        self._fields, self._save, self._remark = fields, save, remark
        self._widgets = [_widget(field) for field in fields]
        self._problem = Static(classes="problem")
        self._saving, self._verb = False, verb

    def compose(self) -> ComposeResult:
        with Vertical(classes="box"):
            yield from (widget for widget in self._widgets if isinstance(widget, TextArea))
            if short := [widget for widget in self._widgets if not isinstance(widget, TextArea)]:
                row = Horizontal(*short)
                row.styles.height = 3
                yield row
            if self._remark:
                yield Static(Content(printable(self._remark)), classes="remark")
            self._problem.display = False
            yield self._problem
        yield self.key_bar([key("enter", "save", self._verb, "")])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        needed = {"break_line": any(field.long for field in self._fields), "app.focus_next": len(self._fields) > 1}
        return needed.get(action, True)

    def action_break_line(self) -> None:
        if isinstance(self.focused, TextArea):
            self.focused.insert("\n")

    @flow
    async def action_save(self) -> None:
        if self._saving:
            return
        self._saving = True
        self.ready.clear()  # Keys typed ahead are meant for whatever follows.
        try:
            await self._save(*map(_text_of, self._widgets))
        except EXPECTED as error:
            self._problem.update(Content(printable(masked(explain(error)))))
            self._problem.display = True
        else:
            self.answer(True)
        finally:
            self._saving = False
            self.ready.set()


def _text_of(widget: Input | TextArea | Selector) -> str:
    return widget.text if isinstance(widget, TextArea) else widget.value


def _widget(field: Field) -> Input | TextArea | Selector:
    widget: TextArea | Selector
    if field.choices:
        widget = Selector(field.choices, field.value)
    elif field.long:
        widget = TextArea(printable(field.value), placeholder=field.hint, highlight_cursor_line=False)
        widget.cursor_blink = False
        widget.move_cursor(widget.document.end)
    else:
        return text_input(field.title, field.value, field.hint)
    widget.border_title = Content(one_line(field.title))
    return widget
