"""The doctor's findings."""

from dream_tui.actions import doctor
from dream_tui.mcp.toolbox import Answer, Toolbox


def register(toolbox: Toolbox) -> None:
    @toolbox.tool("reads")
    def dream_health() -> Answer:
        """Check that sessions can be read, and that memory is stored, published and dreamed.
        Each finding names its mend, for the user to carry out."""
        checks = doctor.examine(toolbox.workspace)
        return {"healthy": doctor.healthy(checks), "checks": [check._asdict() for check in checks]}
