"""The hooks as an agent runs them, through a shell, against a bare start of Python."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from tests.benchmarks import Row

_ENTRIES, _TOPICS, _ROUNDS = 5000, 50, 40
_TRAPS, _GUARDS = 50, 5
_TARGETS = {
    ("Stop",): ("stop hook, nothing due", 1),
    ("PreToolUse", "PostToolUse"): (f"both hooks of a command that meets none of {_TRAPS} traps", 1),
    ("SessionStart",): ("start hook", 3.5),
    ("UserPromptSubmit",): (f"recall over {_ENTRIES:,} entries", 5),
}
_SPEAKING = ("SessionStart", "UserPromptSubmit")


def measure(scratch: Path) -> Iterator[Row]:
    project = scratch / "hooks" / "shop"
    environment = {"HOME": str(project.parent), "PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
    prompt = _write_memory(project)

    def run(command: list[str], event: object = None) -> tuple[float, bytes]:
        stdin, start = json.dumps(event).encode(), time.perf_counter()
        done = subprocess.run(command, cwd=project, env=environment, input=stdin, capture_output=True, check=True)
        return time.perf_counter() - start, done.stdout

    def dream(*arguments: str) -> Any:
        return json.loads(run([sys.executable, "-m", "dream_tui", *arguments, "--json"])[1])

    for arguments in ["install", "codex"], ["memory", "add", "Keep the changelog short."], ["run"]:
        dream(*arguments)
    for entry in dream("memory", "list", "--topic", "traps")[:_GUARDS]:
        dream("memory", "guard", entry["id"], "--yes")
    hooks = json.loads((project.parent / ".codex" / "hooks.json").read_text())["hooks"]
    times: dict[str, list[float]] = {name: [] for name in ("python", *hooks)}
    for number in range(_ROUNDS):  # In turns, so that a busy moment costs all alike.
        event = {
            "session_id": f"s{number}",
            "cwd": str(project),
            "prompt": prompt,
            "last_assistant_message": prompt * 9,
            "tool_input": {"command": "cd web && make check 2>&1 | tail -40"},
            "tool_response": f"{prompt}\n" * 40,
        }
        times["python"].append(run([sys.executable, "-c", "pass"])[0])
        for name in hooks:
            seconds, output = run(["/bin/sh", "-c", hooks[name][0]["hooks"][0]["command"]], event)
            if bool(output) != (name in _SPEAKING):
                raise RuntimeError(f"The {name} hook printed {output!r}.")
            times[name].append(seconds)
    python = statistics.median(times["python"])
    for names, (work, target) in _TARGETS.items():
        took = sum(statistics.median(times[name]) for name in names)
        result = f"{took * 1000:.1f} ms, {took / python:.1f} times `python -c pass`"
        yield Row(work, result, f"at most {target} times", took <= target * python)


def _write_memory(project: Path) -> str:
    """Entries of 16 words whose frequencies fall as in prose, a full index, and a prompt of 30 such words."""
    chance = random.Random(1)
    words = ["".join(chance.choices("abcdefghiklmnoprstu", k=chance.randint(3, 9))) for _ in range(8000)]
    weights = [1 / (rank + 20) for rank in range(len(words))]

    def sentence(length: int) -> str:
        return " ".join(chance.choices(words, weights, k=length)).capitalize() + "."

    (project / "memory").mkdir(parents=True)
    subprocess.run(["git", "init", "-q", project], check=True)
    files = {project / "memory" / f"topic-{number}.md": _ENTRIES // _TOPICS for number in range(_TOPICS)}
    for file, size in (files | {project / "MEMORY.md": 150}).items():
        file.write_text("".join(f"- {sentence(16)}\n" for _ in range(size)))
    traps = (f"- `make job-{n}` fails with “{sentence(5)}”. Use `just job-{n}` instead.\n" for n in range(_TRAPS))
    (project / "memory" / "traps.md").write_text("".join(traps))
    return sentence(30)
