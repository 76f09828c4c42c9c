"""A screen's bindings are its one table of actions: the key bar, the help and the palette are all made from it."""

from collections.abc import Iterable

from textual.binding import Binding
from textual.dom import DOMNode
from textual.keys import key_to_character

from dream_tui.ui.render.lines import line
from dream_tui.ui.widgets.bars import Label

_NAMES = {"escape": "Esc", "space": "Space", "pagedown": "PgDn", "pageup": "PgUp", "up": "↑", "down": "↓"}
_NAMES |= {"left": "←", "right": "→", "slash": "/", "plus": "+"}


def key(keys: str, action: str, label: str, meaning: str) -> Binding:
    """`label` is for the key bar, which leaves out a key without one."""
    return Binding(keys, action, label, show=bool(label), priority=True, tooltip=meaning)


def declared(kind: type[DOMNode]) -> list[Binding]:
    """The bindings that this package gives a class, its own before the inherited ones."""
    by_key: dict[str, Binding] = {}
    for ancestor in kind.__mro__:
        if ancestor.__module__.startswith(__package__):
            for binding in vars(ancestor).get("BINDINGS", ()):
                by_key.setdefault(binding.key, binding)
    return list(by_key.values())


def first_key(binding: Binding) -> str:
    return binding.key.partition(",")[0]


def name_of(key: str) -> str:
    if key in _NAMES:
        return _NAMES[key]
    character = key_to_character(key)
    return character if character and character.isprintable() else key.title()


def labels(bindings: Iterable[Binding]) -> list[Label]:
    return [_label(binding) for binding in bindings if binding.description]


def _label(binding: Binding) -> Label:
    pressed = first_key(binding)
    return Label(line(" ", (name_of(pressed), "key"), f" {binding.description} "), pressed)
