"""A commit's message, made from what really changed. Each line that quotes an entry names its id, for purging."""

from collections import Counter

from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.git.repository import Files
from dream_tui.memory.snapshot import is_markdown
from dream_tui.text import headline, one_line

_MOST_LINES = 100
_OPENINGS = {"dream": "Dream: ", "outside": "Outside edit: ", "sync": "Sync: "}


def verb(old: Entry | None, new: Entry | None) -> str:
    if new is None:
        return "removed"
    if new.status != (old.status if old else None):
        if new.status == "active":
            return "added" if not old else "accepted" if old.status == "pending" else "restored"
        if new.status == "retired" and new.replaced_by:
            return "superseded"
        return {"pending": "proposed", "stale": "paused"}.get(new.status, new.status)
    assert old
    differences = {
        "edited": new.text != old.text,
        "moved": new.topic != old.topic,
        "reinforced": len(new.evidence) > len(old.evidence),
        "pinned" if new.pinned else "unpinned": new.pinned != old.pinned,
        "flagged": bool(new.flag) and new.flag != old.flag,
        "rated": (new.useful, new.not_applicable) != (old.useful, old.not_applicable),
    }
    return next((word for word, differs in differences.items() if differs), "updated")


def compose(draft: Draft, files: Files, by: str) -> str:
    changes = [(verb(old, new), entry) for old, new in draft.changed() if (entry := new or old)]
    lines = [f"{word} {entry.id}: {headline(entry.text, 200)}" for word, entry in changes[:_MOST_LINES]]
    if len(changes) == 1:
        summary = f"{changes[0][0]} {changes[0][1].id}: {headline(changes[0][1].text, 60)}"
    elif changes:
        summary = ", ".join(f"{number} {word}" for word, number in Counter(word for word, _ in changes).items())
    else:
        summary = headline("changed " + (", ".join(filter(is_markdown, files)) or "records"))
    opening = _OPENINGS.get(by, "")
    subject = draft.subject or (opening + summary if opening else summary[0].upper() + summary[1:])
    trailers = [f"Dream-{key}: {one_line(value)}" for key, value in (("By", by), *draft.trailers)]
    return "\n\n".join(filter(None, [subject, "\n".join(lines), "\n".join(trailers)])) + "\n"
