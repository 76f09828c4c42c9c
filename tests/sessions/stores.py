"""Small transcripts in each agent's format, and what the catalog makes of them."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import zstandard

from dream_tui import clock
from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.search import search
from dream_tui.settings import Settings

START = 1_780_000_000
CWD = "/gone/shop"
THREAD = "0198a000-0000-7000-8000-000000000001"
KEY = "ghp_" + "a1B2" * 9


def lines(*records):
    return b"".join(json.dumps(record, ensure_ascii=False).encode() + b"\n" for record in records)


def frames(*records):
    return b"".join(zstandard.ZstdCompressor(write_checksum=True).compress(lines(record)) for record in records)


def append(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write(content)
    return path


def opened(**settings):
    refresh(Settings(**settings))
    return Catalog(Settings(**settings))


def sessions(**settings):
    with opened(**settings) as catalog:
        return {session.id: session for session in catalog.sessions(None, subagents=True)}


def turns(**settings):
    """Every turn as (role, whole text), the oldest session first."""
    with opened(**settings) as catalog:
        listed = sorted(catalog.sessions(None, subagents=True), key=lambda session: (session.started, session.id))
        found = [turn for session in listed for turn in catalog.turns(session)]
        texts = catalog.texts(found)
        return [(turn.role, texts[turn.key]) for turn in found]


def typed(**settings):
    return [text for role, text in turns(**settings) if role == "human"]


def found(query, workspace=None, **options):
    with opened() as catalog:
        return [hit.turn.text for hit in search(catalog, query, workspace, **options)]


def claude_file(name="one", root="~/.claude"):
    return Path(root).expanduser() / "projects" / "-shop" / f"{name}.jsonl"


def claude(number, content, role="user", **fields):
    record = {"type": role, "uuid": f"u{number}", "parentUuid": f"u{number - 1}", "cwd": CWD}
    return record | {"timestamp": clock.iso(START + number), "message": {"role": role, "content": content}} | fields


def claude_session(*prompts, name="one", first=1, **fields):
    records = (claude(number, text, **fields) for number, text in enumerate(prompts, first))
    return append(claude_file(name), lines(*records))


def claude_tool(number, command, output, failed=False):
    call = {"type": "tool_use", "id": f"t{number}", "name": "Bash", "input": {"command": command}}
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output, "is_error": failed}
    return claude(number, [call], "assistant"), claude(number + 1, [result])


def codex_file(ending=".jsonl", minute=0, root="~/.codex"):
    return Path(root).expanduser() / f"sessions/2026/05/28/rollout-2026-05-28T20-{minute:02}-00-{THREAD}{ending}"


def codex(number, record_type, **payload):
    return {"timestamp": clock.iso(START + number), "ordinal": number, "type": record_type, "payload": payload}


def codex_start(**fields):
    return codex(0, "session_meta", id=THREAD, cwd=CWD, **fields)


def codex_prompt(number, text):
    return codex(number, "event_msg", type="user_message", message=text)


def dsh_file(name="session.v4.jsonl.zstd"):
    return Path.home() / ".dsh/sessions/--shop--/session-1" / name


def dsh_start(version=4, **fields):
    return {"type": "session", "version": version, "id": "session-1", "createdAt": START * 1000, "cwd": CWD} | fields


def dsh(number, event_type, **data):
    return {"type": event_type, "seq": number, "time": (START + number) * 1000, "data": data}


def dsh_prompt(number, text, kind="user"):
    return dsh(number, "user/message", id=f"m{number}", source={"kind": kind}, content=[{"type": "text", "text": text}])


def gemini_file(ending=".jsonl"):
    project = Path.home() / ".gemini/tmp/shop"
    (project / "chats").mkdir(parents=True, exist_ok=True)
    (project / ".project_root").write_text(CWD)
    return project / "chats" / f"session-2026-05-28T20-00-abc{ending}"


GEMINI_START = {"sessionId": "abc", "startTime": clock.iso(START), "kind": "main"}


def gemini(number, content, role="user", **fields):
    return {"id": f"g{number}", "timestamp": clock.iso(START + number), "type": role, "content": content} | fields


class Opencode:
    SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE session (id TEXT PRIMARY KEY, parent_id, directory, title, revert, permission,
        time_created, time_updated);
    CREATE TABLE message (id TEXT PRIMARY KEY, session_id, time_created, time_updated, data);
    CREATE TABLE part (id TEXT PRIMARY KEY, message_id, session_id, time_updated, data);
    CREATE TABLE session_message (session_id);
    CREATE TABLE credential (value);
    """

    def __init__(self):
        self.path = Path.home() / ".local/share/opencode/opencode.db"
        self.path.parent.mkdir(parents=True)
        with closing(sqlite3.connect(self.path)) as db:
            db.executescript(self.SCHEMA)

    def run(self, statement, *values):
        with closing(sqlite3.connect(self.path)) as db, db:
            db.execute("PRAGMA synchronous = OFF")
            db.execute(statement, values)

    def session(self, name="ses_A", second=0, parent=None, permission=None):
        time = (START + second) * 1000
        row = (name, parent, CWD, "New session - 2026-05-28", None, permission, time, time)
        self.run("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?, ?, ?)", *row)
        return self

    def message(self, second, *parts, role="user", session="ses_A", **fields):
        name, time = f"{session}-{second}", (START + second) * 1000
        data = json.dumps({"role": role, "time": {"created": time}} | fields)
        self.run("INSERT INTO message VALUES (?, ?, ?, ?, ?)", name, session, time, time, data)
        for number, part in enumerate(parts):
            data = json.dumps({"type": "text", "text": part} if isinstance(part, str) else part)
            self.run("INSERT INTO part VALUES (?, ?, ?, ?, ?)", f"{name}-{number}", name, session, time, data)
        return self
