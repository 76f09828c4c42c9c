"""Calls to a model, through litellm. Importing this takes seconds, so only a process that calls a model does."""

import asyncio
import logging
import os
import re
import time
import warnings
from collections.abc import Sequence
from itertools import count
from typing import Any, TypeVar

from dream_tui.errors import DreamError
from dream_tui.masking import MASK
from dream_tui.models import prices
from dream_tui.models.agent_cli import programs
from dream_tui.models.budget import Meter
from dream_tui.models.messages import Message, Schema, request_tokens, tokens
from dream_tui.models.no_answer import Overflow
from dream_tui.models.notices import NoticeListener, Repairing, Retrying, Streamed
from dream_tui.models.profile import Profile
from dream_tui.models.replies import Malformed, Narrator, parse
from dream_tui.text import headline, printable

# Without these, importing litellm reads a .env file and downloads price lists and tokenizers.
os.environ.update(LITELLM_MODE="PRODUCTION", LITELLM_OFFLINE_MODE="true", LITELLM_LOCAL_MODEL_COST_MAP="True")
import litellm

from dream_tui.models.agent_cli import providers

litellm.suppress_debug_info = True
warnings.filterwarnings("ignore", module="pydantic|litellm")
for _name in ("LiteLLM", "asyncio"):
    logging.getLogger(_name).handlers[:] = [logging.NullHandler()]
    logging.getLogger(_name).propagate = False
providers.register()

T = TypeVar("T")
_WAITS = (1, 2, 4)
_RETRY_SPAN = 20
_LONGEST_WAIT = 300
_OVERFLOW_WORDS = ("context length", "context window", "context size", "context_length", "too long", "too many tokens")
_WRAPPING = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)(?::| -) )+(?=\S)|litellm\.")
"""litellm puts the names of up to three classes before the server's own words."""
_REPAIR = "That reply could not be used ({}). Answer again, more briefly, with only the JSON object asked for."


class Client:
    def __init__(self, profile: Profile, meter: Meter, timeout: float, notify: NoticeListener) -> None:
        self.profile, self.meter, self.timeout, self.notify = profile, meter, timeout, notify
        self._calls = count(1)
        self._key_variable = prices.key_variable(profile.model)

    async def ask(self, messages: Sequence[Message], schema: Schema, shape: type[T]) -> T:
        """A reply that is malformed or cut off gets one repair."""
        for last_chance in (False, True):
            reply, cut_off = await self._with_retries(messages, schema)
            try:
                if cut_off:
                    raise Malformed("it was cut off at the output limit")
                return parse(reply, shape)
            except Malformed as error:
                problem = str(error)
            if not last_chance:
                self.notify(Repairing(problem))
                said = {"role": "assistant", "content": printable(reply)[:1500].strip() or "(nothing)"}
                messages = [*messages, said, {"role": "user", "content": _REPAIR.format(problem)}]
        raise DreamError(f"{self.profile.model} twice gave a reply that cannot be used ({problem}). Try another model.")

    async def _with_retries(self, messages: Sequence[Message], schema: Schema) -> tuple[str, bool]:
        deadline = 0.0
        estimate = request_tokens(messages, schema)
        with self.meter.reserving(estimate) as most_output:
            for attempt in count(1):
                try:
                    return await self._stream(messages, schema, estimate, most_output)
                except DreamError:
                    raise
                except Exception as error:
                    cause = getattr(error, "original_exception", None) or error
                    if _is_overflow(cause):
                        raise Overflow(f"A turn does not fit the context of {self.profile.model}.") from None
                    deadline = deadline or time.monotonic() + _RETRY_SPAN
                    wait = _wait_before_retry(cause, attempt, deadline)
                    if wait is None or not _is_passing(error):
                        raise DreamError(self._explain(cause)) from None
                    self.notify(Retrying(self._said(cause, 100), attempt, wait))
                    await asyncio.sleep(wait)
        raise AssertionError

    async def _stream(self, messages: Sequence[Message], schema: Schema, estimate: int, most: int) -> tuple[str, bool]:
        call = next(self._calls)
        narrator = Narrator(lambda text, reasoning: self.notify(Streamed(text, call, reasoning)))
        stream = await litellm.acompletion(
            messages=[dict(message) for message in messages],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": "answer", "schema": schema, "strict": True},
            },
            max_tokens=most,
            **self._options(),
        )
        usage, finish = None, None
        try:
            async for chunk in stream:
                usage = getattr(chunk, "usage", None) or usage
                for choice in chunk.choices[:1]:
                    finish = choice.finish_reason or finish
                    narrator.feed(*_reasoning_and_answer(choice.delta))
        finally:
            await stream.aclose()
            if usage:
                self.meter.count(usage.prompt_tokens, usage.completion_tokens, estimate)
            elif written := narrator.reasoning + narrator.content:  # A stream that broke off is paid for too.
                self.meter.count(estimate, tokens(written), estimate)
        narrator.feed("", "", last=True)
        return narrator.content, finish == "length"

    def _options(self) -> dict[str, Any]:
        profile = self.profile
        options: dict[str, Any] = {"model": profile.model, "timeout": self.timeout, "max_retries": 0}
        options |= {"stream": True, "stream_options": {"include_usage": True}, "drop_params": True}
        if profile.api_base:
            options["api_base"] = profile.api_base
            if not os.environ.get(self._key_variable or ""):
                options["api_key"] = "none"  # litellm wants one even for a server that does not.
        if profile.small:
            options["temperature"] = 0
        if profile.model.startswith("ollama"):
            options["num_ctx"] = profile.context  # Ollama cuts longer prompts without a word.
        if "claude" in profile.model and not profile.model.startswith("claude-cli/"):
            options["cache_control_injection_points"] = [{"location": "message", "role": "system"}]
        return options

    def _explain(self, error: BaseException) -> str:
        status, key = getattr(error, "status_code", 0), self._key_variable or "the provider's key"
        if programs.program_of(self.profile.model):
            mend = ""  # Its message has one.
        elif status in (401, 403):
            mend = f"Check {key}." if os.environ.get(key) else f"Set {key}."
        elif status == 429:
            mend = "Check the account's limits and credit, and dream again later."
        elif _is_passing(error):
            mend = f"Check that {self.profile.api_base or 'the provider'} can be reached, and dream again."
        else:
            mend = "Check the model's name (provider/model) with `dream model`, and api_base."
        return f"{self.profile.model} failed: {self._said(error, 300).rstrip('.')}. {mend}".rstrip()

    def _said(self, error: BaseException, limit: int) -> str:
        """Servers repeat a key that they reject, and it may have no shape that masking knows."""
        text, key = _WRAPPING.sub("", str(error)), os.environ.get(self._key_variable or "", "")
        status = getattr(error, "status_code", "")
        return headline(f"{status} {text.replace(key, MASK) if len(key) > 7 else text}", limit)


def _reasoning_and_answer(delta: Any) -> tuple[str, str]:
    # Some providers give the schema's answer as a forced tool call.
    arguments = "".join(each.function.arguments or "" for each in delta.tool_calls or ())
    return getattr(delta, "reasoning_content", "") or "", (delta.content or "") + arguments


def _is_overflow(error: BaseException) -> bool:
    status = getattr(error, "status_code", 0)
    worded_so = status == 400 and any(words in str(error).lower() for words in _OVERFLOW_WORDS)
    return worded_so or status == 413 or isinstance(error, litellm.ContextWindowExceededError)


def _is_passing(error: BaseException) -> bool:
    status = getattr(error, "status_code", 0)
    if getattr(error, "original_exception", None) is not None:
        return status not in (401, 403, 404)
    return isinstance(status, int) and (status in (408, 409, 429) or status >= 500)


def _wait_before_retry(error: BaseException, attempt: int, deadline: float) -> float | None:
    """In seconds. None if it is time to give up. A wait that the server names may pass the deadline."""
    if attempt > len(_WAITS):
        return None
    if named := _named_wait(error):
        return named if named <= _LONGEST_WAIT else None
    wait = _WAITS[attempt - 1]
    return wait if time.monotonic() + wait < deadline else None


def _named_wait(error: BaseException) -> float:
    try:
        return max(0.0, float(getattr(error, "litellm_response_headers", {})["retry-after"]))
    except (LookupError, TypeError, ValueError):
        return 0.0
