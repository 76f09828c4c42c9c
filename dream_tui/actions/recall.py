"""Recall as the prompt hook does it, with the reason for each entry that is held back."""

from typing import Any, NamedTuple

from dream_tui import errors, paths, settings
from dream_tui.actions import preparing, switches
from dream_tui.actions.access import Access
from dream_tui.actions.views import EntryView, view_of
from dream_tui.delivery import prepared
from dream_tui.delivery.hooks import context, messages, personal, task_recall
from dream_tui.errors import DreamError
from dream_tui.memory import excerpts
from dream_tui.memory import recall as ranking
from dream_tui.memory.entry import Entry
from dream_tui.memory.excerpts import Excerpt
from dream_tui.memory.markdown.placement import topic_of
from dream_tui.memory.recall import MOST_ENTRIES as MOST_ENTRIES
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.terms import stems
from dream_tui.text import one_line


class Recalled(NamedTuple):
    entry: EntryView
    """The entry of the passage that fits best. It has no id where the passage is code alone."""
    text: str
    """The whole passage, under its headings."""
    score: float
    shared: list[str]
    held: str
    """Why it would not be delivered. Empty if it would."""
    is_personal: bool = False


def recall(access: Access, query: str, limit: int = MOST_ENTRIES, session: str = "") -> list[Recalled]:
    """The passages that fit, best first. It does not ask whether `use_memory` is on."""
    search = Search(access, access.caught_up(), query, _given(session), limit)
    return [search.recalled(match) for match in search.matches if not match.held]


def explain(access: Access, query: str, limit: int = MOST_ENTRIES, session: str = "") -> list[Recalled]:
    """All that shares a word with the query, entries of any status included, as a hook would treat it."""
    snapshot = access.caught_up()
    search = Search(access, snapshot, query, _given(session), limit)
    found = list(map(search.recalled, search.matches))
    if not (use := switches.position(access.workspace, "use", session)).on:
        found = [each._replace(held=f"using memory is switched off ({use.level})") for each in found]
    others = [view_of(entry, access.mask) for entry in snapshot.entries.values() if entry.status != "active"]
    table = ranking.invert(ranking.words(f"{entry.text} {entry.topic}") for entry in others)
    for match in ranking.rank(query, table):
        entry = others[match.position]
        found.append(Recalled(entry, entry.text, match.score, match.shared, f"it is {entry.status}"))
    return found


def personal_in_use(access: Access) -> Snapshot | None:
    """The personal memory, if it has any entries for agents. A fault in it does not stop the project's."""
    own = access.personal
    try:
        if own is not access and own.workspace.has_memory and _is_switched_on(own):
            return own.caught_up()
    except (DreamError, OSError) as error:
        access.notify(f"Personal memory is left out. {errors.explain(error)}")
    return None


def _is_switched_on(own: Access) -> bool:
    return bool(settings.stored(own.workspace).get("use_memory", True))


class Search:
    """One prompt against the project's memory and the personal one, for a session that has what `known` marks."""

    def __init__(self, access: Access, snapshot: Snapshot, query: str, known: set[int], limit: int) -> None:
        self._mask = access.mask
        self._passages: list[tuple[Snapshot, Excerpt, bool]] = []
        own = personal_in_use(access)
        self._columns = self._columns_of(access, snapshot)
        if own:
            self._columns["withheld"] = preparing.withheld(access.for_reading, snapshot)
            self._columns = personal.joined_passages(self._columns, self._columns_of(access.personal, own))
        self.matches = list(task_recall.matches(query, self._columns, known, limit))

    def _columns_of(self, access: Access, snapshot: Snapshot) -> dict[str, Any]:
        passages = excerpts.of_all(snapshot.placed.documents)
        self._passages += [(snapshot, passage, access.workspace.is_personal) for passage in passages]
        return prepared.for_recall(access.for_reading, snapshot, passages)

    @property
    def message(self) -> str:
        """What the prompt hook would say."""
        return messages.for_task(task_recall.chosen(self.matches, self._columns))

    def recalled(self, match: ranking.Match) -> Recalled:
        snapshot, passage, is_personal = self._passages[match.position]
        entry = view_of(_best_entry(snapshot, passage, set(match.shared)), self._mask)
        is_one_entry = [passage.text] == [snapshot.entries[key].text for key in passage.entry_ids]
        text = entry.text if is_one_entry else self._mask(passage.text)
        whole = messages.whole(self._mask(one_line(passage.heading)), text)
        return Recalled(entry, whole, match.score, match.shared, match.held, is_personal)


def _best_entry(snapshot: Snapshot, passage: Excerpt, shared: set[str]) -> Entry:
    entries = [snapshot.entries[key] for key in passage.entry_ids]
    # The lead-in of a long list is only a heading here.
    entries = [entry for entry in entries if one_line(entry.text) not in passage.headings] or entries
    if not entries:
        return Entry("", passage.text, topic=topic_of(passage.path), origin="hand")
    return max(entries, key=lambda entry: len(shared.intersection(stems(entry.text))))


def _given(session: str) -> set[int]:
    return context.given(str(paths.data_dir()), session) or set()
