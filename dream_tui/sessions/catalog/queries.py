"""Questions to the catalog: sessions, turns and the text that stayed in the transcripts."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple, Self, TypeVar

from dream_tui import masking
from dream_tui.errors import DreamError
from dream_tui.sessions.catalog import database
from dream_tui.sessions.transcript import IN_TRANSCRIPT_ONLY, TurnKind, UnknownFormat
from dream_tui.settings import Settings
from dream_tui.text import printable
from dream_tui.workspace import Workspace

Judgement = TypeVar("Judgement", bound=Enum)
"""One of a few fixed values, so that no unmasked text can leave with it."""

UNAVAILABLE = "[no longer in the transcript]"


class Session(NamedTuple):
    key: int
    id: str
    agent: str
    workspace: str
    title: str
    started: float
    ended: float
    messages: int
    tool_calls: int
    prompts: int
    subagent: bool
    parent: str
    model: str
    mark: str
    """Changes when the session has something new for a dream."""
    modified: float
    problem: str
    cwd: str = ""
    branch: str = ""
    """The one that it ended on."""


class SessionFilter(NamedTuple):
    """A session passes if it meets every field that is given."""

    agent: str = ""
    branch: str = ""
    """One that it was on at any time."""
    file: str = ""
    """Whole names out of the path of a file that it or a subagent changed: `cart.py`, `src/cart.py` or `src`."""
    since: float = 0
    until: float = 0
    """It was active at some time from `since` and before `until`."""


EVERY_SESSION = SessionFilter()


class Turn(NamedTuple):
    key: int
    """Rises through a session, but unlike `id` does not survive a rebuild."""
    session: int
    id: str
    kind: TurnKind
    time: float
    text: str
    failed: bool
    inherited: bool
    duplicate: bool
    rewound: bool
    scripted: bool
    pasted: str
    file: int
    position: int
    part: int
    after_stop: bool = False
    """Whether it was typed after an interrupt or a refused call."""

    @property
    def role(self) -> str:
        if self.kind in ("call", "result"):
            return "tool"
        if self.kind == "context" or self.inherited or self.duplicate or self.rewound:
            return "context"
        return "human" if self.kind == "human" else "assistant"

    @property
    def pasted_spans(self) -> list[tuple[int, int]]:
        return [(start, end) for start, end in json.loads(self.pasted or "[]")]


_SESSIONS = f"SELECT {', '.join(Session._fields)} FROM sessions"
TURN_COLUMNS = ", ".join(f"turns.{name}" for name in Turn._fields)
_TURNS = f"SELECT {TURN_COLUMNS} FROM turns"
_TYPED = "kind = 'human' AND NOT (inherited OR duplicate OR rewound)"
_CHANGED = "instr('/' || replace(changed, char(10), '//') || '/', '/' || trim(:file, '/') || '/')"
_FILTERS = {
    "agent": "agent = :agent",
    "branch": "instr(char(10) || branches || char(10), char(10) || :branch || char(10))",
    "file": f"({_CHANGED} OR id IN (SELECT parent FROM sessions WHERE subagent AND {_CHANGED}))",
    "since": "ended >= :since",
    "until": "started < :until",
}


class Catalog:
    """A connection, for one thread."""

    def __init__(self, settings: Settings, db: sqlite3.Connection | None = None) -> None:
        self.db = db or database.connect()
        self.mask = masking.masker(settings)
        self._inode = 0 if db else database.file().stat().st_ino
        self._reopened = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.db.close()
        if self._inode and isinstance(error, sqlite3.Error) and database.is_damage(error):
            database.discard()
            raise DreamError(f"The session cache was damaged ({error}).", "Try again, and it is rebuilt.") from None

    def version(self) -> int:
        """Differs from the last answer once another connection has written, or has rebuilt the catalog."""
        with suppress(FileNotFoundError):
            if self._inode and (current := database.file().stat().st_ino) != self._inode:
                self.db.close()
                self.db = database.connect()
                self._inode = current
                self._reopened += 1
        return int(self.db.execute("PRAGMA data_version").fetchone()[0]) + (self._reopened << 32)

    def workspaces(self) -> dict[str, tuple[int, float]]:
        """Each workspace's number of sessions and the time of its latest. Subagents alone make no workspace."""
        query = """SELECT workspace, total(NOT subagent) AS own, max(ended) FROM sessions WHERE workspace != ''
            GROUP BY 1 HAVING own"""
        return {path: (int(sessions), ended) for path, sessions, ended in self.db.execute(query)}

    def has_agent(self, workspace: Workspace, agent: str) -> bool:
        query = "SELECT 1 FROM sessions WHERE workspace = ? AND agent = ? LIMIT 1"
        return bool(self.db.execute(query, (str(workspace.path), agent)).fetchone())

    def sessions(
        self,
        workspace: Workspace | None,
        *,
        subagents: bool = False,
        limit: int = -1,
        only: SessionFilter = EVERY_SESSION,
    ) -> list[Session]:
        """Newest first."""
        conditions = ["workspace = :path" if workspace else "workspace != ''", "1" if subagents else "subagent = 0"]
        given = {name: value for name, value in only._asdict().items() if value}
        conditions += [_FILTERS[name] for name in given]
        query = f"{_SESSIONS} WHERE {' AND '.join(conditions)} ORDER BY ended DESC LIMIT :limit"
        values = {"path": str(workspace and workspace.path), "limit": limit, **given}
        return list(map(Session._make, self.db.execute(query, values)))

    def session(self, name: str) -> Session:
        """By its id, or the start of it, with or without the prefix that its agent gives every id."""
        rows = self.db.execute(f"{_SESSIONS} WHERE id = ?", (name,)).fetchall()
        by_start = f"{_SESSIONS} WHERE instr(id, ?1) = 1 OR 1 IN (instr(id, ?2), instr(id, 'session-' || ?2)) LIMIT 2"
        rows = rows or self.db.execute(by_start, (name, name.lower())).fetchall()
        if not rows or not name:
            raise DreamError(f"There is no session {name!r}.", "`dream sessions --all` lists them.")
        if len(rows) > 1:
            raise DreamError(f"More than one session starts with {name!r}.", "Give more of the id.")
        return Session._make(rows[0])

    def session_of(self, turn: Turn) -> Session:
        return Session._make(self.db.execute(f"{_SESSIONS} WHERE key = ?", (turn.session,)).fetchone())

    def subagents(self, session: Session) -> list[Session]:
        query = f"{_SESSIONS} WHERE parent = ? AND subagent ORDER BY started"
        return list(map(Session._make, self.db.execute(query, (session.id,))))

    def branches(self, session: Session) -> list[str]:
        return self._lines("branches", session)

    def changed_files(self, session: Session) -> list[str]:
        return self._lines("changed", session)

    def _lines(self, column: str, session: Session) -> list[str]:
        rows = self.db.execute(f"SELECT {column} FROM sessions WHERE key = ?", (session.key,))
        return [line for (text,) in rows for line in text.splitlines()]

    def files(self, session: Session) -> list[Path]:
        return [Path(row[0]) for row in self.db.execute("SELECT path FROM files WHERE session = ?", (session.key,))]

    def turns(
        self, session: Session, after: int = 0, *, backwards: bool = False, typed: bool = False, limit: int = -1
    ) -> Iterator[Turn]:
        """The turns after the one with key `after`, or before it going backwards."""
        order = "key < ? ORDER BY key DESC" if backwards else "key > ? ORDER BY key"
        query = f"{_TURNS} WHERE session = ? AND {_TYPED if typed else 1} AND {order} LIMIT ?"
        return map(Turn._make, self.db.execute(query, (session.key, after, limit)))

    def has_call(self, session: Session, text: str) -> bool:
        query = "SELECT 1 FROM turns WHERE session = ? AND kind = 'call' AND instr(text, ?) LIMIT 1"
        return bool(self.db.execute(query, (session.key, text)).fetchone())

    def turn(self, turn_id: str, session_id: str = "") -> Turn | None:
        """The turn in that session, or else any copy that outlived it."""
        copies = f"{_TURNS} JOIN sessions ON session = sessions.key WHERE turns.id = ?"
        query = f"{copies} ORDER BY sessions.id != ?, duplicate"
        row = self.db.execute(query, (turn_id, session_id)).fetchone()
        return Turn._make(row) if row else None

    def texts(self, turns: Iterable[Turn]) -> dict[int, str]:
        """Each turn's whole text by key, read from the transcript where the catalog has none."""
        turns = list(turns)
        texts = {turn.key: UNAVAILABLE if turn.kind in IN_TRANSCRIPT_ONLY else turn.text for turn in turns}
        return texts | {key: self.mask(text) for key, text in self._unmasked(turns)}

    def judged(self, turns: Iterable[Turn], judge: Callable[[str], Judgement]) -> dict[int, Judgement]:
        """What `judge` makes of each text that stayed in its transcript. This spares the cost of masking them."""
        return {key: judge(printable(text)) for key, text in self._unmasked(turns)}

    def widened(self, spans: dict[str, list[tuple[int, int]]]) -> dict[str, list[tuple[int, int]]]:
        """With the whole of each named turn whose wrapper was removed: a span stored earlier counts the wrapper too."""
        stored = filter(None, map(self.turn, spans))
        prompts = {turn.key: turn for turn in stored if turn.text and turn.kind in ("human", "context")}
        widened = dict(spans)
        for key, message in self._unmasked(turn._replace(kind="context") for turn in prompts.values()):
            turn = prompts[key]
            if turn.kind == "context" or _opens_with_wrapper(message, turn.text):
                widened[turn.id] = [(0, max(len(message), len(turn.text)))]
        return widened

    def _unmasked(self, turns: Iterable[Turn]) -> Iterator[tuple[int, str]]:
        wanted: dict[int, list[Turn]] = defaultdict(list)
        for turn in turns:
            if turn.kind in IN_TRANSCRIPT_ONLY:
                wanted[turn.file].append(turn)
        for file, its_turns in wanted.items():
            if row := self.db.execute("SELECT path, agent FROM files WHERE key = ?", (file,)).fetchone():
                path, agent = row
                yield from _from_transcript(Path(path), agent, its_turns)


def _opens_with_wrapper(message: str, typed: str) -> bool:
    opening = message.removeprefix("[image]").lstrip()[:8]
    is_new_turn = opening == "<command"
    return opening.startswith(("<", "#")) and not typed.startswith(opening) and not is_new_turn


def _from_transcript(path: Path, agent: str, turns: list[Turn]) -> Iterator[tuple[int, str]]:
    """Without the turns that it does not hold any more."""
    from dream_tui.sessions.readers.lines import decoding
    from dream_tui.sessions.readers.stores import READERS

    reader = READERS[agent]
    by_position: dict[int, list[Turn]] = defaultdict(list)
    for turn in turns:
        by_position[turn.position].append(turn)
    with suppress(OSError, UnknownFormat):
        for position, line in reader.STORE.lines_at(path, by_position):
            for turn in by_position[position]:
                with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
                    yield turn.key, decoding(reader.body, line, turn.part)
