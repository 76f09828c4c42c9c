"""The published files as dream last saw them, against which outside edits are merged."""

from collections.abc import Container, Iterable
from pathlib import Path

from dream_tui import storage
from dream_tui.memory.git.repository import Repository


class Bases:
    """Most are in the history. The others lie in a folder, named by blob id, where git cannot collect them.

    A purge leaves its redacted copy under the id of the original.
    """

    def __init__(self, folder: Path, repo: Repository) -> None:
        self.folder, self.repo = folder, repo

    def read(self, blobs: Iterable[str]) -> dict[str, bytes]:
        kept = {blob: storage.read_if_present(self.folder / blob) for blob in blobs}
        found = {blob: content for blob, content in kept.items() if content is not None}
        return found | self.repo.blobs(kept.keys() - found.keys())

    def keep(self, blob: str, content: bytes) -> None:
        storage.write_atomically(self.folder / blob, content)

    def drop_all_but(self, used: Container[str]) -> None:
        for file in self.folder.glob("*"):
            if file.name not in used:
                file.unlink()
