"""The app's child process: keeps the catalog up to date and starts dreams that are due, until the app is gone.

It is a process, not a thread, so that reading gigabytes does not hold up a key.
"""

import sqlite3
import sys
import time
from collections.abc import AsyncGenerator
from contextlib import aclosing
from pathlib import Path

from dream_tui.errors import DreamError, explain
from dream_tui.ui.live import child
from dream_tui.ui.live.child import Report, say
from dream_tui.workspace import Workspace

_REST = 10
"""It rests this many times as long as a look at the stores took."""
_SHORTEST_REST, _LONGEST_REST = 1.0, 15.0
_GATES_EVERY = 20


async def reports(workspace: Workspace, may_dream: bool) -> AsyncGenerator[Report, None]:
    async with aclosing(child.reports(__name__, str(workspace.path), "dream" if may_dream else "")) as told:
        async for report in told:
            yield report
    yield Report(problem="Reading new sessions has stopped. `dream sessions` shows why.")


def _keep(workspace: Workspace, may_dream: bool) -> None:
    from dream_tui.actions.sessions import catch_up
    from dream_tui.actions.worktrees import carry_over

    asked, has_checked_agents = 0.0, False
    while True:
        began = time.monotonic()
        try:
            catch_up(workspace, lambda done, total: say(Report(done / (total or 1))), patience=600)
            say(Report())
            if not has_checked_agents:
                has_checked_agents = True
                _check_agents()
            if may_dream and time.time() > asked + _GATES_EVERY:
                from dream_tui.actions.schedule import start_due_dreams  # Late, so that the sessions come first.

                asked = time.time()
                carry_over(None, lambda text: say(Report(notice=text)))
                start_due_dreams()
        except (DreamError, OSError, sqlite3.Error) as error:
            say(Report(problem=explain(error)))
        rest = _REST * (time.monotonic() - began)
        time.sleep(min(_LONGEST_REST, max(_SHORTEST_REST, rest)))


def _check_agents() -> None:
    from dream_tui.actions import install, upgrades

    say(Report(notice=install.upgrade_notice()))
    for problem in upgrades.problems():
        say(Report(notice=explain(problem)))


if __name__ == "__main__":
    child.begin()
    _keep(Workspace(Path(sys.argv[1])), bool(sys.argv[2]))
