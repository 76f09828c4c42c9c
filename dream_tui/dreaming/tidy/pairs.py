"""Duplicates and contradictions among the entries that are already there."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from dream_tui.dreaming.dreamers.findings import Rulings, Verdict
from dream_tui.dreaming.tidy.dates import written_days
from dream_tui.dreaming.tidy.steps import quoted, step
from dream_tui.memory.change import Relation, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import INDEX_TOPIC, Entry
from dream_tui.memory.terms import terms
from dream_tui.memory.tidy_step import TidyStep

Judge = Callable[[str, Sequence[Entry]], Verdict]
"""How a newer text stands to older entries."""
_COMMON = 25
"""A word that more entries have is no reason to compare them."""
_NEIGHBOURS = 3
_LEAST_OVERLAP = 0.25
_LONGEST, _ONE_STATEMENT = 1000, 160
_LABELLED = re.compile(r"\W*(?:why|how to apply|source)\W{0,2}:", re.I)


class Pair(NamedTuple):
    likeness: float
    older: Entry
    newer: Entry
    dated: bool
    """It is known which came first."""


def similar(draft: Draft) -> list[Pair]:
    """The most alike first. An index of the rarer words keeps this linear."""
    entries = [entry for entry in draft.entries.values() if _stands_alone(entry)]
    words = [_words(entry.text) for entry in entries]
    holders: dict[object, list[int]] = defaultdict(list)
    for number, own in enumerate(words):
        for key in (*own, own):
            holders[key].append(number)
    found: dict[tuple[int, int], float] = {}
    for number, own in enumerate(words):
        shared: Counter[int] = Counter()
        for word in own:
            if 1 < len(holders[word]) <= _COMMON:
                shared.update(holders[word])
        closest = sorted(shared, key=lambda other: (-shared[other], other))[: _NEIGHBOURS + 1]
        for other in {*closest, holders[own][0]} - {number}:
            common = len(own & words[other])
            if common >= _LEAST_OVERLAP * min(len(own), len(words[other])):
                found[min(number, other), max(number, other)] = common / len(own | words[other])
    days = written_days(draft) if found else {}
    pairs = (_in_order(likeness, entries[a], entries[b], days) for (a, b), likeness in sorted(found.items()))
    return sorted(pairs, key=lambda pair: -pair.likeness)


def settlement(pair: Pair, judge: Judge, rulings: Rulings) -> TidyStep | None:
    _, older, newer, dated = pair
    ruling = rulings.get((older.id, newer.id))
    relation = ruling or _by_rules(pair, judge)
    if relation in ("reinforce", "revise"):
        kept, dropped = sorted((older, newer), key=_worth_keeping)
        says_no_more = _words(dropped.text) <= _words(kept.text)
        if not (says_no_more or ruling == "reinforce"):
            return None
        summary = f"Merge {quoted(dropped.text)} into {quoted(kept.text)}"
        return step("retire", [kept, dropped], summary, because("duplicate"), keeps=kept.id)
    if relation == "supersede" and dated:
        summary = f"Retire {quoted(older.text)} in favour of {quoted(newer.text)}"
        return step("supersede", [newer, older], summary, because("contradicted"), keeps=newer.id)
    if relation in ("supersede", "dispute"):
        summary = f"Withhold {quoted(older.text)} and {quoted(newer.text)} until you choose"
        return step("dispute", [older, newer], summary, because("contradiction"))
    return None


def settlements(draft: Draft, judge: Judge, rulings: Rulings) -> Iterator[TidyStep]:
    return filter(None, (settlement(pair, judge, rulings) for pair in similar(draft)))


def _by_rules(pair: Pair, judge: Judge) -> Relation:
    relation = judge(pair.newer.text, [pair.older]).relation
    if relation == "add" and not pair.dated:
        relation = judge(pair.older.text, [pair.newer]).relation
    # Rules read one statement. In a paragraph they would set one sentence's "not" against another's subject.
    is_prose = max(len(pair.older.text), len(pair.newer.text)) > _ONE_STATEMENT
    said_together = {each.turn for each in pair.older.evidence} & {each.turn for each in pair.newer.evidence}
    return "add" if (is_prose or said_together) and relation in ("supersede", "dispute") else relation


def _stands_alone(entry: Entry) -> bool:
    """A lead-in, a one-word item or a note's "Why" means something only where it stands."""
    if entry.status != "active" or len(entry.text) > _LONGEST or not _words(entry.text):
        return False
    is_fragment = entry.text.rstrip("* ").endswith((":", "：")) or _LABELLED.match(entry.text)
    return entry.origin != "hand" or not (is_fragment or (entry.text.isascii() and " " not in entry.text))


def _in_order(likeness: float, first: Entry, second: Entry, days: Mapping[str, date]) -> Pair:
    a, b = _said(first, days), _said(second, days)
    dated = bool(a and b) and not (a.startswith(b) or b.startswith(a))
    return Pair(likeness, second, first, dated) if dated and b < a else Pair(likeness, first, second, dated)


def _said(entry: Entry, days: Mapping[str, date]) -> str:
    """As an ISO time, or only a day. Empty if nobody knows."""
    times = [each.time for each in entry.evidence]
    if entry.origin == "added":
        times.append(entry.confirmed or entry.created)
    return max(times, default="") or str(days.get(entry.id, ""))


def _worth_keeping(entry: Entry) -> tuple[object, ...]:
    return (-len(_words(entry.text)), not entry.pinned, not entry.protected, entry.topic != INDEX_TOPIC)


@lru_cache(maxsize=20_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(terms(text))
