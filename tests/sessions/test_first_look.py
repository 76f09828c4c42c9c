"""The first search of a large history, which answers from what was said."""

import json
import subprocess
import sys

import pytest

from dream_tui import settings, storage
from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from dream_tui.actions.sessions import SessionBrowser
from dream_tui.cli import execute
from dream_tui.errors import DreamError
from dream_tui.sessions.catalog import database, first_look
from dream_tui.workspace import Workspace

POPEN = subprocess.Popen
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
SAID = [f"Is the walrus fed? {TOKEN}", Run("feed walrus", "ok"), Reply('The walrus has "type":"tool_use" for lunch.')]


@pytest.fixture
def search(home, project, capsys, monkeypatch):
    monkeypatch.chdir(project)
    monkeypatch.setattr(first_look, "WORTH_IT", 1)
    for agent in "claude", "codex":
        Transcript(home, project, agent).add(*SAID)

    def call(*options):
        assert execute(["search", "walrus", *options]) == 0
        out, errors = capsys.readouterr()
        return out, "incomplete" in errors

    return call


@pytest.fixture
def background(monkeypatch):
    """The commands that would have been started."""
    commands = []
    monkeypatch.setattr(subprocess, "Popen", lambda command, **options: commands.append(command))
    return commands


def test_it_has_what_was_said_and_the_background_process_reads_the_rest(search, background, monkeypatch):
    out, is_incomplete = search("--json", "--no-wait")
    early = json.loads(out)
    assert is_incomplete and len(early) == 4 and TOKEN not in out
    assert database.is_empty()

    (command,) = background
    with monkeypatch.context() as unpatched:
        unpatched.setattr(subprocess, "Popen", POPEN)
        subprocess.run(command, check=True)
    assert database.is_complete()
    out, is_incomplete = search("--json", "--no-wait")
    whole = json.loads(out)
    assert not is_incomplete and len(whole) == 6
    assert early == [hit for hit in whole if "feed walrus" not in hit["snippet"]]


@pytest.mark.parametrize(
    ("is_terminal", "options", "is_early"),
    [(True, [], True), (True, ["--json"], False), (True, ["--wait"], False), (False, [], False)],
)
def test_only_a_person_gets_it_unasked(search, background, monkeypatch, is_terminal, options, is_early):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    out, is_incomplete = search(*options)
    assert (is_incomplete, bool(background), "feed walrus" not in out) == (is_early,) * 3


def test_a_small_history_is_read_whole(search, monkeypatch):
    monkeypatch.setattr(first_look, "WORTH_IT", 1 << 20)
    out, is_incomplete = search("--no-wait")
    assert "feed walrus" in out and not is_incomplete


def test_it_is_not_taken_where_a_workspace_is_excluded(search, project):
    settings.change(Workspace(project), "excluded", True)
    assert search("--all", "--json", "--no-wait") == ("[]\n", False)


def test_a_quote_is_not_called_lost_while_sessions_are_being_read():
    reading = storage.locked(database.lock_file(), 0)
    with reading, SessionBrowser() as browser, pytest.raises(DreamError, match="still being read"):
        browser.quoted("turn", "session")
