"""Counts before and after an entry became active."""

import json

import pytest

from dream_tui import paths
from dream_tui.actions.demo.transcripts import Reply, Run
from dream_tui.delivery.hooks.main import answer
from tests.helpers import run_git

DEMAND = "please update the changelog"
TRAP = [Run("python -m pytest -q", "zsh: command not found: python", failed=True), Run("uv run pytest -q", "3 passed")]


def sessions(world, number, *steps, days_ago, agent="claude"):
    return [world.session("hi", Reply("Hello."), *steps, days_ago=days_ago, agent=agent) for _ in range(number)]


def remembered(world, dream):
    """The demand, after it came up in 4 of 8 sessions. The trap stays without an entry."""
    sessions(world, 4, DEMAND, days_ago=9)
    sessions(world, 4, *TRAP, days_ago=8)
    world.dream(model="offline")
    [entry] = [each.id for each in world.entries("pending") if "changelog" in each.text]
    dream("review", "accept", entry)
    return entry


def test_counts_come_with_the_other_patterns_and_wait_for_enough_sessions(world, dream):
    entry = remembered(world, dream)
    assert "too early" in dream("memory", "show", entry, as_json=False)
    sessions(world, 8, days_ago=-1)
    sessions(world, 1, *TRAP, days_ago=-1)
    sessions(world, 1, DEMAND, days_ago=-1)
    effect = dream("memory", "show", entry)["effect"]
    assert (effect["delivered"], effect["too_early"], effect["next_step"]) == (1, False, None)
    text = dream("report", as_json=False)
    assert "came up in 4 of 8 sessions before, and in 1 of 10 since" in text
    assert "1 pattern without an entry went from 50% of sessions to 10%" in text


def test_only_a_delivered_entry_is_said_to_recur_all_the_same(world, dream):
    entry = remembered(world, dream)
    later = sessions(world, 3, DEMAND, days_ago=-1, agent="codex")
    [effect] = dream("report")["entries"]
    assert (effect["delivered"], effect["still_recurs"], effect["next_step"]) == (0, False, "pin")
    for session in later[:2]:
        event = json.dumps({"session_id": session.id, "cwd": str(world.workspace.path)}).encode()
        answer("start", "codex", str(paths.data_dir()), str(paths.config_dir()), "", event)
    [effect] = dream("report")["entries"]
    assert (effect["delivered"], effect["still_recurs"], effect["next_step"]) == (2, True, "reword")
    dream("memory", "edit", entry, "Before each commit, update the changelog.")
    assert dream("report")["entries"][0]["delivered"] == 0


def test_a_line_of_claude_md_is_flagged_from_when_it_was_written(world, dream):
    project = world.workspace.path
    (project / "CLAUDE.md").write_text("# Rules\n\n- Update the changelog with each change.\n")
    sessions(world, 3, DEMAND, days_ago=2)
    [effect] = dream("report")["entries"]
    assert (effect["file"], effect["still_recurs"], effect["next_step"]) == ("CLAUDE.md", True, "reword")
    for words in ["init"], ["add", "."], ["commit", "-m", "Add the rule"]:
        run_git(project, *words)
    [effect] = dream("report")["entries"]
    assert (effect["before"]["sessions"], effect["still_recurs"]) == (3, False)


def test_a_report_on_all_has_the_costs(world, dream):
    remembered(world, dream)
    paid = world.dream()
    [report] = dream("report", "--all")
    assert (report["dreams"]["dreams"], report["dreams"]["cost"]) == (2, pytest.approx(paid.cost))
    assert paid.cost > 0
    assert all(tokens > 0 for tokens in report["tokens_per_session"].values())
