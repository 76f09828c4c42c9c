"""Reading and adding reflections."""

from dream_tui.actions import journal
from dream_tui.errors import UsageError
from dream_tui.mcp.toolbox import REFERENCE, Answer, Toolbox, within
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
            raise UsageError(f"A journal page can have at most {_LONGEST_PAGE:,} characters. Shorten it.")
        page = journal.add(toolbox.access(), reflection, lessons or ())
        return {"id": page.id, "time": page.time, "lessons": len(page.lessons)}

    @toolbox.tool("reads", needs="use")
    def dream_journal(query: str = "", limit: int = 5) -> Answer:
        """The journal's latest reflections, or those that match a query, and the lessons that recur."""
        pages = journal.read_for_agents(toolbox.access())
        found = journal.search(pages, query) if query.strip() else pages
        recurring = [{"lesson": each.lesson, "times": len(each.pages)} for each in journal.recurring(pages)]
        shown = [as_answer(page) for page in found[: within("limit", limit, 20)]]
        return {"note": REFERENCE, "pages": shown, "recurring": recurring[:10]}


def as_answer(page: journal.Page) -> Answer:
    reflection = shorten(page.reflection, _LONGEST_SHOWN)
    lessons = [shorten(lesson, _LONGEST_SHOWN) for lesson in page.lessons[:_MOST_LESSONS]]
    return {"id": page.id, "time": page.time, "by": page.by, "reflection": reflection, "lessons": lessons}
