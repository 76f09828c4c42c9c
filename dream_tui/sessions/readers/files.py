"""Transcripts that are files: finding them, and telling an append from a rewrite."""

import os
import stat
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path

from dream_tui.sessions.readers.lines import lines_at, read_lines
from dream_tui.sessions.transcript import TranscriptSource

__all__ = ["checksum", "entries", "lines_at", "read_lines", "sources", "subfolder_or_root", "walk"]
_DEEPEST = 6  # Also ends a loop of symbolic links.


def entries(folder: str | os.PathLike[str]) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def subfolder_or_root(root: Path, *names: str) -> Path:
    """The first of the named folders that is there. A user may also give that folder itself as the root."""
    for name in names:
        if (root / name).is_dir():
            return root / name
    return root


def walk(folder: str | os.PathLike[str], prefix: str, depth: int = _DEEPEST) -> Iterator[str]:
    """What lies in or below a folder under a name that starts with `prefix`."""
    for entry in entries(folder):
        if entry.name.startswith(prefix):
            yield entry.path
        elif depth:
            yield from walk(entry.path, prefix, depth - 1)


def sources(agent: str, paths: Iterable[str]) -> Iterator[TranscriptSource]:
    for path in paths:
        try:
            status = os.stat(path.encode())
        except (OSError, UnicodeEncodeError):  # Deleted since it was listed, or not an agent's own name.
            continue
        if stat.S_ISREG(status.st_mode):
            yield TranscriptSource(agent, path, status.st_size, status.st_mtime_ns)


def checksum(path: str, size: int) -> int | None:
    """Of both ends of the first `size` bytes. None for what is never appended to, or cannot be read."""
    if ".jsonl" not in os.path.basename(path):
        return None
    try:
        with open(path, "rb") as file:
            head = file.read(min(size, 1024))
            file.seek(max(0, size - 1024))
            return zlib.crc32(head + file.read(min(size, 1024)))
    except OSError:
        return None
