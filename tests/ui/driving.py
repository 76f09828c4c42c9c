"""Use the app as a person does: press keys, and read the screen."""

import asyncio
import time
from contextlib import asynccontextmanager

from textual import events
from textual._context import visible_screen_stack
from textual.keys import _character_to_key

from dream_tui import clock, settings
from dream_tui.actions.access import open_memory
from dream_tui.memory.entry import Entry, new_id
from dream_tui.memory.git import history
from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.ui.app import DreamApp
from tests.helpers import PATIENCE

RULE = "always use pnpm"


class User:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def strips(self):
        with self.app._context():
            visible_screen_stack.set(self.app._background_screens)
            return self.app.screen._compositor.render_strips()

    @property
    def screen(self):
        return "\n".join(strip.text for strip in self.strips)

    @property
    def at_cursor(self):
        return " ".join(row.partition("▌")[2] for row in self.screen.splitlines() if "▌" in row)

    @property
    def key_bar(self):
        return self.strips[-1].text

    @property
    def told(self):
        return "\n".join(each.message for each in self.app.notices)

    async def press(self, *keys):
        """All in one burst, as over a slow link. Then waits for what they set off."""
        for key in keys:
            character = key if len(key) == 1 else " " if key == "space" else None
            name = _character_to_key(key) if len(key) == 1 else key
            self.app.post_message(events.Key(name, character))
        handled = asyncio.Event()
        if self.app.call_later(handled.set):
            await self.until(lambda: handled.is_set() or self.app._exit)
        await self.idle()

    async def idle(self):
        def busy():
            loading = any(each.group == "loads" and not each.is_finished for each in self.app.workers)
            return loading or self.app._writing.locked() or self.app.screen.message_queue_size

        for _ in range(2):
            await asyncio.sleep(0.01)
            await self.until(lambda: self.app._exit or not busy())

    async def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not condition():
            assert self.app._exception is None
            assert time.monotonic() < deadline, f"{self.screen}\n{self.told}"
            await asyncio.sleep(0.02)

    async def sees(self, *texts):
        await self.until(lambda: all(text in self.screen for text in texts))

    async def sees_no(self, text):
        await self.until(lambda: text not in self.screen)

    async def is_on(self, text):
        await self.until(lambda: text in self.at_cursor)

    async def is_told(self, text):
        await self.until(lambda: text in self.told)

    async def waits_for_news(self):
        """What the app's child process and its timer would do."""
        refresh(settings.load())
        await self.app.watcher.look()


@asynccontextmanager
async def using(workspace, size=(100, 30), read_only=False, keep_catalog=False, depth="truecolor"):
    if not keep_catalog:
        refresh(settings.load())
    async with DreamApp(workspace, read_only, keep_catalog=keep_catalog, depth=depth).run_test(size=size) as pilot:
        user = User(pilot)
        await user.idle()
        yield user


def store(workspace, *texts, **fields):
    made = [Entry(new_id(), text, **({"created": clock.now()} | fields)) for text in texts]
    with open_memory(workspace).changing("dream") as draft:
        for entry in made:
            draft.put(entry)
    return made


def entries(workspace):
    return {entry.text: entry for entry in open_memory(workspace).snapshot().entries.values()}


def statuses(workspace):
    return {text: entry.status for text, entry in entries(workspace).items()}


def commits(workspace):
    return history.log(open_memory(workspace).repo)
