"""Go on with a session in the agent that had it."""

import os
import shlex
import shutil
import subprocess
from typing import NamedTuple

from dream_tui import settings, workspace
from dream_tui.actions.foreground import keys_left_to_child
from dream_tui.actions.sessions import Session, SessionBrowser
from dream_tui.errors import DreamError

_COMMANDS = {
    "claude": ("claude", "--resume"),
    "codex": ("codex", "resume"),
    "dsh": ("dsh", "tui", "--resume"),
    "gemini": ("gemini", "--resume"),
    "opencode": ("opencode", "--session"),
}


class Resumption(NamedTuple):
    command: list[str]
    cwd: str

    @property
    def shell_line(self) -> str:
        """For pasting into a shell."""
        return f"cd {shlex.quote(self.cwd)} && {shlex.join(self.command)}"


def resumption(browser: SessionBrowser, session: Session) -> Resumption:
    """It starts nothing, and needs neither the folder nor the program. A subagent goes on in its parent."""
    if session.subagent and session.parent:
        session = browser.session(session.parent)
    if session.agent not in _COMMANDS:
        raise DreamError("A daily log is not a conversation, so it cannot be resumed.", "`dream show` prints it.")
    if session.id.startswith("-"):
        fix = "Pick the session in the agent's own list."
        raise DreamError(f"{session.agent} would take the session's id {session.id!r} for an option.", fix)
    folder = workspace.mapped(session.cwd, settings.load().path_map) if session.cwd else session.workspace
    return Resumption([*_COMMANDS[session.agent], session.id], folder)


def check(wanted: Resumption) -> None:
    """Raise if it cannot start on this machine."""
    command = shlex.join(wanted.command)
    if not os.path.isdir(wanted.cwd):
        raise DreamError(
            f"The session's folder {wanted.cwd} is gone.", f"Create it again, or try `{command}` elsewhere."
        )
    if not shutil.which(wanted.command[0]):
        raise DreamError(f"`{wanted.command[0]}` is not on the PATH.", f"Install it, then run: {wanted.shell_line}")


def run(wanted: Resumption) -> int:
    """Give the terminal to the agent until it ends. Gives its exit code."""
    check(wanted)
    with keys_left_to_child():
        agent = subprocess.run(wanted.command, cwd=wanted.cwd, env=os.environ | {"PWD": wanted.cwd}, check=False)
    return agent.returncode if agent.returncode >= 0 else 128 - agent.returncode
