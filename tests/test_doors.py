"""Secrets in hand-written memory stay behind the actions, and are never overwritten by their mask."""

import ast
from pathlib import Path

import pytest

import dream_tui
from dream_tui import settings
from dream_tui.actions import bridge, entries, history, journal, notices, purge, recall, search, sessions
from dream_tui.actions.access import Access
from dream_tui.actions.demo.transcripts import Run, Transcript
from dream_tui.errors import DreamError
from dream_tui.workspace import Workspace
from tests.memory.helpers import KEY

TEXT = f"Deploy staging with {KEY} only."


@pytest.fixture
def access(project):
    access = Access(Workspace(project))
    entries.add(access, TEXT)
    return access


def only_entry(access):
    (entry,) = entries.read(access).values()
    return entry


def test_memory_leaves_the_actions_masked(access):
    view, entry = entries.read(access), only_entry(access)
    commit = history.log(access)[0]
    doors = {
        "entry": entry,
        "files": [view.parts(path) for path in view.files()],
        "log": history.log(access),
        "commits of the entry": history.of_entry(access, entry),
        "diff": history.diff(access, commit),
        "changed entries": history.changed_entries(access, commit),
        "revert": history.preview_revert(access, commit.id),
        "recall": recall.explain(access, "deploy staging"),
        "bridge": (bridge.candidates(access), bridge.preview(access).summary),
        "purge": purge.find(access, entry.id),
        "saved": entries.pin(access, entry, True),
        "notice": notices.masked(TEXT),
    }
    for name, shown in doors.items():
        assert "[masked]" in repr(shown) and KEY[:12] not in repr(shown), name
    assert view.matching("staging") and not view.matching(KEY[:12])


def test_transcripts_leave_the_actions_masked(home, project):
    transcript = Transcript(home, project).add(TEXT, Run("cat .env", TEXT))
    sessions.catch_up(Workspace(project))
    with sessions.SessionBrowser() as browser:
        session = browser.session(transcript.id)
        doors = session, browser.texts(browser.turns(session)), search.turns("staging", None, 5)
    for shown in doors:
        assert "[masked]" in repr(shown) and KEY not in repr(shown)


def test_the_journal_is_masked_by_a_pattern_that_came_later(project):
    workspace = Workspace(project)
    journal.add(Access(workspace), "Ask for plum-77.", ["The code is plum-77."])
    settings.change(None, "mask_patterns", ["plum-77"])
    (page,) = journal.read(workspace)
    assert (page.reflection, page.lessons) == ("Ask for [masked].", ["The code is [masked]."])


def test_the_mask_is_never_written_over_a_secret(access, home):
    seen = only_entry(access)
    with pytest.raises(DreamError, match="contains a secret"):
        entries.text_for_form(seen)
    with pytest.raises(DreamError, match="over a secret"):
        entries.edit(access, seen, seen.text.replace("staging", "production"))
    assert entries.edit(access, seen, seen.text, kind="fact").entries[0].kind == "fact"
    assert entries.text_for_editor(access, seen) == TEXT
    (home / "other").mkdir()
    other = Access(Workspace(home / "other"))
    assert entries.text_for_editor(other, entries.copy(access, seen, other).entries[0]) == TEXT


def test_a_change_behind_the_mask_is_noticed(access):
    seen = only_entry(access)
    entries.edit(access, seen, TEXT.replace("a1B2", "z9Y8"))
    assert only_entry(access).text == seen.text
    with pytest.raises(DreamError, match="changed meanwhile"):
        entries.forget(access, [seen])


def test_no_face_looks_inside_an_access():
    """The import contracts cannot see attributes."""
    inside = {"for_reading", "for_writing", "caught_up", "open_memory"}
    for face in ("ui", "cli", "mcp"):
        for file in (Path(dream_tui.__file__).parent / face).rglob("*.py"):
            nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
            used = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
            used |= {node.name for node in nodes if isinstance(node, ast.alias)}
            assert not used & inside, file
