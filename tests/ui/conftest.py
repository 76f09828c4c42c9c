import pytest

from dream_tui import settings
from dream_tui.actions import welcome
from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from dream_tui.ui import terminal
from dream_tui.workspace import Workspace
from tests.helpers import PATIENCE


@pytest.fixture(autouse=True)
def repeated_keys_are_doubled(monkeypatch):
    """However slow the machine is between two presses."""
    monkeypatch.setattr(terminal, "TIME_TO_READ", PATIENCE)


@pytest.fixture(autouse=True)
def past_the_first_steps(home):
    welcome.set_closed(True)


@pytest.fixture
def shop(project):
    return Workspace(project)


@pytest.fixture
def talk(home, project):
    """A session that holds one rule."""
    session = Transcript(home, project, title="Fix the build")
    return session.add(
        "Why does the build fail?",
        Run("npm install", "ERR lockfile mismatch", failed=True),
        Reply("The **lockfile** is pnpm's.\n\n```sh\npnpm install\n```"),
        "From now on, always use pnpm in this project.",
        Reply("Understood."),
    )


@pytest.fixture
def offline():
    settings.change(None, "model", "offline")
