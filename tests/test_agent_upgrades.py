import os
import shutil
from pathlib import Path

import pytest

from dream_tui.actions import doctor, install, upgrades
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace
from tests.sessions import stores as s
from tests.sessions.test_opencode_v2 import Version2

EXCHANGE = s.lines(*({"type": "turn", "by": {"role": role}, "says": "Hello."} for role in ("user", "assistant")))
RELEASED_PLUGIN = Path(__file__).parent / "upgrade/released/home/.config/opencode/plugins/dream.js"


def warnings():
    with s.opened() as catalog:
        return [problem.cause for problem in upgrades.unread_activity(catalog, Settings())]


def new_table():
    store = s.Opencode().session()
    store.run("CREATE TABLE session_v3 AS SELECT strftime('%s') * 1000 AS time_updated")
    return store.path


def new_kinds_of_message():
    store = Version2().session().add(1, "user.said", text="Hello.").add(2, "assistant.said", text="Hello.")
    store.run("UPDATE session_v2 SET time_updated = strftime('%s') * 1000")
    return "ses_A"


UNREADABLE = {
    "new records": lambda: s.append(s.claude_file(), EXCHANGE),
    "new records in an old session": lambda: s.append(s.claude_session("Earlier."), EXCHANGE),
    "new records after a known header": lambda: s.append(s.gemini_file(), s.lines(s.GEMINI_START) + EXCHANGE),
    "a new kind of file": lambda: s.append(s.codex_file(".pack"), b"\0\1\2"),
    "a new folder": lambda: s.append(Path.home() / ".codex/threads/one.log", EXCHANGE),
    "a refused format": lambda: s.append(s.dsh_file("session.v9.jsonl.zstd"), s.frames(s.dsh_start(9))),
    "a new table": new_table,
    "new kinds of message": new_kinds_of_message,
}


@pytest.mark.parametrize("write", UNREADABLE.values(), ids=list(UNREADABLE))
def test_recent_activity_that_cannot_be_read_is_named(write):
    name = Path(write()).name
    (warning,) = warnings()
    assert name in warning


def test_ordinary_stores_and_old_leftovers_are_not():
    s.claude_session("Hello.")
    s.append(s.claude_file("empty"), s.lines({"type": "summary", "summary": "Nothing yet"}))
    s.append(s.claude_file().with_name("memory") / "chat.json", EXCHANGE)
    s.append(s.codex_file(), s.lines(s.codex_start()))
    said = [s.gemini(1, "Hello."), s.gemini(2, "Hello.", "gemini")]
    s.append(s.gemini_file(), s.lines(s.GEMINI_START, *said, {"$set": {"messages": said}}))
    os.utime(s.append(s.claude_file("old"), EXCHANGE), (1, 1))
    Version2().session()
    assert warnings() == []


def test_the_doctor_warns(project):
    s.append(s.claude_file(), EXCHANGE)
    checks = doctor.examine(Workspace(project))
    assert [check.status for check in checks if "Claude Code wrote to" in check.detail] == ["warning"]


def put_on_the_path(home, monkeypatch, version):
    program = s.append(home / "bin/opencode", f"#!/bin/sh\necho {version}\n".encode())
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{program.parent}:{os.environ['PATH']}")


@pytest.mark.parametrize(
    ("is_released", "version", "said"),
    [
        (True, "1.19.5", ""),
        (True, "opencode v2.2.5", "opencode 2 does not run the installed plugin"),
        (True, None, "opencode 2 does not run the installed plugin"),
        (False, "opencode v2.2.5", ""),
        (False, "3.0.0", "The installed plugin is for opencode 1 and 2"),
    ],
)
def test_a_plugin_that_does_not_fit_the_program(home, project, monkeypatch, is_released, version, said):
    install.install(["opencode"], {}, Workspace(project))
    if is_released:
        shutil.copy(RELEASED_PLUGIN, home / ".config/opencode/plugins")
    if version:
        put_on_the_path(home, monkeypatch, version)
    else:
        Version2()
    (check,) = [
        each for each in doctor.examine(Workspace(project)) if each.name == "hooks" and "opencode" in each.detail
    ]
    assert check.detail.startswith(said or "opencode: ")
    assert [problem.cause for problem in upgrades.problems()] == ([check.detail] if said else [])
