"""Write made-up sessions in the agents' own formats, for the demo, the evaluation and tests."""

import json
import time
import uuid
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from dream_tui import clock
from dream_tui.memory.publish.claude_folder import encoded

Record = dict[str, Any]
_STEP = 20


class Say(NamedTuple):
    text: str


class Reply(NamedTuple):
    text: str


class Run(NamedTuple):
    command: str
    output: str = ""
    failed: bool = False


Step = Say | Reply | Run


class Transcript:
    """One session's file. `add` appends to it, as its agent would."""

    def __init__(self, home: Path, project: Path, agent: str = "claude", start: float = 0, title: str = "") -> None:
        self.agent, self.project, self.time = agent, project, start or time.time() - 3600
        self.id, self._count = str(uuid.uuid4()), 0
        self._last: str | None = None
        opening: list[Record]
        if agent == "claude":
            self.path = home / ".claude" / "projects" / encoded(project) / f"{self.id}.jsonl"
            opening = [{"type": "ai-title", "aiTitle": title, "sessionId": self.id}] if title else []
        elif agent == "codex":
            stamp = time.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S", time.gmtime(self.time))
            self.path = home / ".codex" / "sessions" / f"{stamp}-{self.id}.jsonl"
            meta = {"id": self.id, "cwd": str(project), "originator": "codex-tui", "history_mode": "paginated"}
            opening = [self._codex_line("session_meta", meta)]
            if title:
                _append(home / ".codex" / "session_index.jsonl", [{"id": self.id, "thread_name": title}])
        else:
            self.id = f"session-{self.id}"
            self.path = home / ".dsh" / "sessions" / f"-{encoded(project)}--" / self.id / "session.v4.jsonl"
            created = int(self.time * 1000)
            opening = [{"type": "session", "version": 4, "id": self.id, "createdAt": created, "cwd": str(project)}]
            opening += [self._dsh_line("session/title", {"title": title})] if title else []
        _append(self.path, opening)

    def add(self, *steps: Step | str) -> "Transcript":
        """A plain string is something that the user says."""
        write = {"claude": self._claude, "codex": self._codex, "dsh": self._dsh}[self.agent]
        _append(self.path, (line for step in steps for line in write(Say(step) if isinstance(step, str) else step)))
        return self

    def _claude(self, step: Step) -> Iterator[Record]:
        if isinstance(step, Run):
            call = {"type": "tool_use", "id": uuid.uuid4().hex, "name": "Bash", "input": {"command": step.command}}
            result = {"type": "tool_result", "tool_use_id": call["id"], "content": step.output, "is_error": step.failed}
            messages: list[tuple[str, object]] = [("assistant", [call]), ("user", [result])]
        elif isinstance(step, Say):
            messages = [("user", step.text)]
        else:
            messages = [("assistant", [{"type": "text", "text": step.text}])]
        for role, content in messages:
            parent, self._last = self._last, str(uuid.uuid4())
            place = {
                "sessionId": self.id,
                "cwd": str(self.project),
                "entrypoint": "cli",
                "timestamp": clock.iso(self._tick()),
            }
            message = {"role": role, "content": content}
            yield {"type": role, "uuid": self._last, "parentUuid": parent, **place, "message": message}

    def _codex(self, step: Step) -> Iterator[Record]:
        item: Record
        if isinstance(step, Run):
            item = {"type": "CommandExecution", "command": ["bash", "-lc", step.command], "exit_code": int(step.failed)}
            item |= {"status": "failed" if step.failed else "completed", "aggregated_output": step.output}
            call = {"type": "custom_tool_call", "name": "exec", "call_id": uuid.uuid4().hex, "input": step.command}
            yield self._codex_line("response_item", call)
        else:
            kind = "UserMessage" if isinstance(step, Say) else "AgentMessage"
            item = {"type": kind, "content": [{"type": "text", "text": step.text}]}
        yield self._codex_line("event_msg", {"type": "item_completed", "item": item | {"id": uuid.uuid4().hex}})
        if isinstance(step, Reply):
            content = [{"type": "output_text", "text": step.text}]
            yield self._codex_line("response_item", {"type": "message", "role": "assistant", "content": content})

    def _dsh(self, step: Step) -> Iterator[Record]:
        own = uuid.uuid4().hex
        if isinstance(step, Run):
            arguments = json.dumps({"command": step.command})
            yield self._dsh_line("tool/call", {"callId": own, "name": "bash", "arguments": arguments})
            output = f"{step.output}\n[exit code: 1]" if step.failed else step.output
            content = [{"type": "text", "text": output}]
            yield self._dsh_line("tool/result", {"message": {"id": f"{own}-r", "toolCallId": own, "content": content}})
            return
        message = {"id": own, "content": [{"type": "text", "text": step.text}]}
        if isinstance(step, Say):
            yield self._dsh_line("user/message", message | {"source": {"kind": "user"}})
        else:
            yield self._dsh_line("assistant/message", {"message": message})

    def _codex_line(self, kind: str, payload: Record) -> Record:
        return {"timestamp": clock.iso(self._tick()), "ordinal": self._count - 1, "type": kind, "payload": payload}

    def _dsh_line(self, kind: str, data: Record) -> Record:
        return {"type": kind, "time": int(self._tick() * 1000), "seq": self._count - 1, "data": data}

    def _tick(self) -> float:
        self.time, self._count = self.time + _STEP, self._count + 1
        return self.time


def _append(path: Path, records: Iterable[Record]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a", encoding="utf-8") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)
