"""What pages and dialogs share."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

from textual.screen import Screen

from dream_tui.errors import explain
from dream_tui.ui.flows import EXPECTED, spawn
from dream_tui.ui.shell import Shell, shell_of

T = TypeVar("T")
Dismissal = TypeVar("Dismissal")


class View(Screen[Dismissal]):
    def __init__(self) -> None:
        super().__init__()
        self.ready = asyncio.Event()
        """Set once it can take keys."""
        self._wanted: dict[str, object] = {}
        self._busy: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @property
    def shell(self) -> Shell:
        return shell_of(self)

    def on_mount(self) -> None:
        self.focus_first()
        self.begin()
        self.ready.set()

    def focus_first(self) -> None:
        self.set_focus(next((widget for widget in self.query(self.AUTO_FOCUS or "*") if widget.can_focus), None))

    def on_unmount(self) -> None:
        self.ready.set()

    def begin(self) -> None:
        """Fill the widgets, which exist by now."""

    def load(self, what: str, fetch: Callable[[], T], show: Callable[[T], object]) -> None:
        """Fetch in a thread, and show the result unless a later request for the same thing has overtaken it."""
        self._wanted[what] = request = object()

        def wanted() -> bool:  # A screen that was left loses its widgets before it hears of that.
            return self._wanted.get(what) is request and self in self.app.screen_stack

        async def steps() -> None:
            await self.shell.drawn.wait()
            async with self._busy[what]:
                if not wanted():
                    return
                try:
                    result = await asyncio.to_thread(fetch)
                except EXPECTED as error:
                    if wanted():
                        self.failed(explain(error))
                else:
                    if wanted():
                        show(result)

        spawn(self, steps, "loads")

    def drop_load(self, what: str) -> None:
        self._wanted.pop(what, None)

    def failed(self, problem: str) -> None:
        self.shell.tell_once(problem, "error")
