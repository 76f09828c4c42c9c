"""Bring the catalog up to date, reading only what changed, on a process per core."""

import os
import sqlite3
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from dream_tui import masking, storage
from dream_tui.sessions import daily_logs, database
from dream_tui.sessions.readers import roots
from dream_tui.sessions.recording import Recorder, Source
from dream_tui.sessions.scan import Job, Scan, checksum, scan
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

Progress = Callable[[int, int], None]
"""Told the bytes read so far and the bytes to read."""
_WORTH_A_POOL = 8 << 20
_COMMIT_EVERY = 0.5


class _Known(NamedTuple):
    session: int
    size: int
    mtime: int
    checksum: int


def refresh(
    settings: Settings, also: Iterable[Workspace] = (), progress: Progress | None = None, patience: float = 0
) -> None:
    """Does nothing if another process is at it for longer than `patience` seconds."""
    with storage.locked(database.file().with_suffix(".lock"), patience) as lock:
        if lock is None:
            return
        try:
            _refresh(settings, also, progress)
        except sqlite3.DatabaseError as error:
            if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise
            database.discard()
            _refresh(settings, also, progress)


def _refresh(settings: Settings, also: Iterable[Workspace], progress: Progress | None) -> None:
    with closing(database.connect()) as db:
        db.execute("PRAGMA cache_size = -32000")
        recorder = Recorder(db, masking.masker(settings))
        recorder.require_masking(masking.signature(settings))
        stores = roots(settings)
        titles = {session: title for reader, root in stores for session, title in reader.titles(root).items()}
        recorder.use_titles(titles)
        transcripts = [(reader.AGENT, path) for reader, root in stores for path in reader.find(root)]
        _catch_up(db, recorder, _sources(transcripts), "agent != ?", settings, progress)
        # Daily logs lie in workspaces, which are known only once the transcripts are read.
        folders = {Path(row[0]) for row in db.execute("SELECT DISTINCT workspace FROM sessions")}
        folders |= {daily_logs.default_workspace(), *(each.path for each in (*also, *Workspace.stored()))}
        logs = [(daily_logs.AGENT, path) for folder in folders for path in daily_logs.find(folder)]
        _catch_up(db, recorder, _sources(logs), "agent = ?", settings, None)
        recorder.place_sessions()
        db.commit()


def _sources(found: list[tuple[str, str]]) -> dict[str, Source]:
    sources = {}
    for agent, path in found:
        with suppress(OSError, UnicodeEncodeError):  # Deleted since it was listed, or not an agent's own name.
            status = os.stat(path.encode())
            if status.st_mode & 0o170000 == 0o100000:
                sources[path] = Source(agent, path, status.st_size, status.st_mtime_ns)
    return sources


def _catch_up(
    db: sqlite3.Connection,
    recorder: Recorder,
    sources: dict[str, Source],
    scope: str,
    settings: Settings,
    progress: Progress | None,
) -> None:
    rows = db.execute(f"SELECT path, session, size, mtime, checksum FROM files WHERE {scope}", (daily_logs.AGENT,))
    known = {row[0]: _Known(*row[1:]) for row in rows}
    rewritten = {file.session for path, file in known.items() if not _only_grew(file, sources.get(path))}
    recorder.remove(rewritten)
    known = {path: file for path, file in known.items() if file.session not in rewritten}
    due = [source for path, source in sources.items() if path not in known or known[path].size != source.size]
    # By name, so that a session's second file follows its first.
    due.sort(key=lambda source: os.path.basename(source.path))
    sizes = [source.size - (known[source.path].size if source.path in known else 0) for source in due]
    total, done, committed = sum(sizes), 0, time.monotonic()
    jobs = [recorder.job(source) for source in due]
    for source, size, result in zip(due, sizes, _scan_all(jobs, total, settings), strict=True):
        recorder.record(source, result)
        while not result.complete:
            if progress:
                progress(done, total)
            result = scan(Job(source.agent, source.path, result.cursor, result.state), settings)
            recorder.record(source, result)
        done += size
        if time.monotonic() > committed + _COMMIT_EVERY:
            recorder.commit()
            committed = time.monotonic()
            if progress:
                progress(done, total)
    recorder.commit()


def _only_grew(known: _Known, source: Source | None) -> bool:
    if source is None:
        return False
    if (source.size, source.mtime) == (known.size, known.mtime):
        return True
    try:
        grew = source.size > known.size and source.agent != daily_logs.AGENT
        return grew and checksum(source.path, known.size) == known.checksum
    except OSError:
        return False


def _scan_all(jobs: list[Job], size: int, settings: Settings) -> Iterator[Scan]:
    if size < _WORTH_A_POOL or len(jobs) < 2:
        yield from (scan(job, settings) for job in jobs)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
    pool = ProcessPoolExecutor(min(os.cpu_count() or 1, 8), context, _prepare_worker)
    try:
        for packed in pool.map(partial(_scan_packed, settings=settings), jobs, chunksize=min(16, len(jobs) // 16 + 1)):
            yield msgspec.msgpack.decode(packed, type=Scan)
    finally:
        pool.shutdown(cancel_futures=True)


def _scan_packed(job: Job, settings: Settings) -> bytes:
    return msgspec.msgpack.encode(scan(job, settings))  # Far cheaper than pickling each turn.


def _prepare_worker() -> None:
    """A worker must neither hold its parent's locks nor outlive it."""
    for descriptor in storage.held_locks:
        os.close(descriptor)
    parent = os.getppid()

    def exit_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    threading.Thread(target=exit_with_parent, daemon=True).start()
