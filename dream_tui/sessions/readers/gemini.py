"""Gemini CLI: `tmp/<project>/chats/session-*.jsonl`, a log of changes to a list of messages."""

import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from dream_tui import agent_settings, clock, paths
from dream_tui.sessions.readers import files, questions
from dream_tui.sessions.readers.wrappers import own_words, slash_command
from dream_tui.sessions.transcript import Header, Parsed, Parser, Store, TurnKind, describe_call, name_turns

AGENT = "gemini"
STORE: Store = files
_HOOK_CONTEXT = re.compile(r"<hook_context>.*?(?:</hook_context>|\Z)", re.S)
_ATTACHED_FILES = "--- Content from referenced files ---"
_PLAN_FEEDBACK = re.compile(r"Plan rejected\. User feedback: (.+?)(?:\n\nThe plan is stored at: .*)?$", re.S)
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
        if self.id:
            return [self]
        if self.patch:
            return self.patch.updates
        return (self.merge or self).messages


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
            self._rewind(record.rewind_to, position)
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

    def _rewind(self, message_id: str, position: int) -> None:
        start = self.seen[message_id].position if message_id in self.seen else 0
        self.rewound.append((start, position))
        self.seen = {name: seen for name, seen in self.seen.items() if seen.position < start}
        self.rewound_until = position

    def _message(self, message: _Message, position: int) -> list[Parsed]:
        is_new = message.id not in self.seen
        time = clock.seconds(message.timestamp) or self.header.created
        seen = self.seen.setdefault(message.id, _Seen(message.type, time, position, 0))
        self.header.model = message.model or self.header.model
        turns = []
        if message.thoughts:
            turns.append(Parsed("thinking", f"{message.id}:thoughts", seen.time, "", _THOUGHTS, position=position))
        if content := self._changed_content(message, seen):
            turns.append(content)
            if not is_new:
                self.revised.append(message.id)
        turns += self._calls_and_results(message, seen.time, position)
        if message.type == "info" and message.content == "Request cancelled.":
            self.stopped = True
        if is_new and self.rewound_until:  # Rewriting the history rewinds it, and then brings messages back.
            self.revised += [turn.id for turn in turns]
        return turns

    def _changed_content(self, message: _Message, seen: _Seen) -> Parsed | None:
        if not message.type and seen.type == "user":
            return None  # A patch holds a prompt as the model got it, with commands and files expanded.
        kind, text = self._said(message, seen.type)
        if not text:
            return None
        checksum = zlib.crc32(text.encode())
        if checksum == seen.checksum:
            return None
        seen.checksum = checksum
        if kind == "context":
            # The opening context has one id in every session, and would pass for a fork's copy.
            return Parsed(kind, f"{message.id}:{self.header.id}", seen.time, "", _CONTENT, position=seen.position)
        turn = self.typed(text) if kind == "human" else Parsed(kind, "", 0, text)
        turn.id, turn.time, turn.position, turn.part = message.id, seen.time, seen.position, _CONTENT
        return turn

    def _said(self, message: _Message, role: str) -> tuple[TurnKind, str]:
        if role == "gemini":
            return "assistant", "".join(_texts(message.content)).strip()
        if role == "user" and not self.header.subagent:
            parts = [_HOOK_CONTEXT.sub("", part) for part in _texts(message.display_content or message.content)]
            typed = own_words("".join(parts).partition(_ATTACHED_FILES)[0])
            if message.display_content and (command := slash_command(typed)):
                typed = command[1]
            if typed:
                return "human", typed
        return "context", "\n".join(_texts(message.content)).strip()

    def _calls_and_results(self, message: _Message, time: float, position: int) -> Iterator[Parsed]:
        for number, call in enumerate(message.tool_calls or ()):
            own_id = f"{message.id}:{call.id or number}"
            text = describe_call(call.name, call.args)
            yield Parsed("call", own_id, time, text, position=position)
            if call.status not in ("success", "error", "cancelled"):
                continue
            failed = call.status == "error" or _has_exit_code(call.result)
            yield Parsed("result", f"{own_id}:out", time, text, _FIRST_RESULT + number, failed, position=position)
            self.stopped = call.status == "cancelled"
            if call.status == "success":
                self.succeeded(text)
            remarks = list(self._remarks(call))
            name_turns(remarks, f"{own_id}:answer")
            for turn in remarks:
                turn.time, turn.position = time, position
            yield from remarks

    def _remarks(self, call: _Call) -> Iterator[Parsed]:
        """What the person said through a tool."""
        if call.name not in ("ask_user", "exit_plan_mode") or self.header.subagent:
            return
        output = "\n".join(_outputs(msgspec.json.decode(call.result)))
        if feedback := _PLAN_FEEDBACK.match(output):
            self.stopped = True
            yield self.typed(feedback[1].strip())
        answers = questions.answers_in(output) or {}
        for number, question in enumerate(questions.asked(call.args)):
            yield from questions.exchange(self, question.text, [answers.get(str(number))], number)


def _has_exit_code(result: Raw) -> bool:
    """It stands at the end of the output, which a hook's text may follow."""
    output, _, _ = bytes(memoryview(result)[-20_000:]).partition(b"<hook_context>")
    return bool(_EXIT_CODE.search(output[-300:]))


def _texts(content: _Content) -> list[str]:
    parts = content if isinstance(content, list) else [content or ""]
    return [_text_of_part(part) for part in parts]


def _text_of_part(part: str | _Part) -> str:
    if isinstance(part, str):
        return part
    return "" if part.thought else part.text


def home() -> Path:
    return paths.from_environment("GEMINI_CLI_HOME", "~") / ".gemini"


def find(root: Path) -> Iterator[str]:
    for project in files.entries(files.subfolder_or_root(root, ".gemini/tmp", "tmp")):
        chats = {entry.path for entry in files.entries(f"{project.path}/chats")}
        for path in chats:
            is_converted = f"{path}l" in chats  # A newer release has rewritten the .json file as .jsonl.
            if path.endswith(".jsonl") or (path.endswith(".json") and not is_converted):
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
    chosen: dict[str, Any] = agent_settings.read(root / "settings.json")
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        retention = chosen["general"]["sessionRetention"]
        if retention.get("enabled") is False:
            return None
        if age := _RETENTION.fullmatch(retention["maxAge"]):
            return int(age[1]) * _DAYS[age[2]]
    return 30
