"""Search the transcripts. `MemoryView.matching` searches a memory."""

from dream_tui import settings
from dream_tui.errors import DreamError
from dream_tui.sessions import search
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.search import Hit as Hit
from dream_tui.sessions.search import query_words as query_words
from dream_tui.workspace import Workspace


def turns(query: str, only: Workspace | None, limit: int, *, skip_broken: bool = False) -> list[Hit]:
    """Best first. Over all workspaces it leaves out the excluded ones.

    A workspace whose settings cannot be read fails the search, or with `skip_broken` is left out too.
    """
    left_out = frozenset() if only else _excluded(skip_broken)
    with Catalog(settings.load()) as catalog:
        return search.search(catalog, query, only, limit, left_out)


def _excluded(skip_broken: bool) -> frozenset[str]:
    found = set()
    for workspace in Workspace.stored():
        try:
            if settings.load(workspace).excluded:
                found.add(str(workspace.path))
        except (DreamError, OSError):
            if not skip_broken:
                raise
            found.add(str(workspace.path))
    return frozenset(found)
