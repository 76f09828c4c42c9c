"""The app: what all screens share, and the way from one to another. Screens know it as a `Shell`."""

import asyncio
import gc
from collections.abc import Callable
from typing import Literal, TypeVar

from textual.screen import Screen

from dream_tui import masking, settings
from dream_tui.actions.workspaces import known, open_memory
from dream_tui.errors import DreamError
from dream_tui.memory.draft import Draft
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.text import headline
from dream_tui.ui.flows import READ_ONLY, spawn
from dream_tui.ui.live.watcher import Watcher
from dream_tui.ui.screens.page import Page, page_class
from dream_tui.ui.screens.sessions import SessionsPage
from dream_tui.ui.terminal import TerminalApp
from dream_tui.ui.widgets.tabs import TABS
from dream_tui.workspace import Workspace

T = TypeVar("T")


class DreamApp(TerminalApp[Literal["demo"]]):
    TITLE = "dream"
    CSS_PATH = "app.tcss"
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (110, "-roomy"), (170, "-wide")]

    def __init__(
        self,
        workspace: Workspace,
        read_only: bool = False,
        *,
        keep_catalog: bool = True,
        depth: str | None = "truecolor",
    ) -> None:
        self.settings = settings.load()
        super().__init__(self.settings.theme, masking.masker(self.settings), depth)
        self.read_only, self._keeps_catalog = read_only, keep_catalog
        self.catalog = Catalog(self.settings)
        self.started_in = self.workspace = workspace
        self.select(workspace)
        self.waiting = 0
        self.dreaming = False
        self.reading: float | None = 0.0 if keep_catalog else None
        self.awaited: set[Workspace] = set()
        self.watcher = Watcher(self)
        self._writing = asyncio.Lock()

    def get_default_screen(self) -> Screen[None]:
        self.home = SessionsPage()
        return self.home

    def on_ready(self) -> None:
        if not gc.isenabled():
            gc.freeze()
            gc.enable()
        self.home.reload()
        spawn(self, self.watcher.watch, "watchers")
        if self._keeps_catalog:
            spawn(self, self.watcher.keep_catalog, "watchers")

    def on_unmount(self) -> None:
        self.catalog.db.close()

    @property
    def page(self) -> Page:
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, Page)), self.home)

    def select(self, workspace: Workspace) -> None:
        self.workspace = workspace
        try:
            self.settings = settings.load(workspace)
        except DreamError:
            return  # The workspace's row says what is wrong.
        self.mask = self.catalog.mask = masking.masker(self.settings)

    def refresh_page(self) -> None:
        self.select(self.workspace)
        if self.page.is_mounted:
            self.page.reload()

    def reopen_catalog(self) -> None:
        self.catalog.db.close()
        self.catalog.db = Catalog(self.settings).db

    async def open(self, name: str) -> None:
        """A tab lies on the home page, and any other page on the one that it was opened from."""
        page = self.home if name == "sessions" else page_class(name)()
        with self.batch_update():
            while len(self.screen_stack) > 1 and (type(page) is type(self.screen) or page.TAB in TABS):
                self.pop_screen()
            if page is not self.home:
                await self.push_screen(page)
        await page.opened()

    async def push(self, page: Screen[None]) -> None:
        await self.push_screen(page)

    async def back(self) -> None:
        if len(self.screen_stack) > 1:
            self.pop_screen()
            self.page.returned_to()

    async def ask(self, dialog: Screen[T | None]) -> T | None:
        answer: asyncio.Future[T | None] = asyncio.get_running_loop().create_future()
        self.push_screen(dialog, answer.set_result)
        return await answer

    def workspaces(self) -> list[Workspace]:
        return [overview.workspace for overview in known(self.catalog, self.started_in)]

    def memory(self, workspace: Workspace) -> Memory:
        """For one thread, and not for a memory's first commit."""
        if (workspace.data / "repo").is_dir():
            return open_memory(workspace, self.tell_once)

        def has_claude_sessions() -> bool:  # `open_memory` would first read all stores, to be sure of the layout.
            with Catalog(self.settings) as catalog:
                return catalog.has_agent(workspace, "claude")

        return Memory(workspace, settings.load(workspace), has_claude_sessions, self.tell_once)

    def current(self, memory: Memory) -> Snapshot:
        """With outside edits committed, where the app may commit."""
        return memory.snapshot() if self.read_only else memory.refreshed()

    async def write(self, work: Callable[[], T]) -> T:
        if self.read_only:
            raise DreamError(READ_ONLY)
        async with self._writing:
            try:
                return await asyncio.to_thread(work)
            finally:
                self.refresh_page()
                spawn(self, self.watcher.look, "flows")

    async def change(self, workspace: Workspace, edit: Callable[[Draft, Layout], object]) -> None:
        """One commit."""

        def commit() -> None:
            from dream_tui.delivery.bridge import bridge
            from dream_tui.memory.git import history
            from dream_tui.ui.render.changes import without_id

            memory = open_memory(workspace, self.tell_once)
            with memory.changing() as draft:
                edit(draft, memory.layout)
            if draft.commit:
                subject = headline(without_id(self.mask(history.find(memory.repo, draft.commit).subject)), 100)
                self.tell(f"{subject} ({draft.commit[:8]})")
                memory.notify(bridge.out_of_date(memory))

        await self.write(commit)

    async def configure(self, level: Workspace | None, **values: object) -> None:
        from dream_tui.actions.settings import configure

        await self.write(lambda: configure(level, values))
