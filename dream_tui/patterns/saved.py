"""The traps as they were last counted. Every commit reads them, so this imports nothing that counts."""

import sqlite3
from contextlib import closing

import msgspec

from dream_tui.patterns.pattern import Pattern
from dream_tui.workspace import Workspace

FILE = "sightings"
_decode_pattern = msgspec.msgpack.Decoder(Pattern).decode


def traps_in(db: sqlite3.Connection) -> list[Pattern]:
    return [_decode_pattern(row[0]) for row in db.execute("SELECT body FROM traps")]


def traps_of(workspace: Workspace) -> list[Pattern]:
    """It never writes, and a file that cannot be read has none."""
    try:
        with closing(sqlite3.connect(f"{(workspace.data / FILE).as_uri()}?mode=ro", uri=True)) as db:
            return traps_in(db)
    except (sqlite3.Error, ValueError):
        return []
