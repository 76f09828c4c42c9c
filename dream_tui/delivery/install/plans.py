"""Work out every change to an agent's files before making any."""

import os
import re
import shlex
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dream_tui import storage
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.parts import LAUNCHER, SIGNATURE, Empties, InstallPart, NameTaken
from dream_tui.delivery.install.receipts import Receipt
from dream_tui.errors import DreamError

_BOM = "\ufeff"
_TOOL_HOOK = re.compile(rf"/{LAUNCHER}'? (before|after) ")
_EXISTED = "existed"
"""Among a file's empties: the file itself was there, with nothing in it."""


@dataclass
class FileChange:
    """`before` and `after` are the file's text, or None for no file."""

    file: Path
    before: str | None
    after: str | None
    summary: list[str] = field(default_factory=list)
    """What comes or goes. A diff would also show the lines around it, which may hold keys."""

    @property
    def action(self) -> str:
        if self.before is None:
            return "create"
        if self.after is None:
            return "delete"
        return "edit"

    def add(self, part: InstallPart, empties: Empties) -> None:
        edited = part.add(self._text, empties)
        if self.after is not None and not self._text:
            empties[_EXISTED] = ""
        self._take(edited, f"+ {part.summary}", empties)

    def remove(self, part: InstallPart, empties: Empties) -> None:
        self._take(part.remove(self._text, empties), f"- {part.summary}", empties)

    @property
    def _text(self) -> str:
        return (self.after or "").removeprefix(_BOM)

    def _take(self, edited: str, summary: str, empties: Empties) -> None:
        if edited == self._text:
            return
        self.summary.append(summary)
        stays_when_empty = _EXISTED in empties or self.file.is_symlink()
        if not edited and not stays_when_empty:
            self.after = None
        elif self.after and self.after.startswith(_BOM):
            self.after = _BOM + edited
        else:
            self.after = edited


@dataclass
class InstallPlan:
    receipt: Receipt
    changes: list[FileChange]
    notes: list[str]

    def apply(self) -> None:
        for change in self.changes:
            if change.after is None:
                change.file.unlink()
                continue
            self.receipt.folders += [str(folder) for folder in change.file.parents if not folder.exists()]
            mode = 0o700 if change.file.name == LAUNCHER else 0o600
            storage.write_atomically(change.file, change.after.encode(), mode=mode)


def to_install(receipt: Receipt) -> InstallPlan:
    return _plan(receipt, _parts(receipt), FileChange.add)


def to_uninstall(receipt: Receipt) -> InstallPlan:
    return _plan(receipt, reversed(_parts(receipt)), FileChange.remove)


def add_only_tool_hooks(changes: list[FileChange]) -> bool:
    """Whether they renew an install that is whole, and only from before there were hooks for tool calls."""
    launcher = next((change.before for change in changes if change.file.name == LAUNCHER), None)
    if not launcher or "if_cued" in launcher or f"python={shlex.quote(sys.executable)}\n" not in launcher:
        return False
    if any(change.action == "create" for change in changes):
        return False
    in_settings = [line for change in changes if SIGNATURE not in (change.before or "") for line in change.summary]
    return all(_TOOL_HOOK.search(line) for line in in_settings)


def remove_empty_folders(receipt: Receipt) -> None:
    for folder in sorted(receipt.folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def _parts(receipt: Receipt) -> list[InstallPart]:
    return AGENTS[receipt.agent].parts(Path(receipt.home))


def _plan(
    receipt: Receipt, parts: Iterable[InstallPart], edit: Callable[[FileChange, InstallPart, Empties], None]
) -> InstallPlan:
    by_file: dict[Path, FileChange] = {}
    notes = []
    for part in parts:
        if part.file not in by_file:
            text = _read(part.file)
            by_file[part.file] = FileChange(part.file, before=text, after=text)
        empties = receipt.empties.setdefault(str(part.file), {})
        try:
            edit(by_file[part.file], part, empties)
        except NameTaken as taken:
            notes.append(str(taken))
        except (ValueError, RecursionError) as error:
            raise _refusal(f"{part.file} cannot be parsed: {error}.", "Correct it.") from None
    changes = [change for change in by_file.values() if change.before != change.after]
    _check_writable(changes)
    return InstallPlan(receipt, changes, notes)


def _check_writable(changes: list[FileChange]) -> None:
    for change in changes:
        if change.before is not None and not os.access(change.file, os.W_OK):
            raise _refusal(f"{change.file} is read-only.", "Make it writable.")


def _read(file: Path) -> str | None:
    content = storage.read_if_present(file)
    if content is None:
        return None
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise _refusal(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from None


def _refusal(cause: str, fix: str) -> DreamError:
    return DreamError(cause, f"{fix} Nothing was changed.")
