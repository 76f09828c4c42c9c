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
_FIRST_RELEASE = {
    "entry": "id text kind topic status origin pinned reworded condition exceptions created confirmed expires evidence"
    " reason proposal replaced_by disputes flag useful not_applicable",
    "evidence": "session turn quote span time speaker agent again indexed",
    "proposal": "action targets text key",
}
"""The keys that it knows. It drops all others when it writes a record again."""


def encode(entry: Entry) -> bytes:
    return msgspec.toml.encode(_table(entry))


def encode_as_first_release(entry: Entry) -> bytes:
    table = _known("entry", _table(entry))
    if entry.evidence:
        table["evidence"] = [_known("evidence", each) for each in table["evidence"]]
    if entry.proposal:
        table["proposal"] = _known("proposal", table["proposal"])
    return msgspec.toml.encode(table)


def _known(part: str, table: dict[str, Any]) -> dict[str, Any]:
    known = _FIRST_RELEASE[part].split()
    return {key: value for key, value in table.items() if key in known}


def _table(entry: Entry) -> dict[str, Any]:
    table: dict[str, Any] = msgspec.to_builtins(entry)
    for key in _REASONS:
        reason: Reason | None = getattr(entry, key)
        if reason:
            table[key] = released.sentence(reason)
            table[f"{key}_code"] = reason.code
            if reason.details and reason.code != "verbatim":
                table[f"{key}_details"] = reason.details
    if entry.proposal:
        field = _PROPOSAL_TEXT.get(entry.proposal.action)
        table["proposal"] = {"text" if key == field else key: value for key, value in table["proposal"].items()}
    return table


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
