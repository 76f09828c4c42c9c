"""Seeded histories of invented Claude Code and Codex sessions: mostly tool output, as real ones are."""

import random
import re
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

import msgspec

LAST_PROMPT = "From now on always run the schema linter before you commit."
PROJECTS = 40
_START = datetime(2026, 1, 5, tzinfo=UTC).timestamp()
_COMMON = (
    "the to a of and in is it that for with this on we not be test file error when from then so now but can "
    "function value should returns call build check line import type module request config change update fails "
    "handler query cache index server client token key user order invoice retry timeout migration schema queue"
)
_CHINESE = ("看一下这个报错", "把订单接口的超时改短一点", "这个测试为什么失败", "先不要提交，我再看看")
_DEMANDS = (
    "Please update the changelog too.",
    "Does this need a test?",
    "Run the linter, commit and then open a pull request.",
    "Looks good, thanks.",
)
_COMMANDS = ("pytest -q tests/test_{}.py", "git log --oneline -- src/{}.py", "rg -n {} src", "make {}", "cat src/{}.py")

Record = dict[str, Any]


def make_history(home: Path, megabytes: float) -> int:
    """Sessions of very uneven length, two thirds of them Claude Code's. Gives their number."""
    written = number = 0
    while written < megabytes * 1e6:
        session = _session(home, number)
        size = min(session.random.lognormvariate(12.6, 1.1), megabytes * 1e6 / 4)
        written += session.write(size, f"Look at ticket{number} next.")
        number += 1
    return number


def make_giant(home: Path, project: Path, megabytes: float, last_prompt: str = LAST_PROMPT) -> Path:
    """One Claude Code session in `project` that ends with `last_prompt`. Gives its file."""
    session = _Claude(home, project, f"giant {project.name}", _START)
    session.write(megabytes * 1e6, last_prompt)
    return session.path


def make_many(home: Path, sessions: int) -> None:
    """Sessions of a few kilobytes each, spread over the same projects as `make_history` uses."""
    for number in range(sessions):
        session = _session(home, number, "small")
        session.output_size = 300
        session.write(1, f"Look at task{number} next.")


def make_project(home: Path, project: Path, numbers: range, *, real_sized: bool) -> None:
    """Sessions of one project. Small ones have as many typed turns as real ones, with little tool output."""
    for number in numbers:
        session = _Claude(home, project, f"project {number}", _START + number * 900)
        size = session.random.lognormvariate(12.6, 1.1) if real_sized else 12_000
        session.output_size = session.output_size if real_sized else 300
        session.write(size, session.random.choice(_DEMANDS))


def _session(home: Path, number: int, series: str = "") -> "_Session":
    agent = _Codex if number % 3 == 2 else _Claude
    return agent(home, home / "code" / f"project-{number % PROJECTS}", f"{series}{number}", _START + number * 900)


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """Words whose frequencies fall off by Zipf's law, so that a search index grows as it does on real text."""
    pick = random.Random(1).choice
    syllables = [first + vowel + last for first in "bcdfglmnprstv" for vowel in "aeiou" for last in ("", "n", "r", "l")]
    words = _COMMON.split() + ["".join(pick(syllables) for _ in range(pick((2, 2, 3)))) for _ in range(30_000)]
    return words, list(accumulate(1 / rank for rank in range(3, len(words) + 3)))


@cache
def _listing() -> str:
    """Tool output is cut from this, since composing gigabytes word by word would take minutes."""
    source, (words, weights) = random.Random(2), _vocabulary()
    shapes = (
        "    {} = {}.{}({})",
        'def {}_{}({}, {}=""):',
        "src/{}/{}.py: {} {}",
        "PASSED {}/{}::{}_{}",
        "# {} {} {} {}",
    )
    lines = (source.choice(shapes).format(*source.choices(words, cum_weights=weights, k=4)) for _ in range(40_000))
    return "\n".join(lines)


class _Session:
    path: Path
    output_size = 4000

    def __init__(self, project: Path, seed: str, time: float) -> None:
        self.random, self.project, self.time = random.Random(seed), project, time
        self.id = self.new_id()

    def write(self, size: float, last_prompt: str) -> int:
        (self.project / ".git").mkdir(parents=True, exist_ok=True)
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with self.path.open("wb") as file:
            file.writelines(map(_line, self.opening()))
            while True:
                file.writelines(map(_line, self._exchange()))
                if file.tell() >= size:
                    break
            file.writelines(map(_line, self.prompt(last_prompt)))
            return file.tell()

    def _exchange(self) -> Iterator[Record]:
        chinese = self.random.random() < 0.05
        yield from self.prompt(self.random.choice(_CHINESE) if chinese else self.prose(self.random.randint(5, 40)))
        for _ in range(self.random.randint(1, 2 + self.output_size // 300)):
            if self.random.random() < 0.3:
                yield from self.reply(self.prose(self.random.randint(8, 30)))
            command = self.random.choice(_COMMANDS).format(self.prose(1).lower().rstrip("."))
            start = self.random.randrange(len(_listing()) - 50_000)
            length = min(int(self.random.expovariate(1 / self.output_size)), 50_000)
            yield from self.run(command, _listing()[start : start + length], failed=self.random.random() < 0.04)
        yield from self.reply(self.prose(self.random.randint(20, 160)))

    def prose(self, length: int) -> str:
        words, weights = _vocabulary()
        return " ".join(self.random.choices(words, cum_weights=weights, k=length)).capitalize() + "."

    def new_id(self) -> str:
        return str(uuid.UUID(int=self.random.getrandbits(128), version=4))

    def tick(self) -> str:
        self.time += self.random.uniform(0.5, 8)
        return datetime.fromtimestamp(self.time, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def opening(self) -> Iterator[Record]:
        raise NotImplementedError

    def prompt(self, text: str) -> Iterator[Record]:
        raise NotImplementedError

    def reply(self, text: str) -> Iterator[Record]:
        raise NotImplementedError

    def run(self, command: str, output: str, *, failed: bool) -> Iterator[Record]:
        raise NotImplementedError


class _Claude(_Session):
    def __init__(self, home: Path, project: Path, seed: str, time: float) -> None:
        super().__init__(project, seed, time)
        self.path = home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(project)) / f"{self.id}.jsonl"
        self.last: str | None = None

    def opening(self) -> Iterator[Record]:
        yield {"type": "file-history-snapshot", "messageId": self.new_id(), "snapshot": {"trackedFileBackups": {}}}

    def prompt(self, text: str) -> Iterator[Record]:
        yield self._record("user", text)

    def reply(self, text: str) -> Iterator[Record]:
        yield self._record("assistant", [{"type": "text", "text": text}])

    def run(self, command: str, output: str, *, failed: bool) -> Iterator[Record]:
        call = f"toolu_{self.random.getrandbits(96):024x}"
        yield self._record(
            "assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": command}}]
        )
        result = {"type": "tool_result", "tool_use_id": call, "content": output, "is_error": failed}
        yield self._record("user", [result]) | {"toolUseResult": {"stdout": output, "stderr": ""}}

    def _record(self, role: str, content: object) -> Record:
        parent, self.last = self.last, self.new_id()
        message = {"role": role, "content": content}
        if role == "assistant":
            message |= {"model": "claude-sonnet-4-5", "usage": {"input_tokens": 9000, "output_tokens": 120}}
        where = {"cwd": str(self.project), "sessionId": self.id, "version": "2.1.100", "gitBranch": "main"}
        what = {"type": role, "message": message, "uuid": self.last, "timestamp": self.tick()}
        return {"parentUuid": parent, "isSidechain": False, **where, **what}


class _Codex(_Session):
    def __init__(self, home: Path, project: Path, seed: str, time: float) -> None:
        super().__init__(project, seed, time)
        start = datetime.fromtimestamp(time, UTC)
        self.path = home / f".codex/sessions/{start:%Y/%m/%d}/rollout-{start:%Y-%m-%dT%H-%M-%S}-{self.id}.jsonl"

    def opening(self) -> Iterator[Record]:
        instructions = {"text": _listing()[: self.output_size * 3]}
        yield self._record("session_meta", id=self.id, cwd=str(self.project), base_instructions=instructions)

    def prompt(self, text: str) -> Iterator[Record]:
        yield self._record("event_msg", type="task_started", turn_id=self.new_id())
        yield self._record("turn_context", cwd=str(self.project), model="gpt-5-codex")
        yield self._record("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])
        yield self._record("event_msg", type="user_message", message=text)

    def reply(self, text: str) -> Iterator[Record]:
        content = [{"type": "output_text", "text": text}]
        yield self._record("event_msg", type="agent_message", message=text)
        yield self._record("response_item", type="message", role="assistant", content=content)

    def run(self, command: str, output: str, *, failed: bool) -> Iterator[Record]:
        call, arguments = f"call_{self.random.getrandbits(96):024x}", msgspec.json.encode({"cmd": command}).decode()
        yield self._record(
            "response_item", type="function_call", name="exec_command", arguments=arguments, call_id=call
        )
        output = f"Process exited with code {int(failed)}\nOutput:\n{output}"
        yield self._record("response_item", type="function_call_output", call_id=call, output=output)
        yield self._record("event_msg", type="token_count", info={"input_tokens": 9000, "output_tokens": 120})

    def _record(self, kind: str, **payload: object) -> Record:
        return {"timestamp": self.tick(), "type": kind, "payload": payload}


def _line(record: Record) -> bytes:
    return msgspec.json.encode(record) + b"\n"
