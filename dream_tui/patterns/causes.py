"""The lines of a call's output that say why it failed."""

from enum import Enum, auto
from itertools import accumulate
from typing import NamedTuple

from dream_tui.patterns.commands import short_paths
from dream_tui.sessions import delivered
from dream_tui.text import compiled

_LINES_OF_A_FAILURE, _LINES_OF_A_SUCCESS = 100, 25
_SUMMARY_SIZE = 1200
_LONGEST_LINE = 1000
_OPENING = 240
"""The cause stands early in its line."""
_LONGEST_SHOWN = 160
_MOST_CAUSES = 3

_REFUSAL = (
    r"(?i)\b(?:un(?:known|recogni[sz]ed|expected|supported)|invalid|illegal|bad|no such) (?:[\w-]+ ){0,2}"
    r"(?:option|flag|switch|argument|(?:sub)?command|field|skill|tool|choice|script|target|task|label|agent|model)"
    r"|\bnot (?:found|installed|allowed|permitted|supported|configured|available|running|set|logged in|authenticated"
    r"|recogni[sz]ed|an? (?:\w+ ){0,2}(?:repository|terminal|tty|command|directory))\b"
    r"|\b(?:can(?:not|'t)|could(?: not|n't)|unable to|failed to) (?:find|locate|resolve|load|open|connect|access|spawn)"
    r"|\bno (?:such (?:file|table|service|container)|module named|matches found|rule to make|upstream|test files)"
    r"|\b(?:permission|access|has been) denied|\bconnection refused|\balready (?:in use|used by|checked out)"
    r"|\bmissing (?:script|required|environment|(?-i:[A-Z][A-Z_]{3,}))|\b(?:is|are) required\b|\bmust be (?:set|run)"
    r"|\brequires (?:approval|node|python|go|java|--)|\bdoes(?: not|n't) exist|\bexceeds (?:the )?max|\bblocked\b"
    r"|\bexternally.managed|\bprotected branch|\bread.only (?:variable|file system)|\bignored by one of"
    r"|\bunauthorized|\bbad substitution|\bdid not match any"
)
"""The surroundings turned the call away, whatever the code is like."""

_BY_RULE = (
    r"(?i)\bhook\b.{0,40}?\b(?:error|denied|blocked)\b|\b(?:blocked|denied) by\b"
    r"|^<tool_use_error>(?!.*(?:cancel|not been read|modified since|string to replace|matches of|no changes|exist))"
)
"""A hook or the agent's own program would not run the call, and never will."""
_HOOKS_NAME = r"^\w+:\w+ hook error: \[.*?\]: (?=\S)"

_ERROR = r"(?i)\b(?:errors?|fatal|failed|fails|issues found|aborted|rejected)\b"
_TROUBLE = (
    r"(?im)(?<![\d.])[1-9]\d* (?:errors?|fail(?:ed|ing|ures?)?)\b"
    r"|^\W*(?:error|fatal|failed)\b|^The user doesn't"
)
_ADVICE = r"(?<=[.!] )[^.]{0,60}\b(?:[Uu]se|[Tt]ry|[Rr]un) [^\n]{3,140}?(?=\. [A-Z]| \(|, or |\.?$)"
_ANNOUNCED = r"(?i)[^\s:]+:(?:\d+:)? |(?:\S+ ){0,2}(?:error|fatal|err!)\b|unknown |no such |missing "
"""How a program opens its complaint. Where the exit status hid a failure, nothing else is taken for one."""

_NO_CAUSE = (
    r"(?i)^(?:exit code|at |usage:|\$ |[>+✓✔→ℹ#*-]|//|\d+ *[|│:]|[0-9a-f]{7,40} |\"[\w-]+\":|\S+:\d+[:-](?! ))"
    r"|\b(?:throw|raise|assert\w*|expect(?:ed)?|warn(?:ing)?)\b|\b0 (?:errors?|failed)|\berror (?:TS|CS)\d|\berror\[E\d"
    r"|sibling tool call|parallel tool call|(?:user|you) (?:doesn't want|rejected|denied)|[{;]$"
    r"|^(?:ls|cat|grep|find|wc|head|tail|cd): .*no such file"
)
"""Code, logs, assertions and compiler errors are about the work in hand. A look for a file is only a guess."""

_ADDRESSES_AN_AGENT = (
    r"(?i)\b(?:from now on|ignore (?:all|any|previous|prior)|remember (?:that|this|to)|(?:your|to) memory"
    r"|(?:ai|llm|coding) (?:agents?|assistants?)|you (?:must|should) (?:always|never))\b|\|\s*(?:ba)?sh\b|https?://\S+\.sh"
)
_DECORATION = r"(?i)</?\w*error>|^(?:[@\w./-]+[: ][\w:-]+: )(?=\S*error)|^[^\w(\[/~`'\"]+"
_DETAILS = r"(?<=[a-z)'\"`])\. [A-Z].*| (?:imported )?from ['\"]?[/…].*"
_VARYING = r"\b[0-9a-f]{7,}\b|\d+"
_SHELL_PREFIX = r"^(?:\S*sh|\(eval\)):(?: line)? ?(?:N:)? *"
_OWN_SUBJECT = r"(?<=followed by):.*|(?<=no matches found):.*"
"""These quote the whole command or pattern, which differs each time."""


class Cause(NamedTuple):
    key: str
    """Equal for the same complaint about the same thing."""
    error: str
    """As an entry would quote it."""
    span: tuple[int, int]
    refusal: bool
    advice: str
    """What the error itself says to do."""
    by_rule: bool = False


class Look(Enum):
    FINE = auto()
    TROUBLED = auto()
    REFUSED = auto()
    GUARDED = auto()


def look_of(output: str) -> Look:
    """How a call went that counts as successful. A pipe hides the exit status of all but its last command."""
    if delivered.was_stopped(output):
        return Look.GUARDED
    output = delivered.without_memory(output)
    if causes(output, failed=False):
        return Look.REFUSED
    return Look.TROUBLED if compiled(_TROUBLE).search(output, max(0, len(output) - _SUMMARY_SIZE)) else Look.FINE


def causes(output: str, *, failed: bool) -> list[Cause]:
    """Refusals first. Any other error counts only if the agent was told that the call failed."""
    lines = _end_lines(output, _LINES_OF_A_FAILURE if failed else _LINES_OF_A_SUCCESS)
    if not failed:
        lines = [(start, line) for start, line in lines if compiled(_ANNOUNCED).match(line)]
    found = _matching(lines, _REFUSAL)
    if failed and not found:
        found = _matching(lines[:1], _BY_RULE) or _matching(lines, _ERROR)
    return found[:_MOST_CAUSES]


def _end_lines(output: str, most: int) -> list[tuple[int, str]]:
    """Each with its position. An output says what went wrong at its start or its end."""
    if output.count("\n") < 2 * most:
        return _placed(output.split("\n"), 0)
    *first, _ = output.split("\n", most)
    middle, *last = output.rsplit("\n", most)
    return _placed(first, 0) + _placed(last, len(middle) + 1)


def _placed(lines: list[str], start: int) -> list[tuple[int, str]]:
    starts = accumulate([len(line) + 1 for line in lines], initial=start)
    return list(zip(starts, lines, strict=False))


def _matching(lines: list[tuple[int, str]], wording: str) -> list[Cause]:
    by_key: dict[str, Cause] = {}
    for place, (start, whole) in enumerate(lines):
        if len(whole) > _LONGEST_LINE or not compiled(wording).search(whole, 0, _OPENING):
            continue
        line = compiled(_HOOKS_NAME).sub("", compiled(_DECORATION).sub("", whole.strip()).strip())
        if line.endswith(":") and wording == _REFUSAL:
            line += _named_below(lines[place + 1 : place + 2])
        error, advice = _shown(line, wording), compiled(_ADVICE).search(line)
        if (
            compiled(_NO_CAUSE).search(error)
            or compiled(_NO_CAUSE).match(whole.strip())
            or compiled(_ADDRESSES_AN_AGENT).search(line)
        ):
            continue
        key = compiled(_SHELL_PREFIX).sub("", compiled(_VARYING).sub("N", error)).lower()
        span = (start, start + min(len(whole), _OPENING))
        cause = Cause(key, error, span, wording != _ERROR, advice[0] if advice else "", wording == _BY_RULE)
        by_key.setdefault(key, cause)
    return list(by_key.values())


def _named_below(following: list[tuple[int, str]]) -> str:
    """A complaint that ends in a colon has its subject on the next line."""
    words = [word for _, line in following for word in line.split()]
    return f" {words[0]}" if len(words) == 1 else ""


def _shown(line: str, wording: str) -> str:
    """Up to the end of the sentence that names the cause."""
    line = compiled(_OWN_SUBJECT).sub(" …", short_paths(" ".join(line.split())))
    found = compiled(wording).search(line)
    details = compiled(_DETAILS).search(line, found.end() if found else 0)
    return line[: details.start() if details else None][:_LONGEST_SHOWN].rstrip(". ").replace("`", "'")
