"""The files that hooks share with the rest of dream: where they lie, and how they are read and written."""

import json
import os
import re

from dream_tui import projects

TYPE_CHECKING = False  # Importing typing would cost a quarter of a hook's time.
if TYPE_CHECKING:
    from typing import Any

FORMAT = 4
START = "prepared/start.json"
RECALL = "prepared/recall.json"
TRAPS = "prepared/traps.json"
BEFORE_CUES, AFTER_CUES = "prepared/before.cues", "prepared/after.cues"
LAST_INPUT = "last-input"
"""In a workspace's data folder. Its time is that of the latest prompt to any agent."""
ON = ("true", "yes", "on", "1")


def read(path: str) -> str:
    try:
        with open(path, "rb") as file:
            return file.read().decode(errors="replace").removeprefix("\ufeff")
    except OSError:
        return ""


def load(path: str) -> "dict[str, Any]":
    """Empty where the file is missing, damaged or of another format: all of these can be made again."""
    try:
        found = json.loads(read(path))
    except ValueError:
        return {}
    if isinstance(found, dict) and found.get("format") == FORMAT:
        return found
    return {}


def save(path: str, content: "dict[str, Any]") -> None:
    os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
    temporary = f"{path}.{os.urandom(4).hex()}.tmp"
    with open(temporary, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.write(json.dumps({"format": FORMAT} | content).encode())
    os.replace(temporary, path)


def modified(path: str) -> int:
    try:
        return os.stat(path).st_mtime_ns
    except OSError:
        return 0


def is_locked(path: str) -> bool:
    import fcntl

    try:
        with open(path, "rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def session_file(data: str, session: str, ending: str) -> str:
    name = re.sub(r"[^A-Za-z0-9_-]", "_", session)[-200:]
    return f"{data}/sessions/{name}.{ending}"


def project_of(data: str, folder: str) -> str:
    moved = {}
    if moves := read(f"{data}/moved.toml"):
        import tomllib

        moved = tomllib.loads(moves).get("moved", {})
    return projects.project_of(folder, data, moved)


def uses_memory(*settings_files: str) -> bool:
    """The `use_memory` setting, from the files themselves so that an edit by hand holds at once. The last one wins."""
    texts = [read(file) for file in settings_files]
    may_be_off = any(re.search(r"(?i)use[-_]memory(?!\s*=\s*true)", text) for text in texts)
    if not may_be_off:
        return True
    import tomllib

    is_on = True
    for text in texts:
        for key, value in tomllib.loads(text).items():
            if key.lower().replace("-", "_") == "use_memory":
                is_on = str(value).strip().lower() in ON
    return is_on
