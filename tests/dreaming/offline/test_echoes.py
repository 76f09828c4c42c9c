import pytest

from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.dreaming.dreamers import offline
from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.digest import digest
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

CORRECTION = "use the logger, not print"


def dreamed(project):
    refresh(Settings())
    with Catalog(Settings()) as catalog:
        sessions = catalog.sessions(Workspace(project))
        return [found.quote for each in sessions for found in offline.find(digest(catalog, each)[0], catalog)]


@pytest.mark.parametrize(
    ("first", "second"), [(CORRECTION, "use the logger instead of print"), ("这里别用 print，用 logger",) * 2]
)
def test_a_correction_is_kept_once_another_session_repeats_it(home, project, first, second):
    Transcript(home, project).add(first, "go on", first)
    assert dreamed(project) == []
    Transcript(home, project, "codex").add(second)
    assert set(dreamed(project)) == {first, second}


def test_another_project_does_not_count(home, project):
    Transcript(home, project).add(CORRECTION)
    Transcript(home, project.with_name("other")).add(CORRECTION)
    assert dreamed(project) == []
