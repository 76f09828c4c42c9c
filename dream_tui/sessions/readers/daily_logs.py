"""OpenClaw's daily logs, `memory/YYYY-MM-DD*.md` in a workspace. Each is a session, and each note in it a turn."""

import os
import re
from collections.abc import Iterable
from pathlib import Path

from dream_tui import clock, paths
from dream_tui.sessions.transcript import Header, Parsed, UnknownFormat
from dream_tui.text import short_hash
from dream_tui.workspace import Workspace

AGENT = "openclaw"
_SIZE_LIMIT = 5 << 20
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_BULLET = re.compile(r"(?:[-*+•]|\d+[.)])\s+")
_OWN_CONSOLIDATION = re.compile(r"(?:light|rem|deep) sleep\b", re.I)


def default_workspace() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "default")
    state = paths.from_environment("OPENCLAW_STATE_DIR", "~/.openclaw" + f"-{profile}" * (profile != "default"))
    return paths.from_environment("OPENCLAW_WORKSPACE_DIR", str(state / "workspace"))


def find(folder: Path) -> Iterable[str]:
    return map(str, Workspace(folder).daily_logs())


def read(path: Path) -> list[Parsed]:
    if path.stat().st_size > _SIZE_LIMIT:
        raise UnknownFormat("it is over 5 MiB; split it")
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UnknownFormat("it is not UTF-8 text; save it as UTF-8") from None
    noon = clock.seconds(f"{path.name[:10]}T12:00")
    notes: list[str] = []
    skipped_level, continues = 0, False
    for line in lines:
        if heading := _HEADING.match(line):
            if not skipped_level or len(heading[1]) <= skipped_level:
                skipped_level = len(heading[1]) if _OWN_CONSOLIDATION.match(heading[2]) else 0
            continues = False
        elif skipped_level or not line.strip() or line.startswith("<!--"):
            continues = False
        elif continues and not _BULLET.match(line):
            notes[-1] += f"\n{line}"
        else:
            notes.append(_BULLET.sub("", line, count=1) if _BULLET.match(line) else line)
            continues = True
    return [Parsed("note", short_hash(path.name[:10], "note", text), noon, text) for text in notes]


def header(path: Path) -> Header:
    folder = str(path.parent.parent)
    created = clock.seconds(f"{path.name[:10]}T12:00")
    return Header(f"log-{path.stem}-{short_hash(folder, length=6)}", folder, f"Daily log {path.stem}", created=created)
