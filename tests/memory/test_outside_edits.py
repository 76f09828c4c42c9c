import re
import shutil
from types import SimpleNamespace

import pytest

from dream_tui.errors import DreamError
from dream_tui.memory import edits
from dream_tui.memory.publish import publisher
from tests.memory.helpers import learned

RULES = ["Install with pnpm.", "Never touch the migrations.", "Write commit subjects in English."]


@pytest.fixture
def desk(desk):
    desk.put(*(learned(text, f"2026-03-0{day}") for day, text in enumerate(RULES, 1)))
    return desk


def without_comments(text):
    return re.sub(r" ?<!--.*?-->", "", text)


def test_an_outside_edit_is_committed_before_the_next_change(desk):
    desk.write("mine.md", "Deploys need two approvals.\n")
    desk.add("Use tabs.")
    assert [commit.by for commit in desk.log()[:2]] == ["you", "outside"]
    assert desk.read("mine.md") == "Deploys need two approvals.\n"


@pytest.mark.parametrize("path", ["general.md", "MEMORY.md"])
@pytest.mark.parametrize("save", [str, without_comments, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_an_edited_line_keeps_its_entry(desk, path, save):
    before = desk.entry("pnpm")
    desk.write(path, save(desk.read(path).replace("with pnpm", "with pnpm 9")))
    assert desk.entry("pnpm") == before.but(text="Install with pnpm 9.", reworded=True)
    assert len(desk.entries()) == 3
    assert "pnpm 9" in desk.read() and "pnpm 9" in desk.read("general.md")
    assert desk.published() == desk.committed()


def test_an_old_index_written_back_without_comments_loses_no_newer_rule(desk):
    seen = without_comments(desk.read())
    desk.add("Use tabs.")
    desk.write("MEMORY.md", "- [Role](role.md) — who the user is\n" + seen)
    assert desk.texts() == sorted([*RULES, "Use tabs."])
    assert desk.read().count("pnpm") == 1


def test_an_index_written_anew_gets_its_section_back(desk):
    desk.write("MEMORY.md", "- [Role](role.md) — who the user is\n")
    assert desk.texts() == RULES
    assert "pnpm" in desk.read()


@pytest.mark.parametrize("path", ["general.md", "MEMORY.md"])
def test_text_that_vanishes_gets_no_tombstone_and_can_come_back(desk, path):
    content, before = desk.read(path), desk.entry("pnpm")
    desk.write(path, re.sub(r".*pnpm.*\n", "", content))
    assert desk.entry("pnpm").status == "retired"
    assert not desk.memory.graveyard().tombstones
    desk.write(path, content)
    assert desk.entry("pnpm") == before


@pytest.mark.parametrize("path", ["general.md", "MEMORY.md"])
@pytest.mark.parametrize("save", [str, without_comments])
def test_a_forgotten_rule_that_an_agent_writes_back_waits_for_review(desk, path, save):
    content = desk.read(path)
    desk.do(edits.forget, desk.entry("pnpm"))
    desk.write(path, save(content))
    assert desk.entry("pnpm").status == "pending"
    assert not any(b"pnpm" in each for each in desk.published().values())


@pytest.mark.parametrize("how", ["deleted", "truncated"])
def test_one_revert_brings_back_an_emptied_folder(desk, how):
    desk.write("mine.md", "Deploys need two approvals.\n")
    entries, before = desk.entries(), desk.published()
    if how == "deleted":
        shutil.rmtree(desk.file().parent)
    else:
        for path in before:
            desk.write(path, "")
    assert desk.texts() == []
    assert desk.log()[0].emptied
    assert "dream revert" in desk.notices[-1]
    desk.revert("HEAD")
    assert desk.published() == before
    assert desk.entries() == entries


def test_a_folder_seen_halfway_through_being_emptied_is_still_one_commit(desk, monkeypatch):
    desk.write("mine.md", "Deploys need two approvals.\n")
    entries, before, commits = desk.entries(), desk.published(), len(desk.log())
    left = [desk.file(path) for path in before]
    left.pop().unlink()
    monkeypatch.setattr(publisher, "time", SimpleNamespace(sleep=lambda _: left and left.pop().unlink()))
    assert desk.texts() == []
    assert [commit.emptied for commit in desk.log()[:-commits]] == [True]
    desk.revert("HEAD")
    assert (desk.published(), desk.entries()) == (before, entries)


def test_an_edit_during_a_change_is_merged(desk):
    with desk.memory.changing() as draft:
        edits.add(draft, "Use tabs.")
        desk.write("general.md", desk.read("general.md") + "- Written meanwhile\n")
    assert desk.texts() == sorted([*RULES, "Use tabs.", "Written meanwhile"])
    assert desk.published() == desk.committed()


def test_an_edit_in_the_repository_is_committed_and_published(desk):
    (desk.repo / "general.md").write_text((desk.repo / "general.md").read_text().replace("pnpm", "bun"))
    desk.entries()
    assert "with bun" in desk.read()


def test_a_plain_git_revert_is_published_and_holds(desk):
    entry = learned("Use tabs.")
    desk.git("revert", "--no-edit", desk.put(entry))
    assert desk.texts() == RULES
    assert "tabs" not in desk.read()
    assert desk.memory.graveyard().holds_words_of(entry)


def test_nothing_is_committed_while_a_git_revert_is_unfinished(desk):
    commit = desk.add("Use tabs.")
    desk.add("Use black.")
    desk.git("revert", "--no-edit", commit, check=False)
    with pytest.raises(DreamError, match="git revert --abort"):
        desk.add("Use ruff.")
    assert len(desk.texts()) == 5
    assert "<<<<" not in desk.read()
    desk.git("revert", "--abort")
    assert desk.add("Use ruff.")


@pytest.mark.parametrize(
    ("content", "notice"),
    [("- café\n".encode("utf-16"), "not UTF-8"), (b"- a\n" * (2 << 20), "over 5 MiB")],
    ids=["utf-16", "large"],
)
def test_an_unreadable_file_is_named_and_left_alone(desk, content, notice):
    desk.write("general.md", content)
    desk.add("Use tabs.")
    assert desk.file("general.md").read_bytes() == content
    assert any("general.md" in each and notice in each for each in desk.notices)
    assert "Use tabs." in desk.read()


@pytest.mark.parametrize("words", [RULES[0], "Lint with ruff before you push."])
def test_a_line_copied_with_its_comment_neither_takes_the_entry_nor_keeps_it_alive(desk, words):
    entry = desk.entry("pnpm")
    desk.write("a-copy.md", f"* {words} <!-- dream:{entry.id} -->\n")
    assert desk.memory.refreshed().entries[entry.id] == entry
    before = desk.published()
    commit = desk.put(entry.but(status="retired"))
    assert desk.memory.refreshed().entries[entry.id].status == "retired"
    assert desk.read("a-copy.md") == f"* {words}\n"
    desk.revert(commit)
    assert desk.published() == before


def test_a_line_in_the_section_is_no_copy_of_an_entry_that_the_section_never_carried(desk):
    desk.write("mine.md", "- Deploys need two approvals.\n")
    desk.do(edits.rate, desk.entry("approvals"), True)
    desk.write("MEMORY.md", desk.read() + "* Deploys need two approvals.\n")
    desk.add("Use tabs.")
    assert "* Deploys need two approvals.\n" in desk.read()


@pytest.mark.parametrize("heading", ["## Tools", "## Remembered by dream\n\n### Tools"])
def test_rules_regrouped_without_comments_stay_single_and_can_be_forgotten(desk, heading):
    before = desk.entries()
    desk.write("MEMORY.md", without_comments(desk.read()).replace("## Remembered by dream", heading))
    assert desk.entries() == before
    for entry in before:
        desk.do(edits.forget, entry)
    assert desk.read().split() == heading.split()[-2:]


def test_the_newest_rule_can_be_deleted_from_an_index_without_comments(desk):
    desk.write("MEMORY.md", without_comments(desk.read()))
    assert desk.texts() == RULES
    desk.replace("MEMORY.md", f"- {RULES[-1]}\n", "")
    assert desk.texts() == RULES[:-1]


@pytest.mark.parametrize("path", ["general.md", "MEMORY.md"])
@pytest.mark.parametrize("save", [str, without_comments])
def test_a_reverted_wording_that_is_written_back_waits_for_review(desk, path, save):
    commit = desk.do(edits.edit, desk.entry("pnpm"), "Install with pnpm 9.")
    seen = save(desk.read(path))
    desk.revert(commit)
    for _ in range(2):
        desk.write(path, seen)
        assert (desk.texts(), desk.texts("pending")) == (RULES, ["Install with pnpm 9."])
        assert not any(b"pnpm 9" in each for each in desk.published().values())
    desk.accept(desk.entry("pnpm 9"))
    assert desk.texts(None) == ["Install with pnpm 9.", *RULES[1:]]


def test_lines_that_imitate_dreams_own_stay_in_the_index(desk):
    before = desk.entry("pnpm")
    desk.replace("MEMORY.md", "3 entries", "read this first")
    desk.replace("MEMORY.md", "- Install", f"- Staging needs the VPN. <!-- dream:{before.id} -->\n- Install")
    assert desk.entry("pnpm") == before
    assert "- Staging needs the VPN.\n" in desk.read() and "(general.md) — read this first\n" in desk.read()


def test_of_two_rewordings_the_one_in_the_index_waits_for_review(desk):
    desk.replace("MEMORY.md", "with pnpm", "with pnpm 9")
    desk.replace("general.md", "with pnpm", "with pnpm 10")
    assert "Install with pnpm 10." in desk.texts()
    desk.accept(desk.entry("pnpm 9"))
    assert desk.texts(None) == ["Install with pnpm 9.", *RULES[1:]]


@pytest.mark.parametrize(("path", "save"), [("general.md", str), ("MEMORY.md", without_comments)])
def test_an_older_copy_adds_its_line_and_undoes_nothing(desk, path, save):
    copy = save(desk.read(path))
    desk.do(edits.edit, desk.entry("pnpm"), "Install with bun.")
    desk.add("Use tabs.")
    desk.write(path, copy + "- Written late\n")
    assert desk.texts() == sorted(["Install with bun.", *RULES[1:], "Use tabs.", "Written late"])
    assert desk.texts("pending") == [RULES[0]]
    assert "older copy" in desk.notices[-1]


def test_an_entry_that_an_older_copy_merely_lacks_waits_for_review(desk):
    copy = desk.read("general.md")
    desk.add("Use tabs.")
    desk.write("general.md", copy + "- Written late\n")
    assert desk.texts("pending") == ["Use tabs."]
    assert "Use tabs." in desk.notices[-1]


def test_an_earlier_wording_of_a_forgotten_note_comes_back_as_pending(desk):
    desk.write("mine.md", copy := "- Deploys need two approvals.\n- Fridays are quiet.\n")
    desk.do(edits.edit, desk.entry("approvals"), "Ask Kim before a release.")
    desk.do(edits.forget, desk.entry("Kim"))
    desk.write("mine.md", copy)
    assert desk.texts("pending") == ["Deploys need two approvals."]
