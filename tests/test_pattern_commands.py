import sqlite3
import time
from contextlib import closing

import pytest

from dream_tui import clock
from dream_tui.actions import dreams, patterns
from dream_tui.actions.access import Access
from dream_tui.actions.demo import furnish
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.actions.sessions import catch_up
from dream_tui.dreaming.run.runs import Options
from dream_tui.patterns.store import FILE, PatternStore
from dream_tui.workspace import Workspace

DEMAND = "Never commit before I have seen the diff."


@pytest.fixture
def dream(dream, home, project):
    for days, words in (9, DEMAND), (6, "Please never commit before I've seen the diff."), (3, DEMAND):
        session = Transcript(home, project, start=time.time() - days * clock.DAY)
        session.add("Hello.", Reply("Done."), words)
    return dream


def test_decisions_are_undone_one_after_another_and_leave_the_pattern_open(dream, project):
    (found,) = dream("patterns")
    steps = {"dismiss": "dismissed", "remember": "in memory"}.items()
    for verb, status in [*steps, ("undo", "dismissed"), ("undo", "not in memory")]:
        assert dream("patterns", verb, found["id"].upper())["commit"]
        assert dream("patterns")[0]["status"] == status
    assert "nothing to undo" in dream.complaint("patterns", "undo", found["id"])
    assert "no pattern" in dream.complaint("patterns", "remember", "")
    dreams.run(Workspace(project), Options())
    assert dream("patterns")[0]["status"] == "needs review"


def test_another_wording_of_a_remembered_pattern_is_not_proposed_later(dream):
    dream("run")
    dream("patterns", "remember", dream("patterns")[0]["id"], "--text", "Show the diff first.")
    assert dream("review", "more")["ids"] == []


def test_a_hand_written_note_counts_from_the_commit_that_brought_it(dream, project):
    memory = project / "MEMORY.md"
    memory.write_text("- Deploy on Tuesdays.\n")
    with clock.set_back(8 * clock.DAY):
        dream("config", "set", "layout", "project")
        dream("memory", "add", "Use tabs.")
    memory.write_text(f"- {DEMAND}\n{memory.read_text()}")
    with clock.set_back(4 * clock.DAY):
        dream("memory", "list")
    (found,) = dream("patterns")
    assert (found["before"], found["after"]) == ({"sessions": 2, "of": 2}, {"sessions": 1, "of": 1})


def test_a_list_agrees_with_itself_while_another_process_counts(dream, project, monkeypatch):
    dream("patterns")
    workspace, starts = Workspace(project), PatternStore.starts

    def starts_and_then_a_rival(store):
        found = starts(store)
        if store._db.in_transaction:
            with closing(sqlite3.connect(workspace.data / FILE, timeout=0)) as rival:
                rival.execute("DELETE FROM said")
                with pytest.raises(sqlite3.OperationalError, match="locked"):
                    rival.commit()
            rivals.append(rival)
        return found

    rivals = []
    monkeypatch.setattr(PatternStore, "starts", starts_and_then_a_rival)
    (found,) = patterns.as_counted(Access(workspace))
    assert rivals and len(found.starts) == 3


def test_the_demo_has_a_trap_that_became_rare_and_more_to_decide(home):
    workspace = furnish(home)
    catch_up(workspace)
    found = patterns.listed(Access(workspace))
    (trap,) = [each for each in found if each.pattern.kind == "trap" and each.status == "in memory"]
    assert (trap.before, trap.after) == ((7, 12), (1, 10))
    assert {each.status for each in found} == {"in memory", "needs review", "written down", "not in memory"}
