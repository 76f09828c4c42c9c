"""Recall as the prompt hook does it, with the reason for each entry that is held back."""

from typing import NamedTuple

from dream_tui import paths
from dream_tui.actions import switches
from dream_tui.actions.access import Access
from dream_tui.actions.views import EntryView, view_of
from dream_tui.delivery import prepared
from dream_tui.delivery.hooks import context, task_recall
from dream_tui.memory import recall as ranking
from dream_tui.memory.entry import Entry
from dream_tui.memory.recall import MOST_ENTRIES as MOST_ENTRIES


class Recalled(NamedTuple):
    entry: EntryView
    score: float
    shared: list[str]
    held: str
    """Why it would not be delivered. Empty if it would."""


def recall(access: Access, query: str, limit: int = MOST_ENTRIES, session: str = "") -> list[Recalled]:
    """The active entries that fit, best first. It does not ask whether `use_memory` is on."""
    return [each for each in _active(access, access.caught_up().active, query, limit, session) if not each.held]


def explain(access: Access, query: str, limit: int = MOST_ENTRIES, session: str = "") -> list[Recalled]:
    """Every entry that shares a word with the query, of any status, as a hook would treat it."""
    snapshot = access.caught_up()
    found = _active(access, snapshot.active, query, limit, session)
    if not (use := switches.position(access.workspace, "use", session)).on:
        found = [each._replace(held=f"using memory is switched off ({use.level})") for each in found]
    others = [view_of(entry, access.mask) for entry in snapshot.entries.values() if entry.status != "active"]
    for match in ranking.rank(query, ranking.invert(ranking.words(entry.text, entry.topic) for entry in others)):
        entry = others[match.position]
        found.append(Recalled(entry, match.score, match.shared, f"it is {entry.status}"))
    return found


def _active(access: Access, active: list[Entry], query: str, limit: int, session: str) -> list[Recalled]:
    columns = prepared.entries(access.for_reading, active)
    texts, known = columns["texts"], context.given(str(paths.data_dir()), session) or set()
    return [
        Recalled(view_of(active[match.position], access.mask), match.score, match.shared, match.held)
        for match in task_recall.matches(query, texts, columns["index"], columns["expiries"], known, limit)
    ]
