"""report."""

import re
from collections.abc import Iterator
from typing import Any

import click

from dream_tui import paths
from dream_tui.actions import effects, report, workspaces
from dream_tui.actions.effects import Effect
from dream_tui.actions.report import Report, Spending
from dream_tui.cli.common import answer, command, memory_of, read_new_sessions, warn
from dream_tui.cli.patterns import as_json
from dream_tui.errors import DreamError, explain
from dream_tui.text import count, one_line
from dream_tui.workspace import Workspace

_UNREMEMBERED_SHOWN = 10
_MARKUP = re.compile(r"(`[^`]*`)|([<\[])")


@command("report")
@click.option("--all", "everywhere", is_flag=True, help="Report on every workspace.")
def report_command(workspace: Workspace, everywhere: bool) -> None:
    """Show whether memory helps, and what it costs, as Markdown."""
    read_new_sessions(workspace)
    if everywhere:
        reports = list(_of_all(workspace))
        answer(list(map(_as_json, reports)), (line for each in reports for line in _markdown(each)))
    else:
        only = report.of(memory_of(workspace))
        answer(_as_json(only), _markdown(only))


def _of_all(current: Workspace) -> Iterator[Report]:
    for overview in workspaces.listed(current):
        if overview.in_use:
            try:
                yield report.of(memory_of(overview.workspace))
            except (DreamError, OSError) as error:
                warn(f"{overview.workspace.name}: {explain(error)}")


def effect_as_json(effect: Effect) -> dict[str, Any]:
    return as_json(effect.recurring) | {
        "written": effect.text,
        "file": effect.file or None,
        "before": effect.before._asdict(),
        "after": effect.after._asdict(),
        "delivered": effect.delivered,
        "too_early": effect.too_early,
        "others": effect.others._asdict() if effect.others else None,
        "still_recurs": effect.still_recurs,
        "next_step": effect.next_step,
    }


def _as_json(found: Report) -> dict[str, Any]:
    return {
        "workspace": str(found.workspace.path),
        "entries": [effect_as_json(effect) for effect in found.effects],
        "without_entry": [as_json(recurring) for recurring in found.unremembered],
        "dreams": found.spending._asdict(),
        "tokens_per_session": found.tokens,
    }


def _markdown(found: Report) -> Iterator[str]:
    yield f"# {_as_text(paths.with_tilde(found.workspace.path))}"
    to_act_on = [effect for effect in found.effects if effect.next_step]
    yield from _section("Needs a next step", to_act_on)
    yield from _section("Before and since", [effect for effect in found.effects if not effect.next_step])
    if not found.effects:
        yield "\nNo entry has a pattern yet, so there is nothing to compare."
    yield from _unremembered(found)
    yield "\n## Cost\n"
    yield f"- {_spent(found.spending)}"
    by_agent = ", ".join(f"{agent} {tokens:,}" for agent, tokens in found.tokens.items())
    yield f"- Tokens that memory adds to the start of a session, estimated: {by_agent}.\n"


def _section(title: str, listed: list[Effect]) -> Iterator[str]:
    if listed:
        yield f"\n## {title}\n"
    for effect in listed:
        source = effect.entry.id if effect.entry else effect.file
        yield f"- {_as_text(effect.text.lstrip('-*+• '))} ({source})"
        yield from (f"  - {sentence}" for sentence in effects.sentences(effect))


def _unremembered(found: Report) -> Iterator[str]:
    if found.unremembered:
        yield "\n## Recurring, and not in memory\n"
    for recurring in found.unremembered[:_UNREMEMBERED_SHOWN]:
        yield f"- {_as_text(recurring.pattern.text)} ({count(recurring.pattern.sessions, 'session')})"
    if len(found.unremembered) > _UNREMEMBERED_SHOWN:
        yield f"\n`dream patterns` lists {len(found.unremembered) - _UNREMEMBERED_SHOWN} more."


def _spent(spending: Spending) -> str:
    dreams = count(spending.dreams, "dream")
    if not spending.calls:
        return f"{dreams}, with no call to a model: $0.00."
    tokens = f"{spending.input_tokens:,} tokens in and {spending.output_tokens:,} out"
    unpriced = f" That leaves out {count(spending.unpriced, 'dream')} with no price." if spending.unpriced else ""
    return f"{dreams}, with {count(spending.calls, 'call')}, {tokens}: ${spending.cost:,.2f}.{unpriced}"


def _as_text(text: str) -> str:
    """Outside code, a Markdown viewer would take these for HTML, a link or an image."""
    return _MARKUP.sub(lambda found: found[1] or f"\\{found[2]}", one_line(text))
