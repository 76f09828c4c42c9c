"""Full-text search over the catalog. A query is words and "quoted phrases", never FTS5 syntax."""

import re
from typing import NamedTuple

from dream_tui.sessions.catalog import TURN_COLUMNS, Catalog, Session, Turn
from dream_tui.sessions.database import spaced
from dream_tui.text import one_line, printable
from dream_tui.workspace import Workspace

_SNIPPET = 160


class Hit(NamedTuple):
    session: Session
    turn: Turn
    snippet: str


def search(
    catalog: Catalog, query: str, workspace: Workspace | None, limit: int = 50, leave_out: frozenset[str] = frozenset()
) -> list[Hit]:
    """Best first: whole words before the starts of words, and what a person typed before the rest."""
    words = query_words(query)
    phrases = ['"{}"'.format(spaced(word).replace('"', " ")) for word in words]
    statement = f"""
        SELECT {TURN_COLUMNS} FROM words JOIN turns ON turns.key = words.rowid JOIN sessions ON session = sessions.key
        WHERE words MATCH ? AND NOT duplicate AND {"workspace = ?" if workspace else "?"}
        AND workspace NOT IN ({",".join("?" * len(leave_out))})
        ORDER BY rank * (1 + (kind = 'human')), time DESC LIMIT ?"""
    found: dict[int, Turn] = {}
    for expression in (" ".join(phrases), " ".join(f"{phrase}*" for phrase in phrases)) if phrases else ():
        if len(found) < limit:
            values = (expression, str(workspace.path) if workspace else 1, *leave_out, limit)
            for turn in map(Turn._make, catalog.db.execute(statement, values)):
                found.setdefault(turn.key, turn)
    return [Hit(catalog.session_of(turn), turn, snippet(turn.text, words)) for turn in list(found.values())[:limit]]


def query_words(query: str) -> list[str]:
    pieces = re.findall(r'"([^"]+)"|(\S+)', printable(query))
    return [phrase or word for phrase, word in pieces if re.search(r"[^\W_]", phrase or word)]


def snippet(text: str, words: list[str]) -> str:
    parts = [part for word in words for part in (word, *re.findall(r"[^\W_]+", word))]
    found = next(filter(None, (re.search(re.escape(part), text, re.I) for part in parts)), None)
    start = max(0, found.start() - _SNIPPET // 4) if found and len(text) > _SNIPPET else 0
    return "…" * (start > 0) + one_line(text[start : start + _SNIPPET]) + "…" * (start + _SNIPPET < len(text))
