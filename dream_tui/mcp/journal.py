"""Reading and adding reflections."""

import msgspec

from dream_tui.dreaming import journal
from dream_tui.dreaming.journal import Page
from dream_tui.errors import UsageError
from dream_tui.masking import Mask
from dream_tui.mcp.toolbox import REFERENCE, Answer, Toolbox, within
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.terms import plain
from dream_tui.text import shorten

_LONGEST_PAGE = 20_000
_LONGEST_SHOWN = 2000
_MOST_LESSONS = 20


def register(toolbox: Toolbox) -> None:
    @toolbox.tool("adds", needs="contribute")
    def dream_save(reflection: str, lessons: list[str] | None = None) -> Answer:
        """Add a reflection on recent work to the journal, with its lessons as one short sentence each.
        This changes no memory: dream_propose does that."""
        if len(reflection) + sum(map(len, lessons or ())) > _LONGEST_PAGE:
            raise UsageError(f"A journal page holds at most {_LONGEST_PAGE:,} characters. Shorten it.")
        page = journal.add(toolbox.workspace, toolbox.masker(), reflection, lessons or (), by="agent")
        return {"id": page.id, "time": page.time, "lessons": len(page.lessons)}

    @toolbox.tool("reads", needs="use")
    def dream_journal(query: str = "", limit: int = 5) -> Answer:
        """The journal's latest reflections, or those that fit a query, and the lessons that recur."""
        pages, mask = readable(toolbox, toolbox.memory().snapshot()), toolbox.masker()
        found = journal.search(pages, query) if query.strip() else pages
        recurring = [{"lesson": mask(each.lesson), "times": len(each.pages)} for each in journal.recurring(pages)]
        shown = [as_answer(page, mask) for page in found[: within("limit", limit, 20)]]
        return {"note": REFERENCE, "pages": shown, "recurring": recurring[:10]}


def readable(toolbox: Toolbox, snapshot: Snapshot) -> list[Page]:
    """The journal without what a dream wrote about entries that are not active: those must reach no agent."""
    active = {entry.id: plain(entry.text) for entry in snapshot.active}
    texts, pages = set(active.values()), []
    for page in journal.read(toolbox.workspace):
        named = {change.entry for change in page.changes if change.entry}
        if page.by == "dream" and not (named <= active.keys() and not page.refused):
            lessons = [lesson for lesson in page.lessons if plain(lesson) in texts]
            page = msgspec.structs.replace(page, reflection="", lessons=lessons)
        if page.reflection or page.lessons:
            pages.append(msgspec.structs.replace(page, changes=[], refused=[]))
    return pages


def as_answer(page: Page, mask: Mask) -> Answer:
    reflection, *lessons = (
        shorten(mask(text), _LONGEST_SHOWN) for text in (page.reflection, *page.lessons[:_MOST_LESSONS])
    )
    return {"id": page.id, "time": page.time, "by": page.by, "reflection": reflection, "lessons": lessons}
