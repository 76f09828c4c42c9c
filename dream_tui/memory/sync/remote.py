"""Share a workspace's memory through a git remote: fetch, merge by entry, push."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from dream_tui import paths, settings, storage
from dream_tui.errors import DreamError
from dream_tui.masking import MASK
from dream_tui.memory.draft import Draft
from dream_tui.memory.git import history
from dream_tui.memory.git.repository import Repository, tree_with
from dream_tui.memory.git.transport import Remote
from dream_tui.memory.markdown import index
from dream_tui.memory.purge import purges, secrets
from dream_tui.memory.snapshot import FORMAT_FILE, RECORDS, Snapshot
from dream_tui.memory.store import Memory
from dream_tui.memory.sync import entry_merge, scopes
from dream_tui.text import headline

_LAST_REMOTE = "dream-remote"
_ATTEMPTS = 3


@dataclass
class SyncResult:
    received: int = 0
    sent: int = 0
    disputed: int = 0
    forced: bool = False
    commit: str | None = None


class Label(NamedTuple):
    """What a merge commit says of itself, if it is no ordinary sync."""

    subject: str = ""
    trailers: tuple[tuple[str, str], ...] = ()


_SYNC = Label()


def sync(memory: Memory, scrub: purges.Scrub, may_force: Callable[[], bool]) -> SyncResult:
    """The write lock is never held while the remote or the user is being waited for."""
    scopes.check_address(memory.workspace)
    remote = Remote(memory.repo, _address(memory), purges.secret_mask(memory.settings))
    result = SyncResult()
    with memory.locked():
        memory.settle()
    for _ in range(_ATTEMPTS):
        if _exchange(memory, remote, scrub, may_force, result):
            storage.write_atomically(memory.repo.dot_git / _LAST_REMOTE, os.fsencode(remote.address))
            return result
    raise DreamError("The remote changed each time before dream could push. Run `dream sync` again.")


def merge_from(memory: Memory, other: Repository, scrub: purges.Scrub, label: Label) -> None:
    """Merge in another memory on this machine."""
    with memory.locked():
        memory.settle()
        _take_in(memory, memory.repo.fetch_from(other), scrub, SyncResult(), label)


def _exchange(
    memory: Memory, remote: Remote, scrub: purges.Scrub, may_force: Callable[[], bool], result: SyncResult
) -> bool:
    """Fetch, merge and push once. False if another machine pushed meanwhile."""
    tip = remote.fetch()
    with memory.locked():
        tip_after_purges = _take_in(memory, tip, scrub, result) if tip else None
        head = memory.snapshots.head().commit
    assert head
    result.commit = head
    result.forced = tip_after_purges != tip
    result.sent = history.count(memory.repo, head, beyond=tip_after_purges)
    if not result.sent and not result.forced:
        return True
    _refuse_secrets(memory, head, beyond=tip_after_purges)
    if result.forced and not may_force():
        raise DreamError(
            "The remote's history still holds what was purged, and only a forced push takes it out."
            " Nothing was sent. Run `dream sync --force` to replace that history."
        )
    return remote.push(head, replacing=tip if result.forced else None)


def _take_in(memory: Memory, tip: str, scrub: purges.Scrub, result: SyncResult, label: Label = _SYNC) -> str:
    """Gives the remote's tip as it is without what was purged."""
    memory.settle()
    repo, ours, theirs = memory.repo, memory.snapshots.head(), memory.snapshots.at(tip)
    if FORMAT_FILE not in theirs.tree:
        repo.drop_unreachable()
        raise DreamError("The remote's main branch is not a dream memory. Set `remote` to an empty repository.")
    if mismatch := scopes.mismatch(memory.workspace, theirs):
        repo.drop_unreachable()
        raise mismatch
    if tip == ours.commit or history.merge_base(repo, tip, "HEAD") == tip:
        return tip
    has_new_purges = purges.purges(ours) != purges.purges(theirs)
    tip = purges.align(memory, theirs, scrub)
    _merge(memory, memory.snapshots.at(tip), result, label)
    if has_new_purges:
        purges.erase_leftovers(memory, keep=tip)
    return tip


def _merge(memory: Memory, theirs: Snapshot, result: SyncResult, label: Label) -> None:
    assert theirs.commit
    with memory.changing("sync") as draft:
        base = history.merge_base(memory.repo, "HEAD", theirs.commit)
        if base == theirs.commit:
            return
        draft.subject = label.subject
        draft.trailers += label.trailers
        incoming = history.count(memory.repo, theirs.commit, beyond="HEAD")
        entry_merge.join(draft, memory.snapshots.at(base), theirs)
        result.disputed += sum(bool(new and new.status == "disputed") for _, new in draft.changed())
        _keep_their_bytes(memory, draft, theirs)
        index.rebuild(draft, memory.layout)
        may_fast_forward = base == draft.base.commit and label == _SYNC
        if may_fast_forward and tree_with(draft.base.tree, draft.files()) == theirs.tree:
            draft.fast_forward = theirs.commit
        elif base != draft.base.commit or draft.files():
            # Two layouts word the index differently. Were that alone a commit, syncing would never come to rest.
            draft.also_merges = theirs.commit
    if draft.commit:
        result.received += incoming


def _keep_their_bytes(memory: Memory, draft: Draft, theirs: Snapshot) -> None:
    """Another version may write the same record with other keys, which is no reason for a merge commit."""
    taken = [new.id for _, new in draft.changed() if new and new == theirs.records.get(new.id)]
    blobs = {path: theirs.tree[path] for path in (f"{RECORDS}{key}.toml" for key in taken)}
    contents = memory.repo.blobs(blobs.values())
    draft.extra |= {path: contents[blob] for path, blob in blobs.items()}


def _refuse_secrets(memory: Memory, head: str, beyond: str | None) -> None:
    found = purges.matches(memory, [head, f"^{beyond}"] if beyond else [head])
    if found and beyond:
        theirs = memory.repo.tree(beyond)
        contents = memory.repo.blobs(theirs.values())
        texts = secrets.texts_in((path, contents[blob]) for path, blob in theirs.items())
        sent_before = {match.id for match in secrets.find(texts, memory.settings)}
        found = [match for match in found if match.id not in sent_before]
    if not found:
        return
    place, before, after = found[0].sightings[0]
    raise DreamError(
        f"An unsent version of {place} holds what looks like a secret ({headline(before[-60:] + MASK + after, 120)}),"
        " so nothing was sent.",
        "`dream memory purge --secrets` shows each match, to purge or to spare."
        f" If this one is harmless, add `--spare {found[0].id}`.",
    )


def _address(memory: Memory) -> str:
    address = os.path.expanduser(memory.settings.remote)
    if not address:
        raise DreamError("This workspace has no remote. Run `dream config set remote URL` with an empty repository.")
    is_folder = ":" not in address.partition("/")[0]
    if is_folder:
        address = os.path.normpath(memory.workspace.path / address)
    is_global = "remote" not in settings.stored(memory.workspace)
    if is_global and _another_syncs_with(address, memory.repo):
        raise DreamError(
            "Another workspace already syncs with the global remote, and their memories would mix."
            " Give this one its own with `dream config set remote URL`."
        )
    return address


def _another_syncs_with(address: str, own: Repository) -> bool:
    for file in paths.data_dir().glob(f"workspaces/*/repo/.git/{_LAST_REMOTE}"):
        with suppress(OSError):  # One damaged workspace must not stop the others.
            if file.parent != own.dot_git and os.fsdecode(file.read_bytes()) == address:
                return True
    return False
