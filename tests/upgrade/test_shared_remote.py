"""The first release on one remote with this version. Its code comes from the project's own history."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from dream_tui.memory import edits, review
from tests.helpers import run_git
from tests.memory.team import Machine

FIRST_RELEASE = "892cf6b"


@pytest.fixture
def released(home):
    """Runs a command, and gives its JSON."""
    source = home / "released"
    (source / "shop").mkdir(parents=True)
    archive = subprocess.run(
        ["git", "archive", FIRST_RELEASE, "dream_tui"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip("This copy of the project has no history.")
    subprocess.run(["tar", "-x"], cwd=source, input=archive.stdout, check=True)
    environment = os.environ | {"HOME": str(source), "DREAM_HOME": str(source / ".dream"), "PYTHONPATH": str(source)}

    def run(*words):
        command = [sys.executable, "-m", "dream_tui", *words, "--json"]
        return json.loads(subprocess.check_output(command, cwd=source / "shop", env=environment))

    return run


def test_the_first_release_reads_and_writes_a_teams_remote(home, released):
    run_git(home, "init", "--bare", "remote.git")
    remote = home / "remote.git"
    ann, bob = Machine(home / "ann", remote, "ann@example.com"), Machine(home / "bob", remote, "bob@example.com")
    ann.add("Use pnpm.")
    ann.sync()
    bob.add("Use tabs.")
    bob.sync()
    bob.do(review.reject, bob.entry("pnpm"))
    bob.sync()
    released("config", "set", "remote", str(remote))
    released("memory", "add", "Use ruff.")
    bob.do(edits.edit, bob.entry("tabs"), "Use spaces.")
    bob.sync()
    released("sync")
    listed = {(each["text"], each["status"]) for each in released("memory", "list")}
    assert listed == {("Use pnpm.", "active"), ("Use spaces.", "active"), ("Use ruff.", "active")}
    ann.sync()
    # Its merge has brought Bob's entry along, which is still his.
    assert (ann.texts(), ann.texts("pending")) == (["Use pnpm.", "Use ruff."], ["Use spaces."])
