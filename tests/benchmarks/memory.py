"""add, revert and log as whole processes, in a memory of 5,000 entries and 2,000 commits against a small one."""

import os
import random
import statistics
import subprocess
import sys
import time
from pathlib import Path
from unittest.mock import patch

import msgspec

from dream_tui import clock
from dream_tui.actions.access import open_memory
from dream_tui.memory.entry import KINDS, Entry, Evidence
from dream_tui.memory.git.repository import AUTHOR, data
from dream_tui.memory.markdown import syntax
from dream_tui.memory.snapshot import RECORDS
from dream_tui.settings import change
from dream_tui.workspace import Workspace
from tests.benchmarks import Row

SMALL, LARGE = (20, 10), (5_000, 2_000)
_TOPICS = 40
_REPEATS = 9
_MOST = 3


def measure(scratch: Path) -> list[Row]:
    home = scratch / "memory-home"
    environment = {"HOME": str(home), "DREAM_HOME": str(home / "dream"), "PATH": os.environ["PATH"]}
    with patch.dict(os.environ, environment, clear=True):
        projects = [build(home / f"project-{entries}", entries, commits) for entries, commits in (SMALL, LARGE)]
        seconds: dict[tuple[str, Path], list[float]] = {}
        for repeat in range(_REPEATS):
            for project in projects:  # In turns, so that a busy machine slows both alike.
                steps = {"add": ["memory", "add", f"Rule {repeat}."], "revert": ["revert", "HEAD"], "log": ["log"]}
                for name, arguments in steps.items():
                    seconds.setdefault((name, project), []).append(_timed(project, [*arguments, "--json"]))
    rows = []
    for name in "add", "revert", "log":
        small, large = (statistics.median(seconds[name, project]) for project in projects)
        work = f"{name} at {LARGE[0]:,} entries and {LARGE[1]:,} commits"
        result = f"{large:.2f} s, {large / small:.1f} times the {small:.2f} s at {SMALL[0]} entries"
        rows.append(Row(work, result, f"at most {_MOST} times", large <= _MOST * small))
    return rows


def build(project: Path, entries: int, commits: int) -> Path:
    """The history is written in one stream, in the shape that dreams leave, since 2,000 real ones take minutes."""
    project.mkdir(parents=True)
    workspace, chance = Workspace(project), random.Random(1)
    change(workspace, "layout", "claude")
    memory = open_memory(workspace)
    words = ["".join(chance.choices("aeioubdklmnprst", k=chance.randint(3, 9))) for _ in range(4_000)]
    topics: dict[str, bytes] = {}
    with memory.locked():
        memory.settle()
        stream = [f"reset refs/heads/main\nfrom {memory.repo.head()}\n".encode()]
        for number in range(commits):
            stream.append(f"commit refs/heads/main\ncommitter {AUTHOR} {int(time.time())} +0000\n".encode())
            stream.append(data(b"Dream: added some entries\n\nDream-By: dream\n"))
            for _ in range(entries * number // commits, entries * (number + 1) // commits):
                entry = _entry(chance, words)
                line = syntax.marked_bullet(entry.text, entry.id, "\n").raw.encode()
                topics[entry.topic] = topics.get(entry.topic, b"") + line
                files = {
                    f"{entry.topic}.md": topics[entry.topic],
                    f"{RECORDS}{entry.id}.toml": msgspec.toml.encode(entry),
                }
                stream += [b"M 100644 inline %b\n%b" % (path.encode(), data(each)) for path, each in files.items()]
        with memory.moving_head():
            memory.repo.run("fast-import", "--quiet", feed=b"".join(stream))
        memory.settle()
    return project


def _entry(chance: random.Random, words: list[str]) -> Entry:
    text, now = " ".join(chance.choices(words, k=14)).capitalize() + ".", clock.now()
    evidence = Evidence(chance.randbytes(16).hex(), chance.randbytes(16).hex(), text, (0, len(text)), now)
    topic = f"topic-{chance.randrange(_TOPICS)}"
    return Entry(chance.randbytes(5).hex(), text, chance.choice(KINDS), topic, created=now, evidence=(evidence,))


def _timed(project: Path, arguments: list[str]) -> float:
    start = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "dream_tui", *arguments], cwd=project, check=True, capture_output=True, input=b""
    )
    return time.perf_counter() - start
