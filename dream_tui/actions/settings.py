"""Change settings, and have the hooks follow."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dream_tui import masking, settings
from dream_tui.actions.access import Access
from dream_tui.actions.preparing import prepare
from dream_tui.delivery import holds
from dream_tui.errors import DreamError, UsageError
from dream_tui.memory.publish import layout
from dream_tui.workspace import Workspace

GROUPS = {
    "Common": ("model", "review", "schedule", "budget", "guidance", "use_memory", "contribute", "theme"),
    "The model": ("api_base", "token_budget", "model_prices", "context_tokens", "timeout", "concurrency"),
    "Automatic dreams": ("daily_budget", "daily_token_budget", "daily_hours", "daily_sessions"),
    "Dreams after each task": tuple(key for key in settings.MEANINGS if key.startswith("task_")),
    "Memory files and sharing": ("layout", "memory_dir", "bridge_limit", "remote", "trusted_authors"),
    "Privacy": ("mask", "mask_patterns", "excluded", "hidden"),
    "Where sessions are found": (*(key for key in settings.MEANINGS if key.endswith("_roots")), "path_map"),
}
"""In the order in which they are listed."""
GROUP_OF = {key: group for group, keys in GROUPS.items() for key in keys}


class Setting(NamedTuple):
    key: str
    value: Any
    shown: str
    """The value as it would be typed, masked."""
    set_in: Literal["workspace", "global", "default"]


def listed(level: Workspace | None) -> list[Setting]:
    """Every setting as it applies in the workspace, or with None in all."""
    chosen = settings.load(level)
    mask = masking.masker(chosen)
    in_workspace = settings.stored(level) if level else {}
    for_all = settings.stored(None)
    found = []
    for key in GROUP_OF:
        value = getattr(chosen, key)
        setting = Setting(key, value, mask(settings.as_text(value)), "default")
        if key in in_workspace:
            setting = setting._replace(set_in="workspace")
        elif key in for_all:
            setting = setting._replace(set_in="global")
        found.append(setting)
    return found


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

    if not (workspace and workspace.is_personal):
        holds.clear()
        hold_stop_hook(workspace)
    if workspace and workspace.has_memory:
        prepare_again(workspace)


def prepare_again(workspace: Workspace) -> None:
    """Take in edits from outside, and write what the hooks read, whether or not HEAD has moved."""
    memory = Access(workspace).for_writing
    memory.adopt()
    if memory.repo.head():
        with memory.locked():
            memory.refreshed()
            prepare(memory)


def _check_layout(level: Workspace | None, values: Mapping[str, object]) -> None:
    """Once stored, a layout that cannot be used would fail every command on the memory."""
    own = {key: value for key, value in settings.stored(level).items() if key not in values}
    own |= {key: settings.checked(key, value) for key, value in values.items() if value is not None}
    inherited = settings.stored(None) if level else {}
    wanted = settings.Settings(**(inherited | own))
    try:
        layout.detect(level or Workspace(Path.home() / "any-project"), wanted, has_claude_sessions=False)
    except DreamError as error:
        raise UsageError(error.cause, error.fix) from None
