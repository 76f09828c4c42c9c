"""Read and add journal pages. They are masked on their way in and out, since the patterns may change in between."""

from collections.abc import Iterable

from msgspec.structs import replace

from dream_tui import masking, settings
from dream_tui.actions.access import Access
from dream_tui.dreaming import journal
from dream_tui.dreaming.journal import Page, Recurring, as_json, recurring, search
from dream_tui.memory.terms import plain
from dream_tui.workspace import Workspace

__all__ = ["Page", "Recurring", "as_json", "recurring", "search"]


def read(workspace: Workspace) -> list[Page]:
    """Newest first."""
    mask = masking.masker(settings.load())
    return [_masked(page, mask) for page in journal.read(workspace)]


def add(access: Access, reflection: str, lessons: Iterable[str]) -> Page:
    return journal.add(access.workspace, masking.masker(settings.load()), reflection, lessons, access.by)


def read_for_agents(access: Access) -> list[Page]:
    """Without what a dream wrote about entries that are not active: those must reach no agent."""
    active = {entry.id: plain(entry.text) for entry in access.caught_up().active}
    active_texts = set(active.values())
    pages = []
    for page in journal.read(access.workspace):
        if page.by == "dream" and not _is_only_about(page, active.keys()):
            lessons = [lesson for lesson in page.lessons if plain(lesson) in active_texts]
            page = replace(page, reflection="", lessons=lessons)
        if page.reflection or page.lessons:
            pages.append(_masked(replace(page, changes=[], refused=[]), access.mask))
    return pages


def _is_only_about(page: Page, entry_ids: Iterable[str]) -> bool:
    named = {change.entry for change in page.changes if change.entry}
    return not page.refused and named.issubset(entry_ids)


def _masked(page: Page, mask: masking.Mask) -> Page:
    return replace(
        page,
        reflection=mask(page.reflection),
        lessons=[mask(lesson) for lesson in page.lessons],
        changes=[change.masked(mask) for change in page.changes],
        refused=[change.masked(mask) for change in page.refused],
    )
