"""A dream as it runs, or a past one. The page only follows the run's file, so leaving it stops nothing."""

import time
from collections import deque

from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock
from dream_tui.actions import entries, review, runs
from dream_tui.actions.models import money
from dream_tui.actions.views import EntryView
from dream_tui.dreaming.run import events, narration
from dream_tui.errors import explain
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.flows import EXPECTED, changing, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render.blocks import TextBlock, advice, say
from dream_tui.ui.render.lines import joined
from dream_tui.ui.render.progress import SIGNS, Progress, Source
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager

_TICK = 0.15
_MOST_PER_TICK = 400
_READING_SPEED = 60
"""Characters a second."""
_LONGEST_PAUSE = 2.0
_NO_DREAM = advice("No dream has run in this workspace.", ("d", "Dream now"), ("M", "Pick the model"))


class DreamPage(PageScreen):
    TAB = "dream"
    AUTO_FOCUS = "#story"
    PREVIEW = "#changes"
    SIGNS = SIGNS
    BINDINGS = [
        key("x", "stop", "stop", "Stop the dream"),
        key("r", "review", "review", "Review what this workspace has pending"),
        key("A", "accept_all", "accept all", "Accept all that is pending here"),
        key("z", "revert", "revert", "Revert the dream"),
        key("enter", "open", "its turn", "Open the finding's turn"),
        key("d", "dream", "dream", "Dream about this workspace's new sessions"),
        key("R", "replay", "replay", "Replay the dream at reading pace, or skip to its end"),
        key("p", "past", "past dreams", "Pick a past dream"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.workspace = self.shell.workspace
        self.phases, self.story = Pager("Dream", id="phases"), Pager("Findings", id="story")
        self.changes = Pager("Changes", id="changes")
        self.phases.can_focus = False
        self.progress = Progress("")
        self._newest, self._offset = "", 0
        self._unshown: deque[events.Event] = deque()
        self._resume_at: float | None = None
        """During a replay, when its next event is due."""
        self._pending: list[EntryView] = []

    def body(self) -> ComposeResult:
        yield self.phases
        yield Container(self.story, self.changes, classes="main")

    def begin(self) -> None:
        self.story.show(_NO_DREAM)
        self.phases.display = False
        self.add_class("-no-diff")
        self.reload()
        self.set_interval(_TICK, self._advance)

    def applies(self, action: str) -> bool:
        run, ended = self.progress.result.run, self.progress.result.status is not None
        return {
            "stop": bool(run) and not ended and self._resume_at is None,
            "review": ended and bool(self._pending),
            "accept_all": ended and bool(self._pending),
            "revert": ended and bool(self.progress.commits),
            "open": isinstance(self.story.selected, Source),
            "replay": ended or self._resume_at is not None,
            "past": bool(run),
        }.get(action, True)

    def labels(self) -> dict[str, str]:
        if self._resume_at is not None:
            return {"replay": "skip to the end"}
        return {"dream": ""} if self.applies("stop") else {}

    def reload(self) -> None:
        def pending() -> list[EntryView]:
            return entries.peek(self.shell.access(self.workspace)).pending()

        def keep(found: list[EntryView]) -> None:
            self._pending = found
            self.redraw_bars()

        newest = runs.latest(self.workspace)
        if newest != self._newest:
            self._newest = newest
            self._watch(newest)
        self.load("pending", pending, keep)

    def on_moved(self) -> None:
        self.redraw_bars()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_strip)

    def _watch(self, run: str, replay: bool = False) -> None:
        self.progress, self._offset = Progress(run), 0
        self._resume_at = 0.0 if replay else None
        self._unshown.clear()
        self.story.show([])
        self.changes.show([say(("Changes to the Markdown appear here.", "muted"))])
        self.story.following = self.changes.following = True
        self.phases.display = True
        self.add_class("-no-diff")
        self._advance()

    def _advance(self) -> None:
        result = self.progress.result
        if not result.run or result.status:
            return
        if not self._unshown:
            self._unshown.extend(self._new_events())
        self._show_due_events()
        if result.run == self._newest and not self._unshown:
            self._note_if_awaited()
        if result.status:
            self._show_ending()
        self._show_strip()

    def _new_events(self) -> list[events.Event]:
        try:
            found, self._offset = runs.poll(self.workspace, self.progress.result.run, self._offset)
        except EXPECTED as error:
            return [events.Finished("failed", explain(error))]
        return found

    def _show_due_events(self) -> None:
        story: list[TextBlock] = []
        diff_grew = False
        for _ in range(min(len(self._unshown), _MOST_PER_TICK)):
            if self._resume_at is not None and time.monotonic() < self._resume_at:
                break
            event = self._unshown.popleft()
            told = self.progress.take(event)
            story += told
            diff_grew |= isinstance(event, events.Diff)
            if self._resume_at is not None and told:
                self._resume_at = time.monotonic() + _seconds_to_read(told)
        if story:
            self.story.extend(story)
        if diff_grew:
            self.changes.show(self.progress.diff(), keep_place=True)
            self.remove_class("-no-diff")

    def _note_if_awaited(self) -> None:
        """A user who leaves a running dream is told when it ends."""
        if self.progress.result.status:
            self.shell.awaited.discard(self.workspace)
        else:
            self.shell.awaited.add(self.workspace)

    def _show_ending(self) -> None:
        self._resume_at = None
        if not self.progress.diff():
            self.changes.show([say(("The Markdown stayed as it was.", "muted"))])
        self.reload()

    def _show_strip(self) -> None:
        result, replaying = self.progress.result, self._resume_at is not None
        if result.run:
            started = clock.local(result.started) if result.started else "starting…"
            self.phases.title = joined(
                ["Replay" if replaying else "Dream", started, narration.model_label(result.model)]
            )
            self.phases.show(self.progress.strip(result.ended if replaying else time.time(), self.phases.inner_width))
        self.redraw_bars()

    def action_replay(self) -> None:
        if self._resume_at is None:
            self._watch(self.progress.result.run, replay=True)
        else:
            self._resume_at = None

    @flow
    async def action_past(self) -> None:
        past = runs.past(self.workspace)
        options = [_as_option(len(past) - age, run) for age, run in enumerate(past)]
        if picked := await self.shell.ask(Picker("Past dreams", options, self.progress.result.run)):
            self._watch(picked)

    @flow
    async def action_open(self) -> None:
        from dream_tui.ui.screens.transcript import open_quote

        if isinstance(source := self.story.selected, Source):
            await open_quote(self.shell, source.session, source.turn, source.quote)

    async def action_review(self) -> None:
        from dream_tui.ui.screens.review import ReviewPage

        await self.shell.push(ReviewPage(self.workspace))

    @changing
    async def action_stop(self) -> None:
        if await self.shell.write(lambda: runs.stop(self.workspace)):
            self.shell.tell("Stopping. What is committed stays.")

    @changing
    async def action_accept_all(self) -> None:
        pending, self._pending = self._pending, []
        await self.shell.change(self.workspace, lambda access: review.accept(access, pending, leave_refused=True))

    @changing
    async def action_revert(self) -> None:
        from dream_tui.ui.dialogs.revert import ask_and_revert

        await ask_and_revert(self.shell, self.workspace, self.progress.commits[::-1])


def _seconds_to_read(told: list[TextBlock]) -> float:
    characters = sum(len(block.source) for block in told)
    return min(_LONGEST_PAUSE, characters / _READING_SPEED)


def _as_option(number: int, run: runs.Result) -> Option[str]:
    label = f"{number}. {clock.local(run.started)} {run.model}"
    if run.automatic:
        label += " (automatic)"
    return Option(run.run, label, f"{run.status or 'running'} · {money(run.cost)}")
