"""What a person does to single entries. Each function changes a draft, and refuses an entry that has moved on."""

from datetime import date

from dream_tui import clock
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory.draft import Draft, topic_name
from dream_tui.memory.entry import Entry, Evidence, Kind, Origin, new_id
from dream_tui.memory.terms import plain
from dream_tui.memory.tombstones import for_undoing
from dream_tui.text import one_line, printable

_LONGEST = 10_000


def checked_text(text: str, *, keep_lines: bool = False) -> str:
    text = printable(text).strip() if keep_lines else one_line(text)
    if not text:
        raise UsageError("An entry needs some text.")
    if len(text) > _LONGEST:
        raise UsageError(f"An entry holds at most {_LONGEST:,} characters. Split it, or write it in a topic file.")
    return text


def checked_day(day: str) -> str:
    try:
        return day and date.fromisoformat(day.strip()).isoformat()
    except ValueError:
        raise UsageError(f"{day!r} is not a date. Write it as YYYY-MM-DD.") from None


def add(
    draft: Draft,
    text: str,
    kind: Kind = "convention",
    topic: str = "general",
    *,
    origin: Origin = "added",
    evidence: tuple[Evidence, ...] = (),
    expires: str = "",
) -> Entry:
    """An agent's entry waits for review. Text that is there already is not added twice."""
    text = checked_text(text)
    wanted = plain(text)
    alike = (each for each in draft.entries.values() if abs(len(each.text) - len(text)) < 20)
    twin = next((each for each in alike if each.status in ("active", "pending") and plain(each.text) == wanted), None)
    if twin and (twin.status == "active" or origin == "agent"):
        return twin
    topic = topic if f"{topic}.md" in draft.documents and topic != "MEMORY" else topic_name(topic)
    entry = Entry(new_id(), text, kind, topic, origin=origin, created=clock.now(), evidence=evidence)
    if twin:
        entry = entry.but(id=twin.id, evidence=twin.evidence + evidence)
    if origin == "agent":
        entry = entry.but(status="pending", reason="An agent proposed it.")
    draft.put(entry.but(expires=checked_day(expires)))
    return draft.entries[entry.id]


def edit(
    draft: Draft,
    seen: Entry,
    text: str | None = None,
    kind: Kind | None = None,
    topic: str | None = None,
    expires: str | None = None,
) -> Entry:
    entry = draft.current(seen)
    if entry.origin == "tidy":
        raise DreamError(f"{entry.id} is a proposal about other text. Accept or reject it, or edit that text.")
    if text is not None and text.strip() != entry.text:
        text = checked_text(text, keep_lines=entry.origin == "hand")
        entry = entry.but(text=text, flag="", confirmed=clock.now(), reworded=entry.origin == "learned")
        entry = entry.but(**{key: "" for key in ("condition", "exceptions") if getattr(entry, key) not in text})
    if topic and topic != entry.topic:
        entry = entry.but(topic=topic if f"{topic}.md" in draft.documents and topic != "MEMORY" else topic_name(topic))
    draft.put(entry.but(kind=kind or entry.kind, expires=entry.expires if expires is None else checked_day(expires)))
    return draft.entries[entry.id]


def forget(draft: Draft, seen: Entry) -> None:
    entry = draft.current(seen)
    draft.remove(entry.id)
    draft.bury(for_undoing(entry))
    release_opponents(draft, entry)
    draft.subject = f"Forget {entry.id}"


def release_opponents(draft: Draft, entry: Entry) -> None:
    """With one side of a dispute gone, the other stands again."""
    for other in filter(None, map(draft.entries.get, entry.disputes)):
        if other.status == "disputed":
            left = tuple(key for key in other.disputes if key != entry.id)
            draft.put(other.but(disputes=left) if left else other.but(disputes=(), status="active", reason=""))


def pin(draft: Draft, seen: Entry, pinned: bool = True) -> None:
    draft.put(draft.current(seen).but(pinned=pinned))


def rate(draft: Draft, seen: Entry, useful: bool) -> None:
    entry = draft.current(seen)
    draft.put(entry.but(useful=entry.useful + useful, not_applicable=entry.not_applicable + (not useful)))


def copy_in(draft: Draft, entry: Entry) -> Entry:
    """Add another workspace's entry, with its quotes."""
    evidence = tuple(Evidence(e.session, e.turn, e.quote, e.span, e.time, e.speaker, e.agent) for e in entry.evidence)
    return add(draft, entry.text, entry.kind, "general" if entry.topic == "MEMORY" else entry.topic, evidence=evidence)
