"""Install dream in agents and take it out again, run the doctor, and sync."""

import asyncio
from itertools import dropwhile
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui.actions import install, models, settings
from dream_tui.actions.doctor.checks import Check
from dream_tui.actions.install import AgentChanges, AgentStatus, ManualStep
from dream_tui.paths import with_tilde
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.flows import changing, flow, spawn
from dream_tui.ui.keys import key
from dream_tui.ui.live.examiner import examine
from dream_tui.ui.render import setup
from dream_tui.ui.render.blocks import say
from dream_tui.ui.render.lines import line
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows
from dream_tui.workspace import Workspace

_DOCTOR = "Doctor"


class _Agent(NamedTuple):
    status: AgentStatus
    adding: AgentChanges
    removing: list[AgentChanges]

    @property
    def can_install(self) -> bool:
        return bool(self.adding.changes)

    @property
    def can_uninstall(self) -> bool:
        return any(plan.changes or plan.by_hand for plan in self.removing)


class _Remote(NamedTuple):
    workspace: Workspace
    address: str
    """Masked."""


class SetupPage(PageScreen):
    AUTO_FOCUS = "#parts"
    PREVIEW = "#details"
    SIGNS = setup.SIGNS
    BINDINGS = [
        key("i", "install", "install", "Install dream in the agent, after a look at the diff"),
        key("A", "install_all", "install all", "Install dream in all agents that were found"),
        key("u", "uninstall", "uninstall", "Uninstall dream from the agent. Memory stays"),
        key("y", "copy", "copy", "Copy the text to add by hand"),
        key("S", "sync", "sync", "Sync the memory with its git remote"),
        key("e", "set_remote", "remote", "Set the git remote that the memory is synced with"),
        key("r", "check", "check again", "Run the doctor, and read the agents' settings again"),
        key("enter", "open", "", "Do what the selected row offers"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.rows: Rows[str] = Rows("Setup", self._draw, str, id="parts")
        self.details = Pager("", id="details")
        self._agents: dict[str, _Agent] = {}
        self._remotes: dict[str, _Remote] = {}
        self._checks: list[Check] | None = None

    def body(self) -> ComposeResult:
        yield Container(self.rows, self.details, classes="main")

    @property
    def _agent(self) -> _Agent | None:
        return self._agents.get(self.rows.current or "")

    @property
    def _remote(self) -> _Remote | None:
        return self._remotes.get(self.rows.current or "")

    @property
    def _project(self) -> Workspace:
        return self.shell.started_in if self.shell.workspace.is_personal else self.shell.workspace

    @property
    def _installable(self) -> list[_Agent]:
        return [each for each in self._agents.values() if each.can_install and each.status.state != "absent"]

    def applies(self, action: str) -> bool:
        offers = {"install": False, "install_all": False, "uninstall": False, "copy": False}
        if agent := self._agent:
            offers = {
                "install": agent.can_install,
                "install_all": len(self._installable) > 1,
                "uninstall": agent.can_uninstall,
                "copy": bool(agent.adding.by_hand),
            }
        offers |= {"sync": bool(self._remote and self._remote.address), "set_remote": bool(self._remote)}
        return offers.get(action, True)

    def begin(self) -> None:
        self.action_check()

    def reload(self) -> None:
        self.load("agents", _read_agents, self._show_agents)
        self.load("remotes", lambda: _read_remotes(self._project), self._show_remotes)

    def action_check(self) -> None:
        if self not in self.app.screen_stack:  # It was left during an install.
            return
        self.reload()
        self._show_checks(None)
        self.workers.cancel_group(self, "doctor")
        spawn(self, self._examine, "doctor")

    async def _examine(self) -> None:
        checks = await examine(self._project)
        if self in self.app.screen_stack:
            self._show_checks(checks)

    def _show_agents(self, agents: dict[str, _Agent]) -> None:
        self._agents = agents
        self._show()

    def _show_remotes(self, remotes: dict[str, _Remote]) -> None:
        self._remotes = remotes
        if self.rows.items:
            self._show()

    def _show_checks(self, checks: list[Check] | None) -> None:
        self._checks = checks
        if self.rows.items:
            self._show()

    def failed(self, problem: str) -> None:
        super().failed(problem)
        self._show()

    def _show(self) -> None:
        self.rows.show([*self._agents, _DOCTOR, *self._remotes])
        self.rows.styles.min_height = len(self.rows.items) + 2
        self._show_details(keep_place=True)

    def _draw(self, name: str, _width: int) -> Text:
        if name in self._agents:
            state = setup.state(self._agents[name].status)
        elif name in self._remotes:
            state = setup.remote(self._remotes[name].address)
        else:
            state = setup.verdict(self._checks)
        return line(f"{name:<18}", state)

    def on_moved(self, message: Moved) -> None:
        if message.panel is self.rows:
            self._show_details()

    def _show_details(self, keep_place: bool = False) -> None:
        if agent := self._agent:
            shown = setup.agent(*agent)
        elif remote := self._remote:
            shown = setup.syncing(*remote)
        else:
            shown = setup.findings(self._checks) if self._checks else [say(("Checking…", "muted"))]
        self.details.title = self.rows.current or ""
        self.details.show(shown, keep_place=keep_place)
        self.redraw_bars()

    async def action_open(self) -> None:
        if action := next(filter(self.applies, ("install", "sync", "set_remote")), None):
            await self.run_action(action)
        else:
            self.action_side(1)

    @changing
    async def action_install(self) -> None:
        assert self._agent
        await self._install([self._agent.status.agent])

    @changing
    async def action_install_all(self) -> None:
        await self._install([each.status.agent for each in self._installable])

    async def _install(self, names: list[str]) -> None:
        from dream_tui.ui.dialogs.models import pick_model

        plans = [each.adding for each in self._agents.values() if each.status.agent in names]
        if not await self._agrees(plans, "Install dream in", "install"):
            return
        done = await self.shell.write(lambda: install.install(names, {}, self.shell.workspace))
        for plan in done:
            self._tell_of(plan, f"Installed in {plan.title}. {plan.left_to_do}")
        self.action_check()
        if not await asyncio.to_thread(models.was_picked, None):
            await pick_model(self.shell, for_all=True, first=True)

    @changing
    async def action_uninstall(self) -> None:
        assert self._agent
        names = [self._agent.status.agent]
        if not await self._agrees(self._agent.removing, "Uninstall dream from", "uninstall"):
            return
        for plan in await self.shell.write(lambda: install.uninstall(names)):
            self._tell_of(plan, f"Uninstalled from {plan.title}. Memory and its history are as they were.")
        self.action_check()

    async def _agrees(self, plans: list[AgentChanges], question: str, verb: str) -> bool:
        shown = [block for plan in plans for block in setup.changes(plan, plan.title)]
        shown = list(dropwhile(lambda block: not block.source, shown))
        titles = ", ".join(dict.fromkeys(plan.title for plan in plans))
        answers = {YES: verb} if any(plan.changes for plan in plans) else {}
        return bool(await self.shell.ask(Question(f"{question} {titles}?", shown, answers)))

    def _tell_of(self, plan: AgentChanges, success: str) -> None:
        if plan.problem:
            self.shell.tell(f"{plan.title}'s files are as they were. {plan.problem}", "error")
        elif plan.by_hand:
            files = ", ".join(with_tilde(step.file) for step in plan.by_hand)
            self.shell.tell(f"{plan.title} has files left to change by hand: {files}.", "warning")
        else:
            self.shell.tell(success)

    @changing
    async def action_sync(self) -> None:
        from dream_tui.ui.dialogs.sync import run_sync

        assert self._remote
        await run_sync(self.shell, self._remote.workspace)

    @changing
    async def action_set_remote(self) -> None:
        assert self._remote
        workspace, shown = self._remote

        async def save(address: str) -> None:
            if address.strip() != shown:  # What is shown may hide a token.
                await self.shell.configure(workspace, remote=address.strip() or None)

        await self.shell.ask(Form([Field("The git remote", shown, "git@host:me/memory.git")], save))

    @flow
    async def action_copy(self) -> None:
        assert self._agent
        steps = self._agent.adding.by_hand
        step: ManualStep | None = steps[0]
        if len(steps) > 1:
            options = [Option(each, with_tilde(each.file)) for each in steps]
            step = await self.shell.ask(Picker("Copy the text for", options))
        if step:
            self.app.copy_to_clipboard(step.text)
            self.shell.tell(f"Sent the text for {with_tilde(step.file)} to your terminal's clipboard.")


def _read_remotes(project: Workspace) -> dict[str, _Remote]:
    remotes = {}
    for title, workspace in (("Sync project", project), ("Sync personal", Workspace.personal())):
        address = next(each.shown for each in settings.listed(workspace) if each.key == "remote")
        remotes[title] = _Remote(workspace, address)
    return remotes


def _read_agents() -> dict[str, _Agent]:
    """By title, with those that are on this machine first."""
    agents = {}
    for status in sorted(install.status(), key=lambda each: each.state == "absent"):
        (adding,) = install.preview_install([status.agent])
        agents[status.title] = _Agent(status, adding, install.preview_uninstall([status.agent]))
    return agents
