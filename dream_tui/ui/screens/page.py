"""A full screen: the tabs above, the keys below, and the actions that work everywhere."""

from importlib import import_module
from typing import Any

from textual.app import ComposeResult
from textual.binding import Binding

from dream_tui.ui import keys
from dream_tui.ui.drawing import fitted, joined, line
from dream_tui.ui.flows import changing, flow
from dream_tui.ui.keys import key
from dream_tui.ui.screens.base import Base
from dream_tui.ui.widgets.bars import Bar, Label, Labels
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.rows import Rows

TABS = {
    "sessions": "Workspaces and their sessions",
    "memory": "The index, the topics and their entries",
    "review": "What waits for your decision",
    "dream": "The running dream, and past ones",
    "history": "The memory's commits",
    "journal": "Reflections and lessons",
}
_ALWAYS = [key("question_mark", "help", "keys", "List the keys"), key("q,ctrl+c", "app.quit", "quit", "Quit")]


def page_class(name: str) -> type["Page"]:
    kind: type[Page] = getattr(import_module(f"{__package__}.{name}"), f"{name.title()}Page")
    return kind


class Page(Base[None]):
    ALLOW_IN_MAXIMIZED_VIEW = "Bar"
    TAB = ""
    PREVIEW = ""
    """The pager that J and K scroll."""
    BINDINGS = [
        *(key(str(n), f"go('{name}')", "", f"{name.title()}: {TABS[name].lower()}") for n, name in enumerate(TABS, 1)),
        key("d", "dream", "", "Dream about this workspace's new sessions"),
        key("s", "go('search')", "", "Search all sessions and memory"),
        key("b", "go('bridge')", "", "Bridge: put entries into AGENTS.md"),
        key("M", "pick_model", "", "Pick the model"),
        key("comma", "go('settings')", "", "Settings"),
        key("T", "pick_theme", "", "Pick a theme"),
        key("colon,ctrl+p", "palette", "", "Command palette"),
        key("tab", "app.focus_next", "", "Next pane"),
        key("J", "scroll_preview(1)", "", "Scroll the preview down"),
        key("K", "scroll_preview(-1)", "", "Scroll the preview up"),
        key("plus", "zoom", "", "Give the pane the whole screen, or put it back"),
        key("escape", "back", "", "Clear the filter, or go back"),
        *_ALWAYS,
    ]

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield Bar(self._tabs)
        yield from self.body()
        yield Bar(self._keys)

    def begin(self) -> None:
        self.reload()

    async def opened(self) -> None:
        """Called once a tab's key or the palette has led here."""

    def returned_to(self) -> None:
        self.shell.select(self.shell.workspace)
        self.reload()
        self.catalog_changed()
        self.redraw_bars()

    def reload(self) -> None:
        """Read again what is shown: memory or settings have changed."""

    def catalog_changed(self) -> None:
        """Sessions have come or grown."""

    def redraw_bars(self) -> None:
        for bar in self.query(Bar):
            bar.redraw()

    def on_descendant_focus(self) -> None:
        self.redraw_bars()

    def applies(self, action: str) -> bool:
        """Whether the action means anything for what is selected now."""
        return True

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.applies(action)

    def offered(self) -> list[Binding]:
        def works(action: str) -> bool:
            changes = getattr(getattr(self, f"action_{action}", None), "changes", False)
            return self.applies(action) and not (changes and self.shell.read_only)

        return [binding for binding in keys.declared(type(self)) if works(binding.action.partition("(")[0])]

    async def action_go(self, name: str) -> None:
        if name != self.TAB or type(self) is not page_class(name):
            await self.shell.open(name)

    async def action_back(self) -> None:
        filtered = [rows for rows in self.query(Rows) if rows.filter_text]
        if filtered:
            filtered[0].filter("")
        elif self.maximized:
            self.minimize()
        else:
            await self.shell.back()

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            self.maximize(self.focused, container=False)

    def action_scroll_preview(self, direction: int) -> None:
        if self.PREVIEW:
            self.query_one(self.PREVIEW, Pager).scroll_lines(3 * direction)

    @flow
    async def filter_rows(self, rows: Rows[Any]) -> None:
        from dream_tui.ui.screens.dialogs import Prompt

        rows.filter(await self.shell.ask(Prompt("Filter", rows.filter_text, rows.filter)) or "")

    @flow
    async def action_help(self) -> None:
        from dream_tui.ui.screens.palette import show_help

        await show_help(self)

    @flow
    async def action_palette(self) -> None:
        from dream_tui.ui.screens.palette import run_palette

        await run_palette(self)

    @flow
    async def action_pick_theme(self) -> None:
        from dream_tui.ui.screens.palette import pick_theme

        await pick_theme(self.shell)

    @changing
    async def action_pick_model(self) -> None:
        from dream_tui.ui.screens.models import pick_model

        await pick_model(self.shell)

    @changing
    async def action_dream(self) -> None:
        from dream_tui.ui.screens.starting import start_dream

        await start_dream(self.shell)

    def _tabs(self, width: int) -> Labels:
        shell, tabs = self.shell, [Label(line((" ☾ dream " if width >= 100 else " ☾", "heading")))]
        marks = {"review": f" {shell.waiting}" * bool(shell.waiting), "dream": " ●" * shell.dreaming}
        for number, name in enumerate(TABS, 1):
            title, mark = name.title(), marks.get(name, "")
            text = line(" ", (f"{number} ", "muted"), title, (mark, "key"), " ")
            tabs.append(Label(line((text.plain, "chip")) if name == self.TAB else text, str(number)))
        state = joined([("read-only" * shell.read_only, "warning"), (shell.workspace.name, "bold")])
        room = width - sum(tab.text.cell_len for tab in tabs) - 1
        fuller = joined([state, (shell.settings.model, "muted")])
        state = fuller if fuller.cell_len <= room else fitted(state, min(room, state.cell_len))
        return tabs, [Label(line(state, " "))]

    def _keys(self, _width: int) -> Labels:
        return keys.labels(each for each in self.offered() if each not in _ALWAYS), keys.labels(_ALWAYS)
