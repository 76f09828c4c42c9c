"""The catalog's SQLite file. It is disposable: one of another format, or a damaged one, is rebuilt."""

import re
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from dream_tui import paths, storage
from dream_tui.errors import DreamError
from dream_tui.text import CJK

FORMAT = 4
_CJK_CHARACTER = f"([{CJK}])"
_NEVER_OPEN_CJK = bytes([*range(0xE3), *range(0xF0, 0x100)])
"""In UTF-8. Dashes, arrows and emoji are common, and the pattern is slow to compile and to run."""
_SPACED_AT_ONCE = 1 << 16  # Each character becomes an object of its own.
_SCHEMA = f"""
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE folders (cwd TEXT PRIMARY KEY, root TEXT);
CREATE TABLE files (
    key INTEGER PRIMARY KEY, path TEXT UNIQUE, name TEXT, agent TEXT, session INTEGER, size INTEGER, mtime INTEGER,
    complete INTEGER, checksum INTEGER, problem TEXT, provisional TEXT, header BLOB, cursor BLOB, state BLOB
);
CREATE INDEX files_as_seen ON files (agent, path, size, mtime, complete);
CREATE INDEX files_by_session ON files (session);
CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, agent TEXT, workspace TEXT DEFAULT '', title TEXT DEFAULT '',
    started REAL DEFAULT 0, ended REAL DEFAULT 0, messages INTEGER DEFAULT 0, tool_calls INTEGER DEFAULT 0,
    prompts INTEGER DEFAULT 0, subagent INTEGER DEFAULT 0, parent TEXT DEFAULT '', model TEXT DEFAULT '',
    mark TEXT DEFAULT '', modified REAL DEFAULT 0, problem TEXT DEFAULT '',
    cwd TEXT DEFAULT '', created REAL DEFAULT 0, branch TEXT DEFAULT '', branches TEXT DEFAULT '', tally BLOB,
    changed TEXT DEFAULT ''
);
CREATE INDEX sessions_by_workspace ON sessions (workspace, subagent, ended);
CREATE INDEX sessions_by_folder ON sessions (cwd, workspace);
CREATE INDEX emptied_sessions ON sessions (mark) WHERE mark = '';
CREATE TABLE turns (
    key INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER, file INTEGER,
    kind TEXT, id TEXT, time REAL, part INTEGER, failed INTEGER, inherited INTEGER, ordinal INTEGER, position INTEGER,
    pasted TEXT, scripted INTEGER, after_stop INTEGER, rewound INTEGER DEFAULT 0, duplicate INTEGER DEFAULT 0,
    text TEXT
);
CREATE UNIQUE INDEX turns_by_id ON turns (id, session);
CREATE INDEX turns_by_session ON turns (session);
CREATE INDEX duplicate_turns ON turns (id) WHERE duplicate;
CREATE VIRTUAL TABLE words USING fts5(text, tags, content='', columnsize=0, tokenize='unicode61 remove_diacritics 2');
INSERT INTO words (words, rank) VALUES ('hashsize', {8 << 20});
INSERT INTO words (words, rank) VALUES ('automerge', 16);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
SEARCHED = "(kind IN ('human', 'assistant', 'call', 'note') OR kind = 'context' AND text != '')"
INDEXED = """key, CASE length(text) WHEN length(CAST(text AS BLOB)) THEN text ELSE spaced(text) END,
    's' || session || CASE kind WHEN 'human' THEN ' typed' ELSE '' END"""
"""A turn's row in `words`. The tags let the index itself narrow a search."""


def file() -> Path:
    return paths.cache_dir() / "catalog.sqlite"


def lock_file() -> Path:
    """Held by the one process that writes."""
    return file().with_suffix(".lock")


def spaced(text: str) -> str:
    """Make each CJK character a word, so that a phrase query finds words of any length."""
    if text.isascii() or not text.encode().translate(None, _NEVER_OPEN_CJK):
        return text
    pieces = (text[start : start + _SPACED_AT_ONCE] for start in range(0, len(text), _SPACED_AT_ONCE))
    return "".join(" ".join(re.split(_CJK_CHARACTER, piece)) for piece in pieces)


def connect() -> sqlite3.Connection:
    storage.private_dir(file().parent)
    if connection := _open():
        return connection
    with storage.locked(file().with_suffix(".creating"), patience=30):
        if connection := _open():
            return connection
        discard()
        fresh = sqlite3.connect(file(), timeout=30)
        fresh.executescript(_SCHEMA)
        fresh.close()
        if connection := _open():
            return connection
    raise DreamError(f"The session cache cannot be created at {file()}.", "Check that folder, or set DREAM_HOME.")


def copy_in_memory() -> sqlite3.Connection:
    """The catalog as it stands, or an empty one. Nothing is written, not even SQLite's files beside it."""
    with suppress(sqlite3.Error), closing(sqlite3.connect(read_only_uri(file()), uri=True)) as stored:
        copy = _ready(sqlite3.connect(":memory:"))
        if stored.execute("PRAGMA user_version").fetchone()[0] == FORMAT:
            stored.backup(copy)
            verify(copy)
            return copy
    return _blank(":memory:")


def temporary() -> sqlite3.Connection:
    """An empty catalog in a file without a name, which is gone once it is closed."""
    return _blank("")


def _blank(name: str) -> sqlite3.Connection:
    db = _ready(sqlite3.connect(name))
    db.executescript(_SCHEMA)
    return db


def is_empty() -> bool:
    return not _has_row("SELECT 1 FROM files")


def is_complete() -> bool:
    """Whether it holds all that its last writer found. A long refresh is committed in steps."""
    return _has_row("SELECT 1 FROM meta WHERE key = 'complete' AND value = 'yes'")


def mark_complete(db: sqlite3.Connection, is_complete: bool) -> None:
    swap_meta(db, "complete", "yes" if is_complete else "no")


def _has_row(query: str) -> bool:
    """A damaged catalog has none. The next refresh deals with the damage."""
    with suppress(sqlite3.DatabaseError):
        if db := _open():
            with closing(db):
                return bool(db.execute(query).fetchone())
    return False


def read_only_uri(path: Path) -> str:
    # Even a read-only connection makes two files beside a database, unless it is told that no writer is there.
    uri = f"{path.absolute().as_uri()}?mode=ro"
    has_writer = Path(f"{path.resolve()}-wal").exists()
    return uri if has_writer else f"{uri}&immutable=1"


def swap_meta(db: sqlite3.Connection, key: str, value: str) -> str | None:
    row = db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
    if row != (value,):
        db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))
    return row[0] if row else None


def is_damage(error: sqlite3.Error) -> bool:
    if str(error).startswith("no such "):  # SQLite has no code of its own for a missing table or column.
        return True
    code = getattr(error, "sqlite_errorcode", None)
    if code is None:  # It is from `verify`, or from decoding damaged text.
        return isinstance(error, sqlite3.OperationalError)
    return code & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def verify(db: sqlite3.Connection) -> None:
    """Raise for damage, looking only if the file is not as `seal` left it: after a crash, or another program."""
    if storage.read_if_present(_seal_file()) != _stamp():
        db.execute("INSERT INTO words (words) VALUES ('integrity-check')")
        if (finding := db.execute("PRAGMA integrity_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.OperationalError(finding)


def seal(db: sqlite3.Connection) -> None:
    db.execute("PRAGMA wal_checkpoint(PASSIVE)")
    if storage.read_if_present(_seal_file()) != _stamp():
        storage.write_atomically(_seal_file(), _stamp(), durable=False)


def _seal_file() -> Path:
    return file().with_suffix(".seal")


def _stamp() -> bytes:
    status = file().stat()
    return f"{status.st_size} {status.st_mtime_ns}".encode()


def discard() -> None:
    for ending in ("", "-wal", "-shm"):
        Path(f"{file()}{ending}").unlink(missing_ok=True)


def _ready(connection: sqlite3.Connection) -> sqlite3.Connection:
    connection.execute("PRAGMA synchronous = OFF")
    connection.create_function("spaced", 1, spaced, deterministic=True)
    return connection


def _open() -> sqlite3.Connection | None:
    if not file().exists():
        return None
    connection = sqlite3.connect(file(), timeout=30)
    try:
        if connection.execute("PRAGMA user_version").fetchone()[0] == FORMAT:
            return _ready(connection)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    connection.close()
    return None
