"""Keep the quotes of purged entries from a dream, which would send them to the model and log them again."""

from dataclasses import replace

from dream_tui.memory.tombstones import Spans
from dream_tui.sessions.digest import Excerpt, excerpt


def without_purged(original: Excerpt, purged: Spans) -> Excerpt:
    """The quotes become spaces, so that the rest of the turn keeps its positions."""
    if not purged:
        return original
    turn, source = original.turn, original.source
    session = original.session._replace(title="")  # A title is often the start of a turn.
    if turn.id not in purged:
        return replace(original, session=session)
    for start, end in purged[turn.id]:
        source = source[:start] + " " * len(source[start:end]) + source[end:]
    text = source[len(source) - len(original.text) :]
    return excerpt(session, turn._replace(text=source[: len(turn.text)]), text, original.settles)
