"""Ask before history is rewritten."""

from dream_tui.actions import purge
from dream_tui.actions.views import EntryView
from dream_tui.errors import DreamError
from dream_tui.text import headline
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace


async def ask_and_purge(shell: Shell, workspace: Workspace, entry: EntryView | None) -> None:
    """Without an entry, all that looks like a secret."""
    what = f"“{headline(entry.text, 60)}” and its quotes" if entry else "all that looks like a secret"

    async def confirm(word: str) -> None:
        if word.strip().lower() != "purge":
            raise DreamError("Type the word purge, or press Esc to leave it.")
        access = shell.access(workspace)
        if entry:
            await shell.write(lambda: purge.purge_entry(access, entry))
        else:
            await shell.write(lambda: purge.purge_secrets(access))
        shell.tell("Purged.")

    remark = f"Removes {what} from all history, runs and the journal. This cannot be undone."
    await shell.ask(Form([Field("Type purge to go on")], confirm, remark, "purge"))
