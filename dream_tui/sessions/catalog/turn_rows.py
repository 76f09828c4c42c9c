"""Write scanned turns into the catalog and its search index."""

import json
import os
import sqlite3
from collections.abc import Iterable

import msgspec

from dream_tui import masking
from dream_tui.sessions.catalog import database
from dream_tui.sessions.catalog.database import INDEXED, SEARCHED
from dream_tui.sessions.catalog.scan import COLUMNS, Job, Scan
from dream_tui.sessions.catalog.session_rows import Summaries
from dream_tui.sessions.catalog.workspaces import Placer
from dream_tui.sessions.transcript import Header, Parsed
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

_ROWS_AT_ONCE = 40
_SETTLE_EVERY = 15_000
"""Turns. In steps of this size, the work is done while the workers read, and not after them."""
_INSERT = f"INSERT OR IGNORE INTO turns (session, file, {', '.join(COLUMNS)}) VALUES "
_ROW = f"(?1, ?2{', ?' * len(COLUMNS)})"
_NEWLY_COPIED = """SELECT new.id FROM turns AS new WHERE new.key > :settled
    AND EXISTS (SELECT 1 FROM turns WHERE id = new.id AND session != new.session)"""
_ALL_COPIED = "SELECT id FROM turns GROUP BY id HAVING count() > 1"
"""One walk through the index costs far less than looking up each turn."""


class Recorder:
    def __init__(self, db: sqlite3.Connection, settings: Settings) -> None:
        self.db, self.placer = db, Placer(db, settings)
        self.summaries = Summaries(db, masking.masker(settings), self.placer)
        self.removed_any, self.unsettled = False, 0
        self.settled = self._last_turn()
        """Turns up to this key were checked for copies."""
        self.indexed = self.settled
        """Turns up to this key are in `words`. FTS5 writes out its index after each statement, so those are few."""

    def require_masking(self, signature: str) -> None:
        """Start over if the stored text was masked by other rules."""
        if database.swap_meta(self.db, "masking", signature) not in (None, signature):
            self.db.execute("INSERT INTO words (words) VALUES ('delete-all')")
            for table in ("turns", "files", "sessions"):
                self.db.execute(f"DELETE FROM {table}")
            database.mark_complete(self.db, False)
            self.db.commit()
            self.db.execute("VACUUM")
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def empty(self, sessions: Iterable[int]) -> set[str]:
        """Gives the files that they had. Their keys stay, since an open app holds them."""
        paths: set[str] = set()
        for session in sessions:
            paths.update(row[0] for row in self.db.execute("SELECT path FROM files WHERE session = ?", (session,)))
            self._delete_turns(session)
            self.db.execute("DELETE FROM files WHERE session = ?", (session,))
        return paths

    def drop_empty_sessions(self) -> None:
        query = (
            "SELECT key FROM sessions WHERE mark = '' AND NOT EXISTS (SELECT 1 FROM files WHERE session = sessions.key)"
        )
        for (session,) in self.db.execute(query).fetchall():
            self.db.execute("DELETE FROM sessions WHERE key = ?", (session,))

    def record(self, job: Job, scan: Scan) -> None:
        session, file = self._record_file(job, scan)
        self._insert_turns(session, file, scan.values)
        for turn in scan.revised:
            self._revise(session, turn)
        self._mark_rewound_and_inherited(session, _name(job), scan)
        if not job.cursor:
            self._cut_earlier_files(session)
        self.summaries.due.add(session)
        self.unsettled += len(scan.values) // len(COLUMNS)
        if self.unsettled > _SETTLE_EVERY:
            self._settle()

    def place_sessions(self, also: Iterable[Workspace]) -> None:
        if self.placer.place_all(also):
            self.settled = 0
            self.removed_any = True
            self.commit()

    def commit(self) -> None:
        self._settle()
        self.db.commit()

    def _settle(self) -> None:
        if self.summaries.due or self.removed_any:
            self._index("key > ?", self.indexed)
            self.summaries.update()
            self._find_duplicates()
            self.summaries.update()
            self.removed_any, self.unsettled = False, 0
            self.settled = self.indexed = self._last_turn()

    def _record_file(self, job: Job, scan: Scan) -> tuple[int, int]:
        db, (agent, path, size, mtime) = self.db, job.source
        db.execute("INSERT OR IGNORE INTO sessions (id, agent) VALUES (?, ?)", (scan.header.id, agent))
        (session,) = db.execute("SELECT key FROM sessions WHERE id = ?", (scan.header.id,)).fetchone()
        row = db.execute("SELECT key, session, provisional FROM files WHERE path = ?", (path,)).fetchone()
        file, earlier, provisional = row or (None, session, "[]")
        for turn in json.loads(provisional):
            self._delete_turns(earlier, "id = ?", turn)
        if earlier != session:  # The file had no header before, and was named by its path.
            db.execute("UPDATE sessions SET mark = '' WHERE key = ?", (earlier,))
            self._delete_turns(earlier, "file = ?", file)
        values = (
            *(file, path, _name(job), agent, session, size, mtime, scan.complete, job.checksum, scan.problem),
            *(json.dumps(scan.provisional), msgspec.msgpack.encode(scan.header), scan.cursor, scan.state),
        )
        inserted = db.execute(f"INSERT OR REPLACE INTO files VALUES ({', '.join('?' * len(values))})", values)
        return session, inserted.lastrowid or 0

    def _insert_turns(self, session: int, file: int, values: list[object]) -> None:
        values_at_once = _ROWS_AT_ONCE * len(COLUMNS)
        for start in range(0, len(values), values_at_once):
            batch = values[start : start + values_at_once]
            rows = ",".join([_ROW] * (len(batch) // len(COLUMNS)))
            self.db.execute(_INSERT + rows, (session, file, *batch))

    def _revise(self, session: int, turn: Parsed) -> None:
        stored = self.db.execute("SELECT text, position FROM turns WHERE id = ? AND session = ?", (turn.id, session))
        if stored.fetchone() != (turn.text, turn.position):
            self._unindex("id = ? AND session = ?", turn.id, session)
            change = "text = ?, position = ?, part = ?, rewound = 0"
            self._change(session, change, "id = ?", turn.text, turn.position, turn.part, turn.id)
            self._index("id = ? AND session = ? AND key <= ?", turn.id, session, self.indexed)

    def _mark_rewound_and_inherited(self, session: int, file_name: str, scan: Scan) -> None:
        # Another root can hold an earlier copy of the file, under which the turns were recorded.
        in_file = f"file IN (SELECT key FROM files WHERE session = {session} AND name = ?)"
        for start, end in scan.rewound:
            self._change(session, "rewound = 1", f"{in_file} AND position >= ? AND position < ?", file_name, start, end)
        if scan.inherited_before:
            self._change(session, "inherited = 1", f"{in_file} AND position < ?", file_name, scan.inherited_before)

    def _cut_earlier_files(self, session: int) -> None:
        files = self.db.execute("SELECT name, header FROM files WHERE session = ?", (session,)).fetchall()
        if len(files) < 2:
            return
        for name, header in files:
            if (cut := msgspec.msgpack.decode(header, type=Header).cuts_at) is not None:
                earlier = f"file IN (SELECT key FROM files WHERE session = {session} AND name < ?)"
                self._change(session, "rewound = 1", f"{earlier} AND ordinal >= ?", name, cut)

    def _find_duplicates(self) -> None:
        """Of the copies of a turn in one workspace, all but the original are duplicates."""
        recheck = "UNION SELECT id FROM turns WHERE duplicate" if self.removed_any else ""
        copies = self.db.execute(
            f"""
            SELECT turns.key, turns.id, workspace, session, duplicate FROM turns JOIN sessions ON session = sessions.key
            WHERE turns.id IN ({_NEWLY_COPIED if self.settled else _ALL_COPIED} {recheck})
            ORDER BY turns.id, workspace, subagent, rewound, inherited, created, modified, sessions.id""",
            {"settled": self.settled},
        )
        changes, previous = [], None
        for key, turn, root, session, was_duplicate in copies:
            duplicate = (turn, root) == previous
            if duplicate != was_duplicate:
                changes.append((duplicate, key, session))
            previous = (turn, root)
        self.db.executemany("UPDATE turns SET duplicate = ? WHERE key = ? AND session = ?", changes)
        for session in {change[2] for change in changes}:
            self.summaries.recount(session)

    def _change(self, session: int, change: str, condition: str, *values: object) -> None:
        if self.db.execute(f"UPDATE turns SET {change} WHERE session = {session} AND {condition}", values).rowcount:
            self.summaries.recount(session)

    def _delete_turns(self, session: int, condition: str = "1", *values: object) -> None:
        self._unindex(f"session = ? AND {condition}", session, *values)
        self.db.execute(f"DELETE FROM turns WHERE session = ? AND {condition}", (session, *values))
        self.db.execute("UPDATE sessions SET mark = '' WHERE key = ?", (session,))
        self.summaries.recount(session)
        self.removed_any = True

    def _index(self, condition: str, *values: object) -> None:
        rows = f"SELECT {INDEXED} FROM turns WHERE {condition} AND {SEARCHED}"
        self.db.execute(f"INSERT INTO words (rowid, text, tags) {rows}", values)

    def _unindex(self, condition: str, *values: object) -> None:
        rows = f"SELECT 'delete', {INDEXED} FROM turns WHERE {condition} AND {SEARCHED} AND +key <= ?"
        self.db.execute(f"INSERT INTO words (words, rowid, text, tags) {rows}", (*values, self.indexed))

    def _last_turn(self) -> int:
        return self.db.execute("SELECT max(key) FROM turns").fetchone()[0] or 0


def _name(job: Job) -> str:
    return os.path.basename(job.source.path).removesuffix(".zst")
