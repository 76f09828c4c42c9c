"""What a watcher sees while a dream is being started."""

import fcntl
import os
import subprocess
import time

import pytest

from dream_tui.dreaming.run import runs
from dream_tui.workspace import Workspace


@pytest.fixture
def workspace(project):
    return Workspace(project)


@pytest.fixture
def slow_start(monkeypatch):
    """The dream's process is one that has not got as far as its first event."""
    popen, children = subprocess.Popen, []

    def start(_command, **how):
        children.append(popen(["sleep", "60"], **how))
        return children[-1]

    monkeypatch.setattr(subprocess, "Popen", start)
    yield
    for child in children:
        child.kill()


def test_a_dream_is_not_taken_for_dead_at_any_step_of_its_start(workspace, slow_start, monkeypatch):
    seen = []

    def watched(step):
        def look_first(*arguments, **how):
            seen.extend(run.status for run in runs.past(workspace))
            return step(*arguments, **how)

        return look_first

    monkeypatch.setattr(os, "pwrite", watched(os.pwrite))
    monkeypatch.setattr(subprocess, "Popen", watched(subprocess.Popen))
    run = runs.start_detached(workspace, runs.Options())
    assert set(seen) == {None}
    assert runs.poll(workspace, run, 0) == ([], 0)


def test_a_dream_that_is_started_without_standard_input_keeps_its_lock(workspace, slow_start):
    standard_input = os.dup(0)
    os.close(0)
    try:
        run = runs.start_detached(workspace, runs.Options())
    finally:
        os.dup2(standard_input, 0)
        os.close(standard_input)
    assert runs.running(workspace) == run
    assert runs.poll(workspace, run, 0) == ([], 0)


def test_a_slow_watcher_is_not_taken_for_a_dream(workspace, monkeypatch):
    with (workspace.register() / "dream.lock").open("w") as watcher:
        fcntl.flock(watcher, fcntl.LOCK_SH)
        sleep, pauses = time.sleep, []

        def let_go_late(seconds):
            sleep(seconds)
            pauses.append(seconds)
            if len(pauses) == 8:
                watcher.close()

        monkeypatch.setattr(time, "sleep", let_go_late)
        with runs.exclusively(workspace):
            assert runs.is_running(workspace)
