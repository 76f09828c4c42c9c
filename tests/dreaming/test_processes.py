"""A dream as a process: its lock, stopping it, and killing it."""

import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.run import events, runs
from dream_tui.dreaming.run.runs import Options
from dream_tui.errors import AlreadyRunning
from dream_tui.memory import edits
from dream_tui.memory.git import history
from tests.model_server import Reply, answer

RULE = "From now on, always sign release tags."
KILLED_AT = """
import importlib, os, signal, sys
from pathlib import Path
from dream_tui.actions import dreams
from dream_tui.dreaming.run.runs import Options
from dream_tui.workspace import Workspace

module, *owners, name = sys.argv[2].split(":")
owner = importlib.import_module("dream_tui." + module)
for each in owners:
    owner = getattr(owner, each)
setattr(owner, name, lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL))
dreams.run(Workspace(Path(sys.argv[1])), Options())
"""


@pytest.fixture
def offline(world):
    world.set(model="offline", review="none")
    world.session(RULE)
    return world


def assert_learned_once(world):
    (entry,) = (each for each in world.entries() if each.evidence)
    assert len(entry.evidence) == 1
    assert world.statuses() == ["dreamed"]
    memory = world.memory
    assert memory.layout.index.read_bytes() == memory.snapshot().content("MEMORY.md")
    assert entry.text in memory.layout.index.read_text()
    assert memory.repo.text("status", "--porcelain") == ""
    assert [each.by for each in history.log(memory.repo)].count("dream") == 1


@pytest.mark.parametrize(
    "step",
    [
        "dreaming.dreamers.offline:find",
        "dreaming.write.writer:apply",
        "memory.git.repository:Repository:commit",
        "memory.git.repository:Repository:check_out",
        "memory.publish.publisher:Publisher:publish",
        "memory.publish.publisher:Publisher:save",
        "delivery.prepared:prepare",
        "dreaming.journal:save",
        "dreaming.ledger:Ledger:advance",
    ],
)
@pytest.mark.parametrize("has_memory", [False, True])
def test_a_kill_at_any_step_loses_nothing(offline, step, has_memory):
    if has_memory:
        with offline.memory.changing() as draft:
            edits.add(draft, "Keep the cache warm.")
    killed = subprocess.run([sys.executable, "-c", KILLED_AT, str(offline.workspace.path), step])
    assert killed.returncode == -signal.SIGKILL
    assert (runs.past(offline.workspace)[0].status, runs.is_running(offline.workspace)) == ("failed", False)
    assert runs.past(offline.workspace)[0].died
    assert list(runs.follow(offline.workspace, runs.ids(offline.workspace)[0]))[-1].status == "failed"
    assert offline.dream().status in ("changed", "unchanged")
    assert_learned_once(offline)


def test_a_detached_dream_is_followed_to_its_end(offline):
    run = runs.start_detached(offline.workspace, Options())
    told = list(runs.follow(offline.workspace, run))
    assert isinstance(told[0], events.Started) and told[0].pid != os.getpid()
    assert told[-1].status == "changed"
    assert_learned_once(offline)


def test_a_dream_excludes_another_allows_edits_outlives_its_terminal_and_can_be_stopped(world):
    world.session(RULE)
    release = threading.Event()
    world.server.default = Reply(answer(), wait_for=release)
    run = runs.start_detached(world.workspace, Options())
    assert world.server.called.wait(120)
    with pytest.raises(AlreadyRunning):
        world.dream()
    with world.memory.changing() as draft:
        edits.add(draft, "Keep the cache warm.")
    os.kill(runs.result(world.workspace, run).pid, signal.SIGHUP)
    assert runs.stop(world.workspace) == run
    assert list(runs.follow(world.workspace, run))[-1].status == "cancelled"
    release.set()
    assert (world.texts(), world.statuses()) == (["Keep the cache warm."], ["new"])


def test_a_stop_right_after_the_start_is_a_cancellation(offline):
    run = runs.start_detached(offline.workspace, Options())
    runs.stop(offline.workspace)
    assert list(runs.follow(offline.workspace, run))[-1].status == "cancelled"


def test_a_stop_during_the_commit_waits_for_the_ledger(offline, monkeypatch):
    advance = Ledger.advance
    monkeypatch.setattr(Ledger, "advance", lambda *given: (os.kill(os.getpid(), signal.SIGTERM), advance(*given)))
    assert offline.dream().status == "changed"
    assert_learned_once(offline)


@pytest.mark.parametrize("damage", [lambda data: b"not a database" * 99, lambda data: data[:4096] + b"\xff" * 9000])
def test_a_damaged_ledger_is_reported_and_adds_no_duplicates(offline, damage):
    offline.dream()
    file = Ledger(offline.workspace).file
    file.write_bytes(damage(file.read_bytes()))
    assert "damaged" in offline.standings()[0].reason
    assert offline.dream().status == "unchanged"
    assert any("damaged" in note.text for note in offline.told(events.Note))
    assert_learned_once(offline)


def test_a_newer_ledger_is_refused_by_name(offline):
    offline.dream()
    subprocess.run(
        [
            sys.executable,
            "-c",
            "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute('PRAGMA user_version = 9')",
            Ledger(offline.workspace).file,
        ],
        check=True,
    )
    result = offline.dream()
    assert result.status == "failed" and "ledger has format 9" in result.message


def test_claude_codes_own_consolidation_is_honoured(offline):
    offline.dream()
    lock = offline.memory.layout.index.with_name(".consolidate-lock")
    lock.write_text(str(os.getppid()))
    with pytest.raises(AlreadyRunning, match="Claude Code"):
        offline.dream()
    long_ago = int(time.time()) - 7200
    os.utime(lock, (long_ago, long_ago))
    assert offline.dream().status == "unchanged"
    assert lock.stat().st_mtime == long_ago


def test_following_a_dream_ends_only_once_the_next_can_start(offline):
    workspace, ended = offline.workspace, threading.Event()

    def linger():
        with runs.exclusively(workspace) as lock:
            runs.announce(workspace, lock, "1", os.getpid())
            runs.file_of(workspace, "1").write_bytes(events.encode(events.Finished("unchanged")))
            ended.set()
            time.sleep(0.3)

    threading.Thread(target=linger).start()
    ended.wait()
    assert [event.status for event in runs.follow(workspace, "1")] == ["unchanged"]
    assert not runs.is_running(workspace)
