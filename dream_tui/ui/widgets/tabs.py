"""The bar at the top of every page: the tabs, the way that led here, and the workspace."""

from rich.text import Text

from dream_tui.settings import OFFLINE
from dream_tui.ui.render.lines import fitted, joined, line
from dream_tui.ui.shell import Shell
from dream_tui.ui.widgets.bars import Label, Labels

TABS = {
    "sessions": "Workspaces and their sessions",
    "memory": "The index, the topics and their entries",
    "review": "Proposals, disputes and paused entries",
    "dream": "The running dream, and past ones",
    "history": "The memory's commits",
    "journal": "Reflections and lessons",
    "patterns": "What you keep saying, and what keeps failing",
}
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"


def labels(shell: Shell, current: str, trail: list[str], width: int) -> Labels:
    left = [Label(line((" ☾ dream ", "heading") if width >= 120 else " " * (width < 100)))]
    for number, name in enumerate(TABS, 1):
        left.append(_tab(number, name, _mark(shell, name), name == current, is_tight=width < 100))
    room = width - sum(label.text.cell_len for label in left) - 2
    state = _state(shell, room)
    if trail:
        way = _way(trail)
        if way.cell_len + state.cell_len < room:
            left.append(Label(way, "escape"))
    return left, [Label(line(state, " "), "W")]


def _tab(number: int, name: str, mark: str, is_current: bool, is_tight: bool) -> Label:
    """Tight tabs leave room for the workspace's name at 80 columns."""
    key = _RAISED[number] if is_tight else f" {number} "
    text = line((key, "muted"), name.title(), (mark, "key"), " ")
    if is_current:
        text = line((text.plain, "chip"))
    return Label(text, str(number))


def _mark(shell: Shell, tab: str) -> str:
    if tab == "review" and shell.waiting:
        return f" {shell.waiting}"
    if tab == "dream" and shell.dreaming:
        return " ●"
    return ""


def _state(shell: Shell, room: int) -> Text:
    """The workspace, and its model if that fits."""
    state = line((shell.workspace.name, "bold"))
    if shell.read_only:
        state = joined([("read-only", "warning"), state])
    with_model = joined([state, ("no model" if shell.settings.model == OFFLINE else shell.settings.model, "muted")])
    if with_model.cell_len <= room:
        return with_model
    return fitted(state, min(room, state.cell_len))


def _way(trail: list[str]) -> Text:
    passed = [(f"{name} › ", "muted") for name in trail[:-1]]
    return line(("  │  ", "border"), *passed, (trail[-1], "heading"))
