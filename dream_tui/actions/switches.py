"""Whether memory is used, and whether sessions contribute to it: for everything, a workspace or one session."""

from typing import NamedTuple

from dream_tui import settings
from dream_tui.actions.settings import configure
from dream_tui.delivery import holds, switches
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
        configure(workspace, {SETTINGS[switch]: on})
