import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from dream_tui.models import retries
from dream_tui.models.agent_cli import programs
from tests.dreaming.conftest import world

__all__ = ["world"]

_PROGRAM = """
import json, os, pathlib, sys, time
if sys.argv[1] == "debug":
    sys.exit(print(json.dumps({"models": [{"slug": "m", "tool_mode": "code_mode_only"}]})))
home = pathlib.Path.home()
files = {file.name: file.read_text() for file in pathlib.Path().iterdir()}
call = dict(arguments=sys.argv[1:], prompt=sys.stdin.read(), files=files, pid=os.getpid(), cwd=os.getcwd())
(home / "call.json").write_text(json.dumps(call | {"environment": dict(os.environ)}))
for line in json.loads((home / "lines.json").read_text()):
    if line == "hang":
        time.sleep(600)
    print(line if isinstance(line, str) else json.dumps(line), flush=True)
"""


@pytest.fixture
def bare_path(home):
    """Nothing on PATH but git, and what the test puts in this folder."""
    (home / "bin").mkdir()
    (home / "bin" / "git").symlink_to(shutil.which("git"))
    os.environ["PATH"] = str(home / "bin")
    return home / "bin"


@pytest.fixture
def printing(home, bare_path):
    """Stands in for `claude` and `codex`: a script that notes how it was called, and prints what it is given."""
    for name in programs.PROGRAMS:
        (bare_path / name).write_text(f"#!{sys.executable} -IS\n{_PROGRAM}")
        (bare_path / name).chmod(0o755)
    return lambda lines: (home / "lines.json").write_text(json.dumps(lines))


def last_call():
    return json.loads((Path.home() / "call.json").read_text())


@pytest.fixture
def quick_retries(monkeypatch):
    monkeypatch.setattr(retries, "_WAITS", (0.01,) * 3)
