"""Bring the catalog up to date, reading only what changed."""

import os
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from pathlib import Path

from dream_tui import masking, storage
from dream_tui.errors import DreamError
from dream_tui.sessions.catalog import database
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.catalog.scan import Job, Scan, scan
from dream_tui.sessions.catalog.turn_rows import Recorder
from dream_tui.sessions.readers import daily_logs, files
from dream_tui.sessions.readers.stores import roots
from dream_tui.sessions.transcript import TranscriptSource
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

IndexProgress = Callable[[int, int], None]
"""Told the bytes read so far and the bytes to read. Both are 0 while another process is waited for."""
_LONGEST_WAIT = 600
_WORTH_A_POOL = 8 << 20
_FIRST_COMMIT, _RAREST_COMMIT = 0.5, 5.0
"""Seconds. The first sessions show soon, and later ones in larger steps, which cost less."""
_PROGRESS_EVERY = 0.25
_SESSION_IN_NAME = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"


def refresh(
    settings: Settings, also: Iterable[Workspace] = (), progress: IndexProgress | None = None, patience: float = 0
) -> None:
    """If another process is at it for longer than `patience` seconds, a complete catalog is left as it is.

    An incomplete one is waited for, so that no caller works from a part of the sessions.
    """
    also = list(also)
    if _refresh_if_free(settings, also, progress, patience) or database.is_complete():
        return
    if progress:
        progress(0, 0)
    if not _refresh_if_free(settings, also, progress, _LONGEST_WAIT):
        raise DreamError("Another dream process is still reading the sessions.", "Try again when it has finished.")


def _refresh_if_free(
    settings: Settings, also: list[Workspace], progress: IndexProgress | None, patience: float
) -> bool:
    with storage.locked(database.lock_file(), patience) as lock:
        if lock is None:
            return False
        try:
            try:
                _refresh(settings, also, progress)
            except sqlite3.DatabaseError as error:
                if not database.is_damage(error):
                    raise
                database.discard()
                _refresh(settings, also, progress)
        except sqlite3.OperationalError as error:
            fix = "Check the free disk space and the folder's permissions."
            raise DreamError(f"The session cache {database.file()} cannot be written: {error}.", fix) from None
    return True


def unsaved(settings: Settings, also: Iterable[Workspace] = ()) -> Catalog:
    """An up-to-date catalog in memory, for a caller that may write nothing."""
    db = database.copy_in_memory()
    update(db, settings, list(also), None)
    return Catalog(settings, db)


def _refresh(settings: Settings, also: list[Workspace], progress: IndexProgress | None) -> None:
    with closing(database.connect()) as db:
        db.execute("PRAGMA cache_size = -32000")
        database.verify(db)
        update(db, settings, also, progress)
        database.seal(db)


def transcripts(settings: Settings) -> set[TranscriptSource]:
    stores = roots(settings)
    return {source for reader, root in stores for source in reader.STORE.sources(reader.AGENT, reader.find(root))}


def update(
    db: sqlite3.Connection,
    settings: Settings,
    also: list[Workspace],
    progress: IndexProgress | None,
    *,
    without_tools: bool = False,
) -> None:
    recorder = Recorder(db, settings)
    recorder.require_masking(masking.signature(settings))
    titles = {session: title for reader, root in roots(settings) for session, title in reader.titles(root).items()}
    recorder.summaries.use_titles(titles)
    jobs = _due(recorder, transcripts(settings), "agent != ?")
    for job in jobs:
        job.without_tools = without_tools
    _read(jobs, recorder, settings, progress)
    recorder.place_sessions(also)
    # Daily logs lie in workspaces, which are known only once the transcripts are read.
    query = "SELECT DISTINCT workspace FROM sessions WHERE workspace != ''"
    folders = {Path(row[0]) for row in db.execute(query)}
    folders |= {daily_logs.default_workspace(), *(each.path for each in (*also, *Workspace.stored()))}
    logs = files.sources(daily_logs.AGENT, (path for folder in folders for path in daily_logs.find(folder)))
    _read(_due(recorder, set(logs), "agent = ?"), recorder, settings, None)
    database.mark_complete(db, True)
    db.commit()


def _due(recorder: Recorder, found: set[TranscriptSource], scope: str) -> list[Job]:
    """What has to be read. A session with a file that did more than grow is emptied, and read again whole."""
    db = recorder.db
    query = f"SELECT agent, path, size, mtime, complete FROM files WHERE {scope}"
    rows = db.execute(query, (daily_logs.AGENT,)).fetchall()
    unchanged = {row[:4] for row in rows if row[4]} & found
    if len(unchanged) == len(rows) == len(found):
        return []
    # Summed before anything is compared or read, so that a file replaced from now on fails the next comparison.
    jobs = _from_the_start(found - unchanged)
    changed = [row[1] for row in rows if row[:4] not in unchanged]
    rewritten = _resume_appended(db, changed, jobs)
    emptied = recorder.empty(rewritten)
    jobs |= _from_the_start(source for source in found if source.path in emptied)
    return list(jobs.values())


def _from_the_start(sources: Iterable[TranscriptSource]) -> dict[str, Job]:
    return {source.path: Job(source, files.checksum(source.path, source.size)) for source in sources}


def _resume_appended(db: sqlite3.Connection, changed: list[str], jobs: dict[str, Job]) -> set[int]:
    """Let the job of each file that only grew go on where the last stopped. Gives the other files' sessions."""
    query = "SELECT session, size, mtime, checksum, cursor, state FROM files WHERE path = ?"
    rewritten = set()
    for path in changed:
        session, size, mtime, checksum, cursor, state = db.execute(query, (path,)).fetchone()
        job = jobs.get(path)
        if job and cursor and _only_grew(job.source, size, mtime, checksum):
            job.cursor, job.state, job.size_before = cursor, state, size
        else:
            rewritten.add(session)
    return rewritten


def _only_grew(source: TranscriptSource, size: int, mtime: int, checksum: int | None) -> bool:
    is_untouched = (source.size, source.mtime) == (size, mtime)
    if checksum is None or not (source.size > size or is_untouched):
        return False
    return files.checksum(source.path, size) == checksum


def _read(jobs: list[Job], recorder: Recorder, settings: Settings, progress: IndexProgress | None) -> None:
    by_path = {job.source.path: job for job in jobs}
    left = {job.source.path: job.source.size - job.size_before for job in jobs}
    total, done, started = sum(left.values()), 0, time.monotonic()
    commit_at, progress_at = _FIRST_COMMIT, _PROGRESS_EVERY
    for result in _scan_all(jobs, total, settings):
        recorder.record(by_path[result.path], result)
        step = left[result.path] if result.complete else min(left[result.path], result.bytes_read)
        left[result.path] -= step
        done += step
        if (spent := time.monotonic() - started) > commit_at:
            database.mark_complete(recorder.db, False)
            recorder.commit()
            commit_at = spent + min(4 * spent, _RAREST_COMMIT)
        if progress and spent > progress_at:
            progress(done, total)
            progress_at = spent + _PROGRESS_EVERY
    recorder.drop_empty_sessions()
    recorder.commit()


def _scan_all(jobs: list[Job], size: int, settings: Settings) -> Iterator[Scan]:
    """Oldest first, since search prefers what was recorded last. One session's files stay together, by name."""
    by_session = defaultdict(list)
    for job in sorted(jobs, key=lambda job: (os.path.basename(job.source.path), job.source.path)):
        named = re.search(_SESSION_IN_NAME, os.path.basename(job.source.path))
        by_session[named[0] if named else job.source.path].append(job)
    groups = sorted(by_session.values(), key=lambda group: group[-1].source.mtime)
    if size < _WORTH_A_POOL:
        return (result for group in groups for job in group for result in scan(job, settings))
    from dream_tui.sessions.catalog.workers import scan_in_parallel

    return scan_in_parallel(groups, settings)
