"""Dreams as processes: start one, stop it, follow it, and look at past ones."""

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

import msgspec

from dream_tui import storage
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.events import Event, Outcome
from dream_tui.errors import AlreadyRunning, DreamError
from dream_tui.settings import Policy
from dream_tui.workspace import Workspace

DIED = "The dream's process ended before it finished. What it had not committed is still due: dream again."
_TAIL = 64 << 10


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

    def take(self, event: Event) -> None:
        self.ended = event.time
        match event:
            case events.Started():
                self.model, self.workspace, self.automatic = event.model, event.workspace, event.automatic
                self.started, self.pid = event.time, event.pid
            case events.Usage():
                self.calls, self.cost = event.calls, event.cost
                self.input_tokens, self.output_tokens = event.input_tokens, event.output_tokens
            case events.Committed():
                self.commit = event.commit
            case events.Finished():
                self.status, self.message, self.pending = event.status, event.message, event.pending
                self.commit = event.commit or self.commit


def file_of(workspace: Workspace, run: str) -> Path:
    return workspace.data / "runs" / f"{run}.jsonl"


def new_id() -> str:
    """Ids sort by time."""
    return datetime.now(UTC).strftime("%Y%m%d-%H%M%S-%f")[:-3]


def ids(workspace: Workspace) -> list[str]:
    """Newest first."""
    return sorted((file.stem for file in workspace.data.glob("runs/*.jsonl")), reverse=True)


def find(workspace: Workspace, name: str | None) -> str:
    found = [run for run in ids(workspace) if run.startswith(name or "")]
    if not found:
        raise DreamError(f"There is no run {name!r} here." if name else "No dream has run here yet. Try `dream run`.")
    if name and len(found) > 1:
        raise DreamError(f"More than one run starts with {name!r}. Give more of the id.")
    return found[0]


def result(workspace: Workspace, run: str) -> Result:
    """From the file's first line and its last ones, so that a long run costs no more than a short one."""
    path, found = file_of(workspace, run), Result(run)
    alive = running(workspace) == run
    with path.open("rb") as file:
        opening, size = file.readline(), file.seek(0, os.SEEK_END)
    for event in (*events.decode(path, opening), *events.read(path, max(len(opening), size - _TAIL))[0]):
        found.take(event)
    if found.status is None and not alive:
        found.status, found.message = "failed", DIED
    return found


def past(workspace: Workspace, limit: int | None = None) -> list[Result]:
    """Newest first, with the one that is running."""
    return [result(workspace, run) for run in ids(workspace)[:limit]]


def is_running(workspace: Workspace) -> bool:
    return storage.is_locked(workspace.data / "dream.lock")


def running(workspace: Workspace) -> str | None:
    return (workspace.data / "dream.lock").read_text().partition(" ")[0] or None if is_running(workspace) else None


@contextmanager
def exclusively(workspace: Workspace) -> Iterator[int]:
    # The short patience outlasts a watcher that is only testing the lock.
    with storage.locked(workspace.register() / "dream.lock", patience=0.1) as lock:
        if lock is None:
            raise AlreadyRunning(f"A dream is already running in {workspace.name}. Try `dream watch` or `dream stop`.")
        os.ftruncate(lock, 0)
        yield lock


def announce(workspace: Workspace, lock: int, run: str, pid: int) -> None:
    """Say in the lock's file who holds it."""
    storage.private_dir(file_of(workspace, run).parent)
    file_of(workspace, run).touch(0o600)
    os.pwrite(lock, f"{run} {pid}".encode().ljust(60), 0)


def start_detached(workspace: Workspace, options: Options) -> str:
    """Start a dream that outlives this process and its terminal, and give its id."""
    with exclusively(workspace) as lock:
        run = new_id()
        order = msgspec.json.encode(options).decode()
        command = [sys.executable, "-P", "-m", "dream_tui.actions.detached", str(workspace.path), run, str(lock), order]
        # Blocked until the child can take it, so that an early stop is a cancellation and not a death.
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})
        try:
            quiet = subprocess.DEVNULL
            child = subprocess.Popen(
                command, stdin=quiet, stdout=quiet, stderr=quiet, pass_fds=[lock], start_new_session=True
            )
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        announce(workspace, lock, run, child.pid)
    threading.Thread(target=child.wait, daemon=True).start()
    return run


def stop(workspace: Workspace) -> str | None:
    """Ask the running dream to stop, and give its id."""
    while is_running(workspace):
        if holder := (workspace.data / "dream.lock").read_text().split():
            with suppress(ProcessLookupError):
                os.kill(int(holder[1]), signal.SIGTERM)
            return holder[0]
        time.sleep(0.02)
    return None


def poll(workspace: Workspace, run: str, offset: int) -> tuple[list[Event], int]:
    """The events since `offset`, and the next offset. A dream that died ends in a `Finished` too."""
    alive = running(workspace) == run
    found, offset = events.read(file_of(workspace, run), offset)
    if not found and not alive and result(workspace, run).message == DIED:
        return [events.Finished("failed", DIED)], offset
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
