import json
import os
import shutil

import pytest

from dream_tui import settings
from dream_tui.actions import doctor, install
from dream_tui.actions.access import open_memory
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.cli import execute
from dream_tui.memory import edits
from dream_tui.sessions.catalog import database
from dream_tui.workspace import Workspace


@pytest.fixture
def workspace(project):
    return Workspace(project)


@pytest.fixture
def memory(home, workspace):
    Transcript(home, workspace.path).add("Hello")
    memory = open_memory(workspace)
    with memory.changing() as draft:
        for number in range(30):
            edits.add(draft, f"Rule {number}.")
    return memory


def everything(home):
    return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in (home, *home.rglob("*"))}


def faults(workspace, name):
    found = [check for check in doctor.examine(workspace) if check.name == name and check.status != "ok"]
    assert all(check.fix for check in found)
    return " ".join(f"{check.status} {check.detail} {check.fix}" for check in found)


def test_on_a_new_machine_it_makes_no_folder(home, workspace, capsys):
    before = everything(home)
    assert execute(["doctor", "-w", str(workspace.path), "--json"]) == 0
    names = {check["name"] for check in json.loads(capsys.readouterr().out)}
    assert names >= {"stores", "sessions", "git", "repository", "publishing", "hooks", "model", "schedule", "secrets"}
    assert everything(home) == before


def test_it_sees_what_is_new_and_writes_nothing(home, workspace, memory):
    install.install(["claude"], {}, workspace)
    memory.snapshots.discard_cache()
    Transcript(home, workspace.path, "codex", start=4e9).add("New work")
    (memory.layout.place("notes.md")).write_text("- A note\n")
    before = everything(home)
    said = {check.name: check.detail for check in doctor.examine(workspace)}
    assert everything(home) == before
    assert said["sessions"].startswith("2 sessions") and "can start now" in said["schedule"]
    assert "not committed yet: notes.md" in said["publishing"]


def test_an_unreadable_session_is_named_even_with_a_damaged_catalog(home, workspace, memory):
    session = Transcript(home, workspace.path).add("One")
    session.path.write_bytes(session.path.read_bytes() + b'{"type":"user", broken\n')
    session.add("Two")
    database.file().write_bytes(b"no database" * 100)
    assert session.path.name in faults(workspace, "sessions")
    assert database.file().read_bytes().startswith(b"no database")


def test_secrets_are_placed_and_never_shown(workspace, memory):
    settings.change(None, "mask", False)
    memory.layout.place("notes.md").write_bytes(b"# Notes\r\n\r\n- DB_PASSWORD=hunter2hunter2\r\n")
    assert "notes.md, line 3" in faults(workspace, "secrets")
    memory.refreshed()
    assert "dream memory purge" in faults(workspace, "secrets")
    assert "hunter2" not in str(doctor.examine(workspace))


def test_a_repository_in_trouble(workspace, memory):
    (memory.repo.dot_git / "REVERT_HEAD").touch()
    assert "git revert --abort" in faults(workspace, "repository")
    shutil.rmtree(memory.repo.dot_git / "objects")
    assert "damaged" in faults(workspace, "repository")


def test_a_missing_key_fails_the_command(workspace, capsys):
    settings.change(workspace, "model", "anthropic/claude-haiku-4-5")
    assert execute(["doctor", "-w", str(workspace.path)]) == 1
    assert "ANTHROPIC_API_KEY" in capsys.readouterr().out
    os.environ["ANTHROPIC_API_KEY"] = "made-up"
    assert faults(workspace, "model") == ""


def test_hooks_that_were_lost(home, workspace, memory):
    assert "dream install claude" in faults(workspace, "hooks")
    install.install(["claude"], {}, workspace)
    assert faults(workspace, "hooks") == ""
    (home / ".claude" / "settings.json").write_text("{}")
    assert faults(workspace, "hooks").startswith("error")


def test_broken_settings_and_no_git_leave_the_other_checks(home, workspace):
    (workspace.register() / "settings.toml").write_text("review = 'sometimes'")
    settings.change(None, "codex_roots", "~/nowhere")
    os.environ["PATH"] = str(home)
    assert "review cannot be" in faults(workspace, "settings")
    assert "Install git" in faults(workspace, "git")
    settings.change(workspace, "review", None)
    assert "codex_roots" in faults(workspace, "stores")
