"""One memory's prepared files, as a hook finds them. Those that are out of date are prepared again."""

import sys
import time
from contextlib import suppress

from dream_tui.delivery.hooks import files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PATIENCE = 2.0
_RETRY_SECONDS = 600


class Store:
    """`folder` holds the memory's data, and `options` name that memory on dream's command line."""

    def __init__(self, folder: str, options: list[str]) -> None:
        self.folder, self._options = folder, options

    def load(self, *names: str) -> "list[dict[str, Any]]":
        """All of these files or none. The first is the start file."""
        wanted = [f"{self.folder}/{name}" for name in names]
        found = list(map(files.load, wanted))
        times_when_prepared = found[0].get("watched", {})
        times = {path: files.modified(path) for path in times_when_prepared}
        if times != times_when_prepared or not all(found):
            self._catch_up(times, wanted)
            found = list(map(files.load, wanted))
        return found if all(found) else []

    def _catch_up(self, source_times: dict[str, int], wanted: list[str]) -> None:
        """Have the memory prepared again, but not over and over for one state that cannot be fixed."""
        period = int(time.time() // _RETRY_SECONDS)
        state = [source_times, *map(files.modified, wanted), period]
        tried = f"{self.folder}/prepared/tried.json"
        if files.load(tried).get("state") == state:
            return
        with suppress(OSError):
            files.save(tried, {"state": state})
            # Whoever holds the lock prepares the memory too, and is not waited for.
            patience = 0 if files.is_locked(f"{self.folder}/write.lock") else _PATIENCE
            detach(["prepare", *self._options], patience)


def detach(arguments: list[str], patience: float) -> None:
    import subprocess

    command = [sys.executable, "-P", "-m", "dream_tui", "hook", *arguments]
    quiet = subprocess.DEVNULL
    child = subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
    with suppress(subprocess.TimeoutExpired):
        child.wait(patience)
