"""Share a memory through its git remote, which may bring another machine's purge."""

from collections.abc import Callable, Mapping

from dream_tui.actions.access import Access
from dream_tui.actions.purge import scrub
from dream_tui.dreaming.run import runs
from dream_tui.errors import AlreadyRunning
from dream_tui.memory.purge.redaction import Redaction
from dream_tui.memory.sync import remote
from dream_tui.memory.sync.outcome import SyncResult as SyncResult
from dream_tui.memory.sync.their_purges import PurgeQuestion as PurgeQuestion
from dream_tui.text import count

QUOTES_ARE_SHARED = (
    "Quotes from your conversations with agents are shared with the memory, as is your git email address."
    " Everyone who can read the remote can read them, so keep it private."
)
FORCE_QUESTION = "The remote's history still contains what was purged. Replace it with a forced push?"


def sync(
    access: Access,
    may_force: Callable[[], bool],
    may_share: Callable[[], bool] = lambda: True,
    purges: Mapping[str, bool] | None = None,
) -> SyncResult:
    """`may_force` is asked before the remote's history is replaced, and `may_share` before the first push.

    A teammate's purge is left undone, and comes back in the result. Sync again with the answers in `purges`.
    """
    memory = access.for_writing

    def scrub_unless_dreaming(redaction: Redaction, renamed: dict[str, str]) -> None:
        if runs.is_running(memory.workspace):
            cause = "Another machine purged an entry, which a running dream may still be using."
            raise AlreadyRunning(cause, "Sync after it.")
        scrub(memory, redaction, renamed)

    return remote.sync(memory, scrub_unless_dreaming, remote.Consent(may_force, may_share, purges or {}))


def sync_asking(
    access: Access,
    may_force: Callable[[], bool],
    may_share: Callable[[], bool],
    may_purge: Callable[[PurgeQuestion], bool | None],
) -> SyncResult:
    """As `sync`, with its second round. `may_purge` gives None to leave a question for the next time."""
    first = sync(access, may_force, may_share)
    answers = {each.id: answer for each in first.purges if (answer := may_purge(each)) is not None}
    if not answers:
        return first
    second = sync(access, may_force, may_share, answers)
    for name in ("received", "sent", "disputed", "pending"):
        setattr(second, name, getattr(first, name) + getattr(second, name))
    second.forced |= first.forced
    return second


def summary(result: SyncResult) -> list[str]:
    """What happened, and then what waits for the user."""
    moved = f"Received {count(result.received, 'commit')} and sent {result.sent:,}."
    lines = [moved if result.received or result.sent or result.forced else "Already in sync."]
    if result.pending:
        lines.append(f"{count(result.pending, 'change by a teammate needs', 'changes by teammates need')} review.")
    if result.disputed:
        lines.append(f"{count(result.disputed, 'entry is', 'entries are')} disputed.")
    return lines
