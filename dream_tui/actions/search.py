"""Search the transcripts. `MemoryView.matching` searches a memory."""

from collections.abc import Callable
from pathlib import Path

from dream_tui import settings
from dream_tui.errors import DreamError, explain
from dream_tui.sessions import search
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.search import Hit as Hit
from dream_tui.sessions.search import query_words as query_words
from dream_tui.workspace import Workspace


def turns(query: str, only: Workspace | None, limit: int, notify: Callable[[str], None] = lambda _: None) -> list[Hit]:
    """Best first. Over all workspaces it leaves out the excluded ones, and those whose settings cannot be read."""
    with Catalog(settings.load()) as catalog:
        left_out = frozenset() if only else _excluded(catalog, notify)
        return search.search(catalog, query, only, limit, left_out)


def _excluded(catalog: Catalog, notify: Callable[[str], None]) -> frozenset[str]:
    found = set()
    for (path,) in catalog.db.execute("SELECT DISTINCT workspace FROM sessions WHERE workspace != ''").fetchall():
        workspace = Workspace(Path(path))
        try:
            if settings.load(workspace).excluded:
                found.add(str(workspace.path))
        except (DreamError, OSError) as error:
            notify(f"{workspace.name} was not searched. {explain(error)}")
            found.add(str(workspace.path))
    return frozenset(found)
