"""Which entries bear on a prompt. Hooks import this, so it uses only the standard library."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

from dream_tui.memory.terms import terms

MOST_ENTRIES = 3
MOST_CHARACTERS = 3000
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75
_PROMPT_READ = 20_000
_LONG_PROMPT = 40
_SHARE_OF_BEST = 0.3
_EVERYDAY_WEIGHT = 0.34
_EVERYDAY = frozenset(
    terms(
        """add another anything ask back bad best better between big both call change check code come continue create
        day did different done down each else end even ever every everything explain few file find fine first fix
        general get give go goes going good got great hello help hi keep know last less like little long look made make
        many may mean might more most much need new next nothing off ok okay old other out over own part people please
        prefer problem project put question really remember right run running same say see set short show since small
        something start still such sure take tell thank thing think through time today try two under until up update
        user very want way well whether within without work write yes yet
        代码 文件 项目 问题 修改 添加 需要 现在 今天 如何 继续 进行 时候 用户 运行 谢谢"""
    )
)
_PARTICLES = frozenset("的了是在我你他请把和与就都也这那个不要用一吗呢吧给")


class Match:
    """An entry that shares words with the prompt."""

    __slots__ = ("held", "position", "score", "shared")

    def __init__(self, position: int, score: float, shared: set[str]) -> None:
        self.position, self.score, self.shared = position, score, shared
        self.held = ""
        """Why it is not delivered."""


def words(text: str, topic: str = "") -> str:
    """An entry in the form that `rank` reads."""
    return " ".join(terms(f"{text} {topic}"))


def rank(prompt: str, documents: Sequence[str]) -> Iterator[Match]:
    """By BM25, best first. Those that share too little with the prompt are held."""
    if len(prompt) > _PROMPT_READ:  # What is asked stands before or after a long paste.
        prompt = f"{prompt[: _PROMPT_READ // 2]} {prompt[-_PROMPT_READ // 2 :]}"
    asked = set(terms(prompt))
    found = [(position, each) for position, each in enumerate(map(str.split, documents)) if not asked.isdisjoint(each)]
    if not found:
        return
    frequency = Counter(term for _, each in found for term in asked.intersection(each))
    weight = {term: _weight(term) for term in asked}
    rarity = {term: weight[term] * math.log((len(documents) + 1) / (n + 0.5)) for term, n in frequency.items()}
    usual_length = sum(map(len, documents)) / len(documents)
    scored = []
    for position, each in found:
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(documents[position]) / usual_length)
        score = 0.0
        for term in asked.intersection(each):
            times = each.count(term)
            score += rarity[term] * times * (_SATURATION + 1) / (times + damping)
        scored.append((-round(score, 9), position, each))
    scored.sort()
    best = 0.0
    for negated, position, each in scored:
        match = Match(position, -negated, asked.intersection(each))
        # One telling word is enough, but a long prompt shares one with nearly anything.
        if sum(weight[term] for term in match.shared) < (2 if len(asked) > _LONG_PROMPT else 1):
            match.held = "it shares too few telling words with the prompt"
        elif match.score < best * _SHARE_OF_BEST:
            match.held = "it fits far less well than the best entry"
        else:
            best = best or match.score
        yield match


def choose(
    matches: Iterator[Match], size: Callable[[int], int], objection: Callable[[int], str], most: int, room: int
) -> Iterator[Match]:
    """The matches again, now also held where there is an objection to the entry or no room for it."""
    taken = 0
    for match in matches:
        match.held = objection(match.position) or match.held
        if not match.held and taken == most:
            match.held = f"{most} entries fit better" if most > 1 else "another entry fits better"
        elif not match.held and size(match.position) > room:
            match.held = f"it does not fit in {MOST_CHARACTERS:,} characters"
        elif not match.held:
            taken, room = taken + 1, room - size(match.position)
        yield match


def _weight(term: str) -> float:
    everyday = term in _EVERYDAY or len(term) == 1 or term.isdigit() or not _PARTICLES.isdisjoint(term)
    return _EVERYDAY_WEIGHT if everyday else 1.0
