"""How the app behaves towards a terminal that may be far away: keys in order, no motion, and nothing leaked."""

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from textual import events
from textual.app import App
from textual.notifications import Notification, SeverityLevel
from textual.widget import Widget

from dream_tui.errors import DreamError
from dream_tui.masking import Mask
from dream_tui.text import printable, shorten
from dream_tui.ui import themes
from dream_tui.ui.render.painter import Painter
from dream_tui.ui.view import View

T = TypeVar("T")
_SECONDS_SHOWN = {"information": 3, "warning": 8, "error": 12}


class TerminalApp(App[T]):
    ENABLE_COMMAND_PALETTE = False
    ESCAPE_TO_MINIMIZE = False
    ALLOW_SELECT = False

    def __init__(self, theme: str, mask: Mask, depth: str | None) -> None:
        """`depth` is Rich's name for the colours that the terminal has."""
        # Under NO_COLOR, Textual otherwise turns colours into greys, and the terminal's own two into black on black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        self.mask, self._depth = mask, depth
        self.drawn = asyncio.Event()
        self.key_arrived = 0.0
        self._told: set[str] = set()
        self._theme_problem = ""
        try:
            self.wear(theme)
        except DreamError as error:
            self._theme_problem = str(error)
            self._put_on(themes.DEFAULT, themes.default())

    def on_ready(self) -> None:
        self.drawn.set()
        self.tell_once(self._theme_problem, "warning")

    def wear(self, name: str) -> None:
        self._put_on(name, themes.load(name))

    def _put_on(self, name: str, colours: themes.Colours) -> None:
        if self.no_color or (self._depth == "standard" and colours == themes.default()):
            colours = themes.load(themes.PLAIN)
        elif self._depth == "256":
            colours = themes.within_256(colours)
        self.theme_name, self.painter = name.strip().lower(), Painter(colours)
        unique = f"{self.theme_name}-{os.urandom(4).hex()}"  # So that a file that was edited is applied again.
        self.register_theme(themes.for_textual(unique, colours))
        self.theme = unique

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        """From any thread."""
        self.withdraw(lambda notice: notice.severity == "information")
        message = shorten(printable(self.mask(text)), 600)
        self.notify(message, severity=severity, timeout=_SECONDS_SHOWN[severity], markup=False)

    def tell_once(self, text: str, severity: SeverityLevel = "warning") -> None:
        if text and text not in self._told:
            self._told.add(text)
            self.tell(text, severity)

    def withdraw(self, outdated: Callable[[Notification], bool]) -> None:
        def drop() -> None:
            for notice in list(filter(outdated, self._notifications)):
                self._unnotify(notice)

        self.call_later(drop)

    async def on_event(self, event: events.Event) -> None:
        """Finish with each key before the next. A slow link delivers them in bursts, and Textual, which lets a key
        bubble up to its binding, would give the letters after `/` to the screen that was there before it."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        self.key_arrived = event.time
        while isinstance(self.screen, View) and not self.screen.ready.is_set():
            await self.screen.ready.wait()
        if isinstance(self.screen, View) and self.focused is None:
            self.screen.focus_first()  # A click on a screen that is still being laid out takes the focus away.
        if isinstance(event, events.Paste):
            event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
        elif event.key == "escape":
            self.clear_notifications()
        focused = self.focused
        if isinstance(event, events.Paste) or not await self._run_binding(event.key):
            await super().on_event(event)
            await _caught_up(self.focused)
        if self.focused is not focused:  # A widget learns from a message that it has the focus.
            await _caught_up(focused)
            await _caught_up(self.focused)
        await _caught_up(self.screen)

    async def _run_binding(self, key: str) -> bool:
        return await self._check_bindings(key, priority=True) or await self._check_bindings(key)

    def _handle_exception(self, error: Exception) -> None:
        """Textual's report shows local variables, which may hold keys and transcripts."""
        import traceback

        from rich.text import Text

        self._return_code = 1
        if self._exception is None:
            self._exception = error
            self._exception_event.set()
        report = "".join(traceback.format_exception(getattr(error, "error", error)))
        closing = "dream crashed. Your memory is as it was last committed, and a running dream goes on."
        self.panic(Text(f"{printable(self.mask(report))}\n{closing}"))


async def _caught_up(widget: Widget | None) -> None:
    """Wait until it has handled the messages that it has now. One that is being removed may never."""
    handled = asyncio.Event()
    if widget and widget.call_later(handled.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(handled.wait(), 0.5)
