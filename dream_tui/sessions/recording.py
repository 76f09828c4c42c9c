"""Write scanned turns into the catalog, and keep each session's summary in step with them."""

import json
import os
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

import msgspec

from dream_tui import workspace
from dream_tui.masking import Mask
from dream_tui.sessions.database import SEARCHED
from dream_tui.sessions.model import Header
from dream_tui.sessions.scan import Job, Scan, checksum
from dream_tui.text import headline

_COUNTS = """
SELECT min(nullif(time, 0)), max(time), total(own AND kind IN ('human', 'assistant', 'note')), total(own AND kind = 'call'),
    total(due AND kind IN ('human', 'note')), max(CASE WHEN due AND kind != 'context' THEN key END),
    min(CASE WHEN own AND kind = 'human' THEN key END), min(CASE WHEN own THEN nullif(time, 0) END)
FROM (
    SELECT key, kind, time, NOT (inherited OR duplicate OR rewound) AS own, NOT (duplicate OR rewound) AS due
    FROM turns WHERE session = ?
)"""


class Source(NamedTuple):
    agent: str
    path: str
    size: int
    mtime: int


class Recorder:
    def __init__(self, db: sqlite3.Connection, mask: Mask) -> None:
        self.db, self.mask = db, mask
        self.titles: dict[str, str] = {}
        self.moves = workspace.moves()
        self.roots: dict[str, str] = dict(db.execute("SELECT cwd, root FROM folders"))
        self.changed: set[int] = set()
        self.removed_any = False
        self.settled = self._last_turn()

    def require_masking(self, signature: str) -> None:
        """Start over if the stored text was masked by other rules."""
        if self._swap_meta("masking", signature) not in (None, signature):
            self.db.execute("INSERT INTO words (words) VALUES ('delete-all')")
            for table in ("turns", "files", "sessions"):
                self.db.execute(f"DELETE FROM {table}")
            self.db.commit()
            self.db.execute("VACUUM")
            self.db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def use_titles(self, titles: dict[str, str]) -> None:
        self.titles = {session: headline(self.mask(title), 200) for session, title in titles.items()}
        before = json.loads(self._swap_meta("titles", json.dumps(self.titles)) or "{}")
        for session, _ in self.titles.items() ^ before.items():
            self.changed.update(row[0] for row in self.db.execute("SELECT key FROM sessions WHERE id = ?", (session,)))

    def job(self, source: Source) -> Job:
        saved = self.db.execute("SELECT cursor, state FROM files WHERE path = ?", (source.path,)).fetchone()
        return Job(source.agent, source.path, *(saved or ()))

    def remove(self, sessions: Iterable[int]) -> None:
        for session in sessions:
            self._delete_turns("session = ?", session)
            self.db.execute("DELETE FROM files WHERE session = ?", (session,))
            self.db.execute("DELETE FROM sessions WHERE key = ?", (session,))
            self.changed.discard(session)
            self.removed_any = True

    def record(self, source: Source, scan: Scan) -> None:
        db = self.db
        db.execute("INSERT OR IGNORE INTO sessions (id, agent) VALUES (?, ?)", (scan.header.id, source.agent))
        (session,) = db.execute("SELECT key FROM sessions WHERE id = ?", (scan.header.id,)).fetchone()
        db.execute("INSERT OR IGNORE INTO files (path, agent) VALUES (?, ?)", (source.path, source.agent))
        file, earlier, provisional = db.execute(
            "SELECT key, session, provisional FROM files WHERE path = ?", (source.path,)
        ).fetchone()
        for turn in json.loads(provisional or "[]"):
            self._delete_turns("id = ? AND session = ?", turn, earlier)
        size, sum_of_ends = source.size, 0
        with suppress(OSError):
            sum_of_ends = checksum(source.path, size)
        db.execute(
            "UPDATE files SET (session, size, mtime, checksum, header, cursor, state, provisional, problem)"
            " = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE key = ?",
            (
                *(session, size, source.mtime, sum_of_ends, msgspec.msgpack.encode(scan.header), scan.cursor),
                *(scan.state, json.dumps(scan.provisional), scan.problem, file),
            ),
        )
        if earlier not in (None, session):  # The file was empty before, and named by its path alone.
            db.execute("DELETE FROM sessions WHERE key = ? AND key NOT IN (SELECT session FROM files)", (earlier,))
        last = self._last_turn()
        db.executemany(
            "INSERT OR IGNORE INTO turns (session, file, kind, id, time, text, part, failed, inherited, ordinal,"
            f" position, pasted, scripted) VALUES ({session}, {file}, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            map(msgspec.structs.astuple, scan.turns),
        )
        texts = db.execute(f"SELECT key, spaced(text) FROM turns WHERE key > ? AND {SEARCHED}", (last,)).fetchall()
        # Row by row: FTS5 writes out its index after every INSERT ... SELECT.
        db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", texts)
        in_file = f"session = {session} AND file = {file}"
        for span in scan.rewound:
            db.execute(f"UPDATE turns SET rewound = 1 WHERE {in_file} AND position >= ? AND position < ?", span)
        if scan.inherited_before:
            db.execute(f"UPDATE turns SET inherited = 1 WHERE {in_file} AND position < ?", (scan.inherited_before,))
        self.changed.add(session)

    def commit(self) -> None:
        for session in self.changed:
            self._describe(session)
        if self.changed or self.removed_any:
            for session in self.changed | self._find_duplicates():
                self._count(session)
        self.changed, self.removed_any, self.settled = set(), False, self._last_turn()
        self.db.commit()

    def place_sessions(self) -> None:
        """Folders become repositories and projects move. A folder that is gone keeps the root it had."""
        for cwd, placed in self.db.execute("SELECT DISTINCT cwd, workspace FROM sessions WHERE cwd != ''").fetchall():
            if (root := self._workspace_of(cwd, look_again=os.path.isdir(cwd))) != placed:
                self.db.execute("UPDATE sessions SET workspace = ? WHERE cwd = ?", (root, cwd))
        unplaced = "SELECT sessions.key, path, workspace FROM sessions JOIN files ON session = sessions.key WHERE cwd = ''"
        for session, path, placed in self.db.execute(unplaced).fetchall():
            folder = os.path.dirname(path)
            beside = self.db.execute(
                "SELECT workspace FROM files JOIN sessions ON session = sessions.key"
                " WHERE path > ?1 || '/' AND path < ?1 || '0' AND cwd != '' AND files.agent = 'claude'",
                (folder,),
            ).fetchone()
            if (root := beside[0] if beside else folder) != placed:
                self.db.execute("UPDATE sessions SET workspace = ? WHERE key = ?", (root, session))

    def _describe(self, session: int) -> None:
        query = "SELECT key, header, mtime, problem FROM files WHERE session = ? ORDER BY key"
        files = self.db.execute(query, (session,)).fetchall()
        if not files:
            return
        headers = [msgspec.msgpack.decode(file[1], type=Header) for file in files]
        for file, header in zip(files[1:], headers[1:], strict=True):
            if header.cuts_at is not None:
                self.db.execute(
                    "UPDATE turns SET rewound = 1 WHERE session = ? AND file < ? AND ordinal >= ?",
                    (session, file[0], header.cuts_at),
                )
        first, last = headers[0], headers[-1]
        cwd = (first.cwd or last.cwd).replace("\0", "")
        self.db.execute(
            "UPDATE sessions SET (cwd, workspace, title, subagent, parent, model, created, modified, problem)"
            " = (?, ?, ?, ?, ?, ?, ?, ?, ?) WHERE key = ?",
            (
                *(cwd, cwd and self._workspace_of(cwd), self.titles.get(first.id) or last.title or first.title),
                *(first.subagent, first.parent, last.model, first.created, max(file[2] for file in files) / 1e9),
                *("; ".join(file[3] for file in files if file[3]), session),
            ),
        )

    def _find_duplicates(self) -> set[int]:
        """Of the copies of a turn in one workspace, all but the original are duplicates."""
        recheck = "UNION SELECT id FROM turns WHERE duplicate" if self.removed_any else ""
        copies = self.db.execute(
            f"""
            SELECT turns.key, turns.id, workspace, session, duplicate FROM turns JOIN sessions ON session = sessions.key
            WHERE turns.id IN (
                SELECT new.id FROM turns AS new WHERE new.key > ?
                AND EXISTS (SELECT 1 FROM turns WHERE id = new.id AND session != new.session) {recheck}
            )
            ORDER BY subagent, rewound, inherited, created, modified, session""",
            (self.settled,),
        ).fetchall()
        seen, affected = set(), set()
        for key, turn, root, session, was_duplicate in copies:
            duplicate = (turn, root) in seen
            seen.add((turn, root))
            if duplicate != was_duplicate:
                self.db.execute("UPDATE turns SET duplicate = ? WHERE key = ?", (duplicate, key))
                affected.add(session)
        return affected

    def _count(self, session: int) -> None:
        first, ended, messages, calls, prompts, last, opening, started = self.db.execute(_COUNTS, (session,)).fetchone()
        opener = self.db.execute("SELECT substr(text, 1, 2000) FROM turns WHERE key = ?", (opening,)).fetchone()
        self.db.execute(
            """UPDATE sessions SET started = coalesce(?, nullif(created, 0), modified),
                ended = coalesce(nullif(?, 0), nullif(created, 0), modified), messages = ?, tool_calls = ?, prompts = ?,
                mark = ? || ':' || coalesce((SELECT id FROM turns WHERE key = ?), ''),
                title = coalesce(nullif(title, ''), ?) WHERE key = ?""",
            (
                *(started or first, ended, messages, calls, prompts, int(prompts), last),
                *(headline(opener[0], 200) if opener else "", session),
            ),
        )

    def _workspace_of(self, cwd: str, *, look_again: bool = False) -> str:
        if look_again or cwd not in self.roots:
            root = workspace.project_root(cwd)
            if root != self.roots.get(cwd):
                self.roots[cwd] = root
                self.db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", (cwd, root))
        return workspace.follow_moves(self.roots[cwd], self.moves)

    def _delete_turns(self, condition: str, *values: object) -> None:
        self.db.execute(
            "INSERT INTO words (words, rowid, text)"
            f" SELECT 'delete', key, spaced(text) FROM turns WHERE {condition} AND {SEARCHED}",
            values,
        )
        self.db.execute(f"DELETE FROM turns WHERE {condition}", values)

    def _last_turn(self) -> int:
        return self.db.execute("SELECT max(key) FROM turns").fetchone()[0] or 0

    def _swap_meta(self, key: str, value: str) -> str | None:
        row = self.db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        if row != (value,):
            self.db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))
        return row[0] if row else None
