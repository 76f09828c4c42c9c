"""The doctor's findings."""

from dream_tui.actions import doctor
from dream_tui.mcp.toolbox import Answer, Toolbox


def register(toolbox: Toolbox) -> None:
    @toolbox.tool("reads")
    def dream_health() -> Answer:
        """Check that sessions can be read, that memory is saved and reaches agents, and that dreams run.
        Each problem comes with a fix, under the key `mend`, for the user to apply."""
        checks = doctor.examine(toolbox.workspace)
        return {"healthy": doctor.healthy(checks), "checks": [check.as_json() for check in checks]}
