"""What an entry says about a trap, whether rules, a model or a person worded it."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dream_tui.patterns.causes import causes
from dream_tui.patterns.commands import terms_of
from dream_tui.patterns.pattern import Pattern
from dream_tui.text import compiled

_LONGEST = 2000
_FAILS = (
    r"(?:fail(?:s|ed)?|errors?(?: out)?|break|breaks|crash(?:es)?|dies?|hangs?|exits?|aborts?|stops|times out|gives?"
    r"|throws?|raises?|prints?|reports?|says|complains|(?:does not|doesn['’]t|will not|won['’]t) (?:work|run|exist)"
    r"|is (?:broken|blocked|not))\b"
)
_TELLS_ERROR = (
    rf"(?:\b{_FAILS}(?: \w+){{0,4}}? with(?: (?:the|an) (?:error|message))?:?|\b(?:fails|error|message):"
    r"|\b(?:gives|throws|raises|prints|reports|says|shows|sees?|gets?|hits?|the error)(?: you)?(?: an?)?)"
)
_SPAN = r"`([^`\n]+)`|“([^”\n]+)”|(?<!\w)\"([^\"\n]+)\"(?!\w)|(?<!\w)'((?:[^'\n]|'\w[^'\n]*')+)'(?!\w)"
_ARGUMENTS = r"(?: (?!(?:always|often|here|will|and|or|it|is|the|a|to|then)\b)[\w./=:@,+-]+){0,7}?"
_BARE_COMMAND = (
    rf"(?:^|(?<=[.;:] )|(?<=[Ii]f )|(?<=[Ww]hen )|(?<=[Rr]unning ))(?!it |this |running )"
    rf"([a-z.][\w./-]*{_ARGUMENTS})(?= {_FAILS})"
    rf"|(?<=\b[Uu]se |\b[Rr]un )(?!the |an? |it )([\w.][\w./=-]*{_ARGUMENTS})"
    r"(?= first\b| instead\b| before\b|\.?$|\. |[;,] )"
)
_BARE_ERROR = (
    rf"(?i){_TELLS_ERROR} (?![`“\"'])(.+?)"
    r"(?=\)?[.;](?: |$)|$| [—–(]| - |[,:]? (?:so|because|unless|when|if|until|since|use|run|here)\b)"
)
_BEFORE_ERROR = rf"(?i){_TELLS_ERROR}\s*$"
_BEFORE_FAILING = (
    r"(?i)\b(?:never|not|don['’]t|avoid|instead of|rather than|before)"
    r"(?: (?:run|use|call|running|using|you|plain|bare|an?|just))* $"
)
_AFTER_FAILING = rf"(?i) (?:(?!or |otherwise |and )\w+ ){{0,4}}{_FAILS}"
_BEFORE_FIX = (
    r"(?i)\b(?:use|run|try|prefer|pass|add|set|with|without|via|as in|after|unless|until|or|instead:|fix:)"
    r"(?: (?:it|as|with|you|have|run|running))* $"
)
_BEFORE_PREPARATION = r"(?i)\b(?:first|after|unless|until|without)\b[^.;]*$"
_AFTER_PREPARATION = r"(?i)[^.;]*\b(?:first|before(?:hand)?|once|again|retry)\b"
_PROGRAM = r"[\w.…][\w./=:+…-]*(?: |$)"
_EXCEPTION = r"\b[A-Z]\w+(?:Error|Exception)\b|\bE[A-Z]{4,}\b"
_WARNS = r"(?i)\b(?:not|never|n['’]t|instead|first|before|fails?|without|avoid)\b|不要|先"

_Role = Literal["failing", "error", "instead", "first", ""]


class Told(NamedTuple):
    command: str
    """The one that fails. Empty, like the others, where the text names none."""
    errors: list[str]
    instead: list[str]
    """Commands to use in its place, or flags and variables to add."""
    first: list[str]
    """Commands to run before it."""


def told_by(text: str) -> Told:
    text = " ".join(text[:_LONGEST].replace("**", "").split())
    text, bare_errors = _without_bare_errors(text)
    named: dict[_Role, list[str]] = {"failing": [], "error": [], "instead": [], "first": [], "": []}
    for before, span, after in _spans(_with_commands_marked(text)):
        named[_role(before, span, after)].append(span)
    return Told(next(iter(named["failing"]), ""), named["error"] + bare_errors, named["instead"], named["first"])


def may_quote_error(text: str) -> bool:
    """Much quicker than `told_by`, which finds no error where this is false."""
    return any(mark in text for mark in "`“\"'") or bool(compiled(_TELLS_ERROR).search(" ".join(text.lower().split())))


def covers(text: str, trap: Pattern) -> bool:
    """Whether the text quotes the trap's error, or warns of its command and names the fix."""
    if trap.error in text:
        return True
    if not trap.fix or trap.fix.partition(" ")[0].lower() not in text.lower():
        return False
    # A list of the project's commands names the fix too, but warns of nothing.
    return bool(compiled(_WARNS).search(text)) and terms_of(f"{trap.call} {trap.fix}") <= terms_of(text)


def _without_bare_errors(text: str) -> tuple[str, list[str]]:
    """An error without quotes round it may have some inside, which are then no spans of their own."""
    quoted = [found.span() for found in compiled(_SPAN).finditer(text)]
    errors = []
    for found in compiled(_BARE_ERROR).finditer(text):
        is_quoted = any(start < found.start() < end for start, end in quoted)
        if not is_quoted and "`" not in found[1] and "“" not in found[1] and _is_error(found[1]):
            errors.append(found[1])
    for error in errors:
        text = text.replace(error, "it")
    return text, errors


def _with_commands_marked(text: str) -> str:
    """A shell takes backticks for its own, so an entry that was typed into one often has none."""
    if "`" in text:
        return text
    quoted = [found.span() for found in compiled(_SPAN).finditer(text)]

    def marked(found: re.Match[str]) -> str:
        return found[0] if any(start < found.start() < end for start, end in quoted) else f"`{found[0]}`"

    return compiled(_BARE_COMMAND).sub(marked, text)


def _spans(text: str) -> Iterator[tuple[str, str, str]]:
    """Each quoted text, between the words that part it from its neighbours."""
    found = list(compiled(_SPAN).finditer(text))
    ends = [0, *(each.end() for each in found)]
    starts = [*(each.start() for each in found), len(text)]
    for number, each in enumerate(found):
        yield text[ends[number] : each.start()], each[0][1:-1].strip(), text[each.end() : starts[number + 1]]


def _role(before: str, span: str, after: str) -> _Role:
    if compiled(_BEFORE_ERROR).search(before):
        return "error"
    if re.search(r"(?i)\btool on $|advice works: $", before):
        return ""
    is_command = compiled(_PROGRAM).match(span) is not None
    if is_command and _names_failing(before, after):
        return "failing"
    if compiled(_BEFORE_FIX).search(before) or after.startswith((" instead", " first", " works")):
        return "first" if _comes_first(before, span, after) else "instead"
    if _is_error(span):
        return "error"
    return "instead" if is_command and " " in span else ""  # Taking it for a workaround only lets more through.


def _comes_first(before: str, span: str, after: str) -> bool:
    is_addition = span.startswith("-") or "=" in span.partition(" ")[0]
    return not is_addition and bool(
        compiled(_BEFORE_PREPARATION).search(before) or compiled(_AFTER_PREPARATION).match(after)
    )


def _names_failing(before: str, after: str) -> bool:
    is_condition = before.lower().endswith("without ")
    return not is_condition and bool(compiled(_BEFORE_FAILING).search(before) or compiled(_AFTER_FAILING).match(after))


def _is_error(text: str) -> bool:
    return bool(compiled(_EXCEPTION).search(text) or (" " in text and causes(text, failed=True)))
