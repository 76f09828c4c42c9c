"""Where personal memory and a project's repeat or contradict each other. The project's entry wins."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.offline.claims import claim
from dream_tui.dreaming.dreamers.offline.language import data_file
from dream_tui.dreaming.tidy.opposites import oppose
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.memory.entry import Entry
from dream_tui.memory.terms import plain
from dream_tui.patterns.groups import says_the_same

_NEAREST = 8


class GivingWay(NamedTuple):
    entry: Entry
    winner: Entry
    is_same: bool


def giving_way(personal: Iterable[Entry], of_project: Iterable[Entry]) -> Iterator[GivingWay]:
    """Only where the words show it. For the rest, agents are told that the project's notes win."""
    neighbours = Neighbours(entry for entry in of_project if not entry.expiry)
    for entry in personal:
        for other in neighbours.nearest(_with_rivals(entry.text), _NEAREST):
            is_same = plain(other.text) == plain(entry.text)
            if is_same or disagree(other, entry):
                yield GivingWay(entry, other, is_same)
                break


def is_known(text: str, personal: Neighbours) -> bool:
    """Whether a project's entry with this text would add nothing to personal memory."""
    lesson = Entry("", text)
    agreeing = [entry for entry in personal.nearest(text, _NEAREST) if not disagree(lesson, entry)]
    if offline.judge(text, agreeing).relation == "reinforce":
        return True
    return any(says_the_same(text, entry.text) and says_the_same(entry.text, text) for entry in agreeing)


def _with_rivals(text: str) -> str:
    """A rule for npm contradicts one for pnpm, although they may have no word in common."""
    rivals = data_file("software.toml")["rivals"]
    return " ".join([text, *(rivals[group] for group in claim(text).choices)])


def disagree(winner: Entry, entry: Entry) -> bool:
    return oppose(winner.text, entry.text) or offline.judge(winner.text, [entry]).relation in ("supersede", "dispute")
