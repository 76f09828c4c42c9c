"""Settings: `config.toml` for every workspace, overridden by a workspace's `settings.toml`."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from dream_tui import paths, storage
from dream_tui.errors import DreamError, UsageError
from dream_tui.workspace import Workspace

OFFLINE = "offline"
Policy = Literal["risky", "all", "none"]
LayoutChoice = Literal["auto", "claude", "project", "openclaw", "private", "custom"]
Schedule = Literal["daily", "after-task", "off"]
_Count = Annotated[int, Meta(ge=1)]
_Amount = Annotated[float, Meta(ge=0, le=1e12)]


class Settings(msgspec.Struct, frozen=True):
    model: Annotated[str, Meta(min_length=1)] = OFFLINE
    api_base: str = ""
    review: Policy = "risky"
    guidance: str = ""
    budget: _Amount = 1.0
    token_budget: Annotated[int, Meta(ge=0)] = 500_000
    model_prices: tuple[str, ...] = ()
    context_tokens: Annotated[int, Meta(ge=0)] = 0
    timeout: Annotated[float, Meta(gt=0, le=1e6)] = 300.0
    concurrency: _Count = 4
    layout: LayoutChoice = "auto"
    memory_dir: str = ""
    remote: str = ""
    trusted_authors: tuple[str, ...] = ()
    bridge_limit: _Count = 20
    use_memory: bool = True
    contribute: bool = True
    schedule: Schedule = "daily"
    daily_hours: _Amount = 24
    daily_sessions: _Count = 1
    task_quiet_seconds: _Amount = 60
    task_turns: _Count = 4
    task_calls_per_day: _Count = 4
    task_gap_minutes: _Amount = 10
    task_output_tokens: _Count = 1200
    daily_budget: _Amount = 2.0
    daily_token_budget: Annotated[int, Meta(ge=0)] = 1_000_000
    hidden: bool = False
    excluded: bool = False
    mask: bool = True
    mask_patterns: tuple[str, ...] = ()
    claude_roots: tuple[str, ...] = ()
    codex_roots: tuple[str, ...] = ()
    dsh_roots: tuple[str, ...] = ()
    gemini_roots: tuple[str, ...] = ()
    opencode_roots: tuple[str, ...] = ()
    path_map: tuple[str, ...] = ()
    theme: str = "dream"


MEANINGS = {
    "model": "A litellm model name, auto, or offline for no model.",
    "api_base": "The model's endpoint, when it is not the provider's own.",
    "review": "Which findings need review: the risky ones, all of them, or none.",
    "guidance": "Your own advice to the model on what to keep and what to leave.",
    "budget": "The most that one dream may spend, in US dollars.",
    "token_budget": "The most tokens that one dream may use with a model that has no known price.",
    "model_prices": "NAME=IN/OUT prices of your own for models, in US dollars per million tokens.",
    "context_tokens": "The model's context size. With 0, dream looks it up.",
    "timeout": "Seconds of silence from the model before a call is tried again.",
    "concurrency": "How many model calls a dream makes at once. A model on this machine gets one.",
    "layout": "Where the memory files are written. auto picks a location at the first write.",
    "memory_dir": "The folder for the memory files when layout is custom. A relative path starts at the workspace.",
    "remote": "The git remote that `dream sync` shares this memory through.",
    "trusted_authors": "Email addresses of teammates whose changes and purges need no review.",
    "bridge_limit": "The most entries in the AGENTS.md block.",
    "use_memory": "Give memory to agents through hooks and MCP.",
    "contribute": "Let dreams learn from sessions.",
    "schedule": "When dreams start by themselves, once dream is installed in an agent.",
    "daily_hours": "daily: hours since the last dream.",
    "daily_sessions": "daily: new sessions since the last dream.",
    "task_quiet_seconds": "after-task: seconds without input before a dream starts.",
    "task_turns": "after-task: the most of your turns in one call.",
    "task_calls_per_day": "after-task: the most calls in a day.",
    "task_gap_minutes": "after-task: minutes between dreams.",
    "task_output_tokens": "after-task: the most output tokens in one call.",
    "daily_budget": "The most that automatic dreams spend in a day on this machine, in US dollars.",
    "daily_token_budget": "The same in tokens, for models that have no known price.",
    "hidden": "Hide this workspace in the app.",
    "excluded": "Never dream about this workspace, and leave it out of searches over all workspaces.",
    "mask": "Mask secrets in transcripts.",
    "mask_patterns": "More regular expressions to mask.",
    "claude_roots": "More Claude Code homes to read.",
    "codex_roots": "More Codex homes to read.",
    "dsh_roots": "More DeepSeek Harness homes or session roots to read.",
    "gemini_roots": "More Gemini CLI homes to read.",
    "opencode_roots": "More opencode data folders to read.",
    "path_map": "FROM=TO pairs that turn another machine's project paths into this machine's.",
    "theme": "The app's theme.",
}
GLOBAL_ONLY = frozenset(
    {"mask", "mask_patterns", "path_map", "theme", "daily_budget", "daily_token_budget", "model_prices"}
    | {key for key in MEANINGS if key.endswith("_roots")}
)
CHOICES = {"review": get_args(Policy), "layout": get_args(LayoutChoice), "schedule": get_args(Schedule)}
DEFAULTS = Settings()
_NOT_FOR_PERSONAL = {"remote": "", "layout": "private", "memory_dir": "", "excluded": False}
"""Personal memory has these in place of the global values, which are meant for projects."""
_PRICE = r"(\S+?)\s*=\s*\$?(\d*\.?\d+)\s*/\s*\$?(\d*\.?\d+)"
_SWITCH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def file_of(workspace: Workspace | None) -> Path:
    return workspace.data / "settings.toml" if workspace else paths.config_dir() / "config.toml"


def load(workspace: Workspace | None = None) -> Settings:
    values = stored(None)
    if workspace and workspace.is_personal:
        values |= _NOT_FOR_PERSONAL
    if workspace:
        values |= stored(workspace)
    return Settings(**values)


def stored(workspace: Workspace | None) -> dict[str, Any]:
    """The values written at one level."""
    values = {}
    for spelling, value in _written(workspace).items():
        try:
            key = key_named(spelling)
            if workspace and key in GLOBAL_ONLY:
                raise UsageError(f"{key} applies to all workspaces.", f"Move it to {file_of(None)}.")
            values[key] = checked(key, value)
        except UsageError as error:
            raise DreamError(f"{file_of(workspace)}: {error.cause}", error.fix) from None
    return values


def key_named(spelling: str) -> str:
    key = _normal(spelling)
    if key not in MEANINGS:
        raise UsageError(f"There is no setting {spelling!r}.", f"Use one of: {', '.join(MEANINGS)}.")
    return key


def checked(key: str, value: object) -> Any:
    """The value in the setting's own type, from TOML or from what a person typed."""
    if isinstance(value, str):
        value = _from_text(key, value.strip())
    try:
        result = getattr(msgspec.convert({key: value}, Settings, strict=False), key)
    except msgspec.ValidationError as error:
        raise UsageError(f"{key} cannot be {value!r}.", _what_is_allowed(key, error)) from None
    if key == "api_base":
        _check_api_base(result)
    elif key == "path_map":
        _check_path_map(result)
    elif key == "mask_patterns":
        _check_mask_patterns(result)
    elif key == "model_prices":
        _per_token(result)
    return result


def given_prices(settings: Settings) -> dict[str, tuple[float, float]]:
    """US dollars per token, in and out, by model."""
    return _per_token(settings.model_prices)


def change(workspace: Workspace | None, spelling: str, value: object | None) -> None:
    """Set one value, or unset it with None. The file's comments stay."""
    if value is None and is_stray(workspace, spelling):
        _write(workspace, _normal(spelling), None)
        return
    key = key_named(spelling)
    level = None if key in GLOBAL_ONLY else workspace
    if level and level.is_personal and key not in ("remote", "use_memory"):
        raise UsageError(f"{key} is a setting for projects.", "Personal memory has only remote and use_memory.")
    _write(level, key, None if value is None else checked(key, value))


def is_stray(workspace: Workspace | None, spelling: str) -> bool:
    """Whether the file at this level has the key although it may not, as after a slip in an editor."""
    key = _normal(spelling)
    is_misplaced = workspace is not None and key in GLOBAL_ONLY
    if key in MEANINGS and not is_misplaced:
        return False
    return any(_normal(name) == key for name in _written(workspace))


def as_text(value: object) -> str:
    """A value as it would be typed to set it."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _normal(spelling: str) -> str:
    return spelling.strip().lower().replace("-", "_")


def _written(workspace: Workspace | None) -> dict[str, Any]:
    """One level's file, unchecked."""
    path = file_of(workspace)
    return storage.parse_toml(path, storage.read_if_present(path) or b"")


def _write(workspace: Workspace | None, key: str, value: object | None) -> None:
    import tomlkit

    path = file_of(workspace)
    content = storage.read_if_present(path) or f"format = {storage.TOML_FORMAT}\n".encode()
    spellings = [name for name in storage.parse_toml(path, content) if _normal(name) == key]
    spelling = spellings[0] if spellings else key
    document = tomlkit.parse(content.decode("utf-8-sig"))
    if value is None:
        document.pop(spelling, None)
    else:
        document[spelling] = list(value) if isinstance(value, tuple) else value
    if workspace:
        workspace.register()
    storage.write_atomically(path, tomlkit.dumps(document).encode())


def _from_text(key: str, text: str) -> object:
    default = getattr(DEFAULTS, key)
    if isinstance(default, tuple):
        return _list_from(text)
    if isinstance(default, bool):
        return _SWITCH.get(text.lower(), text)
    if key in CHOICES:
        return text.lower()
    if key == "model" and text.lower() == OFFLINE:
        return OFFLINE
    return text


def _list_from(text: str) -> object:
    """A TOML list of strings, or else a list of this one text."""
    if re.fullmatch(r"""\[\s*(["'].*)?\]""", text, re.S):
        try:
            return storage.parse_toml("The list", f"items = {text}".encode())["items"]
        except DreamError as error:
            raise UsageError(error.cause, error.fix) from None
    return [text] if text else []


def _what_is_allowed(key: str, error: msgspec.ValidationError) -> str:
    if key in CHOICES:
        return f"Use one of: {', '.join(CHOICES[key])}."
    if default := getattr(DEFAULTS, key):
        return f"Give a value such as {as_text(default)}."
    expected, _, _ = str(error).partition(" - at")
    return f"{expected}."


def _check_api_base(url: str) -> None:
    if url and not re.match(r"(?i)https?://[^\s/\[]|https?://\[[\da-f:]+\]", url):
        raise UsageError(f"api_base cannot be {url!r}.", "Give a URL such as http://127.0.0.1:8080/v1.")


def _per_token(prices: tuple[str, ...]) -> dict[str, tuple[float, float]]:
    by_model = {}
    for price in prices:
        if not (found := re.fullmatch(_PRICE, price.strip())):
            fix = "Give dollars per million tokens in and out, as in openai/local=0.25/2."
            raise UsageError(f"model_prices cannot contain {price!r}.", fix)
        by_model[found[1]] = float(found[2]) / 1e6, float(found[3]) / 1e6
    return by_model


def _check_path_map(pairs: tuple[str, ...]) -> None:
    for pair in pairs:
        if not re.fullmatch(r"[^=]+=\s*[~/].*", pair):
            raise UsageError(f"path_map cannot contain {pair!r}.", "Give a pair such as /Users/me/code=~/code.")


def _check_mask_patterns(patterns: tuple[str, ...]) -> None:
    for pattern in patterns:
        try:
            re.compile(pattern)
        except re.error as error:
            cause = f"The mask pattern {pattern!r} is not a valid regular expression ({error})."
            raise UsageError(cause, "Correct it.") from None
