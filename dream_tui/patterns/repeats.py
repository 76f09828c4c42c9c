"""A workspace's sightings of typed text, and the demands and routines among them, in tables of their own.

The caller owns the connection and its transactions. Only `said` is original: the other tables follow from it.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import msgspec

from dream_tui.masking import Span
from dream_tui.patterns import clusters, demands, routines
from dream_tui.patterns.clusters import Clusters
from dream_tui.patterns.groups import (
    LEAST_SESSIONS,
    WORTH_PROPOSING,
    Description,
    Group,
    GroupKind,
    distinct,
)
from dream_tui.patterns.keywords import Weights
from dream_tui.patterns.said import Said

_TABLES = (
    """CREATE TABLE IF NOT EXISTS said (
        id INTEGER PRIMARY KEY, session TEXT, turn TEXT, time REAL, start INTEGER, stop INTEGER, text TEXT,
        correction INTEGER, opening INTEGER, demand INTEGER, routine INTEGER, UNIQUE (turn, time, start))""",
    "CREATE INDEX IF NOT EXISTS said_by_demand ON said (demand, session, time) WHERE demand IS NOT NULL",
    "CREATE INDEX IF NOT EXISTS said_by_routine ON said (routine, session, time) WHERE routine IS NOT NULL",
    "CREATE TABLE IF NOT EXISTS said_groups (kind TEXT, id INTEGER, score REAL, body BLOB, PRIMARY KEY (kind, id))",
    "CREATE INDEX IF NOT EXISTS said_groups_by_score ON said_groups (score DESC, id, kind)",
    *clusters.TABLES,
)
_COLUMNS = "session, turn, time, start, stop, text, correction, opening"
_KINDS: tuple[GroupKind, ...] = ("demand", "routine")
_SESSIONS_READ = 30
_CITED = 8
_MOST_GROUPS = 200


class Repeats:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        for statement in _TABLES:
            connection.execute(statement)

    def add(self, sightings: Iterable[Said]) -> None:
        """Take in whole turns, oldest session first. A turn that is known, as from a fork, does not count again."""
        found = {
            "demand": Clusters(self._connection, "demand", demands.LIKENESS),
            "routine": Clusters(self._connection, "routine", routines.LIKENESS),
        }
        corrected: list[Said] = []
        for _, turn in groupby(sightings, lambda said: (said.session, said.turn)):
            new = self._store(turn, corrected)
            for said, row in new.items():
                self._place("demand", found["demand"], demands.features(said), [row])
            steps = routines.steps(list(new))
            self._place("routine", found["routine"], routines.features(steps), [new[said] for said in steps])
        for kind in _KINDS:
            found[kind].save()
            conceded = {self._cluster_of(kind, said.session, said.turn, said.span[0]) for said in corrected}
            for cluster in found[kind].changed | conceded:
                if cluster is not None:
                    self._describe(kind, cluster)

    def rebuild(self, sightings: Sequence[Said]) -> None:
        """Work everything out again from these. No word of any other stays in a table."""
        for table in ("said", "said_groups", "said_clusters", "said_words"):
            self._connection.execute(f"DELETE FROM {table}")
        self.add(sightings)

    def groups(self) -> list[Group]:
        """The patterns, the best first: what came up in three or more sessions."""
        return list(distinct([group for group in self._best(0) if group.sessions >= LEAST_SESSIONS]))

    def proposals(self) -> list[Group]:
        """The groups worth an entry, the best first. What plainly is a lesson needs only two sessions."""
        return list(distinct(self._best(WORTH_PROPOSING)))

    def groups_at(self, turn: str, span: Span) -> set[tuple[GroupKind, int]]:
        """The groups with a sighting that overlaps this part of the turn."""
        query = "SELECT demand, routine FROM said WHERE turn = ? AND start < ? AND stop > ?"
        rows = self._connection.execute(query, (turn, span[1], span[0]))
        return {(kind, group) for row in rows for kind, group in zip(_KINDS, row, strict=True) if group is not None}

    def sightings(self, kind: GroupKind, group: int) -> list[Said]:
        """Oldest first. A routine has one for each step."""
        query = f"SELECT {_COLUMNS} FROM said WHERE {kind} = ? ORDER BY time, id"
        return [_said(row) for row in self._connection.execute(query, (group,))]

    def sessions(self, kind: GroupKind, group: int) -> list[str]:
        query = f"SELECT DISTINCT session FROM said WHERE {kind} = ?"
        return [row[0] for row in self._connection.execute(query, (group,))]

    def everything(self) -> list[Said]:
        return [_said(row) for row in self._connection.execute(f"SELECT {_COLUMNS} FROM said ORDER BY id")]

    def _best(self, least_score: float) -> list[Group]:
        query = "SELECT body FROM said_groups WHERE score >= ? ORDER BY score DESC, id, kind LIMIT ?"
        rows = self._connection.execute(query, (least_score, _MOST_GROUPS))
        return [msgspec.msgpack.decode(row[0], type=Group) for row in rows]

    def _store(self, turn: Iterable[Said], corrected: list[Said]) -> dict[Said, int]:
        """The new sightings with their rows. A known one goes to `corrected` if a reply has since conceded."""
        new = {}
        for said in turn:
            values = (said.session, said.turn, said.time, *said.span, said.text, said.correction, said.opening)
            insert = f"INSERT OR IGNORE INTO said ({_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
            cursor = self._connection.execute(insert, values)
            if cursor.rowcount and cursor.lastrowid:
                new[said] = cursor.lastrowid
            elif said.correction:
                update = "UPDATE said SET correction = 1 WHERE turn = ? AND time = ? AND start = ?"
                self._connection.execute(update, (said.turn, said.time, said.span[0]))
                corrected.append(said)
        return new

    def _place(self, kind: GroupKind, found: Clusters, weights: Weights, rows: Sequence[int]) -> None:
        if not weights:
            return
        cluster, merged = found.place(weights, rows[0])
        self._connection.executemany(f"UPDATE said SET {kind} = ? WHERE id = ?", [(cluster, row) for row in rows])
        if merged is not None:
            self._connection.execute(f"UPDATE said SET {kind} = ? WHERE {kind} = ?", (cluster, merged))

    def _cluster_of(self, kind: GroupKind, session: str, turn: str, start: int) -> int | None:
        query = f"SELECT {kind} FROM said WHERE turn = ? AND session = ? AND start = ?"
        row = self._connection.execute(query, (turn, session, start)).fetchone()
        return row[0] if row else None

    def _describe(self, kind: GroupKind, cluster: int) -> None:
        self._connection.execute("DELETE FROM said_groups WHERE kind = ? AND id = ?", (kind, cluster))
        query = f"""SELECT session, count(DISTINCT time), min(time), max(time) FROM said WHERE {kind} = ?
            GROUP BY session ORDER BY 3, 1"""
        rows = self._connection.execute(query, (cluster,)).fetchall()
        if len(rows) < 2:
            return
        sessions, times, firsts, lasts = zip(*rows, strict=True)
        turns = list(self._turns(kind, cluster, sessions[-_SESSIONS_READ:]))
        description = _description(kind, turns)
        if description is None:
            return
        score = description.score(len(sessions))
        if len(sessions) < LEAST_SESSIONS and score < WORTH_PROPOSING:
            return
        cited = description.sightings[:_CITED]
        group = Group(kind, cluster, description.text, score, len(sessions), sum(times), firsts[0], max(lasts), cited)
        row = (kind, cluster, score, msgspec.msgpack.encode(group))
        self._connection.execute("INSERT INTO said_groups VALUES (?, ?, ?, ?)", row)

    def _turns(self, kind: GroupKind, cluster: int, sessions: Sequence[str]) -> Iterator[list[Said]]:
        """A cluster's sightings in one turn of each session: a correction if there is one, or else the first."""
        query = f"SELECT {_COLUMNS} FROM said WHERE {kind} = ? AND session = ? ORDER BY correction DESC, id"
        for session in sessions:
            found = [_said(row) for row in self._connection.execute(query, (cluster, session))]
            yield [said for said in found if said.turn == found[0].turn]


def _description(kind: GroupKind, turns: list[list[Said]]) -> Description | None:
    if kind == "routine":
        return routines.describe(turns)
    return demands.describe([turn[0] for turn in turns])


def _said(row: Sequence[Any]) -> Said:
    session, turn, time, start, stop, text, correction, opening = row
    return Said(session, turn, time, (start, stop), text, bool(correction), bool(opening))
