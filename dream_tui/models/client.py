"""Calls to a model, through litellm. Importing this takes seconds, so only a process that calls a model does."""

import asyncio
import logging
import os
import time
import warnings
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, TypeVar

from dream_tui.errors import DreamError
from dream_tui.models import routes
from dream_tui.models.agent_cli import programs
from dream_tui.models.budget import Meter
from dream_tui.models.faults import Fault, fault_of
from dream_tui.models.messages import Message, Schema, most_tokens, request_tokens, tokens
from dream_tui.models.no_answer import BudgetSpent, Overflow, Refusal, Stopped
from dream_tui.models.notices import Adapting, NoticeListener, Repairing, Retrying, Streamed
from dream_tui.models.profile import Profile
from dream_tui.models.replies import Malformed, Narrator, is_refusal, parse
from dream_tui.models.retries import Retries
from dream_tui.models.terms import Negotiator, Terms, in_words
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
_REPAIR = "That reply could not be used ({}). Answer again, more briefly. {}"
_FORMATS = {"json": "JSON mode", "prompt": "the prompt alone"}


class _Reply(NamedTuple):
    content: str
    finish: str | None
    refusal: str
    mostly_thought: bool


class Client:
    def __init__(self, profile: Profile, meter: Meter, timeout: float, notify: NoticeListener) -> None:
        self.profile, self.meter, self.timeout, self.notify = profile, meter, timeout, notify
        self._calls = count(1)
        self._negotiator = Negotiator(profile)
        self._paused_until = 0.0
        self._is_stopped = False
        self._under_way: dict[asyncio.Timeout, asyncio.AbstractEventLoop] = {}

    async def ask(self, messages: Sequence[Message], schema: Schema, shape: type[T]) -> T:
        """Raises `NoAnswer`, or `DreamError` for a failure."""
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as deadline:
                self._under_way[deadline] = asyncio.get_running_loop()
                try:
                    if not self._is_stopped:
                        return await self._ask(messages, schema, shape)
                finally:
                    del self._under_way[deadline]
        raise Stopped

    def stop(self) -> None:
        """End the calls and waits that are under way, and start no more. A signal handler may call this."""
        self._is_stopped = True
        for deadline, loop in list(self._under_way.items()):
            loop.call_soon_threadsafe(self._end, deadline)

    def _end(self, deadline: asyncio.Timeout) -> None:
        if deadline in self._under_way:
            deadline.reschedule(0)

    async def _ask(self, messages: Sequence[Message], schema: Schema, shape: type[T]) -> T:
        """A reply that is malformed or cut off gets one repair."""
        self.meter.begin_question()
        reply = await self._call(messages, schema)
        try:
            return self._parsed(reply, shape)
        except Malformed as problem:
            self.notify(Repairing(str(problem)))
            said = {"role": "assistant", "content": printable(reply.content)[:1500].strip() or "(nothing)"}
            repair = {"role": "user", "content": _REPAIR.format(problem, in_words(schema))}
        reply = await self._call([*messages, said, repair], schema)
        try:
            return self._parsed(reply, shape)
        except Malformed as problem:
            if not reply.content.strip():  # Some filters answer with nothing at all.
                raise self._refusal("it twice gave an empty reply") from None
            cause = f"{self.profile.model} twice gave a reply that cannot be used ({problem})."
            raise DreamError(cause, "Try another model.") from None

    def _parsed(self, reply: _Reply, shape: type[T]) -> T:
        if reply.finish == "content_filter" or reply.refusal or is_refusal(reply.content):
            raise self._refusal(reply.refusal or reply.content or "its content filter stopped the reply")
        if reply.finish == "length":
            raise Malformed("it was cut off at the output limit")
        answer = parse(reply.content, shape)
        self._negotiator.worked()
        return answer

    async def _call(self, messages: Sequence[Message], schema: Schema) -> _Reply:
        """Only a fault that passes with time is met with the same call again."""
        estimate, most = request_tokens(messages, schema), most_tokens(messages, schema)
        retries = Retries(self.profile, self.meter)
        while True:
            await asyncio.sleep(self._paused_until - time.monotonic())
            if self._negotiator.is_too_long(estimate):
                raise self._overflow()
            terms = self._negotiator.terms(estimate)
            async with self.meter.reserving(most, terms.cap) as cap:
                try:
                    outcome: _Reply | Fault = await self._stream(terms.request(messages, schema), estimate, most, cap)
                except Exception as error:
                    outcome = fault_of(error, self.profile.model)
            if isinstance(outcome, Fault):
                self._recover(outcome, terms, estimate, retries)
            elif outcome.finish != "length":
                return outcome
            elif cap < terms.cap:
                raise BudgetSpent(self.meter.why_spent)
            elif outcome.mostly_thought:
                self._curb_thinking(terms, estimate)
            else:
                self._negotiator.cut_off(terms, by_thinking=False)
                return outcome

    def _recover(self, fault: Fault, failed: Terms, estimate: int, retries: Retries) -> None:
        """Prepare the next try, or raise if there is none."""
        if fault.kind == "refusal":
            raise self._refusal(fault.said)
        if fault.kind in ("overflow", "format", "effort"):
            self._change_terms(fault, failed, estimate)
            return
        wait = retries.next_wait(fault)
        self.notify(Retrying(headline(fault.said, 100), retries.made, wait))
        self._paused_until = max(self._paused_until, time.monotonic() + wait)

    def _change_terms(self, fault: Fault, failed: Terms, estimate: int) -> None:
        negotiator = self._negotiator
        if fault.kind == "format":
            negotiator.format_refused(failed)
        elif fault.kind == "effort":
            negotiator.effort_refused()
        elif fault.limit:
            negotiator.limit_named(fault.limit)
        terms = negotiator.terms(estimate)
        if fault.kind == "overflow" and terms.cap >= failed.cap:
            raise self._overflow()
        if terms == failed:
            raise fault.explained(self.profile)
        if terms.reply_format != failed.reply_format:
            self.notify(Adapting(f"The provider refused the reply format. Trying {_FORMATS[terms.reply_format]}."))

    def _curb_thinking(self, failed: Terms, estimate: int) -> None:
        self._negotiator.cut_off(failed, by_thinking=True)
        terms = self._negotiator.terms(estimate)
        used_up = f"used up its {failed.cap:,} output tokens on thinking."
        if terms == failed:
            raise DreamError(f"{self.profile.model} {used_up}", "Pick a model that thinks less.")
        self.notify(Adapting(f"The model {used_up} Asking it to think less, within {terms.cap:,}."))

    async def _stream(self, request: dict[str, Any], estimate: int, most: int, cap: int) -> _Reply:
        call = next(self._calls)
        narrator = Narrator(lambda text, reasoning: self.notify(Streamed(text, call, reasoning)))
        stream = await litellm.acompletion(max_tokens=cap, **request, **self._options())
        usage, finish, refusal = None, None, ""
        try:
            async for chunk in stream:
                usage = getattr(chunk, "usage", None) or usage
                for choice in chunk.choices[:1]:
                    finish = choice.finish_reason or finish
                    refusal += getattr(choice.delta, "refusal", None) or ""
                    narrator.feed(*_reasoning_and_answer(choice.delta))
        finally:
            await stream.aclose()
            if usage:
                self.meter.count(usage.prompt_tokens, usage.completion_tokens, most)
            elif written := narrator.reasoning + narrator.content:  # A stream that broke off is paid for too.
                self.meter.count(estimate, tokens(written), most)
        narrator.feed("", "", last=True)
        # Some providers hide the thinking, and only count it.
        output = max(usage.completion_tokens if usage else 0, tokens(narrator.reasoning + narrator.content))
        mostly_thought = not narrator.answer or tokens(narrator.answer) < output // 3
        return _Reply(narrator.answer, finish, refusal, mostly_thought)

    def _options(self) -> dict[str, Any]:
        profile = self.profile
        options: dict[str, Any] = {"model": profile.model, "timeout": self.timeout, "max_retries": 0}
        options |= {"stream": True, "stream_options": {"include_usage": True}, "drop_params": True}
        if programs.program_of(profile.model):
            return options
        provider = routes.provider_of(profile.model)
        if profile.api_base:
            options["api_base"] = profile.api_base
            if not routes.key(provider) and not routes.signs_in_otherwise(provider):
                options["api_key"] = "none"  # litellm wants one, and would fall back on OpenAI's.
        if routes.key_variable(provider) == "AZURE_AD_TOKEN":
            options["azure_ad_token"] = routes.key(provider)  # litellm reads the variable, and then drops it.
        if profile.small:
            options["temperature"] = 0
        if provider in routes.OLLAMA:
            options["num_ctx"] = profile.context  # Ollama cuts longer prompts without a word.
        if "claude" in profile.model:
            options["cache_control_injection_points"] = [{"location": "message", "role": "system"}]
        return options

    def _refusal(self, words: str) -> Refusal:
        return Refusal(f"{self.profile.model} refused to read it: {headline(words, 200).rstrip('.')}.")

    def _overflow(self) -> Overflow:
        fix = "Give the model a longer context, or pick another."
        return Overflow(f"It is too long for the context of {self.profile.model}, even in pieces. {fix}")


def _reasoning_and_answer(delta: Any) -> tuple[str, str]:
    # Some providers give the schema's answer as a forced tool call.
    arguments = "".join(each.function.arguments or "" for each in delta.tool_calls or ())
    return getattr(delta, "reasoning_content", "") or "", (delta.content or "") + arguments
