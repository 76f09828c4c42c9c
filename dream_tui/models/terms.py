"""The terms on which a model is called, and how they change when it does not do well on them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import replace

from dream_tui.models import quirks, routes
from dream_tui.models.messages import Message, Schema
from dream_tui.models.profile import Profile
from dream_tui.models.quirks import ReplyFormat

_NEXT_FORMAT: dict[ReplyFormat, ReplyFormat] = {"schema": "json", "json": "prompt", "prompt": "prompt"}
_SWITCHES_THINKING_OFF = ("claude", "deepseek", "ollama", "qwen")
"""Any other effort than `none` turns thinking on for these."""
_ROOM_TO_THINK = 4000
_SHORTEST_CAP = 500
_INPUT_MARGIN = 1.2


class Terms(NamedTuple):
    reply_format: ReplyFormat
    effort: str
    """Empty for the model's own."""
    cap: int
    """On output tokens, thinking included."""

    def request(self, messages: Sequence[Message], schema: Schema) -> dict[str, Any]:
        """litellm's arguments, but for the cap, which the budget may still lower."""
        sent = [dict(message) for message in messages]
        arguments: dict[str, Any] = {"messages": sent}
        if self.effort:
            arguments["reasoning_effort"] = self.effort
        if self.reply_format == "schema":
            described = {"name": "answer", "schema": schema, "strict": True}
            return arguments | {"response_format": {"type": "json_schema", "json_schema": described}}
        if sent[0]["role"] != "system":
            sent.insert(0, {"role": "system", "content": ""})
        sent[0]["content"] = f"{sent[0]['content']}\n\n{in_words(schema)}".lstrip()
        if self.reply_format == "json":
            arguments["response_format"] = {"type": "json_object"}
        return arguments


def in_words(schema: Schema) -> str:
    return f"Reply with one JSON object that fits this schema, and nothing else:\n{json.dumps(schema)}"


class Negotiator:
    """Each change starts from the terms that failed, so that calls that fail side by side change them only once."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self._quirks = self._remembered = quirks.recall(profile.model, profile.api_base)
        self._cap = profile.output_tokens
        self._named_limit = 0
        self._takes_effort = True

    def terms(self, estimated_input: int) -> Terms:
        room = (self._named_limit or self.profile.context) - int(estimated_input * _INPUT_MARGIN)
        least = _SHORTEST_CAP if self._named_limit else self.profile.output_tokens
        return Terms(self._quirks.reply_format, self._effort(), min(self._cap, max(room, least)))

    def is_too_long(self, estimated_input: int) -> bool:
        """By a limit that the server has named in this run."""
        return 0 < self._named_limit < estimated_input + min(self._cap, _SHORTEST_CAP)

    def worked(self) -> None:
        if self._quirks != self._remembered:
            self._remembered = self._quirks
            quirks.remember(self.profile.model, self.profile.api_base, self._quirks)

    def format_refused(self, failed: Terms) -> None:
        if self._quirks.reply_format == failed.reply_format:
            self._quirks = replace(self._quirks, reply_format=_NEXT_FORMAT[failed.reply_format])

    def effort_refused(self) -> None:
        self._takes_effort = False

    def cut_off(self, failed: Terms, *, by_thinking: bool) -> None:
        """Both at once, since a server may ignore the effort, and each try is paid for."""
        self._cap = max(self._cap, min(max(4 * failed.cap, _ROOM_TO_THINK), self.profile.highest_cap))
        if by_thinking:
            self._quirks = replace(self._quirks, thinks_too_long=True)

    def limit_named(self, tokens: int) -> None:
        """Some providers count the cap against their limit, used or not."""
        self._named_limit = tokens
        self._cap = min(self._cap, tokens // 4)
        self._quirks = replace(self._quirks, request_limit=tokens)

    def _effort(self) -> str:
        model = self.profile.model.lower()
        # Ollama's models think by default, in a context that has no room for it.
        is_lowered = self._quirks.thinks_too_long or routes.provider_of(model) in routes.OLLAMA
        if not is_lowered or not self._takes_effort:
            return ""
        switches_off = "gpt-oss" not in model and any(name in model for name in _SWITCHES_THINKING_OFF)
        return "none" if switches_off else "low"
