"""doctor."""

from collections.abc import Iterator

import click

from dream_tui.actions import doctor
from dream_tui.actions.doctor.checks import Check
from dream_tui.cli.common import answer, command
from dream_tui.workspace import Workspace

_SIGNS = {"ok": "ok  ", "warning": "warn", "error": "FAIL"}


@command("doctor")
@click.option("--test-model", is_flag=True, help="Also test the model, with a dream about a made-up session.")
def doctor_command(workspace: Workspace, test_model: bool) -> int:
    """Check the setup, and say how to fix each problem. It writes nothing."""
    checks = doctor.examine(workspace, test_model=test_model)
    answer([check.as_json() for check in checks], _lines(checks))
    return 0 if doctor.healthy(checks) else 1


def _lines(checks: list[Check]) -> Iterator[str]:
    for check in checks:
        yield f"{_SIGNS[check.status]}  {check.title:<10}  {check.detail}"
        if check.fix:
            yield f"{'':18}{check.fix}"
