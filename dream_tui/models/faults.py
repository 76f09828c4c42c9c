"""Tell what a failed call means. Providers agree on little, so their words count as well as the status."""

import re
from typing import Literal, NamedTuple

from dream_tui.errors import DreamError
from dream_tui.masking import MASK
from dream_tui.models import routes
from dream_tui.models.agent_cli import programs
from dream_tui.models.agent_cli.streams import CommandFailure
from dream_tui.models.profile import Profile, retirement
from dream_tui.models.servers import CERTIFICATE_FIX
from dream_tui.models.waits import named_wait
from dream_tui.text import headline

Kind = Literal[
    "certificate", "credit", "usage_limit", "overflow", "rate_limit", "key", "refusal", "format", "effort", "name",
    "package", "passing", "other",
]  # fmt: skip

_SIGNS: list[tuple[Kind, tuple[int, ...], str]] = [
    ("certificate", (), r"CERTIFICATE_VERIFY_FAILED|SSLCertVerificationError"),
    ("package", (), r"ModuleNotFoundError"),
    ("usage_limit", (), r"(?<!not your )usage.limit|hit your [\w'’ -]{0,30}limit|\b(5-hour|weekly|session) limit"),
    ("credit", (402,), r"insufficient.(quota|balance|credit)|credit balance|out of credits"),
    ("overflow", (413,), r"request too large|ContextWindowExceeded|exceed_context"),
    ("rate_limit", (429,), ""),
    ("key", (401,), r"API key not valid|invalid.api.key|AuthenticationError|(unable to locate|missing) credentials"),
    ("overflow", (), r"context.(length|window|size)|n_ctx|(prompt|input|message)s? (\w+ )?too long|too many tokens"),
    ("refusal", (), r"ContentPolicyViolation|content.(filter|management|policy|exists risk)|usage polic|inappropriate"),
    ("key", (403,), ""),
    ("format", (), r"response.?format|json.?(schema|object|mode|validate)|schema|output.?format|structured output"),
    ("effort", (), r"reasoning.effort|not support (thinking|reasoning)|thinking.type|think value"),
    ("name", (404,), r"model.{0,80}(not.(found|exist)|decommissioned)|(unknown|invalid) model|provider NOT provided"),
]
"""The first that fits, by status or by words."""
_LIMIT = re.compile(
    r"(?:\bLimit|n_ctx['\"]?:|context (?:length|size|window) (?:is |of )?(?:only )?)[ (]*(\d[\d,]{3,8})\b", re.I
)
_LOWEST_LIMIT = 2000
_WRAPPING = re.compile(r"^(?:(?:litellm\.)?\w+(?:Error|Exception)(?::| -) )+(?=\S)|litellm\.")
"""litellm puts the names of up to three classes before the server's own words."""
_MESSAGE_IN_BODY = re.compile(r"""["']message["']: ?(["'])(.+?)(?<!\\)\1""")
_FIXES: dict[Kind, str] = {
    "certificate": CERTIFICATE_FIX,
    "package": "This provider needs that Python package. Install it beside dream.",
    "credit": "Add credit to the account, or pick another model.",
    "rate_limit": "That is the account's rate limit. Dream again later, or lower `concurrency`.",
    "name": "Check the model's name (provider/model) with `dream model`, and api_base.",
}


class Fault(NamedTuple):
    kind: Kind
    said: str
    """The provider's own words, after the status."""
    wait: float
    """In seconds, if it names one."""
    limit: int
    """The most tokens in a request, if it names that."""

    def explained(self, profile: Profile) -> DreamError:
        return DreamError(f"{profile.model} failed: {self.said.rstrip('.')}.", self._fix(profile))

    def _fix(self, profile: Profile) -> str:
        if programs.program_of(profile.model) and self.kind not in ("credit", "rate_limit"):
            return ""  # Its message has one.
        if self.kind == "key":
            return _about_key(routes.provider_of(profile.model))
        if self.kind == "passing":
            return f"Check that {profile.api_base or 'the provider'} can be reached, and dream again."
        retired = retirement(profile.model) if self.kind in ("name", "other") else None
        fix = _FIXES.get(self.kind, "Try another model, or check api_base.")
        return f"{fix} {retired}" if retired else fix


def fault_of(error: BaseException, model: str) -> Fault:
    chain = _chain(error)
    if failure := next((each for each in chain if isinstance(each, CommandFailure)), None):
        return _of_program(failure)
    broke_off = getattr(error, "original_exception", None)
    cause = broke_off or error
    status = getattr(cause, "status_code", 0)
    text = " ".join(f"{type(each).__name__} {getattr(each, 'code', '')} {each}" for each in chain)
    kind = _kind(status if isinstance(status, int) else 0, text, broke_off=broke_off is not None)
    said = "its server's certificate is not trusted" if kind == "certificate" else _said(cause, model)
    wait = named_wait(text, getattr(cause, "litellm_response_headers", None) or {})
    return Fault(kind, said, wait, _limit(text))


def _of_program(failure: CommandFailure) -> Fault:
    kind = _kind(failure.status, failure.cause, broke_off=False)
    said = failure.cause if kind in ("usage_limit", "credit", "refusal") else str(failure)
    return Fault(kind, said, named_wait(failure.cause, {}), _limit(failure.cause))


def _kind(status: int, text: str, *, broke_off: bool) -> Kind:
    for kind, statuses, words in _SIGNS:
        if status in statuses or (words and re.search(words, text, re.I)):
            return kind
    return "passing" if broke_off or status in (408, 409) or status >= 500 else "other"


def _chain(error: BaseException | None) -> list[BaseException]:
    """litellm keeps the real cause, such as a certificate's, only in the errors behind its own."""
    chain: list[BaseException] = []
    while error and error not in chain:
        chain.append(error)
        error = getattr(error, "original_exception", None) or error.__cause__ or error.__context__
    return chain


def _said(error: BaseException, model: str) -> str:
    text = _WRAPPING.sub("", str(error))
    if in_body := _MESSAGE_IN_BODY.search(text):
        text = in_body[2]
    key = routes.key(routes.provider_of(model))
    if len(key) > 7:  # Servers repeat a key that they reject, and it may have no shape that masking knows.
        text = text.replace(key, MASK)
    return headline(f"{getattr(error, 'status_code', '')} {text}", 300)


def _limit(text: str) -> int:
    found = _LIMIT.search(text)
    tokens = int(found[1].replace(",", "")) if found else 0
    return tokens if tokens >= _LOWEST_LIMIT else 0


def _about_key(provider: str) -> str:
    variable = routes.key_variable(provider)
    if routes.key(provider):
        return f"Check {variable}."
    if routes.signs_in_otherwise(provider):
        return f"Check your sign-in to {provider}, or set {variable}." if variable else f"Sign in to {provider} again."
    return f"Set {variable}."
