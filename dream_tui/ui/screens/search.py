"""One search over all sessions and all memory."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock, settings
from dream_tui.actions import search
from dream_tui.actions.entries import peek
from dream_tui.actions.search import Hit, query_words
from dream_tui.errors import explain
from dream_tui.ui.dialogs.basic import Prompt
from dream_tui.ui.flows import EXPECTED, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import blocks, entries
from dream_tui.ui.render.lines import line, spread
from dream_tui.ui.render.turns import Turns
from dream_tui.ui.screens.entry_page import Chosen
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows
from dream_tui.workspace import Workspace

Found = Hit | Chosen
_MOST = 200
_MOST_ENTRIES = 50


class SearchPage(PageScreen):
    AUTO_FOCUS = "#results"
    PREVIEW = "#preview"
    BINDINGS = [
        key("enter", "open", "open", "Go to the turn or the entry"),
        key("slash,s", "ask", "search", "Change the search"),
        key("w", "switch", "this workspace/all", "Search this workspace only, or all"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows[Found] = Rows("Search", self._draw, _key_of, id="results", lines=2)
        self.preview = Pager(id="preview")
        self._text = ""
        self._only: Workspace | None = None

    def body(self) -> ComposeResult:
        yield Container(self.rows.add_class("greater"), self.preview.add_class("lesser"), classes="main")

    async def opened(self) -> None:
        await self.action_ask()

    def applies(self, action: str) -> bool:
        return action != "open" or self.rows.current is not None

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
        self.rows.show(results)

    def _search_for(self, text: str) -> None:
        if text != self._text:
            self._text = text
            self.rows.move_to(0)
            self.reload()

    def _draw(self, result: Found, width: int) -> list[Text]:
        if isinstance(result, Hit):
            place = f"{Workspace.containing(result.session.workspace).name} · {clock.day(result.turn.time)}"
            source = line(("you", "accent") if result.turn.role == "human" else (result.turn.role, "primary"))
            source, text = line(source, (f" · {result.session.title}", "muted")), line("  ", result.snippet)
        else:
            place, source = result.workspace.name, line(("memory", "good"), (f" · {result.entry.topic}", "muted"))
            text = entries.summary(result.entry)
        text.highlight_words(query_words(self._text), "key", case_sensitive=False)
        return [spread(source, line((place, "muted")), width), text]

    def on_moved(self, message: Moved) -> None:
        if message.panel is not self.rows:
            return
        result = self.rows.current
        self.preview.marked = query_words(self._text)
        if isinstance(result, Hit):
            turns = Turns(self.shell.browser, result.session)
            self.preview.title = result.session.title
            self.preview.show(turns.around(result.turn.key), turns.more)
            self.preview.reveal(result.turn)
        elif result:
            self.preview.title = f"Entry {result.entry.id}"
            self.preview.show(entries.details(result.entry, result.memory))
        else:
            self.preview.title = ""
            self.preview.show([blocks.gap()])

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


def _key_of(result: Found) -> object:
    return result.turn.key if isinstance(result, Hit) else result.key
