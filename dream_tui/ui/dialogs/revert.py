"""Show what a revert will change, ask once, and do it."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from dream_tui.actions.history import revert
from dream_tui.delivery.bridge import bridge
from dream_tui.memory import undo
from dream_tui.memory.git import history
from dream_tui.text import count
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import Block, gap, say
from dream_tui.ui.render.changes import listed, without_id
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

_REVERT, _RETRY, _OVERRULE = "revert", "revert, and dream it again later", "revert the later text too"


async def ask_and_revert(shell: Shell, workspace: Workspace, commits: Sequence[str], entry: str = "") -> None:
    """`commits` are newest first. With `entry`, only its change is taken back."""
    requests: list[undo.Request] = []
    conflicts: list[str] = []

    def preview() -> list[Block]:
        memory, shown = shell.memory(workspace), []
        memory.refreshed()
        for name in commits:
            requests.append(request := undo.Request(history.find(memory.repo, name), entry))
            if bridge.made(memory, request.commit):
                shown.append(say("The block in AGENTS.md goes back to what it was before this commit."))
                continue
            revert_preview = undo.preview(memory, request)
            for each in revert_preview.conflicts:
                conflicts.append(each.id)
                shown.append(say(f"Changed later, so it stays: {shell.mask(each.text)}", lead=("! ", "warning")))
            changes = [change.masked(shell.mask) for change in revert_preview.changes]
            for part in listed(changes), blocks.diff(shell.mask(revert_preview.diff)):
                shown += [gap()] * bool(shown and part) + part
        return shown

    shown = await asyncio.to_thread(preview) or [say("Nothing would change: it may be reverted already.")]
    answers = {YES: _REVERT} | ({"o": _OVERRULE} if conflicts else {})
    answers |= {"t": _RETRY} if any(request.commit.run for request in requests) else {}
    what = (
        count(len(commits), "commit")
        if commits[1:]
        else f"{commits[0][:8]} {without_id(shell.mask(requests[0].commit.subject))}"
    )
    if not (
        answer := await shell.ask(
            Question(f"Revert {f'one entry of {commits[0][:8]}' if entry else what}?", shown, answers)
        )
    ):
        return

    def carry_out() -> str | None:
        memory, overrule = shell.memory(workspace), conflicts if answer == _OVERRULE else ()
        made = [revert(memory, replace(each, retry=answer == _RETRY, overrule=overrule)).commit for each in requests]
        return next(filter(None, reversed(made)), None)

    made = await shell.write(carry_out)
    shell.tell(f"Reverted, as {made[:8]}. That can be reverted too." if made else "Nothing changed.")
