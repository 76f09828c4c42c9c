"""journal."""

from collections.abc import Iterator

import click

from dream_tui import clock
from dream_tui.cli.common import answer, command
from dream_tui.cli.entries import mask_for_screen
from dream_tui.dreaming import journal
from dream_tui.memory import wording
from dream_tui.workspace import Workspace


@command("journal", free_text=True)
@click.argument("query", nargs=-1)
@click.option("--add", "reflection", metavar="TEXT", help="Write a page of your own.")
@click.option("--lesson", "lessons", metavar="TEXT", multiple=True, help="A lesson for that page.")
@click.option("--recurring", is_flag=True, help="The lessons that stand on several pages.")
def journal_command(
    workspace: Workspace, query: tuple[str, ...], reflection: str | None, lessons: tuple[str, ...], recurring: bool
) -> None:
    """Read or search the reflections on dreams, or add one."""
    if reflection is not None or lessons:
        page = journal.add(workspace, mask_for_screen(), reflection or "", lessons)
        answer(journal.as_json(page), f"Added the page {page.id}.")
        return
    pages = journal.read(workspace)
    pages = journal.search(pages, " ".join(query)) if query else pages
    if recurring:
        found = journal.recurring(pages)
        rows = [{"lesson": each.lesson, "pages": [page.id for page in each.pages]} for each in found]
        answer(rows, [f"{len(each.pages)}×  {each.lesson}" for each in found] or "No lesson has come up twice.")
    else:
        empty = "No page fits." if query else "The journal is empty. Each dream adds a page."
        answer(list(map(journal.as_json, pages)), [line for page in pages for line in _lines(page)] or empty)


def _lines(page: journal.Page) -> Iterator[str]:
    yield "  ".join(filter(None, [clock.local(clock.seconds(page.time)), page.by, page.model, page.cost]))
    yield f"    {page.reflection}"
    yield from (f"    Lesson: {lesson}" for lesson in page.lessons)
    for label, changes in ("Change", page.changes), ("Refused", page.refused):
        yield from (f"    {label}: {wording.journal_line(change)}" for change in changes)
    yield ""
