"""The first five minutes: a panel on the home page that says what was found, and leads from step to step."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from textual import events

from dream_tui.actions import welcome
from dream_tui.actions.access import Access
from dream_tui.actions.sessions import Session
from dream_tui.actions.workspaces import Overview
from dream_tui.errors import explain
from dream_tui.ui.flows import EXPECTED, spawn
from dream_tui.ui.render import welcome as render
from dream_tui.ui.render.lines import line
from dream_tui.ui.render.welcome import Found, Insight
from dream_tui.ui.shell import Shell, shell_of
from dream_tui.ui.widgets.pager import Pager
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.patterns import Recurring

_LINGER = 0.2
"""A workspace that the cursor only passes is not counted."""
_NARROW, _WIDE = 32, 42
_ROOMY, _TALL = 32, 42
"""The heights of a screen on which all steps are explained, and on which the workspace's pane has room too."""


class Welcome(Pager, can_focus=False):
    def __init__(self) -> None:
        super().__init__(("Welcome", "heading"), id="welcome")
        self.note = line(("w", "key"), (" hides this", "muted"))
        self._progress = welcome.stored()
        self.display = not self._progress.closed
        self._found, self._insight = Found(), Insight()
        self._workspace: Workspace | None = None
        self._looking = asyncio.Lock()
        self._is_look_due = False

    def follow(self, known: Sequence[Overview], sessions: Sequence[Session]) -> None:
        """The page calls this whenever it has read the workspaces, or the selected one's sessions."""
        shell = shell_of(self)
        if not self.display:
            return
        if shell.workspace != self._workspace:
            self._stop_looking()
            self._workspace, self._insight = shell.workspace, Insight()
        self._found = _found(shell, known, sessions)
        self._draw()
        if not self._is_look_due and self.screen.is_current:
            self._is_look_due = True
            spawn(self, partial(self._look, shell.workspace), "loads")

    def switch(self, shown: bool) -> None:
        self.display = shown
        self._make_room()
        if not shown:
            self._stop_looking()
        try:
            if not shell_of(self).read_only:
                welcome.set_closed(not shown)
        except EXPECTED as error:
            shell_of(self).tell(explain(error), "error")

    def _stop_looking(self) -> None:
        self.workers.cancel_group(self, "loads")
        self._is_look_due = False

    async def _look(self, workspace: Workspace) -> None:
        shell = shell_of(self)
        await shell.drawn.wait()
        async with self._looking:
            await asyncio.sleep(_LINGER)
            self._is_look_due = False
            with suppress(*EXPECTED):  # The workspace's own pane says what is wrong with it.
                self._take(await asyncio.to_thread(welcome.observed, shell.access(workspace)))
                if self._found.here and "patterns" not in self._progress.done and shell.reading is None:
                    await self._find_insight(workspace)

    def _take(self, progress: welcome.Progress) -> None:
        before, self._progress = self._progress, progress
        self._draw()
        if progress.is_complete and not before.is_complete:
            shell_of(self).tell("You are all set. w brings the first steps back.")
            self.switch(shown=False)

    async def _find_insight(self, workspace: Workspace) -> None:
        from dream_tui.ui.live import counter

        shell = shell_of(self)
        await counter.count(shell.access(workspace), self._show_share)
        self._insight = Insight(await asyncio.to_thread(_worth_seeing, shell.access(workspace)))
        self._draw()
        if not self._insight.patterns and "dream" in self._progress.done and not shell.read_only:
            await asyncio.to_thread(welcome.note_done, "patterns")  # The user has gone on, with nothing to see.
            self._take(welcome.stored())

    def _show_share(self, share: float) -> None:
        if not self.screen.is_current:
            self._stop_looking()  # The Patterns page or a dream goes on with the count, and would wait for this one.
        self._insight = self._insight._replace(share=share)
        self._draw()

    def _draw(self) -> None:
        roomy = self.app.size.height >= _ROOMY
        self.show(render.content(self._found, self._insight, self._progress.done, roomy=roomy))
        self._make_room()

    def _make_room(self) -> None:
        """Without style classes or a second layout, either of which would delay the first frame."""
        columns, rows = self.app.size
        width = _WIDE if columns >= 110 else _NARROW
        self.screen.query_one(".side").styles.width = width if self.display else None
        self.screen.query_one("#about").display = not self.display or rows >= _TALL
        self.styles.height = 2 + self.lines_needed(width, rows)

    async def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if isinstance(pressed := self.item_at(event.y), str):
            self.app.simulate_key(pressed)


def _found(shell: Shell, known: Sequence[Overview], sessions: Sequence[Session]) -> Found:
    agents = Counter(session.agent for session in sessions)
    return Found(
        sessions=sum(each.sessions for each in known),
        projects=sum(each.sessions > 0 for each in known),
        name=shell.workspace.name,
        here=next((each.sessions for each in known if each.workspace == shell.workspace), 0),
        agents=tuple(agent for agent, _ in agents.most_common()),
        reading=shell.reading,
        waiting=sum(each.pending for each in known),
        dreaming=shell.dreaming,
    )


def _worth_seeing(access: Access) -> "list[Recurring]":
    from dream_tui.actions import patterns

    return [each for each in patterns.as_counted(access) if not each.is_weak and each.status != "dismissed"]
