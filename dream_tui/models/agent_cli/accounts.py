"""Who pays when Claude Code or Codex is the model, and where they send the text. Their files are only read."""

import os
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec

from dream_tui import agent_settings, paths, storage
from dream_tui.errors import DreamError

T = TypeVar("T")
CLAUDE_TOKEN = "CLAUDE_CODE_OAUTH_TOKEN"
TOKEN_FOR_HOOKS = "DREAM_CLAUDE_TOKEN"
_CLAUDE_CLOUDS = {"BEDROCK": "Amazon Bedrock", "VERTEX": "Google Vertex AI", "FOUNDRY": "Microsoft Foundry"}


class Account(NamedTuple):
    provider: str
    key: str = ""
    """What is billed by the token, such as a variable's name. It wins over a sign-in."""
    signed_in: bool = False
    address: str = ""
    """Empty for the provider's own."""
    model: str = ""
    """The default, where the user's settings name one."""

    @property
    def is_subscription(self) -> bool:
        return self.signed_in and not self.key

    @property
    def payment(self) -> str:
        if self.key:
            return f"billed to {self.key}"
        return "your subscription" if self.signed_in else "no sign-in found"


class _ClaudeSettings(msgspec.Struct, rename="camel"):
    env: dict[str, object] = {}
    api_key_helper: str | None = None
    model: str | None = None


class _ClaudeState(msgspec.Struct, rename="camel"):
    primary_api_key: str | None = None
    oauth_account: dict[str, object] | None = None


class _CodexProvider(msgspec.Struct):
    base_url: str = ""
    env_key: str = ""
    requires_openai_auth: bool = False


class _CodexSettings(msgspec.Struct):
    model: str = ""
    model_provider: str = "openai"
    openai_base_url: str = ""
    model_providers: dict[str, _CodexProvider] = {}


class _CodexSignIn(msgspec.Struct, rename={"api_key": "OPENAI_API_KEY"}):
    auth_mode: str | None = None
    api_key: str | None = None
    tokens: dict[str, object] | None = None


def account(program: str) -> Account:
    return _claude() if program == "claude" else _codex()


def claude_token() -> dict[str, str]:
    """Claude Code keeps its token from hooks, and so from the dreams that they start. The user may give it anew."""
    token = os.environ.get(CLAUDE_TOKEN) or os.environ.get(TOKEN_FOR_HOOKS)
    return {CLAUDE_TOKEN: token} if token else {}


def has_only_token() -> bool:
    """Whether Claude Code has no sign-in that a hook could use."""
    has_other = os.environ.get(TOKEN_FOR_HOOKS) or _claude().key or _has_claude_sign_in()
    return bool(os.environ.get(CLAUDE_TOKEN)) and not has_other


def codex_home() -> Path:
    return paths.from_environment("CODEX_HOME", "~/.codex")


def _claude() -> Account:
    chosen = _read(paths.claude_home() / "settings.json", _ClaudeSettings)
    variables = dict(os.environ) | {name: str(value) for name, value in chosen.env.items()}
    model = variables.get("ANTHROPIC_MODEL") or chosen.model or ""
    for name, cloud in _CLAUDE_CLOUDS.items():
        if variables.get(f"CLAUDE_CODE_USE_{name}", "").lower() in ("1", "true", "yes", "on"):
            address = variables.get(f"ANTHROPIC_{name}_BASE_URL", "")
            return Account(cloud, f"your {cloud} account", address=address, model=model)
    key = next(filter(variables.get, ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_API_KEY")), "")
    if not key and (chosen.api_key_helper or _has_console_key()):
        key = "the key that Claude Code is set up with"
    signed_in = bool(claude_token() or variables.get(CLAUDE_TOKEN)) or _has_claude_sign_in()
    return Account("anthropic", key, signed_in, variables.get("ANTHROPIC_BASE_URL", ""), model)


def _claude_state() -> _ClaudeState:
    return _read(paths.from_environment("CLAUDE_CONFIG_DIR", "~") / ".claude.json", _ClaudeState)


def _has_claude_sign_in() -> bool:
    """On macOS the credentials are in the keychain, and only the account is in a file."""
    return bool(_claude_state().oauth_account) or (paths.claude_home() / ".credentials.json").exists()


def _has_console_key() -> bool:
    state = _claude_state()
    billing = (state.oauth_account or {}).get("billingType")
    return bool(state.primary_api_key) or (isinstance(billing, str) and "subscription" not in billing)


def _codex() -> Account:
    chosen = _read(codex_home() / "config.toml", _CodexSettings)
    custom = chosen.model_providers.get(chosen.model_provider, _CodexProvider())
    address = custom.base_url or chosen.openai_base_url
    if chosen.model_provider != "openai" and not custom.requires_openai_auth:
        return Account(chosen.model_provider, custom.env_key, address=custom.base_url, model=chosen.model)
    stored = _read(codex_home() / "auth.json", _CodexSignIn)
    if os.environ.get("CODEX_API_KEY"):
        return Account("openai", "CODEX_API_KEY", address=address, model=chosen.model)
    if stored.api_key and stored.auth_mode != "chatgpt":
        return Account("openai", "the key that Codex is set up with", address=address, model=chosen.model)
    signed_in = bool(stored.tokens)
    return Account("openai", "", signed_in, address or ("https://chatgpt.com" if signed_in else ""), chosen.model)


def _read(file: Path, shape: type[T]) -> T:
    """The program itself will complain of a file that cannot be read."""
    try:
        if file.suffix == ".toml":
            return storage.decode_toml(file, file.read_bytes(), shape)
        return msgspec.convert(agent_settings.read(file), shape)
    except (OSError, ValueError, DreamError):
        return shape()
