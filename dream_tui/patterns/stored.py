"""Entries that are not in memory yet: what the rules made of single remarks, and what a model saw once."""

import sqlite3
from collections.abc import Callable, Iterable
from typing import Literal, NamedTuple

import msgspec

from dream_tui.memory.entry import Entry


class Stored(NamedTuple):
    entry: Entry
    merit: float
    """How much its words look like a lesson. About 1 for a plain rule."""


_decode = msgspec.msgpack.Decoder(Stored).decode


class StoredTable:
    """The caller owns the connection and its transactions."""

    def __init__(self, db: sqlite3.Connection, name: Literal["stored", "notes"]) -> None:
        self._db, self._name = db, name
        db.execute(f"CREATE TABLE IF NOT EXISTS {name} (id TEXT PRIMARY KEY, body BLOB)")

    def everything(self) -> list[Stored]:
        return [_decode(row[0]) for row in self._db.execute(f"SELECT body FROM {self._name} ORDER BY rowid")]

    def put(self, proposals: Iterable[Stored]) -> None:
        rows = ((each.entry.id, msgspec.msgpack.encode(each)) for each in proposals)
        self._db.executemany(f"INSERT OR REPLACE INTO {self._name} VALUES (?, ?)", rows)

    def remove(self, entry_ids: Iterable[str]) -> None:
        self._db.executemany(f"DELETE FROM {self._name} WHERE id = ?", ((entry_id,) for entry_id in entry_ids))

    def keep_only(self, stays: Callable[[Entry], bool]) -> None:
        self.remove([each.entry.id for each in self.everything() if not stays(each.entry)])
