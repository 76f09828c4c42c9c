"""Read the memory's commits, and revert them. All that is read from git is masked here."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from dream_tui.actions import move_commits, skills
from dream_tui.actions.access import Access
from dream_tui.actions.views import EntryView, view_of
from dream_tui.errors import DreamError
from dream_tui.memory import undo
from dream_tui.memory.change import Action, Change
from dream_tui.memory.draft import changes_between
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.git.history import Commit as Commit
from dream_tui.memory.store import Memory


class ChangedEntry(NamedTuple):
    action: Action
    entry: EntryView
    was: str = ""
    """Its text before, if that was another."""


class RevertStep(NamedTuple):
    """What reverting one commit would do."""

    commit: Commit
    of_bridge: bool
    """The commit wrote the block in AGENTS.md, which goes back to what it was before."""
    changes: list[Change]
    diff: str
    conflicts: list[EntryView]
    """Entries whose text was changed later, and which keep it unless they are overruled."""
    also_in: str = ""
    """For a move, the name of the other memory, whose half of it is reverted too."""


class Reverted(NamedTuple):
    commit: str | None
    """The last that was made. None if nothing was left to revert."""
    kept: list[str]
    """The ids of the entries that keep their later text."""


def log(access: Access, limit: int | None = None) -> list[Commit]:
    """Newest first."""
    access.caught_up()
    return [_masked(access, commit) for commit in history.log(access.for_reading.repo, limit)]


def emptying(access: Access) -> str | None:
    """The id of the last commit, if it records that another program emptied the memory folder."""
    last = history.newest(access.for_reading.repo)
    return last.id if last and last.emptied else None


def holder(access: Access, name: str) -> Access:
    """A commit id that the project lacks is looked for in personal memory."""
    is_id = re.fullmatch(r"[0-9a-fA-F]{4,40}", name)
    if is_id and access.personal.workspace.has_memory and not _has(access, name) and _has(access.personal, name):
        return access.personal
    return access


def _has(access: Access, name: str) -> bool:
    try:
        history.find(access.for_reading.repo, name)
    except DreamError:
        return False
    return True


def find(access: Access, name: str) -> Commit:
    return _masked(access, history.find(access.for_reading.repo, name))


def diff(access: Access, commit: Commit) -> str:
    """The Markdown first, then the records."""
    return access.mask(history.diff(access.for_reading.repo, commit))


def of_entry(access: Access, seen: EntryView) -> list[Commit]:
    """Newest first, so the last one brought the entry."""
    memory = access.for_reading
    # Hand-written text is looked for in the commits' diffs, which hold it unmasked.
    entry = memory.snapshot().entries.get(seen.id, seen) if seen.holds_secret else seen
    return [_masked(access, commit) for commit in history.of_entry(memory.repo, entry)]


def changed_entries(access: Access, commit: Commit, limit: int | None = None) -> list[ChangedEntry]:
    before, after = _entries_around(access, commit)
    latest = before | after
    found = changes_between(before, after, commit.by)[:limit]
    reworded = {each.id: each.text for each in before.values() if each.text != latest[each.id].text}
    return [
        ChangedEntry(each.action, view_of(latest[each.entry], access.mask), access.mask(reworded.get(each.entry, "")))
        for each in found
    ]


def preview_revert(access: Access, name: str, entry: str = "", overrule: Collection[str] = ()) -> RevertStep:
    """With `entry`, only the change to the entry whose id starts so is taken back."""
    from dream_tui.delivery.bridge import bridge

    access.caught_up()
    memory = access.for_reading
    commit = history.find(memory.repo, name)
    if bridge.made(memory, commit):
        return RevertStep(_masked(access, commit), True, [], "", [])
    preview = undo.preview(memory, undo.Request(commit, entry, overrule=overrule))
    conflicts = [view_of(each, access.mask) for each in preview.conflicts]
    masked = [change.masked(access.mask) for change in preview.changes]
    step = RevertStep(_masked(access, commit), False, masked, access.mask(preview.diff), conflicts)
    if not (found := move_commits.other_half(access, commit)):
        return step
    other, half = found
    conflicts += [view_of(each, access.mask) for each in undo.preview(other.for_reading, undo.Request(half)).conflicts]
    return step._replace(also_in=other.workspace.name)


def revert_commits(
    access: Access, names: Sequence[str], entry: str = "", *, retry: bool = False, overrule: Collection[str] = ()
) -> Reverted:
    """Newest first, each with a commit of its own. With `retry`, the next dream reads their turns again."""
    memory = access.for_writing
    commits = [history.find(memory.repo, name) for name in names]
    made, kept = None, []
    for commit in commits:
        outcomes = [revert(memory, undo.Request(commit, entry, retry, overrule))]
        if found := move_commits.other_half(access, commit):
            other, half = found
            outcomes.append(revert(other.for_writing, undo.Request(half, overrule=overrule)))
        made = next((each.commit for each in outcomes if each.commit), made)
        kept += [conflict.id for each in outcomes for conflict in each.conflicts]
    for sentence in skills.out_of_date(skills.listed(access)) if made else ():
        access.notify(sentence)
    return Reverted(made, kept)


def revert(memory: Memory, request: undo.Request) -> undo.RevertResult:
    """One commit, with what that means for the ledger and the block in AGENTS.md."""
    from dream_tui.delivery.bridge import bridge
    from dream_tui.dreaming.ledger import Ledger

    if bridge.made(memory, request.commit):
        return undo.RevertResult(bridge.revert(memory, request.commit))
    outcome = undo.revert(memory, request)
    if request.retry:
        Ledger(memory.workspace).make_due("" if request.entry else request.commit.run, outcome.turns)
    memory.notify(bridge.out_of_date(memory))
    return outcome


def _entries_around(access: Access, commit: Commit) -> tuple[dict[str, Entry], dict[str, Entry]]:
    snapshots = access.for_reading.snapshots
    return snapshots.at(commit.parent).entries, snapshots.at(commit.id).entries


def _masked(access: Access, commit: Commit) -> Commit:
    return commit._replace(subject=access.mask(commit.subject), message=access.mask(commit.message))
