import os
import stat

import pytest

from dream_tui.errors import DreamError, UsageError
from dream_tui.memory import edits
from dream_tui.memory.git import history
from tests.memory.helpers import Desk, learned


def test_the_first_commit_is_the_memory_as_it_was_found(desk):
    desk.write("MEMORY.md", b"# Notes\r\n\r\n* Tabs in Makefiles\r\n")
    desk.write("picture.png", b"\x89PNG")
    desk.add("Use pnpm.")
    assert desk.log()[-1].subject == "The memory as it was found"
    assert desk.memory.snapshots.at(desk.log()[-1].id).content("MEMORY.md") == b"# Notes\r\n\r\n* Tabs in Makefiles\r\n"
    assert desk.file().read_bytes().startswith(b"# Notes\r\n\r\n* Tabs in Makefiles\r\n\r\n## Remembered by dream\r\n")
    assert desk.texts() == ["Tabs in Makefiles", "Use pnpm."]
    assert desk.published() == desk.committed()
    assert desk.file("picture.png").exists()
    assert desk.git("status", "--porcelain") == ""


def test_reading_writes_nothing(desk, home):
    desk.write("MEMORY.md", "- Tabs in Makefiles\n")
    before = sorted(home.rglob("*"))
    assert desk.texts() == ["Tabs in Makefiles"]
    assert sorted(home.rglob("*")) == before


def test_each_change_is_one_commit_and_no_change_is_none(desk):
    desk.add("Use pnpm.")
    assert desk.add("use pnpm") is None
    desk.do(edits.edit, desk.entry("pnpm"), "Use pnpm 9.", topic="Build Tools")
    assert "Use pnpm 9." in desk.read("build-tools.md")
    assert not desk.file("general.md").exists()
    desk.do(edits.forget, desk.entry("pnpm"))
    assert [each.subject.split()[0] for each in desk.log()] == ["Forget", "Edited", "Added", "The"]
    assert desk.published() == {}


def test_a_block_that_raises_commits_nothing(desk):
    desk.add("Use pnpm.")
    with pytest.raises(UsageError), desk.memory.changing() as draft:
        edits.add(draft, "Use tabs.")
        edits.add(draft, " \n")
    assert desk.texts() == ["Use pnpm."]


def test_acting_on_an_entry_that_changed_meanwhile_is_refused(desk):
    desk.add("Use pnpm.")
    seen = desk.entry("pnpm")
    desk.replace("general.md", "pnpm", "bun")
    with pytest.raises(DreamError, match="changed meanwhile"):
        desk.do(edits.forget, seen)
    assert desk.texts() == ["Use bun."]


@pytest.mark.parametrize(
    "topic", ["../x", "/etc/x", ".git/config", "a/../../x", "", "CLAUDE", "MEMORY", "a\0b", "é" * 300]
)
def test_no_topic_leads_out_of_the_memory(desk, topic):
    desk.add("Use pnpm.", topic=topic)
    desk.put(learned("Use tabs.", topic=topic))
    assert desk.texts() == ["Use pnpm.", "Use tabs."]
    assert desk.published() == desk.committed()
    assert all("/" not in path and path != "CLAUDE.md" for path in desk.committed())


@pytest.mark.parametrize(
    "text", ["a <!-- b", "x --> y", "# not a heading", "[a](b.md) link", "```", "<!-- dream:0123456789 -->"]
)
def test_text_stays_text(desk, text):
    desk.add(text)
    desk.add("Use pnpm.")
    assert desk.texts() == sorted([text, "Use pnpm."])
    assert len(desk.log()) == 3


def test_the_users_git_settings_change_nothing(desk, home, monkeypatch):
    hooks = home / "hooks"
    hooks.mkdir()
    for name in ("pre-commit", "reference-transaction", "post-index-change"):
        (hooks / name).write_text(f"#!/bin/sh\ntouch {home}/hooked\nexit 1\n")
        (hooks / name).chmod(0o755)
    (home / "ignored").write_text("*\n")
    (home / ".gitconfig").write_text(
        f"[core]\nautocrlf=true\nhooksPath={hooks}\nexcludesFile={home}/ignored\n[commit]\ngpgSign=true\n"
        "[user]\nuseConfigOnly=true\n[color]\nui=always\n[diff]\nexternal=false\n[init]\ndefaultBranch=trunk\n"
    )
    monkeypatch.setenv("GIT_DIR", str(home / "elsewhere"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(home / "elsewhere-index"))
    desk.write("notes.md", b"- one\r\n- two\n")
    desk.revert(desk.add("Use pnpm."))
    assert desk.committed() == {"notes.md": b"- one\r\n- two\n"}
    assert "-- Use pnpm." in history.diff(desk.memory.repo, desk.log()[0])
    assert not {"hooked", "elsewhere", "elsewhere-index"} & set(os.listdir(home))


def test_the_data_is_private(desk):
    desk.add("Use pnpm.")
    assert stat.S_IMODE(desk.workspace.data.stat().st_mode) == 0o700


def test_a_newer_format_is_refused_by_name(desk):
    desk.add("Use pnpm.")
    (desk.repo / ".dream/format").write_text("2\n")
    desk.git("commit", "-am", "newer")
    with pytest.raises(DreamError, match=r"format 2.*Upgrade"):
        desk.add("Use tabs.")


def test_the_index_keeps_within_its_limits_and_warns(desk):
    own = "".join(f"- my line {number}\n" for number in range(190))
    desk.write("MEMORY.md", own)
    desk.put(*(learned(f"Rule number {number}.") for number in range(30)))
    assert desk.read().startswith(own)
    assert len(desk.read().splitlines()) == 200
    assert any("is full" in notice for notice in desk.notices)


def test_pins_repetition_and_feedback_move_an_entry_in_the_index(desk):
    first, second, third = (learned(f"Rule {name}.", f"2026-03-0{day}") for day, name in enumerate("abc", 1))
    desk.put(first, second, third)
    desk.do(edits.rate, first, False)
    desk.do(edits.pin, third)
    assert [line[7] for line in desk.read().splitlines() if line.startswith("- Rule")] == ["c", "b", "a"]
    assert desk.entry("Rule a").status == "active"


@pytest.mark.parametrize("twin", ["use pnpm", "Use pnpm."])
def test_forgetting_a_hand_written_line_leaves_its_twin_as_it_was(desk, twin):
    desk.write("MEMORY.md", f"- Use pnpm.\n- {twin}\n")
    first, second = desk.entries()
    desk.do(edits.forget, first)
    assert desk.entries() == [second]


def test_a_change_that_comes_to_nothing_fixes_no_layout(project):
    desk = Desk(project, claude=False)
    assert desk.do(lambda _: None) is None
    with pytest.raises(DreamError):
        desk.add(" ")
    assert not desk.repo.exists()
    desk.claude = True
    desk.add("Use pnpm.")
    assert "Use pnpm." in desk.read()
    assert [commit.by for commit in desk.log()] == ["you", "outside"]


def test_files_that_appear_during_the_first_change_are_kept(desk):
    with desk.memory.changing() as draft:
        edits.add(draft, "Use pnpm.")
        desk.write("MEMORY.md", "- Written meanwhile\n")
    assert desk.texts() == ["Use pnpm.", "Written meanwhile"]
    assert desk.published() == desk.committed()


def test_the_section_is_found_again_after_an_unclosed_fence(desk):
    desk.write("MEMORY.md", "```sh\nmake\n")
    desk.add("Use pnpm.")
    desk.add("Use tabs.")
    assert desk.read().count("Remembered by dream") == 1
