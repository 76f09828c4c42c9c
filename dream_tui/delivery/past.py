"""Which past sessions had an entry, as far as that can be known."""

from bisect import bisect_right
from functools import cached_property

from dream_tui import masking, paths
from dream_tui.delivery.hooks import context
from dream_tui.delivery.prepared import heading_of
from dream_tui.memory import excerpts
from dream_tui.memory.entry import INDEX, Entry
from dream_tui.memory.git import history
from dream_tui.memory.store import Memory


class Deliveries:
    """Only an entry's present wording counts, so that a new wording gets a new chance."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._snapshot = memory, memory.snapshot()
        self._mask = masking.masker(memory.settings)

    def had(self, entry: Entry, session: str, agent: str, started: float) -> bool:
        known = context.given(str(paths.data_dir()), session)
        if known is not None:
            return self._is_among(entry, known)
        return agent == "claude" and self._memory.layout.name == "claude" and self._was_in_index(entry, started)

    def _is_among(self, entry: Entry, known: set[int]) -> bool:
        """A hook gave it to the session, or saw that the agent had loaded it."""
        placed = self._snapshot.placed
        if entry.id not in placed.where:
            return False
        (passage,) = excerpts.holding(placed.documents, placed.where, [entry.id])
        # Before a move to personal memory, it was given without that memory's heading.
        headings = {heading_of(passage, is_personal) for is_personal in (False, self._memory.workspace.is_personal)}
        if any(context.has(known, self._mask(heading), self._mask(passage.text)) for heading in headings):
            return True
        copies = (block.raw for block in placed.documents.get(INDEX, ()) if block.id == entry.id)
        return any(known.issuperset(context.marks(copy)) for copy in copies)

    def _was_in_index(self, entry: Entry, moment: float) -> bool:
        """Claude Code loads the index by itself, with or without hooks."""
        earlier = bisect_right(self._commits, moment, key=lambda commit: commit.time)
        if not earlier:
            return False
        then = self._memory.snapshots.at(self._commits[earlier - 1].id)
        return entry.id in then.indexed and then.entries[entry.id].text == self._snapshot.entries[entry.id].text

    @cached_property
    def _commits(self) -> list[history.Commit]:
        oldest_first = history.log(self._memory.repo)[::-1]
        return sorted(oldest_first, key=lambda commit: commit.time)  # Those from another machine may be out of order.
