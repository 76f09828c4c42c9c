"""Notice an agent that is in use while its sessions no longer reach us, as after a release with another format.

Readers pass over files and records that they do not know. So this goes by what any format shows: something was
written after the last turn that was read, and it looks like a conversation.
"""

import os
import re
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dream_tui.sessions.readers import files, opencode, opencode_database
from dream_tui.sessions.readers.stores import READERS, roots
from dream_tui.sessions.transcript import Cursor, Reader, UnknownFormat
from dream_tui.settings import Settings

_RECENT = 14 * 86_400
_LAG = 600
"""Seconds for which an agent may go on writing about a turn."""
_MOST_OPENED = 20
_SAMPLE = 1 << 20
_DEEPEST = 5
_SPEAKER = re.compile(
    rb'(?i)"(?:role|type|kind|author|speaker|sender|from)": ?"(?:\w+[/._-])?'
    rb"(?:(user|human)|assistant|gemini|model\"|agent.?message)"
)
_MAY_HOLD_SESSIONS = re.compile(r"(?i)session|thread|conversation|chat|transcript|rollout|^(?:projects|tmp)$")
_SESSION_FOLDERS = {"sessions", "projects", "chats"}
_COMPANION_FOLDERS = ("memory", "tool-results", "tool-outputs", "checkpoints", "bin")
_COMPANION_FILE = re.compile(r"(?i)^\.|index|history|checkpoint|\.(?:lock|tmp|bak|md)$|-(?:shm|wal)$")
_RECENT_TRANSCRIPTS = """
SELECT files.agent, path, session, files.problem, cursor IS NULL, mtime / 1e9,
    (SELECT coalesce(max(time), 0) FROM turns WHERE session = files.session)
FROM files WHERE mtime > ? ORDER BY mtime DESC LIMIT 200"""


class Unread(NamedTuple):
    agent: str
    place: str
    written: float
    table: str = ""


def recent(db: sqlite3.Connection, settings: Settings) -> list[Unread]:
    """The latest of each agent that has any. `db` is an up-to-date catalog."""
    since = time.time() - _RECENT
    found = list(_in_transcripts(db, since))
    query = "SELECT agent, max(ended) FROM sessions WHERE messages GROUP BY agent"
    last_read = dict(db.execute(query))
    for reader, root in roots(settings):
        after = max(since, last_read.get(reader.AGENT, 0) + _LAG)
        found += _in_other_files(reader, root, after)
        if reader.AGENT == opencode.AGENT:
            found += _in_other_tables(root, after)
    return sorted({each.agent: each for each in sorted(found, key=lambda each: each.written)}.values())


def _in_transcripts(db: sqlite3.Connection, since: float) -> Iterator[Unread]:
    rows = db.execute(_RECENT_TRANSCRIPTS, (since * 1e9,)).fetchall()
    for agent, path, session, problem, is_refused, written, last_turn in rows:
        if agent not in READERS or written < last_turn + _LAG:
            continue
        query = "SELECT max(position) FROM turns WHERE session = ? AND file = (SELECT key FROM files WHERE path = ?)"
        (position,) = db.execute(query, (session, path)).fetchone()
        is_lost = is_refused or (problem and not last_turn)
        if is_lost or _goes_on_after(READERS[agent], Path(path), position, is_only_copy=not last_turn):
            yield Unread(agent, path, written)


def _goes_on_after(reader: Reader, path: Path, last_turn: int | None, *, is_only_copy: bool) -> bool:
    """Whether both the person and the agent speak in records that gave no turn."""
    if last_turn is None and not is_only_copy:
        return False
    heard: set[str] = set()
    with suppress(OSError, UnknownFormat):
        for position, line in reader.STORE.read_lines(path, Cursor(last_turn or 0)):
            speakers = _speakers(line[:_SAMPLE])
            # A later record with both in it repeats the history, as when a session is resumed.
            if last_turn is None or (position > last_turn and len(speakers) == 1):
                heard |= speakers
            if len(heard) == 2:
                return True
    return False


def _speakers(content: bytes) -> set[str]:
    return {"person" if found[1] else "agent" for found in _SPEAKER.finditer(content)}


def _in_other_files(reader: Reader, root: Path, after: float) -> Iterator[Unread]:
    places = [entry for entry in files.entries(root) if _MAY_HOLD_SESSIONS.search(entry.name)]
    known = set(reader.find(root))
    others = files.sources(reader.AGENT, (path for path in _files_in(places, _DEEPEST) if path not in known))
    newer = sorted(((each.mtime / 1e9, each.path) for each in others if each.mtime / 1e9 > after), reverse=True)
    for written, path in newer[:_MOST_OPENED]:
        with suppress(OSError), open(path, "rb") as file:
            sample = file.read(_SAMPLE)
            is_among_sessions = not _SESSION_FOLDERS.isdisjoint(Path(path).relative_to(root).parts[:-1])
            is_packed = b"\0" in sample
            if len(_speakers(sample)) == 2 or (is_packed and is_among_sessions):
                yield Unread(reader.AGENT, path, written)


def _files_in(entries: Iterable[os.DirEntry[str]], depth: int) -> Iterator[str]:
    for entry in entries:
        if entry.is_dir(follow_symlinks=False):
            if depth and entry.name not in _COMPANION_FOLDERS:
                yield from _files_in(files.entries(entry.path), depth - 1)
        elif not _COMPANION_FILE.search(entry.name):
            yield entry.path


def _in_other_tables(root: Path, after: float) -> Iterator[Unread]:
    for database in files.sources(opencode.AGENT, opencode.find(root)):
        with suppress(OSError):  # The catalog has the reason.
            tables = opencode_database.unknown_tables(Path(database.path))
            yield from (Unread(opencode.AGENT, database.path, at, name) for name, at in tables.items() if at > after)
