"""Make one commit of the user's own changes, on top of what a team shares."""

from collections.abc import Collection

from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, Tombstone
from dream_tui.memory.git import message
from dream_tui.memory.git.repository import FETCHED, Files, tree_with
from dream_tui.memory.markdown import index
from dream_tui.memory.purge import purges
from dream_tui.memory.purge.redaction import Redaction
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.memory.sync.entry_merge import STANDING
from dream_tui.memory.sync.own_changes import FIELDS, OwnChanges, with_fields

_CLASHES = ("both_changed", "both_replaced", "undone_elsewhere")


def commit(memory: Memory, shared: Snapshot, changes: OwnChanges, kept: Collection[Tombstone]) -> str:
    """Gives the shared tip itself if there is nothing to send. What the purges in `kept` took is left out."""
    assert shared.commit
    mine, draft = memory.snapshots.head(), Draft(shared)
    _add_clashes(changes, mine, shared)
    _add_purges(changes, mine, shared)
    changes.do_to(draft, {key: _outcome(key, names, mine, shared) for key, names in changes.fields.items()})
    redaction = Redaction(kept, shared.tombstones.values(), memory.settings)
    if kept:
        _leave_out(memory, draft, changes, redaction)
    if draft.files():
        index.rebuild(draft, memory.layout)
    files = _redacted(draft.files(), redaction) if kept else draft.files()
    draft.trailers += changes.trailers(shared)
    if tree_with(shared.tree, files) == shared.tree:
        if not draft.trailers:
            return shared.commit
        draft.subject = "Sync: notes for the author's other machines"
    return memory.repo.commit(files, redaction.message(message.compose(draft, files, "sync")), [shared.commit], FETCHED)


def _add_clashes(changes: OwnChanges, mine: Snapshot, shared: Snapshot) -> None:
    """What taking in another machine's changes has put out of use here goes out of use there too."""
    for entry in mine.entries.values():
        if not entry.reason or entry.reason.code not in _CLASHES:
            continue
        if entry.id in shared.placed.where:
            changes.fields[entry.id].update(STANDING)
        for twin in set(entry.disputes) - shared.entries.keys():
            changes.fields[twin] |= FIELDS


def _add_purges(changes: OwnChanges, mine: Snapshot, shared: Snapshot) -> None:
    """Others know a purged entry's wordings by all its tombstones, also that of its rejection."""
    purged = {mark.entry for mark in purges.purges(mine) - purges.purges(shared)}
    changes.tombstones |= {name: each for name, each in mine.tombstones.items() if each.entry in purged}


def _outcome(key: str, names: set[str], mine: Snapshot, shared: Snapshot) -> Entry | None:
    """Where a teammate has changed the same field, the later push stands. Each is asked about the other's."""
    entry, theirs = mine.entries.get(key), shared.entries.get(key)
    if not entry:
        return None
    if entry.is_offer:
        return theirs
    if theirs:
        # A teammate may have paused or retired it, and nobody is offered the words of such an entry.
        return with_fields(theirs, entry, names.union(STANDING) if "text" in names else names)
    return entry.but(author="") if "text" in names else None


def _leave_out(memory: Memory, draft: Draft, changes: OwnChanges, redaction: Redaction) -> None:
    redaction.trace((path, content) for path, content in draft.files().items() if content)
    for _, new in list(draft.changed()):
        if new and redaction.covers(new):
            draft.remove(new.id)
            changes.fields.pop(new.id, None)
            memory.notify(f"A teammate purged {new.id}, so it stays on this machine.")


def _redacted(files: Files, redaction: Redaction) -> Files:
    return {path: content and redaction.file(path, content) for path, content in files.items()}
