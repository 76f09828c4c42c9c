"""What a session already has: the files that its agent loads by itself, and what the hooks gave it."""

import os
import re
import zlib

from dream_tui import instructions
from dream_tui.delivery.hooks import files

_CLAUDE_LINES = 200
_CLAUDE_CHARACTERS = 25_000
_MARKUP = re.compile(r"<!--[^\n]*?-->|⟨under: [^⟩\n]*⟩|^[ \t]*(?:[-*+•]|\d+[.)])[ \t]", re.M)


def marks(text: str) -> set[int]:
    """A hash for each line, blind to bullets, comments, spacing, and the headings that a copy in the index shows."""
    lines = ("".join(line.split()) for line in _MARKUP.sub("", text).replace("⏎", "\n").splitlines())
    return {zlib.crc32(line.encode(errors="replace")) for line in lines if line}


def given_mark(heading: str, text: str) -> int:
    """A hash of a passage that a hook gave. The same text under another heading says something else."""
    return zlib.crc32(f"{heading}\0{text}".encode(errors="replace"))


def has(known: set[int], heading: str, text: str) -> bool:
    """Whether a hook gave the passage, or all its lines stand in the files that the agent loaded."""
    if not known:
        return False
    return given_mark(heading, text) in known or known.issuperset(marks(text))


def given(data: str, session: str) -> set[int] | None:
    """The marks of all that the session has. None for a session that no hook has met."""
    if not session:
        return None
    stored = files.load(files.session_file(data, session, "seen"))
    return set(stored["marks"]) if stored else None


def remember(data: str, session: str, known: set[int]) -> None:
    if not session:
        return
    try:
        files.save(files.session_file(data, session, "seen"), {"marks": sorted(known)})
    except OSError:
        return  # On a full disk, saying an entry twice beats not saying it.


def auto_memory(agent: str, root: str, published: str, is_claudes: bool) -> str:
    """The index, if it lies where this Claude Code loads it by itself."""
    if agent != "claude" or not published:
        return ""
    if not _claude_loads(root, published, is_claudes):
        return ""
    lines = files.read(f"{published}/MEMORY.md")[:_CLAUDE_CHARACTERS].splitlines()
    return "\n".join(lines[:_CLAUDE_LINES])


def has_own_index(root: str) -> bool:
    """Memory in the usual places, which dream may not have met yet. Rarer places wait for the first dream."""
    claudes = f"{instructions.claude_home()}/projects/{re.sub('[^A-Za-z0-9]', '-', root)}/memory"
    return any(os.path.isfile(f"{folder}/MEMORY.md") for folder in (claudes, root))


def _claude_loads(root: str, published: str, is_claudes: bool) -> bool:
    if os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() in files.ON:
        return False
    chosen = instructions.claude_settings(root)
    if chosen.get("autoMemoryEnabled") is False:
        return False
    if elsewhere := chosen.get("autoMemoryDirectory"):
        return _is_same_folder(os.path.expanduser(str(elsewhere)), published)
    projects = os.path.dirname(os.path.dirname(published))
    return is_claudes and _is_same_folder(projects, f"{instructions.claude_home()}/projects")


def _is_same_folder(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)
