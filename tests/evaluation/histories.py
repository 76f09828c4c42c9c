"""The made-up histories: a few labelled exchanges from `histories/`, buried in ordinary work from `noise/`."""

import random
import re
import tomllib
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from dream_tui.actions.demo.transcripts import Reply, Run, Say, Step, Transcript

FOLDER = Path(__file__).parent
_AGENTS = ("claude", "codex", "dsh")
_DAYS_APART = 3
_STEP_START = re.compile(r"^(?=(?:user|agent|ok|failed): )", re.M)


@dataclass(frozen=True)
class Label:
    """An entry matches when it holds every pattern of `all`, and not `unless`."""

    case: str
    all: list[str]
    unless: str = ""

    def matches(self, text: str) -> bool:
        excused = self.unless and re.search(self.unless, text, re.I)
        return not excused and all(re.search(pattern, text, re.I) for pattern in self.all)


@dataclass(frozen=True)
class History:
    name: str
    memory: list[str]
    sessions: list[tuple[date, list[Step]]]
    keep: list[Label]
    drop: list[Label]

    def write(self, home: Path) -> Path:
        """Leave the project and its sessions under `home` as three agents would have. Returns the project's folder."""
        project = home / "code" / self.name
        project.mkdir(parents=True)
        if self.memory:
            lines = "".join(f"- {line}\n" for line in self.memory)
            (project / "MEMORY.md").write_text(f"# {self.name}\n\n{lines}", encoding="utf-8")
        for number, (day, steps) in enumerate(self.sessions):
            start = datetime.combine(day, time(10), UTC).timestamp()
            Transcript(home, project, _AGENTS[number % len(_AGENTS)], start).add(*steps)
        return project


def names() -> list[str]:
    return sorted(path.stem for path in (FOLDER / "histories").glob("*.toml"))


def load(name: str) -> History:
    """The last session is dated yesterday, so that no fact has had time to go stale."""
    data = tomllib.loads((FOLDER / "histories" / f"{name}.toml").read_text(encoding="utf-8"))
    noise = _exchanges((FOLDER / "noise" / f"{data['language']}.txt").read_text(encoding="utf-8"))
    chance = random.Random(name)
    chance.shuffle(noise)
    count = len(data["sessions"])
    sessions = []
    for number, script in enumerate(data["sessions"]):
        labelled, ordinary = _exchanges(script), noise[number::count]
        sources = [labelled] * len(labelled) + [ordinary] * len(ordinary)
        chance.shuffle(sources)
        day = datetime.now(UTC).date() - timedelta(1 + _DAYS_APART * (count - 1 - number))
        sessions.append((day, [step for source in sources for step in source.pop(0)]))
    eve = (sessions[-1][0] - timedelta(1)).isoformat()
    keep, drop = ([_label(row, eve) for row in data[side]] for side in ("keep", "drop"))
    return History(name, data.get("memory", []), sessions, keep, drop)


def _label(row: dict[str, Any], eve: str) -> Label:
    """`EVE` in a pattern is the day before the last session."""
    patterns = [pattern.replace("EVE", eve) for pattern in row["all"]]
    return Label(row["case"], patterns, row.get("unless", "").replace("EVE", eve))


def _exchanges(script: str) -> list[list[Step]]:
    """A line of `--` ends an exchange. A command's output follows it after ` => `."""
    return [[_step(text) for text in _STEP_START.split(part) if text.strip()] for part in script.split("\n--\n")]


def _step(text: str) -> Step:
    speaker, _, said = text.strip().partition(": ")
    if speaker in ("ok", "failed"):
        command, _, output = said.partition(" => ")
        return Run(command, output, failed=speaker == "failed")
    return Say(said) if speaker == "user" else Reply(said)
