"""Indexing and search as whole processes, beside `fast-resume` where its `fr` is on the PATH."""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from unittest import mock

from dream_tui import paths, storage
from dream_tui.sessions.catalog import database
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.search import search
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace
from tests.benchmarks import Row, history

_DREAM = Path(sys.executable).with_name("dream")
_LONGEST_INDEXING = 600
_HISTORY_MB = 400
_GIANT_MB = 500
_MANY_SESSIONS = 20_000
_QUERY = "test error"
_APP_QUERIES = ("the", "test error", '"in the"', "con", "migration sche", "ticket17", "测试", "zzzzqq")
_STORES = (".claude/projects", ".codex/sessions", ".codex/archived_sessions")
# A child's peak memory starts at its parent's, so a small process stands between.
_LAUNCHER = """
import os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3), file=sys.stderr)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""
    output: str


class Home:
    def __init__(self, path: Path) -> None:
        self.path, self.environment = path, {"HOME": str(path)}

    def run(self, *command: object) -> Run:
        arguments = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(
            arguments, env=os.environ | self.environment, cwd=self.path, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise RuntimeError(f"{command} failed: {done.stderr}")
        seconds, megabytes = map(float, done.stderr.split()[-2:])
        return Run(seconds, megabytes, done.stdout)

    def dream(self, *arguments: object) -> Run:
        return self.run(_DREAM, *arguments, "--json")

    def search(self, query: str = _QUERY) -> Run:
        return self.dream("search", "--all", query)

    def index(self, dream: Path = _DREAM) -> Run:
        self._forget()
        return self.run(dream, "search", "--all", _QUERY, "--json")

    def first_answer(self) -> Run:
        """Ends only once the rest has been read in the background, so that this slows no other run."""
        self._forget()
        run = self.dream("search", "--all", "--no-wait", _QUERY)
        with mock.patch.dict(os.environ, self.environment):
            deadline = time.monotonic() + _LONGEST_INDEXING
            while not database.is_complete() or storage.is_locked(database.lock_file()):
                if time.monotonic() > deadline:
                    raise RuntimeError("The catalog was not made in the background.")
                time.sleep(0.1)
        return run

    def _forget(self) -> None:
        with mock.patch.dict(os.environ, self.environment):
            shutil.rmtree(paths.cache_dir(), ignore_errors=True)

    def size(self) -> str:
        total = sum(file.stat().st_size for store in _STORES for file in (self.path / store).rglob("*.jsonl*"))
        return f"{total / 1e6:,.0f} MB"


def measure(
    scratch: Path, given: Path | None = None, *, large: bool = False, against: Path | None = None
) -> Iterator[Row]:
    home = _history(scratch / "usual", _HISTORY_MB, given)
    if against:
        yield _against_version(home, against)
    yield from _against_peer(home)
    yield _search_in_app(home, judged=False)
    if large:
        yield from _growth(_history(scratch / "made", _HISTORY_MB) if given else home)
    yield from _giant(Home(scratch / "giant"))
    yield _many(Home(scratch / "many"))


def _history(path: Path, megabytes: int, given: Path | None = None) -> Home:
    if not given:
        history.make_history(path, megabytes)
    for store in _STORES if given else ():  # Linked, so that neither program writes into the given folder.
        (path / store).parent.mkdir(parents=True, exist_ok=True)
        (path / store).symlink_to(f"{given}/{store}")
    return Home(path)


def _against_peer(home: Home) -> Iterator[Row]:
    peer = shutil.which("fr")
    # In turns, so that a busy moment slows both.
    first, cold = [], []
    for _ in range(5):
        rebuilt = home.run(peer, "--rebuild", "--json") if peer else None
        first.append((home.first_answer(), rebuilt))
        cold.append((home.index(), rebuilt))
    yield _compared(f"cold search of {home.size()}, in what people and agents said", first, 1)
    yield _compared(f"cold catalog of {home.size()}, complete, with search", cold, 1)
    peak = max(ours.megabytes for ours, _ in cold)
    yield Row("largest process while indexing it", f"{peak:.0f} MB", "150 MB", peak <= 150)
    warm = [(home.search(), home.run(peer, "--json", _QUERY) if peer else None) for _ in range(15)]
    yield _compared("`dream search --all`, warm", warm, 5)


def _against_version(home: Home, other: Path) -> Row:
    runs = [(home.index(other), home.index()) for _ in range(5)]
    theirs, ours = (statistics.median(run.seconds for run in each) for each in zip(*runs, strict=True))
    result = f"{ours:.3f} s, {ours / theirs:.2f}× the other version's {theirs:.3f} s"
    return Row(f"cold catalog of {home.size()}, complete", result, "1× the other version", ours <= theirs)


def _compared(work: str, runs: list[tuple[Run, Run | None]], factor: int) -> Row:
    ours, target = statistics.median(run.seconds for run, _ in runs), f"{factor}× the peer"
    if not (peers := [run.seconds for _, run in runs if run]):
        return Row(work, f"{ours:.3f} s; `fr` is not installed", target, None)
    peer = statistics.median(peers)
    return Row(work, f"{ours:.3f} s, {ours / peer:.2f}× the peer's {peer:.3f} s", target, ours <= factor * peer)


def _search_in_app(home: Home, *, judged: bool) -> Row:
    medians = []
    with mock.patch.dict(os.environ, home.environment), Catalog(Settings()) as catalog:
        for scope in None, Workspace(Path(next(iter(catalog.workspaces()), "/"))):
            for query in _APP_QUERIES:
                times = []
                for _ in range(5):
                    start = time.perf_counter()
                    search(catalog, query, scope)
                    times.append(1000 * (time.perf_counter() - start))
                medians.append(statistics.median(times))
    result = f"{statistics.median(medians):.0f} ms; slowest of {len(medians)} queries {max(medians):.0f} ms"
    return Row(
        f"a search in the open app, over {home.size()}", result, "50 ms" * judged, max(medians) < 50 if judged else None
    )


def _growth(usual: Home) -> Iterator[Row]:
    large = _history(usual.path.with_name("large"), 10 * _HISTORY_MB)
    runs = [(usual.index(), large.index()) for _ in range(3)]
    before, after = (statistics.median(run.seconds for run in each) for each in zip(*runs, strict=True))
    work, peak = f"cold catalog of {large.size()}", max(run.megabytes for _, run in runs)
    yield Row(work, f"{after:.1f} s, {after / before:.1f}× that of {usual.size()}", "11×", after <= 11 * before)
    yield Row("largest process while indexing it", f"{peak:.0f} MB", "150 MB", peak <= 150)
    yield _search_in_app(large, judged=True)
    shutil.rmtree(large.path)


def _giant(home: Home) -> Iterator[Row]:
    small, project = Home(home.path.with_name("small")), home.path / "code" / "giant"
    giant_file = history.make_giant(home.path, project, _GIANT_MB)
    small_file = history.make_giant(small.path, small.path / "code" / "small", 0.1)
    dream = home.dream("run", "--model", "offline", "-w", project)
    found = any(
        "schema linter" in entry["text"] for entry in json.loads(home.dream("memory", "list", "-w", project).output)
    )
    result = f"{'finds' if found else 'misses'} the rule; {dream.seconds:.1f} s with indexing, {dream.megabytes:.0f} MB"
    work = f"an offline dream over a {_GIANT_MB} MB session"
    yield Row(work, result, "the last turn's rule, in 300 MB", found and dream.megabytes < 300)
    small.index()
    runs = [(_append(home, giant_file, number), _append(small, small_file, number)) for number in range(9)]
    long, short = map(statistics.median, zip(*runs, strict=True))
    result = f"{long:.3f} s; {short:.3f} s for a 0.1 MB session"
    yield Row(
        f"one turn appended to a {_GIANT_MB} MB session, then found", result, "1.5× the small one", long <= 1.5 * short
    )


def _append(home: Home, file: Path, number: int) -> float:
    word = f"appended{number}"
    record = {"type": "user", "uuid": word, "message": {"role": "user", "content": f"Find {word}."}}
    with file.open("a") as transcript:
        print(json.dumps(record), file=transcript)
    run = home.search(word)
    if word not in run.output:
        raise RuntimeError("The appended turn was not found.")
    return run.seconds


def _many(home: Home) -> Row:
    history.make_many(home.path, _MANY_SESSIONS)
    cold = home.index().seconds
    warm = statistics.median(home.search().seconds for _ in range(5))
    return Row(
        f"`dream search --all` over {_MANY_SESSIONS:,} sessions", f"{warm:.2f} s warm, {cold:.1f} s cold", "", None
    )
