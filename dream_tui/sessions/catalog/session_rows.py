"""Keep each session's row in step with its files and turns."""

import json
import posixpath
import sqlite3
import zlib
from contextlib import closing

import msgspec

from dream_tui.masking import Mask
from dream_tui.sessions import titles
from dream_tui.sessions.catalog import database
from dream_tui.sessions.catalog.workspaces import Placer
from dream_tui.sessions.transcript import Header
from dream_tui.text import headline

_NEW_TURNS = """
SELECT max(key), min(time) FILTER (WHERE time), min(time) FILTER (WHERE time AND own), max(time),
    count() FILTER (WHERE (kind = 'human' OR kind = 'assistant' OR kind = 'note') AND own),
    count() FILTER (WHERE kind = 'call' AND own),
    count() FILTER (WHERE (kind IN ('human', 'note') OR scripted) AND due),
    max(key) FILTER (WHERE due AND kind != 'context')
FROM (
    SELECT key, kind, time, scripted, NOT (inherited OR duplicate OR rewound) AS own, NOT (duplicate OR rewound) AS due
    FROM turns WHERE session = ? AND key > ?
)"""
_PROMPTS = """
SELECT kind, substr(text, 1, 4000) FROM turns
WHERE session = ? AND kind IN ('human', 'context') AND text != ''
    AND NOT (inherited OR duplicate OR rewound)
ORDER BY key"""


class _Tally(msgspec.Struct):
    """Of a session's turns up to the key `counted`, so that an append costs only its own turns."""

    counted: int = 0
    first: float = 0
    first_own: float = 0
    last: float = 0
    messages: int = 0
    calls: int = 0
    prompts: int = 0
    last_due: str = ""

    def span(self, otherwise: float) -> tuple[float, float]:
        """When the session started and ended, as far as its turns have times."""
        return self.first_own or self.first or otherwise, self.last or otherwise


class Summaries:
    def __init__(self, db: sqlite3.Connection, mask: Mask, placer: Placer) -> None:
        self.db, self.mask, self.placer = db, mask, placer
        self.titles: dict[str, str] = {}
        self.due: set[int] = set()

    def use_titles(self, names: dict[str, str]) -> None:
        self.titles = names
        # Hashed, since they are not masked yet.
        sums = {session: zlib.crc32(title.encode()) for session, title in names.items()}
        before = json.loads(database.swap_meta(self.db, "titles", json.dumps(sums)) or "{}")
        for session, _ in sums.items() ^ before.items():
            self.due.update(row[0] for row in self.db.execute("SELECT key FROM sessions WHERE id = ?", (session,)))

    def recount(self, session: int) -> None:
        """For when turns that were counted have changed."""
        self.db.execute("UPDATE sessions SET tally = NULL WHERE key = ?", (session,))
        self.due.add(session)

    def update(self) -> None:
        for session in self.due:
            self._update(session)
        self.due = set()

    def _update(self, session: int) -> None:
        query = "SELECT header, mtime, problem FROM files WHERE session = ? ORDER BY name, key"
        files = self.db.execute(query, (session,)).fetchall()
        if not files:
            self.db.execute("UPDATE sessions SET mark = '', prompts = 0 WHERE key = ?", (session,))
            return
        headers, mtimes, problems = zip(*files, strict=True)
        decoded = [msgspec.msgpack.decode(header, type=Header) for header in headers]
        first, last = decoded[0], decoded[-1]
        cwd = (first.cwd or last.cwd).replace("\0", "")
        modified = max(mtimes) / 1e9
        tally = self._tally(session)
        started, ended = tally.span(otherwise=first.created or modified)
        values = {
            "cwd": cwd,
            "workspace": self.placer.workspace_of(cwd) if cwd else "",
            "title": self._title(first, last) or self._opener(session),
            "subagent": first.subagent,
            "parent": first.parent,
            "model": last.model or first.model,
            "created": first.created,
            "modified": modified,
            "problem": "; ".join(dict.fromkeys(filter(None, problems))),
            "started": started,
            "ended": ended,
            "messages": tally.messages,
            "tool_calls": tally.calls,
            "prompts": tally.prompts,
            "mark": f"{tally.prompts}:{tally.last_due}",
            "tally": msgspec.msgpack.encode(tally),
            **_branches_and_files(decoded, cwd),
        }
        statement = f"UPDATE sessions SET ({', '.join(values)}) = ({', '.join('?' * len(values))}) WHERE key = ?"
        self.db.execute(statement, (*values.values(), session))

    def _title(self, first: Header, last: Header) -> str:
        """A name that the agent keeps outside the transcript goes before one inside it."""
        named = headline(self.mask(self.titles[first.id]), titles.LONGEST) if first.id in self.titles else ""
        return named or last.title or first.title

    def _tally(self, session: int) -> _Tally:
        (saved,) = self.db.execute("SELECT tally FROM sessions WHERE key = ?", (session,)).fetchone()
        old = msgspec.msgpack.decode(saved, type=_Tally) if saved else _Tally()
        new = self.db.execute(_NEW_TURNS, (session, old.counted)).fetchone()
        counted, first, first_own, last, messages, calls, prompts, last_due = new
        if counted is None:
            return old
        return _Tally(
            counted,
            min(filter(None, (old.first, first)), default=0),
            min(filter(None, (old.first_own, first_own)), default=0),
            max(old.last, last),
            old.messages + messages,
            old.calls + calls,
            old.prompts + prompts,
            self._id_of(last_due) or old.last_due,
        )

    def _opener(self, session: int) -> str:
        with closing(self.db.execute(_PROMPTS, (session,))) as prompts:
            return titles.opener(prompts)

    def _id_of(self, turn: int | None) -> str:
        return str(self.db.execute("SELECT id FROM turns WHERE key = ?", (turn,)).fetchone()[0]) if turn else ""


def _branches_and_files(headers: list[Header], cwd: str) -> dict[str, str]:
    """The lists are stored with an item on each line."""
    branches = [branch for header in headers for branch in header.branches]
    changed = (posixpath.join(cwd, file) for header in headers for file in header.changed)
    return {
        "branch": branches[-1] if branches else "",
        "branches": "\n".join(dict.fromkeys(branches)),
        "changed": "\n".join(dict.fromkeys(changed)),
    }
