"""Switch to another workspace, or pick one of its guessed worktrees."""

from pathlib import Path

from dream_tui.actions import worktrees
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


async def pick_guess(shell: Shell) -> Path | None:
    """A folder to take out of the workspace. The workspace's own folder stands for all of them."""
    project = shell.workspace
    guessed = [each for each in worktrees.joined() if each.project == project and each.join.is_guess]
    if not guessed:
        shell.tell(f"Dream has made no guess about the worktrees of {project.name}.")
        return None
    options = [Option(each.folder, tail(with_tilde(each.folder), 48), each.evidence) for each in guessed]
    if len(options) > 1:
        options.append(Option(project.path, f"All {len(options)} of them"))
    return await shell.ask(Picker(f"Which guessed worktree is not part of {project.name}?", options))
