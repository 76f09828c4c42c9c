"""Long work that the app gives to a process of its own, since a thread would hold up keys. It ends with the app."""

import os
import subprocess
import sys
import threading
from collections.abc import AsyncGenerator
from contextlib import suppress

import msgspec


class Report(msgspec.Struct):
    share: float | None = None
    """How much of what is new has been read. None once all of it has."""
    problem: str = ""
    notice: str = ""


async def reports(module: str, *arguments: str) -> AsyncGenerator[Report, None]:
    """Run the module, until it ends or nobody listens any more."""
    import asyncio

    command = sys.executable, "-P", "-m", module, *arguments
    pipe, rows = subprocess.PIPE, asyncio.StreamReader()
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True) as child:
        listening = asyncio.StreamReaderProtocol(rows)
        transport, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: listening, child.stdout)
        try:
            async for row in rows:
                yield msgspec.json.decode(row, type=Report)
        finally:
            transport.close()
            child.kill()


def begin() -> None:
    """In the child."""
    os.nice(5)
    os.set_blocking(1, False)
    threading.Thread(target=_exit_with_the_app, daemon=True).start()


def say(report: Report) -> None:
    """The app reads nothing while it has lent the terminal, and waiting for it could keep the catalog locked."""
    with suppress(BlockingIOError):
        os.write(1, msgspec.json.encode(report) + b"\n")


def _exit_with_the_app() -> None:
    os.read(0, 1)
    os._exit(0)
