"""How often a pattern came up before its entry became active, and since. Habits also fade on their own."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple


class Share(NamedTuple):
    sessions: int
    of: int


class Timeline:
    def __init__(self, starts: dict[str, float]) -> None:
        """`starts` has when each counted session began."""
        self._starts = starts
        self._in_order = sorted(starts.values())

    def split(self, sessions: Iterable[str], moment: float) -> tuple[Share, Share]:
        """A session gets its memory when it starts, so that decides its side."""
        starts = [self._starts[session] for session in sessions]
        before, all_before = sum(start < moment for start in starts), bisect_left(self._in_order, moment)
        return Share(before, all_before), Share(len(starts) - before, len(self._in_order) - all_before)
