"""journal."""

from collections.abc import Iterator

import click

from dream_tui import clock
from dream_tui.actions import journal
from dream_tui.actions.access import Access
from dream_tui.cli.common import answer, command
from dream_tui.dreaming.run import narration
from dream_tui.memory import wording
from dream_tui.workspace import Workspace


@command("journal", free_text=True)
@click.argument("query", nargs=-1)
@click.option("--add", "reflection", metavar="TEXT", help="Write a page of your own.")
@click.option("--lesson", "lessons", metavar="TEXT", multiple=True, help="Add a lesson to that page.")
@click.option("--recurring", is_flag=True, help="List the lessons that appear on several pages.")
def journal_command(
    workspace: Workspace, query: tuple[str, ...], reflection: str | None, lessons: tuple[str, ...], recurring: bool
) -> None:
    """Read or search the reflections on dreams, or add one."""
    if reflection is not None or lessons:
        page = journal.add(Access(workspace), reflection or "", lessons)
        answer(journal.as_json(page), f"Added the page {page.id}.")
        return
    pages = journal.read(workspace)
    if query:
        pages = journal.search(pages, " ".join(query))
    if recurring:
        _list_recurring(journal.recurring(pages))
    else:
        _list_pages(pages, "No page matches." if query else "The journal is empty. Each dream adds a page.")


def _list_recurring(found: list[journal.Recurring]) -> None:
    rows = [{"lesson": each.lesson, "pages": [page.id for page in each.pages]} for each in found]
    lines = [f"{len(each.pages)}×  {each.lesson}" for each in found]
    answer(rows, lines or "No lesson has come up twice.")


def _list_pages(pages: list[journal.Page], empty: str) -> None:
    lines = [line for page in pages for line in _lines(page)]
    answer([journal.as_json(page) for page in pages], lines or empty)


def _lines(page: journal.Page) -> Iterator[str]:
    facts = [clock.local(clock.seconds(page.time)), page.by, *narration.model_and_cost(page.model, page.cost)]
    yield "  ".join(filter(None, facts))
    yield f"    {page.reflection}"
    yield from (f"    Lesson: {lesson}" for lesson in page.lessons)
    yield from (f"    {wording.finding_line(change)}" for change in page.changes + page.refused)
    yield ""
