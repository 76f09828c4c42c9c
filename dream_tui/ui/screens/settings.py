"""Every setting, for this workspace or for all."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import settings
from dream_tui.actions.settings import GROUP_OF, Setting, listed
from dream_tui.paths import with_tilde
from dream_tui.text import one_line
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.flows import changing
from dream_tui.ui.keys import key
from dream_tui.ui.render.blocks import field, say
from dream_tui.ui.render.lines import fitted, line, spread
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.grouped_rows import GroupedRows
from dream_tui.ui.widgets.pager import Pager
from dream_tui.workspace import Workspace

_ROOMY = 130
"""From this width on, a row has its meaning beside it."""
_SET_IN = {"workspace": "this workspace", "global": "for all", "default": ""}


class SettingsPage(PageScreen):
    AUTO_FOCUS = "#settings"
    BINDINGS = [
        key("enter,e", "open", "change", "Change the setting"),
        key("x", "unset", "unset", "Unset the setting at this level"),
        key("w", "switch", "this workspace/all", "Switch between this workspace's settings and those for all"),
        key("slash", "filter", "filter", "Filter the settings"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: GroupedRows[Setting] = GroupedRows(
            "", self._draw, lambda each: each.key, _words, id="settings", group=_group, heading=_heading
        )
        self._meaning = Pager(id="meaning")
        self._meaning.can_focus = False
        self._level: Workspace | None = self.shell.workspace

    def body(self) -> ComposeResult:
        yield Container(self.rows, self._meaning, classes="main")

    def reload(self) -> None:
        level = self._level
        self.rows.title = f"Settings of {level.name}" if level else "Settings for all workspaces"
        self.load("settings", lambda: listed(level), self._show)

    def failed(self, problem: str) -> None:
        self.rows.empty = problem
        self.rows.show([])

    def _show(self, found: list[Setting]) -> None:
        self.rows.show(found)
        self.on_moved()

    def on_moved(self) -> None:
        if each := self.rows.current:
            file = settings.file_of(None if each.key in settings.GLOBAL_ONLY else self._level)
            default = settings.as_text(getattr(settings.DEFAULTS, each.key)) or "none"
            self._meaning.title = each.key
            facts = field("Default", default), field("Saved in", with_tilde(file))
            self._meaning.show([say(settings.MEANINGS[each.key]), *facts])

    def _draw(self, each: Setting, width: int) -> Text:
        shown = one_line(each.shown) if each.value != () else ""
        value = (shown or "–", "muted" if each.set_in == "default" else "accent")
        left, right = line(f"  {each.key:<21}", value), line((_SET_IN[each.set_in], "muted"))
        if width < _ROOMY:
            return spread(left, right, width)
        return line(fitted(spread(left, right, 64), 67), (settings.MEANINGS[each.key], "muted"))

    def action_switch(self) -> None:
        self._level = None if self._level else self.shell.workspace
        self.reload()

    async def action_filter(self) -> None:
        await self.filter_rows(self.rows)

    @changing
    async def action_unset(self) -> None:
        if each := self.rows.current:
            await self.shell.configure(self._level, **{each.key: None})

    @changing
    async def action_open(self) -> None:
        from dream_tui.ui.dialogs.models import pick_model

        if not (each := self.rows.current):
            return

        async def save(value: object) -> None:
            await self.shell.configure(self._level, **{each.key: value})

        if each.key == "model":
            await pick_model(self.shell, for_all=self._level is None)
        elif each.key == "theme":
            await self.action_pick_theme()
        elif isinstance(each.value, bool):
            await save(not each.value)
        elif each.key in settings.CHOICES:
            options = [Option(choice, choice) for choice in settings.CHOICES[each.key]]
            if choice := await self.shell.ask(Picker(each.key, options, each.value)):
                await save(choice)
        else:
            typed = Field(each.key, settings.as_text(each.value), long=each.key == "guidance")
            await self.shell.ask(Form([typed], save, settings.MEANINGS[each.key]))


def _words(each: Setting) -> str:
    return f"{each.key} {settings.MEANINGS[each.key]} {_group(each)}"


def _group(each: Setting) -> str:
    return GROUP_OF[each.key]


def _heading(first: Setting, _width: int) -> Text:
    return line((_group(first), "heading"))
