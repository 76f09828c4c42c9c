"""Dreams' reflections and the user's own, and the lessons that recur."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock
from dream_tui.actions import journal
from dream_tui.dreaming.run import narration
from dream_tui.memory import wording
from dream_tui.text import headline
from dream_tui.ui.dialogs.basic import Prompt
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.flows import changing, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import TextBlock, advice, gap, say, section
from dream_tui.ui.render.lines import joined, line
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows

Row = journal.Page | journal.Recurring
_EMPTY = advice("Each dream leaves a page here.", ("d", "Dream now"), ("a", "Write a reflection of your own"))


class JournalPage(PageScreen):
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
        self.rows: Rows[Row] = Rows("Journal", _draw, _key_of, id="pages")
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
        self.rows.note = (f"/{self._text}", "accent") if self._text else ""
        if self._recurring:
            self.rows.title, self.rows.empty = "Recurring lessons", "No lesson appears on two pages yet."
            self.rows.show(journal.recurring(found))
        else:
            self.rows.title, self.rows.empty = "Journal", "Nothing matches." if pages else ""
            self.rows.show(found)
        self._show_page(keep_place=True)

    def on_moved(self, message: Moved) -> None:
        if message.panel is self.rows:
            self._show_page()

    def _show_page(self, keep_place: bool = False) -> None:
        row = self.rows.current
        self.page.marked = self._text.split()
        if isinstance(row, journal.Recurring):
            shown = _recurring_lesson(row)
        elif row:
            shown = _whole_page(row)
        else:
            shown = [] if self._pages else _EMPTY
        self.page.show(shown, keep_place=keep_place)
        self.redraw_bars()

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
        typed = await self.shell.ask(Prompt("Search", self._text, self._search_for, self.rows.action_move))
        self._search_for(typed or "")

    @changing
    async def action_add(self) -> None:
        shell = self.shell

        async def save(reflection: str, lessons: str) -> None:
            await shell.write(lambda: journal.add(shell.access(shell.workspace), reflection, lessons.splitlines()))

        fields = [Field("Reflection", long=True), Field("Lessons", hint="One a line. Ctrl+J starts a line.", long=True)]
        await shell.ask(Form(fields, save))


def _draw(row: Row, _width: int) -> Text:
    if isinstance(row, journal.Recurring):
        return line((f"{len(row.pages):>3}× ", "key"), row.lesson)
    day = str(clock.day(clock.seconds(row.time)))
    author = (f" {row.by:<6}", "primary" if row.by == "dream" else "accent")
    return line((day, "muted"), author, headline(row.text, 200))


def _recurring_lesson(recurring: journal.Recurring) -> list[TextBlock]:
    shown = [say((recurring.lesson, "bold"))]
    for page in recurring.pages:
        shown += [gap(), _facts(page), *blocks.markdown(page.reflection)[:1]]
    return shown


def _whole_page(page: journal.Page) -> list[TextBlock]:
    return [
        _facts(page),
        *blocks.markdown(page.reflection),
        *_bullets("Lessons", page.lessons),
        *_bullets("Findings", [wording.finding_line(change) for change in page.changes + page.refused]),
    ]


def _facts(page: journal.Page) -> TextBlock:
    facts = [clock.local(clock.seconds(page.time)), page.by, *narration.model_and_cost(page.model, page.cost)]
    return say(joined((fact, "muted") for fact in facts))


def _bullets(title: str, items: list[str]) -> list[TextBlock]:
    if not items:
        return []
    return section(title) + [say(item, lead=("• ", "primary")) for item in items]


def _key_of(row: Row) -> str:
    return row.id if isinstance(row, journal.Page) else row.lesson
