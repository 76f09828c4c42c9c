"""bridge, mcp and doctor."""

import os
from collections.abc import Iterator

import click

from dream_tui.cli.common import answer, command, confirm, current_workspace, open_memory, say, warn, workspace_option
from dream_tui.errors import UsageError
from dream_tui.text import count
from dream_tui.workspace import Workspace

_SIGNS = {"ok": "ok  ", "warning": "warn", "error": "FAIL"}


@command("bridge")
@click.option("--apply", is_flag=True, help="Write the block.")
@click.option("--rollback", is_flag=True, help="Undo the last apply.")
@click.option("--pick", "picks", metavar="ID", multiple=True, help="Hold only these entries. Repeat it for each.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Hold the best N entries.")
@click.option("--best", is_flag=True, help="Drop earlier picks and limits, and hold the best entries.")
def bridge_command(
    workspace: Workspace, apply: bool, rollback: bool, picks: tuple[str, ...], limit: int | None, best: bool
) -> None:
    """Keep entries in a block of AGENTS.md. Without a flag, a preview."""
    from dream_tui.delivery.bridge import bridge

    choice = bridge.Choice(picks, limit or 0) if picks or limit or best else None
    if rollback and (apply or choice):
        raise UsageError("--rollback takes no other flag. Give it alone.")
    if picks and (limit or best):
        raise UsageError("--pick names the entries itself. Leave out --limit and --best.")
    memory = open_memory(workspace)
    memory.refreshed()
    if rollback:
        diff = bridge.rollback(memory)
        lines = "AGENTS.md has no block, so there is nothing to roll back." if diff is None else [diff, "Rolled back."]
        answer({"changed": diff is not None, "diff": diff or ""}, lines)
        return
    plan = bridge.as_shown(memory, choice) if apply else bridge.preview(memory, choice)
    if plan.diff:
        say(plan.diff)
    for warning in plan.warnings:
        warn(warning)
    holds = count(len(plan.entries), "entry", "entries")
    outcome = f"{plan.path} is up to date, with {holds}." if plan.entries else "There is no active entry to bridge."
    if not apply:
        bridge.remember_shown(memory, plan)
        flagged = "The block is out of date. " if plan.summary["out_of_date"] else ""
        step = plan.obstacle or f"{flagged}`dream bridge --apply` writes this to {plan.path}."
        answer(plan.summary, step if plan.changes else outcome)
    elif plan.changes and not plan.obstacle and not confirm(f"Write this to {plan.path}?", True):
        raise click.Abort
    else:
        commit = bridge.apply(memory, plan)
        done = f"Wrote {holds} to {plan.path}. `dream bridge --rollback` undoes it."
        answer(plan.summary | {"commit": commit}, done if plan.changes else outcome)


@click.command("mcp")
@workspace_option
@click.pass_context
def mcp_command(context: click.Context) -> None:
    """Serve this workspace's memory to an agent, over MCP on stdin and stdout."""
    from dream_tui.mcp.server import build

    if folder := os.environ.get("CLAUDE_PROJECT_DIR"):
        context.meta.setdefault("dream.workspace", folder)
    build(current_workspace()).run("stdio")


@command("doctor")
def doctor_command(workspace: Workspace) -> int:
    """Check everything that dream depends on, and name each mend. Writes nothing."""
    from dream_tui.actions import doctor

    checks = doctor.examine(workspace)

    def lines() -> Iterator[str]:
        for check in checks:
            yield f"{_SIGNS[check.status]}  {check.name:<10}  {check.detail}"
            if check.mend:
                yield f"{'':18}{check.mend}"

    answer([check._asdict() for check in checks], lines())
    return 0 if doctor.healthy(checks) else 1
