"""Look at what an entry's guard would have stopped, and switch it on or off."""

import asyncio

from dream_tui.actions import guards
from dream_tui.actions.views import EntryView
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.render.blocks import gap, say
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace


async def switch_guard(shell: Shell, workspace: Workspace, entry: EntryView) -> None:
    if guards.is_on(shell.access(workspace), entry.id):
        await shell.write(lambda: guards.switch(shell.access(workspace), entry, on=False))
        shell.tell("The guard is off.")
        return
    found = await asyncio.to_thread(guards.preview, shell.access(workspace), entry)
    warnings = [block for warning in found.warnings for block in (say((warning, "warning")), gap())]
    blocks = [*warnings, *map(say, guards.described(found))]
    if await shell.ask(Question("Switch this guard on?", blocks, {YES: "guard"})):
        await shell.write(lambda: guards.switch(shell.access(workspace), entry, on=True))
        shell.tell("The guard is on, on this machine.")
