"""patterns."""

from collections.abc import Iterator
from typing import Any

from dream_tui import clock
from dream_tui.actions import patterns
from dream_tui.actions.patterns import Recurring
from dream_tui.cli.common import answer, command, memory_of, read_new_sessions
from dream_tui.text import count
from dream_tui.workspace import Workspace


@command("patterns")
def patterns_command(workspace: Workspace) -> None:
    """List what you keep saying, what keeps failing, and the steps that you keep asking for."""
    read_new_sessions(workspace)
    found = patterns.listed(memory_of(workspace))
    answer([as_json(each) for each in found], _lines(found))


def as_json(recurring: Recurring) -> dict[str, Any]:
    pattern = recurring.pattern
    return {
        "kind": pattern.kind,
        "text": pattern.text,
        "sessions": pattern.sessions,
        "times": pattern.times,
        "first": clock.iso(pattern.first),
        "last": clock.iso(pattern.last),
        "entry": recurring.entry.id if recurring.entry else None,
        "personal": recurring.is_personal,
        "before": recurring.before._asdict(),
        "after": recurring.after._asdict(),
    }


def _lines(found: list[Recurring]) -> Iterator[str]:
    if not found:
        yield "Nothing has come up in three or more sessions yet."
    for recurring in found:
        pattern = recurring.pattern
        yield f"{pattern.kind:<8} {pattern.text}"
        how_often = f"In {count(pattern.sessions, 'session')}, last on {clock.day(pattern.last)}."
        yield f"{'':8} {how_often} {_standing(recurring)}"


def _standing(recurring: Recurring) -> str:
    entry, after = recurring.entry, recurring.after
    if entry and recurring.remembered is not None:
        memory = "personal memory" if recurring.is_personal else "memory"
        return f"In {memory} as {entry.id}, and came up in {after.sessions} of {count(after.of, 'session')} since."
    if recurring.instruction:
        return "Written down in an instruction file, and still recurring."
    if recurring.dismissed:
        return "You dismissed it."
    return f"Needs review as {entry.id}." if entry and entry.status == "pending" else "Not in memory."
