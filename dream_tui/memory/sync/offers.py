"""A teammate's changes as entries that wait for review. Each has a key that is the same on every machine."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from dream_tui import clock
from dream_tui.errors import DreamError
from dream_tui.memory import review
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.entry import INDEX_TOPIC, Entry, Evidence, Proposal
from dream_tui.memory.markdown import hunks
from dream_tui.memory.markdown.hunks import Hunk
from dream_tui.memory.markdown.placement import topic_of
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.terms import plain
from dream_tui.memory.tombstones import fingerprint
from dream_tui.text import count, short_hash

ACCEPTED, REJECTED = "accepted", "rejected"
_ENDED = ("retired", "rejected")


def key_of(offer: Entry) -> str:
    return offer.id if offer.is_tidy_step else _key(_subject(offer), offer.text)


def decision(old: Entry | None, new: Entry | None, before: Snapshot, after: Snapshot) -> dict[str, str]:
    """What the user's change to an offer came to. The verdict is empty while it is open."""
    if new and new.status == "pending":
        return {key_of(new): ""}
    if not old:
        return {}
    if not new:
        return {key_of(old): ACCEPTED if _took_effect(old, before, after) else REJECTED}
    if new.status == "active":
        return {key_of(old): ACCEPTED if new.text == old.text else ""}
    return {key_of(old): REJECTED}


def decide(draft: Draft, layout: Layout, offer: Entry, verdict: str) -> None:
    """One that cannot be carried out here stays in the queue."""
    is_done = offer.status == ("active" if verdict == ACCEPTED else "rejected")
    with suppress(DreamError):
        if not is_done and offer.status != "pending":
            review.reopen(draft, offer)
        if not is_done and verdict == ACCEPTED:
            review.accept(draft, layout, draft.entries[offer.id])
        elif not is_done:
            review.reject(draft, draft.entries[offer.id])


class Offering:
    """Puts what one teammate changed between two shared states into the review queue of a draft."""

    def __init__(self, draft: Draft, author: str, before: Snapshot, after: Snapshot, me: str) -> None:
        self.draft, self.author, self.before, self.after, self.me = draft, author, before, after, me
        self.made: list[str] = []
        self._in_use = {plain(entry.text) for entry in draft.entries.values() if entry.status == "active"}
        self._undone = {(each.entry, each.fingerprint) for each in draft.tombstones.values()}

    def run(self) -> list[str]:
        """Gives the ids of the offers, in the order in which they build on each other."""
        for hunk in hunks.between(self.before, self.after, self.draft.base):
            self._offer_lines(hunk)
        pairs = [pair for pair in differences(self.before.entries, self.after.entries) if _is_dreams_own(*pair)]
        for old, new in pairs:
            if new and _is_new_text(old, new):
                self._offer_text(new)
        for old, new in pairs:
            if old and old.status not in _ENDED and (not new or new.status in _ENDED):
                self._offer_removal(old.id)
        return self.made

    def _put(self, offer: Entry) -> None:
        earlier = self.draft.entries.get(offer.id)
        if not (earlier and earlier.status == "rejected" and earlier.text == offer.text):
            self.draft.put(offer)
            self.made.append(offer.id)

    def _waiting(self) -> list[Entry]:
        return [entry for entry in self.draft.entries.values() if entry.is_offer and entry.status == "pending"]

    def _withdraw(self, entry_id: str) -> None:
        """A later change to an entry takes the place of one that still waits."""
        for offer in self._waiting():
            if _subject(offer) == entry_id:
                self.draft.remove(offer.id)

    def _offer_text(self, theirs: Entry) -> None:
        self._withdraw(theirs.id)
        offer = self._as_offer(theirs)
        mine = self.draft.entries.get(theirs.id)
        if mine and mine.status not in _ENDED:
            if mine.text != theirs.text:
                why = because("teammate_reworded", author=self.author)
                proposal = Proposal("revise", {mine.id: mine.text})
                self._put(offer.but(id=_key(mine.id, theirs.text), reason=why, proposal=proposal))
        elif replaced := dict(self._replaced_by(theirs.id)):
            why = because("teammate_replaced", author=self.author)
            self._put(offer.but(reason=why, proposal=Proposal("supersede", replaced)))
        elif plain(theirs.text) not in self._in_use and (theirs.id, fingerprint(theirs.text)) not in self._undone:
            self._put(offer)

    def _as_offer(self, theirs: Entry) -> Entry:
        """Pins, feedback and flags are each person's own."""
        own = {"pinned": False, "useful": 0, "not_applicable": 0, "flag": None, "proposal": None}
        why = because("teammate_added", author=self.author)
        evidence = tuple(map(self._their_quote, theirs.evidence))
        return theirs.but(**own, status="pending", reason=why, evidence=evidence, author=self.author)

    def _their_quote(self, quote: Evidence) -> Evidence:
        author = quote.author or self.author
        return replace(quote, author="" if author == self.me else author, again=False, indexed=False)

    def _replaced_by(self, entry_id: str) -> Iterator[tuple[str, str]]:
        """The entries in use that it has replaced, also by way of others."""
        successors = {entry_id}
        retired = [each for each in self.after.entries.values() if each.status == "retired" and each.replaced_by]
        while found := {each.id for each in retired if each.replaced_by in successors} - successors:
            successors |= found
        for key in sorted(successors & self.draft.where.keys()):
            yield key, self.draft.entries[key].text

    def _offer_removal(self, entry_id: str) -> None:
        self._withdraw(entry_id)
        mine = self.draft.entries.get(entry_id)
        is_offered = any(offer.proposal and entry_id in offer.proposal.targets for offer in self._waiting())
        if mine and mine.status in ("active", "stale", "disputed") and not is_offered:
            step = self._step(_key(mine.id, "removal"), f"Remove: {mine.text}", mine.topic)
            why = because("teammate_removed", author=self.author)
            self._put(step.but(kind=mine.kind, reason=why, proposal=Proposal("retire", {mine.id: mine.text})))

    def _offer_lines(self, hunk: Hunk) -> None:
        for offer in self._waiting():
            earlier = Hunk.kept_in(offer.proposal)
            # Folded into a trusted author's lines, someone else's would get past review.
            if earlier and offer.author == self.author and hunk.builds_on(earlier):
                self.draft.remove(offer.id)
                hunk = hunk.folded_into(earlier)
        content = hunks.content_in(self.draft, hunk.path)
        if hunk.applied_to(content) != content:
            key = _key(hunk.path, " ".join(map(hunks.key_of, (*hunk.old.values(), hunk.new))))
            why = because("teammate_edited_file", author=self.author, file=hunk.path)
            step = self._step(key, _summary(hunk), topic_of(hunk.path))
            self._put(step.but(reason=why, proposal=hunk.as_proposal()))

    def _step(self, key: str, summary: str, topic: str = INDEX_TOPIC) -> Entry:
        return Entry(
            key, summary, topic=topic, status="pending", origin="tidy", created=clock.now(), author=self.author
        )


def _key(subject: str, text: str) -> str:
    return short_hash("offer", subject, text, length=10)


def _subject(offer: Entry) -> str:
    """The id of the entry that it adds, rewords or removes."""
    proposal = offer.proposal
    if proposal and proposal.action in ("revise", "retire") and not proposal.file:
        return next(iter(proposal.targets), offer.id)
    return offer.id


def _is_dreams_own(old: Entry | None, new: Entry | None) -> bool:
    """Hand-written entries come as changes to their files, and tidying steps are no lessons."""
    return all(entry.origin not in ("hand", "tidy") for entry in (old, new) if entry)


def _is_new_text(old: Entry | None, new: Entry) -> bool:
    """What waits for a teammate's own review is offered only once they use it."""
    return new.status == "active" and (not old or (old.status, old.text) != (new.status, new.text))


def _took_effect(offer: Entry, before: Snapshot, after: Snapshot) -> bool:
    if hunk := Hunk.kept_in(offer.proposal):
        return before.tree.get(hunk.path) != after.tree.get(hunk.path)
    target = after.entries.get(_subject(offer))
    if not target:
        return False
    return target.status == "retired" if offer.is_tidy_step else target.text == offer.text


def _summary(hunk: Hunk) -> str:
    """Words that it quotes are one whole entry's, which a purge can find."""
    added = hunk.added
    entries = [block for block in added if block.role == "entry"]
    if len(entries) == 1:
        return entries[0].text
    if not added:
        return f"Remove {count(len(''.join(hunk.old.values()).splitlines()), 'line')} from {hunk.path}"
    lines = count(len(hunk.new.splitlines()), "line")
    return f"Change {lines} of {hunk.path}" if hunk.old else f"Add {lines} to {hunk.path}"
