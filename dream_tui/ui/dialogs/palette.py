"""Textual's command palette, over the actions of all pages."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.command import Command, CommandPalette, Hit, Hits, Provider
from textual.content import Content
from textual.widgets import Input, OptionList

from dream_tui.ui import keys
from dream_tui.ui.dialogs.picker import Option, matching
from dream_tui.ui.keys import key
from dream_tui.ui.screens.page import PageScreen, page_class
from dream_tui.ui.widgets.bars import Bar
from dream_tui.ui.widgets.tabs import TABS

_Run = Callable[[], Awaitable[object]]
_PICK, _CANCEL = key("enter", "pick", "pick", "Pick"), key("escape", "escape", "cancel", "Close")


class PageActions(Provider):
    """Matches as the pickers do, which forgives the order of words and slips of the finger."""

    async def startup(self) -> None:
        assert isinstance(self.screen, PageScreen)
        self.commands = commands_of(self.screen)

    async def discover(self) -> Hits:
        async for hit in self.search(""):
            yield hit

    async def search(self, query: str) -> Hits:
        for rank, command in enumerate(matching(self.commands, query), 1):
            shown = Content.assemble((f"{command.detail:>5}  ", "$accent"), command.label)
            yield Hit(1 / rank, shown, command.value, command.label)


class Palette(CommandPalette):
    BINDINGS = [
        _PICK,
        _CANCEL,
        key("down,ctrl+n", "move('cursor_down')", "", "Down"),
        key("up,ctrl+p", "move('cursor_up')", "", "Up"),
        key("ctrl+c", "app.quit", "", "Quit"),
    ]

    def __init__(self) -> None:
        super().__init__([PageActions], placeholder="Type to search the commands")

    def compose(self) -> ComposeResult:
        yield from super().compose()
        yield Bar(lambda _: (keys.labels([_PICK]), keys.labels([_CANCEL])))

    def on_mount(self) -> None:
        field = self.query_one(Input)
        field.cursor_blink = False
        self.set_focus(field)

    async def action_move(self, move: str) -> None:
        results = await self._results()
        await results.run_action(move)

    async def action_pick(self) -> None:
        """Runs the command before the next key is taken, which may be meant for what it opens."""
        picked = (await self._results()).highlighted_option
        if isinstance(picked, Command):
            self.dismiss()
            await picked.hit.command()

    async def _results(self) -> OptionList:
        """For all that was typed, since keys may come faster than the search ends."""
        searches = [worker.wait() for worker in self.workers if worker.node is self]
        await asyncio.gather(*searches, return_exceptions=True)
        return self.query_one(OptionList)


def commands_of(page: PageScreen) -> list[Option[_Run]]:
    """What can be done now comes first, and then what needs another page or another selection."""
    offered = page.offered()
    commands: list[Option[_Run]] = [
        Option(partial(page.run_action, binding.action), binding.tooltip, _key_of(binding))
        for binding in offered
        if binding.action != "palette"
    ]
    for name in (*TABS, "transcript", "search", "context", "bridge", "settings", "setup"):
        for binding in page_class(name).own_bindings():
            if binding not in offered:
                label = f"{name.title()} › {binding.tooltip}"
                commands.append(Option(partial(_lead_to, page, name, binding), label, _key_of(binding), tier=1))
    return commands


async def _lead_to(page: PageScreen, name: str, binding: Binding) -> None:
    """Open the page on which the action is, and name its key."""
    shell = page.shell
    if page.kind != name:
        await shell.open("sessions" if name == "transcript" else name)
    first = "Open a session" if name == "transcript" else "Select what it is for"
    shell.tell(f"{binding.tooltip}. {first}, then press {_key_of(binding)}.")


def _key_of(binding: Binding) -> str:
    return keys.name_of(keys.first_key(binding))
