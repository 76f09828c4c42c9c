"""Claude Code: `projects/<folder>/<session>.jsonl`, with subagents in a folder beside it."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from dream_tui import clock, paths
from dream_tui.sessions.readers import files
from dream_tui.sessions.transcript import Header, Parsed, Parser, Store, describe_call, text_of
from dream_tui.text import short_hash

AGENT = "claude"
STORE: Store = files
_INJECTED = re.compile(
    r"\s*(?:<(?:command-(?:name|message|args)|local-command-\w+|bash-(?:input|stdout|stderr)|task-notification"
    r"|teammate-message|(?:user-prompt-submit|session-start)-hook)[\s>]|\[Request interrupted by user"
    r"|This session is being continued from a previous conversation|Caveat: The messages below were generated)"
)
_ATTACHED = re.compile(r"<(system-reminder|ide_\w+)>.*?</\1>", re.S)
_MEMORY_SHORTCUT = re.compile(r"</?user-memory-input>")
_SLASH_COMMAND = re.compile(r"/[\w:-]+(?:\s|$)")
_STOPPED_BY_USER = re.compile(rb"\[Request interrupted by user|The user doesn't want to (?:proceed|take)")
_REASON_FOR_REFUSING = re.compile(r"The user doesn't want to .{0,400}?the user said:\s*(.+?)(?:\n\nNote: .*)?$", re.S)


class _Block(Struct, gc=False):
    type: str = ""
    text: str = ""
    thinking: Raw = Raw()
    id: str = ""
    name: str = ""
    input: Raw = Raw(b"{}")
    tool_use_id: str = ""
    content: Raw = Raw(b'""')
    is_error: bool | None = None


class _Message(Struct, gc=False):
    content: str | list[_Block] | None = None
    model: str | None = None

    def blocks(self) -> list[_Block]:
        return [_Block("text", self.content)] if isinstance(self.content, str) else self.content or []


class _Origin(Struct, gc=False):
    kind: str = "human"


class _Attachment(Struct, rename="camel", gc=False):
    type: str = ""
    prompt: Any = None
    command_mode: str = "prompt"
    origin: _Origin | None = None


class _Record(Struct, rename="camel", gc=False):
    type: str = ""
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    is_sidechain: bool | None = None
    is_meta: bool | None = None
    is_compact_summary: bool | None = None
    origin: _Origin | None = None
    forked_from: Any = None
    message: _Message | None = None
    attachment: _Attachment | None = None
    operation: str = ""
    content: Any = None
    custom_title: str = ""
    ai_title: str = ""


_decode = msgspec.json.Decoder(_Record).decode


class _Parser(Parser):
    named_by_user: bool = False
    prompt_after: dict[str, tuple[int, str]] = {}
    queue: list[Parsed] = []
    absorbed: list[Parsed] = []
    """Typed while the agent was busy. Newer versions repeat these as attachments, and older ones never."""

    def feed(self, line: bytes, position: int) -> Iterable[Parsed]:
        record = _decode(line)
        time = clock.seconds(record.timestamp) if record.timestamp else 0.0
        self._describe(record, time)
        if record.type == "assistant" and record.message:
            turns = self._reply(record, record.message, time)
        elif record.type == "user" and record.message:
            turns = self._user_message(record, record.message, time, position)
        elif record.attachment and record.attachment.type == "queued_command":
            turns = self._queued_command(record, record.attachment, time)
        else:
            self._bookkeeping(record, time, position)
            return ()
        self._place(turns, record, time, position)
        if record.type == "assistant" and self.absorbed:
            turns, self.absorbed = self.absorbed + turns, []
        return turns

    def unfinished(self) -> Iterable[Parsed]:
        return self.absorbed

    def waiting(self) -> Iterable[Parsed]:
        return self.queue + self.absorbed

    def _describe(self, record: _Record, time: float) -> None:
        header = self.header
        if not header.created:
            header.created = time
        if record.cwd and not header.cwd:
            header.cwd, header.branch = record.cwd, record.git_branch or ""
            if header.subagent:
                header.parent = record.session_id or ""

    def _place(self, turns: list[Parsed], record: _Record, time: float, position: int) -> None:
        """Give a record's turns their ids, their position and their origin."""
        if isinstance(record.forked_from, dict):
            self.header.parent = str(record.forked_from.get("sessionId", ""))
        for number, turn in enumerate(turns):
            own_id = record.uuid or short_hash(time or position, turn.kind, turn.text)
            turn.id = f"{own_id}:{number}" if number else own_id
            turn.position = position
            turn.inherited = bool(record.forked_from)

    def _bookkeeping(self, record: _Record, time: float, position: int) -> None:
        if record.type == "custom-title" and record.custom_title:
            self.header.title, self.named_by_user = record.custom_title, True
        elif record.type == "ai-title" and not self.named_by_user:
            self.header.title = record.ai_title
        elif record.type == "queue-operation":
            self._queue_operation(record.operation, text_of(record.content), time, position)

    def _queue_operation(self, operation: str, text: str, time: float, position: int) -> None:
        if operation == "enqueue":
            self.queue.append(Parsed("human", f"{_said(text)}-{time:.0f}", time, text, position=position))
        elif operation == "popAll":
            self.queue.clear()
        elif self.queue:
            named = (index for index, turn in enumerate(self.queue) if turn.id.startswith(_said(text)))
            turn = self.queue.pop(next(named, 0))
            if operation == "remove" and _typed(turn.text) and not _SLASH_COMMAND.match(turn.text):
                self.absorbed.append(turn)

    def _queued_command(self, record: _Record, attachment: _Attachment, time: float) -> list[Parsed]:
        text = text_of(attachment.prompt)
        self._recorded(text)
        by_person = attachment.command_mode == "prompt" and self._by_person(record, attachment.origin)
        typed = _typed(text) if by_person else ""
        return [Parsed("human" if typed else "context", "", time, typed)]

    def _reply(self, record: _Record, message: _Message, time: float) -> list[Parsed]:
        if message.model and not message.model.startswith("<"):
            self.header.model = message.model
        from_a_subagent = bool(record.is_sidechain and not self.header.subagent)
        return list(self._reply_blocks(message.blocks(), time, from_a_subagent))

    def _reply_blocks(self, blocks: list[_Block], time: float, from_a_subagent: bool) -> Iterator[Parsed]:
        for part, block in enumerate(blocks):
            if block.type == "tool_use":
                call = describe_call(block.name, block.input)
                self.open_calls[block.id] = call
                yield Parsed("call", "", time, call, part)
            elif block.type == "thinking" and len(block.thinking) > len('""'):
                yield Parsed("thinking", "", time, part=part)
            elif not block.text.strip():
                continue
            elif from_a_subagent:
                yield Parsed("context", "", time, part=part)
            else:
                yield Parsed("assistant", "", time, block.text, part)

    def _user_message(self, record: _Record, message: _Message, time: float, position: int) -> list[Parsed]:
        blocks = message.blocks()
        if any(block.type == "tool_result" for block in blocks):
            return list(self._results(record, blocks, time))
        return list(self._prompt(record, blocks, time, position))

    def _results(self, record: _Record, blocks: list[_Block], time: float) -> Iterator[Parsed]:
        for part, block in enumerate(blocks):
            if block.type != "tool_result":
                continue
            stopped = block.is_error and _STOPPED_BY_USER.search(memoryview(block.content)[:200])
            failed = bool(block.is_error and not stopped)
            yield Parsed("result", "", time, self.open_calls.pop(block.tool_use_id, ""), part, failed)
            if stopped and self._by_person(record, None):
                reason = _REASON_FOR_REFUSING.match(text_of(msgspec.json.decode(block.content)))
                if reason:
                    yield Parsed("human", "", time, reason[1].strip(), part)

    def _prompt(self, record: _Record, blocks: list[_Block], time: float, position: int) -> Iterator[Parsed]:
        texts = [block.text for block in blocks if block.type == "text"]
        typed = "\n".join(filter(None, map(_typed, texts))) if self._by_person(record, record.origin) else ""
        if not typed:
            yield Parsed("context", "", time, part=-1)
            return
        self._recorded(typed)
        self.header.scripted = record.entrypoint in ("sdk-cli", "sdk-py", "sdk-ts")
        if record.parent_uuid:
            earlier = self.prompt_after.get(record.parent_uuid)
            if earlier and earlier[1] == record.uuid:
                return
            if earlier:
                self.rewound.append((earlier[0], position))
            self.prompt_after[record.parent_uuid] = (position, record.uuid or "")
        yield Parsed("human", "", time, typed, scripted=self.header.scripted)

    def _by_person(self, record: _Record, origin: _Origin | None) -> bool:
        injected = record.is_meta or record.is_compact_summary or record.is_sidechain or self.header.subagent
        return not injected and (origin is None or origin.kind == "human")

    def _recorded(self, text: str) -> None:
        self.absorbed = [turn for turn in self.absorbed if not turn.id.startswith(_said(text))]


def _said(text: str) -> str:
    """Starts a queued turn's id, and so finds the turn again after its text was masked."""
    return short_hash("human", text.strip())


def _typed(text: str) -> str:
    if _INJECTED.match(text):
        return ""
    return _MEMORY_SHORTCUT.sub("", _ATTACHED.sub("", text)).strip()


def home() -> Path:
    return paths.claude_home()


def find(root: Path) -> Iterator[str]:
    for project in files.entries(files.subfolder_or_root(root, "projects")):
        for entry in files.entries(project.path):
            if entry.name.endswith(".jsonl"):
                yield entry.path
            else:
                yield from (path for path in files.walk(f"{entry.path}/subagents", "agent-") if path.endswith(".jsonl"))


def parser(path: Path, saved: bytes | None) -> Parser:
    if saved:
        return msgspec.msgpack.decode(saved, type=_Parser)
    return _Parser(Header(path.stem, subagent=path.stem.startswith("agent-")))


def body(line: bytes, part: int) -> str:
    record = _decode(line)
    if not record.message:
        return text_of(record.attachment.prompt) if record.attachment else ""
    blocks = record.message.blocks()
    if part < 0:
        return "\n".join(block.text or f"[{block.type}]" for block in blocks)
    block = blocks[part]
    return block.text or text_of(msgspec.json.decode(block.thinking or block.content))


def titles(root: Path) -> dict[str, str]:
    return {}


def retention_days(root: Path) -> float | None:
    try:
        return float(json.loads((root / "settings.json").read_bytes())["cleanupPeriodDays"])
    except (OSError, ValueError, KeyError, TypeError):
        return 30
