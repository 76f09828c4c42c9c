"""Sentences that recur: which belong together, how the entry is worded, and whether it teaches anything."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from dream_tui.patterns import wording
from dream_tui.patterns.groups import Description
from dream_tui.patterns.keywords import PROCESS, Weights, is_talk, keywords, share_in, telling
from dream_tui.patterns.said import Said
from dream_tui.patterns.wording import Frame, Mood

LIKENESS = 0.44
_DAY = 86_400
_MOOD_MERIT = {Mood.REQUEST: 1.0, Mood.QUESTION: 0.8, Mood.UNKNOWN: 0.7, Mood.REMARK: 0.4}


def features(said: Said) -> Weights:
    """What is forbidden has words of its own, so that "never push" does not count as "push"."""
    words = keywords(said.text)
    if wording.holds_back(said.text):
        return {f"-{word}": weight for word, weight in words.items()}
    return words if len(words) > 1 or telling(words) else {}


def describe(sightings: Sequence[Said]) -> Description | None:
    """The entry for one sighting from each of several sessions, or None for talk."""
    texts = [said.text for said in sightings]
    core = wording.shared_words(texts, 0.55)
    if is_talk(core) and not (core and wording.holds_back(texts[0])):
        return None
    shared = wording.shared_words(texts, 0.3)
    ranked = sorted(sightings, key=lambda said: -_clarity(said.text, shared))
    clearest = ranked[0].text
    text = wording.instruction(wording.without_particulars(clearest, texts))
    if not wording.stands_alone(clearest) or not wording.stands_alone(wording.unframed(text)):
        return Description(text, 0.0, ranked)
    if wording.mood(clearest) is Mood.REQUEST and not wording.is_rule(clearest):
        opens_sessions = fmean(said.opening for said in sightings) > 0.5
        text = wording.framed(Frame.TASK if opens_sessions else Frame.PART, text)
    merit = _MOOD_MERIT[wording.mood(clearest)] * _agreement(texts, clearest) * _lasting(sightings, core)
    if wording.is_inquiry(clearest):
        merit /= 2
    return Description(text, merit * emphasis(sightings), ranked)


def emphasis(sightings: Sequence[Said]) -> float:
    """More for corrections, and less for a burst within a day or two, as when one feature takes several sessions."""
    return (1 + fmean(said.correction for said in sightings)) * min(1.0, 0.55 + 0.15 * _days(sightings))


def _days(sightings: Sequence[Said]) -> int:
    return len({said.time // _DAY for said in sightings})


def _clarity(text: str, shared: Counter[str]) -> float:
    clarity = wording.typicality(text, shared) * _MOOD_MERIT[wording.mood(text)]
    # A few more words, and above all a condition, tell the reader when it applies.
    clarity *= 1 + 0.05 * min(len(text.split()), 6)
    if wording.is_rule(text):
        clarity *= 1.2
    if wording.has_particulars(text):
        clarity *= 0.85
    return clarity if wording.stands_alone(text) else clarity / 4


def _agreement(texts: Sequence[str], clearest: str) -> float:
    """How much of the chosen wording the others bear out. Texts that share only a topic get little."""
    words = keywords(clearest)
    others = list(texts)
    others.remove(clearest)
    return fmean(share_in(words, keywords(other)) for other in others)


def _lasting(sightings: Sequence[Said], core: Counter[str]) -> float:
    """Whether it is about how to work, and not about the task at hand."""
    signs = 0.15 + 0.06 * min(8, max(0, _days(sightings) - 2))
    if not PROCESS.isdisjoint(core):
        signs += 0.65
    signs += 0.6 * fmean(wording.is_rule(said.text) for said in sightings)
    signs += 0.2 * fmean(not said.opening for said in sightings)
    # Nobody types the same long sentence again by chance.
    signs += 0.1 * min(4, max(0, len(core) - 3))
    return signs
