"""How to ask Claude Code and Codex one question with no tools, hooks or saved session, and read the answer."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dream_tui import storage
from dream_tui.models.agent_cli import accounts
from dream_tui.models.terms import in_words

JsonObject = dict[str, Any]


class AgentQuestion(NamedTuple):
    model: str
    system: str
    prompt: str
    schema: JsonObject | None
    max_tokens: int | None


class Invocation(NamedTuple):
    arguments: list[str]
    environment: dict[str, str]
    read: Callable[[JsonObject], Iterator["Piece"]]


class Piece(NamedTuple):
    """Text, a failure, or the end with its token counts."""

    text: str = ""
    failure: str = ""
    status: int = 0
    finish: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


_CLAUDE_FLAGS = """
--print --verbose --output-format=stream-json --include-partial-messages --tools= --strict-mcp-config
--disable-slash-commands --no-session-persistence --settings={"disableAllHooks":true}
"""
_CLAUDE_ENVIRONMENT = {
    "CLAUDE_CODE_SAFE_MODE": "1",
    # Otherwise an @path in a transcript pulls that file into the request, unmasked.
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1",
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_EFFORT_LEVEL": "low",  # Thinking counts against the cap on output.
    # A dream that a hook started inherits this, and Claude Code would take itself for nested.
    "CLAUDECODE": "",
}
_CODEX_FEATURES = """
hooks shell_tool unified_exec shell_snapshot apps plugins memories multi_agent multi_agent_v2 goals view_image
image_generation browser_use computer_use sleep_tool tool_suggest code_mode code_mode_only request_permissions_tool
unbounded_connection_retries
"""
_CODEX_SETTINGS = """
notify=[] web_search="disabled" project_doc_max_bytes=0 developer_instructions="" history.persistence="none"
skills.include_instructions=false include_permissions_instructions=false include_environment_context=false
tools.experimental_request_user_input.enabled=false tools.update_plan.enabled=false approval_policy="never"
model_reasoning_effort="low"
"""
_CODEX_NO_TOOLS: dict[str, object] = {
    "tool_mode": None,
    "multi_agent_version": None,
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
}


def claude(question: AgentQuestion, folder: Path) -> Invocation:
    system = question.system
    if question.schema:  # Its --json-schema works through a tool, and through more calls.
        system += f"\n\n{in_words(question.schema)}"
    arguments = [*_CLAUDE_FLAGS.split(), f"--system-prompt-file={_saved(folder / 'system.md', system)}"]
    limit = {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(question.max_tokens)} if question.max_tokens else {}
    environment = _CLAUDE_ENVIRONMENT | limit | accounts.claude_token()
    return Invocation([*arguments, *_model_flag(question)], environment, _ClaudeReader())


def codex(question: AgentQuestion, folder: Path, catalog: JsonObject) -> Invocation:
    """Codex takes some tools from its catalog of models whatever the settings say, so it gets a copy without them."""
    models = {"models": [model | _CODEX_NO_TOOLS for model in catalog["models"]]}
    files = {
        "model_catalog_json": _saved(folder / "models.json", json.dumps(models)),
        "model_instructions_file": _saved(folder / "system.md", question.system),
    }
    servers = ",".join(f"{_quoted(name)}={{enabled=false}}" for name in _codex_servers())
    # A $name in a transcript would pull in the skill of that name.
    named = sorted(set(re.findall(r"\$([\w:-]{1,64})", question.prompt, re.ASCII)))
    skills = ",".join(f'{{name="{name}",enabled=false}}' for name in named)
    settings = [*_CODEX_SETTINGS.split(), f"mcp_servers={{{servers}}}", f"skills.config=[{skills}]"]
    settings += [f"features.{name}=false" for name in _CODEX_FEATURES.split()]
    settings += [f"{key}={_quoted(file)}" for key, file in files.items()]
    arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", "--sandbox=read-only"]
    arguments += [f"--config={setting}" for setting in settings]
    if question.schema:
        arguments.append(f"--output-schema={_saved(folder / 'schema.json', json.dumps(question.schema))}")
    return Invocation([*arguments, *_model_flag(question), "-"], {}, _read_codex)


class _ClaudeReader:
    def __init__(self) -> None:
        self.streamed = False
        self.usage: JsonObject = {}

    def __call__(self, record: JsonObject) -> Iterator[Piece]:
        if record.get("type") == "stream_event" and record.get("event"):
            yield from self._event(record["event"])
        elif record.get("type") == "result":
            yield from self._result(record)

    def _event(self, event: JsonObject) -> Iterator[Piece]:
        delta = event.get("delta") or {}
        self.usage |= event.get("usage") or event.get("message", {}).get("usage") or {}
        if delta.get("text"):
            self.streamed = True
            yield Piece(delta["text"])
        elif delta.get("stop_reason") == "max_tokens":  # Left alone, it would go on in further calls.
            yield self._end("length", self.usage)
        elif delta.get("stop_reason") == "refusal":
            yield self._end("content_filter", self.usage)

    def _result(self, record: JsonObject) -> Iterator[Piece]:
        text = record.get("result") or ""
        if record.get("is_error"):
            errors = record.get("errors") or [record.get("subtype")]
            cause = text or " ".join(map(str, errors))
            yield Piece(failure=cause, status=record.get("api_error_status") or 0)
        if not self.streamed:
            yield Piece(text)
        yield self._end("stop", record.get("usage") or self.usage)

    @staticmethod
    def _end(finish: str, usage: JsonObject) -> Piece:
        read = sum(usage.get(f"{kind}input_tokens") or 0 for kind in ("", "cache_creation_", "cache_read_"))
        return Piece(finish=finish, input_tokens=read, output_tokens=usage.get("output_tokens") or 0)


def _read_codex(record: JsonObject) -> Iterator[Piece]:
    kind, item, usage = record.get("type"), record.get("item") or {}, record.get("usage") or {}
    if kind == "item.completed" and item.get("type") == "agent_message" and item.get("phase") != "commentary":
        yield Piece(item.get("text") or "")
    elif kind == "turn.failed":
        yield Piece(failure=(record.get("error") or {}).get("message") or "The turn failed.")
    elif kind == "turn.completed":
        yield Piece(
            finish="stop", input_tokens=usage.get("input_tokens", 0), output_tokens=usage.get("output_tokens", 0)
        )


def _codex_servers() -> list[str]:
    """The user's settings stay on, since they may name the provider. Their MCP servers are switched off one by one."""
    file = accounts.codex_home() / "config.toml"
    return list(storage.parse_toml(file, storage.read_if_present(file) or b"").get("mcp_servers", ()))


def _model_flag(question: AgentQuestion) -> list[str]:
    return [] if question.model == "default" else [f"--model={question.model}"]


def _saved(file: Path, text: str) -> str:
    file.write_text(text, encoding="utf-8", errors="replace")
    return str(file)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
