"""Work out every change to an agent's files before making any."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from dream_tui import storage
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.parts import LAUNCHER, Taken
from dream_tui.delivery.install.receipts import Receipt
from dream_tui.errors import DreamError

_BOM = "\ufeff"
_EXISTED = "existed"


@dataclass
class Change:
    file: Path
    before: str | None
    after: str | None
    summary: list[str] = field(default_factory=list)
    """What comes or goes. A diff would also show the lines around it, which may hold keys."""

    @property
    def action(self) -> str:
        return "create" if self.before is None else "delete" if self.after is None else "edit"


@dataclass
class Plan:
    receipt: Receipt
    changes: list[Change] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def apply(self) -> None:
        for change in self.changes:
            if change.after is None:
                change.file.unlink()
                continue
            self.receipt.folders += [str(folder) for folder in change.file.parents if not folder.exists()]
            storage.write_atomically(
                change.file, change.after.encode(), mode=0o700 if change.file.name == LAUNCHER else 0o600
            )


def to_install(receipt: Receipt) -> Plan:
    return _plan(receipt, adding=True)


def to_uninstall(receipt: Receipt) -> Plan:
    return _plan(receipt, adding=False)


def remove_empty_folders(receipt: Receipt) -> None:
    for folder in sorted(receipt.folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)


def _plan(receipt: Receipt, adding: bool) -> Plan:
    plan, changes = Plan(receipt), dict[Path, Change]()
    parts = AGENTS[receipt.agent].parts(Path(receipt.home))
    for part in parts if adding else reversed(parts):
        if part.file not in changes:
            found = _read(part.file)
            changes[part.file] = Change(part.file, found, found)
        change, empties = changes[part.file], receipt.empties.setdefault(str(part.file), {})
        whole = change.after or ""
        bom, text = _BOM * whole.startswith(_BOM), whole.removeprefix(_BOM)
        try:
            edited = part.add(text, empties) if adding else part.remove(text, empties)
        except Taken as taken:
            plan.notes.append(str(taken))
            continue
        except (ValueError, RecursionError) as error:
            raise DreamError(f"{part.file} cannot be parsed: {error}. Correct it. Nothing was changed.") from None
        if adding and change.after is not None and not text:
            empties[_EXISTED] = ""
        if edited != text:
            change.after = bom + edited if edited or _EXISTED in empties or part.file.is_symlink() else None
            change.summary.append(f"{'+' if adding else '-'} {part.summary}")
    plan.changes = [change for change in changes.values() if change.before != change.after]
    for change in plan.changes:
        if change.before is not None and not os.access(change.file, os.W_OK):
            raise DreamError(f"{change.file} is read-only. Make it writable. Nothing was changed.")
    return plan


def _read(file: Path) -> str | None:
    content = storage.read_if_present(file)
    try:
        return None if content is None else content.decode()
    except UnicodeDecodeError:
        raise DreamError(f"{file} is not UTF-8 text. Save it as UTF-8. Nothing was changed.") from None
