"""tidy."""

from collections.abc import Iterator

import click

from dream_tui.actions import instruction_files
from dream_tui.actions.access import Access
from dream_tui.actions.instruction_files import Finding, Report
from dream_tui.cli.common import answer, checked_options, command, confirm, interactive, memory_of, say
from dream_tui.errors import UsageError
from dream_tui.text import count
from dream_tui.workspace import Workspace

_COMMAND = "dream tidy --instructions"


@command("tidy")
@click.option("--instructions", is_flag=True, help="Check CLAUDE.md, AGENTS.md and the like.")
@click.option("--accept", "accepted", metavar="ID", multiple=True, help="Write this fix. Repeat the flag for more.")
@click.option("--ask", is_flag=True, help="Show each fix, and ask whether to write it.")
@click.option("--rollback", is_flag=True, help="Undo the fixes that were written last.")
@click.option("--model", help="Use this model for the report. `offline` means no model.")
@click.option("--api-base", metavar="URL", help="The model's endpoint.")
def tidy_command(
    workspace: Workspace, instructions: bool, accepted: tuple[str, ...], ask: bool, rollback: bool, **model: str | None
) -> None:
    """Report what is stale in instruction files. It writes only the fixes that you accept."""
    if not instructions:
        raise UsageError("Give --instructions to check the instruction files.", "Memory is tidied by `dream run`.")
    if bool(accepted) + ask + rollback > 1:
        raise UsageError("Give only one of --accept, --ask and --rollback.")
    if ask and not interactive():
        raise UsageError("--ask needs a terminal.", "Name the fixes with --accept.")
    access = memory_of(workspace)
    if rollback:
        diff = instruction_files.roll_back(access)
        lines = "There is no fix to roll back." if diff is None else [diff, "Rolled back."]
        answer({"changed": bool(diff), "diff": diff or ""}, lines)
    elif accepted:
        _write(access, list(accepted))
    else:
        report = instruction_files.report(access, **checked_options(**model))
        if ask:
            _write(access, [finding.id for finding in report.findings if _is_wanted(finding)])
        else:
            answer(report, _lines(report, workspace))


def _is_wanted(finding: Finding) -> bool:
    say("\n".join(_finding_lines(finding)))
    return bool(finding.diff) and confirm("Write this fix?", False)


def _write(access: Access, ids: list[str]) -> None:
    diff = instruction_files.accept(access, ids) if ids else ""
    done = [diff, f"Wrote {count(len(ids), 'fix', 'fixes')}. To undo that, run `{_COMMAND} --rollback`."]
    answer({"changed": bool(ids), "ids": ids, "diff": diff}, done if ids else "Nothing was written.")


def _lines(report: Report, workspace: Workspace) -> Iterator[str]:
    if not report.files:
        yield f"{workspace.path} has no instruction file, such as CLAUDE.md or AGENTS.md."
        return
    for size in report.files:
        readers = f"in every session of {', '.join(size.loaded_by)}" if size.loaded_by else "but no agent loads it"
        yield f"{size.file}: {count(size.lines, 'line')}, about {count(size.tokens, 'token')}, {readers}."
    for finding in report.findings:
        yield from _finding_lines(finding)
    fixes = sum(bool(finding.diff) for finding in report.findings)
    if not report.findings:
        yield "Found no problems."
        return
    yield f"\nFound {count(len(report.findings), 'problem')}, {fixes} with a fix. Nothing was changed."
    if fixes:
        yield f"`{_COMMAND} --accept ID` writes one, and `--ask` goes through them."


def _finding_lines(finding: Finding) -> Iterator[str]:
    yield f"\n{finding.id}  {finding.file}:{finding.line}  {finding.kind.replace('_', ' ')}: {finding.why}"
    yield from (f"    {row}".rstrip() for row in finding.diff.splitlines())
