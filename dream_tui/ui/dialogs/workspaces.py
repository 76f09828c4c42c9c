"""Switch to another workspace."""

from dream_tui.paths import with_tilde
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.render.lines import tail
from dream_tui.ui.shell import Shell


async def pick_workspace(shell: Shell, page_name: str) -> None:
    """The page opens again for that workspace. A transcript belongs to the old one, and gives way to the list."""
    options = [Option(each, each.name or "/", tail(with_tilde(each.path), 48)) for each in shell.workspaces()]
    if picked := await shell.ask(Picker("Workspace", options, shell.workspace)):
        shell.select(picked)
        await shell.open("sessions" if page_name in ("transcript", "search") else page_name)
