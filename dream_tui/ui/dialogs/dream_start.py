"""The questions before a dream: which model, and whether it is worth its cost."""

import time
from typing import TYPE_CHECKING, NamedTuple

from dream_tui import clock, settings
from dream_tui.dreaming.run import narration, runs
from dream_tui.dreaming.run.runs import Options
from dream_tui.sessions.catalog.queries import Session
from dream_tui.text import count
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.render.blocks import Block, field, gap, say, section
from dream_tui.ui.render.lines import line
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.dreaming.setup import Estimate

_RECENT = 14 * clock.DAY
_BIG_BACKLOG = 10
"""Calls from which starting with the recent weeks is offered."""
_ALL, _RECENT_ONLY, _OTHER_MODEL = "dream", "last two weeks", "model"


class _Quote(NamedTuple):
    whole: "Estimate"
    recent: "Estimate | None"
    obstacle: str


async def start_dream(shell: Shell, sessions: tuple[str, ...] = ()) -> None:
    from dream_tui.ui.dialogs.models import pick_model

    workspace = shell.workspace
    if not runs.is_running(workspace):
        chosen_before = "model" in settings.stored(None) | settings.stored(workspace)
        if not chosen_before and not await pick_model(shell, for_all=True, first=True):
            return
        options = Options(sessions=sessions)
        while settings.load(workspace).model != settings.OFFLINE:
            answer = await shell.ask(_Costing(workspace, options))
            if answer is None:
                return
            if answer != _OTHER_MODEL:
                options = Options(sessions=sessions, since=time.time() - _RECENT if answer == _RECENT_ONLY else 0)
                break
            await pick_model(shell)
        await shell.write(lambda: runs.start_detached(workspace, options))
    await shell.open("dream")


class _Costing(Question):
    """Opens at once, and takes no yes before the estimate is on screen."""

    def __init__(self, workspace: Workspace, options: Options) -> None:
        super().__init__(f"Dream about {workspace.name}?", [say(("Estimating…", "muted"))])
        self._workspace, self._options = workspace, options
        self._shown_at = 0.0

    def begin(self) -> None:
        super().begin()
        self.load("estimate", self._estimate, self._show)

    def failed(self, problem: str) -> None:
        self.put([say((problem, "bad"))], {"M": _OTHER_MODEL})

    def choose(self, label: str) -> None:
        if self.shell.key_arrived >= self._shown_at:  # A key may have waited in line while the estimate came.
            super().choose(label)

    def _estimate(self) -> _Quote:
        from dream_tui.actions.dreams import estimate
        from dream_tui.models import choice

        whole, recent = estimate(self._workspace, self._options), None
        if whole.over_budget or whole.calls >= _BIG_BACKLOG:
            recent = estimate(self._workspace, Options(sessions=self._options.sessions, since=time.time() - _RECENT))
        chosen = settings.load(self._workspace)
        obstacle = choice.obstacle(chosen.model, chosen.api_base)
        return _Quote(whole, recent if recent and 0 < recent.input_tokens < whole.input_tokens else None, obstacle)

    def _show(self, quote: _Quote) -> None:
        whole, recent, obstacle = quote
        blocks = [say((obstacle, "bad")), gap()] * bool(obstacle)
        blocks += [field("Model", narration.model_label(whole.model)), field("Goes to", whole.destination)]
        blocks.append(
            field("All" if recent else "Estimate", _cost(whole))
            if whole.sessions
            else say("No session is new. It can still tidy.")
        )
        blocks += [field("Two weeks", _cost(recent))] if recent else []
        if whole.over_budget:
            blocks.append(say(("That is over one dream's budget. It stops there, and the rest stays due.", "warning")))
        blocks += section("Sessions") * bool(whole.sessions)
        blocks += map(_session, sorted(whole.sessions, key=lambda session: -session.ended))
        answers = {} if obstacle else {YES: _ALL} | ({"w": _RECENT_ONLY} if recent else {})
        self.put(blocks, answers | {"M": _OTHER_MODEL})
        self._shown_at = time.monotonic()


def _cost(estimate: "Estimate") -> str:
    usage = narration.usage(estimate.calls, estimate.input_tokens, estimate.output_tokens, estimate.cost)
    return f"{count(len(estimate.sessions), 'session')}: about {usage}"


def _session(session: Session) -> Block:
    return Block(lambda: line((f"{clock.day(session.ended)} {session.agent:<7}", "muted"), session.title), wrap=False)
