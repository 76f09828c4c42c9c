"""What `install` has done on this machine, so that `uninstall` takes out exactly that."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec

from dream_tui import paths, storage
from dream_tui.errors import DreamError


class Receipt(msgspec.Struct):
    agent: str
    home: str
    folders: list[str] = []
    """Those that install made."""
    empties: dict[str, dict[str, str]] = {}
    """By file, the parts that were there but empty, as they were written. Any other part goes once it is empty."""


class Receipts(msgspec.Struct):
    since: float = 0
    """Automatic dreams leave turns from before this time alone."""
    installs: list[Receipt] = []

    def begin(self) -> None:
        self.since = self.since or int(time.time())  # Whole seconds, as some transcripts have.


def load() -> Receipts:
    return storage.load_toml(paths.data_dir() / "installed.toml", Receipts) or Receipts()


@contextmanager
def changing() -> Iterator[Receipts]:
    """Saved even if the block fails, since files may have changed by then."""
    with storage.locked(paths.data_dir() / "installed.lock", patience=30) as lock:
        if lock is None:
            raise DreamError("Another dream process is installing.", "Try again when it has finished.")
        receipts = load()
        try:
            yield receipts
        finally:
            storage.save_toml(paths.data_dir() / "installed.toml", receipts)
