"""What a person does to single entries. Each function changes a draft, and refuses an entry that has moved on."""

from datetime import date

from dream_tui import clock
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory import notes
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft, topic_name
from dream_tui.memory.entry import INDEX_TOPIC, Entry, Evidence, Kind, Origin, new_id
from dream_tui.memory.terms import plain
from dream_tui.memory.tombstones import for_undoing
from dream_tui.text import printable

_LONGEST = 10_000


def checked_text(text: str) -> str:
    text = printable("\n".join(text.splitlines())).strip()
    if not text:
        raise UsageError("An entry needs some text.")
    if len(text) > _LONGEST:
        raise UsageError(
            f"An entry can have at most {_LONGEST:,} characters.", "Split it, or write it in a topic file."
        )
    return text


def checked_day(day: str) -> str:
    try:
        return day and date.fromisoformat(day.strip()).isoformat()
    except ValueError:
        raise UsageError(f"{day!r} is not a date.", "Write it as YYYY-MM-DD.") from None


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
    twin = _twin(draft, text)
    if twin and (twin.status == "active" or origin == "agent"):
        return twin
    entry = Entry(new_id(), text, kind, _topic(draft, topic), origin=origin, created=clock.now(), evidence=evidence)
    if twin:
        entry = entry.but(id=twin.id, evidence=twin.evidence + evidence)
    if origin == "agent":
        entry = entry.but(status="pending", reason=because("agent_proposed"))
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
    if entry.is_tidy_step:
        raise DreamError(f"{entry.id} is a proposal about other text.", "Accept or reject it, or edit that text.")
    if text is not None and text.strip() != entry.text:
        entry = _reworded(entry, checked_text(text))
    if topic and topic != entry.topic:
        entry = entry.but(topic=_topic(draft, topic))
    entry = entry.but(kind=kind or entry.kind, expires=entry.expires if expires is None else checked_day(expires))
    if entry.origin == "hand" and entry.status == "active" and entry.topic != draft.entries[entry.id].topic:
        notes.move(draft, entry)
    else:
        draft.put(entry)
    return draft.entries[entry.id]


def forget(draft: Draft, seen: Entry) -> None:
    entry = draft.current(seen)
    notes.take_code(draft, entry.id)
    draft.remove(entry.id)
    draft.bury(for_undoing(entry))
    notes.drop_for_good(draft, entry)
    release_opponents(draft, entry)
    draft.subject = f"Forget {entry.id}"


def release_opponents(draft: Draft, entry: Entry) -> None:
    """With one side of a dispute gone, the other stands again."""
    for other in filter(None, map(draft.entries.get, entry.disputes)):
        if other.status == "disputed":
            left = tuple(key for key in other.disputes if key != entry.id)
            draft.put(other.but(disputes=left) if left else other.but(disputes=(), status="active", reason=None))


def pin(draft: Draft, seen: Entry, pinned: bool = True) -> None:
    draft.put(draft.current(seen).but(pinned=pinned))


def rate(draft: Draft, seen: Entry, useful: bool) -> None:
    entry = draft.current(seen)
    if useful:
        draft.put(entry.but(useful=entry.useful + 1))
    else:
        draft.put(entry.but(not_applicable=entry.not_applicable + 1))


def copy_in(draft: Draft, entry: Entry) -> Entry:
    """Add another workspace's entry, with its quotes."""
    evidence = tuple(Evidence(e.session, e.turn, e.quote, e.span, e.time, e.speaker, e.agent) for e in entry.evidence)
    return add(
        draft, entry.text, entry.kind, "general" if entry.topic == INDEX_TOPIC else entry.topic, evidence=evidence
    )


def _twin(draft: Draft, text: str) -> Entry | None:
    wanted = plain(text)
    for entry in draft.entries.values():
        is_alike = entry.status in ("active", "pending") and abs(len(entry.text) - len(text)) < 20
        if is_alike and plain(entry.text) == wanted:
            return entry
    return None


def _topic(draft: Draft, wish: str) -> str:
    """A file that is there keeps its name, however it is spelled."""
    return wish if f"{wish}.md" in draft.documents and wish != INDEX_TOPIC else topic_name(wish)


def _reworded(entry: Entry, text: str) -> Entry:
    return entry.but(
        text=text,
        condition=entry.condition if entry.condition in text else "",
        exceptions=entry.exceptions if entry.exceptions in text else "",
        flag=None,
        confirmed=clock.now(),
        reworded=entry.origin == "learned",
        author=entry.author if entry.is_offer else "",
    )
