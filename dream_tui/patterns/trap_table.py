"""A workspace's failed calls, and the traps among them, in tables of their own. Only `failures` is original."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Sequence

import msgspec

from dream_tui.patterns.failures import Failure
from dream_tui.patterns.pattern import Pattern, Sighting
from dream_tui.patterns.saved import traps_in
from dream_tui.patterns.traps import Trap, traps

_TABLES = (
    """CREATE TABLE IF NOT EXISTS failures (
        session TEXT, cause TEXT, turn TEXT, trap INTEGER, body BLOB, PRIMARY KEY (session, cause))""",
    "CREATE INDEX IF NOT EXISTS failures_by_turn ON failures (turn)",
    "CREATE INDEX IF NOT EXISTS failures_by_trap ON failures (trap, session) WHERE trap IS NOT NULL",
    "CREATE TABLE IF NOT EXISTS traps (id INTEGER PRIMARY KEY, body BLOB)",
)
_CITED = 6
_decode_failure = msgspec.msgpack.Decoder(Failure).decode


class TrapTable:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        for statement in _TABLES:
            db.execute(statement)

    def add(self, failures: Iterable[Failure]) -> None:
        """`describe` then brings the traps up to date."""
        for failure in failures:
            place = (failure.session, failure.cause)
            known = self._db.execute("SELECT body FROM failures WHERE session = ? AND cause = ?", place).fetchone()
            merged = _decode_failure(known[0]).with_ways(failure.ways) if known else failure
            row = (*place, merged.turn, msgspec.msgpack.encode(merged))
            self._db.execute("INSERT OR REPLACE INTO failures VALUES (?, ?, ?, NULL, ?)", row)

    def describe(self) -> None:
        by_cause = defaultdict(list)
        for failure in self.everything():
            by_cause[failure.cause].append(failure)
        self._db.execute("DELETE FROM traps")
        self._db.execute("UPDATE failures SET trap = NULL WHERE trap IS NOT NULL")
        for number, trap in enumerate(traps(by_cause.values())):
            self._db.execute(
                "INSERT INTO traps VALUES (?, ?)", (number, msgspec.msgpack.encode(_pattern(number, trap)))
            )
            members = [(number, failure.turn, failure.cause) for failure in trap.failures]
            update = "UPDATE failures SET trap = ? WHERE turn = ? AND (cause = ? OR trap IS NULL)"
            self._db.executemany(update, members)

    def rebuild(self, failures: Sequence[Failure]) -> None:
        self._db.execute("DELETE FROM failures")
        self.add(failures)
        self.describe()

    def patterns(self) -> list[Pattern]:
        return traps_in(self._db)

    def traps_at(self, turn: str, span: tuple[int, int]) -> set[int]:
        """One output may show two traps. Then the quoted line tells which is meant."""
        rows = self._db.execute("SELECT trap, body FROM failures WHERE turn = ? AND trap IS NOT NULL", (turn,))
        spans = [(trap, _decode_failure(body).span) for trap, body in rows]
        quoted = {trap for trap, (start, end) in spans if start < span[1] and span[0] < end}
        return quoted or {trap for trap, _ in spans}

    def sightings(self, trap: int) -> list[Sighting]:
        rows = self._db.execute("SELECT body FROM failures WHERE trap = ? GROUP BY turn", (trap,))
        return sorted((_sighting(_decode_failure(row[0])) for row in rows), key=lambda sighting: sighting.time)

    def sessions(self, trap: int) -> list[str]:
        return [row[0] for row in self._db.execute("SELECT DISTINCT session FROM failures WHERE trap = ?", (trap,))]

    def everything(self) -> list[Failure]:
        return [_decode_failure(row[0]) for row in self._db.execute("SELECT body FROM failures ORDER BY rowid")]


def _pattern(number: int, trap: Trap) -> Pattern:
    failures = trap.failures
    as_quoted = [failure for failure in failures if failure.error == trap.error]
    # Another error may later prove a trap of its own, which an entry that cites it would seem to cover.
    others = [failure for failure in failures if failure.error != trap.error] if len(as_quoted) < 2 else []
    cited = [*as_quoted[:1], *reversed(as_quoted[1:]), *others][:_CITED]
    return Pattern(
        kind="trap",
        number=number,
        text=trap.text,
        score=trap.score,
        sessions=len(failures),
        times=len(failures),
        first=failures[0].time,
        last=failures[-1].time,
        cited=[_sighting(failure) for failure in cited],
        call=trap.call,
        error=trap.error,
        fix=trap.fix,
    )


def _sighting(failure: Failure) -> Sighting:
    return Sighting(failure.session, failure.turn, failure.time, failure.span, failure.quote)
