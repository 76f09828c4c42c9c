"""One search over all sessions and all memory."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock, settings
from dream_tui.actions import search
from dream_tui.actions.entries import peek
from dream_tui.actions.search import Hit, query_words
from dream_tui.errors import explain
from dream_tui.text import count
from dream_tui.ui.dialogs.basic import Prompt
from dream_tui.ui.flows import EXPECTED, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import blocks, entries
from dream_tui.ui.render.lines import joined, line, spread
from dream_tui.ui.render.turns import Turns
from dream_tui.ui.screens.entry_page import Chosen
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.grouped_rows import GroupedRows
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.workspace import Workspace

Found = Hit | Chosen
_MOST = 200
_MOST_ENTRIES = 50
_SPEAKERS = {"human": "you", "assistant": "agent"}
_PER_SESSION = 3
"""Matches shown until the session is unfolded."""


class SearchPage(PageScreen):
    AUTO_FOCUS = "#results"
    PREVIEW = "#preview"
    BINDINGS = [
        key("enter", "open", "open", "Go to the turn or the entry"),
        key("slash,s", "ask", "search", "Change the search"),
        key("space", "unfold", "all matches", "Show all of the session's matches, or only its best"),
        key("w", "switch", "this workspace/all", "Search this workspace only, or all"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: GroupedRows[Found] = GroupedRows(
            "Search", self._draw, _key_of, id="results", group=_group_of, heading=self._heading
        )
        self.preview = Pager(id="preview")
        self._text = ""
        self._only: Workspace | None = None
        self._groups: dict[object, list[Found]] = {}
        self._unfolded: set[object] = set()
        self._is_cut_off = False

    def body(self) -> ComposeResult:
        yield Container(self.rows.add_class("greater"), self.preview.add_class("lesser"), classes="main")

    async def opened(self) -> None:
        await self.action_ask()

    def applies(self, action: str) -> bool:
        result = self.rows.current
        if action == "unfold":
            return isinstance(result, Hit) and len(self._groups[_group_of(result)]) > _PER_SESSION
        return action != "open" or result is not None

    def labels(self) -> dict[str, str]:
        result = self.rows.current
        return {"unfold": "fewer"} if result and _group_of(result) in self._unfolded else {}

    def reload(self) -> None:
        text, only = self._text, self._only
        self.load("results", lambda: self._find(text, only), self._show)

    def catalog_changed(self) -> None:
        self.reload()

    def _find(self, text: str, only: Workspace | None) -> list[Found]:
        words = query_words(text)
        if not words:
            return []
        found: list[Found] = []
        others = [each for each in Workspace.with_memory() if each.is_personal or not only]
        for workspace in dict.fromkeys([only or self.shell.workspace, *others]):
            try:
                if only or not settings.load(workspace).excluded:
                    memory = peek(self.shell.access(workspace))
                    found += [Chosen(workspace, entry, memory) for entry in memory.matching(" ".join(words))]
            except EXPECTED as error:
                self.shell.tell_once(f"{workspace.name}: {explain(error)}", "error")
        return [*found[:_MOST_ENTRIES], *search.turns(text, only, _MOST)]

    def _show(self, results: list[Found]) -> None:
        self.rows.title = f"Search {self._only.name if self._only else 'all workspaces'}: {self._text}"
        how = 'Type words, or "a phrase", to search all sessions and memory.'
        self.rows.empty = "Nothing matches. / changes the search." if self._text else how
        self._is_cut_off = sum(isinstance(each, Hit) for each in results) == _MOST
        self._groups = {}
        for result in results:  # So a session stands where its best match would.
            self._groups.setdefault(_group_of(result), []).append(result)
        self._show_groups()

    def _show_groups(self, select: object = None) -> None:
        self.rows.show([result for members in self._groups.values() for result in self._shown_of(members)], select)
        self.redraw_bars()

    def _shown_of(self, members: list[Found]) -> list[Found]:
        is_folded = isinstance(members[0], Hit) and _group_of(members[0]) not in self._unfolded
        return members[:_PER_SESSION] if is_folded else members

    def _search_for(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self._unfolded.clear()
            self.rows.move_to(0)
            self.reload()

    def _heading(self, first: Found, width: int) -> Text:
        members = self._groups[_group_of(first)]
        if not isinstance(first, Hit):
            return spread(line(("Memory and proposals", "heading")), line((first.workspace.name, "muted")), width)
        session, shown = first.session, len(self._shown_of(members))
        matches = count(len(members), "match", "matches")
        if shown < len(members):
            matches = f"{shown} of {len(members)}{'+' if self._is_cut_off else ''} matches"
        place = "" if self._only else Workspace.containing(session.workspace).name
        facts = joined((fact, "muted") for fact in (matches, place, str(clock.day(session.ended))))
        return spread(line((session.title or "(untitled)", "heading")), facts, width)

    def _draw(self, result: Found, width: int) -> Text:
        if isinstance(result, Hit):
            role = result.turn.role
            speaker = (f"  {_SPEAKERS.get(role, role):<8}", "accent" if role == "human" else "muted")
            text = line(result.snippet)
        else:
            speaker, text = ("  ", ""), line(entries.row(result.entry), (f" · {result.entry.topic}", "muted"))
        text.highlight_words(query_words(self._text), "key", case_sensitive=False)
        return line(speaker, text)

    def on_moved(self, message: Moved) -> None:
        if message.panel is not self.rows:
            return
        self.redraw_bars()
        result = self.rows.current
        self.preview.marked = query_words(self._text)
        if isinstance(result, Hit):
            turns = Turns(self.shell.browser, result.session)
            self.preview.title = result.session.title
            self.preview.show(turns.around(result.turn.key), turns.more)
            self.preview.reveal(result.turn)
        elif result:
            standing, _ = entries.standing(result.entry)
            self.preview.title = f"{standing.capitalize()} · {result.workspace.name}"
            self.preview.show(entries.details(result.entry, result.memory))
        else:
            self.preview.title = ""
            self.preview.show([blocks.gap()])

    def action_unfold(self) -> None:
        assert self.rows.current
        group = _group_of(self.rows.current)
        self._unfolded ^= {group}
        self._show_groups(None if group in self._unfolded else _key_of(self._groups[group][0]))

    def action_switch(self) -> None:
        self._only = None if self._only else self.shell.workspace
        self.reload()

    @flow
    async def action_ask(self) -> None:
        text = await self.shell.ask(Prompt("Search", self._text, self._search_for, self.rows.action_move))
        self._search_for(self._text if text is None else text)
        if not self._text:
            await self.shell.back()

    async def action_open(self) -> None:
        from dream_tui.ui.screens.memory import MemoryPage
        from dream_tui.ui.screens.transcript import TranscriptPage

        result = self.rows.current
        if isinstance(result, Hit):
            await self.shell.push(TranscriptPage(result.session, result.turn, query_words(self._text)))
        elif result:
            if not result.workspace.is_personal:
                self.shell.select(result.workspace)
            await self.shell.push(MemoryPage(result.entry.id))


def _group_of(result: Found) -> object:
    return result.session.key if isinstance(result, Hit) else result.workspace


def _key_of(result: Found) -> object:
    return result.turn.key if isinstance(result, Hit) else result.key
