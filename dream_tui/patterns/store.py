"""A workspace's sightings, in one SQLite file beside its memory, so that counts outlive the transcripts."""

import sqlite3
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from dream_tui import clock, masking, storage
from dream_tui.errors import DreamError
from dream_tui.memory.entry import Entry, Evidence
from dream_tui.memory.tombstones import Spans
from dream_tui.patterns.failures import Failure
from dream_tui.patterns.groups import LEAST_SESSIONS, Group
from dream_tui.patterns.pattern import Key, Pattern, Sighting
from dream_tui.patterns.reader import sighted_in
from dream_tui.patterns.repeats import Repeats
from dream_tui.patterns.said import Said
from dream_tui.patterns.saved import FILE as FILE
from dream_tui.patterns.stored import Stored, StoredTable
from dream_tui.patterns.trap_table import TrapTable
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

FORMAT = 1

_TABLES = (
    "CREATE TABLE IF NOT EXISTS sessions (id TEXT PRIMARY KEY, agent TEXT, started REAL, mark TEXT, resume TEXT)",
    "CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value TEXT)",
    "CREATE TABLE IF NOT EXISTS aside (kind TEXT, turn TEXT, start INTEGER, stop INTEGER, until INTEGER)",
)
_SESSIONS_PER_COMMIT = 100
"""Another process waits for no more than these, and a stop loses no more."""
_SESSIONS_PER_REPORT = 20
_PATIENCE = 60
_MOST_NOTES = 300
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


@contextmanager
def opened(workspace: Workspace, notify: Callable[[str], None] = lambda _: None) -> Iterator["PatternStore"]:
    """A damaged file is set aside, and what the transcripts still hold is counted again."""
    file = workspace.register() / FILE
    try:
        try:
            store = PatternStore(file)
        except sqlite3.DatabaseError as error:
            notify(f"{_set_aside(file, error)} Patterns are counted again.")
            store = PatternStore(file)
        with closing(store):
            yield store
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode & 0xFF in _DAMAGE:
            raise DreamError(_set_aside(file, error), "Try again, and patterns are counted again.") from None
        raise DreamError(f"{file} cannot be used: {error}.", "Check the disk, and try again.") from None


def _set_aside(file: Path, error: sqlite3.DatabaseError) -> str:
    if error.sqlite_errorcode & 0xFF not in _DAMAGE:
        raise error
    aside = file.rename(file.with_name(f"{FILE}.damaged-{int(time.time())}"))
    file.with_name(f"{FILE}-journal").unlink(missing_ok=True)
    return f"The file of pattern counts was damaged, and is kept as {aside}."


class PatternStore:
    def __init__(self, file: Path) -> None:
        file.touch(0o600)
        self._db = sqlite3.connect(file, timeout=_PATIENCE)
        try:
            (found,) = self._db.execute("PRAGMA user_version").fetchone()
            storage.check_format(file, found, FORMAT)
            self._db.execute("PRAGMA secure_delete = ON")
            self._db.execute("BEGIN" if found else "BEGIN IMMEDIATE")
            with self._db:
                for statement in _TABLES:
                    self._db.execute(statement)
                self._repeats = Repeats(self._db)
                self._traps = TrapTable(self._db)
                self._stored = StoredTable(self._db, "stored")
                self._notes = StoredTable(self._db, "notes")
                if not found:
                    self._db.execute(f"PRAGMA user_version = {FORMAT}")
        except BaseException:
            self._db.close()
            raise

    def close(self) -> None:
        self._db.close()

    def catch_up(
        self,
        catalog: Catalog,
        sessions: Iterable[Session],
        contributes: Callable[[str], bool],
        purged: Spans,
        progress: Callable[[int, int], None] = lambda *_: None,
    ) -> None:
        """Take in what is new in these sessions, and let go of those that were switched off."""
        self.follow_switches(contributes)
        due = self.uncounted(sessions, contributes)
        for done in range(0, len(due), _SESSIONS_PER_COMMIT):
            with self._writing():
                self._count(catalog, _telling(progress, due, done), purged)
                if done + _SESSIONS_PER_COMMIT >= len(due):
                    self._describe_traps()  # In the same commit, since no later count may be due.
        if self._meta("traps") == "due":
            with self._writing():
                self._describe_traps()

    def _describe_traps(self) -> None:
        if self._meta("traps") == "due":
            self._traps.describe()
            self._set_meta("traps", "")

    @contextmanager
    def held_still(self) -> Iterator[None]:
        """For reads that must agree, while another process may be counting. That one waits meanwhile."""
        self._db.execute("BEGIN")
        with self._db:
            yield

    def uncounted(self, sessions: Iterable[Session], contributes: Callable[[str], bool]) -> list[Session]:
        """Oldest first."""
        marks = dict(self._db.execute("SELECT id, mark FROM sessions"))
        changed = (each for each in sessions if marks.get(each.id) != each.mark and contributes(each.id))
        return sorted(changed, key=lambda each: each.started)

    def follow_switches(self, contributes: Callable[[str], bool]) -> None:
        if switched_off := {session for session in self.starts() if not contributes(session)}:
            self._leave_out(switched_off)

    def follow_masking(self, settings: Settings) -> None:
        """Drop what was stored before masking knew it for a secret."""
        signature = masking.signature(settings)
        if self._meta("masking") != signature:
            self.purge(masking.masker(settings), {})
            with self._writing():
                self._set_meta("masking", signature)

    def purge(self, redact: Callable[[str], str], spans: Spans) -> None:
        """Drop each sighting that `redact` would change, and every turn of the patterns that the spans belong to."""
        with self._writing():
            keys = {key for turn, its_spans in spans.items() for span in its_spans for key in self.keys_at(turn, span)}
            gone = {(each.turn, each.quote) for key in keys for each in self.sightings(key)}

            def stays(session: str, turn: str, texts: Sequence[str]) -> bool:
                return (turn, texts[0]) not in gone and all(redact(text) == text for text in texts)

            self._keep_only(stays)

            def is_clear(entry: Entry) -> bool:
                return redact(entry.text) == entry.text and not any(_is_purged(each, spans) for each in entry.evidence)

            self._stored.keep_only(is_clear)
            self._notes.keep_only(is_clear)

    def absorb(self, other: "PatternStore") -> None:
        """For two workspaces that turn out to be one."""
        with self._writing():
            rows = other._db.execute("SELECT * FROM sessions").fetchall()
            self._db.executemany("INSERT OR IGNORE INTO sessions VALUES (?, ?, ?, ?, ?)", rows)
            self._repeats.add(other._repeats.everything())
            self._traps.add(other._traps.everything())
            self._traps.describe()
            self._stored.put(other.stored())
            self._notes.put(other._notes.everything())
            self._db.executemany("INSERT INTO aside VALUES (?, ?, ?, ?, ?)", other._db.execute("SELECT * FROM aside"))
            self._set_meta("masking", "")

    def patterns(self) -> list[Pattern]:
        """What came up in three or more sessions, the most costly first."""
        return [pattern for pattern in self._ranked(self._repeats.groups()) if pattern.sessions >= LEAST_SESSIONS]

    def proposals(self) -> list[Pattern]:
        return self._ranked(self._repeats.proposals())

    def keys_at(self, turn: str, span: tuple[int, int]) -> set[Key]:
        """The patterns with a sighting in this part of the turn."""
        keys: set[Key] = set(self._repeats.groups_at(turn, span))
        return keys | {("trap", trap) for trap in self._traps.traps_at(turn, span)}

    def keys_of(self, entry: Entry) -> set[Key]:
        """The patterns with a sighting that the entry cites."""
        return {key for each in entry.evidence for key in self.keys_at(each.turn, each.span)}

    def evidence_for(self, pattern: Pattern) -> tuple[Evidence, ...]:
        speaker = "failed command" if pattern.kind == "trap" else "user"
        evidence = []
        for session, turn, said, span, quote in sorted(pattern.cited, key=lambda sighting: sighting.time):
            (agent,) = self._db.execute("SELECT agent FROM sessions WHERE id = ?", (session,)).fetchone()
            evidence.append(Evidence(session, turn, quote, span, clock.iso(said), speaker, agent))
        return tuple(evidence)

    def sightings(self, key: Key) -> list[Sighting]:
        """Oldest first."""
        kind, number = key
        if kind == "trap":
            return self._traps.sightings(number)
        return [_sighting(said) for said in self._repeats.sightings(kind, number)]

    def sessions_of(self, key: Key) -> list[str]:
        kind, number = key
        return self._traps.sessions(number) if kind == "trap" else self._repeats.sessions(kind, number)

    def starts(self) -> dict[str, float]:
        """When each counted session began."""
        return dict(self._db.execute("SELECT id, started FROM sessions"))

    def agents(self) -> dict[str, str]:
        return dict(self._db.execute("SELECT id, agent FROM sessions"))

    def stored(self) -> list[Stored]:
        return self._stored.everything()

    def change_stored(self, put: Iterable[Stored] = (), remove: Iterable[str] = ()) -> None:
        with self._writing():
            self._stored.put(put)
            self._stored.remove(remove)

    def notes(self) -> list[Entry]:
        """What a model saw once, and took for a possible habit."""
        return [each.entry for each in self._notes.everything()]

    def change_notes(self, put: Iterable[Entry], remove: Iterable[str]) -> None:
        with self._writing():
            self._notes.put(Stored(note, 0) for note in put)
            self._notes.remove(remove)
            self._notes.remove(note.id for note in self.notes()[:-_MOST_NOTES])

    def set_aside(self, patterns: Iterable[tuple[Pattern, int]]) -> None:
        """Each until it has come up in so many sessions. A pattern's key may change, so it goes by a sighting."""
        rows = ((each.kind, each.cited[0].turn, *each.cited[0].span, until) for each, until in patterns)
        with self._writing():
            self._db.executemany("INSERT INTO aside VALUES (?, ?, ?, ?, ?)", rows)

    def not_set_aside(self, patterns: Iterable[Pattern]) -> list[Pattern]:
        limits: dict[Key, int] = {}
        for kind, turn, start, stop, until in self._db.execute("SELECT * FROM aside ORDER BY rowid").fetchall():
            limits |= {key: until for key in self.keys_at(turn, (start, stop)) if key[0] == kind}
        return [pattern for pattern in patterns if pattern.sessions >= limits.get(pattern.key, 0)]

    def _leave_out(self, sessions: Collection[str]) -> None:
        """They are counted again if they come back."""
        with self._writing():
            self._db.executemany("DELETE FROM sessions WHERE id = ?", [(session,) for session in sessions])
            self._keep_only(lambda session, turn, texts: session not in sessions)

    def _count(self, catalog: Catalog, sessions: Iterable[Session], purged: Spans) -> None:
        said: list[Said] = []
        for session in sessions:
            known = self._db.execute("SELECT resume FROM sessions WHERE id = ?", (session.id,)).fetchone()
            resume = known[0] if known else ""
            for sighted in sighted_in(catalog, session, resume):
                said += [each for each in sighted.said if not _is_purged(each, purged)]
                self._traps.add(each for each in sighted.failures if not _is_purged(each, purged))
                if sighted.failures:
                    self._set_meta("traps", "due")
                resume = sighted.resume
            row = (session.id, session.agent, session.started, session.mark, resume)
            self._db.execute("INSERT OR REPLACE INTO sessions VALUES (?, ?, ?, ?, ?)", row)
        self._repeats.add(said)

    def _keep_only(self, stays: Callable[[str, str, Sequence[str]], bool]) -> None:
        """`stays` is given a sighting's session, its turn, and its texts with the quote first."""
        said, failures = self._repeats.everything(), self._traps.everything()
        kept_said = [each for each in said if stays(each.session, each.turn, [each.text])]
        kept_failures = [each for each in failures if stays(each.session, each.turn, each.texts)]
        if len(kept_said) < len(said):
            self._repeats.rebuild(kept_said)
        if len(kept_failures) < len(failures):
            self._traps.rebuild(kept_failures)
        for table in self._stored, self._notes:
            table.keep_only(lambda entry: all(stays(each.session, each.turn, [each.quote]) for each in entry.evidence))

    def _ranked(self, groups: Iterable[Group]) -> list[Pattern]:
        patterns = [*self._traps.patterns(), *map(_pattern, groups)]
        return sorted(patterns, key=lambda pattern: (-pattern.score, pattern.text))

    @contextmanager
    def _writing(self) -> Iterator[None]:
        self._db.execute("BEGIN IMMEDIATE")
        with self._db:
            yield

    def _meta(self, key: str) -> str:
        row = self._db.execute("SELECT value FROM meta WHERE key = ?", (key,)).fetchone()
        return str(row[0]) if row else ""

    def _set_meta(self, key: str, value: str) -> None:
        self._db.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (key, value))


def _telling(progress: Callable[[int, int], None], due: list[Session], start: int) -> Iterator[Session]:
    """One commit's sessions."""
    for done, session in enumerate(due[start : start + _SESSIONS_PER_COMMIT], start):
        if done % _SESSIONS_PER_REPORT == 0:
            progress(done, len(due))
        yield session


def _is_purged(sighting: Said | Failure | Evidence, purged: Spans) -> bool:
    start, end = sighting.span
    return any(start < high and low < end for low, high in purged.get(sighting.turn, ()))


def _pattern(group: Group) -> Pattern:
    return Pattern(
        kind=group.kind,
        number=group.id,
        text=group.text,
        score=group.score,
        sessions=group.sessions,
        times=group.times,
        first=group.first,
        last=group.last,
        cited=[_sighting(said) for said in group.sightings],
        worth_proposing=group.worth_proposing,
    )


def _sighting(said: Said) -> Sighting:
    return Sighting(said.session, said.turn, said.time, said.span, said.text)
