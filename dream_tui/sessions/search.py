"""Full-text search over the catalog. A query is words and "quoted phrases", never FTS5 syntax."""

import re
from typing import NamedTuple

from dream_tui.sessions.catalog.database import spaced
from dream_tui.sessions.catalog.queries import TURN_COLUMNS, Catalog, Session, Turn
from dream_tui.text import one_line, printable
from dream_tui.workspace import Workspace

_SNIPPET = 160
_CANDIDATES = 300
"""Only the latest so many matches of each kind are ranked, which keeps a common word as quick as a rare one."""
_TAGGED_SESSIONS = 300
_TYPICAL_LENGTH = 300
_RANKED_LENGTH = 4000


class Hit(NamedTuple):
    session: Session
    turn: Turn
    snippet: str


class _Match(NamedTuple):
    key: int
    kind: str
    time: float
    text: str


class _Scope:
    """The turns that a search looks at."""

    def __init__(self, catalog: Catalog, workspace: Workspace | None, leave_out: frozenset[str], most: int) -> None:
        self.db = catalog.db
        self.most = most
        self.tags = _session_tags(catalog, workspace)
        conditions = ["words MATCH ?", "NOT duplicate", f"workspace NOT IN ({','.join('?' * len(leave_out))})"]
        self.values = list(leave_out)
        if workspace:
            conditions.append("workspace = ?")
            self.values.append(str(workspace.path))
        self.statement = f"""
            SELECT turns.key, kind, time, substr(turns.text, 1, {_RANKED_LENGTH})
            FROM words CROSS JOIN turns ON turns.key = words.rowid CROSS JOIN sessions ON session = sessions.key
            WHERE {" AND ".join(conditions)} ORDER BY words.rowid DESC LIMIT ?"""

    def latest(self, terms: list[str], *, typed: bool = False) -> list[_Match]:
        expression = f"text : ({' '.join(terms)}){self.tags}"
        if typed:
            expression += " AND tags : typed"
        return list(map(_Match._make, self.db.execute(self.statement, (expression, *self.values, self.most))))


def search(
    catalog: Catalog, query: str, workspace: Workspace | None, limit: int = 50, leave_out: frozenset[str] = frozenset()
) -> list[Hit]:
    """Best first: whole words before the starts of words, and what a person typed before the rest."""
    words = query_words(query)
    if not words:
        return []
    scope = _Scope(catalog, workspace, leave_out, max(limit, _CANDIDATES))
    whole_words = [_phrase(word) for word in words]
    matches = scope.latest(whole_words)
    if len(matches) == scope.most:  # Older turns that a person typed may outrank all of these.
        matches += scope.latest(whole_words, typed=True)
    best = dict.fromkeys(_ranked(matches, words))
    starts = [_start_of_word(word, is_last=word == words[-1]) for word in words]
    if len(best) < limit and starts != whole_words:
        best |= dict.fromkeys(_ranked(scope.latest(starts), words))
    hits = (_hit(catalog, key, words) for key in list(best)[: max(limit, 0)])
    return list(filter(None, hits))


def _phrase(word: str) -> str:
    without_quotes = spaced(word).replace('"', " ")
    return f'"{without_quotes}"'


def _start_of_word(word: str, *, is_last: bool) -> str:
    """A short start stands for too much of the index. The last word may be shorter, as it is still being typed."""
    shortest = 3 if is_last else 4
    return f"{_phrase(word)}*" if len(word) >= shortest else _phrase(word)


def _ranked(matches: list[_Match], words: list[str]) -> list[int]:
    """Their keys, best first."""
    lowered = [word.lower() for word in words]

    def rank(match: _Match) -> tuple[float, float]:
        weight = 2 if match.kind == "human" else 1
        return _score(match.text, lowered) * weight, match.time

    return [match.key for match in sorted(matches, key=rank, reverse=True)]


def _session_tags(catalog: Catalog, workspace: Workspace | None) -> str:
    """Without them, a search in a small workspace would walk through every other workspace's matches."""
    if not workspace:
        return ""
    query = "SELECT 's' || key FROM sessions WHERE workspace = ? LIMIT ?"
    tags = [row[0] for row in catalog.db.execute(query, (str(workspace.path), _TAGGED_SESSIONS))]
    if len(tags) == _TAGGED_SESSIONS:
        return ""
    return f" AND tags : ({' OR '.join(tags) or 'none'})"


def _score(text: str, words: list[str]) -> float:
    """BM25 with equal weights, since every match has every word. The words in a row count as one more."""
    text, damping = text.lower(), 0.3 + 0.9 * len(text) / _TYPICAL_LENGTH
    counts = [max(1, text.count(word)) for word in words] + [text.count(" ".join(words))]
    return sum(count / (count + damping) for count in counts)


def _hit(catalog: Catalog, key: int, words: list[str]) -> Hit | None:
    columns = ", ".join(f"sessions.{name}" for name in Session._fields)
    query = f"SELECT {columns}, {TURN_COLUMNS} FROM turns JOIN sessions ON session = sessions.key WHERE turns.key = ?"
    if not (row := catalog.db.execute(query, (key,)).fetchone()):
        return None  # Another process has removed it since.
    turn = Turn._make(row[len(Session._fields) :])
    return Hit(Session._make(row[: len(Session._fields)]), turn, snippet(turn.text, words))


def query_words(query: str) -> list[str]:
    pieces = re.findall(r'"([^"]+)"|(\S+)', printable(query))
    return [phrase or word for phrase, word in pieces if re.search(r"[^\W_]", phrase or word)]


def snippet(text: str, words: list[str]) -> str:
    start = 0
    if len(text) > _SNIPPET:
        start = max(0, _place_of(words, text) - _SNIPPET // 4)
    end = start + _SNIPPET
    before = "…" if start > 0 else ""
    after = "…" if end < len(text) else ""
    return before + one_line(text[start:end]) + after


def _place_of(words: list[str], text: str) -> int:
    """Of the first word that is there, whole or in part. 0 if none is."""
    for word in words:
        for part in (word, *re.findall(r"[^\W_]+", word)):
            if found := re.search(re.escape(part), text, re.I):
                return found.start()
    return 0
