"""OpenClaw's daily logs, `memory/YYYY-MM-DD*.md` in a workspace. Each is a session, and each note in it a turn."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dream_tui import clock, paths
from dream_tui.sessions.transcript import Header, Parsed, UnknownFormat
from dream_tui.text import compiled, short_hash
from dream_tui.workspace import Workspace

AGENT = "openclaw"
_SIZE_LIMIT = 5 << 20
_HEADING = r"(#{1,6})\s+(.*)"
_BULLET = r"(?:[-*+•]|\d+[.)])\s+"
_OWN_CONSOLIDATION = r"(?i)(?:light|rem|deep) sleep\b"
_END_OF_CONSOLIDATION = r"\s*<!--\s*openclaw:dreaming:[\w:-]*end\s*-->"


def default_workspace() -> Path:
    profile = os.environ.get("OPENCLAW_PROFILE", "default")
    usual = "~/.openclaw" if profile == "default" else f"~/.openclaw-{profile}"
    state = paths.from_environment("OPENCLAW_STATE_DIR", usual)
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
    noon = _noon(path)
    notes = _notes(_prose(lines))
    return [Parsed("note", short_hash(path.name[:10], "note", text), noon, text) for text in notes]


def _prose(lines: list[str]) -> Iterator[str]:
    """The lines, with an empty one in place of each heading, comment and line of OpenClaw's own consolidation."""
    skipped_level = 0
    for line in lines:
        heading = compiled(_HEADING).match(line)
        if heading and (not skipped_level or len(heading[1]) <= skipped_level):
            skipped_level = len(heading[1]) if compiled(_OWN_CONSOLIDATION).match(heading[2]) else 0
        is_left_out = heading or skipped_level or line.lstrip().startswith("<!--")
        yield "" if is_left_out else line
        if compiled(_END_OF_CONSOLIDATION).match(line):
            skipped_level = 0


def _notes(lines: Iterable[str]) -> list[str]:
    """Each item of a list is a note, and so is each paragraph."""
    notes: list[str] = []
    continues = False
    for line in lines:
        if not line.strip():
            continues = False
            continue
        if bullet := compiled(_BULLET).match(line):
            notes.append(line[bullet.end() :])
        elif continues:
            notes[-1] += f"\n{line}"
        else:
            notes.append(line)
        continues = True
    return notes


def _noon(path: Path) -> float:
    return clock.seconds(f"{path.name[:10]}T12:00")


def header(path: Path) -> Header:
    folder = str(path.parent.parent)
    created = _noon(path)
    return Header(f"log-{path.stem}-{short_hash(folder, length=6)}", folder, f"Daily log {path.stem}", created=created)
