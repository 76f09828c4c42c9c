"""Claude Code's auto-memory folder: where it is, and the lock that its own consolidation takes."""

import json
import os
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dream_tui import agent_settings, checkouts, paths
from dream_tui.errors import AlreadyRunning
from dream_tui.workspace import Workspace

_LONGEST_NAME = 200
_LOCK = ".consolidate-lock"
_LOCK_LIFE = 3600
_WORKING_FOLDER = re.compile(rb'"cwd": ?("(?:[^"\\]|\\.)*")')
_SESSIONS_READ, _OPENING_BYTES = 100, 32 << 10


def encoded(path: Path) -> str:
    """The folder name that Claude Code gives a project. It works on UTF-16 units, as JavaScript does."""
    units = memoryview(str(path).encode("utf-16-le", errors="surrogatepass")).cast("H")
    name = "".join(chr(unit) if unit < 128 and chr(unit).isalnum() else "-" for unit in units)
    if len(name) <= _LONGEST_NAME:
        return name
    return f"{name[:_LONGEST_NAME]}-{_base36(_string_hash(units))}"


def _string_hash(units: Iterable[int]) -> int:
    """Java's hash of a string, without its sign."""
    number = 0
    for unit in units:
        number = (number * 31 + unit) % 2**32
    return min(number, 2**32 - number)


def _base36(number: int) -> str:
    digits = ""
    while number:
        number, digit = divmod(number, 36)
        digits = "0123456789abcdefghijklmnopqrstuvwxyz"[digit] + digits
    return digits or "0"


def memory_folder(project: Path) -> Path:
    own = project / ".claude"
    for file in (own / "settings.local.json", own / "settings.json", paths.claude_home() / "settings.json"):
        if chosen := _chosen_in(file):
            return chosen
    renamed = os.environ.get("CLAUDE_CONFIG_DIR") and os.environ.get("CLAUDE_CODE_PROJECT_DIR_NAME")
    return paths.claude_home() / "projects" / (renamed or encoded(_memory_root(project))) / "memory"


def _chosen_in(settings_file: Path) -> Path | None:
    written = agent_settings.read(settings_file).get("autoMemoryDirectory")
    chosen = Path(os.path.expanduser(written)) if isinstance(written, str) else None
    return chosen if chosen and chosen.is_absolute() else None


def readers(folder: Path, workspace: Workspace) -> list[str]:
    """Who else gets this folder's memory, in words."""
    if folder == _chosen_in(paths.claude_home() / "settings.json"):
        return ["every other project"]
    return other_projects(folder, workspace)


def other_projects(folder: Path, workspace: Workspace) -> list[str]:
    """Paths that differ only in punctuation or in letters outside ASCII get one folder. Its sessions tell."""
    started_in = set()
    with suppress(OSError):
        newest_first = sorted(folder.parent.glob("*.jsonl"), key=os.path.getmtime, reverse=True)
        started_in = set(map(_started_in, newest_first[:_SESSIONS_READ]))
    others = {Workspace.containing(each) for each in started_in if os.path.isdir(each)}
    others = {each for each in others if each != workspace and memory_folder(each.path) == folder}
    return sorted(str(each.path) for each in others)


def _started_in(transcript: Path) -> str:
    with suppress(OSError, ValueError), transcript.open("rb") as file:
        if found := _WORKING_FOLDER.search(file.read(_OPENING_BYTES)):
            return str(json.loads(found[1]))
    return ""


def _memory_root(project: Path) -> Path:
    """Claude Code names the memory of a bare repository's worktrees for git's own folder."""
    bare = checkouts.bare_folder(str(project))
    return Path(bare.removesuffix("/.git")) if bare else project


@contextmanager
def consolidating(folder: Path, changed: Callable[[], bool]) -> Iterator[None]:
    """Hold Claude Code's lock. Its age is the time since the last consolidation, so only a change renews it."""
    lock = folder / _LOCK
    try:
        before: tuple[bytes, float] | None = (lock.read_bytes(), lock.stat().st_mtime)
    except OSError:
        before = None
    if before and time.time() - before[1] < _LOCK_LIFE and _is_alive(before[0]):
        raise AlreadyRunning(f"Claude Code is consolidating this memory itself ({lock}). Dream when it has finished.")
    with suppress(OSError):
        lock.write_text(str(os.getpid()))
    try:
        yield
    finally:
        with suppress(OSError):
            if changed():
                lock.write_text("")
            elif before:
                lock.write_bytes(before[0])
                os.utime(lock, (before[1], before[1]))
            else:
                lock.unlink()


def _is_alive(content: bytes) -> bool:
    try:
        if int(content) <= 0 or int(content) == os.getpid():
            return False
        os.kill(int(content), 0)
    except (ValueError, OverflowError, ProcessLookupError):
        return False
    except PermissionError:
        pass
    return True
