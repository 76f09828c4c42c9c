"""Which models there are to pick from, what they would cost here, and picking one. Nothing here imports litellm."""

from typing import NamedTuple

import msgspec

from dream_tui import clock, settings
from dream_tui.actions.settings import configure
from dream_tui.dreaming.run.runs import Options
from dream_tui.errors import UsageError
from dream_tui.models import choice, prices, routes, suggestions
from dream_tui.models.agent_cli import accounts, programs
from dream_tui.models.choice import AUTO, obstacle
from dream_tui.models.prices import ModelInfo, money
from dream_tui.models.profile import Profile, profile
from dream_tui.models.servers import ollama_models, served_models
from dream_tui.models.suggestions import Suggestion
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.settings import OFFLINE
from dream_tui.workspace import Workspace

__all__ = ["AUTO", "Suggestion", "money", "obstacle", "ollama_models", "served_models"]

_USUAL_DAYS = 14
"""The latest days with a session, of which a usual day is the mean."""


class ListedModel(NamedTuple):
    info: ModelInfo
    has_key: bool | None
    """None if it may work without one."""


class Costs(NamedTuple):
    """Of reading this workspace's sessions, in US dollars."""

    backlog: float
    usual_day: float

    def __str__(self) -> str:
        return f"{money(self.backlog)} now, {money(self.usual_day)} a day"


def listed() -> list[ListedModel]:
    models = suggestions.runnable()
    has_key = {provider: _has_key(provider) for provider in {info.provider for info in models}}
    return [ListedModel(info, has_key[info.provider]) for info in models]


def of_programs() -> list[Suggestion]:
    """Signed in or not."""
    return [Suggestion(name, accounts.account(programs.program_of(name)).payment) for name in programs.present()]


def suggested(workspace: Workspace) -> list[Suggestion]:
    with Catalog(settings.load()) as catalog:
        latest = choice.latest_session(workspace, catalog)
    return suggestions.suggested(latest.agent if latest else "")


def suggestion(workspace: Workspace) -> str:
    """What to preselect when the user is asked: their own choice if it works, or else the first suggestion."""
    chosen = settings.load(workspace)
    if chosen.model.lower() not in (OFFLINE, AUTO) and not chosen.api_base and choice.reachable(chosen.model):
        return successor(chosen.model) or chosen.model
    return next((each.name for each in suggested(workspace)), OFFLINE)


def costs(workspace: Workspace, names: list[str]) -> dict[str, Costs]:
    """For those that have a price. The sessions are measured once, since these models all read the same text."""
    from dream_tui.actions import dreams

    profiles = [_profile(workspace, name, "") for name in names]
    priced = [each for each in profiles if any(each.prices or ())]
    if not priced:
        return {}
    options = Options(model=priced[0].model, api_base="")
    backlog = dreams.estimate(workspace, options)
    with Catalog(settings.load()) as catalog:
        starts = {clock.day(each.ended): each.started for each in catalog.sessions(workspace) if each.prompts}
    days = sorted(starts)[-_USUAL_DAYS:]
    since = min((starts[day] for day in days), default=0)
    lately = dreams.estimate(workspace, msgspec.structs.replace(options, again=True, since=since))

    def costs_with(model: Profile) -> Costs:
        of_days = model.cost(lately.input_tokens, lately.output_tokens) or 0
        return Costs(model.cost(backlog.input_tokens, backlog.output_tokens) or 0, of_days / max(1, len(days)))

    return {each.model: costs_with(each) for each in priced}


def caveats(workspace: Workspace | None, name: str, api_base: str) -> list[str]:
    """What to know before the first call, such as that its price is unknown or that it was retired."""
    return [] if name.lower() == AUTO else list(map(str, _profile(workspace, name, api_base).caveats))


def successor(name: str) -> str:
    """Of a model that was retired."""
    info = prices.lookup(name)
    return prices.successor(name) if info and info.is_retired else ""


def is_known(name: str) -> bool:
    """Whether it can be reached without an endpoint."""
    return bool(programs.program_of(name) or prices.lookup(name))


def was_picked(workspace: Workspace | None) -> bool:
    return "model" in settings.stored(None) | settings.stored(workspace)


def pick(workspace: Workspace, name: str, api_base: str, *, for_all: bool) -> None:
    """Make it the model that this workspace's next dream uses."""
    if not for_all:
        # Written also when empty, so that the endpoint for all is not sent this model's key.
        configure(workspace, {"model": name, "api_base": api_base})
        return
    configure(None, {"model": name, "api_base": api_base or None})
    if "model" in settings.stored(workspace):
        configure(workspace, {"model": None, "api_base": None})


def switch_to_successor(workspace: Workspace) -> None:
    """Where the retired model was saved: here, or for all workspaces."""
    level = workspace if "model" in settings.stored(workspace) else None
    configure(level, {"model": successor(settings.load(workspace).model)})


def set_price(name: str, price: str) -> None:
    """`price` is IN/OUT, in US dollars per million tokens."""
    if name.lower() in (OFFLINE, AUTO):
        raise UsageError(f"{name} has no price of its own.", "Name the model: `dream model NAME --price IN/OUT`.")
    others = [each for each in settings.load().model_prices if each.rpartition("=")[0].strip() != name]
    configure(None, {"model_prices": (*others, f"{name}={price}")})


def _profile(workspace: Workspace | None, name: str, api_base: str) -> Profile:
    return profile(msgspec.structs.replace(settings.load(workspace), model=name, api_base=api_base))


def _has_key(provider: str) -> bool | None:
    if routes.key(provider):
        return True
    return False if routes.needs_key(provider) else None
