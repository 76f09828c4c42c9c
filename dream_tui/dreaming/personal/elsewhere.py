"""The other workspaces in which a project's lessons also come up: in memory, as a pattern or as a stored proposal."""

import re
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress

from dream_tui import settings
from dream_tui.dreaming.personal.precedence import disagree
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.errors import DreamError
from dream_tui.memory.entry import Entry
from dream_tui.memory.store import Memory
from dream_tui.memory.terms import plain
from dream_tui.patterns import store, trap_text
from dream_tui.patterns.coverage import Coverage
from dream_tui.patterns.groups import says_the_same
from dream_tui.workspace import Workspace

_NEAREST = 5
_CODE = re.compile(r"`([^`]+)`")


def recurrences(own: Memory, candidates: list[Entry]) -> dict[str, set[Workspace]]:
    """By entry id."""
    found = defaultdict(set)
    neighbours, ids = Neighbours(candidates), {entry.id for entry in candidates}
    others = [each for each in Workspace.stored() if each != own.workspace] if candidates else []
    for workspace in others:
        with suppress(DreamError, OSError):  # One broken workspace must not stop another's dream.
            other = Memory(workspace, settings.load(workspace), notify=own.notify)
            for text in _lessons_of(other, ids):
                for candidate in neighbours.nearest(text, _NEAREST):
                    if _are_alike(Entry("", text), candidate):
                        found[candidate.id].add(workspace)
    return found


def _lessons_of(other: Memory, own_ids: Collection[str]) -> list[str]:
    if other.settings.excluded or not other.settings.contribute:
        return []
    entries = other.snapshots.head().entries
    if not entries.keys().isdisjoint(own_ids):  # Two clones that share a remote are one project.
        return []
    remembered = [entry.text for entry in entries.values() if entry.is_live and not entry.author]
    return remembered + _sighted_in(other)


def _sighted_in(other: Memory) -> list[str]:
    """As last counted, and without what the user has turned down there."""
    if not (other.workspace.data / store.FILE).exists():
        return []
    graveyard = other.graveyard()
    with store.opened(other.workspace, other.notify) as counted:
        coverage = Coverage(counted, (), graveyard, "")
        patterns = [each.text for each in (*counted.patterns(), *counted.proposals()) if not coverage.was_undone(each)]
        once = [*(each.entry for each in counted.stored()), *counted.notes()]
    return [*dict.fromkeys(patterns), *(each.text for each in once if graveyard.undone_at(each.text) is None)]


def _are_alike(one: Entry, other: Entry) -> bool:
    if plain(one.text) == plain(other.text):
        return True
    if not (says_the_same(one.text, other.text) and says_the_same(other.text, one.text)):
        return False
    return _name_the_same(one.text, other.text) and not disagree(one, other)


def _name_the_same(one: str, other: str) -> bool:
    """Entries about commands share many words, whichever commands and errors they name."""
    errors, other_errors = (" ".join(trap_text.told_by(text).errors) for text in (one, other))
    if errors and other_errors:
        return says_the_same(errors, other_errors)
    return all(code in other for code in _CODE.findall(one)) and all(code in one for code in _CODE.findall(other))
