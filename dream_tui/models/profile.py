"""What a run needs to know about its model: price, size, and where the text goes."""

import re
from dataclasses import dataclass
from urllib.parse import urlsplit

import msgspec

from dream_tui.models import prices as catalogue
from dream_tui.models.agent_cli import programs
from dream_tui.settings import OFFLINE, Settings

_ASSUMED_CONTEXT = 32_000
_OLLAMA_CONTEXT = 8192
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
            return urlsplit(self.api_base).netloc.rpartition("@")[2] + " (this machine)" * self.local
        info = catalogue.lookup(self.model)
        return f"{info.provider if info else self.model.partition('/')[0]}'s servers"

    def cost(self, input_tokens: int, output_tokens: int) -> float | None:
        return self.prices and input_tokens * self.prices[0] + output_tokens * self.prices[1]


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
    ollama = model.startswith("ollama")
    api_base = api_base or (catalogue.ollama_base() if ollama else "")
    info = None if ollama else catalogue.lookup(model)
    priced = info and (info.input_price or info.output_price)
    prices = (info.input_price or 0.0, info.output_price or 0.0) if info and priced else None
    served = _served(api_base, model) if api_base and not info and not ollama else _Served()
    meta, named = served.meta or _Meta(), _SIZE_IN_NAME.search(model)
    parameters = meta.n_params or (float(named[1]) * 1e9 if named else 0)
    assumed = _OLLAMA_CONTEXT if ollama else 128_000 if programs.program_of(model) else _ASSUMED_CONTEXT
    context = settings.context_tokens or (info and info.context) or meta.n_ctx or served.max_model_len or assumed
    small = 0 < parameters < _SMALL_PARAMETERS
    most = min(200 if small else 16_000, (info and info.max_output) or 4000, context // 4)
    local = urlsplit(api_base).hostname in ("localhost", "127.0.0.1", "::1")
    return Profile(model, api_base, prices, context, min(output_tokens or most, most), small, local)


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
