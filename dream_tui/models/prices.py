"""What is known about models without importing litellm: its bundled price list, and what servers say they serve."""

import importlib.util
import os
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from dream_tui import clock
from dream_tui.errors import DreamError

_PRICE_LIST = "model_prices_and_context_window_backup.json"
_LARGEST_LISTING = 16 << 20
_ONE_KEY = """
ai21 anyscale azure azure_ai baseten cerebras cloudflare codestral dashscope deepinfra deepseek groq inception minimax
mistral moonshot nebius novita nvidia_nim openai openrouter sambanova tencent vercel_ai_gateway volcengine wandb xai zai
"""
_KEYS = {provider: (f"{provider.upper()}_API_KEY",) for provider in _ONE_KEY.split()} | {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "azure": ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN"),
    "cohere": ("COHERE_API_KEY", "CO_API_KEY"),
    "cohere_chat": ("COHERE_API_KEY", "CO_API_KEY"),
    "fireworks_ai": ("FIREWORKS_AI_API_KEY", "FIREWORKS_API_KEY"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "huggingface": ("HUGGINGFACE_API_KEY", "HF_TOKEN"),
    "perplexity": ("PERPLEXITYAI_API_KEY", "PERPLEXITY_API_KEY"),
    "replicate": ("REPLICATE_API_KEY", "REPLICATE_API_TOKEN"),
    "together_ai": ("TOGETHERAI_API_KEY", "TOGETHER_API_KEY", "TOGETHER_AI_API_KEY"),
}
_NOT_OFFERED = ("ollama", "github_copilot", "chatgpt")
"""Ollama is asked what it really has, and the other two start an interactive login."""


class ModelInfo(NamedTuple):
    name: str
    provider: str
    input_price: float | None
    """US dollars per token, like `output_price`."""
    output_price: float | None
    context: int | None
    max_output: int | None


class _Row(msgspec.Struct, gc=False):
    # Untyped, since a few rows hold descriptions where the others hold numbers.
    litellm_provider: Any = ""
    mode: Any = ""
    alias_of: Any = ""
    deprecation_date: Any = ""
    input_cost_per_token: Any = None
    output_cost_per_token: Any = None
    max_input_tokens: Any = None
    max_output_tokens: Any = None


class _Served(msgspec.Struct):
    id: str


class _Listing(msgspec.Struct):
    data: list[_Served] | None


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


def key_variable(name: str) -> str | None:
    """The variable that holds the provider's key. None where it needs none, or has other ways to sign in."""
    info = lookup(name)
    variables = _KEYS.get(info.provider if info else name.partition("/")[0], ())
    return next(filter(os.environ.get, variables), variables[0] if variables else None)


def chat_models() -> list[ModelInfo]:
    """Each model that is still in service, once, under a name that says its provider."""
    today = clock.now()[:10]
    models = {}
    for key in _rows():
        row = _row(key)
        if not row or row.mode not in ("chat", "responses") or "" < str(row.deprecation_date or "") <= today:
            continue
        provider = _provider(row)
        if provider not in _NOT_OFFERED and not key.startswith("ft:"):
            name = key if "/" in key else f"{provider}/{key}"
            models[name] = _info(name, _row(name) or row)
    return sorted(models.values(), key=lambda info: info.name)


def served_models(api_base: str) -> list[str]:
    """The models of an OpenAI-compatible endpoint, as litellm names. No key is sent."""
    return [f"openai/{name}" for name in _listed(f"{api_base.rstrip('/')}/models", timeout=5)]


def ollama_base() -> str:
    from urllib.parse import urlsplit

    address = os.environ.get("OLLAMA_API_BASE") or os.environ.get("OLLAMA_HOST") or "localhost"
    if "://" in address:
        return address.rstrip("/")
    return f"http://{address}" if urlsplit(f"//{address}").port else f"http://{address}:11434"


def ollama_models() -> list[str]:
    """The models of the running Ollama, as litellm names. Empty if there is none."""
    try:
        return [f"ollama_chat/{name}" for name in _listed(f"{ollama_base()}/v1/models", timeout=1)]
    except (DreamError, ValueError):
        return []


def _listed(url: str, timeout: float) -> list[str]:
    from http.client import HTTPException
    from urllib.request import urlopen

    try:
        with urlopen(url, timeout=timeout) as reply:
            listing = msgspec.json.decode(reply.read(_LARGEST_LISTING), type=_Listing)
    except (OSError, HTTPException, ValueError) as error:
        raise DreamError(f"{url} gave no list of models ({error}).", "Check the address, or type a name.") from None
    return sorted(model.id for model in listing.data or ())


@cache
def _rows() -> dict[str, _Row]:
    package = importlib.util.find_spec("litellm")
    try:
        content = (Path((package and package.origin) or "").parent / _PRICE_LIST).read_bytes()
    except FileNotFoundError:
        return {}  # The file is no public interface. Without it, every model counts as unpriced.
    return msgspec.json.decode(content, type=dict[str, _Row])


def _row(key: str) -> _Row | None:
    row = _rows().get(key)
    row = _rows().get(row.alias_of) if row and row.alias_of else row
    return row if row and row.litellm_provider and key != "sample_spec" else None


def _provider(row: _Row) -> str:
    """The list splits Bedrock and Vertex AI into families, which are not prefixes of names."""
    provider = str(row.litellm_provider)
    return "vertex_ai" if provider.startswith("vertex_ai") else provider.removesuffix("_converse")


def _info(name: str, row: _Row) -> ModelInfo:
    prices = (row.input_cost_per_token, row.output_cost_per_token)
    return ModelInfo(name, _provider(row), *prices, row.max_input_tokens, row.max_output_tokens)
