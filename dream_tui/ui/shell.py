"""What screens, dialogs and widgets may ask of the app. They know it only by this Protocol."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any, Protocol, TypeVar, cast

from textual.dom import DOMNode
from textual.notifications import SeverityLevel
from textual.screen import Screen

from dream_tui.actions.access import Access
from dream_tui.actions.entries import Saved
from dream_tui.actions.sessions import SessionBrowser
from dream_tui.settings import Settings
from dream_tui.ui.decisions import Decisions
from dream_tui.ui.render.painter import Painter
from dream_tui.workspace import Workspace

T = TypeVar("T")


class Shell(Protocol):
    workspace: Workspace
    started_in: Workspace
    settings: Settings
    read_only: bool
    browser: SessionBrowser
    """For the app's own thread. Another thread opens its own."""
    painter: Painter
    theme_name: str
    waiting: int
    """Entries that await review, in all workspaces."""
    dreaming: bool
    reading: float | None
    """How far the catalog has caught up. None once it has."""
    awaited: set[Workspace]
    """Where the user saw a dream run, and has not seen it end."""
    drawn: asyncio.Event
    """Set after the first frame, which nothing in the background should hold up."""
    key_arrived: float
    """When the key that was last handled came in, by the monotonic clock."""
    key_repeats: bool
    """That key was the same as the one before it."""
    key_doubled: bool
    """It repeated the one before it too soon for anyone to have read what that one brought up."""
    decisions: Decisions

    def select(self, workspace: Workspace) -> None: ...

    def workspaces(self) -> list[Workspace]: ...

    async def open(self, name: str) -> None:
        """Go to the page of this name."""

    async def push(self, page: Screen[None]) -> None:
        """Lay a page on the present one."""

    async def back(self) -> None: ...

    async def ask(self, dialog: Screen[T | None]) -> T | None:
        """Wait for the dialog's answer, within a flow."""

    async def before_asking(self, work: Callable[[], T]) -> T:
        """In a thread, for a dialog with a text field. Keys that are typed meanwhile wait for that dialog."""

    def tell(self, text: str, severity: SeverityLevel = "information") -> None:
        """From any thread."""

    def tell_once(self, text: str, severity: SeverityLevel = "warning") -> None: ...

    def wear(self, name: str) -> None:
        """Put on a theme."""

    def suspend(self) -> AbstractContextManager[Any]:
        """Lend the terminal to another program."""

    def copy_to_clipboard(self, text: str) -> None: ...

    def access(self, workspace: Workspace) -> Access:
        """What an action needs to reach the workspace's memory. For one thread and one task."""

    async def change(self, workspace: Workspace, action: Callable[[Access], Saved]) -> Saved:
        """Write one commit, and tell the user of it."""

    async def write(self, work: Callable[[], T]) -> T:
        """Every change goes through here: in a thread, and in the order in which they were asked for."""

    async def configure(self, level: Workspace | None, **values: object) -> None:
        """None unsets a value."""


def shell_of(node: DOMNode) -> Shell:
    return cast(Shell, node.app)


@contextmanager
def terminal_lent(shell: Shell) -> Iterator[None]:
    lent = ExitStack()
    lent.enter_context(shell.suspend())
    try:
        yield
    finally:
        lent.close()  # In a `with` block, an error would keep Textual from taking the terminal back.
