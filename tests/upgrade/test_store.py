"""What the released version stored opens whole. These tests use only commands and files, as a user does."""

import json
import tomllib

import pytest

from tests.helpers import run_git
from tests.upgrade import story
from tests.upgrade.fixture import RELEASED

REVERTS = json.loads((RELEASED / "reverts.json").read_text())
SENTENCES = ("reason", "why", "message")
CODES = {
    "": None,
    "The rule-based dreamer found it.": "by_rules",
    "It was written back into the memory files after it had been taken out.": "written_back",
    "It was written on 2026-03-10.": "relative_date",
    "Its text was removed outside dream.": "vanished",
    "The formatter decides that.": "verbatim",
}


def without_sentences(answer):
    """Sentences for people may be reworded. That one is there still counts."""
    if isinstance(answer, dict):
        return {key: bool(value) if key in SENTENCES else without_sentences(value) for key, value in answer.items()}
    return list(map(without_sentences, answer)) if isinstance(answer, list) else answer


def with_keys_of(released, found):
    """`found` without the keys that the released version did not print."""
    if isinstance(released, dict) and isinstance(found, dict):
        return {key: with_keys_of(released[key], found[key]) for key in released if key in found}
    if isinstance(released, list) and isinstance(found, list) and len(released) == len(found):
        return [with_keys_of(*pair) for pair in zip(released, found, strict=True)]
    return found


def entries(dream):
    return {entry["text"]: entry for entry in dream("memory", "list")}


def append(file, text):
    with file.open("a") as opened:
        opened.write(text)


def answer_to(question, dream):
    printed = dream(*question.split(), "--json", as_json=False)
    if question.startswith("watch"):
        return [json.loads(line) for line in printed.splitlines()]
    return json.loads(printed)


def test_every_released_key_keeps_its_value(released, dream):
    for question, answer in released.recorded("answers.json").items():
        if question.startswith("watch") and answer[-1]["status"] == "failed":
            del answer[-1]["time"]  # A dream that died ends when a watcher finds it so.
        found = with_keys_of(answer, answer_to(question, dream))
        assert without_sentences(found) == without_sentences(answer), question


def test_every_released_reason_gets_its_code(released, dream):
    codes = {entry["id"]: entry["reason_code"] for entry in dream("memory", "list")}
    for entry in released.recorded("answers.json")["memory list"]:
        assert codes[entry["id"]] == CODES[entry["reason"]], entry["reason"]


def test_opening_changes_no_published_file(released, dream):
    before = {file: file.read_bytes() for file in released.published.iterdir()}
    assert len(dream("memory", "list")) == len(released.recorded("answers.json")["memory list"])
    assert {file: file.read_bytes() for file in released.published.iterdir()} == before
    assert run_git(released.store / "repo", "status", "--porcelain") == ""


@pytest.mark.parametrize("commit", REVERTS, ids=lambda commit: commit[:8])
def test_every_commit_reverts_as_it_did(dream, commit):
    dream("revert", commit, "--yes")
    assert sorted(f"{entry['status']}: {entry['text']}" for entry in dream("memory", "list")) == REVERTS[commit]


def test_a_later_dream_reads_only_what_is_due_and_rejections_hold(dream):
    before = entries(dream)
    assert dream("run")["status"] == "unchanged"
    assert {session["status"] for session in dream("sessions")} == {"dreamed"}
    assert dream("run", "--again", "--review", "none")["status"] != "failed"
    after = entries(dream)
    assert after[story.REJECTED] == before[story.REJECTED]
    assert after.keys() - before.keys() <= {"2026-03-10: we switched the tax provider on 2026-03-09."}


def test_what_was_pending_can_be_accepted(released, dream):
    dream("review", "accept", "--all")
    published = "".join(file.read_text() for file in released.published.glob("*.md"))
    assert story.PENDING in published
    assert story.WRITTEN_BACK in published
    assert "tax provider on 2026-03-09." in published
    assert "yesterday" not in published
    assert dream("review") == []


def test_a_vanished_line_returns_active_and_a_refused_one_waits(released, dream):
    before = entries(dream)
    append(released.published / "conventions.md", f"- {story.VANISHED}\n- {story.FORGOTTEN}\n- {story.REJECTED}\n")
    after = entries(dream)
    assert after[story.VANISHED]["id"] == before[story.VANISHED]["id"]
    assert after[story.VANISHED]["status"] == "active"
    assert after[story.VANISHED]["reason"] == ""
    assert after[story.FORGOTTEN]["status"] == "pending"
    assert after[story.REJECTED]["status"] == "pending"


def test_the_bridge_block_is_updated_and_rolled_back(released, dream):
    agents_md = released.project / "AGENTS.md"
    with_released_block = agents_md.read_text()
    dream("config", "unset", "bridge_limit")
    dream("bridge", "--apply")
    assert story.HAND_WRITTEN in agents_md.read_text()
    dream("bridge", "--rollback")
    assert agents_md.read_text() == with_released_block
    dream("bridge", "--rollback")
    assert agents_md.read_text() == story.AGENTS_MD


def test_uninstall_takes_out_all_that_was_installed(released, dream):
    home = released.path
    dream("uninstall")
    assert (home / ".claude/settings.json").read_text() == story.CLAUDE_SETTINGS
    assert (home / ".codex/config.toml").read_text() == story.CODEX_CONFIG
    assert sorted(file.name for file in (home / ".claude").iterdir()) == ["projects", "settings.json"]
    assert [file.name for file in (home / ".codex").iterdir()] == ["config.toml"]
    for name in ".claude.json", ".dsh", ".config/opencode":
        assert not (home / name).exists()


def test_installing_again_keeps_the_hooks_that_codex_trusts(released, dream):
    hooks, config = released.path / ".codex/hooks.json", released.path / ".codex/config.toml"
    trusted = json.loads(hooks.read_text())["hooks"]
    dream("install", "codex", "--yes")
    assert json.loads(hooks.read_text())["hooks"].items() > trusted.items()
    assert list(tomllib.loads(config.read_text())["mcp_servers"]) == ["dream"]
