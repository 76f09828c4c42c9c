"""Sync, with its questions."""

import asyncio

from dream_tui.actions import sync
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.shell import Shell
from dream_tui.workspace import Workspace

_PURGE, _KEEP = "purge my copy", "keep it"


async def run_sync(shell: Shell, workspace: Workspace) -> None:
    loop = asyncio.get_running_loop()

    def ask(title: str, blocks: list[TextBlock], answers: dict[str, str]) -> str | None:
        """From the thread that syncs."""

        async def show() -> str | None:
            return await shell.ask(Question(title, blocks, answers))

        return asyncio.run_coroutine_threadsafe(show(), loop).result()

    def may_force() -> bool:
        return bool(ask("Replace the remote's history?", [say(sync.FORCE_QUESTION)], {"y": "replace it"}))

    def may_share() -> bool:
        return bool(ask("Share this memory?", [say(sync.QUOTES_ARE_SHARED)], {YES: "share it"}))

    def may_purge(purge: sync.PurgeQuestion) -> bool | None:
        warning = "Purging removes it from your history too, and cannot be undone. With Esc, the next sync asks again."
        blocks = [say(f"{purge.author} purged:"), say(purge.text, lead="  "), gap(), say((warning, "muted"))]
        answer = ask("Purge your copy too?", blocks, {"p": _PURGE, "k": _KEEP})
        return None if answer is None else answer == _PURGE

    result = await shell.write(lambda: sync.sync_asking(shell.access(workspace), may_force, may_share, may_purge))
    shell.tell(" ".join(sync.summary(result)))
