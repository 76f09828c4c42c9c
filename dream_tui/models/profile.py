"""What a run needs to know about its model: price, size, and where the text goes."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import msgspec

from dream_tui.models import prices
from dream_tui.models.agent_cli import programs
from dream_tui.settings import OFFLINE, Settings

_ASSUMED_CONTEXT = 32_000
_OLLAMA_CONTEXT = 8192
_AGENT_CONTEXT = 128_000
_LARGEST_WINDOW = 24_000
"""In tokens. Models overlook more in longer ones."""
_SMALL_PARAMETERS = 6e9
_SIZE_IN_NAME = re.compile(r"(?<![a-z\d.])(\d+(?:\.\d+)?)b(?![a-z])", re.I)


@dataclass(frozen=True)
class Profile:
    model: str
    api_base: str = ""
    prices: tuple[float, float] | None = (0.0, 0.0)
    """US dollars per token, in and out."""
    context: int = _ASSUMED_CONTEXT
    output_tokens: int = 0
    small: bool = False
    """It labels single sentences."""
    local: bool = True

    @property
    def window(self) -> int:
        """The most tokens of transcript in one call."""
        if self.small:
            return _LARGEST_WINDOW  # It is never sent a window.
        return min(_LARGEST_WINDOW, max(200, (self.context - self.output_tokens - 2000) * 2 // 3))

    @property
    def destination(self) -> str:
        if self.model == OFFLINE:
            return "the rule-based dreamer, on this machine"
        if program := programs.program_of(self.model):
            return f"the provider that your {program} program is signed in to"
        if self.api_base:
            host = urlsplit(self.api_base).netloc.rpartition("@")[2]
            return f"{host} (this machine)" if self.local else host
        info = prices.lookup(self.model)
        return f"{info.provider if info else self.model.partition('/')[0]}'s servers"

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        if self.prices is None:
            return None
        input_price, output_price = self.prices
        return input_tokens * input_price + output_tokens * output_price


class _Meta(msgspec.Struct):
    n_params: float = 0
    n_ctx: int = 0


class _Served(msgspec.Struct):
    id: str = ""
    meta: _Meta | None = None
    max_model_len: int | None = None


class _Listing(msgspec.Struct):
    data: list[_Served] = []


def profile(settings: Settings, output_tokens: int = 0) -> Profile:
    model, api_base = settings.model, settings.api_base
    if model == OFFLINE:
        return Profile(model)
    listed, served = None, _Served()
    if model.startswith("ollama"):
        api_base = api_base or prices.ollama_base()
    else:
        listed = prices.lookup(model)
        if api_base and not listed:
            served = _served(api_base, model)
    context = settings.context_tokens or _known_context(listed, served) or _assumed_context(model)
    small = 0 < _parameters(model, served) < _SMALL_PARAMETERS
    most_output = _most_output(listed, context, small=small)
    return Profile(
        model=model,
        api_base=api_base,
        prices=_token_prices(listed),
        context=context,
        output_tokens=min(output_tokens or most_output, most_output),
        small=small,
        local=urlsplit(api_base).hostname in ("localhost", "127.0.0.1", "::1"),
    )


def _token_prices(listed: prices.ModelInfo | None) -> tuple[float, float] | None:
    if listed and (listed.input_price or listed.output_price):
        return listed.input_price or 0.0, listed.output_price or 0.0
    return None


def _known_context(listed: prices.ModelInfo | None, served: _Served) -> int | None:
    if listed:
        return listed.context
    if served.meta and served.meta.n_ctx:
        return served.meta.n_ctx
    return served.max_model_len


def _assumed_context(model: str) -> int:
    if model.startswith("ollama"):
        return _OLLAMA_CONTEXT
    return _AGENT_CONTEXT if programs.program_of(model) else _ASSUMED_CONTEXT


def _parameters(model: str, served: _Served) -> float:
    """As the server tells, or else as a name like qwen3:8b does. 0 if neither does."""
    if served.meta and served.meta.n_params:
        return served.meta.n_params
    named = _SIZE_IN_NAME.search(model)
    return float(named[1]) * 1e9 if named else 0


def _most_output(listed: prices.ModelInfo | None, context: int, *, small: bool) -> int:
    needed = 200 if small else 16_000
    allowed = listed.max_output if listed and listed.max_output else 4000
    return min(needed, allowed, context // 4)


def _served(api_base: str, model: str) -> _Served:
    """llama.cpp and vLLM tell a model's size in their list of models."""
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(f"{api_base.rstrip('/')}/models", timeout=2) as reply:
            models = msgspec.json.decode(reply.read(1 << 20), type=_Listing).data
    except (OSError, HTTPException, ValueError):
        return _Served()
    named = (each for each in models if len(models) == 1 or each.id == model.partition("/")[2])
    return next(named, _Served())
