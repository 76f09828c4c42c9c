import os
import sys
from pathlib import Path

import pytest

import dream_tui
from tests.command_line import CommandLine
from tests.upgrade.fixture import Home


@pytest.fixture
def released(home, monkeypatch):
    """The home that the released version left, with this version installed in its place."""
    restored = Home(home, sys.executable, Path(dream_tui.__file__).parent.parent)
    restored.restore()
    del os.environ["DREAM_HOME"]
    os.environ.update(restored.variables)
    monkeypatch.chdir(restored.project)
    return restored


@pytest.fixture
def dream(released, capsys):
    return CommandLine(capsys)
