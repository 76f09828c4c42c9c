"""Share a memory through its git remote, which may bring another machine's purge."""

from collections.abc import Callable

from dream_tui.actions.access import Access
from dream_tui.actions.purge import scrub
from dream_tui.dreaming.run import runs
from dream_tui.errors import AlreadyRunning
from dream_tui.memory.purge.redaction import Redaction
from dream_tui.memory.sync import remote


def sync(access: Access, may_force: Callable[[], bool]) -> remote.SyncResult:
    """`may_force` is asked before the remote's history is replaced."""
    memory = access.for_writing

    def scrub_unless_dreaming(redaction: Redaction, renamed: dict[str, str]) -> None:
        if runs.is_running(memory.workspace):
            cause = "Another machine purged an entry, which a running dream may still hold."
            raise AlreadyRunning(cause, "Sync after it.")
        scrub(memory, redaction, renamed)

    return remote.sync(memory, scrub_unless_dreaming, may_force)
