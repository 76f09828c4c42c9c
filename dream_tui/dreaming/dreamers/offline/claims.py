"""What a statement asserts, what it turns down, and where it applies."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, lru_cache

from dream_tui.dreaming.dreamers.offline.language import Language, data_file, fold, language_of, languages, pattern

_LONGEST = 1000
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_NUMBER = re.compile(r"(?<![A-Za-z\d.,_])v?(\d+(?:[.,]\d+)*)")
_LITERAL = re.compile(
    r"`([^`]{1,80})`|(?<!\w)['\"“]([^'\"“”\s]{1,40})['\"”](?!\w)|(?<!\S)([\w.~-]*/[\w./-]*\w/?)(?!\w)"
)
_CLAUSE_END = re.compile(r"[,;.]\s|[，；。]| so ")
_TWO_WORDS = re.compile(r"\b(?=([a-z]{2,30} [a-z]{2,30})\b)", re.I)
_NAME = re.compile(r"(?<= is )[\w-]+(?=\.?$)|(?<=[\w,] )[A-Z]\w+|(?<=[\u4e00-\u9fff]) ?[A-Za-z]\w+")

Thing = tuple[str, ...]
Member = tuple[str, str]
Facets = dict[str, frozenset[str]]


@dataclass(frozen=True)
class Claim:
    words: frozenset[str]
    asserted: frozenset[str]
    """The terms of the rule itself, without its reason and without what it turns down."""
    subject: frozenset[str]
    """The terms of what is said to have changed."""
    recalled: frozenset[str]
    """The terms that stand only beside the news, as "conda" does in "we are on pixi now, conda took ages"."""
    parts: tuple[frozenset[str], ...]
    """The terms on each side of an "and"."""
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
    text = re.sub(data_file("software.toml")["optional_endings"], "", text, flags=re.I)
    language = language_of(text)
    rule = language["explanation"].sub(" ", text)
    if language.has("news", rule):
        rule = language["untouched"].sub(" ", rule)
    abandoned, rest = _take(language, "abandonment", rule)
    refused, positive = _take(language, "refusal", rest)
    return Claim(
        words=frozenset(language.content(text)),
        asserted=frozenset(language.content(positive)),
        subject=frozenset(term for thing in _take(language, "subject", positive)[0][:1] for term in thing),
        recalled=_recalled(language, rule),
        parts=tuple(frozenset(language.content(part)) for part in language["conjunction"].split(positive)),
        refused=refused,
        abandoned=abandoned,
        numbers=frozenset(number.replace(",", "") for number in _NUMBER.findall(positive)),
        literals=frozenset("".join(found) for found in _LITERAL.findall(positive)),
        names=frozenset(language.content(" ".join(_NAME.findall(positive)))),
        qualifiers=dict(_qualifiers(language, positive)),
        scopes=_facets(*_scopes(), _LITERAL.sub("x", rule)),
        choices=_facets(*_rivals(), positive),
        is_news=language.has("news", text),
        replaces=language.has("replacement", text),
    )


def _take(language: Language, cue: str, text: str) -> tuple[tuple[Thing, ...], str]:
    """The things that a cue's groups name, and the text without them."""
    named = (" ".join(filter(None, found.groups())) for found in language[cue].finditer(text))
    return tuple(filter(None, (tuple(language.content(each)) for each in named))), language[cue].sub(" , ", text)


def _recalled(language: Language, text: str) -> frozenset[str]:
    clauses = _CLAUSE_END.split(text)
    news = " ".join(clause for clause in clauses if language.has("replacement", clause))
    return frozenset(language.content(text) if news else ()).difference(language.content(news))


def _qualifiers(language: Language, text: str) -> Iterator[tuple[str, str]]:
    for pair in _TWO_WORDS.findall(text):
        if len(both := language.content(pair)) == 2:
            yield both[1], both[0]


def _facets(members: re.Pattern[str], names: list[Member], text: str) -> Facets:
    facets: Facets = {}
    for found in members.finditer(text):
        group, name = names[(found.lastindex or 1) - 1]
        facets[group] = facets.get(group, frozenset()) | {name}
    return facets


def _one_pattern(spellings: dict[Member, str]) -> tuple[re.Pattern[str], list[Member]]:
    """A numbered group for each member, so that one pass finds them all."""
    return pattern(f"({spelling})" for spelling in spellings.values()), list(spellings)


@cache
def _scopes() -> tuple[re.Pattern[str], list[Member]]:
    """Those of all languages together, since one memory may hold several."""
    spellings: dict[Member, list[str]] = defaultdict(list)
    for language in languages():
        for group, members in language.data["scopes"].items():
            for name, spelling in members.items():
                spellings[group, name].append(spelling)
    return _one_pattern({member: "|".join(each) for member, each in spellings.items()})


@cache
def _rivals() -> tuple[re.Pattern[str], list[Member]]:
    members = [(group, name) for group, names in data_file("software.toml")["rivals"].items() for name in names.split()]
    return _one_pattern({member: re.sub("[_-]|(?=[Cc]ase)", ".?", member[1]) + "(?:ing)?" for member in members})
