"""What a statement asserts, what it turns down, and where it applies."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from dream_tui.dreaming.offline.language import Language, data_file, fold, language_of, languages

_LONGEST = 1000
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"(?<![A-Za-z\d.,_])v?(\d+(?:[.,]\d+)*)")
_LITERAL = re.compile(
    r"`([^`]{1,80})`|(?<!\w)['\"“]([^'\"“”\s]{1,40})['\"”](?!\w)|(?<!\S)(_\w+|\w+_|[\w.~-]*/[\w./-]*\w/?)(?!\w)"
)
_TWO_WORDS = re.compile(r"\b(?=([a-z]{2,30} [a-z]{2,30})\b)", re.I)
_NAME = re.compile(r"(?<=[\w,] )[A-Z]\w+|(?<=[\u4e00-\u9fff]) ?[A-Za-z]\w+")

Thing = tuple[str, ...]
Facets = dict[str, frozenset[str]]


@dataclass(frozen=True)
class Claim:
    words: frozenset[str]
    asserted: frozenset[str]
    """The terms of the rule itself, without its reason and without what it turns down."""
    refused: tuple[Thing, ...]
    """What it says not to use, as in "not npm"."""
    abandoned: tuple[Thing, ...]
    """What it says is over, as in "npm is gone"."""
    numbers: frozenset[str]
    literals: frozenset[str]
    names: frozenset[str]
    qualifiers: dict[str, str]
    """The word right before each word, which tells an "upload timeout" from a "request timeout"."""
    scopes: Facets
    choices: Facets
    """Which of several well-known rivals it picks, such as npm or pnpm."""
    is_news: bool
    replaces: bool
    """It says that something is now otherwise, whereas news may also be one more rule."""

    @property
    def turned_down(self) -> frozenset[str]:
        return frozenset(term for thing in self.refused + self.abandoned for term in thing)


@lru_cache(maxsize=8192)
def claim(text: str) -> Claim:
    text = _DATE.sub(",", fold(text[:_LONGEST]))
    language = language_of(text)
    rule = language["explanation"].sub(" ", text)
    if language.has("news", rule):
        rule = language["untouched"].sub(" ", rule)
    abandoned, rest = _take(language, "abandonment", rule)
    refused, positive = _take(language, "refusal", rest)
    return Claim(
        words=frozenset(language.content(text)),
        asserted=frozenset(language.content(positive)),
        refused=refused,
        abandoned=abandoned,
        numbers=frozenset(number.replace(",", "") for number in _NUMBER.findall(positive)),
        literals=frozenset("".join(found) for found in _LITERAL.findall(positive)),
        names=frozenset(language.content(" ".join(_NAME.findall(positive)))),
        qualifiers=dict(_qualifiers(language, positive)),
        scopes=_facets(_scopes(), _LITERAL.sub("x", rule)),
        choices=_facets(_rivals(), positive),
        is_news=language.has("news", text),
        replaces=language.has("replacement", text),
    )


def _take(language: Language, cue: str, text: str) -> tuple[tuple[Thing, ...], str]:
    """The things that a cue's groups name, and the text without them."""
    named = (" ".join(filter(None, found.groups())) for found in language[cue].finditer(text))
    return tuple(filter(None, (tuple(language.content(each)) for each in named))), language[cue].sub(" , ", text)


def _qualifiers(language: Language, text: str) -> Iterator[tuple[str, str]]:
    for pair in _TWO_WORDS.findall(text):
        if len(both := language.content(pair.lower())) == 2:
            yield both[1], both[0]


def _facets(groups: dict[str, dict[str, re.Pattern[str]]], text: str) -> Facets:
    found = {
        group: frozenset(name for name in members if members[name].search(text)) for group, members in groups.items()
    }
    return {group: names for group, names in found.items() if names}


@cache
def _scopes() -> dict[str, dict[str, re.Pattern[str]]]:
    """Those of all languages together, since one memory may hold several."""
    english = languages()[0]
    return {
        group: {name: english.compile("\n".join(_scope(each, group, name) for each in languages())) for name in members}
        for group, members in english.data["scopes"].items()
    }


def _scope(language: Language, group: str, name: str) -> str:
    return str(language.data["scopes"].get(group, {}).get(name, ""))


@cache
def _rivals() -> dict[str, dict[str, re.Pattern[str]]]:
    rivals = data_file("software.toml")["rivals"]
    return {
        group: {name: languages()[0].compile(f"{name}(?:ql|db|ing)?") for name in names.split()}
        for group, names in rivals.items()
    }
