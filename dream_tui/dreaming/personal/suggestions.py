"""Which of a project's entries belong in personal memory. A suggestion changes nothing until the user moves the entry.

Suggestions lie beside the repository, so no review policy, batch, agent or teammate can act on one.
"""

from collections.abc import Iterable, Iterator

import msgspec

from dream_tui import storage
from dream_tui.dreaming.personal.elsewhere import recurrences
from dream_tui.dreaming.personal.precedence import is_known
from dream_tui.dreaming.personal.signs import holds_only_here, sounds_personal
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.memory import personal
from dream_tui.memory.change import Reason, because
from dream_tui.memory.entry import Entry
from dream_tui.memory.store import Memory
from dream_tui.workspace import Workspace

_FILE = "suggestions.toml"


class _Stored(msgspec.Struct):
    suggested: dict[str, Reason] = {}
    """By entry id."""
    declined: list[str] = []


def of(workspace: Workspace) -> dict[str, Reason]:
    """By entry id. The entry may be gone since."""
    return _load(workspace).suggested


def renew(memory: Memory) -> int:
    """At the end of a dream. Gives the number of new suggestions."""
    kept = set(_load(memory.workspace).declined)
    candidates = [each for each in memory.snapshot().entries.values() if _may_move(each) and each.id not in kept]
    found = dict(_suggested(memory, candidates)) if candidates else {}
    with memory.locked():
        stored = _load(memory.workspace)
        found = {key: reason for key, reason in found.items() if key not in stored.declined}
        if found != stored.suggested:
            storage.save_toml(memory.workspace.data / _FILE, _Stored(found, stored.declined))
    return len(found.keys() - stored.suggested.keys())


def decline(memory: Memory, entry_ids: Iterable[str]) -> None:
    """These entries are not suggested again."""
    with memory.locked():
        stored = _load(memory.workspace)
        kept = sorted({*stored.declined, *entry_ids})
        suggested = {key: reason for key, reason in stored.suggested.items() if key not in kept}
        storage.save_toml(memory.workspace.data / _FILE, _Stored(suggested, kept))


def reconsider(memory: Memory, entry_ids: Iterable[str]) -> None:
    """Undo `decline`."""
    with memory.locked():
        stored = _load(memory.workspace)
        stored.declined = sorted(set(stored.declined).difference(entry_ids))
        storage.save_toml(memory.workspace.data / _FILE, stored)
    renew(memory)


def _load(workspace: Workspace) -> _Stored:
    return storage.load_toml(workspace.data / _FILE, _Stored) or _Stored()


def _may_move(entry: Entry) -> bool:
    """Hand-written text takes its meaning from where it stands, and a proposal about other entries from those."""
    stands_alone = entry.origin in ("learned", "added") and not entry.proposal
    return stands_alone and not entry.author and entry.status in ("active", "pending")


def _suggested(memory: Memory, candidates: list[Entry]) -> Iterator[tuple[str, Reason]]:
    known = Neighbours(personal.beside(memory).active)
    candidates = [each for each in candidates if not is_known(each.text, known)]
    elsewhere = recurrences(memory, [each for each in candidates if not holds_only_here(each)])
    for entry in candidates:
        if entry.about == "person":
            yield entry.id, because("about_person")
        elif entry.id in elsewhere:
            yield entry.id, because("in_workspaces", workspaces=1 + len(elsewhere[entry.id]))
        elif not entry.about and sounds_personal(entry) and not holds_only_here(entry):
            yield entry.id, because("sounds_personal")
