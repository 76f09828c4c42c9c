"""Personal memory and a project's never share a remote."""

import os

from dream_tui import settings
from dream_tui.errors import DreamError
from dream_tui.memory.snapshot import PERSONAL_MARK, Snapshot
from dream_tui.workspace import Workspace

_OWN_REMOTE = "Give it an empty, private repository with `dream config set remote URL --personal`."


def check_address(workspace: Workspace) -> None:
    """An empty remote does not show whose it is, but the settings do."""
    if not workspace.is_personal:
        return
    own = _remote_of(workspace)
    if not own:
        raise DreamError("Personal memory has no remote.", _OWN_REMOTE)
    for project in (*Workspace.stored(), None):
        if _remote_of(project) == own:
            whose = f"the remote of {project.name}" if project else "the projects' global remote"
            raise DreamError(f"That is {whose}, and personal memory never goes there.", _OWN_REMOTE)


def mismatch(workspace: Workspace, theirs: Snapshot) -> DreamError | None:
    if (PERSONAL_MARK in theirs.tree) == workspace.is_personal:
        return None
    if workspace.is_personal:
        return DreamError("The remote contains a project's memory, and personal memory never goes there.", _OWN_REMOTE)
    return DreamError("The remote contains a personal memory.", "Set `remote` to this project's own repository.")


def _remote_of(level: Workspace | None) -> str:
    """Equal for the usual spellings of one repository."""
    try:
        address = settings.load(level).remote.removeprefix("file://")
    except (DreamError, OSError):
        return ""  # A project whose settings cannot be read does not sync.
    if address and ":" not in address.partition("/")[0]:
        return os.path.realpath(os.path.join(level.path if level else "", os.path.expanduser(address)))
    return address.rstrip("/").removesuffix(".git")
