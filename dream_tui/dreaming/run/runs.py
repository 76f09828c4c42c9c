"""Dreams as processes: start one, stop it, follow it, and look at past ones.

A dream lives for as long as it holds the workspace's lock, whose file names it. That name is written before the run's
own file is made. So whoever finds a run's file and then finds the lock free, or under another name, knows it is over.
"""

import fcntl
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import msgspec

from dream_tui import storage
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.events import Event, Outcome
from dream_tui.dreaming.run.tally import Tally
from dream_tui.errors import AlreadyRunning, DreamError
from dream_tui.settings import Policy
from dream_tui.workspace import Workspace

_DIED = "The dream's process ended before it finished. Dream again to read what it had not saved."
_TAIL = 64 << 10
_HOLDER_BYTES = 60
_FIRST_FREE_DESCRIPTOR = 3


class Options(msgspec.Struct, frozen=True):
    """What one run does differently from the settings."""

    model: str | None = None
    api_base: str | None = None
    review: Policy | None = None
    again: bool = False
    automatic: bool = False
    since: float = 0
    """Turns from before this time stay due."""
    sessions: tuple[str, ...] = ()
    """Only these sessions, by id."""
    max_turns: int = 0
    """The most human turns in one call. Like `max_calls` and `output_tokens`, 0 sets no limit."""
    max_calls: int = 0
    output_tokens: int = 0
    budget: float | None = None
    token_budget: int | None = None
    as_indexed: bool = False
    """Take the catalog as it is, without a look at the agents' stores."""
    retry_failed: bool = False
    """Also the sessions that this model refused, or that were too long for it."""


class Result(msgspec.Struct):
    run: str
    status: Outcome | None = None
    """None while it runs."""
    commit: str | None = None
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    message: str = ""
    pending: int = 0
    model: str = ""
    workspace: str = ""
    automatic: bool = False
    started: float = 0.0
    ended: float = 0.0
    pid: int = 0
    died: bool = False
    """Its process ended without telling how the dream went."""
    resumes: float = 0.0
    """When the usage limit that ended it resets."""
    tally: Tally | None = None

    def take(self, event: Event) -> None:
        self.ended = event.time
        match event:
            case events.Started():
                self.model, self.workspace, self.automatic = event.model, event.workspace, event.automatic
                self.started, self.pid = event.time, event.pid
            case events.Usage():
                self.calls, self.cost = event.calls, event.cost
                self.input_tokens, self.output_tokens = event.input_tokens, event.output_tokens
            case events.Note():
                self.resumes = event.resumes or self.resumes
            case events.Committed():
                self.commit = event.commit
            case events.Finished():
                self.status, self.message, self.pending = event.status, event.message, event.pending
                self.commit, self.tally = event.commit or self.commit, event.tally


class _Holder(NamedTuple):
    run: str
    pid: int
    """0 while its process is being started."""


def file_of(workspace: Workspace, run: str) -> Path:
    return workspace.data / "runs" / f"{run}.jsonl"


def new_id() -> str:
    """Ids sort by time."""
    return datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]


def ids(workspace: Workspace) -> list[str]:
    """Newest first."""
    return sorted((file.stem for file in workspace.data.glob("runs/*.jsonl")), reverse=True)


def find(workspace: Workspace, name: str | None) -> str:
    """The run whose id starts with `name`, or without a name the newest."""
    found = [run for run in ids(workspace) if run.startswith(name or "")]
    if not found:
        raise DreamError(f"There is no run {name!r} here." if name else "No dream has run here yet. Try `dream run`.")
    if name and len(found) > 1:
        raise DreamError(f"More than one run starts with {name!r}. Give more of the id.")
    return found[0]


def result(workspace: Workspace, run: str) -> Result:
    alive = running(workspace) == run  # Asked first: a dream that is over by now has written all that it will.
    found = Result(run)
    for event in _first_and_last_events(file_of(workspace, run)):
        found.take(event)
    if found.status is None and not alive:
        found.status, found.message, found.died = "failed", _DIED, True
    return found


def _first_and_last_events(path: Path) -> list[Event]:
    """Enough for a result, so that a long run costs no more than a short one."""
    with path.open("rb") as file:
        first_line = file.readline()
        size = file.seek(0, os.SEEK_END)
    last_events, _ = events.read(path, max(len(first_line), size - _TAIL))
    return events.decode(path, first_line) + last_events


def past(workspace: Workspace, limit: int | None = None) -> list[Result]:
    """Newest first, with the one that is running."""
    return [result(workspace, run) for run in ids(workspace)[:limit]]


def is_running(workspace: Workspace) -> bool:
    return storage.is_locked(_lock_file(workspace))


def running(workspace: Workspace) -> str | None:
    """The id of the dream that is running."""
    holder = _holder(workspace)
    return holder.run if holder else None


def _lock_file(workspace: Workspace) -> Path:
    return workspace.data / "dream.lock"


def _holder(workspace: Workspace) -> _Holder | None:
    """None also while the lock is held for other work, such as a purge."""
    if not is_running(workspace):
        return None
    match _lock_file(workspace).read_text().split():
        case [run, pid] if pid.isdecimal():
            return _Holder(run, int(pid))
        case _:
            return None


@contextmanager
def exclusively(workspace: Workspace) -> Iterator[int]:
    workspace.register()
    while True:
        with storage.locked(_lock_file(workspace), patience=0.1) as lock:
            if lock is not None:
                os.ftruncate(lock, 0)
                yield lock
                return
        if is_running(workspace):  # If not, a watcher that was testing the lock was in the way.
            raise AlreadyRunning(f"A dream is already running in {workspace.name}. Try `dream watch` or `dream stop`.")


def announce(workspace: Workspace, lock: int, run: str, pid: int) -> None:
    """Name the run as the lock's holder, and only then make its file."""
    file = file_of(workspace, run)
    storage.private_dir(file.parent)
    _name_holder(lock, _Holder(run, pid))
    file.touch(0o600)


def _name_holder(lock: int, holder: _Holder) -> None:
    os.pwrite(lock, f"{holder.run} {holder.pid}".encode().ljust(_HOLDER_BYTES), 0)


def start_detached(workspace: Workspace, options: Options) -> str:
    """Start a dream that outlives this process and its terminal, and give its id."""
    with exclusively(workspace) as lock:
        run = new_id()
        announce(workspace, lock, run, pid=0)
        child = _start_process(workspace, run, lock, options)
        _name_holder(lock, _Holder(run, child.pid))
    threading.Thread(target=child.wait, daemon=True).start()
    return run


def _start_process(workspace: Workspace, run: str, lock: int, options: Options) -> "subprocess.Popen[bytes]":
    # Where a standard stream is closed the lock may have its number, and the child would get /dev/null in its place.
    handed_lock = fcntl.fcntl(lock, fcntl.F_DUPFD_CLOEXEC, _FIRST_FREE_DESCRIPTOR)
    arguments = [str(workspace.path), run, str(handed_lock), msgspec.json.encode(options).decode()]
    # Blocked until the child can take it, so that an early stop is a cancellation and not a death.
    blocked_before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
    try:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", "dream_tui.actions.detached", *arguments],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[handed_lock],
            start_new_session=True,
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked_before)
        os.close(handed_lock)


def stop(workspace: Workspace) -> str | None:
    """Ask the running dream to stop, and give its id."""
    while is_running(workspace):
        holder = _holder(workspace)
        if holder and holder.pid:
            with suppress(ProcessLookupError):
                os.kill(holder.pid, signal.SIGTERM)
            return holder.run
        time.sleep(0.02)
    return None


def poll(workspace: Workspace, run: str, offset: int) -> tuple[list[Event], int]:
    """The events since `offset`, and the next offset. A dream that died ends in a `Finished` too."""
    alive = running(workspace) == run
    found, offset = events.read(file_of(workspace, run), offset)
    if not found and not alive and result(workspace, run).died:
        return [events.Finished("failed", _DIED)], offset
    return found, offset


def follow(workspace: Workspace, run: str, meanwhile: Callable[[], None] = lambda: None) -> Iterator[Event]:
    """Ends once the lock is free, a moment after the last event, so that the caller can start the next dream."""
    offset = 0
    while True:
        found, offset = poll(workspace, run, offset)
        yield from found
        if any(isinstance(event, events.Finished) for event in found):
            break
        meanwhile()
        time.sleep(0.05)
    while running(workspace) == run:
        time.sleep(0.02)
