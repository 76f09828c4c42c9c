"""What a session already has: the files that its agent loads by itself, and what the hooks gave it."""

import json
import os
import re
import zlib

from dream_tui.delivery.hooks import files

_CLAUDE_LINES, _CLAUDE_CHARACTERS = 200, 25_000
_CODEX_BYTES = 32_768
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
    """None for a session that no hook has met."""
    stored = files.load(files.session_file(data, session, "seen")) if session else {}
    return set(stored["marks"]) if stored else None


def remember(data: str, session: str, known: set[int]) -> None:
    try:
        if session:
            files.save(files.session_file(data, session, "seen"), {"marks": sorted(known)})
    except OSError:
        return  # On a full disk, saying an entry twice beats not saying it.


def instructions(agent: str, cwd: str) -> str:
    """The project's instruction files, as far as this agent reads them."""
    folders = [cwd]
    while not os.path.exists(f"{folders[0]}/.git") and folders[0] != os.path.dirname(folders[0]):
        folders.insert(0, os.path.dirname(folders[0]))
    texts = []
    for folder in folders if os.path.exists(f"{folders[0]}/.git") else [cwd]:
        groups = ([files.read(f"{folder}/{name}") for name in group] for group in _INSTRUCTIONS.get(agent, ()))
        text = "\n".join(next(filter(any, groups), ()))
        imported = re.findall(r"(?<!\S)@(\S+\.md)\b", text) if text and agent in ("claude", "gemini") else []
        texts += [text, *(files.read(os.path.join(folder, name)) for name in imported)]
    whole = "\n".join(texts)
    return whole.encode()[:_CODEX_BYTES].decode(errors="ignore") if agent == "codex" else whole


def auto_memory(agent: str, root: str, published: str, is_claudes: bool) -> str:
    """The index, if it lies where this Claude Code loads it by itself."""
    if agent != "claude" or not published:
        return ""
    if os.environ.get("CLAUDE_CODE_DISABLE_AUTO_MEMORY", "").lower() in ("1", "true", "yes", "on"):
        return ""
    home = _claude_home()
    chosen: dict[str, object] = {}
    for file in (f"{home}/settings.json", f"{root}/.claude/settings.json", f"{root}/.claude/settings.local.json"):
        try:
            chosen |= json.loads(files.read(file))
        except (ValueError, TypeError):
            continue
    if elsewhere := chosen.get("autoMemoryDirectory"):
        loaded = os.path.realpath(os.path.expanduser(str(elsewhere))) == os.path.realpath(published)
    else:
        projects = os.path.dirname(os.path.dirname(published))
        loaded = is_claudes and os.path.realpath(projects) == os.path.realpath(f"{home}/projects")
    if not loaded or chosen.get("autoMemoryEnabled") is False:
        return ""
    return "\n".join(files.read(f"{published}/MEMORY.md")[:_CLAUDE_CHARACTERS].splitlines()[:_CLAUDE_LINES])


def has_own_index(root: str) -> bool:
    """Memory in the usual places, which dream may not have met yet. Rarer places wait for the first dream."""
    claudes = f"{_claude_home()}/projects/{re.sub('[^A-Za-z0-9]', '-', root)}/memory"
    return any(os.path.isfile(f"{folder}/MEMORY.md") for folder in (claudes, root))


def _claude_home() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or "~/.claude")
