"""The rule-based dreamer. It needs no network, and its cues are the files in `languages/`."""

from collections.abc import Sequence

from dream_tui.dreaming.findings import Finding
from dream_tui.dreaming.offline.failures import fixes
from dream_tui.dreaming.offline.judging import judge, relation
from dream_tui.dreaming.offline.statements import statements
from dream_tui.sessions.digest import Passage

__all__ = ["find", "judge", "relation"]


def find(passages: Sequence[Passage]) -> list[Finding]:
    """What lasts in one session's passages, in the order in which it was said."""
    said = list(statements(passages))
    return sorted([*said, *fixes(passages, said)], key=lambda finding: finding.passage.turn.key)
