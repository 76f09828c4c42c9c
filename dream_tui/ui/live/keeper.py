"""The app's child process: keeps the catalog up to date and starts dreams that are due, until the app is gone.

It is a process, not a thread, so that reading gigabytes does not hold up a key.
"""

import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import AsyncGenerator
from pathlib import Path

import msgspec

from dream_tui.errors import DreamError, explain
from dream_tui.workspace import Workspace

_REST = 10
"""It rests this many times as long as a look at the stores took."""
_SHORTEST_REST, _LONGEST_REST = 1.0, 15.0
_GATES_EVERY = 20


class Report(msgspec.Struct):
    share: float | None = None
    """How much of what is new has been read. None once all of it has."""
    problem: str = ""
    notice: str = ""


async def reports(workspace: Workspace, may_dream: bool) -> AsyncGenerator[Report, None]:
    import asyncio

    command = sys.executable, "-P", "-m", __name__, str(workspace.path), "dream" if may_dream else ""
    pipe, rows = subprocess.PIPE, asyncio.StreamReader()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True) as child:
        listening = asyncio.StreamReaderProtocol(rows)
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: listening, child.stdout)
        try:
            async for row in rows:
                yield msgspec.json.decode(row, type=Report)
            yield Report(problem="Reading new sessions has stopped. `dream sessions` shows why.")
        finally:
            transport.close()
            child.kill()


def _keep(workspace: Workspace, may_dream: bool) -> None:
    from dream_tui.actions.sessions import catch_up
    from dream_tui.actions.worktrees import carry_over

    asked, has_checked_agents = 0.0, False
    while True:
        began = time.monotonic()
        try:
            catch_up(workspace, lambda done, total: _say(Report(done / (total or 1))), patience=600)
            _say(Report())
            if not has_checked_agents:
                has_checked_agents = True
                _check_agents()
            if may_dream and time.time() > asked + _GATES_EVERY:
                from dream_tui.actions.schedule import start_due_dreams  # Late, so that the sessions come first.

                asked = time.time()
                carry_over(None, lambda text: _say(Report(notice=text)))
                start_due_dreams()
        except (DreamError, OSError, sqlite3.Error) as error:
            _say(Report(problem=explain(error)))
        rest = _REST * (time.monotonic() - began)
        time.sleep(min(_LONGEST_REST, max(_SHORTEST_REST, rest)))


def _check_agents() -> None:
    from dream_tui.actions import install, upgrades

    _say(Report(notice=install.upgrade_notice()))
    for problem in upgrades.problems():
        _say(Report(notice=explain(problem)))


def _say(report: Report) -> None:
    os.write(1, msgspec.json.encode(report) + b"\n")


def _exit_with_the_app() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    os.nice(5)
    threading.Thread(target=_exit_with_the_app, daemon=True).start()
    _keep(Workspace(Path(sys.argv[1])), bool(sys.argv[2]))
