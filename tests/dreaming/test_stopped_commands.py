"""A learned trap's guard: its preview, and what dreams make of the hooks' words."""

import pytest

from dream_tui.actions.demo.transcripts import Reply, Run
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.digest import digest
from tests.delivery.hooked import given, reply

ERROR = "zsh: command not found: python"
FAILURE, FIX = Run("python -m pytest -q", ERROR, failed=True), Run("uv run pytest -q", "3 passed")


@pytest.fixture
def trap(world, dream):
    for _ in range(3):
        world.session("go on", FAILURE, FIX, days_ago=9)
    world.dream(model="offline")
    [entry] = world.entries("pending")
    dream("review", "accept", entry.id)
    return entry.id


def test_the_preview_shows_successes_too_and_a_guarded_trap_gets_no_advice(world, dream, trap):
    hidden, fine = Run("python -m pytest -q | tail", ERROR), Run("python -m pytest -q a.py", "1 passed")
    world.session("go on", hidden, fine, Run("echo 'python -m pytest -q'", ""), days_ago=-1)
    world.session("go on", FAILURE, days_ago=-1)
    preview = dream("memory", "guard", trap)
    assert (preview["guarded"], preview["failed"], preview["succeeded"]) == (False, 5, 1)
    assert dream("memory", "guard") == []
    assert dream("memory", "show", trap)["effect"]["next_step"] == "guard"
    assert dream("memory", "guard", trap, "--yes")["guarded"]
    assert [each["id"] for each in dream("memory", "guard")] == [trap]
    assert dream("memory", "show", trap)["effect"]["next_step"] is None


def test_an_entry_in_other_words_keeps_its_pattern_and_no_hook_is_learned_back(world, dream, trap):
    project, call = world.workspace.path, {"command": "python -m pytest -q"}
    dream("memory", "edit", trap, "Los tests van con uv.")
    dream("memory", "guard", trap, "--yes")
    reminder = given("after", project, tool_input=call, tool_response=ERROR)
    assert "Los tests van con uv." in reminder
    dream("memory", "edit", trap, f"`python -m pytest -q` fails with “{ERROR}”. Use `uv run pytest -q` instead.")
    stop = reply("before", project, tool_input=call)["hookSpecificOutput"]["permissionDecisionReason"]
    reminder = given("after", project, tool_input=call, tool_response=ERROR)
    for _ in range(3):
        stopped = Run("python -m pytest -q", f"Blocked by a hook: {stop}", failed=True)
        world.session(
            "go on", stopped, FIX, Run("tox", f"Error 2\n{reminder}", failed=True), Reply("Done."), days_ago=1
        )
    assert [each["sessions"] for each in dream("patterns")] == [3]
    with Catalog(world.memory.settings) as catalog:
        excerpts, _ = digest(catalog, catalog.sessions(world.workspace)[0])
    assert [each.text for each in excerpts if each.turn.kind == "result"] == ["Error 2"]
    assert [each["ending"] for each in dream("memory", "guard", trap)["would_have_stopped"]].count("stopped") == 3
