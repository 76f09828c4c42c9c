"""A full screen: the tabs above, the keys below, and the actions that work everywhere."""

from dataclasses import replace
from importlib import import_module
from typing import Any, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding

from dream_tui.ui import keys
from dream_tui.ui.flows import changing, flow
from dream_tui.ui.keys import key
from dream_tui.ui.view import View
from dream_tui.ui.widgets import tabs
from dream_tui.ui.widgets.bars import Bar, Labels
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Panel
from dream_tui.ui.widgets.rows import Rows
from dream_tui.ui.widgets.tabs import TABS

_BACK = key("escape", "back", "back", "Clear the filter, or go back")
_HELP, _QUIT = key("question_mark", "help", "keys", "List the keys"), key("q,ctrl+c", "app.quit", "quit", "Quit")


def page_class(name: str) -> type["PageScreen"]:
    kind: type[PageScreen] = getattr(import_module(f"{__package__}.{name}"), f"{name.title()}Page")
    return kind


class PageScreen(View[None]):
    ALLOW_IN_MAXIMIZED_VIEW = "Bar"
    TAB = ""
    PREVIEW = ""
    """The pager that J and K scroll."""
    SIGNS: ClassVar[dict[str, str]] = {}
    """What the help says of the page's signs."""
    BINDINGS = [
        *(key(str(n), f"go('{name}')", "", f"{name.title()}: {TABS[name].lower()}") for n, name in enumerate(TABS, 1)),
        key("d", "dream", "", "Dream about this workspace's new sessions"),
        key("colon,ctrl+p", "palette", "commands", "Command palette"),
        key("s", "go('search')", "search", "Search all sessions and memory"),
        key("V", "go('context')", "", "What the agent is told in its next session"),
        key("W", "pick_workspace", "switch workspace", "Switch to another workspace"),
        key("b", "go('bridge')", "bridge", "Put entries into AGENTS.md (the bridge)"),
        key("M", "pick_model", "", "Pick the model"),
        key("comma", "go('settings')", "settings", "Settings"),
        key("I", "go('setup')", "", "Setup: install or uninstall dream in your agents, doctor, sync"),
        key("T", "pick_theme", "", "Pick a theme"),
        key("tab", "app.focus_next", "", "Next pane"),
        key("l,right", "side(1)", "", "The pane to the right, or below"),
        key("h,left", "side(-1)", "", "The pane to the left, or above"),
        key("J", "scroll_preview(1)", "", "Scroll the preview down"),
        key("K", "scroll_preview(-1)", "", "Scroll the preview up"),
        key("plus", "zoom", "", "Give the pane the whole screen, or put it back"),
        key("ctrl+z", "app.suspend_process", "", "Suspend; fg brings the app back"),
        _BACK,
        _HELP,
        _QUIT,
    ]

    @property
    def kind(self) -> str:
        return type(self).__name__.removesuffix("Page").lower()

    @property
    def is_tab(self) -> bool:
        return self.kind in TABS

    @classmethod
    def own_bindings(cls) -> list[Binding]:
        """Without those that work everywhere."""
        return [binding for binding in keys.declared(cls) if binding not in PageScreen.BINDINGS]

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

    def on_screen_resume(self) -> None:
        self.redraw_bars()

    def on_descendant_focus(self) -> None:
        self.redraw_bars()

    def applies(self, action: str) -> bool:
        """Whether the action means anything for what is selected now."""
        return True

    def labels(self) -> dict[str, str]:
        """For the key bar, by action, where the selection decides what an action does."""
        return {}

    def narrowed(self) -> bool:
        """Whether Esc has something to clear."""
        return any(rows.filter_text for rows in self.query(Rows))

    def can_go_back(self) -> bool:
        """Whether the key bar offers Esc. From a tab it leads home, which needs no telling."""
        pages = sum(isinstance(screen, PageScreen) for screen in self.app.screen_stack)
        return self.narrowed() or bool(self.maximized) or self._in_preview or not self.is_tab or pages > 2

    @property
    def _in_preview(self) -> bool:
        return self.PREVIEW != self.AUTO_FOCUS and bool(self.focused and f"#{self.focused.id}" == self.PREVIEW)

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
        if self.maximized and not (filtered and filtered[0].has_focus):
            self.minimize()
        elif self._in_preview:
            self.focus_first()
        elif filtered:
            filtered[0].filter("")
        else:
            await self.shell.back()
        self.redraw_bars()

    def action_side(self, direction: int) -> None:
        self.minimize()
        panes = [pane for pane in self.query(Panel) if pane.can_focus and pane.display]
        if self.focused in panes:
            self.set_focus(panes[max(0, min(panes.index(self.focused) + direction, len(panes) - 1))])

    def action_zoom(self) -> None:
        if self.maximized:
            self.minimize()
        elif self.focused:
            self.maximize(self.focused, container=False)
        self.redraw_bars()

    def action_scroll_preview(self, direction: int) -> None:
        if self.PREVIEW:
            self.query_one(self.PREVIEW, Pager).scroll_lines(3 * direction)

    @flow
    async def filter_rows(self, rows: Rows[Any]) -> None:
        from dream_tui.ui.dialogs.basic import Prompt

        typed = await self.shell.ask(Prompt("Filter", rows.filter_text, rows.filter, rows.action_move))
        rows.filter(typed or "")

    @flow
    async def action_help(self) -> None:
        from dream_tui.ui.dialogs.help import show_help

        await show_help(self)

    async def action_palette(self) -> None:
        from dream_tui.ui.dialogs.palette import Palette

        await self.app.push_screen(Palette())

    @flow
    async def action_pick_theme(self) -> None:
        from dream_tui.ui.dialogs.themes import pick_theme

        await pick_theme(self.shell)

    @changing
    async def action_pick_model(self) -> None:
        from dream_tui.ui.dialogs.models import pick_model

        await pick_model(self.shell)

    @changing
    async def action_dream(self) -> None:
        from dream_tui.ui.dialogs.dream_start import start_dream

        await start_dream(self.shell)

    @flow
    async def action_pick_workspace(self) -> None:
        from dream_tui.ui.dialogs.workspaces import pick_workspace

        await pick_workspace(self.shell, self.kind)

    def _tabs(self, width: int) -> Labels:
        pages = [screen for screen in self.app.screen_stack if isinstance(screen, PageScreen)]
        if len(pages) > 1 and pages[1].is_tab:
            del pages[0]  # Every tab lies on the home page.
        trail = [page.kind.title() for page in pages] if len(pages) > 1 else []
        return tabs.labels(self.shell, self.TAB, trail, width)

    def _keys(self, width: int) -> Labels:
        labels = self.labels() | {f"go('{self.kind}')": ""}
        offered = [binding for binding in self.offered() if binding not in (_BACK, _HELP, _QUIT)]
        labelled = [
            replace(binding, description=labels.get(binding.action, binding.description)) for binding in offered
        ]
        return keys.labels(labelled), keys.labels(self._ways_out(width))

    def _ways_out(self, width: int) -> list[Binding]:
        if not self.can_go_back():
            return [_HELP, _QUIT]
        return [_BACK, _HELP, _QUIT] if width >= 100 else [_BACK, _HELP]
