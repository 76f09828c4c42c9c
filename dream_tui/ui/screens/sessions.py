"""Home: the workspaces, the selected one's sessions, and the digest that a dream would read."""

from collections import Counter
from contextlib import suppress
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical

from dream_tui import paths
from dream_tui.actions import stamps, workspaces
from dream_tui.actions.sessions import Session, SessionBrowser, SessionFilter, retention
from dream_tui.actions.switches import is_on
from dream_tui.actions.workspaces import Overview, Standing
from dream_tui.errors import DreamError, explain
from dream_tui.ui.flows import EXPECTED
from dream_tui.ui.keys import key
from dream_tui.ui.render import overviews
from dream_tui.ui.render.blocks import TextBlock, advice, say
from dream_tui.ui.render.overviews import Fold, Standings
from dream_tui.ui.screens.session_actions import SessionActions
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows
from dream_tui.ui.widgets.welcome import Welcome
from dream_tui.workspace import Workspace

_AT_ONCE = 100
"""Sessions read before the first frame. The others follow."""
_PREVIEWED_TURNS = 400
_UNKNOWN = Standings(lambda _: Standing("new", ""), {})


class _Listing(NamedTuple):
    sessions: list[Session]
    standings: Standings
    schedule: str
    """When the next automatic dream is due, in words."""
    passing: list[Session] | None = None
    """Those that meet the filter, if there is one."""


class SessionsPage(SessionActions):
    TAB = "sessions"
    AUTO_FOCUS = "#sessions"
    PREVIEW = "#digest"
    SIGNS = overviews.SIGNS
    BINDINGS = [
        key("enter", "open", "open", "Open the session, or go into the workspace"),
        key("D", "demo", "demo", "Try the demo"),
        key("r", "resume", "resume", "Resume the session in its agent and folder"),
        key("d", "dream", "dream", "Dream about this workspace's new sessions"),
        key("right_square_bracket", "turn(1)", "", "Select the next workspace"),
        key("left_square_bracket", "turn(-1)", "", "Select the previous workspace"),
        key("slash", "filter", "filter", "Filter the list"),
        key("s", "go('search')", "search", "Search all sessions and memory"),
        key("f", "narrow", "show…", "Show only the sessions of one agent, branch, file or date"),
        key("h,left", "side(-1)", "workspaces", "The pane to the left, or above"),
        key("c", "work", "changes", "List the session's commits and changed files"),
        key("V", "go('context')", "agent's view", "What the agent is told in its next session"),
        key("y", "copy_resume", "", "Copy the command that resumes the session"),
        key("M", "pick_model", "model", "Pick the model"),
        key("w", "welcome", "", "Show or hide the first steps"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.spaces: Rows[Overview | Fold] = Rows(
            "Workspaces", self._draw_space, _key_of, _path_of, id="workspaces", lines=2
        )
        self.sessions: Rows[Session] = Rows("Sessions", self._draw_session, lambda s: s.id, self._words, id="sessions")
        self.digest, self._about = Pager("Digest", id="digest"), Pager(id="about")
        self._work = Pager("Changes", id="work")
        self._about.can_focus = self._work.can_focus = False
        self._welcome = Welcome()
        self._known: list[Overview] = []
        self._filled: dict[Workspace, tuple[object, Overview]] = {}
        self._names: Counter[str] = Counter()
        self._unfolded: bool | None = None
        """None until the user chooses: it is then open if all sessions lie within."""
        self._listed: Workspace | None = None
        self._all: list[Session] = []
        self._names_listed = overviews.names_in([])
        self._standings, self._schedule = _UNKNOWN, ""
        self._previewed: object = None

    def body(self) -> ComposeResult:
        main = Container(self.sessions, self.digest, self._work, classes="main")
        yield Container(Vertical(self._welcome, self.spaces, self._about, classes="side"), main, classes="columns")

    @property
    def session(self) -> Session | None:
        return self.sessions.current

    def listed_sessions(self) -> list[Session]:
        return self._all

    def show_only(self, only: SessionFilter) -> None:
        self.only, self.sessions.cursor = only, 0
        self.focus_first()
        self._load_sessions()

    def applies(self, action: str) -> bool:
        if action == "open":
            return self.spaces.has_focus or self.session is not None
        return not self._any_sessions if action == "demo" else super().applies(action)

    def labels(self) -> dict[str, str]:
        if not self.spaces.has_focus:
            return {"side(-1)": "sessions"} if self.digest.has_focus else {}
        row = self.spaces.current
        if isinstance(row, Fold):
            return {"side(-1)": "", "open": "fold" if row.open else "unfold"}
        return {"side(-1)": "", "open": "sessions"}

    def begin(self) -> None:
        self._known = workspaces.listed(self.shell.started_in)
        self._show_workspaces()
        if self._any_sessions and not self._all:
            self.set_focus(self.spaces)  # As after logging in, in the home folder.

    async def opened(self) -> None:
        switched = self._listed != self.shell.workspace
        self.returned_to()
        if switched:
            self._show_workspaces()
            self._load_sessions()
            self.set_focus(self.sessions)

    def catalog_changed(self) -> None:
        self.reload()

    def reload(self) -> None:
        self.load("workspaces", self._fetch_workspaces, self._take_workspaces)
        self._load_sessions()

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_about)
        self.call_after_refresh(self._show_digest)

    def on_moved(self, message: Moved) -> None:
        row = self.spaces.current
        self.redraw_bars()
        if message.panel is self.sessions:
            self._show_digest()
        elif message.panel is self.spaces and isinstance(row, Overview) and row.workspace != self._listed:
            left = self._overview
            self._enter(row.workspace)
            if left and overviews.why_folded(left):
                self._show_workspaces()
            self._load_sessions()

    def _fetch_workspaces(self) -> list[Overview]:
        return [self._filled_in(overview) for overview in workspaces.listed(self.shell.started_in)]

    def _filled_in(self, overview: Overview) -> Overview:
        """Anew only for the selected workspace, and for one that has changed."""
        workspace = overview.workspace
        stamp = overview.sessions, overview.active, overview.joined, stamps.of_data(workspace)
        stamp_before, filled = self._filled.get(workspace, (None, overview))
        if workspace == self._listed or stamp != stamp_before:
            filled = workspaces.filled_in(overview)
            self._filled[workspace] = stamp, filled
        return filled

    def _take_workspaces(self, known: list[Overview]) -> None:
        listed, self._known = self._listed, known
        self._show_workspaces()
        if listed != self._listed:
            self._load_sessions()
        self._show_digest()

    def _show_workspaces(self) -> None:
        self._names = Counter(each.workspace.name for each in self._known)
        if self._listed == self.shell.workspace:
            self.spaces.show(self._workspace_rows())
        else:
            self.spaces.show(self._workspace_rows(), self.shell.workspace)
            self._enter(self.shell.workspace)
        self._show_about()

    def _workspace_rows(self) -> list[Overview | Fold]:
        plain, folded = [], []
        for overview in self._known:
            if overview.workspace != self.shell.started_in and overviews.why_folded(overview):
                folded.append(overview)
            else:
                plain.append(overview)
        if not folded:
            return [*plain]
        if self._is_unfolded(plain, folded):
            return [*plain, Fold(len(folded), open=True), *folded]
        return [*plain, Fold(len(folded), open=False)]

    def _is_unfolded(self, plain: list[Overview], folded: list[Overview]) -> bool:
        if self.spaces.filter_text or any(each.workspace == self.shell.workspace for each in folded):
            return True
        if self._unfolded is None:
            return not any(each.sessions for each in plain)
        return self._unfolded

    def _enter(self, workspace: Workspace) -> None:
        """Show the first sessions at once."""
        self.shell.select(workspace)
        self._listed, self._schedule, self.sessions.cursor = workspace, "", 0
        self.only = SessionFilter()
        standings = _UNKNOWN
        with suppress(DreamError):
            standings = Standings(workspaces.standings_in(workspace), self._standings.retention)
        self._show_sessions(_Listing(self.shell.browser.sessions(workspace, limit=_AT_ONCE), standings, ""))
        self.redraw_bars()

    def _leave_the_fold(self) -> None:
        if self._overview and overviews.why_folded(self._overview):
            self._enter(self.shell.started_in)
            self._load_sessions()

    def _load_sessions(self) -> None:
        workspace, only = self._listed or self.shell.workspace, self.only

        def fetch() -> _Listing:
            from dream_tui.actions import schedule

            with SessionBrowser() as browser:
                sessions = browser.sessions(workspace)
                passing = browser.sessions(workspace, only=only) if any(only) else None
            try:
                standings = Standings(workspaces.standings_in(workspace), retention())
                return _Listing(sessions, standings, schedule.status(workspace).text, passing)
            except EXPECTED as error:
                return _Listing(sessions, _UNKNOWN, explain(error), passing)

        self.load("sessions", fetch, self._show_sessions)

    def _show_sessions(self, fetched: _Listing) -> None:
        self._all, self._standings, self._schedule, passing = fetched
        self._names_listed = overviews.names_in(self._all)
        shown, reading = self._all if passing is None else passing, self.shell.reading
        progress = [f"reading {reading:.0%}"] if reading else []
        if passing is None:
            self.sessions.title = " · ".join(["Sessions", *progress])
            self.sessions.empty = "Looking for sessions…" if reading is not None else "No sessions here."
        else:
            self.sessions.title = " · ".join([f"{len(passing):,} of {len(self._all):,}", *self.conditions(), *progress])
            self.sessions.empty = "No session matches. Esc clears the filter."
        self.sessions.show(shown, shown[0].id if shown and self.sessions.cursor == 0 else None)
        self._show_about()
        self._show_digest()

    def _show_about(self) -> None:
        self._welcome.follow(self._known, self._all)
        if overview := self._overview:
            self._about.title = overview.workspace.name
            self._about.note = (f"{overview.pending} to review", "info") if overview.pending else ""
            self._about.show(overviews.about(overview, self._all, self._schedule, self._about.inner_width))

    def _show_digest(self) -> None:
        session, standings = self.session, self._standings
        self.redraw_bars()
        if not session:
            self.digest.title, self.digest.note = "Digest", ""
            self._previewed = None
            self.drop_load("digest")
            self.digest.show(self._without_sessions())
            self._work.show([])
            return
        limit = -1 if self.digest.has_focus and session.messages < 5000 else _PREVIEWED_TURNS
        beside = self._work.inner_width if self._work.display else 0
        wanted = session, standings.of(session), standings.days_left(session), is_on(session.id, "use"), limit, beside
        same = isinstance(self._previewed, tuple) and self._previewed[0].id == session.id

        def fetch() -> tuple[list[TextBlock], list[TextBlock]]:
            from dream_tui.ui.render import digests

            with SessionBrowser() as browser:
                return digests.preview(browser, session, overviews.remarks(session, standings), limit, beside)

        def show(panes: tuple[list[TextBlock], list[TextBlock]]) -> None:
            self.digest.title, self.digest.note = session.title or "(untitled)", (session.id, "muted")
            self.digest.show(panes[0], keep_place=same)
            self._work.show(panes[1])

        if wanted != self._previewed:
            self._previewed = wanted
            self.load("digest", fetch, show)

    def on_descendant_focus(self) -> None:
        if self.digest.has_focus:
            self._show_digest()

    @property
    def _overview(self) -> Overview | None:
        return next((each for each in self._known if each.workspace == self._listed), None)

    @property
    def _any_sessions(self) -> bool:
        return any(each.sessions for each in self._known)

    def _without_sessions(self) -> list[TextBlock]:
        if self._all or self.shell.reading is not None:
            return [say("")]
        if not self._any_sessions:
            return overviews.nothing_found()
        steps = ("W", "Pick another workspace"), ("s", "Search all sessions"), ("2", "See or add to its memory")
        return advice(f"No agent has worked in {paths.with_tilde(self.shell.workspace.path)}.", *steps)

    def _draw_space(self, row: Overview | Fold, width: int) -> list[Text]:
        if isinstance(row, Fold):
            return overviews.draw_fold(row, width)
        path = row.workspace.path
        name = f"{path.name} ({path.parent.name})" if self._names[path.name] > 1 else path.name
        return overviews.draw_workspace(row, name or str(path), width)

    def _draw_session(self, session: Session, width: int) -> Text:
        return overviews.draw_session(session, self._standings, self._names_listed, width)

    def _words(self, session: Session) -> str:
        return f"{session.title} {session.agent} {session.branch} {session.id} {self._standings.of(session).status}"

    def action_turn(self, step: int) -> None:
        self.spaces.action_move(step)

    def action_welcome(self) -> None:
        self._welcome.switch(shown=not self._welcome.display)
        self.call_after_refresh(self._show_about)

    def action_demo(self) -> None:
        self.app.exit("demo")

    async def action_filter(self) -> None:
        if self.spaces.has_focus:
            self._unfolded = True
            self._show_workspaces()
        await self.filter_rows(self.spaces if self.spaces.has_focus else self.sessions)

    async def action_open(self) -> None:
        from dream_tui.ui.screens.transcript import TranscriptPage

        if self.spaces.has_focus and isinstance(self.spaces.current, Fold):
            self._unfolded = not self.spaces.current.open
            if not self._unfolded:
                self._leave_the_fold()
            self._show_workspaces()
        elif self.spaces.has_focus:
            self.action_side(1)
        elif self.session:
            await self.shell.push(TranscriptPage(self.session))


def _key_of(row: Overview | Fold) -> object:
    return row.workspace if isinstance(row, Overview) else Fold


def _path_of(row: Overview | Fold) -> str:
    return paths.with_tilde(row.workspace.path) if isinstance(row, Overview) else ""
