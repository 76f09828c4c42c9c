"""What a session is told at its start, for the start hook and for `dream context` alike."""

import time

from dream_tui import instructions
from dream_tui.delivery.hooks import context, messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

EXPIRED = "it has expired"
ALREADY_THERE = "the session already has it"
NO_ROOM = "it does not fit in the agent's limit"


class OwnFiles:
    """What an agent that starts in a folder loads by itself."""

    def __init__(self, agent: str, cwd: str, root: str, start: "dict[str, Any]") -> None:
        self.texts = instructions.loaded_by(agent, cwd)
        index = context.auto_memory(agent, root, start["published"], start["is_claudes"])
        if index:
            self.texts[f"{start['published']}/MEMORY.md"] = index
        self.has_index = bool(index)
        self.marks = context.marks("\n".join(self.texts.values()))


class Briefing:
    """`start` is the prepared start file, and `known` holds the marks of what the session has."""

    def __init__(self, agent: str, start: "dict[str, Any]", known: set[int], has_index: bool) -> None:
        self.held: dict[int, str] = {}
        """Why a passage is left out, by its place in the index."""
        new = self._new_passages(start, known)
        topics = [] if has_index else [line for line in start["topics"] if not context.has(known, "", line)]
        self.text, given, listed = messages.index(agent, new, topics, start["folder"])
        self.held |= {place: NO_ROOM for place, _, _ in set(new).difference(given)}
        self.marks = {context.given_mark(heading, text) for _, heading, text in given}
        self.marks.update(context.given_mark("", line) for line in listed)

    def _new_passages(self, start: "dict[str, Any]", known: set[int]) -> list[messages.IndexEntry]:
        now = time.time()
        withheld = dict(start.get("withheld", ()))
        new = []
        for place, heading, text, expiry, unmasked_marks in start["index"]:
            if 0 < expiry < now:
                self.held[place] = EXPIRED
            elif withheld and (why := withheld.get(context.given_mark(heading, text))):
                self.held[place] = why
            # An agent loads the text as it is written, and a hook gives it masked.
            elif known.issuperset(unmasked_marks) or context.has(known, heading, text):
                self.held[place] = ALREADY_THERE
            else:
                new.append((place, heading, text))
        return new
