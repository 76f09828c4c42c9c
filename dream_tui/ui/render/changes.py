"""How a commit's changes to entries read."""

import re

from dream_tui.text import headline
from dream_tui.ui.render.blocks import Block, say

_ID = re.compile(r" [0-9a-f]{10}(?=: )")
_CHANGE = re.compile(r"^([a-z]+) [0-9a-z]{10}: (.*)", re.M)
_STYLES = dict.fromkeys(("added", "accepted", "restored"), "good") | {"proposed": "accent"}
_STYLES |= dict.fromkeys(("removed", "superseded", "retired", "rejected"), "bad")


def without_id(subject: str) -> str:
    """A commit's subject names its entry's id, which is for purging and not for people."""
    short, named = _ID.subn("", subject, count=1)
    return short.replace("Dream: ", "Dream ", 1) if named and short.startswith("Dream: ") else short


def changes_in(message: str) -> list[Block]:
    """One for each line of the form `verb id: text`."""
    found = _CHANGE.findall(message)
    return [say(headline(text, 300), lead=(f"{verb:<11}", _STYLES.get(verb, "info"))) for verb, text in found]
