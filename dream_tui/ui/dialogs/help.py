"""The keys and signs of a page.

Textual's HelpPanel takes no focus, so at 80x24 only a mouse reaches the keys that do not fit.
It also has no place for the signs.
"""

from collections.abc import Iterable

from textual.binding import Binding

from dream_tui.ui import keys
from dream_tui.ui.dialogs.basic import Question
from dream_tui.ui.render.blocks import TextBlock, say, section
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.rows import MOVES


async def show_help(page: PageScreen) -> None:
    blocks = [
        *_section(page.kind.title(), _meanings(page.own_bindings()), "key"),
        *_section("Symbols", page.SIGNS, "info"),
        *_section("Everywhere", _meanings(keys.declared(PageScreen)), "key"),
        *_section("Moving", _meanings(MOVES), "key"),
    ]
    await page.shell.ask(Question("Keys", blocks[1:]))


def _meanings(bindings: Iterable[Binding]) -> dict[str, str]:
    found = {}
    for binding in bindings:
        names = " ".join(map(keys.name_of, binding.key.split(",")))
        found[names] = binding.tooltip or binding.description
    return found


def _section(title: str, meanings: dict[str, str], style: str) -> list[TextBlock]:
    if not meanings:
        return []
    return section(title) + [say(text, lead=(f"{name:>12}  ", style)) for name, text in meanings.items()]
