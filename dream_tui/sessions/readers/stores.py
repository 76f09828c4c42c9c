"""The agents that dream can read, and where their stores are."""

from pathlib import Path

from dream_tui.sessions.readers import claude, codex, dsh, gemini, opencode
from dream_tui.sessions.transcript import Reader
from dream_tui.settings import Settings

_ALL: tuple[Reader, ...] = (claude, codex, dsh, gemini, opencode)
READERS = {reader.AGENT: reader for reader in _ALL}


def roots(settings: Settings) -> list[tuple[Reader, Path]]:
    found = {
        (reader.AGENT, Path(root).expanduser().resolve()): reader
        for reader in _ALL
        for root in (reader.home(), *getattr(settings, f"{reader.AGENT}_roots", ()))
    }
    return [(reader, root) for (_, root), reader in found.items()]
