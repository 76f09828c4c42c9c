"""A tidying step, as the pending entry that carries it through review."""

from collections.abc import Iterable

from dream_tui import clock
from dream_tui.memory.entry import Action, Entry, Proposal
from dream_tui.memory.terms import plain
from dream_tui.text import headline, short_hash


def step(
    action: Action, about: Iterable[Entry | str], summary: str, reason: str, text: str = "", key: str = ""
) -> Entry:
    """`about` holds entries and link lines. The key goes by their words, so it outlives ids and moves."""
    about = list(about)
    entries = [each for each in about if isinstance(each, Entry)]
    targets = {each.id: each.text for each in entries}
    targets |= {short_hash(each): each for each in about if isinstance(each, str)}
    key = key or short_hash(action, sorted(map(plain, targets.values())), "" if text in targets else text)
    carrier = Entry(short_hash(key, sorted(targets), length=10), summary, status="pending", origin="tidy")
    carrier = carrier.but(reason=reason, proposal=Proposal(action, targets, text, key), created=clock.now())
    return carrier.but(kind=entries[0].kind, topic=entries[0].topic) if entries else carrier.but(topic="MEMORY")


def quoted(text: str) -> str:
    return f"“{headline(text, 160)}”"
