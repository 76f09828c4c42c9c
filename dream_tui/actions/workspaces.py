"""Open workspaces: their sessions, their memory, and where each stands."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dream_tui import settings
from dream_tui.actions.access import open_memory as open_memory
from dream_tui.actions.switches import withheld
from dream_tui.delivery import switches
from dream_tui.dreaming.ledger import DUE as DUE
from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.ledger import Standing as Standing
from dream_tui.dreaming.run import runs
from dream_tui.errors import DreamError, explain
from dream_tui.memory import review
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.store import Memory
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace


@dataclass
class Overview:
    workspace: Workspace
    sessions: int
    active: float
    """When its latest session ended."""
    settings: Settings = settings.DEFAULTS
    layout: Layout | None = None
    undreamed: int = 0
    pending: int = 0
    last_run: runs.Result | None = None
    problem: str = ""
    """Why the rest could not be found out. One broken workspace must not hide the others."""

    @property
    def in_use(self) -> bool:
        """It has sessions, or memory."""
        has_files = self.layout is not None and bool(self.layout.files())
        return bool(self.active) or self.workspace.data.exists() or has_files


def known(catalog: Catalog, current: Workspace | None = None) -> list[Overview]:
    """Every workspace with sessions or data, most recently active first, with only its counts filled in."""
    found = {Workspace(Path(path)): counts for path, counts in catalog.workspaces().items()}
    # A mistyped -w leaves a data folder, but no memory.
    stored = (each for each in Workspace.stored() if not each.gone or (each.data / "repo").exists())
    for workspace in (*stored, *filter(None, [current])):
        found.setdefault(workspace, (0, 0.0))
    return sorted((Overview(each, *counts) for each, counts in found.items()), key=lambda each: -each.active)


def fill_in(catalog: Catalog, overview: Overview) -> Overview:
    workspace = overview.workspace
    try:
        overview.settings = settings.load(workspace)
        memory = Memory(workspace, overview.settings, partial(catalog.has_agent, workspace, "claude"))
        overview.layout = memory.layout
        standing = standings(workspace, overview.settings)
        overview.undreamed = sum(standing(each).status in DUE for each in catalog.sessions(workspace))
        overview.pending = len(review.queue(memory.snapshots.head()))
        overview.last_run = next(iter(runs.past(workspace, 1)), None)
    except (DreamError, OSError) as error:
        overview.problem = explain(error)
    return overview


def overviews(catalog: Catalog, current: Workspace | None = None) -> list[Overview]:
    return [fill_in(catalog, overview) for overview in known(catalog, current)]


def standings(workspace: Workspace, chosen: Settings) -> Callable[[Session], Standing]:
    """Tells where a session stands: as the ledger has it, unless a switch keeps it from being dreamed."""
    ledger, contributes = Ledger(workspace), switches.contributing_now()

    def standing(session: Session) -> Standing:
        found = ledger.status(session, chosen.model)
        reason = withheld(chosen, session.id, contributes) if found.status in DUE else ""
        return Standing("skipped", reason) if reason else found

    return standing


def listed(current: Workspace | None = None) -> list[Overview]:
    """Every workspace with sessions or data, most recently active first, with only its counts filled in."""
    with Catalog(settings.load()) as catalog:
        return known(catalog, current)


def filled_in(overview: Overview) -> Overview:
    with Catalog(settings.load()) as catalog:
        return fill_in(catalog, overview)


def standings_in(workspace: Workspace) -> Callable[[Session], Standing]:
    return standings(workspace, settings.load(workspace))
