"""What a statement asserts, what it turns down, and where it applies."""

import re
from dataclasses import dataclass
from functools import cache, lru_cache

from dream_tui.dreaming.offline.language import Language, data_file, fold, language_of, languages

_LONGEST = 1000
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"(?<![A-Za-z\d.,_])v?(\d+(?:[.,]\d+)*)")
_LITERAL = re.compile(
    r"`([^`]{1,80})`|(?<!\w)['\"“]([^'\"“”\s]{1,40})['\"”](?!\w)|(?<!\S)(_\w+|\w+_|[\w.~-]*/[\w./-]*\w/?)(?!\w)"
)

Facets = dict[str, frozenset[str]]


@dataclass(frozen=True)
class Claim:
    words: frozenset[str]
    asserted: frozenset[str]
    """The terms of the rule itself, without its reason and without what it turns down."""
    refused: tuple[frozenset[str], ...]
    """The terms of each thing that it turns down."""
    numbers: frozenset[str]
    literals: frozenset[str]
    scopes: Facets
    choices: Facets
    """Which of several well-known rivals it picks, such as npm or pnpm."""
    announces_change: bool


@lru_cache(maxsize=8192)
def claim(text: str) -> Claim:
    text = _DATE.sub(" ", fold(text[:_LONGEST]))
    language = language_of(text)
    rule = language["explanation"].sub(" ", text)
    refusals = list(language["refusal"].finditer(rule))
    refused = (frozenset(language.content(" ".join(filter(None, found.groups())))) for found in refusals)
    positive = language["refusal"].sub(" , ", rule)
    return Claim(
        words=frozenset(language.content(text)),
        asserted=frozenset(language.content(positive)),
        refused=tuple(filter(None, refused)),
        numbers=frozenset(number.replace(",", "") for number in _NUMBER.findall(positive)),
        literals=frozenset("".join(found) for found in _LITERAL.findall(positive)),
        scopes=_facets(_scopes(), _LITERAL.sub(" ", rule)),
        choices=_facets(_rivals(), positive),
        announces_change=language.has("news", text),
    )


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
    return {group: {name: languages()[0].compile(name) for name in names.split()} for group, names in rivals.items()}
