"""Share a workspace's memory through a git remote: fetch, merge by entry, push."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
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
from dream_tui.memory.sync import entry_merge, scopes, team
from dream_tui.memory.sync.outcome import Push, SyncResult
from dream_tui.text import headline

_LAST_REMOTE = "dream-remote"
_LAST_PUSHED_TO = "dream-pushed"
_ATTEMPTS = 3


class Consent(NamedTuple):
    """What only the user can say. Neither function is called while the write lock is held."""

    may_force: Callable[[], bool]
    """Whether the remote's history may be replaced, after a purge."""
    may_share: Callable[[], bool]
    """Is asked before this machine's first push to a remote."""
    purges: Mapping[str, bool]
    """Whether to do teammates' purges here too, by the ids of an earlier sync's questions."""


class Label(NamedTuple):
    """What a merge commit says of itself, if it is no ordinary sync."""

    subject: str = ""
    trailers: tuple[tuple[str, str], ...] = ()


_SYNC = Label()


def sync(memory: Memory, scrub: purges.Scrub, consent: Consent) -> SyncResult:
    """The write lock is never held while the remote or the user is being waited for."""
    scopes.check_address(memory.workspace)
    remote = Remote(memory.repo, _address(memory), purges.secret_mask(memory.settings))
    result = SyncResult()
    with memory.locked():
        memory.settle()
    for _ in range(_ATTEMPTS):
        if _exchange(memory, remote, scrub, consent, result):
            storage.write_atomically(memory.repo.dot_git / _LAST_REMOTE, os.fsencode(remote.address))
            return result
    raise DreamError(
        "The remote changed each time before dream could push.", f"Run {memory.workspace.command('sync')} again."
    )


def merge_from(memory: Memory, other: Repository, scrub: purges.Scrub, label: Label) -> None:
    """Merge in another memory on this machine."""
    with memory.locked():
        memory.settle()
        _take_in(memory, _checked(memory, memory.repo.fetch_from(other)), scrub, SyncResult(), label)


def _exchange(memory: Memory, remote: Remote, scrub: purges.Scrub, consent: Consent, result: SyncResult) -> bool:
    """Fetch, merge and push once. False if another machine pushed meanwhile."""
    tip = remote.fetch()
    with memory.locked():
        push, with_team = _prepare(memory, tip, scrub, consent, result)
        result.commit = memory.snapshots.head().commit
    result.forced = push.onto != tip
    result.sent = history.count(memory.repo, push.commit, beyond=push.onto)
    if result.sent or result.forced:
        _check_push(memory, remote, push, consent, is_forced=result.forced)
        if not remote.push(push.commit, replacing=tip if result.forced else None):
            return False
        storage.write_atomically(memory.repo.dot_git / _LAST_PUSHED_TO, os.fsencode(remote.address))
    if with_team:
        with memory.locked():
            with_team.note_pushed(push.commit)
    return True


def _prepare(
    memory: Memory, tip: str | None, scrub: purges.Scrub, consent: Consent, result: SyncResult
) -> tuple[Push, team.Exchange | None]:
    """Take in what was fetched. Gives what to push, and the exchange if that is with a team."""
    theirs, with_team = _checked(memory, tip) if tip else None, team.Exchange(memory, result)
    if with_team.is_with_others(tip):
        return with_team.prepare(theirs, scrub, consent.purges) if theirs else with_team.prepare_first(scrub), with_team
    if theirs:
        tip = _take_in(memory, theirs, scrub, result)
    head = memory.snapshots.head().commit
    assert head
    return Push(head, tip), None


def _check_push(memory: Memory, remote: Remote, push: Push, consent: Consent, *, is_forced: bool) -> None:
    _refuse_secrets(memory, push.commit, beyond=push.onto)
    if is_forced and not consent.may_force():
        raise DreamError(
            "The remote's history still contains what was purged, and only a forced push removes it."
            f" Nothing was sent. Run {memory.workspace.command('sync --force')} to replace that history."
        )
    is_first = storage.read_if_present(memory.repo.dot_git / _LAST_PUSHED_TO) != os.fsencode(remote.address)
    if is_first and not consent.may_share():
        raise DreamError("Nothing was sent.", "Sync again when you want to share this memory.")


def _checked(memory: Memory, tip: str) -> Snapshot:
    """What was fetched, provided that it may be merged with this memory."""
    memory.settle()
    theirs = memory.snapshots.at(tip)
    if FORMAT_FILE not in theirs.tree:
        memory.repo.drop_unreachable()
        raise DreamError("The remote's main branch is not a dream memory. Set `remote` to an empty repository.")
    if mismatch := scopes.mismatch(memory.workspace, theirs):
        memory.repo.drop_unreachable()
        raise mismatch
    return theirs


def _take_in(memory: Memory, theirs: Snapshot, scrub: purges.Scrub, result: SyncResult, label: Label = _SYNC) -> str:
    """Merge another machine's history into this one's. Gives its tip as it is without what was purged."""
    repo, ours, tip = memory.repo, memory.snapshots.head(), theirs.commit
    assert tip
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
        f"An unsent version of {place} seems to contain a secret ({headline(before[-60:] + MASK + after, 120)}),"
        " so nothing was sent.",
        f"{memory.workspace.command('memory purge --secrets')} shows each match, to purge it or mark it as harmless."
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
