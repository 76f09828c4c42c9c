"""A dream as it runs, or a past one. The page only follows the run's file, so leaving it stops nothing."""

import time
from collections import deque
from functools import partial

from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock
from dream_tui.actions import entries, review, runs
from dream_tui.actions.models import money
from dream_tui.actions.views import EntryView, MemoryView
from dream_tui.dreaming.run import events, narration
from dream_tui.errors import explain
from dream_tui.settings import OFFLINE
from dream_tui.text import count
from dream_tui.ui.dialogs.accept import ask_to_accept
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.flows import EXPECTED, changing, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render.blocks import TextBlock, advice, say
from dream_tui.ui.render.cards import SIGNS, Source
from dream_tui.ui.render.entries import displaces
from dream_tui.ui.render.lines import joined
from dream_tui.ui.render.progress import Progress
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager

_TICK = 0.15
_MOST_PER_TICK = 400
_READING_SPEED = 60
"""Characters a second."""
_LONGEST_PAUSE = 2.0
_TALLEST_STATUS = 6
_NO_DREAM = advice("No dream has run in this workspace.", ("d", "Dream now"), ("M", "Pick the model"))


class DreamPage(PageScreen):
    TAB = "dream"
    AUTO_FOCUS = "#story"
    PREVIEW = "#changes"
    SIGNS = SIGNS
    BINDINGS = [
        key("x", "stop", "stop", "Stop the dream"),
        key("r", "review", "review", "Review this workspace's proposals"),
        key("A", "accept_all", "accept all", "Accept all proposals of this workspace"),
        key("z", "revert", "revert", "Revert the dream"),
        key("enter", "open", "its turn", "Open the finding's turn"),
        key("d", "dream", "dream", "Dream about this workspace's new sessions"),
        key("R", "replay", "replay", "Replay the dream at reading pace, or skip to its end"),
        key("p", "past", "past dreams", "Pick a past dream"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.workspace = self.shell.workspace
        self.status, self.story = Pager("Dream", id="status"), Pager("Findings", id="story")
        self.changes = Pager("What changes", id="changes")
        self.status.can_focus = False
        self.progress = Progress("")
        self._newest, self._offset = "", 0
        self._unshown: deque[events.Event] = deque()
        self._resume_at: float | None = None
        """During a replay, when its next event is due."""
        self._memory: MemoryView | None = None
        self._pending: list[EntryView] = []
        self._to_review = 0

    def body(self) -> ComposeResult:
        yield self.status
        yield Container(self.story, self.changes, classes="main")

    def begin(self) -> None:
        self.story.show(_NO_DREAM)
        self.status.display = False
        self.add_class("-no-diff")
        self.reload()
        self.set_interval(_TICK, self._advance)

    def applies(self, action: str) -> bool:
        run, ended = self.progress.result.run, self.progress.result.status is not None
        return {
            "stop": bool(run) and not ended and self._resume_at is None,
            "review": ended and bool(self._to_review),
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
        def keep(memory: MemoryView) -> None:
            self._memory, self._pending, self._to_review = memory, memory.pending(), len(memory.queue())
            self._show_changes()
            self._show_status()

        newest = runs.latest(self.workspace)
        if newest != self._newest:
            self._newest = newest
            self._watch(newest)
        self.load("memory", lambda: entries.peek(self.shell.access(self.workspace)), keep)

    def on_moved(self) -> None:
        self.redraw_bars()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_status)

    def _watch(self, run: str, replay: bool = False) -> None:
        self.progress, self._offset = Progress(run), 0
        self._resume_at = 0.0 if replay else None
        self._unshown.clear()
        self.story.show([])
        self.changes.show([])
        self.story.following = self.status.display = True
        self._show_changes()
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
        self._show_status()

    def _new_events(self) -> list[events.Event]:
        try:
            found, self._offset = runs.poll(self.workspace, self.progress.result.run, self._offset)
        except EXPECTED as error:
            return [events.Finished("failed", explain(error))]
        return found

    def _show_due_events(self) -> None:
        story: list[TextBlock] = []
        changes_grew = False
        for _ in range(min(len(self._unshown), _MOST_PER_TICK)):
            if self._resume_at is not None and time.monotonic() < self._resume_at:
                break
            event = self._unshown.popleft()
            told = self.progress.take(event)
            story += told
            changes_grew |= isinstance(event, events.Diff | events.Decision)
            if self._resume_at is not None and told:
                self._resume_at = time.monotonic() + _seconds_to_read(told)
        if story:
            self.story.extend(story)
        if changes_grew:
            self._show_changes()

    def _show_changes(self) -> None:
        progress, has_ended = self.progress, bool(self.progress.result.status)
        shown = progress.changes.blocks(self._memory if has_ended else None)
        self.set_class(not shown, "-no-diff")
        nothing = "This dream changed and proposed nothing." if has_ended else "Nothing so far."
        self.changes.show(shown or [say((nothing, "muted"))] if progress.result.run else [], keep_place=True)

    def _note_if_awaited(self) -> None:
        """A user who leaves a running dream is told when it ends."""
        if self.progress.result.status:
            self.shell.awaited.discard(self.workspace)
        else:
            self.shell.awaited.add(self.workspace)

    def _show_ending(self) -> None:
        self._resume_at = None
        self._show_changes()
        if self.story.following and self.progress.result.model == OFFLINE:
            self.story.action_edge(-1)  # Its cards come all at once, and the best of them first.
        self.reload()

    def _show_status(self) -> None:
        result, replaying = self.progress.result, self._resume_at is not None
        if result.run:
            started = clock.local(result.started) if result.started else "starting…"
            model = narration.model_label(result.model)
            self.status.title = joined(["Replay" if replaying else "Dream", started, model])
            now = result.ended if replaying else time.time()
            self.status.show(self.progress.status(now, self.status.inner_width, self._to_review))
            self.status.styles.height = 2 + self.status.lines_needed(self.app.size.width, _TALLEST_STATUS)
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
            self.shell.tell("Stopping. What the dream has saved stays.")

    @changing
    async def action_accept_all(self) -> None:
        pending = self._pending
        if any(map(displaces, pending)) and not await ask_to_accept(self.shell, pending, self.workspace.name):
            return
        self._pending = []
        await self.shell.decisions.change(self.workspace, partial(review.accept, seen=pending, leave_refused=True))

    @changing
    async def action_revert(self) -> None:
        from dream_tui.ui.dialogs.revert import ask_and_revert

        await ask_and_revert(self.shell, self.workspace, self.progress.commits[::-1])


def _seconds_to_read(told: list[TextBlock]) -> float:
    characters = sum(len(block.source) for block in told)
    return min(_LONGEST_PAUSE, characters / _READING_SPEED)


def _as_option(number: int, run: runs.Result) -> Option[str]:
    label = f"{number}. {clock.local(run.started)} {narration.model_label(run.model)}"
    if run.automatic:
        label += " (automatic)"
    facts = [_in_brief(run), money(run.cost) if run.calls else ""]
    return Option(run.run, label, " · ".join(filter(None, facts)))


def _in_brief(run: runs.Result) -> str:
    if run.status not in ("changed", "unchanged"):
        return {"failed": "failed", "cancelled": "stopped"}.get(run.status or "", "running")
    if run.tally and run.tally.changed_memory:
        return "changed memory"
    if run.tally and run.tally.proposed:
        return count(run.tally.proposed, "proposal")
    return "finished" if run.commit else "nothing new"
