"""opencode's SQLite file, read as if each session were a file of JSON lines at `<database>/<session id>`.

Version 2 copies the sessions of version 1 into tables of its own, under the same ids, and leaves the old tables. The
copy rewords some messages, so a message that both have is read from the old tables: its turns then keep their ids.
"""

import heapq
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from dream_tui.sessions.catalog.database import read_only_uri
from dream_tui.sessions.readers import files, opencode_v2
from dream_tui.sessions.readers.lines import OVERSIZED, RECORD_LIMIT
from dream_tui.sessions.transcript import Cursor, TranscriptSource, UnknownFormat

_SESSION_TABLES = ("session", "message", "part", "session_v2", "session_message", "session_part")
_SESSION_COLUMNS = ("id", "parent_id", "directory", "title", "time_created", "revert", "permission")
_COMPANIONS = ("session_share", "session_input", "session_inbox")
_MAY_HOLD_SESSIONS = re.compile(r"\w*(?:session|message|thread|conversation)\w*")
_BYTES_PER_MESSAGE = 4096
_FIRST_V2_POSITION = 1 << 40
_PARTS_PER_MESSAGE = 1 << 16
# Rows change in place while a turn runs, and only the last message's do. VACUUM renumbers them.
_V1_CHANGES = """
SELECT id, (SELECT count(*) FROM message WHERE session_id = session.id),
    (SELECT coalesce(max(rowid), 0) FROM part WHERE session_id = session.id),
    max(time_updated, coalesce((
        SELECT max(time_updated, (SELECT coalesce(max(time_updated), 0) FROM part WHERE message_id = message.id))
        FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1
    ), 0))
FROM session"""
_V2_CHANGES = """
SELECT id, (SELECT count(*) FROM session_message WHERE session_id = own.id),
    (SELECT coalesce(max(rowid), 0) FROM session_message WHERE session_id = own.id),
    max(time_updated, coalesce((
        SELECT time_updated FROM session_message WHERE session_id = own.id ORDER BY seq DESC LIMIT 1
    ), 0))
FROM session_v2 AS own"""
_UPGRADE = "SELECT time_created FROM kv WHERE key = 'migration.v1-v2' AND value LIKE '%completed%'"


class _State(NamedTuple):
    """What differs once a session has changed."""

    messages: int = 0
    last_row: int = 0
    updated: float = 0

    @property
    def size(self) -> int:
        """A guess for the progress bar, which also differs after rows were added or renumbered."""
        return self.messages * _BYTES_PER_MESSAGE + self.last_row % _BYTES_PER_MESSAGE


class _Row(NamedTuple):
    """Of a message. Only those of version 2 have a `kind`."""

    number: int
    id: str
    created: float
    kind: str = ""


def sources(agent: str, paths: Iterable[str]) -> Iterator[TranscriptSource]:
    for database in files.sources(agent, paths):
        try:
            with _opened(Path(database.path)) as db:
                sessions = list(_sessions_in(db, database))
        except (OSError, ValueError, TypeError):
            sessions = [database]  # Reading it gives the reason.
        yield from sessions


def _sessions_in(db: sqlite3.Connection, database: TranscriptSource) -> Iterator[TranscriptSource]:
    for name, state in _states(db).items():
        nanoseconds = int(state.updated) * 10**6 % 2**63  # Within what SQLite can store.
        yield TranscriptSource(database.agent, f"{database.path}/{name}", state.size, nanoseconds)


def _states(db: sqlite3.Connection) -> dict[str, _State]:
    tables = _tables(db)
    has_v2 = "session_v2" in tables
    states = {name: _State(*state) for name, *state in db.execute(_V2_CHANGES)} if has_v2 else {}
    if has_v2 and "session" not in tables:
        return states
    upgraded = _time_of_upgrade(db, tables)
    for name, messages, last_row, updated in db.execute(_V1_CHANGES):
        if name in states or updated >= upgraded:  # Otherwise it was copied, and then deleted in version 2.
            copy = states.get(name, _State())
            states[name] = _State(messages + copy.messages, last_row + copy.last_row, max(updated, copy.updated))
    return states


def read_lines(path: Path, cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    """The session, then each message followed by its parts. A part's position tells its row."""
    if path.is_file():
        with _opened(path) as db:
            _states(db)
        raise UnknownFormat("its list of sessions is of an unknown shape; upgrade dream-tui")
    with _opened(path.parent) as db:
        db.execute("BEGIN")  # One snapshot, whatever opencode writes meanwhile.
        tables = _tables(db)
        yield 0, _session_line(db, tables, path)
        for row in _messages(db, tables, path.name):
            opening = msgspec.json.encode({"id": row.id, "created": row.created})
            yield 0, opening  # Apart from its data, so that damage there leaves no parts to the message before.
            yield from _v2_lines(db, tables, row, cursor) if row.kind else _v1_lines(db, row, cursor)


def lines_at(path: Path, positions: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    wanted = set(positions)
    with _opened(path.parent) as db:
        tables = _tables(db)
        for number, group in groupby(sorted(wanted), _v2_row_number):
            if number < 0:
                query = "SELECT 1 FROM part WHERE rowid = ? AND session_id = ?"
                own = [position for position in group if db.execute(query, (position, path.name)).fetchone()]
                yield from _rows(db, "part", own, Cursor())
                continue
            query = "SELECT rowid, id, time_created, type FROM session_message WHERE rowid = ? AND session_id = ?"
            for row in db.execute(query, (number, path.name)).fetchall():
                yield from (line for line in _v2_lines(db, tables, _Row(*row), Cursor()) if line[0] in wanted)


def is_of_version_2(path: Path) -> bool:
    with suppress(OSError), _opened(path) as db:
        return "session_v2" in _tables(db)
    return False


def unknown_tables(path: Path) -> dict[str, float]:
    """When each table that may hold sessions, and is not read, was last written to."""
    times = {}
    with _opened(path) as db:
        for table in filter(_MAY_HOLD_SESSIONS.fullmatch, _tables(db).difference(_SESSION_TABLES, _COMPANIONS)):
            definition = db.execute("SELECT sql FROM sqlite_master WHERE name = ?", (table,)).fetchone()[0]
            if column := next((name for name in ("time_updated", "time_created") if name in definition), None):
                (latest,) = db.execute(f'SELECT CAST(max({column}) AS REAL) FROM "{table}"').fetchone()
                times[table] = (latest or 0) / 1000
    return times


def _tables(db: sqlite3.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}


def _time_of_upgrade(db: sqlite3.Connection, tables: set[str]) -> float:
    """Zero until version 2 has copied every session."""
    found = db.execute(_UPGRADE).fetchone() if {"kv", "session_v2"} <= tables else None
    return float(found[0]) if found else 0


def _session_line(db: sqlite3.Connection, tables: set[str], path: Path) -> bytes:
    rows: list[dict[str, Any]] = []
    for table in ("session", "session_v2"):
        if table in tables:
            found = db.execute(f"SELECT * FROM {table} WHERE id = ?", (path.name,))
            rows += [dict(zip((column[0] for column in found.description), row, strict=True)) for row in found]
    if not rows:
        raise FileNotFoundError(path)
    latest = max(reversed(rows), key=lambda row: row.get("time_updated") or 0)
    latest["permission"] = rows[0].get("permission")  # The copy loses it.
    return msgspec.json.encode({"session": {name: latest[name] for name in _SESSION_COLUMNS if latest.get(name)}})


def _messages(db: sqlite3.Connection, tables: set[str], session: str) -> Iterable[_Row]:
    """Both versions may have added to one session."""
    query = "SELECT rowid, id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
    old = [_Row(*row) for row in db.execute(query, (session,))] if "message" in tables else []
    if "session_v2" not in tables:
        if not old and "session_message" in tables and _has_v2_messages(db, session):
            raise UnknownFormat("it is in a newer opencode format; upgrade dream-tui")
        return old
    query = "SELECT rowid, id, time_created, type FROM session_message WHERE session_id = ? ORDER BY seq"
    return _merged(old, [_Row(*row) for row in db.execute(query, (session,))], _time_of_upgrade(db, tables))


def _merged(old: list[_Row], new: list[_Row], upgraded: float) -> Iterable[_Row]:
    """A copy has the time of its original."""
    copied = {row.created for row in old}
    # An undo in version 2 deletes only the copies.
    last_kept = max((row.created for row in new if row.created in copied), default=0)
    kept = [row for row in old if not last_kept < row.created < upgraded]
    return heapq.merge(kept, (row for row in new if row.created not in copied), key=lambda row: row.created)


def _has_v2_messages(db: sqlite3.Connection, session: str) -> bool:
    return bool(db.execute("SELECT 1 FROM session_message WHERE session_id = ?", (session,)).fetchone())


def _v1_lines(db: sqlite3.Connection, row: _Row, cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    yield from ((0, line) for _, line in _rows(db, "message", [row.number], cursor))
    parts = db.execute("SELECT rowid FROM part WHERE message_id = ? ORDER BY id", (row.id,)).fetchall()
    yield from _rows(db, "part", [part for (part,) in parts], cursor)


def _v2_lines(db: sqlite3.Connection, tables: set[str], row: _Row, cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    if not (data := _data(db, "session_message", row.number, cursor)):
        return
    query = "SELECT rowid FROM session_part WHERE message_id = ? ORDER BY ordinal"
    running = db.execute(query, (row.id,)).fetchall() if "session_part" in tables else []
    try:
        message = opencode_v2.decode(data, [_data(db, "session_part", part, cursor) or b"{}" for (part,) in running])
    except (ValueError, RecursionError):
        cursor.report("message of an unknown shape")
        return
    yield 0, msgspec.json.encode({"message": opencode_v2.opening(row.kind, message)})
    first = _FIRST_V2_POSITION + row.number * _PARTS_PER_MESSAGE
    for position, part in enumerate(opencode_v2.parts(row.kind, message), first):
        yield position, msgspec.json.encode({"part": part})


def _v2_row_number(position: int) -> int:
    """Negative for a part of version 1."""
    return (position - _FIRST_V2_POSITION) // _PARTS_PER_MESSAGE


def _rows(db: sqlite3.Connection, table: str, numbers: list[int], cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    for number in numbers:
        if data := _data(db, table, number, cursor):
            yield number, b'{"%b":%b}' % (table.encode(), data)


def _data(db: sqlite3.Connection, table: str, number: int, cursor: Cursor) -> bytes:
    try:
        row = db.execute(f"SELECT CAST(data AS BLOB) FROM {table} WHERE rowid = ?", (number,)).fetchone()
    except sqlite3.DataError:
        cursor.report(OVERSIZED)
        return b""
    data = row[0] if row and row[0] else b""
    cursor.position += len(data)
    return data


@contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(read_only_uri(path), uri=True)) as db:
            db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, RECORD_LIMIT)
            db.set_authorizer(_only_sessions)
            db.text_factory = lambda text: text.decode(errors="replace")
            yield db
    except sqlite3.Error as error:
        raise OSError(str(error)) from None


def _only_sessions(action: int, table: str | None, column: str | None, *_: object) -> int:
    """The same file holds the user's credentials."""
    is_open = table in (*_SESSION_TABLES, "sqlite_master", "kv") or column in ("time_created", "time_updated")
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and not is_open else sqlite3.SQLITE_OK
