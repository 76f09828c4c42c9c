"""Write accepted fixes to instruction files with the bridge's guards, and roll them back."""

from pathlib import Path

import msgspec

from dream_tui import storage
from dream_tui.delivery.bridge import agents_file
from dream_tui.delivery.bridge.block import Parts
from dream_tui.errors import DreamError
from dream_tui.memory.markdown.merge import merge
from dream_tui.memory.store import Memory
from dream_tui.workspace import Workspace

_MOST_STEPS = 20


class FileEdit(msgspec.Struct, frozen=True):
    path: str
    before: str
    after: str


class _Steps(msgspec.Struct):
    """One step for each time that fixes were accepted. They hold the files' text, so they stay on the machine."""

    steps: list[list[FileEdit]] = []


def file_of(workspace: Workspace) -> Path:
    return workspace.data / "instruction-edits.toml"


def write(memory: Memory, edits: list[FileEdit]) -> None:
    """No file is written unless all are still as they were seen."""
    with memory.locked():
        found = [_read(memory, edit) for edit in edits]
        for edit, parts in zip(edits, found, strict=True):
            if parts.text != edit.before:
                raise agents_file.changed_error(edit.path)
        # The way back is saved first, so that a crash cannot leave a fix without one.
        _save(memory.workspace, [*_load(memory.workspace), edits])
        for edit, parts in zip(edits, found, strict=True):
            agents_file.swap(Path(edit.path), parts, edit.after)


def roll_back(memory: Memory) -> list[FileEdit]:
    """Undo the last step, and keep what was written since. Gives what that changed, or nothing without a step."""
    if not _load(memory.workspace):
        return []
    with memory.locked():
        *earlier, last = _load(memory.workspace) or [[]]
        undone = []
        for edit, parts in [(edit, _read(memory, edit)) for edit in last]:
            text = (merge(edit.after.encode(), parts.text.encode(), edit.before.encode()) or b"").decode()
            agents_file.swap(Path(edit.path), parts, text)
            undone.append(FileEdit(edit.path, parts.text, text))
        _save(memory.workspace, earlier)
    return undone


def _read(memory: Memory, edit: FileEdit) -> Parts:
    path = Path(edit.path)
    agents_file.check_target(memory, path)
    parts = agents_file.read(path)
    if parts is None:
        raise DreamError(f"{path} is gone, so nothing was written.", "Put it back, or make an empty file there.")
    return parts


def _load(workspace: Workspace) -> list[list[FileEdit]]:
    return (storage.load_toml(file_of(workspace), _Steps) or _Steps()).steps


def _save(workspace: Workspace, steps: list[list[FileEdit]]) -> None:
    storage.save_toml(file_of(workspace), _Steps(steps[-_MOST_STEPS:]))
