"""Whether memory is used, and whether sessions contribute to it: for everything, a workspace or one session."""

from typing import NamedTuple

from dream_tui import settings
from dream_tui.actions.workspaces import open_memory
from dream_tui.delivery import holds, switches
from dream_tui.delivery.prepared import prepare
from dream_tui.delivery.switches import Switch
from dream_tui.workspace import Workspace

SETTINGS: dict[Switch, str] = {"use": "use_memory", "contribute": "contribute"}


class Position(NamedTuple):
    on: bool
    level: str
    """Where it was decided: session, workspace, global or default."""


def position(workspace: Workspace, switch: Switch, session: str = "") -> Position:
    if session and not switches.is_on(session, switch):
        return Position(False, "session")
    for level, name in (workspace, "workspace"), (None, "global"):
        if (value := settings.stored(level).get(SETTINGS[switch])) is not None:
            return Position(value, name)
    return Position(True, "default")


def turn(switch: Switch, on: bool, workspace: Workspace | None, session: str = "") -> None:
    if session:
        switches.turn(session, switch, on)
        holds.clear()
    else:
        settings.change(workspace, SETTINGS[switch], on)
        settings_changed(workspace)


def settings_changed(workspace: Workspace | None) -> None:
    """Bring the hooks up to date. After a global change, each workspace's next hook has its memory prepared again."""
    from dream_tui.actions.schedule import hold_stop_hook

    holds.clear()
    hold_stop_hook(workspace)
    if workspace:
        prepare_again(workspace)


def prepare_again(workspace: Workspace) -> None:
    """Take in edits from outside, and write what the hooks read, whether or not HEAD has moved."""
    memory = open_memory(workspace)
    if memory.repo.head():
        with memory.locked():
            memory.refreshed()
            prepare(memory)
