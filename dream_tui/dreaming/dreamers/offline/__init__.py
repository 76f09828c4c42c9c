"""The rule-based dreamer. It needs no network, and its cues are the files in `languages/`."""

from collections.abc import Sequence
from itertools import groupby

from dream_tui.dreaming.dreamers.findings import Finding
from dream_tui.dreaming.dreamers.offline.failures import fixes
from dream_tui.dreaming.dreamers.offline.plain import possible_reversals
from dream_tui.dreaming.dreamers.offline.statements import statements
from dream_tui.dreaming.dreamers.offline.verdicts import judge, overturns
from dream_tui.sessions.digest import Excerpt

__all__ = ["find", "judge", "overturns", "possible_reversals"]


def find(excerpts: Sequence[Excerpt]) -> list[Finding]:
    """What lasts though it was said only once, in the order in which it was said."""
    found: list[Finding] = []
    for _, group in groupby(excerpts, lambda excerpt: excerpt.session.id):
        session = list(group)
        said = list(statements(session))
        found += sorted([*said, *fixes(session, said)], key=lambda finding: finding.excerpt.turn.key)
    return found
