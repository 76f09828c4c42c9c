"""claude-cli/… and codex-cli/… as litellm providers, so that a dream calls them as it calls any model."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from typing import Any

import litellm

from dream_tui.models.agent_cli import programs, streams
from dream_tui.models.agent_cli.calls import JsonObject, Piece


class _Provider(litellm.CustomLLM):  # type: ignore[misc]
    def __init__(self, name: str) -> None:
        super().__init__()
        self.name = name

    async def astreaming(
        self, model: str, messages: list[JsonObject], optional_params: JsonObject, timeout: Any = None, **_: Any
    ) -> AsyncIterator[JsonObject]:
        schema = (optional_params.get("response_format") or {}).get("json_schema", {}).get("schema")
        silence = getattr(timeout, "read", timeout)
        pieces = streams.stream(f"{self.name}/{model}", messages, schema, optional_params.get("max_tokens"), silence)
        try:
            async with aclosing(pieces):
                async for piece in pieces:
                    yield _chunk(piece)
        except streams.CommandFailure as failure:
            otherwise = litellm.InternalServerError if failure.status >= 500 else litellm.BadRequestError
            kind = _ERRORS.get(failure.status, otherwise)
            raise kind(message=str(failure), model=model, llm_provider=self.name) from failure


_ERRORS = {
    401: litellm.AuthenticationError,
    403: litellm.AuthenticationError,
    404: litellm.NotFoundError,
    408: litellm.Timeout,
    413: litellm.ContextWindowExceededError,
    429: litellm.RateLimitError,
}


def register() -> None:
    known = {each["provider"] for each in litellm.custom_provider_map}
    for name in {f"{program}-cli" for program in programs.PROGRAMS} - known:
        litellm.custom_provider_map.append({"provider": name, "custom_handler": _Provider(name)})
    litellm.utils.custom_llm_setup()


def _chunk(piece: Piece) -> JsonObject:
    usage = {"prompt_tokens": piece.input_tokens, "completion_tokens": piece.output_tokens}
    return {
        "text": piece.text,
        "is_finished": bool(piece.finish),
        "finish_reason": piece.finish,
        "usage": usage | {"total_tokens": sum(usage.values())} if piece.finish else None,
        "index": 0,
        "tool_use": None,
    }
