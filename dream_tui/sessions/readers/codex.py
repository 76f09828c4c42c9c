"""Codex: rollouts in the paginated, legacy and oldest formats, also archived or compressed."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Raw, Struct

from dream_tui import checkouts, clock, paths
from dream_tui.sessions.readers import files, questions
from dream_tui.sessions.readers.wrappers import handed_over, own_words
from dream_tui.sessions.transcript import (
    Cursor,
    Header,
    Parsed,
    Parser,
    Store,
    command_line,
    describe_call,
    name_turns,
    text_of,
)
from dream_tui.text import compiled, short_hash

AGENT = "codex"
STORE: Store = files
_REFUSED = re.compile(rb"rejected by user|aborted by user")
_IDE_PREAMBLE = r"(?s)\A# Context from my IDE setup:.*?## My request for Codex:\s*"
_CWD = r"<cwd>(.*?)</cwd>|Current working directory: (.*)"
_EXIT_CODE = re.compile(rb'xit(?:(?<=exit)(?:ed with code |_code\\*": ?)|(?<=Exit) code: )(-?\d+)')
"""It is tried on every result, and `re` is quickest with a fixed start."""
_SESSION_ID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_COPYING_SECONDS = 1.0
_LAST_ORDINAL = 2**62


class _Completed(Struct, gc=False):
    type: str = ""
    id: str = ""
    content: Raw = Raw(b'""')
    text: str = ""
    command: Any = None
    exit_code: int | None = None
    source: Any = None
    aggregated_output: Raw = Raw(b'""')
    status: Any = None
    changes: Raw = Raw(b"{}")


class _Item(Struct, gc=False):
    """A line's payload. In the oldest format it is the line itself."""

    type: str = ""
    id: str | None = None
    role: str = ""
    content: Raw = Raw(b'""')
    summary: Raw = Raw(b'""')
    message: Raw = Raw(b'""')
    name: str = ""
    call_id: str | None = None
    arguments: Any = None
    input: Any = None
    action: Any = None
    output: Raw = Raw(b'""')
    item: _Completed | None = None
    turn_id: str | None = None
    model: str | None = None
    num_turns: int = 0


class _Line(_Item, gc=False):
    timestamp: str | None = None
    ordinal: Annotated[int, msgspec.Meta(ge=0, le=_LAST_ORDINAL)] = 0
    payload: _Item | None = None


_decode = msgspec.json.Decoder(_Line).decode


class _Parser(Parser):
    started: bool = False
    own_from_ordinal: int = 0
    copies_history: bool = False
    task: str = ""
    seen_in_task: dict[str, int] = {}
    prompts: list[int] = []
    reported_by_event: bool = False
    asked: list[Parsed] = []

    def feed(self, line: bytes, position: int) -> Iterable[Parsed]:
        record = _decode(line)
        if not self.started and _opens_session(record):
            meta = msgspec.json.decode(line)
            self._start(meta.get("payload", meta), clock.seconds(record.timestamp))
            return ()
        if record.ordinal < self.own_from_ordinal:
            return ()
        turn = self._turn(record, position)
        if turn is None:
            return ()
        turn.time = clock.seconds(record.timestamp) or self.header.created
        turn.ordinal, turn.position = record.ordinal, position
        turn.id = turn.id or self._identify(turn, timed=bool(record.timestamp))
        turn.inherited = self.copies_history and self._is_copy(turn)
        if turn.kind == "human":
            self._take_prompt(turn)
        if turn.kind == "result" and turn.text == "request_user_input":
            return (turn, *self._answers(record.payload or record, turn))
        return (turn,)

    def waiting(self) -> Iterable[Parsed]:
        return self.asked

    def _answers(self, item: _Item, result: Parsed) -> list[Parsed]:
        answers = questions.answers_in(_text(item.output)) or {}
        turns: list[Parsed] = []
        for number, question in enumerate(self.asked):
            given = answers.get(question.id, {}).get("answers", ())
            own = [answer.removeprefix("user_note: ") for answer in given]
            turns += questions.exchange(self, question.text, own, number)
        self.asked = []
        name_turns(turns, f"{result.id}:answer")
        for turn in turns:
            turn.time, turn.ordinal, turn.position = result.time, result.ordinal, result.position
            turn.inherited = result.inherited
        return turns

    def _turn(self, record: _Line, position: int) -> Parsed | None:
        item = record.payload or record
        if record.type == "turn_context":
            self.header.model = item.model or self.header.model
            return None
        if record.type == "event_msg":
            return self._event(item, position)
        if record.type == "compacted":
            return Parsed("context", "", 0)
        return self._response(item, bare=record.payload is None)

    def _take_prompt(self, turn: Parsed) -> None:
        """Cut a message down to the person's words. Its id is of the whole, and so outlasts a change of those rules."""
        self.prompts.append(turn.position)
        typed = own_words(turn.text)
        # Without a task id a copy cannot be matched to its original, so only the original counts.
        if not typed or self.header.subagent or (turn.inherited and not self.task):
            turn.kind, turn.text = "context", ""
        elif plan := handed_over(typed):
            turn.kind, turn.text, turn.scripted = "context", plan[0], True
        else:
            turn.text, turn.scripted = typed, self.header.scripted
            turn.after_stop, self.stopped = self.stopped, False

    def _start(self, meta: dict[str, Any], time: float) -> None:
        header = self.header
        self.started = True
        header.created = time
        header.id = str(meta.get("id") or header.id)
        header.cwd = str(meta.get("cwd") or "")
        if isinstance(git := meta.get("git"), dict):
            header.note_branch(str(git.get("branch") or ""))
            header.remote = checkouts.remote_name(str(git.get("repository_url") or ""))
        source = meta.get("source")
        header.subagent = meta.get("thread_source") == "subagent" or (isinstance(source, dict) and "subagent" in source)
        header.scripted = meta.get("originator") == "codex_exec" or source == "exec"
        self._note_ancestry(meta)

    def _note_ancestry(self, meta: dict[str, Any]) -> None:
        """Which session this one comes from, and whether the file repeats that one's history or refers to it."""
        forked_from, base = meta.get("forked_from_id"), meta.get("history_base")
        self.header.parent = str(meta.get("parent_thread_id") or forked_from or "")
        self.own_from_ordinal = _ordinal(meta.get("subagent_history_start_ordinal"))
        self.copies_history = bool(forked_from and not base and not self.own_from_ordinal)
        if isinstance(base, dict):
            self.header.cuts_at = _ordinal(base.get("end_ordinal_exclusive"))

    def _event(self, event: _Item, position: int) -> Parsed | None:
        if event.type == "task_started":
            self.task, self.seen_in_task = event.turn_id or "", {}
        elif event.type == "thread_rolled_back" and event.num_turns > 0 and self.prompts:
            taken_back = self.prompts[-event.num_turns :]
            self.rewound.append((taken_back[0], position))
            del self.prompts[-event.num_turns :]
        elif event.type == "turn_aborted":
            self.stopped = True
        elif event.type == "user_message":
            return _prompt("", _text(event.message))
        elif event.type == "item_completed" and event.item:
            return self._completed(event.item)
        return None

    def _completed(self, done: _Completed) -> Parsed | None:
        if done.type == "UserMessage":
            return _prompt(done.id, _text(done.content))
        if done.type == "Plan":
            return Parsed("assistant", done.id, 0, done.text)
        if done.type == "CommandExecution" and done.source != "user_shell":
            self.reported_by_event = True
            return Parsed("result", done.id, 0, f"shell: {command_line(done.command)}", failed=bool(done.exit_code))
        if done.type == "FileChange" and done.status == "completed":
            self.header.note_changed(msgspec.json.decode(done.changes, type=dict[str, Raw]))
        return None

    def _response(self, item: _Item, *, bare: bool) -> Parsed | None:
        own_id = item.id or ""
        if item.type == "message":
            return self._message(item, bare=bare)
        if item.type == "agent_message":
            return Parsed("context", own_id, 0)
        if item.type == "reasoning":
            has_summary = len(item.summary) > len("null")
            return Parsed("thinking", own_id, 0) if has_summary else None
        if item.type.endswith("_call"):
            return self._call(item)
        if item.type.endswith("_call_output"):
            return self._result(item)
        return None

    def _message(self, item: _Item, *, bare: bool) -> Parsed | None:
        if item.role == "user":
            return self._user_message(item, bare=bare)
        if item.role == "assistant":
            text = _text(item.content)
            if text.strip():
                return Parsed("assistant", item.id or "", 0, text)
        return None

    def _call(self, item: _Item) -> Parsed:
        call_id = item.call_id or ""
        given = item.arguments or item.input or item.action or ""
        arguments = given if isinstance(given, str) else msgspec.json.encode(given).decode()
        call = describe_call(item.name or item.type.removesuffix("_call"), arguments)
        self.open_calls[call_id] = call
        self.reported_by_event = self.stopped = False
        if item.name == "request_user_input":
            self.asked = questions.asked(arguments)
        return Parsed("call", call_id, 0, call)

    def _result(self, item: _Item) -> Parsed | None:
        call = self.open_calls.pop(item.call_id or "", "")
        output = memoryview(item.output)
        is_refused = bool(_REFUSED.search(output[:80]))
        self.stopped = self.stopped or is_refused
        if self.reported_by_event and call.startswith(("exec", "shell")):
            return None
        exit_code = _EXIT_CODE.search(output[:300]) or _EXIT_CODE.search(output[-120:])
        own_id = f"{item.call_id}:out" if item.call_id else ""
        failed = bool(exit_code and int(exit_code[1]))
        if exit_code and not failed:
            self.succeeded(call)
        return Parsed("result", own_id, 0, call, failed=failed)

    def _user_message(self, item: _Item, *, bare: bool) -> Parsed | None:
        """Only the oldest format has its prompts here. The others report them in events."""
        typed, injected = _typed_and_injected(item.content)
        if not self.header.cwd and (found := compiled(_CWD).search("\n".join(injected))):
            self.header.cwd = found[1] or found[2]
        if bare and typed:
            return _prompt("", "\n".join(typed))
        return Parsed("context", item.id or "", 0) if injected else None

    def _identify(self, turn: Parsed, *, timed: bool) -> str:
        # A fork gives copied records new times but keeps their task ids, so those are the better anchor.
        anchor = self.task or (turn.time if timed else self.header.id)
        key = short_hash(anchor, turn.kind, turn.text)
        repeats = self.seen_in_task.get(key, -1) + 1
        self.seen_in_task[key] = repeats
        return f"{key}:{repeats}" if repeats else key

    def _is_copy(self, turn: Parsed) -> bool:
        if _sorts_by_time(self.task) and _sorts_by_time(self.header.id):
            return self.task < self.header.id
        return turn.time < self.header.created + _COPYING_SECONDS


def _opens_session(record: _Line) -> bool:
    """In the oldest format, the first line has an id and no type."""
    return record.type == "session_meta" or bool(record.id and not record.type)


def _ordinal(value: Any) -> int:
    return int(value or 0) % _LAST_ORDINAL


def _sorts_by_time(uuid: str) -> bool:
    """UUIDs of version 7 do."""
    return uuid[14:15] == "7"


def _typed_and_injected(raw: Raw) -> tuple[list[str], list[str]]:
    content = msgspec.json.decode(raw)
    parts = content if isinstance(content, list) else [content]
    typed, injected = [], []
    for text in map(text_of, parts):
        if text.strip() and not own_words(text):
            injected.append(text)
        else:
            typed.append(text)
    return typed, injected


def _prompt(own_id: str, message: str) -> Parsed:
    return Parsed("human", own_id, 0, compiled(_IDE_PREAMBLE).sub("", message).strip())


def _text(raw: Raw) -> str:
    return text_of(msgspec.json.decode(raw))


def home() -> Path:
    return paths.from_environment("CODEX_HOME", "~/.codex")


def find(root: Path) -> Iterator[str]:
    usual = (root / "sessions", root / "archived_sessions")
    folders = [folder for folder in usual if folder.is_dir()] or [root]
    found = {path for folder in folders for path in files.walk(folder, "rollout-")}
    for path in found:
        if path.endswith(".jsonl") or (path.endswith(".jsonl.zst") and path.removesuffix(".zst") not in found):
            yield path


def parser(path: Path, saved: bytes | None) -> Parser:
    if saved:
        return msgspec.msgpack.decode(saved, type=_Parser)
    named = compiled(_SESSION_ID).search(path.name)
    return _Parser(Header(named[0] if named else path.name.partition(".")[0]))


def body(line: bytes, part: int) -> str:
    record = _decode(line)
    item = record.payload or record
    if item.item:
        return _text(item.item.aggregated_output) or _text(item.item.content)
    text = _text(item.summary) or _text(item.content) or _text(item.message) or _text(item.output)
    with suppress(ValueError, KeyError, TypeError):  # The oldest format wraps output in a second layer of JSON.
        return str(msgspec.json.decode(text)["output"])
    return text


def titles(root: Path) -> dict[str, str]:
    names = {}
    with suppress(OSError):
        for _, line in files.read_lines(root / "session_index.jsonl", Cursor()):
            with suppress(ValueError, KeyError, TypeError):
                row = msgspec.json.decode(line)
                names[str(row["id"])] = str(row["thread_name"] or "")
    return names


def retention_days(root: Path) -> float | None:
    return None
