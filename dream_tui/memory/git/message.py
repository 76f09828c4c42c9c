"""A commit's message, made from what really changed. Each line that quotes an entry names its id, for purging."""

from collections import Counter

from dream_tui.memory import wording
from dream_tui.memory.change import Author, Change
from dream_tui.memory.draft import Draft
from dream_tui.memory.git.repository import Files
from dream_tui.memory.snapshot import is_markdown
from dream_tui.text import headline, one_line

_MOST_LINES = 100
_OPENINGS: dict[Author, str] = {"dream": "Dream: ", "outside": "Outside edit: ", "sync": "Sync: "}


def compose(draft: Draft, files: Files, by: Author) -> str:
    changes = draft.changes(by)
    subject = draft.subject or _subject(changes, files, by)
    lines = [wording.commit_line(change, 200) for change in changes[:_MOST_LINES]]
    trailers = [f"Dream-{key}: {one_line(value)}" for key, value in (("By", by), *draft.trailers)]
    return "\n\n".join(filter(None, [subject, "\n".join(lines), "\n".join(trailers)])) + "\n"


def _subject(changes: list[Change], files: Files, by: Author) -> str:
    if len(changes) == 1:
        summary = wording.commit_line(changes[0], 60)
    elif changes:
        verbs = Counter(wording.verb(change.action) for change in changes)
        summary = ", ".join(f"{number} {verb}" for verb, number in verbs.items())
    else:
        summary = headline("changed " + (", ".join(filter(is_markdown, files)) or "records"))
    if by in _OPENINGS:
        return _OPENINGS[by] + summary
    return summary[0].upper() + summary[1:]
