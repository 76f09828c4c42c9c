"""Show what a revert will change, ask once, and do it."""

import asyncio
from collections.abc import Sequence

from dream_tui.actions import history
from dream_tui.actions.history import RevertStep
from dream_tui.memory.wording import without_id
from dream_tui.text import count
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.render.changes import listed
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

_REVERT, _RETRY, _OVERRULE = "revert", "revert, and dream it again later", "revert the later text too"


async def ask_and_revert(shell: Shell, workspace: Workspace, commits: Sequence[str], entry: str = "") -> None:
    """`commits` are newest first. With `entry`, only its change is taken back."""

    def preview() -> list[RevertStep]:
        access = shell.access(workspace)
        return [history.preview_revert(access, name, entry) for name in commits]

    steps = await asyncio.to_thread(preview)
    conflicts = [each.id for step in steps for each in step.conflicts]
    answers = {YES: _REVERT}
    if conflicts:
        answers["o"] = _OVERRULE
    if any(step.commit.run for step in steps):
        answers["t"] = _RETRY
    answer = await shell.ask(Question(f"Revert {_subject(steps, entry)}?", _effects(steps), answers))
    if not answer:
        return

    def carry_out() -> history.Reverted:
        overrule = conflicts if answer == _OVERRULE else ()
        return history.revert_commits(
            shell.access(workspace), commits, entry, retry=answer == _RETRY, overrule=overrule
        )

    made = (await shell.write(carry_out)).commit
    shell.tell(f"Reverted, as {made[:8]}. That can be reverted too." if made else "Nothing changed.")


def _subject(steps: list[RevertStep], entry: str) -> str:
    newest = steps[0].commit
    if entry:
        return f"one entry of {newest.id[:8]}"
    if len(steps) > 1:
        return count(len(steps), "commit")
    return f"{newest.id[:8]} {without_id(newest.subject)}"


def _effects(steps: list[RevertStep]) -> list[TextBlock]:
    shown: list[TextBlock] = []
    for step in steps:
        if step.of_bridge:
            shown.append(say("The block in AGENTS.md goes back to what it was before this commit."))
        if step.also_in:
            shown.append(say(f"This is a move, so it is also reverted in {step.also_in}."))
        for entry in step.conflicts:
            shown.append(say(f"Changed later, so it stays: {entry.text}", lead=("! ", "warning")))
        for part in listed(step.changes), blocks.diff(step.diff):
            if shown and part:
                shown.append(gap())
            shown += part
    return shown or [say("Nothing would change: it may be reverted already.")]
