"""Each time that a pattern came up. The quotes are stored, so they outlive the transcripts."""

from itertools import groupby
from typing import NamedTuple

from dream_tui.actions.access import Access
from dream_tui.actions.patterns import key_now
from dream_tui.patterns.pattern import Pattern, Sighting
from dream_tui.patterns.store import opened
from dream_tui.sessions.catalog.queries import Catalog


class Sighted(NamedTuple):
    """One turn. Its text is masked."""

    session: str
    turn: str
    time: float
    quote: str
    """A routine's has a line for each step."""
    agent: str
    title: str
    has_transcript: bool


def of(access: Access, seen: Pattern, limit: int | None = None) -> tuple[list[Sighted], int]:
    """The newest, and how many there are in all."""
    with opened(access.workspace, access.notify) as store, store.held_still():
        stored, agents = store.sightings(key_now(store, seen)), store.agents()
    turns = [list(parts) for _, parts in groupby(stored, lambda each: (each.session, each.turn))]
    with Catalog(access.for_reading.settings) as catalog:
        return [_sighted(catalog, parts, agents) for parts in turns[::-1][:limit]], len(turns)


def _sighted(catalog: Catalog, parts: list[Sighting], agents: dict[str, str]) -> Sighted:
    first = parts[0]
    turn = catalog.turn(first.turn, first.session)
    title = catalog.session_of(turn).title if turn else ""
    quote = "\n".join(part.quote for part in parts)
    return Sighted(first.session, first.turn, first.time, quote, agents.get(first.session, ""), title, bool(turn))
