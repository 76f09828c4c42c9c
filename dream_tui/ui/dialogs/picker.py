"""Type to narrow a list, and pick from it."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Vertical
from textual.content import Content

from dream_tui.text import one_line
from dream_tui.ui.dialogs.basic import Dialog, text_input
from dream_tui.ui.keys import key
from dream_tui.ui.render.lines import LinePart, line, spread
from dream_tui.ui.widgets.rows import Rows

T = TypeVar("T")
_CLOSE_ENOUGH = 80


class Option(NamedTuple, Generic[T]):
    value: T
    label: str
    detail: LinePart = ""
    tier: int = 0
    """Among equally good matches, a lower tier comes first."""


def matching(options: Sequence[Option[T]], query: str) -> list[Option[T]]:
    """Those that hold every word; or else every letter in order; or else something much like the query."""
    query = query.casefold().strip()
    if not query:
        return list(options)

    def rank(option: Option[T]) -> tuple[bool, int, bool, bool]:
        label = option.label.casefold()
        return label != query, option.tier, not label.startswith(query), query not in label

    for fits in _has_words, _has_letters_in_order, _resembles:
        if found := [option for option in options if fits(option.label.casefold(), query)]:
            return sorted(found, key=rank)
    return []


def _has_words(label: str, query: str) -> bool:
    return all(word in label for word in query.split())


def _has_letters_in_order(label: str, query: str) -> bool:
    rest = iter(label)
    return all(letter in rest for letter in query.replace(" ", ""))


def _resembles(label: str, query: str) -> bool:
    from rapidfuzz.fuzz import partial_ratio

    return partial_ratio(query, label) >= _CLOSE_ENOUGH


class Picker(Dialog[T]):
    BINDINGS = [
        key("enter", "open", "pick", "Pick"),
        key("down,ctrl+n", "move(1)", "", "Down"),
        key("up,ctrl+p", "move(-1)", "", "Up"),
        key("pagedown", "move(10)", "", "A page down"),
        key("pageup", "move(-10)", "", "A page up"),
    ]

    def __init__(
        self,
        title: str,
        options: Sequence[Option[T]],
        start: T | None = None,
        on_move: Callable[[T], None] | None = None,
    ) -> None:
        super().__init__()
        self.options, self._start, self._on_move = options, start, on_move
        self.field = text_input(title, hint="Type to search")
        self.rows: Rows[Option[T]] = Rows("", _draw, _key_of, id="options")
        self.rows.can_focus, self.rows.lit, self.rows.empty = False, True, "Nothing matches."
        self._listed = ""

    def compose(self) -> ComposeResult:
        with Vertical(classes="box") as box:
            if self.options:
                box.styles.max_height = min(30, len(self.options) + 5)
            yield self.field
            yield self.rows
        yield self.key_bar()

    def begin(self) -> None:
        start = next((_key_of(option) for option in self.options if option.value == self._start), None)
        self.rows.show(self.narrowed(""), start)

    def name_field(self, title: str) -> None:
        self.field.border_title = Content(one_line(title))

    def narrowed(self, query: str) -> list[Option[T]]:
        return matching(self.options, query)

    def on_input_changed(self) -> None:
        if self.field.value != self._listed:
            self._listed = self.field.value
            self.rows.show(self.narrowed(self._listed))
            self.rows.move_to(0)

    def on_moved(self) -> None:
        if self._on_move and self.rows.current and self.is_active:
            self._on_move(self.rows.current.value)

    def current(self) -> Option[T] | None:
        self.on_input_changed()  # The field's message may still be on its way.
        return self.rows.current

    def action_move(self, step: int) -> None:
        self.current()
        self.rows.action_move(step)

    def action_open(self) -> None:
        if option := self.current():
            self.answer(option.value)


def _key_of(option: Option[T]) -> tuple[T, str]:
    return option.value, option.label


def _draw(option: Option[T], width: int) -> Text:
    detail = line(option.detail)
    detail.stylize_before("muted")
    return spread(line(option.label), detail, width)
