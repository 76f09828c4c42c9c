"""Run the real `dream` over a history, and compare the memory that it leaves with the labels."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Sized
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dream_tui.errors import DreamError
from tests.evaluation.histories import History, Label

_AGENT_FOLDERS = ("XDG_", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "DSH_HOME", "GEMINI_", "OPENCODE_", "OPENCLAW_", "DREAM_")


@dataclass
class Score:
    kept: list[Label] = field(default_factory=list)
    missed: list[Label] = field(default_factory=list)
    wrong: list[Label] = field(default_factory=list)
    avoided: list[Label] = field(default_factory=list)
    useful: list[str] = field(default_factory=list)
    junk: list[str] = field(default_factory=list)

    def __add__(self, other: "Score") -> "Score":
        return Score(**{name: values + getattr(other, name) for name, values in vars(self).items()})

    def shares(self) -> dict[str, tuple[int, int]]:
        pairs: dict[str, tuple[Sized, Sized]] = {
            "kept": (self.kept, self.missed),
            "wrong": (self.wrong, self.avoided),
            "precision": (self.useful, self.junk),
        }
        return {name: (len(hits), len(hits) + len(rest)) for name, (hits, rest) in pairs.items()}


def score(history: History, entries: list[str]) -> Score:
    result = Score()
    for label in history.keep:
        (result.kept if any(map(label.matches, entries)) else result.missed).append(label)
    for label in history.drop:
        (result.wrong if any(map(label.matches, entries)) else result.avoided).append(label)
    for entry in entries:
        (result.useful if any(label.matches(entry) for label in history.keep) else result.junk).append(entry)
    return result


def dream_over(history: History, model: str, api_base: str = "") -> tuple[list[str], dict[str, Any]]:
    """The active entries after one dream in a throwaway home, and what `dream run` reported."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        project = history.write(home)
        # A model needs its key from the environment, but nothing may lead back to the user's own sessions or memory.
        kept = {
            name: value
            for name, value in os.environ.items()
            if name.endswith("_KEY") or not name.startswith(_AGENT_FOLDERS)
        }
        environment = kept | {"HOME": str(home), "TZ": "UTC"}

        def dream(*words: str) -> Any:
            command = [sys.executable, "-m", "dream_tui", *words, "-w", str(project), "--json"]
            done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
            if done.returncode:
                raise DreamError(f"`dream {words[0]}` failed on {history.name}: {(done.stderr or done.stdout).strip()}")
            return json.loads(done.stdout)

        run = dream("run", "--model", model, "--review", "none", *(["--api-base", api_base] if api_base else []))
        return [entry["text"] for entry in dream("memory", "list") if entry["status"] == "active"], run
