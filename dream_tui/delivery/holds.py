"""Files that tell the stop hook, a shell script, that nothing is due in a folder. A file's time is when it runs out."""

import os
import shutil
import time
from contextlib import suppress
from pathlib import Path

from dream_tui import clock, paths, settings, storage
from dream_tui.delivery.hooks import files

FOR_EVER = 365 * clock.DAY
"""For gates that only a change of settings opens."""


def place(folder: str, seconds: float, session: str = "") -> None:
    """`folder` is spelled as the hook finds it, JSON escapes and all. No folder stands for every folder."""
    is_absolute = not folder or folder.startswith("/")
    could_escape = ".." in folder.split("/") or "/" in session
    if is_absolute and not could_escape:
        _touch(Path(f"{_root()}{folder}/.until{session}"), time.time() + seconds)


def place_idle(session: str, checked: float) -> None:
    """This one holds until the session has a new prompt, or its transcript is newer than the check."""
    if session:
        _touch(Path(files.session_file(str(_root()), session, "idle")), checked)


def renew() -> None:
    """Call it before reading the settings. Holds that were placed under other settings go."""
    since = _root() / ".since"
    written = [settings.file_of(None), *paths.data_dir().glob("workspaces/*/settings.toml")]
    last_change = max(files.modified(str(file)) for file in written)
    if not since.exists() or last_change > files.modified(str(since)):
        clear()


def clear() -> None:
    shutil.rmtree(_root(), ignore_errors=True)
    (storage.private_dir(_root()) / ".since").touch()


def _touch(file: Path, moment: float) -> None:
    with suppress(OSError):  # Without a hold, the next stop merely asks again.
        storage.private_dir(file.parent)
        file.touch()
        os.utime(file, (moment, moment))


def _root() -> Path:
    return paths.data_dir() / "holds"
