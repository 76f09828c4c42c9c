"""How a commit's changes to entries read."""

import re

from dream_tui.memory import wording
from dream_tui.memory.change import Action, Change
from dream_tui.text import headline
from dream_tui.ui.render.blocks import Block, say

_ID = re.compile(r" [0-9a-f]{10}(?=: )")
_STYLES: dict[Action, str] = {
    "add": "good",
    "accept": "good",
    "restore": "good",
    "propose": "accent",
    "remove": "bad",
    "supersede": "bad",
    "retire": "bad",
    "reject": "bad",
}


def without_id(subject: str) -> str:
    """A commit's subject names its entry's id, which is for purging and not for people."""
    short, named = _ID.subn("", subject, count=1)
    return short.replace("Dream: ", "Dream ", 1) if named and short.startswith("Dream: ") else short


def listed(changes: list[Change], longest: int = 300) -> list[Block]:
    return [
        say(
            headline(change.text, longest),
            lead=(f"{wording.verb(change.action):<11}", _STYLES.get(change.action, "info")),
        )
        for change in changes
    ]
