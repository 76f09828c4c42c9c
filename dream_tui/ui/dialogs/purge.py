"""Ask before history is rewritten."""

from dream_tui.actions.purge import purge
from dream_tui.actions.workspaces import open_memory
from dream_tui.errors import DreamError
from dream_tui.memory.entry import Entry
from dream_tui.text import headline
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace


async def ask_and_purge(shell: Shell, workspace: Workspace, entry: Entry | None) -> None:
    """Without an entry, all that looks like a secret."""
    what = f"“{headline(shell.mask(entry.text), 60)}” and its quotes" if entry else "all that looks like a secret"

    async def confirm(word: str) -> None:
        if word.strip().lower() != "purge":
            raise DreamError("Type the word purge, or press Esc to leave it.")
        await shell.write(lambda: purge(open_memory(workspace, shell.tell_once), entry))
        shell.tell("Purged.")

    remark = f"Removes {what} from all history, runs and the journal. This cannot be undone."
    await shell.ask(Form([Field("Type purge to go on")], confirm, remark, "purge"))
