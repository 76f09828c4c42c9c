"""Before the catalog is made: what people and agents said, for one search. It takes about half the time.

It is a temporary database of its own, so nothing else can mistake it for the catalog.
"""

import sys
from pathlib import Path

from dream_tui import settings, storage
from dream_tui.sessions.catalog import database, indexer
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

WORTH_IT = 100 << 20
"""Bytes of transcripts. With fewer, the whole catalog is hardly later."""


def is_worth_it(chosen: Settings) -> bool:
    if not database.is_empty() or storage.is_locked(database.lock_file()):
        return False
    return sum(source.size for source in indexer.transcripts(chosen)) >= WORTH_IT


def take(chosen: Settings, workspace: Workspace, progress: indexer.IndexProgress | None) -> Catalog:
    db = database.temporary()
    indexer.update(db, chosen, [workspace], progress, without_tools=True)
    return Catalog(chosen, db)


def make_catalog_in_background(workspace: Workspace) -> None:
    import subprocess

    command, quiet = [sys.executable, "-P", "-m", __name__, str(workspace.path)], subprocess.DEVNULL
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)


if __name__ == "__main__":
    indexer.refresh(settings.load(), [Workspace(Path(sys.argv[1]))])
