import time

import pytest

from dream_tui import clock, settings
from dream_tui.actions import dreams
from dream_tui.actions.access import open_memory
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.actions.workspaces import standings
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory import wording
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.workspace import Workspace
from tests.model_server import ModelServer


class World:
    """A project with sessions, and a model to dream with."""

    def __init__(self, home, project, server):
        self.home, self.workspace, self.server = home, Workspace(project), server
        self.events = []
        self.set(model="openai/gpt-4o", api_base=f"{server.url}/v1")

    def set(self, **values):
        for key, value in values.items():
            settings.change(None, key, value)

    def session(self, *steps, days_ago=1.0, agent="claude"):
        return Transcript(self.home, self.workspace.path, agent, time.time() - days_ago * clock.DAY).add(*steps)

    def dream(self, **options):
        self.events = []
        return dreams.run(self.workspace, Options(**options), self.events.append)

    @property
    def memory(self):
        return open_memory(self.workspace)

    def entries(self, status="active"):
        return [entry for entry in self.memory.snapshot().entries.values() if entry.status == status]

    def texts(self, status="active"):
        return sorted(entry.text for entry in self.entries(status))

    def standings(self):
        chosen = settings.load(self.workspace)
        with Catalog(chosen) as catalog:
            return list(map(standings(self.workspace, chosen), catalog.sessions(self.workspace)))

    def statuses(self):
        return [each.status for each in self.standings()]

    def told(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def dropped(self):
        return [wording.explanation(each.change) for each in self.told(events.Decision) if each.change.action == "drop"]


@pytest.fixture
def world(home, project):
    with ModelServer() as server:
        yield World(home, project, server)
