"""The personal memory, as work on a project reads it."""

from dream_tui import settings
from dream_tui.errors import DreamError, explain
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.workspace import Workspace


def beside(project: Memory) -> Snapshot:
    """As last committed. It is empty where it cannot be read, which must not stop the project's work."""
    workspace = Workspace.personal()
    if project.workspace.is_personal or not workspace.has_memory:
        return Snapshot()
    try:
        return Memory(workspace, settings.DEFAULTS).snapshots.head()
    except (DreamError, OSError) as error:
        project.notify(f"Personal memory is left out. {explain(error)}")
        return Snapshot()
