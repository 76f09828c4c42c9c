"""Sets of like texts, grown one text at a time at a cost that does not depend on how many came before."""

import sqlite3
from collections import Counter
from dataclasses import dataclass

import msgspec

from dream_tui.patterns.keywords import Weights, dot, unit
from dream_tui.text import short_hash

TABLES = (
    "CREATE TABLE IF NOT EXISTS said_clusters (kind TEXT, id INTEGER, size INTEGER, sums BLOB, PRIMARY KEY (kind, id))",
    """CREATE TABLE IF NOT EXISTS said_words (
        kind TEXT, word TEXT, clusters BLOB, PRIMARY KEY (kind, word)) WITHOUT ROWID""",
)
_CLUSTERS_PER_WORD = 40
_WORDS_PER_CLUSTER = 60
_CANDIDATES = 12


@dataclass
class _Cluster:
    size: int
    sums: dict[str, float]
    """Its members' unit vectors added up, so that one product gives the mean likeness to all of them."""

    def likeness(self, other: "_Cluster") -> float:
        return dot(self.sums, other.sums) / (self.size * other.size)

    def absorb(self, other: "_Cluster") -> None:
        self.size += other.size
        for word, weight in other.sums.items():
            self.sums[word] = self.sums.get(word, 0.0) + weight
        if len(self.sums) > _WORDS_PER_CLUSTER:
            self.sums = dict(Counter(self.sums).most_common(_WORDS_PER_CLUSTER))


class Clusters:
    """Average linkage. Rows are read as they are needed, and written by `save`."""

    def __init__(self, connection: sqlite3.Connection, kind: str, threshold: float) -> None:
        self._connection = connection
        self._kind = kind
        self._threshold = threshold
        self._clusters: dict[int, _Cluster | None] = {}
        self._by_word: dict[str, list[int]] = {}
        self.changed: set[int] = set()

    def place(self, weights: Weights, new_id: int) -> tuple[int, int | None]:
        """The cluster that a text joins or starts, and the one that was merged into it as a result, if any."""
        newcomer = _Cluster(1, dict(unit(weights)))
        # The whole wording is a word too, so that an exact repeat is found however common its words are.
        words = [short_hash(*sorted(weights)), *weights]
        near = self._near(newcomer, words)
        home_id, home = near[0] if near else (new_id, _Cluster(0, {}))
        home.absorb(newcomer)
        merged_id = None
        if len(near) > 1 and home.likeness(near[1][1]) >= self._threshold:
            home.absorb(near[1][1])
            home_id, merged_id = sorted((home_id, near[1][0]))
            self._clusters[merged_id] = None
            self.changed.add(merged_id)
        self._clusters[home_id] = home
        self.changed.add(home_id)
        for word in words:
            others = [each for each in self._listed(word) if each not in (home_id, merged_id)]
            self._by_word[word] = [home_id, *others][:_CLUSTERS_PER_WORD]
        return home_id, merged_id

    def save(self) -> None:
        for cluster_id in self.changed:
            cluster = self._clusters[cluster_id]
            if cluster:
                row = (self._kind, cluster_id, cluster.size, msgspec.msgpack.encode(cluster.sums))
                self._connection.execute("INSERT OR REPLACE INTO said_clusters VALUES (?, ?, ?, ?)", row)
            else:
                self._connection.execute(
                    "DELETE FROM said_clusters WHERE kind = ? AND id = ?", (self._kind, cluster_id)
                )
        rows = [(self._kind, word, msgspec.msgpack.encode(ids)) for word, ids in self._by_word.items()]
        self._connection.executemany("INSERT OR REPLACE INTO said_words VALUES (?, ?, ?)", rows)

    def _near(self, newcomer: _Cluster, words: list[str]) -> list[tuple[int, _Cluster]]:
        """The clusters that are like it enough, the most alike first."""
        votes: dict[int, float] = {}
        for word in words:
            weight = newcomer.sums.get(word, 1.0)
            for cluster_id in self._listed(word):
                votes[cluster_id] = votes.get(cluster_id, 0.0) + weight
        found = []
        for cluster_id in sorted(votes, key=votes.__getitem__, reverse=True)[:_CANDIDATES]:
            cluster = self._cluster(cluster_id)
            if cluster and newcomer.likeness(cluster) >= self._threshold:
                found.append((cluster_id, cluster))
        return sorted(found, key=lambda each: -newcomer.likeness(each[1]))

    def _listed(self, word: str) -> list[int]:
        """The clusters that most recently had the word."""
        if word not in self._by_word:
            query = "SELECT clusters FROM said_words WHERE kind = ? AND word = ?"
            row = self._connection.execute(query, (self._kind, word)).fetchone()
            self._by_word[word] = msgspec.msgpack.decode(row[0]) if row else []
        return self._by_word[word]

    def _cluster(self, cluster_id: int) -> _Cluster | None:
        if cluster_id not in self._clusters:
            query = "SELECT size, sums FROM said_clusters WHERE kind = ? AND id = ?"
            row = self._connection.execute(query, (self._kind, cluster_id)).fetchone()
            self._clusters[cluster_id] = _Cluster(row[0], msgspec.msgpack.decode(row[1])) if row else None
        return self._clusters[cluster_id]
