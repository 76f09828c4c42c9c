"""What was dreamed: each turn, and where each session stands."""

import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from dream_tui import storage
from dream_tui.errors import DreamError
from dream_tui.models.choice import AUTO
from dream_tui.sessions.catalog.queries import Session
from dream_tui.settings import OFFLINE
from dream_tui.text import short_hash
from dream_tui.workspace import Workspace

FORMAT = 1
SessionStatus = Literal["new", "grown", "dreamed", "skipped", "failed"]
_DUE: tuple[SessionStatus, ...] = ("new", "grown", "failed")
TRIED_AGAIN = "It is tried again when it grows, with another model, or by `dream run --retry-failed`."
_SCHEMA = f"""
BEGIN;
CREATE TABLE IF NOT EXISTS turns (id TEXT PRIMARY KEY, session TEXT, by_model INTEGER, run TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, mark TEXT, by_model INTEGER, status TEXT, reason TEXT);
CREATE TABLE IF NOT EXISTS judged (pair TEXT PRIMARY KEY) WITHOUT ROWID;
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Standing(NamedTuple):
    status: SessionStatus
    reason: str
    set_aside: bool = False
    """The model refused it, or it overflowed, and nothing has changed since. The same call would fail again."""

    @property
    def is_due(self) -> bool:
        return self.status in _DUE and not self.set_aside


class _Row(NamedTuple):
    mark: str
    by_model: bool
    status: SessionStatus
    reason: str

    def standing_of(self, session: Session, model: str) -> Standing:
        """The session may have grown, and the model may have changed, since this row was written."""
        if self.status in _DUE:
            return Standing(self.status, self.reason)
        if _last_turn(self.mark) != _last_turn(session.mark):
            return Standing("grown", self.reason if self.status == "skipped" else "It has turns since its last dream.")
        if self.status == "dreamed" and not self.by_model and model != OFFLINE:
            return Standing("new", "It has only been read without a model.")
        return Standing(self.status, session.problem or self.reason)


def _last_turn(mark: str) -> str:
    """Without the count of prompts before it, which changes when a newer reader tells them apart differently."""
    return mark.partition(":")[2]


def _unreadable(session: Session, model: str) -> str:
    return short_hash("unreadable", session.id, _last_turn(session.mark), model)


class LedgerDamaged(DreamError):
    pass


class Ledger:
    """Sessions' standing is read once, so make a new one to see what a dream has done since."""

    def __init__(self, workspace: Workspace, folder: Path | None = None) -> None:
        """`folder` is where the workspace's data lies while it is carried over to another."""
        self.workspace, self.file = workspace, (folder or workspace.data) / "ledger"
        self.damage = ""

    def status(self, session: Session, model: str) -> Standing:
        row = self._sessions.get(session.id)
        if session.subagent:
            return Standing("skipped", "It is a subagent's session, with nothing that you typed.")
        if not session.prompts and session.problem:
            return Standing("failed", session.problem)
        if not session.prompts:
            return Standing("skipped", "Nothing was typed.")
        if row is None:
            return Standing("new", self.damage or session.problem)
        standing = row.standing_of(session, model)
        if standing.is_due and row.status != "new" and _unreadable(session, model) in self._judged:
            return Standing("failed", f"{row.reason or 'The model could not read it.'} {TRIED_AGAIN}", set_aside=True)
        return standing

    def is_due(self, session: Session, model: str) -> bool:
        return self.status(session, model).is_due

    def read_turns(self, model: str) -> set[str]:
        return {row[0] for row in self._select("SELECT id FROM turns WHERE by_model >= ?", model != OFFLINE)}

    def judged(self) -> set[str]:
        """Keys for what a model need not be shown again."""
        return {row[0] for row in self._select("SELECT pair FROM judged")}

    def advance(
        self, run: str, model: str, turns: Iterable[tuple[str, str]], finished: Iterable[Session], pairs: Iterable[str]
    ) -> None:
        """`turns` are ids with their session's. `finished` sessions have none left."""
        by_model = model != OFFLINE
        with self._writing() as db:
            db.executemany(
                "INSERT INTO turns VALUES (?1, ?2, ?3, ?4)"
                " ON CONFLICT DO UPDATE SET by_model = max(by_model, ?3), run = ?4",
                ((turn, session, by_model, run) for turn, session in turns),
            )
            db.executemany(
                "INSERT INTO sessions VALUES (?1, ?2, ?3, 'dreamed', '') ON CONFLICT DO UPDATE SET"
                " by_model = ?3 OR (by_model AND mark = ?2), mark = ?2, status = 'dreamed', reason = ''",
                ((session.id, session.mark, by_model) for session in finished),
            )
            db.executemany("INSERT OR IGNORE INTO judged VALUES (?)", ((pair,) for pair in pairs))

    def note(self, sessions: Iterable[Session], status: SessionStatus, reason: str) -> None:
        with self._writing() as db:
            rows = ((session.id, session.mark, status, reason) for session in sessions)
            db.executemany("INSERT OR REPLACE INTO sessions VALUES (?, ?, 0, ?, ?)", rows)

    def set_aside(self, session: Session, model: str, reason: str) -> None:
        """Until it grows, or another model reads it. `auto` is resolved only by a dream, so it counts as any model."""
        with self._writing() as db:
            db.execute(
                "INSERT OR REPLACE INTO sessions VALUES (?, ?, 0, 'failed', ?)", (session.id, session.mark, reason)
            )
            keys = [(_unreadable(session, name),) for name in (model, AUTO)]
            db.executemany("INSERT OR IGNORE INTO judged VALUES (?)", keys)

    def make_due(self, run: str, turns: Iterable[str]) -> None:
        """Forget that a run's turns, and the given ones, were read."""
        with self._writing() as db:
            for column, value in [("run", run), *(("id", turn) for turn in turns)]:
                db.execute(
                    "UPDATE sessions SET status = 'new', reason = 'Its dream was reverted, to be tried again.'"
                    f" WHERE id IN (SELECT session FROM turns WHERE {column} = ?)",
                    (value,),
                )
                db.execute(f"DELETE FROM turns WHERE {column} = ?", (value,))

    def absorb(self, other: "Ledger") -> None:
        """For two workspaces that turn out to be one. Where both know a session, this ledger's word stands."""
        turns, sessions, pairs = (other._select(f"SELECT * FROM {table}") for table in ("turns", "sessions", "judged"))
        if not (turns or sessions or pairs):
            return
        with self._writing() as db:
            db.executemany(
                "INSERT INTO turns VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE SET by_model = max(by_model, ?3)",
                turns,
            )
            db.executemany("INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, ?, ?)", sessions)
            db.executemany("INSERT OR IGNORE INTO judged VALUES (?)", pairs)

    def check(self) -> None:
        if self._select("PRAGMA quick_check") not in ([], [("ok",)]):
            raise self._damaged("its pages do not agree")

    def repair(self, report: Callable[[str], None]) -> None:
        try:
            self.check()
        except LedgerDamaged:
            aside = self.file.rename(self.file.with_name(f"ledger.damaged-{int(time.time())}"))
            self.file.with_name("ledger-journal").unlink(missing_ok=True)
            report(
                f"The progress file was damaged, and is kept as {aside}. Sessions are read again, without duplicates."
            )

    @cached_property
    def _sessions(self) -> dict[str, _Row]:
        try:
            return {row[0]: _Row(*row[1:]) for row in self._select("SELECT * FROM sessions")}  # type: ignore[arg-type]
        except LedgerDamaged as error:
            self.damage = str(error)
            return {}

    @cached_property
    def _judged(self) -> set[str]:
        try:
            return self.judged()
        except LedgerDamaged as error:
            self.damage = str(error)
            return set()

    def _select(self, query: str, *values: object) -> list[tuple[str, ...]]:
        if not self.file.exists():
            return []
        try:
            with closing(sqlite3.connect(self.file, timeout=30)) as db:
                return db.execute(query, values).fetchall() if self._has_tables(db) else []
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR):
                raise self._damaged(error) from None
            raise DreamError(
                f"The progress file {self.file} cannot be read: {error}.", "Check its permissions."
            ) from None

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        self.workspace.register()
        try:
            with closing(sqlite3.connect(self.file, timeout=30)) as db, db:
                if not self._has_tables(db):
                    db.executescript(_SCHEMA)
                yield db
        except sqlite3.DatabaseError as error:
            raise DreamError(f"The progress file {self.file} cannot be written: {error}.", "Check the disk.") from None
        for cached in "_sessions", "_judged":
            self.__dict__.pop(cached, None)

    def _has_tables(self, db: sqlite3.Connection) -> bool:
        (found,) = db.execute("PRAGMA user_version").fetchone()
        storage.check_format(self.file, found, FORMAT)
        return bool(found)

    def _damaged(self, cause: object) -> LedgerDamaged:
        return LedgerDamaged(f"The progress file {self.file} is damaged ({cause}).", "The next dream starts a new one.")
