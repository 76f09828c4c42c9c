"""Work out every change to an agent's files before making any."""

import os
import shlex
import sys
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dream_tui import agent_settings, paths, storage
from dream_tui.delivery.install import launcher, servers
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.parts import (
    LAUNCHER,
    SIGNATURE,
    SLASH_COMMAND,
    Empties,
    InstallPart,
    NameTaken,
    OwnFile,
)
from dream_tui.delivery.install.receipts import Receipt
from dream_tui.errors import DreamError, as_dream_error

_BOM = "\ufeff"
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
    parts: list[InstallPart] = field(default_factory=list)
    """Those that come or go."""
    obstacle: str = ""
    """Why the user has to make this change, as the rest of a sentence about the file."""

    @property
    def is_own_file(self) -> bool:
        return isinstance(self.parts[0], OwnFile)

    @property
    def is_optional(self) -> bool:
        """Whether memory is delivered without it."""
        return all(part.summary in (SLASH_COMMAND, servers.SUMMARY) for part in self.parts)

    @property
    def differing(self) -> tuple[str, str]:
        """Both texts without the lines that both start and end with. Claude Code's state can have megabytes."""
        old, new = (deque((text or "").splitlines(keepends=True)) for text in (self.before, self.after))
        for end in (0, -1):
            while old and new and old[end] == new[end]:
                del old[end], new[end]
        return "".join(old), "".join(new)

    @property
    def addition(self) -> str:
        """What comes, as a file with nothing of the user's in it."""
        if self.is_own_file:
            return self._text
        text = ""
        for part in self.parts:
            text = part.add(text, {})
        return text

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
        self._take(edited, "+", part, empties)

    def remove(self, part: InstallPart, empties: Empties) -> None:
        self._take(part.remove(self._text, empties), "-", part, empties)

    @property
    def _text(self) -> str:
        return (self.after or "").removeprefix(_BOM)

    def _take(self, edited: str, sign: str, part: InstallPart, empties: Empties) -> None:
        if edited == self._text:
            return
        self.summary.append(f"{sign} {part.summary}")
        self.parts.append(part)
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
    needed: list[FileChange] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    problem: DreamError | None = None
    """A file that cannot be read, or a write that failed. Then nothing of this agent's is changed."""

    @property
    def changes(self) -> list[FileChange]:
        return [] if self.problem else [change for change in self.needed if not change.obstacle]

    @property
    def by_hand(self) -> list[FileChange]:
        return [change for change in self.needed if change.obstacle]

    def apply(self) -> None:
        """Make all of the changes, or none."""
        made: list[FileChange] = []
        try:
            for change in self.changes:
                self._write(change.file, change.after)
                made.append(change)
        except OSError as error:
            self.problem = as_dream_error(error)
            for change in reversed(made):
                with suppress(OSError):
                    self._write(change.file, change.before)
            remove_empty_folders(self.receipt)

    def _write(self, file: Path, text: str | None) -> None:
        if text is None:
            file.unlink()
            return
        self.receipt.folders += [str(folder) for folder in file.parents if not folder.exists()]
        storage.write_atomically(file, text.encode(), mode=0o700 if file.name == LAUNCHER else 0o600)


def to_install(receipt: Receipt) -> InstallPlan:
    plan = _plan(receipt, _parts(receipt), FileChange.add)
    if missing := next((change for change in plan.by_hand if _is_named_by_others(change)), None):
        _hold_back(plan.changes, f"waits for {paths.with_tilde(missing.file)}")
    return plan


def to_uninstall(receipt: Receipt) -> InstallPlan:
    plan = _plan(receipt, reversed(_parts(receipt)), FileChange.remove)
    if staying := next((change for change in plan.by_hand if not change.is_own_file), None):
        _hold_back(filter(_is_named_by_others, plan.changes), f"is still needed by {paths.with_tilde(staying.file)}")
    return plan


def ignored_hooks(receipt: Receipt) -> str:
    """A warning, if the agent would not run its hooks."""
    agent = AGENTS[receipt.agent]
    file = Path(receipt.home, agent.plain_json)
    if not agent.plain_json or not agent_settings.has_comments(_read(file) or ""):
        return ""
    return f"{agent.title} runs no hooks from {paths.with_tilde(file)} while it has comments. Remove them."


def add_only_tool_hooks(changes: list[FileChange]) -> bool:
    """Whether they renew an install that is whole, and only from before there were hooks for tool calls."""
    if not any(map(_is_launcher_without_tool_hooks, changes)) or any(change.action == "create" for change in changes):
        return False
    in_settings = [line for change in changes if SIGNATURE not in (change.before or "") for line in change.summary]
    return all(launcher.step_of(line) in ("before", "after") for line in in_settings)


def _is_launcher_without_tool_hooks(change: FileChange) -> bool:
    script = (change.before or "") if change.file.name == LAUNCHER else ""
    return f"python={shlex.quote(sys.executable)}\n" in script and "if_cued" not in script


def remove_empty_folders(receipt: Receipt) -> None:
    for folder in sorted(receipt.folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def _parts(receipt: Receipt) -> list[InstallPart]:
    return AGENTS[receipt.agent].parts(Path(receipt.home))


def _plan(
    receipt: Receipt, parts: Iterable[InstallPart], edit: Callable[[FileChange, InstallPart, Empties], None]
) -> InstallPlan:
    plan = InstallPlan(receipt)
    by_file: dict[Path, FileChange] = {}
    for part in parts:
        try:
            if part.file not in by_file:
                text = _read(part.file)
                by_file[part.file] = FileChange(part.file, before=text, after=text)
            edit(by_file[part.file], part, receipt.empties.setdefault(str(part.file), {}))
        except NameTaken as taken:
            plan.notes.append(str(taken))
        except (ValueError, RecursionError) as error:
            return InstallPlan(receipt, problem=DreamError(f"{part.file} cannot be parsed: {error}.", "Correct it."))
        except (DreamError, OSError) as error:
            return InstallPlan(receipt, problem=as_dream_error(error))
    plan.needed = [change for change in by_file.values() if change.before != change.after]
    for change in plan.needed:
        change.obstacle = obstacle_to_writing(change.file)
    return plan


def _is_named_by_others(change: FileChange) -> bool:
    return change.is_own_file and not change.is_optional


def _hold_back(changes: Iterable[FileChange], obstacle: str) -> None:
    """So that nothing ever points at a missing file."""
    for change in changes:
        change.obstacle = obstacle


def obstacle_to_writing(file: Path) -> str:
    """A file is replaced where its links lead, so the folder there counts too."""
    target = file.resolve()
    if target.exists() and not _is_writable(target):
        return "is read-only"
    folder = next(folder for folder in target.parents if folder.exists())
    return "" if folder.is_dir() and _is_writable(folder) else "is in a read-only folder"


def _is_writable(path: Path) -> bool:
    """Root may write anywhere, but was not meant to."""
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def _read(file: Path) -> str | None:
    content = storage.read_if_present(file)
    if content is None:
        return None
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise DreamError(f"{file} is not UTF-8 text.", "Save it as UTF-8.") from None
