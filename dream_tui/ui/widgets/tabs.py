"""The bar at the top of every page: the tabs, the way that led here, and the workspace."""

from dream_tui.ui.render.lines import fitted, joined, line
from dream_tui.ui.shell import Shell
from dream_tui.ui.widgets.bars import Label, Labels

TABS = {
    "sessions": "Workspaces and their sessions",
    "memory": "The index, the topics and their entries",
    "review": "What waits for your decision",
    "dream": "The running dream, and past ones",
    "history": "The memory's commits",
    "journal": "Reflections and lessons",
}


def labels(shell: Shell, current: str, trail: list[str], width: int) -> Labels:
    tabs = [Label(line((" ☾ dream " * (width >= 100), "heading")))]
    marks = {"review": f" {shell.waiting}" * bool(shell.waiting), "dream": " ●" * shell.dreaming}
    for number, name in enumerate(TABS, 1):
        text = line(" ", (f"{number} ", "muted"), name.title(), (marks.get(name, ""), "key"), " ")
        tabs.append(Label(line((text.plain, "chip")) if name == current else text, str(number)))
    room = width - sum(tab.text.cell_len for tab in tabs) - 2
    state = joined([("read-only" * shell.read_only, "warning"), (shell.workspace.name, "bold")])
    fuller = joined([state, (shell.settings.model, "muted")])
    state = fuller if fuller.cell_len <= room else fitted(state, min(room, state.cell_len))
    if trail:
        way = line(("  │  ", "border"), *((f"{name} › ", "muted") for name in trail[:-1]), (trail[-1], "heading"))
        tabs += [Label(way, "escape")] * (way.cell_len + state.cell_len < room)
    return tabs, [Label(line(state, " "), "W")]
