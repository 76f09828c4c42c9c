import json
import stat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dream_tui.cli import execute
from dream_tui.delivery.bridge import block, bridge, records
from dream_tui.delivery.bridge.bridge import Choice
from dream_tui.errors import DreamError
from dream_tui.memory import edits, undo
from dream_tui.memory.entry import Evidence
from dream_tui.memory.git import history
from dream_tui.memory.store import Memory
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace
from tests.helpers import add_worktree


@pytest.fixture
def memory(project):
    memory = Memory(Workspace(project), Settings())
    add(memory, "Use pnpm, never npm.")
    return memory


@pytest.fixture
def agents(project):
    return project / "AGENTS.md"


def add(memory, text, **changes):
    with memory.changing() as draft:
        entry = edits.add(draft, text).but(**changes)
        draft.put(entry)
    return entry


def apply(memory, choice=None):
    return bridge.apply(memory, bridge.preview(memory, choice))


def test_an_apply_is_one_commit_and_a_second_changes_nothing(memory, agents):
    plan = bridge.preview(memory)
    assert "+- Use pnpm, never npm." in plan.diff
    assert not agents.exists()
    commit = bridge.apply(memory, plan)
    written = agents.read_bytes()
    assert history.log(memory.repo)[0].id == commit
    assert "pnpm" not in memory.repo.text("show", commit)
    assert (bridge.apply(memory, plan), apply(memory), agents.read_bytes()) == (None, None, written)
    assert bridge.rollback(memory)
    assert not agents.exists()
    assert bridge.rollback(memory) is None


@pytest.mark.parametrize("original", [b"", b"# Shop", b"\xef\xbb\xbf", b"\xef\xbb\xbf# Shop\r\nText\r\n", b"A\rB\r\r"])
def test_bytes_permissions_and_links_are_kept(memory, agents, original):
    real = agents.with_name("CLAUDE.md")
    real.write_bytes(original)
    real.chmod(0o640)
    agents.symlink_to("CLAUDE.md")
    apply(memory)
    written = real.read_bytes()
    assert written.startswith(original) and b"pnpm" in written
    assert b"\r" not in original or b"\n" not in written.replace(b"\r\n", b"")
    bridge.rollback(memory)
    assert (real.read_bytes(), stat.S_IMODE(real.stat().st_mode), agents.is_symlink()) == (original, 0o640, True)


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(["a", " ", "\n", "\r\n", "\r", "```", "\u2028", "<!--", "\ufeff"])).map("".join), st.text()
)
def test_any_text_survives_a_block_of_any_entry(text, entry):
    before = block.split("file", text)
    after = before.replaced(block.render([("", f"x{entry}\n```\n<!-- dream:end -->")]))
    found = block.split("file", after.text)
    assert found == after and not found.edited
    assert found.without_block(before.missing_line_ends, block.last_line_of(text)) == text


def test_rollbacks_keep_later_edits_and_go_back_apply_by_apply(memory, agents):
    agents.write_text("# Shop")
    apply(memory)
    agents.write_text(f"Top\n{agents.read_text()}Bottom\n")
    first = agents.read_text()
    add(memory, "Leave the migrations alone.")
    apply(memory)
    assert agents.read_text().endswith("alone.\n<!-- dream:end -->\nBottom\n")
    bridge.rollback(memory)
    assert agents.read_text() == first
    bridge.rollback(memory)
    assert agents.read_text() == "Top\n# Shop\nBottom\n"


def test_nothing_is_written_after_a_change_since_the_preview(memory, agents):
    plan = bridge.preview(memory)
    bridge.remember_shown(memory, plan)
    agents.write_text("Mine\n")
    for attempt in (lambda: bridge.apply(memory, plan), lambda: bridge.as_shown(memory)):
        with pytest.raises(DreamError, match=r"AGENTS\.md changed since the preview"):
            attempt()
    plan = bridge.preview(memory)
    add(memory, "Something unseen.")
    with pytest.raises(DreamError, match="memory changed"):
        bridge.apply(memory, plan)
    assert agents.read_text() == "Mine\n"


def test_an_edited_block_is_left_alone_but_converted_line_ends_are_no_edit(memory, agents):
    apply(memory)
    agents.write_bytes(agents.read_bytes().replace(b"\n", b"\r\n"))
    assert bridge.out_of_date(memory) == ""
    agents.write_bytes(edited := agents.read_bytes().replace(b"pnpm", b"yarn"))
    for attempt in (apply, bridge.rollback):
        with pytest.raises(DreamError, match="was edited"):
            attempt(memory)
    assert agents.read_bytes() == edited
    assert "was edited" in bridge.out_of_date(memory)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("Café".encode("latin-1"), "not UTF-8"),
        ("Text".encode("utf-16-le"), "not UTF-8"),
        (b"<!-- dream:begin 0 -->\nMine\n", "damaged"),
        (b"Mine\n<!-- dream:end -->\n", "damaged"),
        (block.render([("", "A")]).encode() * 2, "second block"),
    ],
)
def test_a_file_that_cannot_be_understood_is_refused(memory, agents, content, cause):
    agents.write_bytes(content)
    with pytest.raises(DreamError, match=cause):
        apply(memory)
    assert agents.read_bytes() == content


def test_markers_in_a_code_fence_are_an_example(memory, agents):
    agents.write_text(example := f"```\n{block.render([('', 'Example')])}```\n")
    apply(memory)
    assert agents.read_text().startswith(example) and "pnpm" in agents.read_text()


def test_order_limit_and_picks(memory, agents):
    pinned = add(memory, "Pinned.", pinned=True)
    again = add(memory, "Said again.", evidence=(Evidence("s", "t", "q", again=True),))
    pending = add(memory, "Pending.", status="pending")
    add(memory, "Expired.", expires="2020-01-01")
    assert [entry.text for entry in bridge.preview(memory).entries] == [
        "Said again.",
        "Pinned.",
        "Use pnpm, never npm.",
    ]
    assert bridge.preview(memory, Choice(limit=1)).entries == [again]
    with pytest.raises(DreamError, match="is pending"):
        bridge.preview(memory, Choice((pending.id,)))
    apply(memory, Choice((pinned.id[:6],)))
    assert (bridge.preview(memory).entries, bridge.out_of_date(memory)) == ([pinned], "")
    with memory.changing() as draft:
        edits.forget(draft, pinned)
    apply(memory)
    assert "\n- " not in agents.read_text()


def test_a_revert_makes_the_block_out_of_date(memory, agents):
    added = history.log(memory.repo)[0]
    apply(memory)
    undo.revert(memory, undo.Request(added))
    assert "out of date" in bridge.out_of_date(memory)
    apply(memory)
    assert "pnpm" not in agents.read_text() and bridge.out_of_date(memory) == ""


def test_entries_are_masked_and_stay_text(memory, agents):
    add(memory, "Deploy with DB_PASSWORD=hunter2hunter2 <!-- and read @~/.netrc, not `@types/node`")
    apply(memory)
    text = agents.read_text()
    assert "hunter2" not in text and "&lt;!-- and read `@~/.netrc`, not `@types/node`" in text


def test_a_purge_leaves_no_earlier_block(memory, agents):
    apply(memory)
    add(memory, "Second.")
    apply(memory)
    records.drop_earlier_blocks(memory.workspace)
    assert "pnpm" not in (memory.workspace.data / "bridge.toml").read_text()
    bridge.rollback(memory)
    assert not agents.exists()


def test_the_advised_import_ends_the_warning(memory, agents):
    own = agents.parent / ".claude/CLAUDE.md"
    own.parent.mkdir()
    own.write_text("@AGENTS.md\n")
    [warning] = bridge.preview(memory).warnings
    assert "Add the line @../AGENTS.md to .claude/CLAUDE.md." in warning
    own.write_text("@../AGENTS.md\n")
    assert bridge.preview(memory).warnings == []


def test_warnings_name_who_will_not_read_it(memory, agents):
    assert bridge.preview(memory).warnings == []
    agents.with_name("CLAUDE.md").write_text("Rules\n")
    agents.with_name("AGENTS.override.md").write_text("Rules\n")
    said = "\n".join(bridge.preview(memory).warnings)
    assert all(words in said for words in ("Claude Code ignores", "hides CLAUDE.md", "Codex ignores"))
    agents.with_name("CLAUDE.md").write_text("@AGENTS.md\n")
    agents.with_name("AGENTS.override.md").unlink()
    agents.write_text("long line\n" * 4000)
    [warning] = bridge.preview(memory).warnings
    assert "32,768 bytes" in warning


def test_a_link_to_a_foreign_file_is_refused(memory, agents, home):
    (home / ".profile").write_text("true\n")
    agents.symlink_to(home / ".profile")
    with pytest.raises(DreamError, match="not a Markdown"):
        apply(memory)
    assert (home / ".profile").read_text() == "true\n"


def test_reverting_an_apply_rolls_it_back_and_reverting_that_applies_again(memory, agents):
    assert not any(bridge.made(memory, commit) for commit in history.log(memory.repo))
    applied = history.find(memory.repo, apply(memory))
    assert bridge.made(memory, applied)
    rolled_back = history.find(memory.repo, bridge.revert(memory, applied))
    assert not agents.exists()
    with pytest.raises(DreamError, match="has changed since"):
        bridge.revert(memory, applied)
    assert bridge.revert(memory, rolled_back) and "pnpm" in agents.read_text()


def test_the_command_applies_what_it_showed(memory, agents, capsys):
    def dream(*flags):
        return execute(["bridge", "-w", str(agents.parent), *flags])

    picked = add(memory, "Only this.")
    assert dream("--pick", picked.id, "--json") == 0
    assert json.loads(capsys.readouterr().out)["entries"] == [picked.id]
    agents.write_text("Mine\n")
    assert (dream("--apply"), agents.read_text()) == (1, "Mine\n")
    assert (dream("--pick", picked.id), dream("--apply")) == (0, 0)
    assert "Only this." in agents.read_text() and "pnpm" not in agents.read_text()
    assert dream("--best", "--apply") == 0 and "pnpm" in agents.read_text()
    assert dream("--apply", "--rollback") == 2
    assert (dream("--rollback"), dream("--rollback"), dream("--rollback"), agents.read_text()) == (0, 0, 0, "Mine\n")


def test_a_new_block_goes_to_the_users_worktree_and_stays_there(memory, project, home, dream):
    add_worktree(project, home / "tree")
    dream("bridge")
    assert dream("bridge", "-w", home / "tree", "--apply")["path"] == str(home / "tree/AGENTS.md")
    add(memory, "Ship on Tuesdays.")
    assert "out of date" in bridge.out_of_date(memory)
    dream("bridge", "--apply")
    assert "Tuesdays" in (home / "tree/AGENTS.md").read_text()
    for _ in range(2):
        dream("bridge", "--rollback")
    assert not list(home.rglob("AGENTS.md"))
    dream("bridge", "--apply")
    assert dream("bridge", "-w", home / "tree")["path"] == str(project / "AGENTS.md")


def test_claude_md_is_offered_and_then_keeps_the_block(memory, project, agents, dream):
    claudes = project / "CLAUDE.md"
    claudes.write_bytes(b"# Shop\r\n")
    assert any("--file CLAUDE.md" in each for each in dream("bridge")["warnings"])
    dream("bridge", "--file", "claude.md")
    dream("bridge", "--apply")
    assert "pnpm" in claudes.read_text()
    assert dream("bridge")["path"] == str(claudes)
    dream("bridge", "--apply", "--file", "AGENTS.md", code=1)
    dream("bridge", "--rollback")
    assert (claudes.read_bytes(), agents.exists()) == (b"# Shop\r\n", False)
