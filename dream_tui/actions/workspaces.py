"""List the workspaces, and say where each one and its sessions stand."""

import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path

from dream_tui import settings
from dream_tui.actions import notices, worktrees
from dream_tui.actions.switches import withheld
from dream_tui.actions.worktrees import Joined
from dream_tui.delivery import switches
from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.ledger import Standing as Standing
from dream_tui.dreaming.run import runs
from dream_tui.errors import DreamError, explain
from dream_tui.memory import review
from dream_tui.memory.publish import state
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
    unread: int = 0
    pending: int = 0
    last_run: runs.Result | None = None
    problem: str = ""
    """Why the rest could not be found out. One broken workspace must not hide the others."""
    joined: list[Joined] = field(default_factory=list)
    """The other folders whose sessions count as its own."""
    claims: state.Claims = field(default=state.claims, compare=False)
    """Shared by one listing, so that it reads each workspace's state once."""

    @property
    def guessed(self) -> list[Joined]:
        return [each for each in self.joined if each.join.is_guess]

    @property
    def in_use(self) -> bool:
        """It has sessions, or memory."""
        if self.active or os.path.exists(self.workspace.data):
            return True
        return self.layout is not None and bool(self.layout.files())


def listed(current: Workspace | None = None, notify: Callable[[str], None] = lambda _: None) -> list[Overview]:
    """Every workspace with sessions or data, most recently active first, with only its counts filled in."""
    with Catalog(settings.load()) as catalog:
        counts = {Workspace(Path(path)): found for path, found in catalog.workspaces().items()}
    for workspace in Workspace.stored(notify):
        if not workspace.gone or os.path.exists(workspace.data / "repo"):  # A mistyped -w leaves a data folder.
            counts.setdefault(workspace, (0, 0.0))
    if current:
        counts.setdefault(current, (0, 0.0))
    joined, claims = defaultdict(list), cache(state.claims)
    with suppress(DreamError):  # Reading sessions reports a damaged record.
        for each in worktrees.joined():
            joined[each.project].append(each)
    overviews = [Overview(each, *found, joined=joined[each], claims=claims) for each, found in counts.items()]
    return sorted(overviews, key=lambda overview: -overview.active)


def filled_in(overview: Overview) -> Overview:
    workspace = overview.workspace
    try:
        overview.settings = settings.load(workspace)
        with Catalog(overview.settings) as catalog:
            has_claude = partial(catalog.has_agent, workspace, "claude")
            overview.layout = state.load_state(workspace, overview.settings, has_claude, overview.claims).layout
            sessions = catalog.sessions(workspace)
        standing = standings(workspace, overview.settings)
        overview.unread = sum(standing(session).is_due for session in sessions)
        overview.pending = len(review.queue(Memory(workspace, overview.settings).snapshots.head()))
        overview.last_run = next(iter(runs.past(workspace, 1)), None)
    except (DreamError, OSError) as error:
        overview.problem = notices.masked(explain(error))
    return overview


def standings(workspace: Workspace, chosen: Settings) -> Callable[[Session], Standing]:
    """Tells where a session stands: as the ledger has it, unless a switch keeps it from being dreamed."""
    ledger, contributes = Ledger(workspace), switches.contributing_now()

    def standing(session: Session) -> Standing:
        found = ledger.status(session, chosen.model)
        reason = withheld(chosen, session.id, contributes) if found.is_due else ""
        return Standing("skipped", reason) if reason else found

    return standing


def standings_in(workspace: Workspace) -> Callable[[Session], Standing]:
    """For lists of sessions, which go on where one workspace's settings or ledger cannot be read."""
    ready = cache(lambda: standings(workspace, settings.load(workspace)))

    def standing(session: Session) -> Standing:
        try:
            return ready()(session)
        except (DreamError, OSError) as error:
            return Standing("failed", notices.masked(explain(error)))

    return standing
