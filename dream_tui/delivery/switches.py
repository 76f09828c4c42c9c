"""One session's switches. Each is a file that stands while the switch is off, so a hook needs only to look."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Literal

from dream_tui import clock, paths, storage
from dream_tui.delivery.hooks import files

Switch = Literal["use", "contribute"]
_SEEN_LIFE = 365 * clock.DAY
"""Reports read these notes, to tell which sessions had an entry."""


def is_on(session_id: str, switch: Switch) -> bool:
    return not _file(session_id, switch).exists()


def contributes(session_id: str) -> bool:
    return is_on(session_id, "contribute")


def contributing_now() -> Callable[[str], bool]:
    """`contributes` for a long list of sessions: it looks at the disk once."""
    data = paths.data_dir()
    off = set(map(str, data.glob("sessions/*.no-contribute")))

    def is_contributing(session_id: str) -> bool:
        return not off or files.session_file(str(data), session_id, "no-contribute") not in off

    return is_contributing


def turn(session_id: str, switch: Switch, on: bool) -> None:
    if on:
        _file(session_id, switch).unlink(missing_ok=True)
    else:
        storage.write_atomically(_file(session_id, switch), b"")


def sweep() -> None:
    """Drop the notes on what long-ended sessions were given. Their switches stay."""
    oldest_kept = time.time() - _SEEN_LIFE
    for file in (*paths.data_dir().glob("sessions/*.seen"), *paths.data_dir().glob("sessions/*.lifted")):
        if files.modified(str(file)) / 1e9 < oldest_kept:
            file.unlink(missing_ok=True)


def _file(session_id: str, switch: Switch) -> Path:
    return Path(files.session_file(str(paths.data_dir()), session_id, f"no-{switch}"))
