"""What litellm's bundled list says of models, read without importing litellm: prices, sizes and retirements."""

import importlib.util
import re
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from dream_tui import clock

_PRICE_LIST = "model_prices_and_context_window_backup.json"
_NOT_FOR_TEXT = re.compile(r"audio|tts|lyria|realtime|guard|computer-use|deep-research|/container$")
"""The list calls these chat models too."""
_VERSION = re.compile(r"-?v?\d[\d.]*(?![\d.]*b\b)")


class ModelInfo(NamedTuple):
    name: str
    provider: str
    input_price: float | None
    """US dollars per token, like `output_price`."""
    output_price: float | None
    context: int | None
    max_output: int | None
    retires: str = ""
    """The day, as YYYY-MM-DD."""
    successor: str = ""
    takes_schema: bool = False
    reasons: bool = False

    @property
    def is_retired(self) -> bool:
        return "" < self.retires <= clock.now()[:10]

    @property
    def price(self) -> float:
        """One figure to compare models by. A dream reads far more than it writes."""
        return 10 * (self.input_price or 0) + (self.output_price or 0)


class _Row(msgspec.Struct, gc=False):
    # Untyped, since a few rows hold descriptions where the others hold numbers.
    litellm_provider: Any = ""
    mode: Any = ""
    alias_of: Any = ""
    deprecation_date: Any = ""
    successor_model: Any = ""
    input_cost_per_token: Any = None
    output_cost_per_token: Any = None
    max_input_tokens: Any = None
    max_output_tokens: Any = None
    supports_response_schema: Any = False
    supports_reasoning: Any = False


def lookup(name: str) -> ModelInfo | None:
    """The list names a model with its provider's prefix or without, and so may the user."""
    if row := _row(name):
        return _info(name, row)
    prefix, _, bare = name.partition("/")
    row = _row(bare)
    return _info(name, row) if row and _provider(row) == prefix else None


def money(cost: float | None) -> str:
    if cost is None:
        return "price unknown"
    return f"${cost:.4f}" if cost and cost < 0.1 else f"${cost:.2f}"


def chat_models() -> list[ModelInfo]:
    """Each model that is still in service, once, under a name that says its provider."""
    today = clock.now()[:10]
    return [info for info in _chat_models() if not "" < info.retires <= today]


def successor(name: str) -> str:
    """The first of its successors that is still in service, if there is one."""
    info, seen = lookup(name), {name}
    while info and info.successor and info.successor not in seen:
        seen.add(info.successor)
        info = lookup(info.successor)
        if info and not info.is_retired:
            return info.name
    return ""


def relative(name: str) -> ModelInfo | None:
    """For a model that is newer than the list: the dearest one whose name differs only in its version."""
    provider, _, bare = name.partition("/")
    family = _VERSION.sub("", bare)
    of_provider = (info for info in chat_models() if info.provider == provider and info.price)
    alike = [info for info in of_provider if _VERSION.sub("", info.name.partition("/")[2]) == family]
    return max(alike, key=lambda info: info.price, default=None)


def heirs(provider: str) -> Counter[str]:
    """How many of the provider's models name each successor. Those that are named are its main line."""
    return Counter(info.successor for info in _chat_models() if info.provider == provider and info.successor)


def flagship(provider: str) -> ModelInfo | None:
    """The model that most of the provider's others retire to."""
    named = heirs(provider)
    found = [info for info in chat_models() if info.name in named]
    return max(found, key=lambda info: (named[info.name], info.price), default=None)


def bundled(name: str) -> bytes:
    """A data file of litellm's. These are no public interface, so one that is gone counts as empty."""
    package = importlib.util.find_spec("litellm")
    try:
        return (Path((package and package.origin) or "").parent / name).read_bytes()
    except FileNotFoundError:
        return b"{}"


@cache
def _chat_models() -> list[ModelInfo]:
    models = {}
    for key in _rows():
        row = _row(key)
        if row and row.mode in ("chat", "responses") and not key.startswith("ft:") and not _NOT_FOR_TEXT.search(key):
            name = _with_provider(key, row)
            models[name] = _info(name, _row(name) or row)
    return sorted(models.values(), key=lambda info: info.name)


@cache
def _rows() -> dict[str, _Row]:
    return msgspec.json.decode(bundled(_PRICE_LIST), type=dict[str, _Row])


def _row(key: str) -> _Row | None:
    row = _rows().get(key)
    row = _rows().get(row.alias_of) if row and row.alias_of else row
    return row if row and row.litellm_provider and key != "sample_spec" else None


def _provider(row: _Row) -> str:
    """The list splits Bedrock and Vertex AI into families, which are not prefixes of names."""
    provider = str(row.litellm_provider)
    return "vertex_ai" if provider.startswith("vertex_ai") else provider.removesuffix("_converse")


def _with_provider(key: str, row: _Row) -> str:
    return key if "/" in key else f"{_provider(row)}/{key}"


def _info(name: str, row: _Row) -> ModelInfo:
    return ModelInfo(
        name=name,
        provider=_provider(row),
        input_price=row.input_cost_per_token,
        output_price=row.output_cost_per_token,
        context=row.max_input_tokens,
        max_output=row.max_output_tokens,
        retires=str(row.deprecation_date or ""),
        successor=_with_provider(row.successor_model, row) if row.successor_model else "",
        takes_schema=bool(row.supports_response_schema),
        reasons=bool(row.supports_reasoning),
    )
