"""Sentences that recur: which belong together, how the entry is worded, and whether it teaches anything."""

from collections import Counter
from collections.abc import Sequence
from statistics import fmean

from dream_tui.patterns import phrasing, wording
from dream_tui.patterns.groups import Description
from dream_tui.patterns.keywords import PROCESS, Weights, dot, is_talk, keywords, share_in, telling, unit
from dream_tui.patterns.said import Said
from dream_tui.patterns.wording import Mood

LIKENESS = 0.44
_BORNE_OUT = 0.55
_DAY = 86_400
_MOOD_MERIT = {Mood.REQUEST: 1.0, Mood.QUESTION: 0.8, Mood.UNKNOWN: 0.7, Mood.REMARK: 0.4}


def features(said: Said) -> Weights:
    words = keywords(said.text)
    says_something = len(words) > 1 or telling(words) or wording.holds_back(said.text)
    return wording.signed_keywords(said.text) if says_something else {}


def describe(sightings: Sequence[Said]) -> Description | None:
    """The entry for one sighting from each of several sessions, or None for talk and for mere shared words."""
    texts = [said.text for said in sightings]
    core = wording.shared_words(texts, 0.55)
    if is_talk(core) and not (core and wording.holds_back(texts[0])):
        return None
    shared = wording.shared_words(texts, 0.3)
    moods = Counter(map(wording.mood, texts))
    ranked = sorted(sightings, key=lambda said: -_clarity(said.text, shared, moods))
    clearest = ranked[0].text
    alike = [said for said in ranked if _bears_out(said.text, clearest)]
    if not _is_a_demand(clearest, len(alike)):
        return None
    general = phrasing.without_particulars(clearest, texts)
    text = phrasing.demand(general, is_the_task=fmean(said.opening for said in sightings) > 0.5)
    if not wording.stands_alone(clearest) or not wording.stands_alone(general):
        return Description(text, 0.0, ranked)
    merit = _MOOD_MERIT[wording.mood(clearest)] * _agreement(texts, clearest) * _lasting(sightings, core)
    merit *= emphasis(sightings) * _left_after_doubts(clearest, general, len(alike) / len(ranked))
    if _days(sightings) <= 2 and wording.has_particulars(general):
        merit /= 3  # The same file or ticket on the same day is one piece of work.
    return Description(text, merit, list(dict.fromkeys([*alike, *ranked])))


def _is_a_demand(clearest: str, sessions_alike: int) -> bool:
    """What only tells, and does not ask, is more often about the moment."""
    if wording.mood(clearest) is Mood.REMARK:
        return sessions_alike >= 3 and wording.stands_alone(clearest)
    return sessions_alike >= 2


def _left_after_doubts(clearest: str, general: str, share_alike: float) -> float:
    left = 0.5 if wording.is_inquiry(clearest) else 1.0
    if not wording.is_rule(clearest):
        left *= min(1.0, 0.3 + share_alike)
    # What was blanked out is often what the request was about.
    return left if general == clearest or wording.is_rule(clearest) else 0.6 * left


def emphasis(sightings: Sequence[Said]) -> float:
    """More for corrections, and less for a burst within a day or two, as when one feature takes several sessions."""
    return (1 + fmean(said.correction for said in sightings)) * min(1.0, 0.55 + 0.15 * _days(sightings))


def _days(sightings: Sequence[Said]) -> int:
    return len({said.time // _DAY for said in sightings})


def _bears_out(text: str, clearest: str) -> bool:
    """It asks for the same, and does not only share a word or tell of the same thing."""
    if wording.mood(text) is Mood.REMARK and wording.mood(clearest) is not Mood.REMARK:
        return False
    words, wanted = keywords(text), keywords(clearest)
    return share_in(wanted, words) >= _BORNE_OUT and dot(unit(wanted), unit(words)) >= LIKENESS


def _clarity(text: str, shared: Counter[str], moods: Counter[Mood]) -> float:
    clarity = wording.typicality(text, shared) * _MOOD_MERIT[wording.mood(text)]
    # What is mostly asked as a question must not become an order.
    clarity *= 1 + moods[wording.mood(text)] / moods.total()
    # A few more words, and above all a condition, tell the reader when it applies.
    clarity *= 1 + 0.05 * min(len(text.split()), 6)
    if wording.is_rule(text):
        clarity *= 1.2
    if wording.has_particulars(text) or wording.points(text):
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
