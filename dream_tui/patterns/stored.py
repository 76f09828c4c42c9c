"""Proposals that the rules made from single remarks, and that wait for a place in the review queue."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import NamedTuple

import msgspec

from dream_tui.memory.entry import Entry


class Stored(NamedTuple):
    entry: Entry
    merit: float
    """How much its words look like a lesson. About 1 for a plain rule."""


_decode = msgspec.msgpack.Decoder(Stored).decode


class StoredTable:
    """The caller owns the connection and its transactions."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        db.execute("CREATE TABLE IF NOT EXISTS stored (id TEXT PRIMARY KEY, body BLOB)")

    def everything(self) -> list[Stored]:
        return [_decode(row[0]) for row in self._db.execute("SELECT body FROM stored ORDER BY rowid")]

    def put(self, proposals: Iterable[Stored]) -> None:
        rows = ((each.entry.id, msgspec.msgpack.encode(each)) for each in proposals)
        self._db.executemany("INSERT OR REPLACE INTO stored VALUES (?, ?)", rows)

    def remove(self, entry_ids: Iterable[str]) -> None:
        self._db.executemany("DELETE FROM stored WHERE id = ?", ((entry_id,) for entry_id in entry_ids))

    def keep_only(self, stays: Callable[[Entry], bool]) -> None:
        self.remove([each.entry.id for each in self.everything() if not stays(each.entry)])
