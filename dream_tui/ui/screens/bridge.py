"""Preview, apply and roll back the block of entries in AGENTS.md."""

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui.actions import bridge
from dream_tui.actions.views import EntryView
from dream_tui.paths import with_tilde
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.flows import changing
from dream_tui.ui.keys import key
from dream_tui.ui.render import blocks, entries
from dream_tui.ui.render.blocks import say
from dream_tui.ui.render.lines import line
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.rows import Rows


class BridgePage(PageScreen):
    AUTO_FOCUS = "#entries"
    PREVIEW = "#preview"
    SIGNS = {"[x]": "Goes into the block"} | entries.SIGNS
    BINDINGS = [
        key("a", "apply", "apply", "Write the previewed block"),
        key("f", "next_file", "file", "Put a new block in AGENTS.md, CLAUDE.md or GEMINI.md"),
        key("space", "pick", "pick", "Take the entry into the block, or leave it out"),
        key("r", "reset", "best entries", "Let dream pick the best entries"),
        key("z", "roll_back", "roll back", "Roll back the last apply"),
        key("slash", "filter", "filter", "Filter the entries"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows[EntryView] = Rows(
            "For the block", self._draw, lambda each: each.id, lambda each: each.text, id="entries"
        )
        self.rows.empty = "There is no active entry to put in the block. Dream with d, or accept entries under 3."
        self.preview = Pager("Preview", id="preview")
        self._choice: bridge.Choice | None = None
        self._file = ""
        self._plan: bridge.BridgePreview | None = None
        self._picked: set[str] = set()

    def body(self) -> ComposeResult:
        yield Container(self.rows.add_class("lesser"), self.preview.add_class("greater"), classes="main")

    def applies(self, action: str) -> bool:
        if action in ("pick", "reset"):
            return bool(self.rows.items)
        if action == "next_file":
            return bool(self._plan and not self._plan.has_block)
        return action != "apply" or bool(self._plan and self._plan.changes)

    def reload(self) -> None:
        def fetch() -> tuple[list[EntryView], bridge.BridgePreview]:
            access = self.shell.access(self.shell.workspace)
            return bridge.candidates(access), bridge.preview(access, self._choice, self._file)

        self.load("plan", fetch, self._show)

    def failed(self, problem: str) -> None:
        self._plan = None
        self.preview.show([say((problem, "bad"))])

    def _show(self, fetched: tuple[list[EntryView], bridge.BridgePreview]) -> None:
        ranked, plan = fetched
        self._plan, self._picked = plan, set(plan.entry_ids)
        self.rows.show(ranked)
        notes = [say((text, "warning"), lead=("! ", "warning")) for text in (plan.obstacle, *plan.warnings) if text]
        self.preview.title = with_tilde(plan.path)
        self.preview.show(notes + (blocks.diff(plan.diff) if plan.changes else [say("There is nothing to change.")]))
        self.redraw_bars()

    def _draw(self, entry: EntryView, _width: int) -> Text:
        box = ("[x] ", "good") if entry.id in self._picked else ("[ ] ", "muted")
        return line(box, entries.summary(entry))

    def action_pick(self) -> None:
        if not self.rows.current:
            return
        picked = self._picked ^ {self.rows.current.id}
        if not picked:
            self.shell.tell("The block needs an entry. z rolls it back.", "warning")
            return
        self._picked = picked
        self._choose(bridge.Choice(tuple(sorted(picked))))

    def action_next_file(self) -> None:
        if self._plan:
            self._file = bridge.NAMES[(bridge.NAMES.index(self._plan.path.name) + 1) % len(bridge.NAMES)]
            self._plan = None
            self.reload()

    def action_reset(self) -> None:
        self._choose(bridge.Choice())

    def _choose(self, choice: bridge.Choice) -> None:
        self._choice, self._plan = choice, None
        self.reload()

    async def action_filter(self) -> None:
        await self.filter_rows(self.rows)

    @changing
    async def action_apply(self) -> None:
        if plan := self._plan:
            await self.shell.write(lambda: bridge.apply(self.shell.access(self.shell.workspace), plan))
            self.shell.tell(f"Wrote {with_tilde(plan.path)}. z rolls it back.")

    @changing
    async def action_roll_back(self) -> None:
        remark = say("The block goes back to what it was before the last apply. Everything around it stays.")
        if await self.shell.ask(Question("Roll back the block?", [remark], {YES: "roll back"})):
            self._choice = None
            undone = await self.shell.write(lambda: bridge.roll_back(self.shell.access(self.shell.workspace)))
            self.shell.tell("Rolled back." if undone else "There is no block to roll back.")
