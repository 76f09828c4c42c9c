"""What do I keep saying? Repeated demands, traps and routines, and what can be done about each."""

import asyncio

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock
from dream_tui.actions import effects, patterns, sightings, skills, welcome
from dream_tui.actions.patterns import Recurring
from dream_tui.actions.sightings import Sighted
from dream_tui.actions.views import EntryView
from dream_tui.errors import explain
from dream_tui.memory.wording import without_id
from dream_tui.ui.dialogs.pattern import remember
from dream_tui.ui.flows import EXPECTED, changing, deliberate, flow, spawn
from dream_tui.ui.keys import key
from dream_tui.ui.live import counter
from dream_tui.ui.render import patterns as render
from dream_tui.ui.render.blocks import say
from dream_tui.ui.render.lines import gauge, line
from dream_tui.ui.render.patterns import Known, Weaker
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows
from dream_tui.workspace import Workspace

_TITLE = "What keeps coming up"
_PREVIEWED = 5
"""Sightings, until their pane has the focus."""


class PatternsPage(PageScreen):
    TAB = "patterns"
    AUTO_FOCUS = "#patterns"
    PREVIEW = "#pattern"
    SIGNS = render.SIGNS
    BINDINGS = [
        key("m,a", "remember", "remember", "Remember the pattern, or reword its entry"),
        key("x", "dismiss_pattern", "dismiss", "Dismiss the pattern, so that no dream proposes it"),
        key("z", "undo", "undo", "Undo remembering or dismissing the pattern"),
        key("enter", "open", "quotes", "Go to where the pattern came up, and from a quote to its turn"),
        key("B", "guard", "guard", "Guard a trap, so that its command is stopped, or switch its guard off"),
        key("S", "skill", "skill", "Make a skill of the pattern, or roll its skill back"),
        key("slash", "filter", "filter", "Filter the patterns"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows[Recurring | Weaker] = Rows(_TITLE, self._draw, _key_of, _words, id="patterns", lines=2)
        self.details = Pager(id="pattern")
        self._listed: list[Recurring] | None = None
        self._known: dict[str, Known] = {}
        self._unfolded = False
        self._detailed: tuple[object, ...] = ()
        self._counting = asyncio.Lock()
        self._is_count_due = False
        self._share: float | None = None
        self._just_decided: str | None = None
        """The commit that z takes back without asking."""

    def body(self) -> ComposeResult:
        yield Container(self.rows, self.details, classes="main")

    @property
    def chosen(self) -> Recurring | None:
        row = self.rows.current
        return row if isinstance(row, Recurring) else None

    def applies(self, action: str) -> bool:
        chosen = self.chosen
        if action == "open":
            return self.rows.current is not None
        if not chosen:
            return action not in ("remember", "dismiss_pattern", "undo", "guard", "skill")
        return {
            "dismiss_pattern": chosen.status in ("not in memory", "needs review"),
            "undo": chosen.status in ("in memory", "dismissed"),
            "guard": chosen.pattern.kind == "trap",
        }.get(action, True)

    def labels(self) -> dict[str, str]:
        row = self.rows.current
        if isinstance(row, Weaker):
            return {"open": "fold" if row.open else "show"}
        labels = {"open": "its turn"} if self.details.has_focus else {}
        return labels | {"remember": "reword"} if row and row.status == "in memory" else labels

    def begin(self) -> None:
        self.workspace = self.shell.workspace
        self._show_rows()
        self.reload()
        if not self.shell.read_only:
            self.load("welcome", lambda: welcome.note_done("patterns"), lambda _: None)

    def reload(self) -> None:
        self.load("patterns", lambda: patterns.as_counted(self.shell.access(self.workspace)), self._take)

    def catalog_changed(self) -> None:
        """Counting waits for the catalog, since it goes from the oldest session to the newest."""
        if self.shell.reading is None and not self._is_count_due:
            self._is_count_due = True
            spawn(self, self._count, "loads")
        self._show_progress(self._share)

    async def _count(self) -> None:
        async with self._counting:
            self._is_count_due = False
            try:
                if await counter.count(self.shell.access(self.workspace), self._show_progress):
                    self._listed = self._listed or None
                    self.reload()
            except EXPECTED as error:
                self.failed(explain(error))
        self._show_progress(None)

    def _show_progress(self, share: float | None) -> None:
        self._share = share
        work, share = ("reading sessions", self.shell.reading or None) if share is None else ("counting", share)
        self.rows.title = _TITLE
        if share is not None:
            self.rows.title = line(_TITLE, f" · {work} {share:.0%} ", gauge(share, 12, "accent"))
        self.rows.empty = self._why_empty()
        self.rows.redraw()

    def _why_empty(self) -> str:
        if self.shell.settings.excluded or not self.shell.settings.contribute:
            return "Nothing is counted here: the workspace is excluded, or contribute is off in the settings (,)."
        if self._listed is None or self._is_count_due or self._counting.locked() or self.shell.reading is not None:
            return "Counting what recurs in this workspace's sessions. That is done once, and all keys work meanwhile."
        return "Nothing has come up in three or more sessions yet."

    def _take(self, listed: list[Recurring]) -> None:
        is_first, self._listed = self._listed is None, listed
        if is_first:  # What was counted before is shown without delay.
            self.catalog_changed()
        self._show_rows()
        self.load("known", lambda: self._fetch_known(listed), self._take_known)

    def _fetch_known(self, listed: list[Recurring]) -> dict[str, Known]:
        access = self.shell.access(self.workspace)
        measured = effects.measured(access, listed)
        names = {skill.entry: skill.name for skill in skills.listed(access)} if measured else {}
        return {each.recurring.id: Known(each, names.get(each.entry.id, "") if each.entry else "") for each in measured}

    def _take_known(self, known: dict[str, Known]) -> None:
        self._known = known
        self._show_rows()

    def _known_of(self, recurring: Recurring) -> Known:
        known = self._known.get(recurring.id, Known())
        return known if known.effect and known.effect.recurring == recurring else Known()

    def _show_rows(self) -> None:
        listed = self._listed or []
        weaker = [each for each in listed if each.is_weak]
        rows: list[Recurring | Weaker] = [each for each in listed if not each.is_weak]
        if weaker:
            rows += [Weaker(len(weaker), self._unfolded), *(weaker if self._unfolded else ())]
        self.rows.show(rows)
        self._show_progress(self._share)
        self._show_details()

    def _draw(self, row: Recurring | Weaker, width: int) -> list[Text]:
        return render.draw_weaker(row) if isinstance(row, Weaker) else render.draw(row, self._known_of(row), width)

    def on_moved(self, message: Moved) -> None:
        if message.panel is self.rows:
            self._show_details()

    def on_descendant_focus(self) -> None:
        self.set_class(self.details.has_focus, "-in-quotes")
        self.call_after_refresh(self._show_details)

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_details)

    def _show_details(self) -> None:
        self.redraw_bars()
        if not (chosen := self.chosen):
            self.drop_load("details")
            self._detailed, self.details.title = (), ""
            self.details.show(render.about_weaker() if self.rows.current else render.about_patterns())
            return
        known, limit = self._known_of(chosen), None if self.details.has_focus else _PREVIEWED
        before, self._detailed = self._detailed, (chosen.id, chosen, known, limit, self.details.size)

        def show(fetched: tuple[list[Sighted], int]) -> None:
            width, height = self.details.inner_width, self.details.inner_height
            quotes = render.sightings(*fetched, spaced=height > 10, whole=limit is None)
            self.details.title = f"{chosen.pattern.kind.title()} {chosen.id}"
            keep_place = self.details.has_focus and before[:1] == (chosen.id,)
            self.details.show([*render.details(chosen, known, width, height), *quotes], keep_place=keep_place)
            self._select_a_quote()

        if self._detailed != before:
            self.load("details", lambda: sightings.of(self.shell.access(self.workspace), chosen.pattern, limit), show)

    def _select_a_quote(self) -> None:
        items = self.details.items()
        if self.focused is self.details and items and self.details.selected not in items:
            self.details.reveal(items[0])

    async def action_filter(self) -> None:
        self._unfolded = True
        self._show_rows()
        await self.filter_rows(self.rows)

    @flow
    async def action_open(self) -> None:
        from dream_tui.ui.screens.transcript import open_quote

        quote = self.details.selected
        if isinstance(self.rows.current, Weaker):
            self._unfolded = not self._unfolded
            self._show_rows()
        elif not self.details.has_focus:
            self.minimize()
            self.set_focus(self.details)
            self._select_a_quote()
        elif isinstance(quote, Sighted) and quote.has_transcript:
            await open_quote(self.shell, quote.session, quote.turn, quote.quote.partition("\n")[0])
        elif isinstance(quote, Sighted):
            self.shell.tell("That transcript is no longer on this machine. The quote is all that was kept.")

    @changing
    async def action_remember(self) -> None:
        from dream_tui.ui.dialogs import entry_forms

        chosen = self.chosen
        assert chosen
        if chosen.status == "in memory" and chosen.entry:
            await entry_forms.edit(self.shell, _home_of(chosen, self.workspace), chosen.entry)
        elif saved := await remember(self.shell, self.workspace, chosen):
            self._just_decided = saved.commit

    @deliberate
    async def action_dismiss_pattern(self) -> None:
        assert self.chosen
        pattern = self.chosen.pattern
        saved = await self.shell.change(self.workspace, lambda access: patterns.dismiss(access, pattern))
        self._just_decided = saved.commit or self._just_decided
        self.shell.tell("Dismissed: no dream will propose it. z undoes that.")

    @changing
    async def action_undo(self) -> None:
        from dream_tui.ui.dialogs.basic import YES, Question

        assert self.chosen
        pattern = self.chosen.pattern
        commit = await asyncio.to_thread(patterns.last_decision, self.shell.access(self.workspace), pattern)
        what = [say(without_id(commit.subject)), say((f"Decided on {clock.local(commit.time)}.", "muted"))]
        if commit.id != self._just_decided:
            answer = await self.shell.ask(Question("Undo this?", what, {YES: "undo"}))
            if not answer:
                return
        await self.shell.change(self.workspace, lambda access: patterns.undo(access, commit))

    @changing
    async def action_guard(self) -> None:
        from dream_tui.ui.dialogs.guard import switch_guard

        if found := await self._entry("A guard stops the command and tells the agent this, so it is remembered first."):
            await switch_guard(self.shell, *found)

    @changing
    async def action_skill(self) -> None:
        from dream_tui.ui.dialogs.skill import make_skill

        if found := await self._entry("A skill is made of an entry, so this is remembered first."):
            await make_skill(self.shell, *found)

    async def _entry(self, why: str) -> tuple[Workspace, EntryView] | None:
        """The chosen pattern's entry and where it is. One that has none in use is remembered first."""
        assert self.chosen
        self._just_decided = None  # The dialog that follows may have a z of its own, which may be pressed twice.
        if self.chosen.status == "in memory" and self.chosen.entry:
            return _home_of(self.chosen, self.workspace), self.chosen.entry
        saved = await remember(self.shell, self.workspace, self.chosen, why)
        return (self.workspace, saved.entries[0]) if saved else None


def _home_of(recurring: Recurring, workspace: Workspace) -> Workspace:
    return Workspace.personal() if recurring.is_personal else workspace


def _key_of(row: Recurring | Weaker) -> object:
    return row.id if isinstance(row, Recurring) else Weaker


def _words(row: Recurring | Weaker) -> str:
    return f"{row.text} {row.pattern.kind} {row.status} {row.id}" if isinstance(row, Recurring) else ""
