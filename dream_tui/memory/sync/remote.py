"""Share a workspace's memory through a git remote: fetch, merge by entry, push."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass

from dream_tui import paths, settings, storage
from dream_tui.errors import DreamError
from dream_tui.memory.draft import Draft
from dream_tui.memory.git.repository import Repository, blob_id, git
from dream_tui.memory.markdown import index
from dream_tui.memory.purge import history_rewrite, purges
from dream_tui.memory.purge.history_rewrite import FETCHED
from dream_tui.memory.purge.redaction import Redaction
from dream_tui.memory.snapshot import FORMAT_FILE, Snapshot
from dream_tui.memory.store import Memory
from dream_tui.memory.sync import entry_merge
from dream_tui.text import one_line, printable

BRANCH = "refs/heads/main"
_LAST_REMOTE = "dream-remote"
_ATTEMPTS = 3
_FETCH_OPTIONS = ("--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--no-recurse-submodules")
_ENTRY_LINE = re.compile(r"\b[0-9a-f]{10}: .*")


@dataclass
class Outcome:
    received: int = 0
    sent: int = 0
    disputed: int = 0
    forced: bool = False
    commit: str | None = None


def sync(memory: Memory, scrub: purges.Scrub, may_force: Callable[[], bool]) -> Outcome:
    """The write lock is never held while the remote or the user is being waited for."""
    remote, outcome = _Remote(memory), Outcome()
    with memory.locked():
        memory.settle()
    for _ in range(_ATTEMPTS):
        tip = remote.fetch()
        with memory.locked():
            theirs = _take_in(memory, tip, scrub, outcome) if tip else None
            outcome.commit = head = memory.snapshots.head().commit
        assert head
        outcome.forced = theirs != tip
        unsent = [head, *([f"^{theirs}"] if theirs else [])]
        outcome.sent = int(memory.repo.text("rev-list", "--count", *unsent))
        if outcome.sent or outcome.forced:
            _refuse_secrets(memory, unsent)
        if outcome.forced and not may_force():
            raise DreamError(
                "The remote's history still holds what was purged, and only a forced push takes it out."
                " Nothing was sent. Run `dream sync --force` to replace that history."
            )
        if not (outcome.sent or outcome.forced) or remote.push(head, replacing=tip if outcome.forced else None):
            storage.write_atomically(memory.repo.dot_git / _LAST_REMOTE, os.fsencode(remote.address))
            return outcome
    raise DreamError("The remote changed each time before dream could push. Run `dream sync` again.")


def merge_from(memory: Memory, other: Repository, scrub: purges.Scrub) -> None:
    """Merge in another memory on this machine."""
    with memory.locked():
        memory.settle()
        memory.repo.run("fetch", *_FETCH_OPTIONS, "--", str(other.path), f"+HEAD:{FETCHED}")
        _take_in(memory, memory.repo.text("rev-parse", FETCHED), scrub, Outcome())


def _take_in(memory: Memory, tip: str, scrub: purges.Scrub, outcome: Outcome) -> str:
    """Gives the remote's tip as it is without what was purged."""
    memory.settle()
    repo, ours, theirs = memory.repo, memory.snapshots.head(), memory.snapshots.at(tip)
    if FORMAT_FILE not in theirs.tree:
        history_rewrite.drop_unreachable(repo)
        raise DreamError("The remote's main branch is not a dream memory. Set `remote` to an empty repository.")
    if repo.ask("merge-base", "--is-ancestor", tip, "HEAD") is not None:
        return tip
    purged = {tombstone.entry for tombstone in purges.purges(ours) | purges.purges(theirs)}
    if purged:
        redaction, fetched = (
            Redaction(purged, purges.secret_mask(memory.settings)),
            history_rewrite.History(repo, [FETCHED]),
        )
        redaction.trace(fetched.files())
        tip = fetched.rewrite(redaction).get(tip, tip)
    if elsewhere := purges.purges(theirs) - purges.purges(ours):
        purges.carry_out(memory, elsewhere, scrub)
        memory.notify(f"Another machine purged {purges.names(elsewhere)}, which is now gone from this one too.")
    _merge(memory, memory.snapshots.at(tip), outcome)
    if purged:
        purges.erase_leftovers(memory, keep=tip)
    return tip


def _merge(memory: Memory, theirs: Snapshot, outcome: Outcome) -> None:
    assert theirs.commit
    with memory.changing("sync") as draft:
        base = memory.repo.ask("merge-base", "HEAD", theirs.commit)
        if base == theirs.commit:
            return
        incoming = int(memory.repo.text("rev-list", "--count", theirs.commit, "^HEAD"))
        entry_merge.join(draft, memory.snapshots.at(base), theirs)
        outcome.disputed += sum(bool(new and new.status == "disputed") for _, new in draft.changed())
        index.rebuild(draft, memory.layout)
        if base == draft.base.commit and _tree_of(draft) == theirs.tree:
            draft.fast_forward = theirs.commit
        elif base != draft.base.commit or draft.files():
            # Two layouts word the index differently. Were that alone a commit, syncing would never come to rest.
            draft.also_merges = theirs.commit
    if draft.commit:
        outcome.received += incoming


def _tree_of(draft: Draft) -> dict[str, str]:
    changed = {path: None if content is None else blob_id(content) for path, content in draft.files().items()}
    return {path: blob for path, blob in {**draft.base.tree, **changed}.items() if blob}


def _refuse_secrets(memory: Memory, commits: list[str]) -> None:
    mask = purges.secret_mask(memory.settings)
    log = memory.repo.run("log", "--reverse", "-p", "--cc", "--text", "-U0", "--format=%x00%h%n%B%x00", *commits)
    for message, patch in re.findall(r"\0([^\0]*)\0(.*?)(?=\0[0-9a-f]{7,}\n|\Z)", log.decode(errors="replace"), re.S):
        # A message cuts entries short, which can make a harmless one look like a secret.
        lines = _ENTRY_LINE.sub("", message).splitlines() + re.findall(r"^\++(.*)", patch, re.M)
        if mask(text := "\n".join(lines)) != printable(text):
            line = next((mask(line) for line in lines if mask(line) != printable(line)), "")
            raise DreamError(
                f"Commit {message.split()[0]} holds what looks like a secret ({one_line(line)[:120]}), so nothing was"
                " sent. Take it out with `dream memory purge ID`, or with `dream memory purge --secrets`."
            )


class _Remote:
    def __init__(self, memory: Memory) -> None:
        self.memory, workspace = memory, memory.workspace
        address = os.path.expanduser(memory.settings.remote)
        if not address:
            raise DreamError(
                "This workspace has no remote. Run `dream config set remote URL` with an empty repository."
            )
        self.address = address if ":" in address.partition("/")[0] else os.path.normpath(workspace.path / address)
        if "remote" not in settings.stored(workspace):
            for file in paths.data_dir().glob(f"workspaces/*/repo/.git/{_LAST_REMOTE}"):
                if file.parent != memory.repo.dot_git and os.fsdecode(file.read_bytes()) == self.address:
                    raise DreamError(
                        "Another workspace already syncs with the global remote, and their memories would mix."
                        " Give this one its own with `dream config set remote URL`."
                    )

    def fetch(self) -> str | None:
        """The tip of the remote's branch, if it has one yet."""
        if not self._run("ls-remote", "--", self.address, BRANCH):
            return None
        self._run("fetch", *_FETCH_OPTIONS, "--", self.address, f"+{BRANCH}:{FETCHED}")
        return self.memory.repo.text("rev-parse", FETCHED)

    def push(self, commit: str, replacing: str | None) -> bool:
        """False if another machine pushed first."""
        lease = [f"--force-with-lease={BRANCH}:{replacing}"] if replacing else []
        options = ("--porcelain", "--no-follow-tags", "--signed=false", *lease)
        return b"[rejected]" not in self._run("push", *options, "--", self.address, f"{commit}:{BRANCH}")

    def _run(self, *arguments: str) -> bytes:
        done = git(self.memory.repo.path, "--git-dir=.git", *arguments, as_user=True)
        if done.returncode and b"[rejected]" not in done.stdout:
            cause = one_line((done.stdout + done.stderr).decode(errors="replace"))
            message = (
                f"git {arguments[0]} failed for {self.address}: {cause[:400]} Check `remote` and your access to it."
            )
            raise DreamError(purges.secret_mask(self.memory.settings)(message))
        return done.stdout
