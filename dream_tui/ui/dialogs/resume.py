"""Go on with a session in its agent, on this terminal or on another."""

import sys
import time

from dream_tui.actions import resume
from dream_tui.actions.sessions import Session
from dream_tui.errors import DreamError
from dream_tui.ui.dialogs.basic import Question
from dream_tui.ui.render.blocks import gap, say
from dream_tui.ui.shell import Shell, terminal_lent

_INTERRUPTED = 130
_last_ended = 0.0


async def resume_session(shell: Shell, session: Session) -> None:
    global _last_ended
    if shell.key_arrived < _last_ended:  # A doubled key has waited for the agent's end.
        return
    wanted = resume.resumption(shell.browser, session)
    try:
        resume.check(wanted)
    except DreamError as error:
        shown = [say(error.cause), gap(), say("The command is:"), say((wanted.shell_line, "info"))]
        if await shell.ask(Question("It cannot be resumed here", shown, {"y": "copy the command"})):
            copy_command(shell, session)
        return
    with terminal_lent(shell):
        if (code := resume.run(wanted)) not in (0, _INTERRUPTED):  # The app would cover what the agent said.
            print(f"\n`{wanted.command[0]}` ended with exit code {code}. Press Enter to go back to dream.", flush=True)
            sys.stdin.buffer.readline()
    _last_ended = time.monotonic()


def copy_command(shell: Shell, session: Session) -> None:
    """By OSC 52, which crosses SSH. Not every terminal takes it, and none answers."""
    command = resume.resumption(shell.browser, session).shell_line
    if not command.isprintable():
        raise DreamError("The command contains control characters, so it is not safe to paste.", "Press r to run it.")
    shell.copy_to_clipboard(command)
    shell.tell(f"Sent to your terminal's clipboard: {command}\nOr type: dream resume {session.id[:18]}")
