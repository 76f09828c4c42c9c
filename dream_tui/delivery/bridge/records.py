"""What the bridge remembers: the last apply in the memory repository, and beside it what a rollback needs."""

from pathlib import Path

import msgspec

from dream_tui import storage
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory
from dream_tui.workspace import Workspace

RECORD = ".dream/bridge.toml"
_MOST_STEPS = 50


class Choice(msgspec.Struct, frozen=True, omit_defaults=True):
    picks: tuple[str, ...] = ()
    """Entry ids. With none, the block holds the best entries."""
    limit: int = 0
    """Zero stands for the setting `bridge_limit`."""


class Applied(msgspec.Struct, frozen=True, omit_defaults=True):
    """This is committed, so it holds no entry's text."""

    checksum: str = ""
    time: str = ""
    entries: tuple[str, ...] = ()
    choice: Choice = Choice()


class RollbackStep(msgspec.Struct, frozen=True, omit_defaults=True):
    """One apply, as its rollback sees it."""

    checksum: str
    replaced_block: str = ""
    replaced_record: Applied = Applied()
    created_file: bool = False
    added_line_ends: int = 0
    last_line: str = ""
    """A hash of the line that ended the file before the block came."""


class Shown(msgspec.Struct, frozen=True, omit_defaults=True):
    """A preview that another process may apply."""

    file: str
    """A hash of the file as the preview found it."""
    choice: Choice = Choice()
    path: str = ""


class LocalState(msgspec.Struct, omit_defaults=True):
    """This stays on the machine, since a step holds the text of an earlier block."""

    steps: list[RollbackStep] = []
    shown: Shown | None = None
    path: str = ""
    """The file of the last apply."""

    @classmethod
    def load(cls, workspace: Workspace) -> "LocalState":
        return storage.load_toml(_local_file(workspace), cls) or cls()

    def save(self, workspace: Workspace) -> None:
        del self.steps[1:-_MOST_STEPS]  # The first one knows how to take the block out.
        if self != self.load(workspace):
            workspace.register()
            storage.save_toml(_local_file(workspace), self)


def applied(memory: Memory, snapshot: Snapshot) -> Applied:
    blob = snapshot.tree.get(RECORD)
    if not blob:
        return Applied()
    content = memory.repo.blobs([blob])[blob]
    return storage.decode_toml(memory.repo.path / RECORD, content, Applied)


def encoded(record: Applied) -> bytes | None:
    """None, which deletes the file, where there is no block."""
    if not record.checksum:
        return None
    return msgspec.toml.encode({"format": storage.TOML_FORMAT} | msgspec.to_builtins(record))


def drop_earlier_blocks(workspace: Workspace) -> None:
    """For a purge: no copy of an earlier block stays, and a rollback then takes the block out."""
    local = LocalState.load(workspace)
    if not local.steps:
        return
    first, last = local.steps[0], local.steps[-1]
    only = msgspec.structs.replace(first, checksum=last.checksum, replaced_block="", replaced_record=Applied())
    local.steps = [only]
    local.save(workspace)


def _local_file(workspace: Workspace) -> Path:
    return workspace.data / "bridge.toml"
