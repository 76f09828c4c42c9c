"""Name a skill, look at it, and write it or roll it back."""

import asyncio

from dream_tui.actions import skills
from dream_tui.actions.views import EntryView
from dream_tui.paths import with_tilde
from dream_tui.ui.dialogs.basic import YES, Prompt, Question
from dream_tui.ui.render.blocks import TextBlock, say
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace


async def make_skill(shell: Shell, workspace: Workspace, entry: EntryView) -> None:
    previewed = await shell.before_asking(lambda: skills.preview(shell.access(workspace), entry))
    if not (name := await shell.ask(Prompt("The skill's name: ", previewed.name))):
        return
    previewed = await asyncio.to_thread(skills.preview, shell.access(workspace), entry, name)
    answers = {} if previewed.obstacle else {YES: "write"}
    if previewed.existing and not previewed.obstacle:
        answers["z"] = "roll back"
    chosen = await shell.ask(Question(f"Skill {name}", _described(previewed), answers))
    if chosen == "write":
        changed = await shell.write(lambda: skills.apply(shell.access(workspace), previewed))
        shell.tell(f"Wrote the skill {name}." if changed else f"The skill {name} is up to date.")
    elif chosen and (existing := previewed.existing):
        restored = await shell.write(lambda: skills.roll_back(shell.access(workspace), existing))
        shell.tell(f"Restored the earlier version of {name}." if restored else f"Removed the skill {name}.")


def _described(previewed: skills.SkillPreview) -> list[TextBlock]:
    notes = [with_tilde(file) for file in previewed.files]
    if previewed.obstacle:
        notes.append(previewed.obstacle)
    elif previewed.existing and previewed.existing.state == "entry_changed":
        notes.append("The entry has changed since this skill was written.")
    return [*(say((note, "muted")) for note in notes), say(""), *map(say, previewed.text.splitlines())]
