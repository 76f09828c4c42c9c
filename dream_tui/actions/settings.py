"""Change settings, and have the hooks follow."""

from collections.abc import Mapping
from pathlib import Path

from dream_tui import settings
from dream_tui.actions.workspaces import open_memory
from dream_tui.delivery import holds
from dream_tui.delivery.prepared import prepare
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory.publish import layout
from dream_tui.workspace import Workspace


def configure(level: Workspace | None, values: Mapping[str, object]) -> None:
    """`level` is None for all workspaces, and a value of None unsets its key."""
    if values.keys() & {"layout", "memory_dir"}:
        _check_layout(level, values)
    for key, value in values.items():
        settings.change(level, key, value)
    settings_changed(level)


def settings_changed(workspace: Workspace | None) -> None:
    """Bring the hooks up to date. After a global change, each workspace's next hook has its memory prepared again."""
    from dream_tui.actions.schedule import hold_stop_hook

    holds.clear()
    hold_stop_hook(workspace)
    if workspace and (workspace.data / "repo").exists():
        prepare_again(workspace)


def prepare_again(workspace: Workspace) -> None:
    """Take in edits from outside, and write what the hooks read, whether or not HEAD has moved."""
    memory = open_memory(workspace)
    memory.adopt()
    if memory.repo.head():
        with memory.locked():
            memory.refreshed()
            prepare(memory)


def _check_layout(level: Workspace | None, values: Mapping[str, object]) -> None:
    """Once stored, a layout that cannot be used would fail every command on the memory."""
    own = {key: value for key, value in settings.stored(level).items() if key not in values}
    own |= {key: settings.checked(key, value) for key, value in values.items() if value is not None}
    wanted = settings.Settings(**(settings.stored(None) if level else {}) | own)
    try:
        layout.detect(level or Workspace(Path.home() / "any-project"), wanted, has_claude_sessions=False)
    except DreamError as error:
        raise UsageError(str(error)) from None
