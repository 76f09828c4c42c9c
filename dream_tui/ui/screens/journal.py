"""Dreams' reflections and the user's own, and the lessons that recur."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock
from dream_tui.dreaming import journal
from dream_tui.dreaming.run import narration
from dream_tui.memory import wording
from dream_tui.settings import OFFLINE
from dream_tui.text import headline
from dream_tui.ui.dialogs.basic import Prompt
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.flows import changing, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import Block, advice, gap, say, section
from dream_tui.ui.render.lines import joined, line
from dream_tui.ui.screens.page import Page
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows

Row = journal.Page | journal.Recurring
_EMPTY = advice("Each dream leaves a page here.", ("d", "Dream now"), ("a", "Write a reflection of your own"))


class JournalPage(Page):
    TAB = "journal"
    AUTO_FOCUS = "#pages"
    PREVIEW = "#page"
    BINDINGS = [
        key("a", "add", "add", "Write a reflection"),
        key("r", "recurring", "recurring lessons", "Show the lessons that recur, or the pages again"),
        key("slash", "search", "search", "Search the journal"),
        key("enter", "open", "commit", "Show the dream's commit"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows[Row] = Rows("Journal", self._draw, _key_of, id="pages")
        self.page = Pager("Page", id="page")
        self._pages: list[journal.Page] = []
        self._recurring, self._text = False, ""

    def body(self) -> ComposeResult:
        yield Container(self.rows.add_class("lesser"), self.page.add_class("greater"), classes="main")

    def applies(self, action: str) -> bool:
        row = self.rows.current
        return action != "open" or (isinstance(row, journal.Page) and bool(row.commits))

    def narrowed(self) -> bool:
        return bool(self._text) or self._recurring

    def labels(self) -> dict[str, str]:
        return {"recurring": "pages"} if self._recurring else {}

    def reload(self) -> None:
        self.load("pages", lambda: journal.read(self.shell.workspace), self._show)

    def _show(self, pages: list[journal.Page]) -> None:
        self._pages = pages
        found = journal.search(pages, self._text) if self._text else pages
        self.rows.title = "Recurring lessons" if self._recurring else "Journal"
        self.rows.note = (f"/{self._text}" * bool(self._text), "accent")
        self.rows.empty = "No lesson stands on two pages yet." if self._recurring else "Nothing matches." * bool(pages)
        self.rows.show(journal.recurring(found) if self._recurring else found)
        self._show_page(keep_place=True)

    def on_moved(self, message: Moved) -> None:
        if message.panel is self.rows:
            self._show_page()

    def _show_page(self, keep_place: bool = False) -> None:
        row = self.rows.current
        self.page.marked = self._text.split()
        if isinstance(row, journal.Recurring):
            shown = [say((self.shell.mask(row.lesson), "bold"))]
            shown += [block for page in row.pages for block in (gap(), *self._blocks(page)[:2])]
        else:
            shown = self._blocks(row) if row else _EMPTY * (not self._pages)
        self.page.show(shown, keep_place=keep_place)
        self.redraw_bars()

    def _blocks(self, page: journal.Page) -> list[Block]:
        cost = page.cost * (page.model != OFFLINE)
        facts = clock.local(clock.seconds(page.time)), page.by, narration.model_label(page.model), cost
        found = [say(joined((fact, "muted") for fact in facts)), *blocks.markdown(self.shell.mask(page.reflection))]
        changes, refused = list(map(wording.journal_line, page.changes)), list(map(wording.journal_line, page.refused))
        for title, items in ("Lessons", page.lessons), ("What changed", changes), ("Refused", refused):
            found += section(title) * bool(items) + [
                say(self.shell.mask(each), lead=("• ", "primary")) for each in items
            ]
        return found

    def _draw(self, row: Row, _width: int) -> Text:
        if isinstance(row, journal.Recurring):
            return line((f"{len(row.pages):>3}× ", "key"), self.shell.mask(row.lesson))
        author = (f" {row.by:<6}", "primary" if row.by == "dream" else "accent")
        return line(
            (str(clock.day(clock.seconds(row.time))), "muted"), author, headline(self.shell.mask(row.text), 200)
        )

    def _search_for(self, text: str) -> None:
        self._text = text.strip()
        self._show(self._pages)

    def action_recurring(self) -> None:
        self._recurring = not self._recurring
        self._show(self._pages)

    async def action_back(self) -> None:
        if self._text:
            self._search_for("")
        elif self._recurring:
            self.action_recurring()
        else:
            await super().action_back()

    async def action_open(self) -> None:
        from dream_tui.ui.screens.history import HistoryPage

        if isinstance(page := self.rows.current, journal.Page) and page.commits:
            await self.shell.push(HistoryPage(self.shell.workspace, page.commits[-1]))

    @flow
    async def action_search(self) -> None:
        self._search_for(
            await self.shell.ask(Prompt("Search", self._text, self._search_for, self.rows.action_move)) or ""
        )

    @changing
    async def action_add(self) -> None:
        shell = self.shell

        async def save(reflection: str, lessons: str) -> None:
            await shell.write(lambda: journal.add(shell.workspace, shell.mask, reflection, lessons.splitlines()))

        fields = [Field("Reflection", long=True), Field("Lessons", hint="One a line. Ctrl+J starts a line.", long=True)]
        await shell.ask(Form(fields, save))


def _key_of(row: Row) -> str:
    return row.id if isinstance(row, journal.Page) else row.lesson
