"""The review decisions since the app was started, so that they can be undone in turn."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import NamedTuple

from dream_tui.actions import review
from dream_tui.actions.access import Access
from dream_tui.actions.entries import Saved
from dream_tui.workspace import Workspace

Action = Callable[[Access], Saved]
Change = Callable[[Workspace, Action], Awaitable[Saved]]


class Made(NamedTuple):
    """A decision's part in one workspace."""

    workspace: Workspace
    saved: Saved
    undo: Action


class Decisions:
    def __init__(self, change: Change) -> None:
        self._change = change
        self._made: list[list[Made]] = []
        self._turn = asyncio.Lock()
        """An undo that is typed ahead waits for the whole of the decision before it."""

    def __len__(self) -> int:
        return len(self._made)

    @asynccontextmanager
    async def one(self) -> AsyncIterator[list[Made]]:
        """All that `make` adds to the list is undone together."""
        parts: list[Made] = []
        async with self._turn:
            try:
                yield parts
            finally:
                if parts:
                    self._made.append(parts)

    async def make(self, parts: list[Made], workspace: Workspace, action: Action, undo: Action | None = None) -> Saved:
        """`undo` is for a decision that makes no commit."""
        saved = await self._change(workspace, action)
        if saved.commit:
            undo = partial(review.undo, commit=saved.commit)
        if undo and saved.entries:
            parts.append(Made(workspace, saved, undo))
        return saved

    async def change(self, workspace: Workspace, action: Action) -> Saved:
        """A decision of one part."""
        async with self.one() as parts:
            return await self.make(parts, workspace, action)

    async def undo_last(self) -> list[Made]:
        """Empty if none is left. One that cannot be undone is given up, so that it blocks no earlier one."""
        async with self._turn:
            parts = self._made.pop() if self._made else []
            for part in reversed(parts):
                await self._change(part.workspace, part.undo)
            return parts
