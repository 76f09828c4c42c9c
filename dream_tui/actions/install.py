"""Install dream in agents, take it out again, and say how each stands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec

from dream_tui import agent_settings, masking, paths, settings, storage
from dream_tui.actions import upgrades
from dream_tui.actions.settings import settings_changed
from dream_tui.delivery.install import agents, opencode_plugin, plans, receipts
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.parts import LAUNCHER
from dream_tui.delivery.install.plans import FileChange, InstallPlan
from dream_tui.delivery.install.receipts import Receipt, Receipts
from dream_tui.errors import DreamError, UsageError, explain
from dream_tui.memory import diffs
from dream_tui.workspace import Workspace

ALL_AGENTS = list(AGENTS)
_OTHER_NAMES = {"claude-code": "claude", "deepseek": "dsh", "deepseek-harness": "dsh", "gemini-cli": "gemini"}


class AgentStatus(NamedTuple):
    agent: str
    title: str
    state: Literal["absent", "not installed", "installed", "untrusted", "older", "by hand", "outdated", "unreadable"]
    """An older install lacks the hooks for tool calls. With "by hand", only the user can do what is left."""
    fix: str = ""

    @property
    def delivers(self) -> bool:
        return self.state in ("installed", "older", "by hand")


class ChangedFile(NamedTuple):
    file: Path
    action: str
    summary: list[str]
    diff: str
    is_own_file: bool


class ManualStep(NamedTuple):
    """A change that dream cannot make."""

    file: Path
    instruction: str
    text: str


class AgentChanges(NamedTuple):
    """What an install or an uninstall does to one agent, with secrets masked."""

    agent: str
    title: str
    changes: list[ChangedFile]
    by_hand: list[ManualStep]
    notes: list[str]
    problem: str
    """Why nothing of this agent's is changed."""
    left_to_do: str

    @property
    def is_whole(self) -> bool:
        return not self.by_hand and not self.problem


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
    return _shown(_to_uninstall(receipts.load(), names), removing=True)


def install(names: Sequence[str], chosen: dict[str, object], workspace: Workspace) -> list[AgentChanges]:
    """The files are read again, since an agent may have written to them during the preview. `chosen` is global."""
    with receipts.changing() as stored:
        planned = _unless_all_unreadable(_to_install(stored, names))
        unsaved = _save(chosen)
        stored.begin()
        for plan in planned:
            plan.apply()
            if not plan.problem and plan.receipt not in stored.installs:
                stored.installs.append(plan.receipt)
    settings_changed(workspace)
    shown = _shown(planned)
    if unsaved:
        shown[0].by_hand.append(unsaved)
    return shown


def _save(chosen: dict[str, object]) -> ManualStep | None:
    """Dream's own settings may be read-only too."""
    new = {key: value for key, value in chosen.items() if settings.stored(None).get(key) != value}
    file = settings.file_of(None)
    if new and (obstacle := plans.obstacle_to_writing(file)):
        text = msgspec.toml.encode(new).decode()
        return ManualStep(file, f"{paths.with_tilde(file)} {obstacle}. Set this in it:", text)
    for key, value in new.items():
        settings.change(None, key, value)
    return None


def uninstall(names: Sequence[str]) -> list[AgentChanges]:
    with receipts.changing() as stored:
        planned = _to_uninstall(stored, names)
        for plan in planned:
            plan.apply()
        for plan in reversed(planned):
            plans.remove_empty_folders(plan.receipt)
        finished = [plan.receipt for plan in planned if not plan.by_hand and not plan.problem]
        stored.installs = [each for each in stored.installs if each not in finished]
        if not stored.installs:
            stored.since = 0  # What is said until the next install is history again.
    return _shown(planned, removing=True)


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


def _unless_all_unreadable(planned: list[InstallPlan]) -> list[InstallPlan]:
    """Then not even the model is set."""
    problems = [plan.problem for plan in planned if plan.problem]
    if problems and len(problems) == len(planned):
        raise DreamError(" ".join(each.cause for each in problems), f"{problems[0].fix} Nothing was changed.")
    return planned


def _shown(planned: list[InstallPlan], *, removing: bool = False) -> list[AgentChanges]:
    mask = masking.masker(settings.load())
    shown = []
    for plan in planned:
        name = plan.receipt.agent
        files = [_changed_file(change, mask) for change in plan.changes]
        by_hand = list(map(_removal if removing else _addition, plan.by_hand))
        warning = "" if removing or plan.problem else plans.ignored_hooks(plan.receipt)
        notes = [note for note in (*plan.notes, warning) if note]
        problem = explain(plan.problem) if plan.problem else ""
        shown.append(AgentChanges(name, AGENTS[name].title, files, by_hand, notes, problem, AGENTS[name].left_to_do))
    return shown


def _changed_file(change: FileChange, mask: masking.Mask) -> ChangedFile:
    """An agent's settings may hold keys, so the diff has no lines around the change."""
    diff = diffs.unified(paths.with_tilde(change.file), *change.differing, mask, context=0)
    return ChangedFile(change.file, change.action, list(map(mask, change.summary)), diff, change.is_own_file)


def _addition(change: FileChange) -> ManualStep:
    if change.before is None:
        task = "Create it with this text"
    elif change.is_own_file:
        task = "Replace its text with this"
    else:
        task = "Add this to it, in place of any such entries of dream's"
    return ManualStep(change.file, f"{paths.with_tilde(change.file)} {change.obstacle}. {task}:", change.addition)


def _removal(change: FileChange) -> ManualStep:
    obstacle = f"{paths.with_tilde(change.file)} {change.obstacle}."
    if change.is_own_file:
        return ManualStep(change.file, f"{obstacle} Delete it afterwards, or uninstall again.", "")
    return ManualStep(change.file, f"{obstacle} Remove these from it:", "\n".join(change.summary) + "\n")


def _status_of(name: str, receipt: Receipt) -> AgentStatus:
    title = AGENTS[name].title
    missing, there = plans.to_install(receipt), plans.to_uninstall(receipt)
    if problem := missing.problem or there.problem:
        return AgentStatus(name, title, "unreadable", explain(problem))
    if not there.needed and not agents.is_present(name):
        return AgentStatus(name, title, "absent")
    if not there.needed:
        return AgentStatus(name, title, "not installed", _how_to_finish(missing))
    return _status_of_install(missing)


def _status_of_install(missing: InstallPlan) -> AgentStatus:
    name, again = missing.receipt.agent, _how_to_finish(missing)
    if name == "opencode" and opencode_plugin.is_for_version_1_alone() and (unfit := upgrades.unfit_plugin()):
        return AgentStatus(name, AGENTS[name].title, "outdated", f"{unfit.cause} {again}")
    if plans.add_only_tool_hooks(missing.needed):
        return AgentStatus(name, AGENTS[name].title, "older", again)
    stale = f"Missing or out of date: {', '.join(paths.with_tilde(change.file) for change in missing.needed)}. {again}"
    if missing.changes or not all(change.is_optional for change in missing.by_hand):
        return AgentStatus(name, AGENTS[name].title, "outdated", stale)
    return _status_with_hooks(missing.receipt, stale if missing.by_hand else "")


def _how_to_finish(missing: InstallPlan) -> str:
    command = f"`dream install {missing.receipt.agent}`"
    return f"{command} shows what to add by hand to read-only files." if missing.by_hand else f"Run {command}."


def _status_with_hooks(receipt: Receipt, left: str) -> AgentStatus:
    name, agent = receipt.agent, AGENTS[receipt.agent]
    ignored = plans.ignored_hooks(receipt)
    if name == "codex" and not ignored and not _is_trusted(Path(receipt.home)):
        return AgentStatus(name, agent.title, "untrusted", agent.left_to_do)
    return AgentStatus(name, agent.title, "by hand" if ignored or left else "installed", ignored or left)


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
