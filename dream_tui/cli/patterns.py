"""patterns, and its remember, dismiss and undo."""

from collections.abc import Iterator
from typing import Any

import click

from dream_tui import clock
from dream_tui.actions import effects, patterns
from dream_tui.actions.access import Access
from dream_tui.actions.patterns import Recurring
from dream_tui.cli.common import answer, command, group, memory_of, read_new_sessions, warn
from dream_tui.cli.entries import report
from dream_tui.text import count, one_line
from dream_tui.workspace import Workspace

_pattern_argument = click.argument("pattern_id", metavar="ID")


@group
@click.option(
    "--all", "everything", is_flag=True, help="Also list weaker patterns, which may not be worth remembering."
)
def patterns_command(workspace: Workspace, everything: bool) -> None:
    """List what you keep saying, and what keeps failing."""
    read_new_sessions(workspace)
    access = memory_of(workspace)
    found = patterns.listed(access)
    answer([as_json(each) for each in found], _lines(access, found, everything))


@command(group=patterns_command)
@_pattern_argument
@click.option("--text", help="Remember it in these words.")
def remember(workspace: Workspace, pattern_id: str, text: str | None) -> None:
    """Put a pattern in memory."""
    access = memory_of(workspace)
    report("Remembered it as", patterns.remember(access, patterns.find(access, pattern_id).pattern, text))


@command(group=patterns_command)
@_pattern_argument
def dismiss(workspace: Workspace, pattern_id: str) -> None:
    """Keep dreams from proposing a pattern. It is still counted."""
    access = memory_of(workspace)
    report("Dismissed it as", patterns.dismiss(access, patterns.find(access, pattern_id).pattern))


@command(group=patterns_command)
@_pattern_argument
def undo(workspace: Workspace, pattern_id: str) -> None:
    """Undo remembering or dismissing a pattern."""
    access = memory_of(workspace)
    decision = patterns.last_decision(access, patterns.find(access, pattern_id).pattern)
    saved = patterns.undo(access, decision)
    done = f"Undid {decision.id[:8]}, in commit {saved.commit[:8]}." if saved.commit else "Nothing changed."
    answer({"undone": decision.id, "commit": saved.commit}, done)
    if saved.reminder:
        warn(saved.reminder)


def as_json(recurring: Recurring) -> dict[str, Any]:
    pattern = recurring.pattern
    return {
        "id": recurring.id,
        "kind": pattern.kind,
        "text": pattern.text,
        "sessions": pattern.sessions,
        "times": pattern.times,
        "first": clock.iso(pattern.first),
        "last": clock.iso(pattern.last),
        "worth_proposing": pattern.worth_proposing,
        "status": recurring.status,
        "entry": recurring.entry.id if recurring.entry else None,
        "personal": recurring.is_personal,
        "before": recurring.before._asdict(),
        "after": recurring.after._asdict(),
    }


def _lines(access: Access, found: list[Recurring], everything: bool) -> Iterator[str]:
    if not found:
        yield "Nothing has come up in three or more sessions yet."
        return
    shown = [each for each in found if everything or not each.is_weak]
    measured = {effect.recurring.id: effect for effect in effects.measured(access, shown)}
    for recurring in shown:
        pattern, effect = recurring.pattern, measured.get(recurring.id)
        yield f"{recurring.id}  {pattern.kind:<8} {one_line(recurring.text)}"
        how_often = f"In {count(pattern.sessions, 'session')}, last on {clock.day(pattern.last)}."
        yield f"{'':16} {how_often} {effects.standing(recurring, effect)}"
        if effect:
            yield f"{'':16} {effects.counts(effect)}"
    if weaker := len(found) - len(shown):
        yield f"\n`dream patterns --all` adds {count(weaker, 'weaker pattern')}, which may not be worth remembering."
    yield "\nDecide with `dream patterns remember|dismiss|undo ID`."
