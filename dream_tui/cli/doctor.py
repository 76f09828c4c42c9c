"""doctor."""

from collections.abc import Iterator

import click

from dream_tui.actions import doctor
from dream_tui.actions.doctor.checks import Check
from dream_tui.cli.common import answer, command
from dream_tui.workspace import Workspace

_SIGNS = {"ok": "ok  ", "warning": "warn", "error": "FAIL"}


@command("doctor")
@click.option("--test-model", is_flag=True, help="Also dream about a made-up session, which calls the model.")
def doctor_command(workspace: Workspace, test_model: bool) -> int:
    """Check everything that dream depends on, and name each mend. Writes nothing."""
    checks = doctor.examine(workspace, test_model=test_model)
    answer([check._asdict() for check in checks], _lines(checks))
    return 0 if doctor.healthy(checks) else 1


def _lines(checks: list[Check]) -> Iterator[str]:
    for check in checks:
        yield f"{_SIGNS[check.status]}  {check.name:<10}  {check.detail}"
        if check.mend:
            yield f"{'':18}{check.mend}"
