"""Ask before many proposals are accepted at once."""

from collections.abc import Sequence

from dream_tui.actions.views import EntryView
from dream_tui.text import count
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.render import entries
from dream_tui.ui.render.blocks import say
from dream_tui.ui.shell import Shell


async def ask_to_accept(shell: Shell, proposals: Sequence[EntryView], place: str) -> bool:
    """Those that would change what is in memory are listed first."""
    listed = sorted(proposals, key=lambda entry: not entries.displaces(entry))
    title = f"Accept {count(len(proposals), 'proposal')} in {place}?"
    listing = [say(entries.summary(entry), wrap=False) for entry in listed]
    return bool(await shell.ask(Question(title, listing, {YES: "accept"})))
