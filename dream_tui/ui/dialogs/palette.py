"""The help, the command palette and the theme picker."""

from collections.abc import Iterable
from contextlib import suppress

from textual.binding import Binding

from dream_tui.errors import DreamError
from dream_tui.paths import with_tilde
from dream_tui.ui import keys, themes
from dream_tui.ui.dialogs.basic import Question
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.render.blocks import Block, say, section
from dream_tui.ui.render.lines import tail
from dream_tui.ui.screens.page import Page, page_class
from dream_tui.ui.shell import Shell
from dream_tui.ui.widgets.rows import MOVES
from dream_tui.ui.widgets.tabs import TABS


class ThemePicker(Picker[str]):
    """Leaves the page behind it undimmed, to show each theme."""


async def show_help(page: Page) -> None:
    def explained(bindings: Iterable[Binding]) -> dict[str, str]:
        return {" ".join(map(keys.name_of, each.key.split(","))): each.tooltip or each.description for each in bindings}

    sections = {
        page.kind.title(): explained(_own(type(page))),
        "Signs": page.SIGNS,
        "Everywhere": explained(keys.declared(Page)),
        "Moving": explained(MOVES),
    }
    blocks: list[Block] = []
    for title, meanings in sections.items():
        blocks += section(title) * bool(meanings)
        blocks += [
            say(text, lead=(f"{name:>12}  ", "info" if title == "Signs" else "key")) for name, text in meanings.items()
        ]
    await page.shell.ask(Question("Keys", blocks[1:]))


async def pick_workspace(page: Page) -> None:
    """The page opens again for that workspace. A transcript belongs to the old one, and gives way to the list."""
    shell = page.shell
    options = [Option(each, each.name or "/", tail(with_tilde(each.path), 48)) for each in shell.workspaces()]
    if picked := await shell.ask(Picker("Workspace", options, shell.workspace)):
        shell.select(picked)
        await shell.open("sessions" if page.kind in ("transcript", "search") else page.kind)


async def run_palette(page: Page) -> None:
    """An action that needs a selection on another page leads there and names its key."""
    shell, offered = page.shell, page.offered()
    options = [Option(("", each), each.tooltip, _key_of(each)) for each in offered if each.action != "palette"]
    for name in (*TABS, "transcript", "search", "bridge", "settings"):
        others = (each for each in _own(page_class(name)) if each not in offered)
        options += [Option((name, each), f"{name.title()} › {each.tooltip}", _key_of(each), 1) for each in others]
    if not (picked := await shell.ask(Picker("Commands", options))):
        return
    name, binding = picked
    if not name:
        await page.run_action(binding.action)
        return
    if not isinstance(page, page_class(name)):
        await shell.open("sessions" if name == "transcript" else name)
    first = "Open a session" if name == "transcript" else "Select what it is for"
    shell.tell(f"{binding.tooltip}. {first}, then press {_key_of(binding)}.")


async def pick_theme(shell: Shell) -> None:
    def try_out(name: str) -> None:
        with suppress(DreamError):  # Said once it is picked.
            shell.wear(name)

    before = shell.theme_name
    options = [
        Option(name, name, "yours" * (path.parent == themes.own_folder())) for name, path in themes.available().items()
    ]
    name = await shell.ask(ThemePicker("Theme", options, before, try_out))
    try_out(before)
    if name:
        shell.wear(name)
        if not shell.read_only:
            await shell.configure(None, theme=name)


def _own(kind: type[Page]) -> list[Binding]:
    everywhere = keys.declared(Page)
    return [binding for binding in keys.declared(kind) if binding not in everywhere]


def _key_of(binding: Binding) -> str:
    return keys.name_of(keys.first_key(binding))
