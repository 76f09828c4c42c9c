import fcntl
import sys
import threading
import time

import pytest

from dream_tui import settings
from dream_tui.actions import schedule as automatic
from dream_tui.actions.access import open_memory
from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from dream_tui.cli import execute
from dream_tui.delivery import switches
from dream_tui.delivery.install import receipts
from dream_tui.dreaming import schedule
from dream_tui.dreaming.run import runs
from dream_tui.dreaming.run.runs import Result
from dream_tui.dreaming.schedule import Neighbour, Work
from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace
from tests.delivery.hooked import given, through_shell
from tests.helpers import wait_for

HOUR = 3600
TASK = {"schedule": "after-task"}


def run(ago, status="changed", **fields):
    return Result("r", status, started=time.time() - ago, ended=time.time() - ago, **{"automatic": True} | fields)


def decide(past=(), others=(), sessions=1, quiet=HOUR, **chosen):
    chosen = Settings(**{"model": "openai/x"} | chosen)
    neighbours = [Neighbour(each, chosen) for each in others]
    return schedule.decide(chosen, 1, past, neighbours, lambda: Work(["s"] * sessions, time.time() - quiet))


@pytest.mark.parametrize(
    ("gate", "situation"),
    [
        (None, dict),
        ("off", lambda: {"schedule": "off"}),
        ("off", lambda: {"contribute": False}),
        ("off", lambda: {"excluded": True}),
        ("running", lambda: {"past": [run(5, None)]}),
        ("hours", lambda: {"past": [run(23 * HOUR, automatic=False)]}),
        (None, lambda: {"past": [run(25 * HOUR)]}),
        ("idle", lambda: {"sessions": 0}),
        ("sessions", lambda: {"sessions": 2, "daily_sessions": 3}),
        ("backoff", lambda: {"past": [run(200, "failed")]}),
        (None, lambda: {"past": [run(400, "failed")]}),
        ("backoff", lambda: {"past": [run(400, "failed"), run(900, "failed")]}),
        ("cap", lambda: {"others": [run(HOUR, cost=1.2), run(HOUR, cost=0.8)]}),
        ("cap", lambda: {"others": [run(HOUR, cost=None, input_tokens=1_000_000)]}),
        (None, lambda: {"others": [run(HOUR, cost=2)], "model": "offline"}),
        (None, lambda: {"others": [run(5, None)]}),
        ("crowded", lambda: {"others": [run(5, None)] * 2, "model": "offline"}),
        ("crowded", lambda: {"others": [run(5, None), run(HOUR, cost=1)]}),
        ("quiet", lambda: TASK | {"quiet": 30}),
        ("gap", lambda: TASK | {"past": [run(300)]}),
        (None, lambda: TASK | {"past": [run(HOUR, calls=1)] * 3 + [run(25 * HOUR, calls=1)]}),
        ("calls", lambda: TASK | {"past": [run(HOUR, calls=2)] * 2}),
    ],
)
def test_gates(gate, situation):
    found = decide(**situation())
    assert (found.gate, found.due) == (gate, gate is None)


def test_a_dream_gets_what_is_left_of_the_cap_and_the_after_task_limits():
    options = decide(others=[run(HOUR, cost=1.75)], **TASK).options
    assert (options.budget, options.max_turns, options.max_calls, options.output_tokens) == (0.25, 4, 1, 1200)


@pytest.fixture
def workspace(project):
    """Dream was installed two hours ago."""
    execute(["install", "codex", "--review", "none", "-w", str(project)])
    with receipts.changing() as stored:
        stored.since -= 2 * HOUR
    return Workspace(project)


def gate(workspace):
    refresh(settings.load(), [workspace])
    return automatic.status(workspace).gate


def learned(workspace):
    return " ".join(entry.text for entry in open_memory(workspace).snapshot().active)


def test_history_and_switched_off_sessions_wait(home, workspace):
    old = Transcript(home, workspace.path, start=time.time() - 5 * HOUR).add("Always indent with tabs.")
    switches.turn(Transcript(home, workspace.path).add("Always sign commits.").id, "contribute", False)
    assert "1 new session" in automatic.run_if_due(workspace)
    old.time = time.time() - HOUR
    old.add("From now on, always use pnpm.")
    assert automatic.run_if_due(workspace).status == "changed"
    assert [word in learned(workspace) for word in ("pnpm", "tabs", "sign")] == [True, False, False]
    assert gate(workspace) == "hours"
    settings.change(workspace, "daily_hours", 0)
    assert gate(workspace) == "idle"
    assert execute(["run", "-w", str(workspace.path)]) == 0
    assert "tabs" in learned(workspace)


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (["What is this?", Run("ls"), Reply("A shop."), "Thanks", Run("ls")], "idle"),
        (["Look around", Run("ls"), Run("cat a")], None),
        (["No, that is the other module"], None),
        (["以后都用 pnpm"], None),
    ],
)
def test_which_turns_end_a_task(home, workspace, steps, expected):
    settings.change(None, "schedule", "after-task")
    Transcript(home, workspace.path, "codex").add(*steps)
    assert gate(workspace) == expected


def test_new_input_ends_the_wait_and_the_turn_stays_due(home, workspace):
    settings.change(workspace, "schedule", "after-task")
    settings.change(workspace, "task_quiet_seconds", 2 * HOUR)
    Transcript(home, workspace.path).add("Always use pnpm.")
    waiter = threading.Thread(target=automatic.after_turn, args=(workspace, "", ""), daemon=True)
    waiter.start()
    wait_for(lambda: given("prompt", workspace.path, prompt="more") or not waiter.is_alive())
    assert (runs.past(workspace), gate(workspace)) == ([], "quiet")
    settings.change(workspace, "task_quiet_seconds", 0)
    automatic.after_turn(workspace, "", "")
    assert "pnpm" in learned(workspace)


def test_new_input_stops_a_running_after_task_dream(home, workspace, monkeypatch):
    settings.change(workspace, "schedule", "after-task")
    Transcript(home, workspace.path).add("Always use pnpm.")
    with open_memory(workspace).changing():
        pass
    with (workspace.data / "write.lock").open("w") as lock:  # So that the dream cannot finish first.
        fcntl.flock(lock, fcntl.LOCK_EX)

        def on_event(_):
            given("prompt", workspace.path, prompt="more")

        def stop_and_release(stopped, stop=runs.stop):
            run = stop(stopped)
            lock.close()
            return run

        monkeypatch.setattr(runs, "stop", stop_and_release)
        assert automatic.run_if_due(workspace, on_event).status == "cancelled"
    assert gate(workspace) in ("gap", "quiet")


def test_the_stop_hook_detaches_a_dream_and_then_starts_no_python(home, workspace):
    launcher, started, spy = home / ".codex/dream-hook", home / "started", home / "spy"
    transcript = Transcript(home, workspace.path, "codex").add("From now on, always use pnpm.")
    event = {"session_id": transcript.id, "transcript_path": str(transcript.path), "cwd": str(workspace.path)}
    assert through_shell(home, "Stop", event).stdout == b""
    wait_for(lambda: "pnpm" in learned(workspace) and not automatic.storage.is_locked(workspace.data / "schedule.lock"))
    spy.write_text(f"#!/bin/sh\ntouch {started}\n")
    spy.chmod(0o700)
    launcher.write_text(launcher.read_text().replace(sys.executable, str(spy)))

    def starts_python(**changes):
        started.unlink(missing_ok=True)
        through_shell(home, "Stop", event | {"last_assistant_message": '"cwd":"/x" ' * 900} | changes)
        return started.exists()

    assert not starts_python()
    assert starts_python(cwd=str(home))
    settings.change(workspace, "daily_hours", 0)
    assert starts_python()
    automatic.after_turn(workspace, event["cwd"], transcript.id)
    assert not starts_python()
    transcript.add("And never yarn.")
    assert starts_python()
    execute(["config", "set", "schedule", "off", "--global"])
    assert not starts_python(cwd=str(home))


def test_the_app_starts_what_is_due_and_nothing_after_uninstall(home, workspace):
    Transcript(home, workspace.path).add("From now on, always use pnpm.")
    assert gate(workspace) is None
    assert automatic.start_if_due(workspace).due
    wait_for(lambda: gate(workspace) == "hours")
    assert runs.past(workspace)[0].automatic
    execute(["uninstall"])
    assert "dream install" in automatic.start_if_due(workspace).text
