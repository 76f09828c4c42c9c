"""Statements whose very words oppose each other. That is a reason to look, and never one to change a person's text."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import product

from dream_tui.dreaming.tidy.duplicates import Context, with_contexts
from dream_tui.dreaming.tidy.steps import quoted, step
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.terms import plain
from dream_tui.memory.tidy_step import TidyStep

_LONGEST = 200
_NEGATION = re.compile(r"\b(?:never|do not|don't|not|no longer)\s+|不要|禁止|不能")
_EMPHASIS = re.compile(r"\b(?:always|please|we|you|do|should|must)\s+|必须|总是")
_CLOSING_VALUE = re.compile(r"(?P<claim>\D+\b(?:is|are|on|to|at|uses?|port|version) )v?\d[\d.]*")
_NAME = r"([a-z][\w.+#-]*[\w+#])"
_ENDS = r"(?=$|[.,;!)]|\s+(?:for|to|in|as|here|install|add|run|test)\b)"
_PRESCRIBES = re.compile(rf"(?:^|[.;:,] )(?:always |we )?(?:use|run|prefer|(?:\w+ ){{1,3}}with) {_NAME}{_ENDS}")
_RULES_OUT = re.compile(
    rf"(?:\b(?:never|don't|do not|no longer) (?:use|run)|[,(] ?(?:and )?(?:not|never)|\binstead of|\brather than"
    rf"|\b(?:moved|switched|migrated) from) {_NAME}(?=$|[.,;!)]| (?:to|for|here|in this|because|since|any ?more)\b)"
)
_CONDITION = re.compile(
    r"\b(?:if|unless|except|only|when|in|on|under|inside)\b(?! th(?:is|e) (?:repo|project|codebase))"
)


def oppose(first: str, second: str) -> bool:
    return not set(_claims(first)).isdisjoint(_denials(second)) or _differ_in_value(first, second)


def in_memory(draft: Draft) -> Iterator[tuple[Entry, Entry]]:
    """Only within one context, since what holds for one service need not hold for the next."""
    claimed: dict[tuple[Context, str], list[Entry]] = defaultdict(list)
    denied: dict[tuple[Context, str], list[Entry]] = defaultdict(list)
    valued: dict[tuple[Context, str], list[Entry]] = defaultdict(list)
    for entry, context in with_contexts(draft):
        for claim in _affirmed(entry.text):
            claimed[context, claim].append(entry)
        for claim in _negated(entry.text):
            denied[context, claim].append(entry)
        if claim := _claim_with_value(entry.text):
            valued[context, claim].append(entry)
    for key in denied:
        yield from (pair for pair in product(claimed[key], denied[key][:1]) if pair[0] is not pair[1])
    # Three or more that differ in a value are a list.
    for first, *others in valued.values():
        if len(others) == 1 and _differ_in_value(first.text, others[0].text):
            yield first, others[0]


def replacements(draft: Draft) -> Iterator[TidyStep]:
    """Of two lessons that dream itself has learned, the one that was said later stands."""
    for pair in list(in_memory(draft)):
        older, newer = sorted(pair, key=lambda entry: entry.last_said)
        if not (older.protected or newer.protected) and older.evidence and older.last_said < newer.last_said:
            summary = f"Retire {quoted(older.text)} in favour of {quoted(newer.text)}"
            yield step("supersede", [newer, older], summary, because("contradicted"), keeps=newer.id)


def _claims(text: str) -> list[tuple[bool, str]]:
    return [*((True, claim) for claim in _affirmed(text)), *((False, claim) for claim in _negated(text))]


def _denials(text: str) -> list[tuple[bool, str]]:
    return [(not holds, claim) for holds, claim in _claims(text)]


def _affirmed(text: str) -> set[str]:
    words = _words(text)
    claims = set() if _CONDITION.search(words) else {f"use {name}" for name in _PRESCRIBES.findall(words)}
    return claims | {_EMPHASIS.sub("", words)} if words and not _NEGATION.search(words) else claims


def _negated(text: str) -> set[str]:
    words = _words(text)
    claims = set() if _CONDITION.search(words) else {f"use {name}" for name in _RULES_OUT.findall(words)}
    return claims | {_EMPHASIS.sub("", _NEGATION.sub("", words))} if len(_NEGATION.findall(words)) == 1 else claims


def _differ_in_value(first: str, second: str) -> bool:
    claim = _claim_with_value(first)
    return bool(claim) and claim == _claim_with_value(second) and _words(first) != _words(second)


def _claim_with_value(text: str) -> str:
    found = _CLOSING_VALUE.fullmatch(_words(text))
    return found["claim"] if found else ""


def _words(text: str) -> str:
    """In a paragraph, one sentence's "not" would be set against another's subject."""
    return plain(text) if len(text) <= _LONGEST else ""
