"""Which model a dream uses: what `auto` stands for, and what to preselect when the user is asked."""

import os
from collections.abc import Iterator, Sequence
from typing import Protocol

from dream_tui.errors import DreamError
from dream_tui.models import prices
from dream_tui.models.agent_cli import programs
from dream_tui.settings import OFFLINE, Settings, load, stored
from dream_tui.workspace import Workspace

AUTO = "auto"
_PROVIDERS = {"claude": "anthropic", "codex": "openai", "dsh": "deepseek", "gemini": "gemini"}
_SMALL_MODELS = ("anthropic/claude-haiku-4-5", "openai/gpt-5-mini", "deepseek/deepseek-chat", "gemini/gemini-2.5-flash")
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
    if program := programs.program_of(model):
        return programs.missing(program)
    if not api_base:
        return _problem_at_provider(model)
    if _answers(api_base):
        return None
    return DreamError(f"Nothing answers at {api_base}.", "Start the server, or correct api_base.")


def _problem_at_provider(model: str) -> DreamError | None:
    provider, _, name = model.partition("/")
    if provider in ("ollama", "ollama_chat"):
        if {f"ollama_chat/{name}", f"ollama_chat/{name}:latest"} & set(prices.ollama_models()):
            return None
        cause = f"No Ollama at {prices.ollama_base()} serves {name}."
        return DreamError(cause, f"Start it, and run `ollama pull {name}`.")
    variable = prices.key_variable(model)
    if variable and not os.environ.get(variable):
        fix = "Export it, or pick another model with `dream model`."
        return DreamError(f"{model} needs the key {variable}.", fix)
    if not name and not prices.lookup(model):
        return DreamError(f"{model} names no provider.", "Write it as PROVIDER/NAME with `dream model`.")
    return None


def suggestion(workspace: Workspace, history: SessionHistory) -> str:
    """A model that can be reached: the user's choice, the one they work with, or any other. `offline` if none can."""
    return next(filter(reachable, _candidates(workspace, history)), OFFLINE)


def _candidates(workspace: Workspace, history: SessionHistory) -> Iterator[str]:
    chosen = load(workspace)
    if chosen.model.lower() not in (OFFLINE, AUTO) and not chosen.api_base:
        yield chosen.model
    yield from _of_latest_session(workspace, history, "")
    yield from programs.present()
    yield from filter(prices.lookup, _SMALL_MODELS)
    yield from (name for name in prices.ollama_models() if "embed" not in name)


def _of_latest_session(workspace: Workspace, history: SessionHistory, api_base: str) -> Iterator[str]:
    """The names that may reach its model: by the provider's key first, then by the agent's own program."""
    session = next((each for each in history.sessions(workspace, limit=_SESSIONS_ASKED) if each.model), None)
    if not session:
        return
    model = session.model.removesuffix("[1m]")
    info = prices.lookup(model)
    provider = _PROVIDERS.get(session.agent) or (info.provider if info else "openai")
    name = f"{provider}/{model.removeprefix(f'{provider}/')}"
    # A name that the agent's own vendor does not list ran somewhere else, and its sessions must not go to that vendor.
    if api_base or (prices.lookup(name) and prices.key_variable(name)):
        yield name
    if session.agent in programs.PROGRAMS:
        yield f"{session.agent}-cli/{session.model}"


def _answers(api_base: str) -> bool:
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import urlopen

    try:
        urlopen(f"{api_base.rstrip('/')}/models", timeout=3).close()
    except HTTPError as refusal:
        refusal.close()  # A server that wants a key, or has no such list, is there all the same.
    except TimeoutError:
        pass  # It took the connection, and is busy.
    except (OSError, HTTPException, ValueError):
        return False
    return True
