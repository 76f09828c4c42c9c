"""Scan transcripts on a process per core. A worker waits while its pipe is full, which bounds the memory in use."""

import fcntl
import gc
import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.sharedctypes import Synchronized
from typing import cast

import msgspec

from dream_tui import storage
from dream_tui.errors import DreamError
from dream_tui.sessions.catalog.scan import Job, Scan, scan
from dream_tui.settings import Settings

_MOST_WORKERS = 8
_DONE = b""


def scan_in_parallel(groups: list[list[Job]], settings: Settings) -> Iterator[Scan]:
    """The scans of one group come in order, and those of different groups as they are ready."""
    context = multiprocessing.get_context("fork") if sys.platform == "linux" else multiprocessing.get_context("spawn")
    taken = context.Value("q", 0)
    pipes: list[Connection] = []
    workers = []
    try:
        for _ in range(min(os.cpu_count() or 1, _MOST_WORKERS, len(groups))):
            ours, theirs = context.Pipe(duplex=False)
            _widen(ours)
            pipes.append(ours)
            worker = context.Process(target=_work, args=(groups, taken, settings, theirs, pipes), daemon=True)
            worker.start()
            workers.append(worker)
            theirs.close()
        yield from _receive(list(pipes))
    finally:
        for pipe in pipes:
            pipe.close()
        for worker in workers:
            worker.kill()
            worker.join()


def _widen(pipe: Connection) -> None:
    """So that a worker reads on while the search index is being written."""
    if sys.platform == "linux":
        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def _receive(pipes: list[Connection]) -> Iterator[Scan]:
    decode = msgspec.msgpack.Decoder(Scan).decode  # Far cheaper than pickling each turn.
    while pipes:
        for pipe in cast(list[Connection], wait(pipes)):
            try:
                packed = pipe.recv_bytes()
            except (EOFError, OSError):
                raise DreamError("A process that read transcripts died.", "Free some memory and try again.") from None
            if packed == _DONE:
                pipes.remove(pipe)
            else:
                yield decode(packed)


def _work(
    groups: list[list[Job]], taken: "Synchronized[int]", settings: Settings, pipe: Connection, parents: list[Connection]
) -> None:
    # Holding nothing of its parent's, a worker blocks no lock and ends at its next write once the parent is gone.
    for descriptor in storage.held_locks:
        os.close(descriptor)
    for parents_end in parents:
        parents_end.close()
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(ConnectionError):
        while (number := _take(taken)) < len(groups):
            for job in groups[number]:
                for result in scan(job, settings):
                    pipe.send_bytes(msgspec.msgpack.encode(result))
        pipe.send_bytes(_DONE)


def _take(taken: "Synchronized[int]") -> int:
    with taken.get_lock():
        taken.value += 1
        return taken.value - 1
