"""Write what the hooks around a command read."""

from collections.abc import Mapping
from typing import Any

from dream_tui import masking, storage
from dream_tui.delivery.hooks import files
from dream_tui.delivery.traps import cues, guards
from dream_tui.delivery.traps.known import KnownTraps, Trap
from dream_tui.memory.excerpts import Excerpt
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.store import Memory


def prepare(memory: Memory, snapshot: Snapshot, passages: list[Excerpt], shown: Mapping[str, list[str]]) -> None:
    """`shown` has the headings and the texts of the passages, as agents get them."""
    known, mask = KnownTraps(memory), masking.masker(memory.settings)
    guarded = guards.in_force(memory, snapshot.entries, known)
    rows: list[dict[str, Any]] = []
    for passage, heading, text in zip(passages, shown["headings"], shown["texts"], strict=True):
        for entry in (snapshot.entries[key] for key in passage.entry_ids):
            trap = known.with_error(entry) or Trap([], guarded.get(entry.id))
            if entry.status == "active" and (trap.errors or trap.rule):
                rows.append(
                    {
                        "id": entry.id,
                        "said": mask(entry.text),
                        "passage": (heading, text),
                        "expiry": entry.expiry or 0,
                        "errors": trap.errors,
                        "rule": trap.rule,
                        "guarded": entry.id in guarded,
                    }
                )
    files.save(str(memory.workspace.data / files.TRAPS), {"traps": rows})
    errors = [pieces for row in rows for pieces in row["errors"]]
    _save_cues(memory, files.AFTER_CUES, cues.of_errors(errors))
    _save_cues(memory, files.BEFORE_CUES, cues.of_rules(guarded.values()))


def _save_cues(memory: Memory, name: str, lines: set[str]) -> None:
    file = memory.workspace.data / name
    if lines:
        storage.write_atomically(file, "".join(f"{line}\n" for line in sorted(lines)).encode(), durable=False)
    else:
        file.unlink(missing_ok=True)
