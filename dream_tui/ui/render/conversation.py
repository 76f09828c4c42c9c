"""A quote in the middle of its conversation, short enough to be taken in at a glance."""

from rich.text import Text

from dream_tui import clock
from dream_tui.actions.conversations import Conversation
from dream_tui.actions.sessions import Turn
from dream_tui.text import headline, one_line
from dream_tui.ui.render.blocks import TextBlock, gap, say
from dream_tui.ui.render.gist import without_markup
from dream_tui.ui.render.lines import joined, line

_NEIGHBOUR, _BESIDE_QUOTE, _TAIL = 130, 100, 10_000
"""In characters."""


def shown(conversation: Conversation) -> list[TextBlock]:
    """The quoted turn can be selected."""
    evidence, session, before, quoted, after = conversation

    def lead(turn: Turn, style: str, bar: str = "  ") -> Text:
        width = max(len(session.agent), len("output"))
        return line((f"{bar}{_speaker(turn, session.agent):<{width}} ", style))

    when = clock.local(quoted.time) if quoted.time else ""
    found = [gap(), say(joined([(when, "heading"), (session.title, "muted")]), wrap=False)]
    if before:
        text = (
            headline(before.text, _NEIGHBOUR)
            if before.kind == "call"
            else _ending(without_markup(before.text[-_TAIL:]), _NEIGHBOUR)
        )
        found.append(say((text, "muted"), lead=lead(before, "muted")))
    found.append(say(_marked(quoted.text, evidence.quote), item=evidence, lead=lead(quoted, "accent", "┃ ")))
    if after:
        found.append(say((headline(without_markup(after.text), _NEIGHBOUR), "muted"), lead=lead(after, "muted")))
    return found


def _speaker(turn: Turn, agent: str) -> str:
    if turn.kind == "human":
        return "Script" if turn.scripted else "You"
    return {"call": "Call", "result": "Output", "note": "Log"}.get(turn.kind, agent.title())


def _marked(text: str, quote: str) -> Text:
    """The catalog has no text of a tool's output, and then the quote is all that is shown."""
    quote = one_line(quote)
    opening, found, closing = one_line(text).partition(quote) if quote else ("", "", "")
    if not found:
        return line((quote, "key"))
    space_before, space_after = " " * opening.endswith(" "), " " * closing.startswith(" ")
    return line(
        _ending(opening, _BESIDE_QUOTE), space_before, (quote, "key"), space_after, headline(closing, _BESIDE_QUOTE)
    )


def _ending(text: str, limit: int) -> str:
    """A message ends on what the next one answers."""
    flat = one_line(text[-8 * limit :])
    if len(flat) <= limit:
        return flat
    cut_word, _, rest = flat[-limit:].partition(" ")
    return f"…{rest or cut_word}"
