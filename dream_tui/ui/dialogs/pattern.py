"""Remember a pattern, in its own words or in others."""

from dream_tui.actions import entries, patterns
from dream_tui.actions.entries import Saved
from dream_tui.actions.patterns import Recurring
from dream_tui.text import headline
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace


async def remember(shell: Shell, workspace: Workspace, recurring: Recurring, why: str = "") -> Saved | None:
    """`why` says what the entry is needed for."""
    from dream_tui.ui.dialogs.form import Field, Form  # Textual's text area is slow to import.

    saved: list[Saved] = []

    async def save(text: str) -> None:
        saved.append(await shell.change(workspace, lambda access: patterns.remember(access, recurring.pattern, text)))

    waiting = recurring.entry if recurring.status == "needs review" else None
    replaced = waiting.proposal.targets.values() if waiting and waiting.proposal else ()
    remarks = [why or "Your agents will be told this. Reword it as you like."]
    remarks += [f"It takes the place of: {headline(text, 150)}" for text in replaced]
    text = entries.text_for_form(waiting) if waiting else recurring.text
    field = Field(f"Remember in {workspace.name}", text, "One self-contained rule or fact", long=True)
    await shell.ask(Form([field], save, "\n".join(remarks), "remember"))
    return saved[-1] if saved else None
