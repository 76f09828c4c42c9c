"""The app: what all screens share, and the way from one to another. Screens know it as a `Shell`."""

import asyncio
import gc
from collections.abc import Callable
from typing import Literal, TypeVar

from textual.screen import Screen

from dream_tui import settings
from dream_tui.actions import workspaces
from dream_tui.actions.access import Access
from dream_tui.actions.entries import Saved
from dream_tui.actions.sessions import SessionBrowser
from dream_tui.errors import DreamError
from dream_tui.text import headline
from dream_tui.ui.decisions import Decisions
from dream_tui.ui.flows import READ_ONLY, spawn
from dream_tui.ui.live.watcher import Watcher
from dream_tui.ui.screens.page import PageScreen, page_class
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
        super().__init__(self.settings.theme, depth)
        self.read_only, self._keeps_catalog = read_only, keep_catalog
        self.browser = SessionBrowser()
        self.started_in = self.workspace = workspace
        self.select(workspace)
        self.waiting = 0
        self.dreaming = False
        self.reading: float | None = 0.0 if keep_catalog else None
        self.awaited: set[Workspace] = set()
        self.decisions = Decisions(self.change)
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
        self.browser.close()

    @property
    def page(self) -> PageScreen:
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, PageScreen)), self.home)

    def select(self, workspace: Workspace) -> None:
        self.workspace = workspace
        try:
            self.settings = settings.load(workspace)
            self.browser.follow_settings()
        except DreamError:
            pass  # The workspace's row says what is wrong.

    def refresh_page(self) -> None:
        self.select(self.workspace)
        if self.page.is_mounted:
            self.page.reload()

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

    async def before_asking(self, work: Callable[[], T]) -> T:
        ready = self.page.ready
        ready.clear()
        try:
            return await asyncio.to_thread(work)
        finally:
            ready.set()

    def workspaces(self) -> list[Workspace]:
        return [overview.workspace for overview in workspaces.listed(self.started_in)]

    def access(self, workspace: Workspace) -> Access:
        return Access(workspace, self.tell_once, read_only=self.read_only, hurried=True)

    async def write(self, work: Callable[[], T]) -> T:
        if self.read_only:
            raise DreamError(READ_ONLY)
        async with self._writing:
            try:
                return await asyncio.to_thread(work)
            finally:
                self.refresh_page()
                spawn(self, self.watcher.look, "flows")

    async def change(self, workspace: Workspace, action: Callable[[Access], Saved]) -> Saved:
        def commit() -> Saved:
            access = self.access(workspace)
            saved = action(access)
            self._tell_of(saved, access)
            return saved

        return await self.write(commit)

    def _tell_of(self, saved: Saved, access: Access) -> None:
        from dream_tui.actions import history
        from dream_tui.memory.wording import without_id

        if saved.commit:
            subject = without_id(history.find(access, saved.commit).subject)
            self.tell(f"{headline(subject, 100)} ({saved.commit[:8]})")
        self.tell_once(saved.reminder)
        if saved.refusals:
            first, *others = saved.refusals
            more = f" {len(others)} more were left too." if others else ""
            self.tell(first.cause + more, "warning")

    async def configure(self, level: Workspace | None, **values: object) -> None:
        from dream_tui.actions.settings import configure

        await self.write(lambda: configure(level, values))
