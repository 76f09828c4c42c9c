"""context."""

from collections.abc import Iterator

import click

from dream_tui.actions import context
from dream_tui.actions.context import Context, Told
from dream_tui.actions.install import ALL_AGENTS
from dream_tui.cli.common import answer, command, memory_of, warn
from dream_tui.paths import with_tilde
from dream_tui.text import count, headline
from dream_tui.workspace import Workspace

_LEFT_OUT_SHOWN = 10


@command("context")
@click.argument("prompt", nargs=-1)
@click.option(
    "--agent",
    type=click.Choice(ALL_AGENTS, case_sensitive=False),
    required=True,
    help="The agent whose session to show.",
)
def context_command(workspace: Workspace, prompt: tuple[str, ...], agent: str) -> None:
    """Show what an agent's next session is told. With a PROMPT, also show what recall adds for it."""
    found = context.of_agent(memory_of(workspace), agent, " ".join(prompt) if prompt else None)
    if found.switched_off:
        warn(f"Using memory is switched off ({found.switched_off}), so hooks give nothing. See `dream switch`.")
    elif not found.agent.delivers:
        state = "not installed" if found.agent.state == "absent" else found.agent.state
        warn(f"Dream's hooks in {found.agent.title} are {state}, so it may get none of this. See `dream doctor`.")
    answer(_as_json(found), _lines(found))


def _as_json(found: Context) -> dict[str, object]:
    return {
        "agent": found.agent.agent,
        "installed": found.agent.delivers,
        "use_memory": not found.switched_off,
        **_told_as_json(found.start),
        "recall": _told_as_json(found.for_prompt) if found.for_prompt else None,
        "own_files": [each._asdict() for each in found.own_files],
        "on_demand": found.on_demand,
        "not_active": found.not_active,
    }


def _told_as_json(told: Told) -> dict[str, object]:
    return {"text": told.text, "tokens": told.tokens, "left_out": [each._asdict() for each in told.left_out]}


def _lines(found: Context) -> Iterator[str]:
    yield from _told("At the start of a session", found.agent.title, found.start)
    if found.on_demand:
        yield f"{count(found.on_demand, 'entry comes', 'entries come')} only with a matching prompt."
    if found.not_active:
        yield f"{count(found.not_active, 'entry is', 'entries are')} not active, and never sent."
    if found.own_files:
        yield f"\n{found.agent.title} loads these files by itself:"
        yield from (f"  {with_tilde(path)} (about {count(size, 'token')})" for path, size in found.own_files)
    if found.for_prompt:
        yield ""
        yield from _told("With that prompt", found.agent.title, found.for_prompt)


def _told(when: str, agent: str, told: Told) -> Iterator[str]:
    if told.text:
        yield f"{when}, dream gives {agent} about {count(told.tokens, 'token')}:\n\n{told.text}"
    else:
        yield f"{when}, dream gives {agent} nothing."
    for why, texts in told.by_reason().items():
        yield f"Left out, because {why}:"
        yield from (f"  {headline(text, 76)}" for text in texts[:_LEFT_OUT_SHOWN])
        if len(texts) > _LEFT_OUT_SHOWN:
            yield f"  and {len(texts) - _LEFT_OUT_SHOWN:,} more, which --json lists."
