"""One session, turn by turn."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock
from dream_tui.actions import entries
from dream_tui.actions.sessions import Session, SessionBrowser, Turn
from dream_tui.actions.views import EntryView
from dream_tui.errors import DreamError
from dream_tui.text import count
from dream_tui.ui.flows import changing, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render.entries import standing
from dream_tui.ui.render.lines import joined
from dream_tui.ui.render.turns import SIGNS, Turns, glimpses, is_foldable
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.shell import Shell
from dream_tui.ui.widgets.outline import Heading, Outline, headings
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.turn_pager import TurnPager
from dream_tui.workspace import Workspace

Citation = tuple[Workspace, EntryView]
"""An entry that quotes a turn."""
_LONGEST_COPY = 70_000
"""Terminals drop a longer OSC 52 sequence without a word."""


async def open_quote(shell: Shell, session_id: str, turn_id: str, quote: str, source: Citation | None = None) -> None:
    session, turn = shell.browser.quoted(turn_id, session_id)
    opening = " ".join(quote.split()[:4])  # The whole quote may be wrapped over lines.
    marked = [text for text in (quote, opening) if text]
    await shell.push(TranscriptPage(session, turn, marked, source))


class TranscriptPage(PageScreen):
    TAB = "sessions"
    PREVIEW = AUTO_FOCUS = "#turns"
    SIGNS = SIGNS
    BINDINGS = [
        key("right_square_bracket", "human(1)", "next prompt", "Go to your next turn"),
        key("left_square_bracket", "human(-1)", "", "Go to your previous turn"),
        key("c", "commit", "commit", "Show the commit that added the entry citing this turn"),
        key("enter,space", "open", "unfold", "Unfold or fold the turn"),
        key("n", "match(1)", "match", "Go to the next match"),
        key("N", "match(-1)", "", "Go to the previous match"),
        key("slash", "find", "find", "Find text in this session"),
        key("m", "remember", "remember", "Save the turn as a memory"),
        key("y", "copy", "copy", "Copy the turn"),
        key("r", "resume", "resume", "Resume the session in its agent and folder"),
        key("u", "subagent", "subagents", "Open a subagent's session"),
        key("f", "follow", "follow", "Follow the session as it grows, or stop"),
    ]

    def __init__(
        self,
        session: Session,
        turn: Turn | None = None,
        marked: Sequence[str] = (),
        source: Citation | None = None,
    ) -> None:
        """Opens at `turn`, with the `marked` words highlighted. `source` is the entry whose quote led here."""
        super().__init__()
        self.session, self._start, self._source = session, turn, source
        self.workspace = Workspace.containing(session.workspace)
        self.turns = Turns(self.shell.browser, session)
        self.pager, self.outline = TurnPager(self.turns, self._fetch_glimpses), Outline(self.turns.cited)
        self.pager.marked = list(marked)
        self._citing: dict[str, EntryView] = {}
        self._has_subagents = bool(self.shell.browser.subagents(session))
        self._searches = 0

    def body(self) -> ComposeResult:
        yield Container(self.outline, self.pager, classes="columns")

    def begin(self) -> None:
        self._describe()
        task = next(self.shell.browser.turns(self.session, limit=1), None) if self.session.subagent else None
        if first := self._start or task:
            self.pager.land(first)
        else:
            self.pager.action_edge(-1)
        self.call_after_refresh(self.reload)
        self.call_after_refresh(self._fetch_outline, [])
        if self.session.problem:
            self.shell.tell(self.session.problem, "warning")

    def reload(self) -> None:
        def citing() -> dict[str, EntryView]:
            memory = entries.peek(self.shell.access(self.workspace))
            quoting = [entry for entry in memory.values() if entry.status != "rejected" and not entry.is_tidy_step]
            quoting.sort(key=lambda entry: (entry.status == "active", entry.awaits_review))  # The last one counts.
            return {each.turn: entry for entry in quoting for each in entry.evidence}

        self.load("citations", citing, self._mark)

    def catalog_changed(self) -> None:
        try:
            session = self.shell.browser.session(self.session.id)
        except DreamError:
            return  # Deleted by its agent, or about to be read again. What is on screen stays.
        rebuilt, grown = session.key != self.session.key, session != self.session
        self.session = self.turns.session = session
        self._has_subagents = bool(self.shell.browser.subagents(session))
        if grown:
            self._fetch_outline([] if rebuilt else list(self.outline.items))
        if self.pager.following and grown:
            self.pager.action_edge(1)
        elif rebuilt or not self.pager.items():
            self._find_place_again()
        self._describe()

    def _find_place_again(self) -> None:
        turn = self.turn and self.shell.browser.turn(self.turn.id, self.session.id)
        if turn:
            self.pager.land(turn, unfold=False)
        else:
            self.pager.action_edge(-1)

    @property
    def turn(self) -> Turn | None:
        return self.pager.selected if isinstance(self.pager.selected, Turn) else None

    def applies(self, action: str) -> bool:
        turn = self.turn
        return {
            "open": bool(turn),  # On any turn, or else the key bar would be sent again with most moves.
            "remember": bool(turn),
            "copy": bool(turn),
            "commit": self._cited_by() is not None,
            "match": bool(self.pager.marked),
            "subagent": self._has_subagents,
        }.get(action, True)

    def labels(self) -> dict[str, str]:
        if self.outline.has_focus:
            opens = "read"
        elif self.turn and self.turn.id in self.turns.unfolded and is_foldable(self.turn):
            opens = "fold"
        else:
            opens = "unfold"
        return {"open": opens, "follow": "stop following" if self.pager.following else "follow"}

    def on_moved(self, message: Moved) -> None:
        heading, here = self.outline.current, self.outline.index_of(self.turn.key if self.turn else 0)
        if message.panel is self.outline and self.outline.has_focus and heading and here != self.outline.cursor:
            if turn := self.shell.browser.turn(heading.turn, self.session.id):
                self.pager.land(turn)
        elif not self.outline.has_focus:
            self.outline.move_to(here)
        self._describe()

    def on_unmount(self) -> None:
        self._searches += 1

    def action_open(self) -> None:
        if self.outline.has_focus:
            self.set_focus(self.pager)
        elif (turn := self.turn) and is_foldable(turn):
            self.turns.unfolded ^= {turn.id}
            self.pager.redo([turn])
            self.redraw_bars()

    def action_human(self, direction: int) -> None:
        here = self.turn.key if self.turn else 0
        beyond = self.shell.browser.turns(self.session, here, backwards=direction < 0, typed=True, limit=1)
        if turn := next(beyond, None):
            self.pager.land(turn)

    def action_follow(self) -> None:
        if self.pager.following:
            self.pager.following = False
        else:
            self.pager.action_edge(1)
        self._describe()

    def action_copy(self) -> None:
        if self.turn:
            whole = self.turns.text(self.turn)
            text = whole.encode()[:_LONGEST_COPY].decode(errors="ignore")
            self.app.copy_to_clipboard(text)
            rest = f" The whole turn is in `dream show {self.session.id}`." if text != whole else ""
            self.shell.tell(f"Sent {count(len(text), 'character')} to your terminal's clipboard.{rest}")

    @changing
    async def action_resume(self) -> None:
        from dream_tui.ui.dialogs.resume import resume_session

        await resume_session(self.shell, self.session)

    @flow
    async def action_find(self) -> None:
        from dream_tui.ui.dialogs.basic import Prompt

        text = await self.shell.ask(Prompt("Find"))
        if text is not None:
            self.pager.marked = [text] if text else []
            self.pager.redraw()
            self._search(1, including_this=True)

    def action_match(self, direction: int) -> None:
        if not self.pager.next_mark(direction):
            self._search(direction, including_this=False)

    @changing
    async def action_remember(self) -> None:
        from dream_tui.ui.dialogs.entry_forms import remember

        if self.turn:
            await remember(self.shell, self.workspace, self.session, self.turn, self.turns.text(self.turn))

    @flow
    async def action_commit(self) -> None:
        from dream_tui.ui.screens.history import show_origin

        if source := self._cited_by():
            await show_origin(self.shell, *source)

    @flow
    async def action_subagent(self) -> None:
        from dream_tui.ui.dialogs.picker import Option, Picker

        found = self.shell.browser.subagents(self.session)
        options = [Option(each, f"{n}. {each.title}", clock.local(each.started)) for n, each in enumerate(found, 1)]
        session = found[0] if len(found) == 1 else await self.shell.ask(Picker("Subagents", options))
        if session:
            await self.shell.push(TranscriptPage(session))

    def _cited_by(self) -> Citation | None:
        if self._source and self.turn == self._start:
            return self._source
        entry = self._citing.get(self.turn.id) if self.turn else None
        return (self.workspace, entry) if entry else self._source

    def _search(self, direction: int, including_this: bool) -> None:
        self._searches += 1
        number, session, words = self._searches, self.session, [word.casefold() for word in self.pager.marked]
        here = self.turn.key if self.turn else 0
        start = here - 1 if including_this else here

        def find() -> Turn | None:
            with SessionBrowser() as browser:
                return browser.next_match(session, start, direction, words, lambda: number == self._searches)

        def show(turn: Turn | None) -> None:
            if turn:
                self.pager.land(turn)
            else:
                self.shell.tell("Nothing in this session matches.", "warning")
            self._describe()

        if words:
            self._describe("searching…")
            self.load("match", find, show)

    def _fetch_outline(self, known: list[Heading]) -> None:
        def fetch() -> list[Heading]:
            with SessionBrowser() as browser:
                return known + headings(browser, self.session, known[-1].key if known else 0)

        def show(found: list[Heading]) -> None:
            self.outline.show(found)
            self.on_moved(Moved(self.pager))

        self.load("outline", fetch, show)

    def _fetch_glimpses(self, turns: list[Turn]) -> None:
        def fetch() -> dict[str, str]:
            with SessionBrowser() as browser:
                if browser.is_quick_to_read(self.session):
                    return glimpses(browser, turns)
            return dict.fromkeys((turn.id for turn in turns), "")

        def show(found: dict[str, str]) -> None:
            self.turns.glimpses |= found
            self.pager.redo(turn for turn in turns if turn.id not in self.turns.unfolded)

        self.load("glimpses", fetch, show)

    def _mark(self, citing: dict[str, EntryView]) -> None:
        cited, standings = self.turns.cited, {turn: standing(entry) for turn, entry in citing.items()}
        changed, self._citing = {turn for turn, _ in cited.items() ^ standings.items()}, citing
        cited.clear()
        cited.update(standings)
        self.pager.redo(turn for turn in self.pager.items() if isinstance(turn, Turn) and turn.id in changed)
        self.outline.show(self.outline.items)
        self._describe()

    def _describe(self, activity: str = "") -> None:
        session = self.session
        title = session.title or session.id
        self.pager.title = f"Subagent: {title}" if session.subagent else title
        counts = f"{count(session.messages, 'message')}, {count(session.tool_calls, 'tool call')}"
        if self.pager.following and not activity:
            activity = "following"
        prompts = len(self.outline.items)
        place = f"prompt {self.outline.cursor + 1:,}/{prompts:,}" if prompts > 1 else ""
        self.pager.note = joined([(activity, "key"), place, (f"{session.agent} · {counts}", "muted")])
        self.pager.redraw()
        self.redraw_bars()
