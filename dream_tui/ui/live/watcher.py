"""Keeps the app current: new sessions, outside edits, and what other dream processes do."""

import asyncio
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import Protocol

from dream_tui.actions import review, runs, stamps
from dream_tui.errors import DreamError, explain
from dream_tui.ui.flows import EXPECTED
from dream_tui.ui.live import keeper
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.shell import Shell
from dream_tui.ui.terminal import Notice
from dream_tui.workspace import Workspace

_EVERY = 0.7
_TYPING_PAUSE, _LONGEST_WAIT = 0.3, 3.0


class Watched(Shell, Protocol):
    """What the watcher needs of the app, beyond what screens do."""

    @property
    def page(self) -> PageScreen: ...

    def refresh_page(self) -> None: ...

    def withdraw(self, outdated: Callable[[Notice], bool]) -> None: ...


class Watcher:
    def __init__(self, shell: Watched) -> None:
        self.shell = shell
        self._catalog_seen: object = shell.browser.stamp()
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
                shell.tell_once(report.notice)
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
            is_selected = workspace == shell.workspace
            if is_selected and shell.page.kind == "dream":
                continue
            hint = " Press 4 to see it." if is_selected else ""
            if any(run.status == "failed" for run in runs.past(workspace, 1)):
                shell.tell(f"The dream about {workspace.name} has failed.{hint}", "error")
            else:
                shell.tell(f"The dream about {workspace.name} has ended.{hint}")

    def _look_at_catalog(self) -> None:
        before, self._catalog_seen = self._catalog_seen, self.shell.browser.stamp()
        if self._catalog_seen != before:
            self.shell.page.catalog_changed()

    def _look_at_files(self, current: Workspace) -> bool:
        """Whether anything has changed since the last look."""
        before = dict(self._seen)
        with suppress(DreamError):  # The page that shows this memory says what is wrong with it.
            self._take_in_outside_edits(current)
        stored = Workspace.with_memory()
        self._is_new("workspaces", (stored, stamps.of_config()))
        for workspace in stored:
            with suppress(*EXPECTED):  # One broken workspace must not stop the others.
                if self._is_new(workspace, stamps.of_data(workspace)):
                    self._waiting[workspace] = review.count_waiting(self.shell.access(workspace))
        self._waiting = {workspace: self._waiting.get(workspace, 0) for workspace in stored}
        return any(self._seen[name] != stamp for name, stamp in before.items())

    def _take_in_outside_edits(self, workspace: Workspace) -> None:
        access = self.shell.access(workspace)
        if not self._is_new(("markdown", workspace), stamps.of_markdown(access)):
            return
        from dream_tui.actions import entries, history

        entries.read(access)
        if commit := history.emptying(access):
            self.shell.withdraw(lambda notice: commit[:8] in notice.message)  # The command line's advice.
            remedy = "In History (5), z brings it back."
            self.shell.tell_once(f"Another program emptied the memory folder of {workspace.name}. {remedy}")

    def _is_new(self, name: object, stamp: object) -> bool:
        before, self._seen[name] = self._seen.get(name), stamp
        return before != stamp
