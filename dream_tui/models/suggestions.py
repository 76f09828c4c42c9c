"""Which models to offer. No model is named here: they follow from litellm's list and from what the user has."""

import re
from collections import defaultdict
from typing import NamedTuple

from dream_tui.models import choice, prices, routes, servers
from dream_tui.models.agent_cli import accounts, programs
from dream_tui.models.prices import ModelInfo

_MOST = 7
_OF_OLLAMA = 2
_LEAST_CONTEXT = 100_000
_DEARER = 2.5
_SPECIAL = re.compile(r"preview|exp\b|beta|latest|search|vision|decid|decision|\d{8}|\d{4}-\d\d-\d\d")
_NOT_LISTED = ("ollama", "github_copilot", "chatgpt", "microsoft_365_copilot")
"""Ollama is asked what it really has, and the others sign in through a browser."""


class Suggestion(NamedTuple):
    name: str
    reason: str
    """What the user has that makes it work."""


def runnable() -> list[ModelInfo]:
    """The listed models that a key or a sign-in would make work. Their makers come before those who resell them."""
    models = prices.chat_models()
    providers = {info.provider for info in models}
    offered = {each for each in providers if each not in _NOT_LISTED and not routes.cannot_run(each)}
    makers = set(choice.VENDORS.values())
    return sorted((info for info in models if info.provider in offered), key=lambda info: info.provider not in makers)


def suggested(agent: str) -> list[Suggestion]:
    """The vendor of `agent` comes first, since it has seen the sessions already. Each source gets a place."""
    by_source = _of_programs() + _of_keys() + _of_ollama()
    by_source.sort(key=lambda source: source[0] != choice.VENDORS.get(agent))
    firsts = [found[0] for _, found in by_source if found]
    seconds = [each for _, found in by_source for each in found[1:]]
    chosen = (firsts + seconds)[:_MOST]
    return [each for _, found in by_source for each in found if each in chosen]


def _of_programs() -> list[tuple[str, list[Suggestion]]]:
    sources = []
    for program, names in programs.PROGRAMS.items():
        if programs.missing(program):
            continue
        account, maker = accounts.account(program), programs.MAKERS[program]
        is_offered_by_key = account.key == routes.key_variable(maker) and routes.key(maker)
        if (account.signed_in or account.key) and not is_offered_by_key:
            sources.append((maker, [Suggestion(f"{program}-cli/{name}", account.payment) for name in names[:2]]))
    return sources


def _of_keys() -> list[tuple[str, list[Suggestion]]]:
    by_provider = defaultdict(list)
    for info in runnable():
        by_provider[info.provider].append(info)
    return [
        (provider, [Suggestion(info.name, routes.key_variable(provider)) for info in _pick(provider, models)])
        for provider, models in by_provider.items()
        if routes.needs_key(provider) and routes.key(provider)
    ]


def _pick(provider: str, models: list[ModelInfo]) -> list[ModelInfo]:
    """The cheapest current model that is fit for the work, and the next class up in the provider's main line."""
    main_line = prices.heirs(provider)
    current = list(filter(_is_current, models))
    fit = [info for info in current if info.takes_schema and info.reasons] or current
    fit.sort(key=lambda info: (info.price, info.name not in main_line))
    dearer = [info for info in fit if info.name in main_line and info.price >= _DEARER * fit[0].price]
    return fit[:1] + dearer[:1]


def _is_current(info: ModelInfo) -> bool:
    is_usable = bool(info.price) and (info.context or 0) >= _LEAST_CONTEXT
    return is_usable and not (info.retires or info.successor or _SPECIAL.search(info.name))


def _of_ollama() -> list[tuple[str, list[Suggestion]]]:
    return [("ollama", [Suggestion(name, "Ollama") for name in servers.ollama_models()[:_OF_OLLAMA]])]
