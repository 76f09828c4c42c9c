"""Which models there are to pick from, and picking one. Nothing here imports litellm."""

import os
from typing import NamedTuple

from dream_tui import settings
from dream_tui.actions.settings import configure
from dream_tui.models import choice, prices
from dream_tui.models.agent_cli import programs
from dream_tui.models.agent_cli.programs import present as subscriptions
from dream_tui.models.choice import AUTO, obstacle
from dream_tui.models.prices import ModelInfo, money, ollama_models, served_models
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.workspace import Workspace

__all__ = ["AUTO", "money", "obstacle", "ollama_models", "served_models", "subscriptions"]

_MAKERS = ("anthropic", "openai", "gemini", "deepseek")


class ListedModel(NamedTuple):
    info: ModelInfo
    has_key: bool | None
    """None if it is not known which key it needs."""


def listed() -> list[ListedModel]:
    """The models with a known price. Their makers come before those who resell them."""
    found = []
    for info in sorted(prices.chat_models(), key=lambda each: each.provider not in _MAKERS):
        variable = prices.key_variable(info.name)
        found.append(ListedModel(info, bool(os.environ.get(variable)) if variable else None))
    return found


def is_known(name: str) -> bool:
    """Whether it can be reached without an endpoint."""
    return bool(programs.program_of(name) or prices.lookup(name))


def was_picked(workspace: Workspace | None) -> bool:
    return "model" in settings.stored(None) | settings.stored(workspace)


def suggestion(workspace: Workspace) -> str:
    """What to preselect when the user is asked."""
    with Catalog(settings.load()) as catalog:
        return choice.suggestion(workspace, catalog)


def pick(workspace: Workspace, name: str, api_base: str, *, for_all: bool) -> None:
    """Make it the model that this workspace's next dream uses."""
    if not for_all:
        # Written also when empty, so that the endpoint for all is not sent this model's key.
        configure(workspace, {"model": name, "api_base": api_base})
        return
    configure(None, {"model": name, "api_base": api_base or None})
    if "model" in settings.stored(workspace):
        configure(workspace, {"model": None, "api_base": None})
