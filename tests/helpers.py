"""What tests of every part need: git, and a way to wait."""

import subprocess
import time

PATIENCE = 60
"""Seconds. Only a test that fails waits this long, so it is generous enough for a busy machine."""


def run_git(folder, *arguments, check=True, stdin=None):
    command = ["git", "-c", "user.name=test", "-c", "user.email=test@localhost", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, input=stdin, capture_output=True, text=True, errors="replace")
    assert not (check and done.returncode), done.stderr
    return done.stdout


def add_worktree(project, tree):
    run_git(project, "init")
    run_git(project, "commit", "--allow-empty", "-m", "Start")
    run_git(project, "worktree", "add", tree)


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.05)
