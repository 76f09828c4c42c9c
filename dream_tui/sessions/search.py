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


def search(
    catalog: Catalog, query: str, workspace: Workspace | None, limit: int = 50, leave_out: frozenset[str] = frozenset()
) -> list[Hit]:
    """Best first: whole words before the starts of words, and what a person typed before the rest."""
    words = query_words(query)
    if not words:
        return []
    phrases = ['"{}"'.format(spaced(word).replace('"', " ")) for word in words]
    # A shorter start stands for too much of the index.
    starts = [
        f"{phrase}*" if len(word) >= 3 + (word != words[-1]) else phrase
        for word, phrase in zip(words, phrases, strict=True)
    ]
    scope = _session_tags(catalog, workspace)
    statement = f"""
        SELECT turns.key, kind, time, substr(turns.text, 1, {_RANKED_LENGTH})
        FROM words CROSS JOIN turns ON turns.key = words.rowid CROSS JOIN sessions ON session = sessions.key
        WHERE words MATCH ? AND NOT duplicate AND {"workspace = ?" if workspace else "?"}
        AND workspace NOT IN ({",".join("?" * len(leave_out))}) ORDER BY words.rowid DESC LIMIT ?"""
    values = (str(workspace.path) if workspace else 1, *leave_out, max(limit, _CANDIDATES))
    lowered = [word.lower() for word in words]
    best: dict[int, None] = {}
    for terms in (phrases, starts) if starts != phrases else (phrases,):
        if len(best) < limit:
            expression = f"text : ({' '.join(terms)}){scope}"
            rows = catalog.db.execute(statement, (expression, *values)).fetchall()
            if len(rows) == values[-1] and terms is phrases:
                rows += catalog.db.execute(statement, (f"{expression} AND tags : typed", *values))
            rows.sort(key=lambda row: (_score(row[3], lowered) * (1 + (row[1] == "human")), row[2]), reverse=True)
            best |= dict.fromkeys(row[0] for row in rows)
    return [hit for key in list(best)[:limit] if (hit := _hit(catalog, key, words))]


def _session_tags(catalog: Catalog, workspace: Workspace | None) -> str:
    """Without them, a search in a small workspace would walk through every other workspace's matches."""
    if not workspace:
        return ""
    query = "SELECT 's' || key FROM sessions WHERE workspace = ? LIMIT ?"
    tags = [row[0] for row in catalog.db.execute(query, (str(workspace.path), _TAGGED_SESSIONS))]
    return f" AND tags : ({' OR '.join(tags) or 'none'})" if len(tags) < _TAGGED_SESSIONS else ""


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
    parts = [part for word in words for part in (word, *re.findall(r"[^\W_]+", word))]
    found = next(filter(None, (re.search(re.escape(part), text, re.I) for part in parts)), None)
    start = max(0, found.start() - _SNIPPET // 4) if found and len(text) > _SNIPPET else 0
    return "…" * (start > 0) + one_line(text[start : start + _SNIPPET]) + "…" * (start + _SNIPPET < len(text))
