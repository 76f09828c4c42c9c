"""Install dream in agents, take it out again, and say how each stands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dream_tui import agent_settings, masking, paths, settings, storage
from dream_tui.actions.settings import settings_changed
from dream_tui.delivery.install import agents, plans, receipts
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.parts import LAUNCHER
from dream_tui.delivery.install.plans import InstallPlan
from dream_tui.delivery.install.receipts import Receipt, Receipts
from dream_tui.errors import DreamError, UsageError, explain
from dream_tui.workspace import Workspace

ALL_AGENTS = list(AGENTS)
_OTHER_NAMES = {"claude-code": "claude", "deepseek": "dsh", "deepseek-harness": "dsh", "gemini-cli": "gemini"}


class AgentStatus(NamedTuple):
    agent: str
    title: str
    state: Literal["absent", "not installed", "installed", "untrusted", "older", "outdated", "unreadable"]
    """An older install works, but is from before there were hooks for tool calls."""
    mend: str = ""

    @property
    def delivers(self) -> bool:
        return self.state in ("installed", "older")


class ChangedFile(NamedTuple):
    file: Path
    action: str
    summary: list[str]


class AgentChanges(NamedTuple):
    """What an install or an uninstall does to one agent, without its files' contents."""

    agent: str
    title: str
    changes: list[ChangedFile]
    notes: list[str]
    left_to_do: str


def named(names: Sequence[str]) -> list[str]:
    found = []
    for typed in names:
        name = typed.strip().lower()
        name = _OTHER_NAMES.get(name, name)
        if name not in AGENTS:
            raise UsageError(f"Dream cannot be installed in {typed!r}.", f"Use one of: {', '.join(AGENTS)}.")
        found.append(name)
    return list(dict.fromkeys(found))


def present() -> list[str]:
    found = list(filter(agents.is_present, AGENTS))
    if not found:
        raise DreamError("No agent was found.", f"Name yours, as in `dream install claude`: {', '.join(AGENTS)}.")
    return found


def preview_install(names: Sequence[str]) -> list[AgentChanges]:
    return _shown(_to_install(receipts.load(), names))


def preview_uninstall(names: Sequence[str]) -> list[AgentChanges]:
    return _shown(_to_uninstall(receipts.load(), names))


def install(names: Sequence[str], chosen: dict[str, object], workspace: Workspace) -> list[AgentChanges]:
    """The files are read again, since an agent may have written to them during the preview. `chosen` is global."""
    with receipts.changing() as stored:
        planned = _to_install(stored, names)
        for key, value in chosen.items():
            if settings.stored(None).get(key) != value:
                settings.change(None, key, value)
        stored.begin()
        for plan in planned:
            if plan.receipt not in stored.installs:
                stored.installs.append(plan.receipt)
            plan.apply()
    settings_changed(workspace)
    return _shown(planned)


def uninstall(names: Sequence[str]) -> list[AgentChanges]:
    with receipts.changing() as stored:
        planned = _to_uninstall(stored, names)
        for plan in planned:
            plan.apply()
        for plan in reversed(planned):
            plans.remove_empty_folders(plan.receipt)
        stored.installs = [each for each in stored.installs if each.agent not in names]
        if not stored.installs:
            stored.since = 0  # What is said until the next install is history again.
    return _shown(planned)


def status() -> list[AgentStatus]:
    """Writes nothing."""
    stored = receipts.load()
    return [_status_of(name, _receipt(stored, name)) for name in AGENTS]


def upgrade_notice() -> str:
    """For the app's start."""
    older = [each for each in status() if each.state == "older"]
    if not older:
        return ""
    titles, names = ", ".join(each.title for each in older), " ".join(each.agent for each in older)
    return f"The hooks for failed commands and guards are missing in {titles}. Run `dream install {names}`."


def _shown(planned: list[InstallPlan]) -> list[AgentChanges]:
    """An agent's settings may hold keys, and a summary quotes them."""
    mask = masking.masker(settings.load())
    shown = []
    for plan in planned:
        name = plan.receipt.agent
        files = [ChangedFile(each.file, each.action, list(map(mask, each.summary))) for each in plan.changes]
        shown.append(AgentChanges(name, AGENTS[name].title, files, list(plan.notes), AGENTS[name].left_to_do))
    return shown


def _status_of(name: str, receipt: Receipt) -> AgentStatus:
    title, again = AGENTS[name].title, f"Run `dream install {name}`."
    try:
        changes = plans.to_install(receipt).changes
        is_installed = bool(plans.to_uninstall(receipt).changes)
    except (DreamError, OSError) as error:
        return AgentStatus(name, title, "unreadable", explain(error))
    if not is_installed and agents.is_present(name):
        return AgentStatus(name, title, "not installed", again)
    if not is_installed:
        return AgentStatus(name, title, "absent")
    if plans.add_only_tool_hooks(changes):
        return AgentStatus(name, title, "older", again)
    if changes:
        stale = ", ".join(paths.with_tilde(change.file) for change in changes)
        return AgentStatus(name, title, "outdated", f"Missing or out of date: {stale}. {again}")
    if name == "codex" and not _is_trusted(Path(receipt.home)):
        return AgentStatus(name, title, "untrusted", AGENTS[name].left_to_do)
    return AgentStatus(name, title, "installed")


def _is_trusted(home: Path) -> bool:
    config = storage.parse_toml(home / "config.toml", storage.read_if_present(home / "config.toml") or b"")
    approved = " ".join(config.get("hooks", {}).get("state", {})).replace("_", "").lower()
    hooks: Any = agent_settings.read(home / "hooks.json").get("hooks", {})
    for event, groups in hooks.items():
        for number, group in enumerate(groups):
            if LAUNCHER in str(group) and f"hooks.json:{event.lower()}:{number}:" not in approved:
                return False
    return True


def _to_install(stored: Receipts, names: Sequence[str]) -> list[InstallPlan]:
    return [plans.to_install(_receipt(stored, name)) for name in names]


def _to_uninstall(stored: Receipts, names: Sequence[str]) -> list[InstallPlan]:
    """From every home that has a receipt, and from the present one, whose receipt may be lost."""
    found = {each.home: each for each in (*(_receipt(stored, name) for name in names), *stored.installs)}
    return [plans.to_uninstall(each) for each in found.values() if each.agent in names]


def _receipt(stored: Receipts, name: str) -> Receipt:
    home = str(AGENTS[name].home())
    return next((each for each in stored.installs if (each.agent, each.home) == (name, home)), Receipt(name, home))
