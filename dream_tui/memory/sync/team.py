"""Sync with a remote that other people write to. The local history then stays on this machine.

The remote holds what everyone wrote, and the local memory what the user agreed to. Only changes go between them.
"""

from collections.abc import Collection, Mapping
from functools import cache, partial

import msgspec

from dream_tui import storage
from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.entry import Tombstone
from dream_tui.memory.git import history, message
from dream_tui.memory.git.graph import Bookmark, Graph
from dream_tui.memory.git.repository import FETCHED
from dream_tui.memory.purge import purges
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.memory.sync import outgoing
from dream_tui.memory.sync.incoming import Incoming
from dream_tui.memory.sync.outcome import Push, SyncResult
from dream_tui.memory.sync.own_changes import OwnChanges
from dream_tui.memory.sync.people import People
from dream_tui.memory.sync.their_purges import TheirPurges

_RECEIVED = "Received"
_PROGRESS = "dream-team.toml"
_NO_EMAIL = (
    "Several people share this memory, and git has no email address for you, so all of them mistake your changes for"
    " their own. Run `git config --global user.email ADDRESS`."
)
_ONLY_OWN = "The empty remote gets only what you wrote. Teammates' entries get there when they sync with it."


class Progress(msgspec.Struct, omit_defaults=True):
    """How far this machine has come. It belongs to a history, so it holds when the remote's address changes."""

    sent: Bookmark
    """The last local commit whose changes were sent, or with `is_new` the last before the team was known."""
    received: Bookmark | None = None
    """The last shared commit that was taken in."""
    is_new: bool = False
    parted_at: Bookmark | None = None
    """With `is_new`, the last commit that was in both histories."""
    harmless: list[str] = []
    """Teammates' purges that concern nothing here."""


class Exchange:
    """One round with the remote. Its methods need the write lock."""

    def __init__(self, memory: Memory, result: SyncResult) -> None:
        self.memory, self.repo, self.result, self.people = memory, memory.repo, result, People.of(memory)
        self._graph = cache(partial(Graph, memory.repo))
        self._sending: Bookmark | None = None

    def is_with_others(self, tip: str | None) -> bool:
        """Whether the remote has commits by anyone else, or an earlier one had."""
        if self.memory.workspace.is_personal:
            return False
        # The local history then holds the user's decisions, and what teammates wrote for another remote.
        if _progress(self.memory) or any(entry.author for entry in self.memory.snapshots.head().entries.values()):
            return True
        if not tip:
            return False
        shared = self._graph(tip)
        if not self.people.me:  # A single author is taken to be the user, on another machine.
            return len(shared.authors()) > 1
        return bool(shared.authors(but_for=self._local()) - {self.people.me})

    def prepare(self, theirs: Snapshot, scrub: purges.Scrub, answers: Mapping[str, bool]) -> Push:
        """Take in what is new, and make the commit to push."""
        memory = self.memory
        if not self.people.me:
            memory.notify(_NO_EMAIL)
        their_purges = TheirPurges(memory, theirs, self.people)
        their_purges.record(answers)
        kept = their_purges.left_undone()
        has_new_purges = purges.purges(memory.snapshots.head()) != purges.purges(theirs) - kept
        tip = purges.align(memory, theirs, scrub, but_for=kept, teammates=their_purges.teammates)
        shared, graph = memory.snapshots.at(tip), self._graph(tip)
        progress = self._progress_on(graph, shared, kept)
        self._ask(their_purges, progress)
        unsent = self._unsent(progress, graph, shared)
        self._take_in(progress, graph, unsent)
        self._sending = self._head()
        commit = outgoing.commit(memory, shared, unsent, kept)
        if has_new_purges:
            purges.erase_leftovers(memory, keep=commit)
        return Push(commit, tip)

    def prepare_first(self, scrub: purges.Scrub) -> Push:
        """For an empty remote, which gets a history of its own."""
        self.repo.run("update-ref", "-d", FETCHED)
        draft = Draft(Snapshot())
        draft.subject = "Start the shared memory"
        start = self.repo.commit(draft.files(), message.compose(draft, draft.files(), "sync"), [], FETCHED)
        self.memory.notify(_ONLY_OWN)
        return self.prepare(self.memory.snapshots.at(start), scrub, {})._replace(onto=None)

    def note_pushed(self, commit: str) -> None:
        assert self._sending
        earlier = _progress(self.memory)
        received = self._graph(commit).bookmark(commit)
        _save(self.memory, Progress(self._sending, received, harmless=earlier.harmless if earlier else []))

    def _local(self) -> Graph:
        return self._graph(self.repo.head() or "HEAD")

    def _head(self) -> Bookmark:
        return self._local().bookmark(self._local().tip)

    def _progress_on(self, graph: Graph, shared: Snapshot, kept: Collection[Tombstone]) -> Progress:
        progress = _progress(self.memory)
        if progress and graph.find(progress.received) and self._local().find(progress.sent):
            return progress
        common = history.merge_base(self.repo, purges.head_as_if_purged(self.memory, kept, shared), graph.tip)
        parted_at = graph.bookmark(common) if common else None
        return Progress(self._head(), parted_at, is_new=True, parted_at=parted_at)

    def _ask(self, their_purges: TheirPurges, progress: Progress) -> None:
        self.result.purges = []
        for mark in their_purges.unanswered():
            if mark.name in progress.harmless:
                continue
            if question := their_purges.question(mark):
                self.result.purges.append(question)
            else:
                progress.harmless.append(mark.name)

    def _unsent(self, progress: Progress, graph: Graph, shared: Snapshot) -> OwnChanges:
        at, changes = self.memory.snapshots.at, OwnChanges()
        local = self._local()
        previous = local.find(progress.sent)
        assert previous
        if progress.is_new:
            changes.note(at(graph.find(progress.parted_at)), at(previous), shared)
            for entry in at(previous).entries.values():
                if entry.author:  # It came through another remote.
                    changes.fields.pop(entry.id, None)
        for commit in (each.commit for each in local.made_since(previous)):
            if self._is_to_be_sent(previous, commit):
                changes.note(at(previous), at(commit), shared)
            previous = commit
        return changes

    def _is_to_be_sent(self, previous: str, commit: str) -> bool:
        """Taking a teammate's entry into one's personal memory is no request that the team drop it."""
        described, at = self.repo.message(commit), self.memory.snapshots.at
        if history.trailers(described, "Move"):
            pairs = differences(at(previous).entries, at(commit).entries)
            return not any(old and not new and old.author and not old.is_offer for old, new in pairs)
        return not history.trailers(described, _RECEIVED)

    def _take_in(self, progress: Progress, graph: Graph, unsent: OwnChanges) -> None:
        start = graph.find(progress.received)
        commits = graph.pushed_since(start)
        if commits:
            with self.memory.changing("sync") as draft:
                Incoming(self.memory, draft, self.people, unsent).take(start, commits)
                draft.trailers.append((_RECEIVED, str(len(commits))))
            arrived = [new for _, new in draft.changed() if new]
            self.result.received += len(commits)
            self.result.pending += sum(each.is_offer and each.status == "pending" for each in arrived)
            self.result.disputed += sum(each.status == "disputed" for each in arrived)
        progress.received = graph.bookmark(graph.tip)
        _save(self.memory, progress)


def _progress(memory: Memory) -> Progress | None:
    return storage.load_toml(memory.repo.dot_git / _PROGRESS, Progress)


def _save(memory: Memory, progress: Progress) -> None:
    storage.save_toml(memory.repo.dot_git / _PROGRESS, progress)
