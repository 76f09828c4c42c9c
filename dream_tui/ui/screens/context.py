"""What the next session of an agent is told in this workspace."""

from textual.app import ComposeResult
from textual.containers import Container

from dream_tui.actions import context
from dream_tui.actions.context import Context
from dream_tui.actions.install import ALL_AGENTS
from dream_tui.ui.dialogs.basic import Prompt
from dream_tui.ui.flows import flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import told
from dream_tui.ui.render.blocks import say
from dream_tui.ui.render.lines import joined
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager


class ContextPage(PageScreen):
    AUTO_FOCUS = "#told"
    PREVIEW = "#left-out"
    BINDINGS = [
        key("a,right_square_bracket", "turn(1)", "next agent", "Show what the next agent is told"),
        key("left_square_bracket", "turn(-1)", "", "Show what the previous agent is told"),
        key("p,slash", "prompt", "try a prompt", "Type a prompt, and see what recall would add"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.given, self.left_out = Pager("What the agent is told", id="told"), Pager("Left out", id="left-out")
        latest = self.shell.browser.sessions(self.shell.workspace, limit=1)
        self._agent = next((each.agent for each in latest if each.agent in ALL_AGENTS), ALL_AGENTS[0])
        self._prompt = ""
        self._shown_for: tuple[str, str] | None = None

    def body(self) -> ComposeResult:
        yield Container(self.given.add_class("greater"), self.left_out.add_class("lesser"), classes="main")

    def reload(self) -> None:
        workspace, agent, prompt = self.shell.workspace, self._agent, self._prompt
        self.given.note = joined((name, "key" if name == agent else "muted") for name in ALL_AGENTS)

        def show(found: Context) -> None:
            is_same, self._shown_for = self._shown_for == (agent, prompt), (agent, prompt)
            self.given.title = f"What {found.agent.title} is told · {told.size(found)}"
            self.given.show(told.given(found, prompt), keep_place=is_same)
            self.left_out.show(told.left_out(found), keep_place=is_same)

        self.load("context", lambda: context.of_agent(self.shell.access(workspace), agent, prompt or None), show)

    def failed(self, problem: str) -> None:
        self.given.title = "What the agent is told"
        self.given.show([say((problem, "bad"))])
        self.left_out.show([])

    def _try(self, prompt: str) -> None:
        if prompt.strip() != self._prompt:
            self._prompt = prompt.strip()
            self.reload()

    def action_turn(self, step: int) -> None:
        self._agent = ALL_AGENTS[(ALL_AGENTS.index(self._agent) + step) % len(ALL_AGENTS)]
        self.reload()

    @flow
    async def action_prompt(self) -> None:
        typed = await self.shell.ask(Prompt("Prompt", self._prompt, self._try, self.given.action_move))
        self._try(typed or "")
