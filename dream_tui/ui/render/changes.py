"""How a commit's changes to entries read."""

from dream_tui.memory import wording
from dream_tui.memory.change import Action, Change
from dream_tui.text import headline
from dream_tui.ui.render.blocks import TextBlock, say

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


def listed(changes: list[Change], longest: int = 300) -> list[TextBlock]:
    return [
        say(
            headline(change.text, longest),
            lead=(f"{wording.verb(change.action):<11}", _STYLES.get(change.action, "info")),
        )
        for change in changes
    ]
