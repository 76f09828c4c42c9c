"""An entry as its file under .dream/entries. The file keeps the keys that the first release reads, and adds codes."""

from typing import Any

import msgspec

from dream_tui import storage
from dream_tui.memory import released, wording
from dream_tui.memory.change import Reason, because
from dream_tui.memory.entry import Entry

_REASONS = ("reason", "flag")
_PROPOSAL_TEXT = {
    "revise": "wording",
    "move": "topic",
    "shorten": "file",
    "list": "file",
    "retire": "keeps",
    "supersede": "keeps",
}
"""The field that a stored proposal's `text` stands for, by its action."""


def encode(entry: Entry, *, codes: bool = True) -> bytes:
    """Without `codes`, the bytes are those that the first release writes."""
    table = msgspec.to_builtins(entry)
    if not codes:
        table.pop("about", None)
    for key in _REASONS:
        reason: Reason | None = getattr(entry, key)
        if reason:
            table[key] = released.sentence(reason)
        if reason and codes:
            table[f"{key}_code"] = reason.code
            if reason.details and reason.code != "verbatim":
                table[f"{key}_details"] = reason.details
    if entry.proposal:
        field = _PROPOSAL_TEXT.get(entry.proposal.action)
        table["proposal"] = {"text" if key == field else key: value for key, value in table["proposal"].items()}
    return msgspec.toml.encode(table)


def decode(name: object, content: bytes) -> Entry:
    table = storage.parse_toml(name, content)
    for key in _REASONS:
        if isinstance(table.get(key), str):
            table[key] = _reason(table, key)
    proposal = table.get("proposal")
    if isinstance(proposal, dict) and "text" in proposal:
        field = _PROPOSAL_TEXT.get(str(proposal.get("action")), "text")
        proposal[field] = proposal.pop("text")
    return storage.convert(name, table, Entry)


def _reason(table: dict[str, Any], key: str) -> dict[str, Any] | None:
    words, code = table[key], str(table.get(f"{key}_code"))
    if not words:
        return None
    if code == "verbatim":
        return msgspec.structs.asdict(because("verbatim", text=words))
    if code in wording.SENTENCES:
        return {"code": code, "details": table.get(f"{key}_details", {})}
    return msgspec.structs.asdict(released.reason_in_record(words))
