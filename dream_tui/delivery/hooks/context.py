"""What a session already has: the files that its agent loads by itself, and what the hooks gave it."""

import json
import os
import re
import zlib

from dream_tui.delivery.hooks import files

_CLAUDE_LINES = 200
_CLAUDE_CHARACTERS = 25_000
CODEX_BYTES = 32_768
_INSTRUCTIONS = {
    "claude": (("CLAUDE.md", "CLAUDE.local.md"), ("AGENTS.md",)),
    "codex": (("AGENTS.override.md",), ("AGENTS.md",)),
    "dsh": (("AGENTS.md", "CLAUDE.md", "AGENTS.local.md", "CLAUDE.local.md"),),
    "gemini": (("GEMINI.md",),),
    "opencode": (("AGENTS.md",), ("CLAUDE.md",)),
}
"""In each folder an agent reads the first group of which a file exists."""
_MARKUP = re.compile(r"<!--[^\n]*?-->|^[ \t]*(?:[-*+]|\d+[.)])[ \t]", re.M)


def marks(text: str) -> set[int]:
    """A hash for each line, blind to bullets, comments and spacing."""
    lines = ("".join(line.split()) for line in _MARKUP.sub("", text).splitlines())
    return {zlib.crc32(line.encode(errors="replace")) for line in lines if line}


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


def instructions(agent: str, cwd: str) -> str:
    """The project's instruction files, as far as this agent reads them."""
    texts = []
    for folder in _folders_from_root_to(cwd):
        text = _instructions_in(agent, folder)
        texts.append(text)
        if text and agent in ("claude", "gemini"):
            for imported in re.findall(r"(?<!\S)@(\S+\.md)\b", text):
                texts.append(files.read(os.path.join(folder, imported)))
    whole = "\n".join(texts)
    if agent == "codex":
        return whole.encode()[:CODEX_BYTES].decode(errors="ignore")
    return whole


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
    claudes = f"{_claude_home()}/projects/{re.sub('[^A-Za-z0-9]', '-', root)}/memory"
    return any(os.path.isfile(f"{folder}/MEMORY.md") for folder in (claudes, root))


def _folders_from_root_to(cwd: str) -> list[str]:
    """Outside a git repository, an agent looks only in its own folder."""
    folders = [cwd]
    while not os.path.exists(f"{folders[0]}/.git"):
        parent = os.path.dirname(folders[0])
        if parent == folders[0]:
            return [cwd]
        folders.insert(0, parent)
    return folders


def _instructions_in(agent: str, folder: str) -> str:
    for group in _INSTRUCTIONS.get(agent, ()):
        texts = [files.read(f"{folder}/{name}") for name in group]
        if any(texts):
            return "\n".join(texts)
    return ""


def _claude_loads(root: str, published: str, is_claudes: bool) -> bool:
    if os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() in files.ON:
        return False
    chosen = _claude_settings(root)
    if chosen.get("autoMemoryEnabled") is False:
        return False
    if elsewhere := chosen.get("autoMemoryDirectory"):
        return _is_same_folder(os.path.expanduser(str(elsewhere)), published)
    projects = os.path.dirname(os.path.dirname(published))
    return is_claudes and _is_same_folder(projects, f"{_claude_home()}/projects")


def _claude_settings(root: str) -> dict[str, object]:
    """The user's, overridden by the project's."""
    chosen: dict[str, object] = {}
    project = f"{root}/.claude"
    for file in (f"{_claude_home()}/settings.json", f"{project}/settings.json", f"{project}/settings.local.json"):
        try:
            chosen |= json.loads(files.read(file))
        except (ValueError, TypeError):
            continue
    return chosen


def _is_same_folder(one: str, other: str) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _claude_home() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
