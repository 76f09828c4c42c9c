import pytest

from dream_tui.errors import DreamError
from dream_tui.memory import edits, review, undo
from dream_tui.memory.git import history
from tests.memory.helpers import learned


def supersede(desk, old, text):
    with desk.memory.changing("dream") as draft:
        draft.put(new := learned(text))
        review.supersede(draft, draft.entries[old.id], new)
    return draft.commit, new


def test_a_revert_is_one_commit_that_leaves_later_neighbours(desk):
    commits = [desk.add(f"Rule {name}.") for name in "abc"]
    desk.revert(commits[1])
    assert desk.texts() == ["Rule a.", "Rule c."]
    assert f"This reverts commit {commits[1]}." in desk.git("log", "-1")
    desk.revert(commits[0])
    assert desk.texts() == ["Rule c."]
    assert desk.read("general.md").startswith("---\n")
    assert desk.revert(commits[0]).commit is None


def test_a_revert_restores_the_bytes_and_can_itself_be_reverted(desk):
    desk.write("MEMORY.md", b"# Mine\r\n\r\n* no line end")
    desk.write("general.md", b"A paragraph\r\nof two lines")
    before = desk.published()
    commit = desk.put(entry := learned("Use pnpm."))
    after = desk.published()
    desk.revert(commit)
    assert desk.published() == before
    assert desk.memory.graveyard().holds_words_of(entry)
    desk.revert("HEAD")
    assert desk.published() == after
    assert not desk.memory.graveyard().holds_words_of(entry)


def test_the_first_commit_can_be_reverted(desk):
    desk.write("mine.md", "- Found here\n")
    desk.add("Use pnpm.")
    desk.revert(desk.log()[-1].id)
    assert desk.texts() == ["Use pnpm."]


def test_one_entry_out_of_a_commit(desk):
    kept, undone = learned("Use pnpm."), learned("Use tabs.")
    commit = desk.put(kept, undone)
    desk.revert(commit, entry=undone.id[:6])
    assert desk.texts() == ["Use pnpm."]
    assert not desk.memory.graveyard().holds_words_of(kept)
    with pytest.raises(DreamError, match="changed no entry"):
        desk.revert(commit, entry="zz")


def test_retry_leaves_no_tombstone_and_names_the_turns(desk):
    outcome = desk.revert(desk.put(entry := learned("Use pnpm.")), retry=True)
    assert outcome.turns == {entry.evidence[0].turn}
    assert not desk.memory.graveyard().tombstones


def test_an_entry_that_changed_later_is_asked_about(desk):
    commit = desk.put(entry := learned("Use pnpm."), learned("Use tabs."))
    desk.do(edits.edit, entry, "Use pnpm 9.")
    assert [each.id for each in desk.revert(commit).conflicts] == [entry.id]
    assert desk.texts() == ["Use pnpm 9."]
    desk.revert(commit, overrule=[entry.id])
    assert desk.texts() == []


def test_later_changes_to_other_fields_stay(desk):
    desk.put(entry := learned("Use pnpm."))
    commit = desk.do(edits.edit, entry, "Use bun.")
    desk.do(edits.pin, desk.entry("bun"))
    desk.revert(commit)
    assert desk.entry("pnpm").pinned


@pytest.mark.parametrize("whole", [True, False])
def test_undoing_a_supersession_restores_the_older_entry(desk, whole):
    desk.put(old := learned("Use npm."))
    commit, new = supersede(desk, old, "Use pnpm.")
    desk.revert(commit, entry="" if whole else new.id)
    assert desk.entries() == [old]


def test_undoing_the_middle_of_three_leaves_the_newest_alone(desk):
    desk.put(old := learned("Use npm."))
    commit, middle = supersede(desk, old, "Use pnpm.")
    supersede(desk, middle, "Use bun.")
    desk.revert(commit)
    assert desk.texts() == ["Use bun."]


def test_forgetting_hand_written_text_is_undone_in_its_place(desk):
    desk.write("mine.md", content := "# Mine\n\n1. one thing\n   - nested\n2. another thing\n\nThe end.\n")
    commit = desk.do(edits.forget, desk.entry("one thing"))
    desk.add("Use pnpm.")
    desk.revert(commit)
    assert desk.read("mine.md") == content
    assert len(desk.entries()) == 4


def test_an_outside_edit_is_reverted_beside_later_ones(desk):
    desk.write("mine.md", "- alpha is first\n- beta comes second\n")
    desk.add("Use pnpm.")
    desk.replace("mine.md", "is first", "is the first")
    commit = desk.memory.refreshed().commit
    desk.replace("mine.md", "comes second", "comes in second")
    desk.revert(commit)
    assert desk.read("mine.md") == "- alpha is first\n- beta comes in second\n"


def test_a_preview_changes_nothing(desk):
    commit = desk.add("Use pnpm.")
    memory = desk.memory
    preview = undo.preview(memory, undo.Request(history.find(memory.repo, commit[:7])))
    assert [(change.action, change.text) for change in preview.changes] == [("remove", "Use pnpm.")]
    assert "-- Use pnpm." in preview.diff
    assert memory.repo.head() == commit


@pytest.mark.parametrize("name", ["--all", "nothing", "HEAD:MEMORY.md", "", "^HEAD"])
def test_an_unknown_commit_is_named(desk, name):
    desk.add("Use pnpm.")
    with pytest.raises(DreamError, match="no commit"):
        desk.revert(name)


def test_an_entrys_history_ends_with_the_commit_that_brought_it(desk):
    first = desk.add("Use pnpm.")
    desk.add("Use tabs.")
    second = desk.do(edits.pin, desk.entry("pnpm"))
    assert [each.id for each in history.of_entry(desk.memory.repo, desk.entry("pnpm"))] == [second, first]


def test_a_revert_puts_nothing_in_use_that_was_not_in_use_before(desk):
    desk.put(old := learned("Use npm."))
    commit, new = supersede(desk, old, "Use pnpm.")
    desk.do(review.supersede, learned("Use yarn.", "2026-01-01"), new)
    desk.revert(commit)
    assert (desk.texts(), desk.texts("pending")) == (["Use npm."], ["Use yarn."])


def test_an_entry_that_keeps_its_later_text_gets_no_tombstone_back(desk):
    desk.put(entry := learned("Use pnpm.", status="pending"))
    desk.do(review.reject, entry)
    commit = desk.do(review.reopen, desk.entry("pnpm"))
    desk.accept(desk.entry("pnpm"), "Use pnpm 9.")
    assert desk.revert(commit).commit is None


def test_forgetting_again_by_revert_leaves_the_predecessor_retired(desk):
    desk.put(old := learned("Use npm."))
    _, new = supersede(desk, old, "Use pnpm.")
    desk.revert(desk.revert(desk.do(edits.forget, new)).commit)
    assert [each.status for each in desk.entries()] == ["retired"]
