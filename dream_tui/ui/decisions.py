"""Decisions on several entries at once."""

from collections.abc import Callable

from dream_tui.errors import DreamError
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.publish.layout import Layout
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

Decide = Callable[[Draft, Layout, Entry], None]


async def decide_each(shell: Shell, workspace: Workspace, entries: list[Entry], decide: Decide) -> None:
    """One commit. An entry that is refused stays as it is, and does not hold up the others."""
    refusals = []

    def edit(draft: Draft, layout: Layout) -> None:
        for entry in entries:
            try:
                decide(draft, layout, entry)
            except DreamError as error:
                refusals.append(str(error))

    await shell.change(workspace, edit)
    if refusals:
        shell.tell(refusals[0] + f" {len(refusals) - 1} more were left too." * (len(refusals) > 1), "warning")
