"""Claude Code: `projects/<folder>/<session>.jsonl`, with subagents in a folder beside it."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw, Struct

from dream_tui import agent_settings, clock, paths
from dream_tui.sessions.readers import files, questions
from dream_tui.sessions.readers.claude_queue import Queue
from dream_tui.sessions.readers.wrappers import handed_over, own_words, slash_command
from dream_tui.sessions.transcript import Header, Parsed, Parser, Store, TurnKind, describe_call, name_turns, text_of
from dream_tui.text import compiled, short_hash

AGENT = "claude"
STORE: Store = files
_COMMAND = (
    r"(?s)\s*(?:<command-message>[^<]*</command-message>\s*)?<command-name>/?([^<]*)</command-name>"
    r"(?:[^<]*<command-message>[^<]*</command-message>)?(?:\s*<command-args>(.*)</command-args>)?"
)
_INTERRUPT = "[Request interrupted by user"
_STOPPED_BY_USER = (
    rb"\[Request interrupted by user|The user doesn't want to (?:proceed|take)|Permission for this tool use was denied"
)
_REASON_FOR_REFUSING = (
    r"(?s)(?:The user doesn't want to|Permission for this tool use) .{0,400}?"
    r"(?:[Tt]he user said|reason for the rejection):"
    r"(?!\s*The user (?:wants to clarify|has indicated))\s*(.+?)(?:\n\nNote: .*)?$"
)
_ANSWER = r'(?s)"([^"\n]+)"="(.*?)"(?=, "|\. You can now continue| user notes: | selected preview:|\.?\Z)'
_TOO_SOON_TO_TYPE = 3.0
"""Seconds after the program's start. A prompt that comes sooner was on its command line."""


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
    hook_name: str = ""
    prompt: Any = None
    command_mode: str = "prompt"
    origin: _Origin | None = None


class _Note(Struct):
    notes: str = ""


class _Answered(Struct):
    answers: dict[str, Any] = {}
    annotations: dict[str, _Note] = {}


class _Record(Struct, rename="camel", gc=False):
    type: str = ""
    subtype: str | None = None
    uuid: str | None = None
    parent_uuid: str | None = None
    session_id: str | None = None
    timestamp: str | None = None
    cwd: str | None = None
    git_branch: str | None = None
    entrypoint: str | None = None
    permission_mode: str | None = None
    prompt_source: str | None = None
    plan_content: Raw = Raw()
    tool_use_result: Raw = Raw(b"{}")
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
    queue: Queue = msgspec.field(default_factory=Queue)
    launched: float = 0.0
    attended: bool = False
    """Whether a person has shown that they are there, as in an app that drives the agent through its SDK."""
    timer_fired: bool = False

    def feed(self, line: bytes, position: int) -> Iterable[Parsed]:
        record = _decode(line)
        if not (self.header.created and self.header.cwd):
            self._describe(record)
        if record.type == "assistant" and record.message:
            turns = self._reply(record, record.message)
        elif record.type == "user" and record.message:
            turns = self._user_message(record, record.message, position)
        elif record.attachment and record.attachment.type == "queued_command":
            turns = self._queued_command(record, record.attachment)
        else:
            self._bookkeeping(record, position)
            return ()
        self._place(turns, record, position)
        if self.queue.absorbed and record.type == "assistant":
            return self.queue.take_absorbed() + turns
        return turns

    def unfinished(self) -> Iterable[Parsed]:
        return self.queue.absorbed

    def waiting(self) -> Iterable[Parsed]:
        return self.queue.prompts + self.queue.absorbed

    def _describe(self, record: _Record) -> None:
        header = self.header
        if not header.created:
            header.created = clock.seconds(record.timestamp)
        if record.cwd and not header.cwd:
            header.cwd = record.cwd
            if header.subagent:
                header.parent = record.session_id or ""

    def _place(self, turns: list[Parsed], record: _Record, position: int) -> None:
        """Give a record's turns their ids, their time, their position and their origin."""
        branches = self.header.branches
        if record.git_branch and not (branches and branches[-1] == record.git_branch):
            self.header.note_branch(record.git_branch)
        if isinstance(record.forked_from, dict):
            self.header.parent = str(record.forked_from.get("sessionId", ""))
        if not turns:
            return
        time = clock.seconds(record.timestamp)
        name_turns(turns, record.uuid or short_hash(time or position, turns[0].kind, turns[0].text))
        for turn in turns:
            turn.time, turn.position, turn.inherited = time, position, bool(record.forked_from)

    def _bookkeeping(self, record: _Record, position: int) -> None:
        if record.attachment:
            if record.attachment.hook_name == "SessionStart:startup":
                self.launched = clock.seconds(record.timestamp)
        elif record.type == "custom-title" and record.custom_title:
            self.header.title, self.named_by_user = record.custom_title, True
        elif record.type == "ai-title" and not self.named_by_user:
            self.header.title = record.ai_title
        elif record.type == "queue-operation":
            self.queue.apply(record.operation, text_of(record.content), clock.seconds(record.timestamp), position)
        elif record.subtype == "scheduled_task_fire":
            self.timer_fired = True

    def _queued_command(self, record: _Record, attachment: _Attachment) -> list[Parsed]:
        text = text_of(attachment.prompt)
        self.queue.attached(text)
        by_person = attachment.command_mode == "prompt" and self._by_person(record, attachment.origin)
        typed = own_words(text) if by_person else ""
        return [self.typed(typed) if typed else Parsed("context", "", 0)]

    def _reply(self, record: _Record, message: _Message) -> list[Parsed]:
        if message.model and not message.model.startswith("<"):
            self.header.model = message.model
        self.timer_fired = False
        turns = []
        for part, block in enumerate(message.blocks()):
            if block.type == "tool_use":
                call = describe_call(block.name, block.input)
                self.open_calls[block.id], self.stopped = call, False
                turns.append(Parsed("call", "", 0, call, part))
            elif block.type == "thinking" and len(block.thinking) > len('""'):
                turns.append(Parsed("thinking", "", 0, part=part))
            elif block.text.strip():
                is_a_subagents = record.is_sidechain and not self.header.subagent
                kind: TurnKind = "context" if is_a_subagents else "assistant"
                turns.append(Parsed(kind, "", 0, "" if is_a_subagents else block.text, part))
        return turns

    def _user_message(self, record: _Record, message: _Message, position: int) -> list[Parsed]:
        blocks = message.blocks()
        if len(blocks) == 1 and blocks[0].type == "tool_result":  # As nearly all are.
            return self._result(record, blocks[0], 0)
        texts = self._texts_by_person(record, blocks)
        results = [(part, block) for part, block in enumerate(blocks) if block.type == "tool_result"]
        if not results:
            return self._prompt(record, texts, position)
        turns = [turn for part, block in results for turn in self._result(record, block, part)]
        if remark := _own_words_in(texts):
            self.queue.attached(remark)
            turns.append(self.typed(remark))
        return turns

    def _texts_by_person(self, record: _Record, blocks: list[_Block]) -> list[str]:
        if not self._by_person(record, record.origin):
            return []
        texts = [block.text for block in blocks if block.type == "text"]
        if texts and texts[0].startswith(_INTERRUPT):
            self.stopped = self.attended = True
        return texts

    def _result(self, record: _Record, block: _Block, part: int) -> list[Parsed]:
        call = self.open_calls.pop(block.tool_use_id, "")
        result = Parsed("result", "", 0, call, part)
        if not block.is_error:
            self.succeeded(call)
            return [result, *self._answers(record, block)] if call == "AskUserQuestion" else [result]
        if compiled(_STOPPED_BY_USER).search(memoryview(block.content)[:200]):
            return [result, *self._refusal(record, block)]
        result.failed = True
        return [result]

    def _refusal(self, record: _Record, result: _Block) -> Iterator[Parsed]:
        if self._by_person(record, None):
            self.stopped = True
            if reason := compiled(_REASON_FOR_REFUSING).match(text_of(msgspec.json.decode(result.content))):
                yield self.typed(reason[1].strip())

    def _answers(self, record: _Record, result: _Block) -> Iterator[Parsed]:
        if not self._by_person(record, None):
            return
        self.attended = True
        answered = _answered(record, result)
        with_options = {turn.id: turn.text for turn in questions.asked(record.tool_use_result)}
        for number, (question, answer) in enumerate(answered.answers.items()):
            chosen = answer if isinstance(answer, list) else [answer]
            note = answered.annotations.get(question, _Note()).notes
            yield from questions.exchange(self, with_options.get(question, question), [*chosen, note], number)

    def _prompt(self, record: _Record, texts: list[str], position: int) -> list[Parsed]:
        is_timed, self.timer_fired = self.timer_fired, False
        if is_timed or not texts:
            return [Parsed("context", "", 0, part=-1)]
        whole = "\n".join(texts)
        context, typed = _context_and_typed(record, texts)
        if not typed:
            return [context]
        if not context.text and (mistaken := self.queue.prompted(whole)) is not None:
            self.rewound.append((mistaken, mistaken + 1))
        if self._repeats_or_rewinds(record, position):
            return []
        self.attended = self.attended or whole.startswith("<system_instruction>")
        self.header.scripted = self._is_scripted(record, typed)
        turn = self.typed(typed, scripted=self.header.scripted)
        if not context.text:
            return [turn]
        context.id = ":context"
        return [context, turn]

    def _repeats_or_rewinds(self, record: _Record, position: int) -> bool:
        """Whether the record was written before. Another prompt in the place of an earlier one rewinds that."""
        if not record.parent_uuid:
            return False
        earlier = self.prompt_after.get(record.parent_uuid)
        if earlier and earlier[1] == record.uuid:
            return True
        if earlier:
            self.rewound.append((earlier[0], position))
        self.prompt_after[record.parent_uuid] = (position, record.uuid or "")
        return False

    def _is_scripted(self, record: _Record, typed: str) -> bool:
        if record.entrypoint in ("sdk-py", "sdk-ts"):
            return not self.attended
        # Orchestrators start the interactive program with a prepared text, and let it run unasked.
        at_launch = bool(self.launched) and clock.seconds(record.timestamp) - self.launched < _TOO_SOON_TO_TYPE
        is_launched = at_launch and record.permission_mode == "bypassPermissions" and "\n" in typed
        return is_launched or record.entrypoint == "sdk-cli"

    def _by_person(self, record: _Record, origin: _Origin | None) -> bool:
        injected = record.is_meta or record.is_compact_summary or record.is_sidechain or self.header.subagent
        return not injected and record.prompt_source != "system" and (origin is None or origin.kind == "human")


def _context_and_typed(record: _Record, texts: list[str]) -> tuple[Parsed, str]:
    """A prompt as the program's part of it, and the person's."""
    whole = "\n".join(texts)
    if plan := handed_over(whole, is_marked=len(record.plan_content) > len("null")):
        return Parsed("context", "", 0, plan[0], part=-1, scripted=True), plan[1]
    wrapped = compiled(_COMMAND).match(whole)
    if wrapped and (command := slash_command(f"/{wrapped[1]} {wrapped[2] or ''}")):
        return Parsed("context", "", 0, command[0], part=-1), command[1]
    return Parsed("context", "", 0, part=-1), _own_words_in(texts)


def _own_words_in(texts: list[str]) -> str:
    return "\n".join(filter(None, map(own_words, texts)))


def _answered(record: _Record, result: _Block) -> _Answered:
    """From the result's data, or else from the sentence that the model got."""
    with suppress(ValueError):
        answered = msgspec.json.decode(record.tool_use_result, type=_Answered)
        if answered.answers:
            return answered
    return _Answered(dict(compiled(_ANSWER).findall(text_of(msgspec.json.decode(result.content)))))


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
    chosen: dict[str, Any] = agent_settings.read(root / "settings.json")
    try:
        return float(chosen["cleanupPeriodDays"])
    except (ValueError, KeyError, TypeError):
        return 30
