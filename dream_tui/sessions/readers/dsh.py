"""DeepSeek Harness: `sessions/<project>/<session>/session[.vN].jsonl[.zstd]`, formats 0 to 4."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Struct

from dream_tui import paths
from dream_tui.sessions.readers import files, questions
from dream_tui.sessions.readers.wrappers import own_words
from dream_tui.sessions.transcript import (
    Header,
    Parsed,
    Parser,
    Store,
    UnknownFormat,
    describe_call,
    name_turns,
    text_of,
)
from dream_tui.text import short_hash

AGENT = "dsh"
STORE: Store = files
NEWEST_FORMAT = 4
_LOG = re.compile(r".*/session(?:\.v(?P<format>[1-9][0-9]*))?\.jsonl(?:\.zstd)?", re.S)
_EXIT_CODE = re.compile(r"\[exit code: -?[1-9]\d*\]\s*$")
_STOPPED = re.compile(rb'"kind": ?"(?:aborted|interrupted|cancell?ed)"')
_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class _Source(Struct, gc=False):
    kind: str = ""
    model: Any = None


class _Data(Struct, rename="camel", gc=False):
    """An event's data, or the message in it: early logs have no wrapper around the message."""

    id: str = ""
    source: _Source | None = None
    content: Any = None
    message: "_Data | None" = None
    call_id: str = ""
    tool_call_id: str = ""
    is_error: bool | None = None
    name: str = ""
    arguments: str = ""
    title: str = ""
    inherited: bool = False


class _Event(Struct, rename="camel", gc=False):
    type: str = ""
    seq: _Count | None = None
    time: float = 0
    data: msgspec.Raw = msgspec.Raw(b"{}")
    surface_op: Any = None


class _Start(Struct, rename="camel"):
    id: str = ""
    version: Any = 0
    created_at: float = 0
    cwd: str | None = None
    parent_session: str | None = None
    origin: str | None = None
    seed_length: _Count | None = None


_decode_event = msgspec.json.Decoder(_Event).decode
_decode_data = msgspec.json.Decoder(_Data).decode
_CONVERSATION = ("user/message", "steering/message", "assistant/message", "tool/call", "tool/result")


class _Parser(Parser):
    seed_length: int = 0
    next_seq: int = 0
    named_format: int = 0
    asked: list[Parsed] = []

    def feed(self, line: bytes, position: int) -> Iterable[Parsed]:
        if self.named_format > NEWEST_FORMAT:
            with suppress(ValueError):
                self._start(msgspec.json.decode(line, type=_Start))
            raise _unknown(self.named_format)
        event = _decode_event(line)
        if event.type == "session":
            self._start(msgspec.json.decode(line, type=_Start))
            return ()
        seq = self._count(event)
        if event.type == "session/title":
            self.header.title = _decode_data(event.data).title
        elif event.type == "session/end-seed" and _decode_data(event.data).inherited:
            self.inherited_before = position
        elif event.type == "turn/end":
            self.stopped = bool(_STOPPED.search(memoryview(event.data)))
        elif event.type in _CONVERSATION and not isinstance(event.surface_op, dict):
            return self._conversation(event, seq, position)
        return ()

    def waiting(self) -> Iterable[Parsed]:
        return self.asked

    def _conversation(self, event: _Event, seq: int, position: int) -> list[Parsed]:
        data = _decode_data(event.data)
        message = data.message or data
        turns = list(self._turns(event.type, data, message))
        if turns:
            name_turns(turns, message.id or short_hash(event.time or seq, turns[0].kind, turns[0].text, data.call_id))
        for turn in turns:
            turn.time = event.time / 1000 or self.header.created
            turn.position = position
            turn.inherited = seq < self.seed_length
        return turns

    def _start(self, start: _Start) -> None:
        self.header = Header(
            start.id or self.header.id,
            start.cwd or "",
            parent=start.parent_session or "",
            subagent=start.origin == "subagent",
            created=start.created_at / 1000,
        )
        self.seed_length = start.seed_length or 0
        if start.version not in range(NEWEST_FORMAT + 1):
            raise _unknown(start.version)

    def _count(self, event: _Event) -> int:
        """Exported logs have no `seq`. A packed row there stands for one event per chunk."""
        seq = self.next_seq if event.seq is None else event.seq
        events = 1
        if seq < self.seed_length and event.type.endswith("-chunks"):
            packed = msgspec.json.decode(event.data)
            events = len(packed.get("texts") or packed.get("args") or ())
        self.next_seq = seq + events
        return seq

    def _turns(self, kind: str, data: _Data, message: _Data) -> Iterator[Parsed]:
        source = message.source or data.source or _Source()
        if kind == "tool/call":
            call = self.open_calls[data.call_id] = describe_call(data.name, data.arguments)
            if data.name == "ask_user_question":
                self.asked = questions.asked(data.arguments)
            yield Parsed("call", "", 0, call)
        elif kind == "tool/result":
            yield from self._result(message)
        elif kind == "assistant/message":
            if isinstance(source.model, str):
                self.header.model = source.model
            yield from _reply(message)
        else:
            yield self._user_message(source, message)

    def _user_message(self, source: _Source, message: _Data) -> Parsed:
        by_person = source.kind in ("user", "user-question-reply") and not self.header.subagent
        typed = own_words(text_of(message.content)) if by_person else ""
        return self.typed(typed) if typed else Parsed("context", "", 0, part=-1)

    def _result(self, result: _Data) -> Iterator[Parsed]:
        if not (result.call_id or result.tool_call_id) and result.content:  # Formats 0 to 3 nest the result.
            result = msgspec.convert(result.content[0], _Data)
        call = self.open_calls.pop(result.call_id or result.tool_call_id, "")
        output = text_of(result.content)
        failed = bool(result.is_error or _EXIT_CODE.search(output[-40:]))
        yield Parsed("result", "", 0, call, part=-1, failed=failed)
        if call.startswith("ask_user_question"):
            yield from self._answers(output)
        elif not failed:
            self.succeeded(call)

    def _answers(self, output: str) -> Iterator[Parsed]:
        asked = {question.id: question.text for question in self.asked}
        self.asked = []
        for number, answer in enumerate(questions.answers_in(output) or ()):
            given = [answer.get("custom"), *(answer.get("selected") or ())]
            yield from questions.exchange(self, asked.get(answer.get("id"), ""), given, number)


def _reply(message: _Data) -> Iterator[Parsed]:
    for part, block in enumerate(message.content or ()):
        if block.get("type") == "text" and text_of(block).strip():
            yield Parsed("assistant", "", 0, text_of(block), part)
        elif block.get("type") == "reasoning":
            yield Parsed("thinking", "", 0, part=part)


def _unknown(version: object) -> UnknownFormat:
    return UnknownFormat(f"DeepSeek Harness format {version!r:.20} is not known; upgrade dream-tui")


def home() -> Path:
    return paths.from_environment("DSH_HOME", "~/.dsh")


def find(root: Path) -> Iterator[str]:
    for project in files.entries(files.subfolder_or_root(root, "sessions")):
        for session in files.entries(project.path):
            named = (_LOG.fullmatch(file.path) for file in files.entries(session.path))
            if logs := [log for log in named if log]:
                newest = max(logs, key=lambda log: (_format_of(log), log.string))
                yield newest.string


def _format_of(log: re.Match[str]) -> int:
    return int(log["format"] or 0)


def parser(path: Path, saved: bytes | None) -> Parser:
    if saved:
        return msgspec.msgpack.decode(saved, type=_Parser)
    named = _LOG.fullmatch(str(path))
    return _Parser(Header(path.parent.name), named_format=_format_of(named) if named else 0)


def body(line: bytes, part: int) -> str:
    data = _decode_data(_decode_event(line).data)
    content = (data.message or data).content
    return text_of(content if part < 0 else content[part])


def titles(root: Path) -> dict[str, str]:
    return {}


def retention_days(root: Path) -> float | None:
    return None
