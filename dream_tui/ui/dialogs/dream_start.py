"""The questions before a dream: which model, and whether it is worth its cost."""

import time
from typing import TYPE_CHECKING, NamedTuple

from dream_tui import clock, settings
from dream_tui.actions import models, runs
from dream_tui.actions.runs import Options
from dream_tui.actions.sessions import Session
from dream_tui.dreaming.run import narration
from dream_tui.text import count
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.render.blocks import TextBlock, field, gap, say, section
from dream_tui.ui.render.lines import line
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.dreams import Estimate, RecentOffer

_ALL, _RECENT_ONLY, _OTHER_MODEL, _SUCCESSOR, _PRICE = "dream", "last two weeks", "model", "successor", "price"


class _Quote(NamedTuple):
    whole: "Estimate"
    recent: "RecentOffer | None"
    obstacle: str
    successor: str


async def start_dream(shell: Shell, sessions: tuple[str, ...] = ()) -> None:
    workspace = shell.workspace
    if not runs.is_running(workspace):
        options = await _agreed(shell, workspace, Options(sessions=sessions))
        if not options:
            return
        await shell.write(lambda: runs.start_detached(workspace, options))
    await shell.open("dream")


async def _agreed(shell: Shell, workspace: Workspace, options: Options) -> Options | None:
    """The dream that the user says yes to. An offline one costs nothing, and needs no yes."""
    from dream_tui.ui.dialogs.models import pick_model

    if not models.was_picked(workspace) and not await pick_model(shell, for_all=True, first=True):
        return None
    while settings.load(workspace).model != settings.OFFLINE:
        question = _CostQuestion(workspace, options)
        answer = await shell.ask(question)
        if answer is None:
            return None
        if answer == _ALL:
            return options
        if answer == _RECENT_ONLY and question.recent:
            return question.recent.options
        if answer == _SUCCESSOR:
            await shell.write(lambda: models.switch_to_successor(workspace))
        elif answer == _PRICE:
            await _ask_for_price(shell, question.model)
        else:
            await pick_model(shell)
    return options


async def _ask_for_price(shell: Shell, model: str) -> None:
    async def save(price: str) -> None:
        await shell.write(lambda: models.set_price(model, price))

    await shell.ask(Form([Field(f"Price of {model}", "", "0.25/2")], save, "US dollars per million tokens, in/out."))


class _CostQuestion(Question):
    """Opens at once, and takes no yes before the estimate is on screen."""

    def __init__(self, workspace: Workspace, options: Options) -> None:
        super().__init__(f"Dream about {workspace.name}?", [say(("Estimating…", "muted"))])
        self._workspace, self._options = workspace, options
        self._shown_at = 0.0
        self.recent: RecentOffer | None = None
        self.model = ""

    def begin(self) -> None:
        super().begin()
        self.load("estimate", self._estimate, self._show)

    def failed(self, problem: str) -> None:
        self.put([say((problem, "bad"))], {"M": _OTHER_MODEL})

    def choose(self, label: str) -> None:
        if self.shell.key_arrived >= self._shown_at:  # A key may have waited in line while the estimate came.
            super().choose(label)

    def _estimate(self) -> _Quote:
        from dream_tui.actions import dreams

        whole = dreams.estimate(self._workspace, self._options)
        recent = dreams.recent_offer(self._workspace, self._options, whole)
        chosen = settings.load(self._workspace)
        obstacle = models.obstacle(chosen.model, chosen.api_base)
        return _Quote(whole, recent, obstacle, models.successor(chosen.model))

    def _show(self, quote: _Quote) -> None:
        self.recent, self.model = quote.recent, quote.whole.model
        answers = {}
        if not quote.obstacle:
            answers[YES] = _ALL
            if quote.recent:
                answers["w"] = _RECENT_ONLY
        if quote.successor:
            answers["s"] = _SUCCESSOR
        if quote.whole.cost is None:
            answers["p"] = _PRICE
        answers["M"] = _OTHER_MODEL
        self.put(_described(quote), answers)
        self._shown_at = time.monotonic()


def _described(quote: _Quote) -> list[TextBlock]:
    whole, recent, obstacle, _ = quote
    blocks = [say((obstacle, "bad")), gap()] if obstacle else []
    blocks += [field("Model", narration.model_label(whole.model)), field("Goes to", whole.destination)]
    blocks += [say((str(caveat), "warning")) for caveat in whole.caveats]
    if not whole.sessions:
        return [*blocks, say("No session is new. It can still tidy.")]
    if recent:
        blocks += [field("All", _cost(whole)), field("Two weeks", _cost(recent.estimate))]
    else:
        blocks.append(field("Estimate", _cost(whole)))
    if whole.over_budget:
        blocks.append(
            say(("That is over one dream's budget. It stops there, and leaves the rest for the next dream.", "warning"))
        )
    newest_first = sorted(whole.sessions, key=lambda session: -session.ended)
    return [*blocks, *section("Sessions"), *map(_session, newest_first)]


def _cost(estimate: "Estimate") -> str:
    usage = narration.usage(estimate.calls, estimate.input_tokens, estimate.output_tokens, estimate.cost)
    return f"{count(len(estimate.sessions), 'session')}: about {usage}"


def _session(session: Session) -> TextBlock:
    return TextBlock(
        lambda: line((f"{clock.day(session.ended)} {session.agent:<7}", "muted"), session.title), wrap=False
    )
