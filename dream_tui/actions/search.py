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
        left_out = frozenset() if only else _excluded(_workspaces_in(catalog), notify)
        return search.search(catalog, query, only, limit, left_out)


def first_turns(
    query: str, workspace: Workspace, everywhere: bool, limit: int, progress: Callable[[int, int], None]
) -> list[Hit] | None:
    """Where a large history has not been read yet, search only what was said, and read the rest in the background.

    None if the catalog is the better way.
    """
    from dream_tui.sessions.catalog import first_look

    chosen = settings.load()
    if workspace.is_personal or not first_look.is_worth_it(chosen):
        return None
    # It takes the tool calls to tell whose a deleted worktree was, and so whether it is excluded.
    if workspace.gone or _excluded(Workspace.stored(), lambda _: None):
        return None
    with first_look.take(chosen, workspace, progress) as catalog:
        left_out = _excluded(_workspaces_in(catalog), lambda _: None) if everywhere else frozenset()
        hits = search.search(catalog, query, None if everywhere else workspace, limit, left_out)
    first_look.make_catalog_in_background(workspace)
    return hits


def _workspaces_in(catalog: Catalog) -> list[Workspace]:
    rows = catalog.db.execute("SELECT DISTINCT workspace FROM sessions WHERE workspace != ''")
    return [Workspace(Path(path)) for (path,) in rows]


def _excluded(workspaces: list[Workspace], notify: Callable[[str], None]) -> frozenset[str]:
    found, by_default = set(), settings.load().excluded
    for workspace in workspaces:
        try:
            if settings.stored(workspace).get("excluded", by_default):
                found.add(str(workspace.path))
        except (DreamError, OSError) as error:
            notify(f"{workspace.name} was not searched. {explain(error)}")
            found.add(str(workspace.path))
    return frozenset(found)
