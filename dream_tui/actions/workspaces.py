"""List the workspaces, and say where each one and its sessions stand."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from dream_tui import settings
from dream_tui.actions import notices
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


def listed(current: Workspace | None = None) -> list[Overview]:
    """Every workspace with sessions or data, most recently active first, with only its counts filled in."""
    with Catalog(settings.load()) as catalog:
        counts = {Workspace(Path(path)): found for path, found in catalog.workspaces().items()}
    for workspace in Workspace.stored():
        if not workspace.gone or (workspace.data / "repo").exists():  # A mistyped -w leaves a data folder.
            counts.setdefault(workspace, (0, 0.0))
    if current:
        counts.setdefault(current, (0, 0.0))
    overviews = [Overview(workspace, *found) for workspace, found in counts.items()]
    return sorted(overviews, key=lambda overview: -overview.active)


def filled_in(overview: Overview) -> Overview:
    workspace = overview.workspace
    try:
        overview.settings = settings.load(workspace)
        with Catalog(overview.settings) as catalog:
            memory = Memory(workspace, overview.settings, partial(catalog.has_agent, workspace, "claude"))
            overview.layout = memory.layout
            sessions = catalog.sessions(workspace)
        standing = standings(workspace, overview.settings)
        overview.undreamed = sum(standing(session).status in DUE for session in sessions)
        overview.pending = len(review.queue(memory.snapshots.head()))
        overview.last_run = next(iter(runs.past(workspace, 1)), None)
    except (DreamError, OSError) as error:
        overview.problem = notices.masked(explain(error))
    return overview


def standings(workspace: Workspace, chosen: Settings) -> Callable[[Session], Standing]:
    """Tells where a session stands: as the ledger has it, unless a switch keeps it from being dreamed."""
    ledger, contributes = Ledger(workspace), switches.contributing_now()

    def standing(session: Session) -> Standing:
        found = ledger.status(session, chosen.model)
        reason = withheld(chosen, session.id, contributes) if found.status in DUE else ""
        return Standing("skipped", reason) if reason else found

    return standing


def standings_in(workspace: Workspace) -> Callable[[Session], Standing]:
    return standings(workspace, settings.load(workspace))
