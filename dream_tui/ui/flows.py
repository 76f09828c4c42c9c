"""Actions that wait, for a dialog or for git, run as tasks of the app, so that keys are answered meanwhile."""

import asyncio
import sqlite3
from collections.abc import Callable, Coroutine
from functools import wraps
from typing import Any, cast

from textual.dom import DOMNode

from dream_tui.errors import DreamError, explain

Steps = Callable[..., Coroutine[Any, Any, None]]
EXPECTED = (DreamError, OSError, sqlite3.Error)
READ_ONLY = "The app is read-only. Start it without --read-only to change anything."
DOUBLED = "The key came twice in a row, and counted once."


def spawn(owner: DOMNode, steps: Steps, group: str) -> None:
    """The task ends with its owner."""
    owner.run_worker(cast(Any, steps), group=group)


def flow(steps: Steps) -> Steps:
    """For a method of a screen. A failure that the user can fix is shown, and ends only this action."""

    @wraps(steps)
    async def start(screen: Any, *arguments: Any) -> None:
        app, begun = screen.app, asyncio.Event()

        async def guarded() -> None:
            begun.set()
            try:
                await steps(screen, *arguments)
            except EXPECTED as error:
                app.tell(explain(error), "error")

        spawn(app, guarded, "flows")
        await begun.wait()  # Any dialog is then open for the keys that were typed ahead.

    return start


def changing(steps: Steps) -> Steps:
    """A flow that `--read-only` refuses."""
    allowed = flow(steps)

    @wraps(steps)
    async def start(screen: Any, *arguments: Any) -> None:
        if screen.app.read_only:
            screen.app.tell(READ_ONLY, "warning")
        else:
            await allowed(screen, *arguments)

    start.__dict__["changes"] = True
    return start


def deliberate(steps: Steps) -> Steps:
    """A changing flow that takes something away without asking. A doubled key would hit the next entry, unread."""
    allowed = changing(steps)

    @wraps(allowed)
    async def start(screen: Any, *arguments: Any) -> None:
        if screen.app.key_doubled and not screen.app.read_only:
            screen.app.tell(DOUBLED, "warning")
        else:
            await allowed(screen, *arguments)

    return start
