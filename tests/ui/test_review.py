import pytest

from dream_tui.actions import dreams
from dream_tui.actions.access import open_memory
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.actions.sessions import catch_up
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory import edits, review
from dream_tui.memory.change import because
from dream_tui.memory.entry import Evidence, Proposal
from dream_tui.workspace import Workspace
from tests.ui.driving import commits, entries, statuses, store, using


@pytest.fixture
def blog(home):
    (home / "code" / "blog").mkdir(parents=True)
    return Workspace(home / "code" / "blog")


def propose(workspace, *texts, **fields):
    for second, text in enumerate(texts):
        store(workspace, text, status="pending", created=f"2026-01-01T00:00:0{second}Z", **fields)


async def test_a_proposal_stands_beside_its_quote_and_what_it_replaces(shop):
    (old,) = store(shop, "Use npm.")
    replacing = {"proposal": Proposal("supersede", {old.id: old.text}), "evidence": (Evidence("s", "t", "pnpm now"),)}
    propose(shop, "Use pnpm", condition="in CI", exceptions="the docs", **replacing)
    async with using(shop) as user:
        await user.press("3")
        await user.sees("Review 1", "pnpm now", "in CI", "the docs", "Would replace", "- Use npm.")
        await user.press("e", *" 9.", "enter")
        await user.sees("Nothing here needs review")
    assert statuses(shop) == {"Use npm.": "retired", "Use pnpm 9.": "active"}


async def test_a_tidying_step_shows_its_diff_and_can_be_settled_the_other_way(shop):
    old, new = store(shop, "Use npm.", "Use pnpm.")
    proposal = Proposal("supersede", {new.id: new.text, old.id: old.text}, keeps=new.id, key="k")
    propose(shop, "Retire one", origin="tidy", proposal=proposal, reason=because("model_contradiction", why="Later."))
    async with using(shop) as user:
        await user.press("3")
        await user.sees("Accepting it changes", "- • Use npm.")
        await user.press("O")
        await user.sees("Nothing here needs review")
    assert statuses(shop) == {"Use npm.": "active", "Use pnpm.": "retired"}


async def test_a_burst_of_keys_decides_one_entry_each_across_workspaces(shop, blog):
    propose(shop, "One.", "Two.")
    propose(blog, "Three.")
    async with using(shop) as user:
        await user.press("3")
        await user.press("a", "r", "a")
        await user.sees("Nothing here needs review")
        await user.idle()
        assert statuses(shop) | statuses(blog) == {"One.": "active", "Two.": "rejected", "Three.": "active"}
        await user.press("f", *"rejected", "enter", "o")
    assert statuses(shop)["Two."] == "pending"


async def test_a_batch_is_one_commit_and_leaves_what_changed_meanwhile(shop):
    propose(shop, "One.", "Two.", "Three.", "Four.")
    async with using(shop) as user:
        await user.press("3")
        await user.press("space", "space", "space")
        user.app.workers.cancel_group(user.app, "watchers")
        with open_memory(shop).changing() as draft:
            edits.edit(draft, entries(shop)["Two."], "Deux.")
        before = len(commits(shop))
        await user.press("a")
        await user.is_told("changed meanwhile")
    assert statuses(shop) == {"One.": "active", "Deux.": "pending", "Three.": "active", "Four.": "pending"}
    assert len(commits(shop)) == before + 1


async def test_accept_all_takes_only_what_the_filters_show(shop, blog):
    propose(shop, "A rule.")
    propose(shop, "A trap.", kind="pitfall")
    propose(blog, "Another trap.", kind="pitfall")
    async with using(shop) as user:
        await user.press("3")
        await user.press("f", *"pitfall", "enter")
        await user.press("f", *"code/shop", "enter")
        await user.press("A", "y")
    assert statuses(shop) | statuses(blog) == {"A rule.": "pending", "A trap.": "active", "Another trap.": "pending"}


@pytest.mark.parametrize(
    ("keys", "active"),
    [(["a"], 1), (["x"], 0), (["m", "ctrl+u", *"Both.", "tab"], 1)],
    ids=["prefer", "drop", "merge"],
)
async def test_a_dispute_is_resolved_with_a_reason(shop, keys, active):
    sides = store(shop, "Use tabs.", "Use spaces.")
    with open_memory(shop).changing() as draft:
        review.dispute(draft, sides, because("unclear_conflict"))
    async with using(shop) as user:
        await user.press("3")
        await user.sees("Disputed by")
        await user.press(*keys, *"we voted", "enter")
        await user.sees("Nothing here needs review")
    found = entries(shop)
    assert sum(each.status == "active" for each in found.values()) == active
    assert all(each.reason.details == {"note": "we voted"} for each in found.values() if each.status != "active")
    assert ("Both." in found) == ("m" in keys)


async def test_an_entry_is_copied_to_another_workspace(shop, blog):
    propose(shop, "Be brief.")
    blog.register()
    async with using(shop) as user:
        await user.press("3")
        await user.press("C", "enter")
    assert statuses(blog) == {"Be brief.": "active"}


async def test_more_proposals_come_on_request(shop, home):
    for task in ("Rename the loader", "Widen the sidebar", "Cache avatars"):
        Transcript(home, shop.path).add(task, Reply("Done."), "please update the changelog")
    catch_up(shop)
    async with using(shop) as user:
        await user.press("3", "n")
        await user.sees("Review 1", "You said this in 3 sessions.")


async def test_a_quote_is_shown_in_its_conversation_and_is_not_in_memory_yet(shop, talk):
    dreams.run(shop, Options())
    async with using(shop) as user:
        await user.press("3")
        await user.sees(
            "in 1 session",
            "The lockfile is pnpm's. pnpm install",
            "┃ You    From now on, always use pnpm",
            "Claude Understood.",
        )
        await user.press("enter", "enter")
        await user.is_on("◆ needs review")
        await user.press("s", *"always pnpm", "enter")
        await user.sees("? Needs review · ", "╭─ Needs review · shop")
        assert "in memory" not in user.screen
        await user.press("2")
        await user.sees("Not active")
        assert "in memory" not in user.screen


async def test_the_best_lead_across_workspaces_and_a_retraction_says_so(shop, blog):
    (old,) = store(shop, "Use npm.")
    often = tuple(Evidence(session, session, "so") for session in "abcd")
    propose(shop, "Doubtful.", reason=because("opposite"), evidence=often)
    propose(shop, "Forget npm.", proposal=Proposal("retire", {old.id: old.text}))
    propose(blog, "Often said.", reason=because("repeated", sessions=3))
    async with using(shop) as user:
        await user.press("3")
        await user.sees("3 to review", "blog · 3 sessions")
        places = [user.screen.index(f"? {text}") for text in ("Often said.", "Would retract: Use npm.", "Doubtful.")]
        assert places == sorted(places)
        await user.press("j")
        await user.sees("Would retract this entry, and add nothing")


async def test_decisions_are_undone_in_turn_and_leave_no_trace(shop, blog):
    (old,) = store(shop, "Use npm.")
    propose(shop, "Use pnpm.", proposal=Proposal("revise", {old.id: old.text}))
    propose(shop, "Be brief.", evidence=(Evidence("s", "t", "be brief", (0, 8), "2026-02-01T00:00:00Z"),))
    propose(blog, "Sign posts.")
    before = entries(shop) | entries(blog)
    async with using(shop) as user:
        await user.press("3")
        await user.press("a", "space", "space", "r")
        await user.sees("Nothing here needs review")
        await user.press("2")
        await user.press("3", "z")
        await user.sees("2 to review")
        assert statuses(shop) | statuses(blog) == {
            "Use pnpm.": "active",
            "Be brief.": "pending",
            "Sign posts.": "pending",
        }
        await user.press("z")
        await user.is_on("Would reword an entry: Use pnpm.")
        await user.press("j", "P", "z", "z")
        await user.is_told("No decision is left")
    assert entries(shop) | entries(blog) == before
    assert not open_memory(shop).snapshot().tombstones and not entries(Workspace.personal())
