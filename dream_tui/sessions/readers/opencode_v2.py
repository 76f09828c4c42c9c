"""The messages of opencode 2, put in the shape of version 1's, so that one parser names the turns of both."""

from typing import Any

import msgspec
from msgspec import UNSET, Struct, UnsetType, field

from dream_tui.sessions.readers.lines import decoding
from dream_tui.sessions.transcript import text_of

Record = dict[str, Any]
_SENT_BY_THE_PROGRAM = ("synthetic", "system", "skill", "compaction")
_AUTOMATIC = {"schedule", "goalID"}
"""In the metadata of a prompt that a timer or a goal has sent."""
_REFUSED_BY_A_RULE = "Permission denied"


class _Error(Struct):
    type: str = ""
    message: str = ""


class _State(Struct):
    status: str = ""
    input: Any = {}
    content: Any = None
    error: _Error | None = None
    metadata: Any = None


class Content(Struct):
    type: str = ""
    text: str = ""
    name: str = ""
    state: _State | None = None


class _Model(Struct):
    id: str = ""


class _Time(Struct):
    created: float = 0


class _Snapshot(Struct):
    files: list[str] = []


class Message(Struct):
    time: _Time = field(default_factory=_Time)
    text: str = ""
    summary: str = ""
    content: list[Content] = []
    model: _Model | None = None
    error: _Error | None = None
    snapshot: _Snapshot | None = None
    metadata: Record = {}
    files: list[msgspec.Raw] | UnsetType = UNSET
    agents: list[msgspec.Raw] | UnsetType = UNSET


def decode(data: bytes, running_content: list[bytes]) -> Message:
    """While a reply is being written, its content is in rows of its own."""
    message = decoding(lambda line, _: msgspec.json.decode(line, type=Message), data, 0)
    if running_content:
        content = b"[%b]" % b",".join(running_content)
        message.content = decoding(lambda line, _: msgspec.json.decode(line, type=list[Content]), content, 0)
    return message


def opening(kind: str, message: Message) -> Record:
    record: Record = {"role": kind, "time": message.time, "scripted": _is_from_a_script(message)}
    if message.model:
        record["modelID"] = message.model.id
    if message.error and message.error.type == "aborted":
        record["error"] = "MessageAbortedError"
    return record


def _is_from_a_script(message: Message) -> bool:
    """`opencode run` marks no session, but it quotes its argument, and lists files and no agents."""
    return message.text.startswith('"') and message.files is not UNSET and message.agents is UNSET


def parts(kind: str, message: Message) -> list[Record]:
    if kind == "user":
        return [{"type": "text", "text": message.text, "synthetic": not _AUTOMATIC.isdisjoint(message.metadata)}]
    if kind in _SENT_BY_THE_PROGRAM:
        return [{"type": "text", "text": message.text or message.summary, "synthetic": True}]
    found = list(map(_part, message.content))
    if message.snapshot and message.snapshot.files:
        found.append({"type": "patch", "files": message.snapshot.files})
    return found


def _part(content: Content) -> Record:
    if not (state := content.state):
        return {"type": content.type, "text": content.text}
    outcome = {"status": state.status, "input": state.input, "output": text_of(state.content)}
    outcome |= {"error": _error_text(state.error) if state.error else "", "metadata": state.metadata}
    return {"type": content.type, "tool": content.name, "state": outcome}


def _error_text(error: _Error) -> str:
    """Version 1 tells an interrupt or a refusal by its words."""
    if error.type in ("aborted", "tool.interrupted"):
        return f"Tool execution aborted: {error.message}"
    if error.type == "permission.rejected" and not error.message.startswith(_REFUSED_BY_A_RULE):
        return f"The user rejected this call with the following feedback: {error.message}"
    return error.message
