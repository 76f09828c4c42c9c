"""Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, a log of changes to a list of messages."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from dream_tui import clock, paths
from dream_tui.sessions.readers import files
from dream_tui.sessions.transcript import Header, Parsed, Parser, Store, TurnKind, describe_call

AGENT = "gemini"
STORE: Store = files
_HOOK_CONTEXT = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.S)
_ATTACHED_FILES = "--- Content from referenced files ---"
_INJECTED = re.compile(
    r"\s*(?:<(?:session_context|loaded_context|state_snapshot)>|I ran the following shell command:"
    r"|System: (?:Please continue|Potential loop)"
    r"|Here is (?:the user's editor context|a summary of changes in the user's editor context))"
)
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_EXIT_CODE = re.compile(rb"\\nExit Code: -?[1-9]")
_RETENTION = re.compile(r"(\d+)([hdwm])")
_DAYS = {"h": 1 / 24, "d": 1, "w": 7, "m": 30}
# A turn's `part` is its message's place in the line times this, plus its own place in the message.
_SLOTS, _CONTENT, _THOUGHTS, _FIRST_RESULT = 10_000, 0, 1, 2


class _Part(Struct, gc=False):
    text: str = ""
    thought: Any = None


class _Call(Struct, gc=False):
    id: str = ""
    name: str = ""
    args: Raw = Raw(b"{}")
    status: str = ""
    result: Raw = Raw(b"null")


_Content = str | _Part | list[str | _Part] | None


class _Message(Struct, rename="camel", gc=False):
    id: str = ""
    type: str = ""
    timestamp: str | None = None
    content: _Content = None
    display_content: _Content = None
    model: str | None = None
    thoughts: list[dict[str, Any]] | None = None
    tool_calls: list[_Call] | None = None


class _Patch(Struct, gc=False):
    updates: list[_Message] = []


class _Line(_Message, rename="camel", gc=False):
    """A header, a message or a change. Older releases wrote a header with `messages` as the whole file."""

    session_id: str = ""
    start_time: str | None = None
    kind: str = ""
    summary: str | None = None
    messages: list[_Message] = []
    merge: "_Line | None" = field(default=None, name="$set")
    patch: _Patch | None = field(default=None, name="$patch")
    rewind_to: str | None = field(default=None, name="$rewindTo")

    def all_messages(self) -> list[_Message]:
        return [self] if self.id else self.patch.updates if self.patch else (self.merge or self).messages


_decode = msgspec.json.Decoder(_Line).decode


class _Seen(Struct, array_like=True):
    type: str
    time: float
    position: int
    checksum: int


class _Parser(Parser):
    seen: dict[str, _Seen] = {}
    rewound_until: int = 0

    def feed(self, line: bytes, position: int) -> Iterable[Parsed]:
        record = _decode(line)
        self._describe(record.merge or record)
        if record.rewind_to is not None:
            start = self.seen[record.rewind_to].position if record.rewind_to in self.seen else 0
            self.rewound.append((start, position))
            self.seen = {name: seen for name, seen in self.seen.items() if seen.position < start}
            self.rewound_until = position
        turns = []
        for number, message in enumerate(record.all_messages()):
            if message.id and (message.type or message.id in self.seen):
                for turn in self._message(message, position):
                    turn.part += number * _SLOTS
                    turns.append(turn)
        return turns

    def _describe(self, record: _Line) -> None:
        header = self.header
        if record.session_id and not header.created:
            header.id, header.created = record.session_id, clock.seconds(record.start_time)
            header.subagent = header.subagent or record.kind == "subagent"
        if record.summary and not header.subagent:  # A subagent's summary is its result.
            header.title = record.summary

    def _message(self, message: _Message, position: int) -> list[Parsed]:
        is_new = message.id not in self.seen
        time = clock.seconds(message.timestamp) or self.header.created
        seen = self.seen.setdefault(message.id, _Seen(message.type, time, position, 0))
        self.header.model = message.model or self.header.model
        turns = []
        if message.thoughts:
            turns.append(Parsed("thinking", f"{message.id}:thoughts", seen.time, "", _THOUGHTS, position=position))
        # A patch holds a prompt as the model got it, with commands and files expanded.
        kind, text = self._said(message, seen.type) if message.type or seen.type != "user" else ("context", "")
        if text and (checksum := zlib.crc32(text.encode())) != seen.checksum:
            if not is_new:
                self.revised.append(message.id)
            # The opening context has one id in every session, and would pass for a fork's copy.
            own_id, kept = (f"{message.id}:{self.header.id}", "") if kind == "context" else (message.id, text)
            turns.append(Parsed(kind, own_id, seen.time, kept, _CONTENT, position=seen.position))
            seen.checksum = checksum
        for number, call in enumerate(message.tool_calls or ()):
            name, text = f"{message.id}:{call.id or number}", describe_call(call.name, call.args)
            turns.append(Parsed("call", name, seen.time, text, position=position))
            if call.status in ("success", "error", "cancelled"):
                failed = call.status == "error" or bool(_EXIT_CODE.search(memoryview(call.result)[-300:]))
                slot = _FIRST_RESULT + number
                turns.append(Parsed("result", f"{name}:out", seen.time, text, slot, failed, position=position))
        if is_new and self.rewound_until:  # Rewriting the history rewinds it, and then brings messages back.
            self.revised += [turn.id for turn in turns]
        return turns

    def _said(self, message: _Message, role: str) -> tuple[TurnKind, str]:
        if role == "gemini":
            return "assistant", "".join(_texts(message.content)).strip()
        if role == "user" and not self.header.subagent:
            parts = [_HOOK_CONTEXT.sub("", part) for part in _texts(message.display_content or message.content)]
            typed = "".join(parts).partition(_ATTACHED_FILES)[0].strip()
            is_command = message.display_content and _SLASH_COMMAND.match(typed)
            if typed and not is_command and not _INJECTED.match(typed):
                return "human", typed
        return "context", "\n".join(_texts(message.content)).strip()


def _texts(content: _Content) -> list[str]:
    parts = content if isinstance(content, list) else [content or ""]
    return [part if isinstance(part, str) else "" if part.thought else part.text for part in parts]


def home() -> Path:
    return paths.from_environment("GEMINI_CLI_HOME", "~") / ".gemini"


def find(root: Path) -> Iterator[str]:
    projects = next((folder for name in (".gemini/tmp", "tmp") if (folder := root / name).is_dir()), root)
    for project in files.entries(projects):
        chats = {entry.path for entry in files.entries(f"{project.path}/chats")}
        for path in chats:
            if path.endswith(".jsonl") or (path.endswith(".json") and f"{path}l" not in chats):
                yield path
            else:
                yield from (entry.path for entry in files.entries(path) if entry.name.endswith((".jsonl", ".json")))


def parser(path: Path, saved: bytes | None) -> Parser:
    subagent = path.parent.name != "chats"
    fresh = _Parser(Header(path.stem, parent=path.parent.name if subagent else "", subagent=subagent))
    result = msgspec.msgpack.decode(saved, type=_Parser) if saved else fresh
    result.header.cwd = result.header.cwd or _launch_folder(path.parents[2 if subagent else 1])
    return result


def _launch_folder(project: Path) -> str:
    with suppress(OSError, ValueError):
        if folder := (project / ".project_root").read_text(encoding="utf-8-sig").strip():
            return folder
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        listed = msgspec.json.decode((project.parent.parent / "projects.json").read_text(encoding="utf-8-sig"))
        return next((str(folder) for folder, name in listed["projects"].items() if name == project.name), "")
    return ""


def body(line: bytes, part: int) -> str:
    message, slot = _decode(line).all_messages()[part // _SLOTS], part % _SLOTS
    if slot == _CONTENT:
        return "\n".join(_texts(message.content))
    if slot == _THOUGHTS:
        return "\n".join(f"{each.get('subject', '')}: {each.get('description', '')}" for each in message.thoughts or ())
    result = msgspec.json.decode((message.tool_calls or [])[slot - _FIRST_RESULT].result)
    return "\n".join(_outputs(result))


def _outputs(result: object) -> Iterator[str]:
    if isinstance(result, str):
        yield result.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    elif isinstance(result, list):
        for item in result:
            yield from _outputs(item)
    elif isinstance(result, dict):
        yield from _outputs([result.get(key) for key in ("functionResponse", "response", "output", "error", "text")])


def titles(root: Path) -> dict[str, str]:
    return {}


def retention_days(root: Path) -> float | None:
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        retention = msgspec.json.decode((root / "settings.json").read_bytes())["general"]["sessionRetention"]
        if retention.get("enabled") is False:
            return None
        if age := _RETENTION.fullmatch(retention["maxAge"]):
            return int(age[1]) * _DAYS[age[2]]
    return 30
