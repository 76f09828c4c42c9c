"""How the app behaves towards a terminal that may be far away: keys in order, no motion, and nothing leaked."""

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from rich.text import Text
from textual import events
from textual.app import App
from textual.notifications import SeverityLevel
from textual.widget import Widget
from textual.worker import WorkerFailed

from dream_tui.actions.notices import masked
from dream_tui.errors import DreamError
from dream_tui.text import printable, shorten
from dream_tui.ui import process, themes
from dream_tui.ui.render.painter import Painter
from dream_tui.ui.view import View

T = TypeVar("T")
_SECONDS_SHOWN = {"information": 3, "warning": 8, "error": 12}
TIME_TO_READ = 0.5
"""In seconds. A key that repeats sooner has bounced, is held down, or was pressed again over a slow link."""


class Notice(NamedTuple):
    message: str
    severity: SeverityLevel
    until: float
    """By the monotonic clock."""


class Crash(Exception):
    """Textual shows this as it is. Its own report has local variables, which may hold keys and transcripts."""

    def __rich__(self) -> Text:
        return Text(str(self))


class TerminalApp(App[T]):
    ENABLE_COMMAND_PALETTE = False  # Pages open it themselves, so that it does not open over a dialog.
    ESCAPE_TO_MINIMIZE = False
    ALLOW_SELECT = False

    def __init__(self, theme: str, depth: str | None) -> None:
        """`depth` is Rich's name for the colours that the terminal has."""
        # Under NO_COLOR, Textual otherwise turns colours into greys, and the terminal's own two into black on black.
        super().__init__(ansi_color=True if "NO_COLOR" in os.environ else None)
        self.animation_level = "none"
        self._depth = depth
        self.drawn = asyncio.Event()
        self.key_arrived = 0.0
        self.key_repeats = self.key_doubled = False
        self._last_key = ""
        self.notices: list[Notice] = []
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

    def action_suspend_process(self) -> None:
        if process.has_shell_to_return_to():
            process.suspend(self)
        else:
            self.tell("There is no shell to return to. q quits, and a running dream continues.")

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        message = shorten(printable(masked(text)), 600)
        notice = Notice(message, severity, time.monotonic() + _SECONDS_SHOWN[severity])
        self.withdraw(lambda earlier: earlier.severity == "information")
        self.call_later(self._add_notice, notice)

    def tell_once(self, text: str, severity: SeverityLevel = "warning") -> None:
        if text and text not in self._told:
            self._told.add(text)
            self.tell(text, severity)

    def withdraw(self, outdated: Callable[[Notice], bool]) -> None:
        """From any thread."""
        self.call_later(self._drop_notices, outdated)

    def _add_notice(self, notice: Notice) -> None:
        self.notices.append(notice)
        self._show_notices()

    def _drop_notices(self, outdated: Callable[[Notice], bool]) -> None:
        kept = [notice for notice in self.notices if not outdated(notice)]
        if kept != self.notices:
            self.notices = kept
            self._show_notices()

    def _show_notices(self) -> None:
        """All anew, since Textual cannot take back a single one."""
        now = time.monotonic()
        self.notices = [notice for notice in self.notices if notice.until > now]
        self.call_later(self.clear_notifications)  # In line with the notices that are still on their way.
        for notice in self.notices:
            self.notify(notice.message, severity=notice.severity, timeout=notice.until - now, markup=False)

    async def on_event(self, event: events.Event) -> None:
        """Finish with each key before the next. A slow link delivers them in bursts, and Textual, which lets a key
        bubble up to its binding, would give the letters after `/` to the screen that was there before it."""
        if not isinstance(event, events.Key | events.Paste) or event.is_forwarded:
            await super().on_event(event)
            return
        self._note_arrival(event)
        await self._ready_for_keys()
        focused_before = self.focused
        if isinstance(event, events.Key):
            await self._take_key(event)
        else:
            event.text = printable(event.text.replace("\r\n", "\n").replace("\r", "\n"))
            await self._hand_to_focused(event)
        if self.focused is not focused_before:  # A widget learns from a message that it has the focus.
            await _caught_up(focused_before)
            await _caught_up(self.focused)
        await _caught_up(self.screen)

    def _note_arrival(self, event: events.Key | events.Paste) -> None:
        key = event.key if isinstance(event, events.Key) else ""
        self.key_repeats = bool(key) and key == self._last_key
        self.key_doubled = self.key_repeats and event.time - self.key_arrived < TIME_TO_READ
        self._last_key, self.key_arrived = key, event.time

    async def _ready_for_keys(self) -> None:
        while isinstance(self.screen, View) and not self.screen.ready.is_set():
            await self.screen.ready.wait()
        if isinstance(self.screen, View) and self.focused is None:
            self.screen.focus_first()  # A click on a screen that is still being laid out takes the focus away.

    async def _take_key(self, event: events.Key) -> None:
        if event.key == "escape":
            self._drop_notices(lambda _: True)
        bound = self.screen.active_bindings.get(event.key)
        if not (bound and await self.run_action(bound.binding.action, bound.node)):
            await self._hand_to_focused(event)

    async def _hand_to_focused(self, event: events.Event) -> None:
        way_up = self.focused.ancestors_with_self if self.focused else []
        await super().on_event(event)
        for node in way_up:
            if isinstance(node, Widget):
                await _caught_up(node)

    def _handle_exception(self, error: Exception) -> None:
        """Textual has no public way to change its crash report, which is why pyproject.toml pins its minor version."""
        import traceback

        cause = error.error if isinstance(error, WorkerFailed) else error
        report = printable(masked("".join(traceback.format_exception(cause))))
        closing = "dream crashed. Your memory is as it was last committed, and a running dream continues."
        super()._handle_exception(Crash(f"{report}\n{closing}"))


async def _caught_up(widget: Widget | None) -> None:
    """Wait until it has handled the messages that it has now. One that is being removed may never."""
    handled = asyncio.Event()
    if widget and widget.call_later(handled.set):
        with suppress(TimeoutError):
            await asyncio.wait_for(handled.wait(), 0.5)
