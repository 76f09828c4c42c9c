"""Cheap signs, from files' times and sizes, that another process has changed something."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from dream_tui import settings
from dream_tui.actions.access import Access
from dream_tui.dreaming.run import runs
from dream_tui.memory.publish.layout import markdown_in
from dream_tui.workspace import Workspace

_WATCHED = ("repo/.git/refs/heads", "ledger", "settings.toml", "runs", "journal")


def of_config() -> object:
    return _of([settings.file_of(None)])


def of_data(workspace: Workspace) -> object:
    is_running = False
    with suppress(OSError):  # The workspace's own row says what is wrong with it.
        is_running = runs.is_running(workspace)
    return of_config(), _of(workspace.data / name for name in _WATCHED), is_running


def of_markdown(access: Access) -> object:
    """Of all that people and agents may edit by hand."""
    memory = access.for_reading
    published = memory.layout.files().values()
    in_repository = (memory.repo.path / path for path in markdown_in(memory.repo.path))
    return _of([*published, *in_repository, access.workspace.checkout / "AGENTS.md"])


def _of(files: Iterable[Path]) -> list[tuple[Path, int, int]]:
    found = []
    for file in files:
        try:
            status = os.stat(file)
        except OSError:
            continue
        found.append((file, status.st_mtime_ns, status.st_size))
    return found
