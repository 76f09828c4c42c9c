"""opencode's SQLite file, read as if each session were a file of JSON lines at `<database>/<session id>`."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from dream_tui.sessions.catalog.database import read_only_uri
from dream_tui.sessions.readers import files
from dream_tui.sessions.readers.lines import OVERSIZED, RECORD_LIMIT
from dream_tui.sessions.transcript import Cursor, TranscriptSource, UnknownFormat

_SESSION_TABLES = ("session", "message", "part", "session_message")
_SESSION_COLUMNS = ("id", "parent_id", "directory", "title", "time_created", "revert", "permission")
_BYTES_PER_MESSAGE = 4096
# Rows change in place while a turn runs, and only the last message's do. VACUUM renumbers them.
_CHANGES = """
SELECT id, (SELECT count(*) FROM message WHERE session_id = session.id),
    (SELECT coalesce(max(rowid), 0) FROM part WHERE session_id = session.id),
    max(time_updated, coalesce((
        SELECT max(time_updated, (SELECT coalesce(max(time_updated), 0) FROM part WHERE message_id = message.id))
        FROM message WHERE session_id = session.id ORDER BY time_created DESC, id DESC LIMIT 1
    ), 0))
FROM session"""


def sources(agent: str, paths: Iterable[str]) -> Iterator[TranscriptSource]:
    for database in files.sources(agent, paths):
        try:
            with _opened(Path(database.path)) as db:
                sessions = list(_sessions_in(db, database))
        except (OSError, ValueError, TypeError):
            sessions = [database]  # Reading it gives the reason.
        yield from sessions


def _sessions_in(db: sqlite3.Connection, database: TranscriptSource) -> Iterator[TranscriptSource]:
    for name, messages, last_row, updated in db.execute(_CHANGES):
        nanoseconds = int(updated) * 10**6 % 2**63  # Within what SQLite can store.
        yield TranscriptSource(database.agent, f"{database.path}/{name}", _size(messages, last_row), nanoseconds)


def _size(messages: int, last_row: int) -> int:
    """A guess for the progress bar, which also differs after rows were added or renumbered."""
    return messages * _BYTES_PER_MESSAGE + last_row % _BYTES_PER_MESSAGE


def read_lines(path: Path, cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    """The session, then each message followed by its parts. A part's position is its row's number."""
    if path.is_file():
        with _opened(path) as db:
            db.execute(_CHANGES).fetchall()
        raise UnknownFormat("its list of sessions is of an unknown shape; upgrade dream-tui")
    with _opened(path.parent) as db:
        db.execute("BEGIN")  # One snapshot, whatever opencode writes meanwhile.
        yield 0, _session_line(db, path)
        query = "SELECT rowid, id, time_created FROM message WHERE session_id = ? ORDER BY time_created, id"
        messages = db.execute(query, (path.name,)).fetchall()
        if not messages and _has_newer_messages(db, path.name):
            raise UnknownFormat("it is in a newer opencode format; upgrade dream-tui")
        for number, name, created in messages:
            opening = msgspec.json.encode({"id": name, "created": created})
            yield 0, opening  # Apart from its data, so that damage there leaves no parts to the message before.
            yield from ((0, line) for _, line in _rows(db, "message", [number], cursor))
            parts = db.execute("SELECT rowid FROM part WHERE message_id = ? ORDER BY id", (name,)).fetchall()
            yield from _rows(db, "part", [part for (part,) in parts], cursor)


def lines_at(path: Path, positions: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    with _opened(path.parent) as db:
        query = "SELECT 1 FROM part WHERE rowid = ? AND session_id = ?"
        own = [position for position in positions if db.execute(query, (position, path.name)).fetchone()]
        yield from _rows(db, "part", own, Cursor())


def _session_line(db: sqlite3.Connection, path: Path) -> bytes:
    rows = db.execute("SELECT * FROM session WHERE id = ?", (path.name,))
    values = rows.fetchone()
    if not values:
        raise FileNotFoundError(path)
    columns = (column[0] for column in rows.description)
    row = dict(zip(columns, values, strict=True))
    return msgspec.json.encode({"session": {name: row[name] for name in _SESSION_COLUMNS if row.get(name)}})


def _rows(db: sqlite3.Connection, table: str, numbers: list[int], cursor: Cursor) -> Iterator[tuple[int, bytes]]:
    for number in numbers:
        try:
            row = db.execute(f"SELECT CAST(data AS BLOB) FROM {table} WHERE rowid = ?", (number,)).fetchone()
        except sqlite3.DataError:
            cursor.report(OVERSIZED)
            continue
        if row and row[0]:
            cursor.position += len(row[0])
            yield number, b'{"%b":%b}' % (table.encode(), row[0])


def _has_newer_messages(db: sqlite3.Connection, session: str) -> bool:
    try:
        return bool(db.execute("SELECT 1 FROM session_message WHERE session_id = ?", (session,)).fetchone())
    except sqlite3.OperationalError:  # Older databases lack the table.
        return False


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


def _only_sessions(action: int, table: str | None, *_: object) -> int:
    """The same file holds the user's credentials."""
    return sqlite3.SQLITE_DENY if action == sqlite3.SQLITE_READ and table not in _SESSION_TABLES else sqlite3.SQLITE_OK
