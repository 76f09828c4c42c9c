"""How a call reaches a provider: with which key, and at which address. It follows litellm, without importing it."""

import importlib.util
import os
from functools import cache
from urllib.parse import urlsplit

import msgspec

from dream_tui import paths
from dream_tui.errors import DreamError
from dream_tui.models import prices

OLLAMA = ("ollama", "ollama_chat")
_ONE_KEY = """
ai21 anyscale baseten cerebras cloudflare codestral dashscope deepinfra deepseek groq inception minimax mistral moonshot
nebius novita nvidia_nim openai openrouter sambanova tencent vercel_ai_gateway volcengine wandb xai zai
"""
_NEEDED_KEYS = {provider: (f"{provider.upper()}_API_KEY",) for provider in _ONE_KEY.split()} | {
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "cohere": ("COHERE_API_KEY", "CO_API_KEY"),
    "cohere_chat": ("COHERE_API_KEY", "CO_API_KEY"),
    "fireworks_ai": ("FIREWORKS_AI_API_KEY", "FIREWORKS_API_KEY"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    "huggingface": ("HUGGINGFACE_API_KEY", "HF_TOKEN"),
    "perplexity": ("PERPLEXITYAI_API_KEY", "PERPLEXITY_API_KEY"),
    "replicate": ("REPLICATE_API_KEY", "REPLICATE_API_TOKEN"),
    "together_ai": ("TOGETHERAI_API_KEY", "TOGETHER_API_KEY", "TOGETHER_AI_API_KEY"),
}
_OTHER_SIGN_INS: dict[str, tuple[str, ...]] = {
    "azure": ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN"),
    "azure_ai": ("AZURE_AI_API_KEY",),
    "bedrock": ("AWS_BEARER_TOKEN_BEDROCK",),
    "bedrock_mantle": ("BEDROCK_MANTLE_API_KEY", "AWS_BEARER_TOKEN_BEDROCK"),
    "databricks": ("DATABRICKS_API_KEY",),
    "snowflake": ("SNOWFLAKE_JWT",),
    "watsonx": ("WATSONX_APIKEY", "WATSONX_API_KEY"),
    **dict.fromkeys(OLLAMA, ("OLLAMA_API_KEY",)),
    **dict.fromkeys(["chatgpt", "github_copilot", "oci", "sagemaker", "sagemaker_chat", "vertex_ai"], ()),
}
"""Without a key, litellm signs in to these in their own ways."""
_ADDRESS_VARIABLES = {
    "anthropic": ("ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"),
    "bedrock": ("AWS_BEDROCK_RUNTIME_ENDPOINT",),
    "cohere_chat": ("COHERE_API_BASE",),
    "openai": ("OPENAI_BASE_URL", "OPENAI_API_BASE"),
    "vertex_ai": ("VERTEXAI_API_BASE",),
}
_HOSTS = {
    "anthropic": "api.anthropic.com",
    "deepseek": "api.deepseek.com",
    "gemini": "generativelanguage.googleapis.com",
    "groq": "api.groq.com",
    "mistral": "api.mistral.ai",
    "openai": "api.openai.com",
    "openrouter": "openrouter.ai",
    "xai": "api.x.ai",
}
_LM_STUDIO = "http://localhost:1234/v1"
_WITHOUT_ADDRESS = ("azure", "azure_ai", "hosted_vllm", "litellm_proxy", "openai_like")
_DEVICE_SIGN_INS = {
    "github_copilot": ("GITHUB_COPILOT_TOKEN_DIR", "access-token"),
    "chatgpt": ("CHATGPT_TOKEN_DIR", "auth.json"),
}


class _Described(msgspec.Struct):
    """litellm describes its smaller providers in a file."""

    base_url: str | None = None
    api_key_env: str | tuple[str, ...] | None = None
    api_base_env: str | None = None


def provider_of(model: str) -> str:
    """The provider that litellm calls, which one variable turns into its proxy for every model."""
    info = prices.lookup(model)
    return _after_switch(info.provider if info else model.partition("/")[0])


def key_variable(provider: str) -> str:
    """The variable that holds the provider's key, or that would. Empty if it takes no key."""
    described = _described(provider).api_key_env or f"{provider.upper()}_API_KEY"
    own = (described,) if isinstance(described, str) else described
    variables = _NEEDED_KEYS.get(provider) or _OTHER_SIGN_INS.get(provider, own)
    return next(filter(os.environ.get, variables), variables[0] if variables else "")


def key(provider: str) -> str:
    return os.environ.get(key_variable(provider), "")


def needs_key(provider: str) -> bool:
    """At the provider's own address."""
    return provider in _NEEDED_KEYS or bool(_described(provider).api_key_env)


def signs_in_otherwise(provider: str) -> bool:
    return provider in _OTHER_SIGN_INS


def endpoint(provider: str, api_base: str) -> str:
    """The setting, or else what the environment says. Empty for the provider's own address."""
    if provider in OLLAMA:
        return api_base or ollama_base()
    own = (_described(provider).api_base_env or f"{provider.upper()}_API_BASE",)
    named = filter(None, map(os.environ.get, _ADDRESS_VARIABLES.get(provider, own)))
    return api_base or next(named, _LM_STUDIO if provider == "lm_studio" else "")


def ollama_base() -> str:
    address = os.environ.get("OLLAMA_API_BASE") or os.environ.get("OLLAMA_HOST") or "localhost"
    if "://" in address:
        return address.rstrip("/")
    return f"http://{address}" if urlsplit(f"//{address}").port else f"http://{address}:11434"


def destination(provider: str, address: str) -> str:
    """In words. `address` is the endpoint, if there is one."""
    url = address or _described(provider).base_url or f"https://{_HOSTS.get(provider, '')}"
    place = _host(url) or f"{provider}'s servers"
    if proxy := _proxy_for(url):
        return f"{place}, through the proxy {proxy}"
    if provider == "litellm_proxy":
        return f"{place}, a proxy that passes it on"
    return f"{place} (this machine)" if is_loopback(url) else place


def is_loopback(url: str) -> bool:
    return urlsplit(url).hostname in ("localhost", "127.0.0.1", "::1", "0.0.0.0")


def cannot_run(provider: str) -> DreamError | None:
    """What the provider needs on this machine, apart from a key and an address."""
    if provider == "vertex_ai" and not (importlib.util.find_spec("google") and importlib.util.find_spec("google.auth")):
        fix = "Install it beside dream, or use gemini/NAME with GEMINI_API_KEY."
        return DreamError("Vertex AI needs the Python package google-auth.", fix)
    if provider in _DEVICE_SIGN_INS:
        variable, name = _DEVICE_SIGN_INS[provider]
        if not (paths.from_environment(variable, f"~/.config/litellm/{provider}") / name).exists():
            fix = "Sign in once by calling the model with litellm.completion() in Python, or pick another model."
            return DreamError(f"{provider} needs a sign-in in the browser, which a dream cannot start.", fix)
    return None


def lacks_address(provider: str) -> DreamError | None:
    """Left alone, litellm would send some of these to OpenAI."""
    if provider not in _WITHOUT_ADDRESS:
        return None
    fix = f"Give it with `dream model --api-base URL`, or export {provider.upper()}_API_BASE."
    return DreamError(f"{provider} needs the address of your server.", fix)


def _after_switch(provider: str) -> str:
    is_switched = os.environ.get("USE_LITELLM_PROXY", "").strip().lower() == "true"
    return "litellm_proxy" if is_switched else provider


def _host(url: str) -> str:
    return urlsplit(url if "//" in url else f"//{url}").netloc.rpartition("@")[2]


def _proxy_for(url: str) -> str:
    from urllib.request import getproxies, proxy_bypass

    parts, proxies = urlsplit(url), getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return _host(proxy) if proxy and not proxy_bypass(_host(url)) else ""


def _described(provider: str) -> _Described:
    return _descriptions().get(provider, _Described())


@cache
def _descriptions() -> dict[str, _Described]:
    try:
        return msgspec.json.decode(prices.bundled("llms/openai_like/providers.json"), type=dict[str, _Described])
    except msgspec.DecodeError:
        return {}  # A later litellm may write it otherwise.
