"""The guards that are switched on. The file lies beside the memory's repository, so it is never synced."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from dream_tui import storage
from dream_tui.delivery.traps.known import KnownTraps
from dream_tui.delivery.traps.rules import Rule
from dream_tui.errors import DreamError, explain
from dream_tui.memory.entry import Entry
from dream_tui.memory.store import Memory
from dream_tui.text import short_hash
from dream_tui.workspace import Workspace

_LASTING = ("active", "disputed", "stale")


class _Stored(msgspec.Struct):
    guards: dict[str, str] = {}
    """By entry, a hash of the command that the user agreed to stop."""


def file_of(workspace: Workspace) -> Path:
    return workspace.data / "guards.toml"


def switched_on(workspace: Workspace) -> set[str]:
    """The ids of their entries. A damaged file guards nothing."""
    try:
        return set(_load(workspace))
    except (DreamError, OSError):
        return set()


def switch(workspace: Workspace, entry_id: str, rule: Rule | None) -> bool:
    """Off, without a rule. Call it under the write lock. Gives whether anything changed."""
    before = _load(workspace)
    after = {key: mark for key, mark in before.items() if key != entry_id}
    if rule:
        after[entry_id] = _mark(rule)
    if after != before:
        storage.save_toml(file_of(workspace), _Stored(after))
    return after != before


def in_force(memory: Memory, entries: Mapping[str, Entry], traps: KnownTraps) -> dict[str, Rule]:
    """Ends each guard whose entry has gone, or has come to name another command. Call it under the write lock."""
    try:
        stored = _load(memory.workspace)
    except DreamError as error:
        memory.notify(f"No command is guarded. {explain(error)}")
        return {}
    holding = {}
    for key, mark in stored.items():
        is_there = key in entries and entries[key].status in _LASTING
        rule = traps.of(entries[key]).rule if is_there else None
        if rule and not rule.is_vague and _mark(rule) == mark:
            holding[key] = rule
            continue
        switch(memory.workspace, key, None)
        if is_there:
            memory.notify(f"The guard of {key} has ended, as the entry changed. `dream memory guard {key}` renews it.")
    return holding


def _load(workspace: Workspace) -> dict[str, str]:
    stored = storage.load_toml(file_of(workspace), _Stored)
    return stored.guards if stored else {}


def _mark(rule: Rule) -> str:
    return short_hash(" ".join(rule.command))
