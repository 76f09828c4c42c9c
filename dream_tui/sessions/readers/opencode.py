"""opencode: sessions, messages and parts in one SQLite database."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct, field

from dream_tui import paths
from dream_tui.sessions.readers import files, opencode_database, questions
from dream_tui.sessions.readers.wrappers import own_words
from dream_tui.sessions.transcript import Header, Parsed, Parser, Store, describe_call, name_turns
from dream_tui.text import short_hash

AGENT = "opencode"
STORE: Store = opencode_database
_DATABASE = re.compile(r"opencode(?:-[^/]+)?\.db")
_UNTITLED = re.compile(r"(?:New|Child) session - \d{4}-")
_QUOTED_ARGUMENT = re.compile(r'"(?=[^ ]* )((?:\\"|[^"])*)"')
_CANNOT_ASK = re.compile(r'"question",\s*"pattern":\s*"\*",\s*"action":\s*"deny"')
_STOPPED_BY_USER = ("The user rejected", "The user dismissed", "Tool execution aborted")
_FEEDBACK = "with the following feedback:"
_PAST_ANY_ROW = 2**62


class _Session(Struct):
    id: str
    directory: str = ""
    title: str = ""
    parent_id: str = ""
    time_created: float = 0
    revert: str = "{}"
    permission: str = ""


class _Time(Struct, gc=False):
    created: float = 0


class _Message(Struct, gc=False):
    role: str = ""
    time: _Time = field(default_factory=_Time)
    model: str | None = field(default=None, name="modelID")
    summary: Raw = Raw()
    error: Raw = Raw()
    scripted: bool = False


class _Outcome(Struct, gc=False):
    exit: Any = None
    answers: Any = None


class _State(Struct, gc=False):
    status: str = ""
    input: Raw = Raw(b"{}")
    output: Raw = Raw(b'""')
    error: str = ""
    metadata: _Outcome | None = None


class _Part(Struct, gc=False):
    type: str = ""
    text: str = ""
    synthetic: bool | None = None
    ignored: bool | None = None
    tool: str = ""
    state: _State | None = None
    files: list[str] = []


class _Line(Struct, gc=False):
    session: _Session | None = None
    id: str = ""
    created: float = 0
    message: _Message | None = None
    part: _Part | None = None


_decode = msgspec.json.Decoder(_Line).decode


class _Parser(Parser):
    undone_from: str = ""
    undoing: bool = False
    role: str = ""
    scripted: bool = False
    created: float = 0
    turns_in_message: int = 0

    def feed(self, line: bytes, position: int) -> Iterable[Parsed]:
        record = _decode(line)
        if record.session:
            self._start(record.session)
        elif record.id:
            self.role, self.created, self.turns_in_message = "", record.created, 0
            self.undoing = record.id == self.undone_from
        elif message := record.message:
            self._open(message)
        if not record.part:
            return ()
        if self.undoing:
            self.rewound.append((position, _PAST_ANY_ROW))
            self.undoing = False
        turns = list(self._turns(record.part))
        for turn in turns:
            # A fork copies messages under new ids but keeps their times.
            turn.id = short_hash(self.created, self.turns_in_message, turn.kind, turn.text)
            self.turns_in_message += 1
        if record.part.state and turns:
            remarks = list(self._remarks(record.part.tool, record.part.state))
            name_turns(remarks, f"{turns[-1].id}:answer")
            turns += remarks
        for turn in turns:
            turn.time, turn.position = self.created / 1000, position
            turn.inherited = turn.time < self.header.created
        return turns

    def _open(self, message: _Message) -> None:
        self.role = "summary" if message.summary == Raw(b"true") else message.role
        self.scripted = message.scripted or self.header.scripted
        self.created = message.time.created or self.created
        self.header.model = message.model or self.header.model
        if message.role == "assistant":
            self.stopped = b"MessageAbortedError" in bytes(message.error)

    def _remarks(self, tool: str, state: _State) -> Iterator[Parsed]:
        """What the person said through a tool."""
        if state.error.startswith(_STOPPED_BY_USER) and not self.header.subagent:
            self.stopped = True
            if feedback := state.error.partition(_FEEDBACK)[2].strip():
                yield self.typed(feedback)
        elif tool == "question" and state.metadata:
            answered = zip(questions.asked(state.input), state.metadata.answers or (), strict=False)
            for number, (question, answers) in enumerate(answered):
                yield from questions.exchange(self, question.text, answers, number)

    def _start(self, session: _Session) -> None:
        self.header = Header(
            session.id,
            session.directory,
            "" if _UNTITLED.match(session.title) else session.title,
            session.parent_id,
            subagent=bool(session.parent_id),
            scripted=bool(_CANNOT_ASK.search(session.permission)),  # As `opencode run` sets up its sessions.
            created=session.time_created / 1000,
        )
        self.undone_from = str((msgspec.json.decode(session.revert) or {}).get("messageID", ""))

    def _turns(self, part: _Part) -> Iterator[Parsed]:
        text = part.text.strip()
        if part.type == "tool" and part.state:
            call = describe_call(part.tool, part.state.input)
            yield Parsed("call", "", 0, call)
            if part.state.status in ("completed", "error"):
                yield Parsed("result", "", 0, call, failed=_has_failed(part.state))
            if part.state.status == "completed":
                self.succeeded(call)
        elif part.type == "patch":
            self.header.note_changed(part.files)
        elif part.type == "reasoning" and text:
            yield Parsed("thinking", "", 0)
        elif part.type == "text" and text:
            yield self._said(part, text)

    def _said(self, part: _Part, text: str) -> Parsed:
        if part.synthetic or part.ignored:
            return Parsed("context", "", 0)
        if self.role == "assistant":
            return Parsed("assistant", "", 0, text)
        if self.role == "user" and not self.header.subagent:
            quoted = _QUOTED_ARGUMENT.fullmatch(text)  # `opencode run` quotes an argument with a space.
            if typed := own_words(quoted[1].replace('\\"', '"') if quoted else text):
                return self.typed(typed, scripted=self.scripted)
        return Parsed("context", "", 0)


def _has_failed(state: _State) -> bool:
    if state.status == "error" and not state.error.startswith(_STOPPED_BY_USER):
        return True
    return bool(state.metadata and state.metadata.exit)


def home() -> Path:
    return paths.from_environment("XDG_DATA_HOME", "~/.local/share") / "opencode"


def find(root: Path) -> Iterable[str]:
    if root.is_file():
        return [str(root)]
    found = {entry.path for entry in files.entries(root) if _DATABASE.fullmatch(entry.name)}
    if (chosen := os.environ.get("OPENCODE_DB")) and root == home().resolve():
        found.add(str(root / chosen))
    return found


def parser(path: Path, saved: bytes | None) -> Parser:
    return msgspec.msgpack.decode(saved, type=_Parser) if saved else _Parser(Header(path.name))


def body(line: bytes, part: int) -> str:
    found = _decode(line).part or _Part()
    if not found.state:
        return found.text
    return found.state.error or str(msgspec.json.decode(found.state.output))


def titles(root: Path) -> dict[str, str]:
    return {}


def retention_days(root: Path) -> float | None:
    return None
