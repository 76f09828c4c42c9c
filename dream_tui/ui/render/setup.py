"""What the Setup page says of an agent, of a change to its files, of the doctor's findings, and of sync."""

from collections.abc import Sequence

from rich.text import Text

from dream_tui.actions.doctor.checks import Check
from dream_tui.actions.install import AgentChanges, AgentStatus
from dream_tui.actions.sync import QUOTES_ARE_SHARED
from dream_tui.paths import with_tilde
from dream_tui.text import count
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import TextBlock, gap, say, section
from dream_tui.ui.render.lines import joined, line
from dream_tui.workspace import Workspace

SIGNS = {"✓": "It works", "!": "It is worth a look", "✗": "It does not work", "·": "It is not set up"}
_STYLES = {"✓": "good", "!": "warning", "✗": "bad", "·": "muted"}
_VERDICTS = {"error": "✗", "warning": "!", "ok": "✓"}
_STATES = {
    "installed": ("✓", "installed", "Its sessions get their project's memory."),
    "not installed": ("·", "not installed", "Install to give its sessions their project's memory."),
    "absent": ("·", "not found", "It was not found on this machine. You can still install for it."),
    "untrusted": ("!", "hooks not trusted", "Dream is installed, but its hooks do not run yet."),
    "older": ("!", "needs an update", "It gets memory, but lacks the hooks for failed commands and guards."),
    "by hand": ("!", "a step is left", "Dream is installed, but a step is left for you."),
    "outdated": ("✗", "partly installed", "Some of dream's files or entries are missing or out of date."),
    "unreadable": ("✗", "settings unreadable", "Its settings cannot be read, so dream cannot change them."),
}


def marked(sign: str, words: str) -> Text:
    return line((f"{sign} {words}", _STYLES[sign]))


def state(status: AgentStatus) -> Text:
    sign, words, _ = _STATES[status.state]
    return marked(sign, words)


def agent(status: AgentStatus, adding: AgentChanges, installed: Sequence[AgentChanges]) -> list[TextBlock]:
    _, _, meaning = _STATES[status.state]
    shown = [say(meaning)]
    if status.state == "untrusted":
        shown.append(_warning(status.fix))
    if adding.changes or not adding.is_whole:
        return shown + changes(adding, "Installing will")
    shown += map(_warning, adding.notes)
    shown += section("What is installed")
    for change in (change for plan in installed for change in reversed(plan.changes)):
        shown.append(say(with_tilde(change.file)))
        parts = (part.removeprefix("- ") for part in reversed(change.summary))
        shown += (say((part, "muted"), lead="  ") for part in parts)
    return shown


def changes(plan: AgentChanges, title: str) -> list[TextBlock]:
    shown = [_warning(text) for text in (plan.problem, *plan.notes) if text]
    if plan.changes:
        shown += section(title)
        shown += (say(with_tilde(each.file), lead=(f"{each.action:<8}", "muted")) for each in plan.changes)
    for step in plan.by_hand:
        shown += [*section("By hand"), say(step.instruction), *blocks.plain(step.text, lead=("│ ", "border"))]
    # The user's own settings come before the long files that are all dream's.
    for change in sorted(plan.changes, key=lambda each: each.is_own_file):
        shown += [gap(), *blocks.diff(change.diff + "\n")]
    return shown


def verdict(checks: Sequence[Check] | None) -> Text:
    if checks is None:
        return line(("  checking…", "muted"))
    errors, warnings = (sum(check.status == status for check in checks) for status in ("error", "warning"))
    if not errors and not warnings:
        return marked("✓", "all is well")
    counts = [count(number, what) for number, what in ((errors, "error"), (warnings, "warning")) if number]
    return marked("✗" if errors else "!", joined(counts, ", ").plain)


def findings(checks: Sequence[Check]) -> list[TextBlock]:
    """The worst first."""
    shown = []
    for status, sign in _VERDICTS.items():
        for check in (check for check in checks if check.status == status):
            shown.append(say(check.detail, lead=marked(sign, f"{check.title:<11}")))
            if check.fix:
                here = " Or select the agent in the list." if "`dream install" in check.fix else ""
                shown.append(say((check.fix + here, "accent"), lead=(f"{'→':>12} ", "accent")))
    return shown


def remote(address: str) -> Text:
    return line("  ", address) if address else marked("·", "no remote")


def syncing(workspace: Workspace, address: str) -> list[TextBlock]:
    whose = "your personal memory" if workspace.is_personal else f"the memory of {workspace.name}"
    if address:
        steps = blocks.advice(f"Sync shares {whose} through {address}.", ("S", "Sync now"), ("e", "Change the remote"))
    else:
        steps = blocks.advice(f"Sync shares {whose} through a git remote. None is set.", ("e", "Set the remote"))
    return [*steps, gap(), say((QUOTES_ARE_SHARED, "muted"))]


def _warning(text: str) -> TextBlock:
    return say((text, "warning"), lead=("! ", "warning"))
