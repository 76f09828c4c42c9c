"""Whether memory is used, and whether sessions contribute to it: for everything, a workspace or one session."""

import os
from collections.abc import Callable
from typing import NamedTuple

from dream_tui import paths, settings
from dream_tui.delivery import holds, switches
from dream_tui.delivery.hooks import files
from dream_tui.delivery.switches import Switch as Switch
from dream_tui.delivery.switches import is_on as is_on
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

SETTINGS: dict[Switch, str] = {"use": "use_memory", "contribute": "contribute"}
TITLES: dict[Switch, str] = {"use": "Using memory", "contribute": "Contributing to memory"}


class Position(NamedTuple):
    on: bool
    level: str
    """Where it was decided: session, workspace, global or default."""


def position(workspace: Workspace, switch: Switch, session: str = "") -> Position:
    if session and not is_on(session, switch):
        return Position(False, "session")
    for level, name in (workspace, "workspace"), (None, "global"):
        if (value := settings.stored(level).get(SETTINGS[switch])) is not None:
            return Position(value, name)
    return Position(True, "default")


def allows(workspace: Workspace, switch: Switch, session: str = "") -> bool:
    """As `position`, but nothing contributes to a workspace that is excluded."""
    if switch == "contribute" and settings.load(workspace).excluded:
        return False
    return position(workspace, switch, session).on


def withheld(chosen: Settings, session: str, contributes: Callable[[str], bool] = switches.contributes) -> str:
    """Which switch keeps dreams from reading the session, if any."""
    if chosen.excluded:
        return "The workspace is excluded."
    if not chosen.contribute:
        return f"{TITLES['contribute']} is switched off."
    return "" if contributes(session) else "Contributing is off for this session."


def turn(switch: Switch, on: bool, workspace: Workspace | None, session: str = "") -> None:
    from dream_tui.actions.settings import configure

    if session:
        switches.turn(session, switch, on)
        holds.clear()
    else:
        configure(workspace, {SETTINGS[switch]: on})


def flip(switch: Switch, session: str) -> bool:
    """Gives the session's new position."""
    on = not is_on(session, switch)
    turn(switch, on, None, session)
    return on


def met_by_hooks(session: str) -> bool:
    """Such a session can be switched before it has a transcript."""
    return os.path.exists(files.session_file(str(paths.data_dir()), session, "seen"))
