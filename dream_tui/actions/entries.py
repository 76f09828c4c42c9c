"""Read a memory, and change its entries. Each change is one commit."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dream_tui.actions.access import Access
from dream_tui.actions.views import EntryView, MemoryView, real_entry, view_of
from dream_tui.errors import DreamError
from dream_tui.masking import MASK
from dream_tui.memory import edits, personal
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, Evidence, Kind
from dream_tui.memory.git.identity import own_email as own_email
from dream_tui.memory.terms import plain
from dream_tui.text import one_line


class Refusal(NamedTuple):
    entry_id: str
    cause: str


class Saved(NamedTuple):
    """What a change came to."""

    commit: str | None
    """None if all was so already."""
    entries: list[EntryView]
    """As they are afterwards, or as they were if they are gone."""
    reminder: str = ""
    """For the user, if the change has put a skill or the block in AGENTS.md out of date."""
    refusals: Sequence[Refusal] = ()


def read(access: Access) -> MemoryView:
    """With outside edits taken in."""
    return MemoryView(access.caught_up(), access.for_reading.layout, access.mask)


def peek(access: Access) -> MemoryView:
    """As last committed. It takes no lock."""
    return MemoryView(access.for_reading.snapshot(), access.for_reading.layout, access.mask)


def add(
    access: Access,
    text: str,
    kind: Kind = "convention",
    topic: str = "general",
    *,
    expires: str = "",
    pinned: bool = False,
    evidence: tuple[Evidence, ...] = (),
) -> Saved:
    text, expires = edits.checked_text(text), edits.checked_day(expires)
    with access.for_writing.changing(access.by) as draft:
        entry = edits.add(draft, text, kind, topic, evidence=evidence, expires=expires)
        if pinned:
            edits.pin(draft, entry)
    return saved(access, draft, [entry])


def propose(access: Access, text: str, kind: Kind, topic: str) -> Saved:
    """An agent's entry, which waits for review. One that was rejected stays rejected."""
    text = one_line(edits.checked_text(access.mask(text)))
    for known in personal.beside(access.for_writing).active:
        if plain(known.text) == plain(text):
            return Saved(None, [view_of(known, access.mask)])
    with access.for_writing.changing(access.by) as draft:
        rejected = (each for each in draft.entries.values() if each.status == "rejected")
        entry = next((each for each in rejected if plain(each.text) == plain(text)), None)
        if entry is None:
            entry = edits.add(draft, text, kind, access.mask(topic), origin="agent")
    return saved(access, draft, [entry])


def text_for_form(entry: EntryView) -> str:
    """A form would either show a secret or save the mask over it."""
    if entry.holds_secret:
        raise DreamError("This text contains a secret, which the app does not show.", "E edits it in your editor.")
    return entry.text


def text_for_editor(access: Access, entry: EntryView) -> str:
    """The real text. It is for the user's own editor, and never for a screen."""
    return real_entry(access.for_reading.snapshot().entries, entry).text


def edit(
    access: Access,
    seen: EntryView,
    text: str | None = None,
    kind: Kind | None = None,
    topic: str | None = None,
    expires: str | None = None,
) -> Saved:
    """What is None stays as it is."""
    with access.for_writing.changing(access.by) as draft:
        entry = real_entry(draft.entries, seen)
        edits.edit(draft, entry, new_wording(entry, seen, text), kind, topic, expires)
    return saved(access, draft, [entry])


def new_wording(entry: Entry, seen: EntryView, typed: str | None) -> str | None:
    """What the user typed in place of the text that they saw, without ever writing the mask over a secret."""
    if typed is None:
        return None
    if typed.strip() == seen.text:
        return entry.text
    if seen.holds_secret and typed.count(MASK) > entry.text.count(MASK):
        raise DreamError(
            f"That would write {MASK} over a secret in {entry.id}.",
            f"Leave it out, or run `dream memory edit {entry.id}` to change the real text in your editor.",
        )
    return typed


def forget(access: Access, seen: Sequence[EntryView]) -> Saved:
    with access.for_writing.changing(access.by) as draft:
        gone = [real_entry(draft.entries, each) for each in seen]
        for entry in gone:
            edits.forget(draft, draft.entries[entry.id])  # Forgetting one side of a dispute changes the other.
        draft.subject = f"Forget {', '.join(entry.id for entry in gone)}"
    return saved(access, draft, gone)


def pin(access: Access, seen: EntryView, pinned: bool) -> Saved:
    with access.for_writing.changing(access.by) as draft:
        entry = real_entry(draft.entries, seen)
        edits.pin(draft, entry, pinned)
    return saved(access, draft, [entry])


def rate(access: Access, seen: EntryView, useful: bool) -> Saved:
    with access.for_writing.changing(access.by) as draft:
        entry = real_entry(draft.entries, seen)
        edits.rate(draft, entry, useful)
    return saved(access, draft, [entry])


def copy(source: Access, seen: EntryView, target: Access) -> Saved:
    """Gives the entry as the target has it."""
    entry = real_entry(source.for_reading.snapshot().entries, seen)
    with target.for_writing.changing(target.by) as draft:
        copied = edits.copy_in(draft, entry)
    return saved(target, draft, [copied])


def saved(access: Access, draft: Draft, touched: Iterable[Entry]) -> Saved:
    afterwards = [view_of(draft.entries.get(entry.id, entry), access.mask) for entry in touched]
    changed = {old.id for old, _ in draft.changed() if old}
    return Saved(draft.commit, afterwards, reminder(access, changed) if draft.commit else "")


def reminder(access: Access, changed: set[str] | None = None) -> str:
    """Of the skills, and the block in AGENTS.md, that are out of date. `changed` narrows the skills by entry id."""
    from dream_tui.actions import skills
    from dream_tui.delivery.bridge import bridge

    concerned = [skill for skill in skills.listed(access) if changed is None or skill.entry in changed]
    reminders = [bridge.out_of_date(access.for_writing), *skills.out_of_date(concerned)]
    return " ".join(filter(None, reminders))
