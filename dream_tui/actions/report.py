"""What a workspace's memory costs, and whether it helps."""

from dataclasses import replace
from typing import NamedTuple

from dream_tui.actions import context, effects, install, patterns
from dream_tui.actions.access import Access
from dream_tui.actions.effects import Effect
from dream_tui.actions.patterns import Recurring
from dream_tui.dreaming.run import runs
from dream_tui.memory.entry import INDEX
from dream_tui.workspace import Workspace


class Spending(NamedTuple):
    dreams: int
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float
    unpriced: int
    """The dreams whose calls have no price in dollars, as on a subscription. `cost` leaves them out."""


class Report(NamedTuple):
    workspace: Workspace
    effects: list[Effect]
    unremembered: list[Recurring]
    spending: Spending
    tokens: dict[str, int]
    """By agent, an estimate of what memory adds to the start of a session."""


def of(access: Access) -> Report:
    listed = patterns.listed(access)
    measured = effects.measured(access, listed)
    written_down = [effect.recurring for effect in measured]
    unremembered = [each for each in listed if each not in written_down and each.pattern.worth_proposing]
    return Report(access.workspace, measured, unremembered, _spending(access.workspace), _tokens(access))


def _spending(workspace: Workspace) -> Spending:
    dreams = runs.past(workspace)
    return Spending(
        dreams=len(dreams),
        calls=sum(dream.calls for dream in dreams),
        input_tokens=sum(dream.input_tokens for dream in dreams),
        output_tokens=sum(dream.output_tokens for dream in dreams),
        cost=sum(dream.cost or 0.0 for dream in dreams),
        unpriced=sum(dream.cost is None and dream.calls > 0 for dream in dreams),
    )


def _tokens(access: Access) -> dict[str, int]:
    at_top = replace(access, folder=str(access.checkout))
    tokens = {}
    for agent in install.status():
        told = context.of_agent(at_top, agent.agent)
        loaded = [file.tokens for file in told.own_files if file.path.endswith(f"/{INDEX}")]
        tokens[agent.agent] = told.start.tokens + sum(loaded)
    return tokens
