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
    ours = (each for each in kind.__mro__ if each.__module__.startswith(__package__))
    found = {binding.key: binding for each in reversed(list(ours)) for binding in vars(each).get("BINDINGS", ())}
    order = [binding.key for each in kind.__mro__ for binding in vars(each).get("BINDINGS", ())]
    return sorted(found.values(), key=lambda binding: order.index(binding.key))


def first_key(binding: Binding) -> str:
    return binding.key.partition(",")[0]


def name_of(key: str) -> str:
    if key in _NAMES:
        return _NAMES[key]
    character = key_to_character(key)
    return character if character and character.isprintable() else key.title()


def labels(bindings: Iterable[Binding]) -> list[Label]:
    shown = ((first_key(binding), binding.description) for binding in bindings if binding.description)
    return [Label(line(" ", (name_of(key), "key"), f" {label} "), key) for key, label in shown]
