"""Requests of several steps that recur, and the steps that belong to them."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from dream_tui.patterns import phrasing, wording
from dream_tui.patterns.demands import emphasis
from dream_tui.patterns.groups import LEAST_SESSIONS, Description
from dream_tui.patterns.keywords import PROCESS, Weights, is_talk, keywords, share_in, unit
from dream_tui.patterns.said import Said
from dream_tui.patterns.wording import Mood

LIKENESS = 0.5
_FIRST_STEP = 1.5
_MOST_STEPS = 12


def steps(turn: Sequence[Said]) -> list[Said]:
    """Those sightings of a turn that ask for something, if there are several."""
    asked = [said for said in turn if wording.mood(said.text) is not Mood.REMARK]
    return asked if len(asked) > 1 else []


def features(turn_steps: Sequence[Said]) -> Weights:
    """A step counts the same however many words it has. The first counts more, since it names the goal."""
    weights: dict[str, float] = {}
    for place, said in enumerate(turn_steps):
        importance = _FIRST_STEP if place == 0 else 1.0
        for word, weight in unit(keywords(said.text)).items():
            weights[word] = max(weight * importance, weights.get(word, 0.0))
    return weights


def describe(turns: Sequence[Sequence[Said]]) -> Description | None:
    """The entry for the steps of one turn from each of several sessions, or None if they share too little."""
    texts = [" ".join(said.text for said in turn) for turn in turns]
    shared = wording.shared_words(texts, 0.45)
    recurring = [_recurring_steps(turn, shared) for turn in turns]
    ranked = sorted((each for each in recurring if len(each) > 1), key=lambda each: -_clarity(each, shared))
    if len(ranked) < 2 or is_talk(shared):
        return None
    lines = [phrasing.without_particulars(said.text, texts) for said in ranked[0]]
    has_goal = fmean(each[:1] == [turn[0]] for each, turn in zip(recurring, turns, strict=True)) > 0.5
    sightings = [max(each, key=lambda said: len(said.text)) for each in ranked]
    merit = _merit(lines, texts, shared) * emphasis(sightings)
    may_be_chance = len(ranked) < LEAST_SESSIONS
    return Description(phrasing.routine(lines, has_goal), 0.0 if may_be_chance else merit, sightings)


def _merit(lines: Sequence[str], texts: Sequence[str], shared: Counter[str]) -> float:
    """More for many steps, for steps about process, and for turns that keep to them."""
    if len(shared) < 4 and not any(map(wording.stands_alone, lines)):
        return 0.0
    words = keywords(" ".join(lines))
    agreement = fmean(share_in(words, keywords(text)) for text in texts)
    signs = 0.4 + 0.1 * min(4, len(lines))
    if not PROCESS.isdisjoint(shared):
        signs += 0.6
    return agreement * signs


def _recurring_steps(turn: Sequence[Said], shared: Counter[str]) -> list[Said]:
    found: dict[frozenset[str], Said] = {}
    for said in turn:
        words = keywords(said.text)
        if share_in(words, shared) >= 0.6:
            found.setdefault(frozenset(words), said)
    return list(found.values())[:_MOST_STEPS]


def _clarity(turn_steps: Sequence[Said], shared: Counter[str]) -> float:
    return wording.typicality(" ".join(said.text for said in turn_steps), shared)
