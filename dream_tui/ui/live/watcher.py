"""Keeps the app current: new sessions, outside edits, and what other dream processes do."""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Protocol

from dream_tui.dreaming.run import runs
from dream_tui.errors import DreamError, explain
from dream_tui.memory import review
from dream_tui.memory.git import history
from dream_tui.sessions.catalog import database
from dream_tui.ui.flows import EXPECTED
from dream_tui.ui.live import keeper, stamps
from dream_tui.ui.screens.page import Page
from dream_tui.ui.shell import Shell
from dream_tui.ui.terminal import Notice
from dream_tui.workspace import Workspace

_EVERY = 0.7
_TYPING_PAUSE, _LONGEST_WAIT = 0.3, 3.0


class Watched(Shell, Protocol):
    """What the watcher needs of the app, beyond what screens do."""

    @property
    def page(self) -> Page: ...

    def refresh_page(self) -> None: ...

    def reopen_catalog(self) -> None: ...

    def withdraw(self, outdated: Callable[[Notice], bool]) -> None: ...


class Watcher:
    def __init__(self, shell: Watched) -> None:
        self.shell = shell
        self._catalog_seen = self._catalog_stamp()
        self._seen: dict[object, object] = {}
        self._waiting: dict[Workspace, int] = {}
        self._looking = asyncio.Lock()

    async def watch(self) -> None:
        while True:
            await self.look()
            await asyncio.sleep(_EVERY)
            await self._pause_in_typing()

    async def _pause_in_typing(self) -> None:
        """A reload holds up keys, and moves rows under the cursor."""
        deadline = time.monotonic() + _LONGEST_WAIT
        while (left := min(self.shell.key_arrived + _TYPING_PAUSE, deadline) - time.monotonic()) > 0:
            await asyncio.sleep(left)

    async def keep_catalog(self) -> None:
        shell = self.shell
        async with aclosing(keeper.reports(shell.workspace, not shell.read_only)) as reports:
            async for report in reports:
                shell.tell_once(report.problem, "error")
                if report.share != shell.reading:
                    shell.reading = report.share
                    self._catalog_seen = None

    async def look(self) -> None:
        shell = self.shell
        async with self._looking:
            try:
                self._look_at_catalog()
                changed = await asyncio.to_thread(self._look_at_files, shell.workspace)
                shell.waiting, shell.dreaming = sum(self._waiting.values()), runs.is_running(shell.workspace)
                self._tell_of_ending()
                if changed:
                    shell.refresh_page()
                shell.page.redraw_bars()
            except EXPECTED as error:
                shell.tell_once(explain(error), "error")

    def _tell_of_ending(self) -> None:
        shell = self.shell
        for workspace in [each for each in shell.awaited if not runs.is_running(each)]:
            shell.awaited.remove(workspace)
            here = workspace == shell.workspace
            if not (here and shell.page.kind == "dream"):
                failed = any(run.status == "failed" for run in runs.past(workspace, 1))
                ending = f"The dream about {workspace.name} has {'failed' if failed else 'ended'}."
                shell.tell(ending + " Press 4 to see it." * here, "error" if failed else "information")

    def _catalog_stamp(self) -> tuple[int, int] | None:
        file = database.file()
        return (file.stat().st_ino, self.shell.catalog.version()) if file.exists() else None

    def _look_at_catalog(self) -> None:
        before, now = self._catalog_seen, self._catalog_stamp()
        if now is None or (before and before[0] != now[0]):  # It was thrown away, and is being made again.
            self.shell.reopen_catalog()
            now = self._catalog_stamp()
        self._catalog_seen = now
        if now != before:
            self.shell.page.catalog_changed()

    def _look_at_files(self, current: Workspace) -> bool:
        """Whether anything has changed since the last look."""
        before = dict(self._seen)
        with suppress(DreamError):  # The page that shows this memory says what is wrong with it.
            memory = self.shell.memory(current)
            if self._is_new(("markdown", current), stamps.of_markdown(current, memory.layout)):
                self.shell.current(memory)
                last = history.newest(memory.repo)
                if last and last.emptied:
                    self.shell.withdraw(lambda notice: last.id[:8] in notice.message)  # The command line's advice.
                    mend = "In History (5), z brings it back."
                    self.shell.tell_once(f"Another program emptied the memory folder of {current.name}. {mend}")
        stored = Workspace.stored()
        self._is_new("workspaces", (stored, stamps.of_config()))
        for workspace in stored:
            if self._is_new(workspace, stamps.of_data(workspace)):
                with suppress(DreamError):
                    self._waiting[workspace] = len(review.queue(self.shell.memory(workspace).snapshots.head()))
        self._waiting = {workspace: self._waiting.get(workspace, 0) for workspace in stored}
        return any(self._seen[name] != stamp for name, stamp in before.items())

    def _is_new(self, name: object, stamp: object) -> bool:
        before, self._seen[name] = self._seen.get(name), stamp
        return before != stamp
