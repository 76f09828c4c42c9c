import pytest

from dream_tui.errors import DreamError, UsageError
from dream_tui.memory import edits, review
from dream_tui.memory.change import because
from dream_tui.memory.entry import Proposal
from tests.memory.helpers import Desk, learned


def proposed(desk, text, action, target):
    desk.put(entry := learned(text, status="pending", proposal=Proposal(action, {target.id: target.text})))
    return entry


@pytest.fixture
def sides(desk):
    desk.put(*(pair := [learned("Port 80."), learned("Port 90.")]))
    desk.do(review.dispute, pair, because("unclear_conflict"))
    assert desk.published() == {}
    return desk.entry("80"), desk.entry("90")


def test_a_pending_entry_reaches_no_agent_until_accepted(desk):
    desk.add("Use pnpm.", origin="agent")
    assert desk.published() == {}
    desk.accept(desk.entry("pnpm"), "Use pnpm 9.")
    assert "Use pnpm 9." in desk.read()


def test_a_rejected_entry_leaves_a_tombstone_until_reopened(desk):
    desk.put(entry := learned("Use pnpm.", status="pending"))
    desk.do(review.reject, entry)
    assert desk.memory.graveyard().holds_words_of(entry)
    assert "pnpm" not in "".join(file.read_text() for file in desk.repo.glob(".dream/forgotten/*"))
    with pytest.raises(DreamError, match="reopen"):
        desk.accept(desk.entry("pnpm"))
    desk.do(review.reopen, desk.entry("pnpm"))
    assert not desk.memory.graveyard().tombstones
    assert review.queue(desk.memory.snapshot()) == [desk.entry("pnpm")]


def test_hand_written_text_stays_until_its_successor_is_accepted(desk):
    desk.write("MEMORY.md", "- Use npm\n")
    entry = proposed(desk, "Use pnpm.", "supersede", desk.entry("npm"))
    assert desk.read() == "- Use npm\n"
    desk.accept(entry)
    assert desk.texts() == ["Use pnpm."]
    assert desk.entry("Use npm").replaced_by == entry.id


def test_a_revision_keeps_the_entry_and_its_kind_of_bullet(desk):
    desk.write("mine.md", "* Use npm\n* Use tabs\n")
    before = desk.entry("npm")
    desk.accept(proposed(desk, "Use npm ci", "revise", before))
    assert desk.read("mine.md") == "* Use npm ci\n* Use tabs\n"
    assert (desk.entry("npm").id, len(desk.entry("npm").evidence)) == (before.id, 1)


def test_a_proposal_whose_target_changed_is_refused_until_reopened(desk):
    desk.put(old := learned("Use npm."))
    entry = proposed(desk, "Use bun.", "supersede", old)
    desk.do(edits.edit, old, "Use npm 10.")
    with pytest.raises(DreamError, match="has itself changed"):
        desk.accept(entry)
    desk.do(review.reopen, entry)
    desk.accept(desk.entry("bun"))
    assert desk.texts() == ["Use bun."]


@pytest.mark.parametrize(("how", "active"), [("prefer", ["Port 80."]), ("merge", ["80, or 90 in CI."]), ("drop", [])])
def test_a_dispute_ends_with_a_reason(desk, sides, how, active):
    desk.do(review.resolve, sides[0], how, "80, or 90 in CI.", "asked ops")
    assert desk.texts() == active
    assert desk.entry("Port 90").reason.details == {"note": "asked ops"}
    assert not desk.texts("disputed")


def test_merging_needs_a_text(desk, sides):
    with pytest.raises(UsageError):
        desk.do(review.resolve, sides[0], "merge")


@pytest.mark.parametrize("action", [review.reject, edits.forget])
def test_with_one_side_gone_the_other_stands(desk, sides, action):
    desk.do(action, sides[0])
    assert desk.texts() == ["Port 90."]


def test_a_copy_takes_its_quotes_to_another_workspace(desk, home):
    other, entry = Desk(home / "other"), learned("Use pnpm.")
    other.do(edits.copy_in, entry)
    assert other.entry("pnpm").evidence == entry.evidence
    assert desk.entries() == []


def test_hand_written_text_is_not_withdrawn_by_reopening(desk):
    desk.write("MEMORY.md", "- Use npm\n")
    with pytest.raises(DreamError, match="stays in the memory files"):
        desk.do(review.reopen, desk.entry("npm"))
