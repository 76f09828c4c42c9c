"""The app through a real pseudo-terminal: how soon it draws, how soon it answers, and how much it sends."""

import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import median, quantiles

from tests.benchmarks import Row, history
from tests.benchmarks.terminal import Terminal, environment

DREAM = [sys.executable, "-m", "dream_tui"]
_BARE = """
from textual.app import App
from textual.widgets import Static
class Bare(App):
    def compose(self):
        yield Static("first frame")
Bare().run()
"""
_A_SESSION = "    new"
_A_PATTERN = "not in memory"
_CURSOR = "▌"
_STARTS = 7
_KEYS = 40


def measure(scratch: Path) -> list[Row]:
    return list(_rows(scratch / "app"))


def _rows(home: Path) -> Iterator[Row]:
    project = home / "code" / "project-0"
    history.make_history(home, 30)
    project.mkdir(parents=True, exist_ok=True)
    _dream(home, project, "sessions")
    yield _first_frame("App: first frame with data, warm catalog", home, project)
    for size in (80, 24), (200, 50):
        yield from _traffic(home, project, size)

    history.make_many(home, 20_000)
    for file in (home / ".dream" / "cache").glob("catalog.sqlite*"):
        file.unlink()
    with Terminal(DREAM, home, project) as app:
        drawn, filled = app.until("Workspaces"), app.until(_A_SESSION)
        app.until(" 1/")  # In a list of one, the cursor has nowhere to go.
        slowest = _percentile(_key_times(app, 20))
    result = f"first frame {drawn:.2f} s, sessions {filled:.1f} s, keys {slowest:.0f} ms at the 95th percentile"
    yield Row("App: cold catalog, 20,000 sessions", result, "usable while it fills", drawn < 2 and slowest < 200)
    _dream(home, project, "sessions")
    yield _first_frame("App: first frame with data, 20,000 sessions", home, project)
    with Terminal(DREAM, home, project) as app:
        app.until(_A_SESSION)
        app.settle(1.5)
        yield _keys("App: a key, 20,000 sessions", _key_times(app))
    yield from _patterns(home.with_name("app-patterns"))
    yield from _giant(home.with_name("app-giant"), home, project)


def _patterns(home: Path) -> Iterator[Row]:
    project = home / "code" / "project"
    history.make_project(home, project, range(3000), real_sized=False)
    (project / "MEMORY.md").write_text("- Before you finish a change, update the changelog.\n")
    _dream(home, project, "sessions")
    with Terminal(DREAM, home, project) as app:
        app.until(_A_SESSION)
        app.press("7").until("counting")
        slowest = _percentile([app.press("lh"[number % 2]).until("╭") for number in range(20)])
    _dream(home, project, "patterns")
    yield Row(
        "App: a key, while patterns are first counted",
        f"{slowest:.0f} ms at the 95th percentile",
        "200 ms",
        slowest < 200,
    )
    times = []
    for _ in range(_STARTS):
        with Terminal(DREAM, home, project) as app:
            app.until(_A_SESSION)
            app.settle(1.5)
            times.append(app.press("7").until(_A_PATTERN))
    yield Row("App: open Patterns, 3,000 sessions", f"{1000 * median(times):.0f} ms", "300 ms", median(times) <= 0.3)
    with Terminal(DREAM, home, project, (200, 50)) as app:
        app.until(_A_SESSION)
        app.press("7").until(_A_PATTERN)
        app.settle(1.5)
        moved = max(app.press(key).settle() for key in "jjjjjkkkkk")
        idle = app.press("").settle(3)
    result = f"at most {moved / 1000:.1f} KB; {idle} bytes when idle"
    yield Row("App: a cursor move in Patterns at 200x50", result, "10 KB; nothing", moved < 10_000 and idle == 0)


def _giant(home: Path, busy_home: Path, busy: Path) -> Iterator[Row]:
    small, large = home / "code" / "small", home / "code" / "large"
    for folder, megabytes in (small, 0.2), (large, 500):
        folder.mkdir(parents=True, exist_ok=True)
        history.make_giant(home, folder, megabytes)
    _dream(home, large, "sessions")
    (short, _), (long, memory) = _opening(home, small), _opening(home, large)
    result = f"{1000 * long:.0f} ms, {long / short:.2f} times a small one's; {memory:.0f} MB"
    yield Row("App: open a 500 MB transcript", result, "2 times, 200 MB", long <= 2 * short and memory < 200)

    with Terminal(DREAM, busy_home, busy) as app:
        app.until(_A_SESSION)
        app.settle(1.5)
        times: list[float] = []
        while len(times) < _KEYS:  # Only keys that a dream ran through from start to end count.
            _dream(busy_home, busy, "run", "--detach", "--again", "--model", "offline")
            batch = _key_times(app, 10)
            times += batch if json.loads(_dream(busy_home, busy, "stop", "--json"))["status"] else []
        yield _keys("App: a key, during a dream", times)


def _first_frame(work: str, home: Path, project: Path) -> Row:
    ours, bare = [], []
    for _ in range(_STARTS):
        with Terminal([sys.executable, "-c", _BARE], home, project) as app:
            bare.append(app.until("first frame"))
        with Terminal(DREAM, home, project) as app:
            ours.append(app.until(_A_SESSION))
    ratio = median(ours) / median(bare)
    return Row(
        work, f"{1000 * median(ours):.0f} ms, {ratio:.2f} times a bare Textual app's", "1.75 times", ratio <= 1.75
    )


def _traffic(home: Path, project: Path, size: tuple[int, int]) -> Iterator[Row]:
    with Terminal(DREAM, home, project, size) as app:
        app.until(_CURSOR)
        app.settle(1.5)
        listed = max(app.press(key).settle() for key in "jjjjjkkkkk")
        app.press("\r").until("next prompt")
        app.settle(0.5)
        turns = max(app.press("j").settle(0.1) for _ in range(30))
        app.press("1").settle(1)
        idle = app.press("").settle(3)
    where = f"{size[0]}x{size[1]}"
    result = f"at most {listed / 1000:.1f} KB with its preview, {turns / 1000:.1f} KB in a transcript"
    yield Row(f"App: a cursor move at {where}", result, "10 KB", max(listed, turns) < 10_000)
    yield Row(f"App: idle for 3 s at {where}", f"{idle} bytes", "nothing", idle == 0)


def _opening(home: Path, project: Path) -> tuple[float, float]:
    """Seconds to the transcript's first screen, and megabytes after going to its end."""
    times = []
    for _ in range(3):
        with Terminal(DREAM, home, project) as app:
            app.until(_A_SESSION)
            app.settle(1)
            times.append(app.press("\r").until("❯ You"))
            app.press("G").until(history.LAST_PROMPT[:20])
            memory = app.megabytes()
    return median(times), memory


def _key_times(app: Terminal, keys: int = _KEYS) -> list[float]:
    times = []
    for number in range(keys):
        times.append(app.press("jk"[number % 2]).until(_CURSOR))
        app.settle(0.05, 0.2)
    return times


def _percentile(times: list[float]) -> float:
    return 1000 * quantiles(times, n=20, method="inclusive")[-1]


def _keys(work: str, times: list[float]) -> Row:
    return Row(work, f"{_percentile(times):.0f} ms at the 95th percentile", "50 ms", _percentile(times) <= 50)


def _dream(home: Path, folder: Path, *arguments: str) -> bytes:
    return subprocess.run(
        [*DREAM, *arguments], cwd=folder, env=environment(home), capture_output=True, check=True
    ).stdout
