"""A demand or a routine with its evidence, and the choice among those that overlap."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from dream_tui.patterns.keywords import Weights, dot, keywords, share_in, unit
from dream_tui.patterns.phrasing import unframed
from dream_tui.patterns.said import Said
from dream_tui.patterns.wording import is_rule, signed_keywords

GroupKind = Literal["demand", "routine"]

LEAST_SESSIONS = 3
"""For a pattern. What plainly is a lesson can be worth proposing after two."""
WORTH_PROPOSING = 0.8
_LEAST_MERIT = 0.35
_SAME = 0.62
_AKIN = 0.42
_REWORDED = 0.65
_CONTAINED = 0.75


class Description(NamedTuple):
    text: str
    merit: float
    """How much it looks like a lesson, whatever the number of sessions. About 1 for a plain one."""
    sightings: list[Said]

    def score(self, sessions: int) -> float:
        """No number of sessions makes a lesson of what does not look like one."""
        score = self.merit * math.log2(sessions)
        return score if self.merit >= _LEAST_MERIT else WORTH_PROPOSING * score / (1 + score)


class Group(NamedTuple):
    kind: GroupKind
    id: int
    """Holds until the next sightings are added. To find a group later, use one of its sightings."""
    text: str
    score: float
    sessions: int
    times: int
    first: float
    last: float
    sightings: list[Said]
    """A few to cite, from different sessions, the clearest first."""

    @property
    def worth_proposing(self) -> bool:
        return self.score >= WORTH_PROPOSING


class _Gist(NamedTuple):
    """What two entries are compared by."""

    words: Weights
    is_rule: bool


def distinct(ranked: Sequence[Group]) -> Iterator[Group]:
    """Without those that repeat a better one, and without demands that are only a step of a routine."""
    routines = [group for group in ranked if group.kind == "routine"]
    kept: dict[GroupKind, list[str]] = {"demand": [], "routine": []}
    for group in ranked:
        if any(says_the_same(group.text, better) for better in kept[group.kind]):
            continue
        if group.kind == "routine" or not any(_is_step(group, routine) for routine in routines):
            kept[group.kind].append(group.text)
            yield group


def says_the_same(text: str, other: str) -> bool:
    """Whether an entry with `text` would add little to the entry `other`."""
    gist, other_gist = _gist(text), _gist(other)
    if gist.words.keys().isdisjoint(other_gist.words):
        return False
    likeness = dot(gist.words, other_gist.words)
    return likeness >= _SAME or (likeness >= _AKIN and share_in(gist.words, other_gist.words) >= _REWORDED)


@lru_cache(maxsize=2048)
def _gist(text: str) -> _Gist:
    own_words = unframed(text)
    return _Gist(unit(signed_keywords(own_words)), is_rule(own_words))


def _is_step(demand: Group, routine: Group) -> bool:
    is_often_said_elsewhere = demand.sessions >= max(2 * routine.sessions, routine.sessions + LEAST_SESSIONS)
    if is_often_said_elsewhere or (demand.worth_proposing and not routine.worth_proposing):
        return False
    gist = _gist(demand.text)
    if share_in(keywords(unframed(demand.text)), keywords(routine.text)) < _CONTAINED:
        return False
    return not gist.is_rule or says_the_same(demand.text, routine.text)
