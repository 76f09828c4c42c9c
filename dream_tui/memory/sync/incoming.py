"""Take a team's shared history into a draft: the user's own changes as they are, and everyone else's for review."""

from itertools import groupby

from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.git.graph import Bookmark
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.memory.sync import entry_merge, offers
from dream_tui.memory.sync.own_changes import OwnChanges, with_fields
from dream_tui.memory.sync.people import People


class Incoming:
    def __init__(self, memory: Memory, draft: Draft, people: People, unsent: OwnChanges) -> None:
        self.memory, self.draft, self.people, self.unsent = memory, draft, people, unsent

    def take(self, start: str | None, commits: list[Bookmark]) -> None:
        """Commits that one author made in a row count as one change."""
        before = self.memory.snapshots.at(start)
        for email, group in groupby(commits, key=lambda each: each.email):
            row = [each.commit for each in group]
            after = self.memory.snapshots.at(row[-1])
            if self.people.is_me(email):
                self._take_own(before, after, row, with_decisions=email == self.people.me)
            else:
                self._take_theirs(before, after, email)
            before = after

    def _take_theirs(self, before: Snapshot, after: Snapshot, author: str) -> None:
        made = offers.Offering(self.draft, author, before, after, self.people.me).run()
        if made and ("From", author) not in self.draft.trailers:
            self.draft.trailers.append(("From", author))
        for key in () if self.people.needs_review(author) else made:
            if offer := self.draft.entries.get(key):
                offers.decide(self.draft, self.memory.layout, offer, offers.ACCEPTED)

    def _take_own(self, before: Snapshot, after: Snapshot, commits: list[str], *, with_decisions: bool) -> None:
        changes = OwnChanges()
        changes.note(before, after, self.draft.base)
        for commit in commits:
            changes.read_trailers(self.memory.repo.message(commit), with_decisions=with_decisions)
        self._decide(changes.decisions)
        outcomes: dict[str, Entry | None] = {}
        for key, names in changes.fields.items():
            outcomes[key] = None
            outcomes |= {each.id: each for each in self._merged(key, names, before.entries.get(key), after)}
        changes.do_to(self.draft, outcomes)
        for one, other in (changes, self.unsent), (self.unsent, changes):
            unknown_there = (each for each in other.buried if each.name not in before.tombstones)
            entry_merge.hold_undone(self.draft, one.new_ids, unknown_there)
        on_both = changes.fields.keys() & self.unsent.fields.keys() & after.entries.keys()
        entry_merge.dispute_rival_successors(self.draft, (after.entries[key] for key in sorted(on_both)))

    def _decide(self, decisions: dict[str, str]) -> None:
        """As the user decided on another machine, unless they have decided here too."""
        theirs = {offers.key_of(entry): entry.id for entry in self.draft.entries.values() if entry.author}
        for key, verdict in decisions.items():
            offer = self.draft.entries.get(theirs.get(key, ""))
            if (
                offer
                and verdict
                and not self.unsent.decisions.get(key)
                and (offer.is_offer or offer.status == "active")
            ):
                offers.decide(self.draft, self.memory.layout, offer, verdict)

    def _merged(self, key: str, names: set[str], old: Entry | None, after: Snapshot) -> list[Entry]:
        """Only the named fields are the user's doing. The others may be a teammate's, and unreviewed."""
        here, new = self.draft.entries.get(key), after.entries.get(key)
        changed_here = self.unsent.fields.get(key, set())
        if not here or here.is_offer:
            return _without_own_copy(here, old, new if "text" in names else None, was_removed_here=bool(changed_here))
        if not new:
            return entry_merge.merged(old, here, None) if old and "text" in changed_here else []
        if changed_here and not old:
            return entry_merge.merged(None, here, new)
        base = with_fields(here, old or here, names & changed_here)
        theirs = with_fields(base, new, names)
        return entry_merge.merged(base, here, theirs.but(author="") if theirs.text != base.text else theirs)


def _without_own_copy(
    offer: Entry | None, old: Entry | None, written: Entry | None, *, was_removed_here: bool
) -> list[Entry]:
    """An entry that is not in use here is taken only if the user has written its text."""
    if not written:
        return [offer] if offer else []
    return entry_merge.merged(old, None, written) if was_removed_here and not offer else [written]
