"""Which model a dream uses, what `auto` stands for, and why a model cannot be called."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from dream_tui.errors import DreamError
from dream_tui.models import prices, routes, servers
from dream_tui.models.agent_cli import programs
from dream_tui.settings import OFFLINE, Settings, load, stored
from dream_tui.workspace import Workspace

AUTO = "auto"
VENDORS = programs.MAKERS | {"gemini": "gemini", "dsh": "deepseek"}
"""By agent."""
_SESSIONS_ASKED = 20


class _PastSession(Protocol):
    @property
    def agent(self) -> str: ...

    @property
    def model(self) -> str: ...


class SessionHistory(Protocol):
    """The little that is needed of the catalog: which agent and model the user worked with, newest first."""

    def sessions(self, workspace: Workspace, *, limit: int) -> Sequence[_PastSession]: ...


def resolve(settings: Settings, workspace: Workspace, history: SessionHistory) -> tuple[str, str]:
    """The model and its endpoint. `auto` is the latest session's model, or else the user's default."""
    if settings.model.lower() != AUTO:
        return settings.model, settings.api_base
    default = load()
    if default.model.lower() == AUTO:
        default, api_base = Settings(), settings.api_base
    else:
        # An endpoint that came with the default model must not be sent another provider's key.
        inherited = settings.api_base == default.api_base and "api_base" not in stored(workspace)
        api_base = "" if inherited else settings.api_base
    for name in _of_latest_session(workspace, history, api_base):
        endpoint = "" if programs.program_of(name) else api_base
        if reachable(name, endpoint):
            return name, endpoint
    return default.model, default.api_base


def reachable(model: str, api_base: str = "") -> bool:
    return not obstacle(model, api_base)


def obstacle(model: str, api_base: str = "") -> str:
    """The `problem` in words, or nothing."""
    return str(problem(model, api_base) or "")


def problem(model: str, api_base: str = "") -> DreamError | None:
    """Why the model cannot be called. No key and no text is sent to find out."""
    if model.lower() in (OFFLINE, AUTO):
        return None
    provider = routes.provider_of(model)
    if program := programs.program_of(model):
        is_diverted = provider == "litellm_proxy"
        diverted = DreamError(f"USE_LITELLM_PROXY keeps calls from `{program}`.", "Unset it, or pick another model.")
        return diverted if is_diverted else programs.missing(program)
    if lacking := routes.cannot_run(provider):
        return lacking
    if provider in routes.OLLAMA and not api_base:
        return _problem_at_ollama(model.partition("/")[2])
    if address := routes.endpoint(provider, api_base):
        return servers.unreachable(address)
    return routes.lacks_address(provider) or _problem_at_provider(model, provider)


def _problem_at_ollama(name: str) -> DreamError | None:
    if {f"ollama_chat/{name}", f"ollama_chat/{name}:latest"} & set(servers.ollama_models()):
        return None
    return DreamError(f"No Ollama at {routes.ollama_base()} serves {name}.", f"Start it, and run `ollama pull {name}`.")


def _problem_at_provider(model: str, provider: str) -> DreamError | None:
    if routes.needs_key(provider) and not routes.key(provider):
        fix = "Export it, or pick another model with `dream model`."
        return DreamError(f"{model} needs the key {routes.key_variable(provider)}.", fix)
    if "/" not in model and not prices.lookup(model):
        return DreamError(f"{model} names no provider.", "Write it as PROVIDER/NAME with `dream model`.")
    return None


def latest_session(workspace: Workspace, history: SessionHistory) -> _PastSession | None:
    """That names its model."""
    return next((each for each in history.sessions(workspace, limit=_SESSIONS_ASKED) if each.model), None)


def _of_latest_session(workspace: Workspace, history: SessionHistory, api_base: str) -> Iterator[str]:
    """The names that may reach its model: by the provider's key first, then by the agent's own program."""
    if not (session := latest_session(workspace, history)):
        return
    model = session.model.removesuffix("[1m]")
    info = prices.lookup(model)
    provider = VENDORS.get(session.agent) or (info.provider if info else "openai")
    name = f"{provider}/{model.removeprefix(f'{provider}/')}"
    # A name like none that the agent's vendor lists ran somewhere else, and its sessions must not go to that vendor.
    is_vendors = prices.lookup(name) or prices.relative(name)
    if api_base or (is_vendors and routes.key(provider)):
        yield name
    if session.agent in programs.PROGRAMS:
        yield f"{session.agent}-cli/{session.model}"
