"""Reflections on dreams, and people's own. Nothing here is ever input to a dream."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from dream_tui import clock, storage
from dream_tui.dreaming.run import runs
from dream_tui.errors import UsageError
from dream_tui.masking import Mask
from dream_tui.memory import released, wording
from dream_tui.memory.change import Author, Change
from dream_tui.memory.terms import plain, terms
from dream_tui.text import one_line
from dream_tui.workspace import Workspace

_SAME_LESSON = 0.6


class Page(msgspec.Struct):
    id: str
    """For a dream's page, the run's id."""
    time: str
    by: Author
    reflection: str
    lessons: list[str] = []
    changes: list[Change] = []
    refused: list[Change] = []
    commits: list[str] = []
    model: str = ""
    cost: str = ""

    @property
    def text(self) -> str:
        return "\n".join([self.reflection, *self.lessons, *_lines(self.changes), *_lines(self.refused)])


class _StoredPage(msgspec.Struct):
    id: str
    time: str
    by: Author
    reflection: str
    lessons: list[str] = []
    changes: list[str] = []
    refused: list[str] = []
    commits: list[str] = []
    model: str = ""
    cost: str = ""
    decisions: list[dict[str, Any]] = []
    """`changes` and `refused`, typed. Their words are there for people, for scripts and for the first release."""


class Recurring(NamedTuple):
    lesson: str
    pages: list[Page]


def file_of(workspace: Workspace, page_id: str) -> Path:
    return workspace.data / "journal" / f"{page_id}.toml"


def save(workspace: Workspace, page: Page) -> None:
    workspace.register()
    storage.save_toml(file_of(workspace, page.id), as_json(page))


def as_json(page: Page) -> dict[str, Any]:
    """The shape that the page's file and `--json` have."""
    return msgspec.structs.asdict(page) | {
        "changes": _lines(page.changes),
        "refused": _lines(page.refused),
        "decisions": msgspec.to_builtins(page.changes + page.refused),
    }


def add(workspace: Workspace, mask: Mask, reflection: str, lessons: Iterable[str] = (), by: Author = "you") -> Page:
    learned = [one_line(mask(lesson)) for lesson in lessons if lesson.strip()]
    page = Page(f"{runs.new_id()}-{os.urandom(2).hex()}", clock.now(), by, mask(reflection).strip(), learned)
    if not page.text.strip():
        raise UsageError("A journal page needs a reflection or a lesson.")
    save(workspace, page)
    return page


def read(workspace: Workspace) -> list[Page]:
    """Newest first."""
    files = sorted(workspace.data.glob("journal/*.toml"), reverse=True)
    return [_page(stored) for file in files if (stored := storage.load_toml(file, _StoredPage))]


def search(pages: list[Page], query: str) -> list[Page]:
    """Pages with the whole phrase come first, then those with more of its words."""
    wanted, phrase = set(terms(query)), plain(query)
    scored = [((phrase in plain(page.text), len(wanted.intersection(terms(page.text)))), page) for page in pages]
    return [page for score, page in sorted(scored, key=lambda pair: pair[0], reverse=True) if any(score)]


def recurring(pages: list[Page]) -> list[Recurring]:
    """Lessons that stand on several pages in nearly the same words, the most frequent first."""
    groups: list[tuple[set[str], Recurring]] = []
    by_term: dict[str, list[int]] = {}
    for page in pages:
        for lesson in page.lessons:
            words = set(terms(lesson)) or {plain(lesson)}
            sharing = sorted({number for word in words for number in by_term.get(word, ())})
            group = _first_alike(words, [groups[number] for number in sharing])
            if not group:
                for word in words:
                    by_term.setdefault(word, []).append(len(groups))
                groups.append((words, Recurring(lesson, [page])))
            elif group.pages[-1] is not page:
                group.pages.append(page)
    return _most_frequent([group for _, group in groups])


def _first_alike(words: set[str], groups: list[tuple[set[str], Recurring]]) -> Recurring | None:
    for known, group in groups:
        if len(known & words) >= _SAME_LESSON * len(known | words):
            return group
    return None


def _most_frequent(groups: list[Recurring]) -> list[Recurring]:
    return sorted((group for group in groups if len(group.pages) > 1), key=lambda group: -len(group.pages))


def _lines(changes: list[Change]) -> list[str]:
    return [wording.journal_line(change) for change in changes]


def _page(stored: _StoredPage) -> Page:
    fields = msgspec.structs.asdict(stored)
    decisions = released.known_changes(fields.pop("decisions"))
    if not decisions:
        decisions = [
            *map(released.change_in_journal, stored.changes),
            *map(released.refusal_in_journal, stored.refused),
        ]
    fields["changes"] = [change for change in decisions if change.action != "drop"]
    fields["refused"] = [change for change in decisions if change.action == "drop"]
    return Page(**fields)
