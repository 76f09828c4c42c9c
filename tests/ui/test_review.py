import pytest

from dream_tui.actions.access import open_memory
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.actions.sessions import catch_up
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
        await user.sees("Nothing here waits")
    assert statuses(shop) == {"Use npm.": "retired", "Use pnpm 9.": "active"}


async def test_a_tidying_step_shows_its_diff_and_can_be_settled_the_other_way(shop):
    old, new = store(shop, "Use npm.", "Use pnpm.")
    proposal = Proposal("supersede", {new.id: new.text, old.id: old.text}, keeps=new.id, key="k")
    propose(shop, "Retire one", origin="tidy", proposal=proposal, reason=because("model_contradiction", why="Later."))
    async with using(shop) as user:
        await user.press("3")
        await user.sees("Accepting it changes", "- • Use npm.")
        await user.press("O")
        await user.sees("Nothing here waits")
    assert statuses(shop) == {"Use npm.": "active", "Use pnpm.": "retired"}


async def test_a_burst_of_keys_decides_one_entry_each_across_workspaces(shop, blog):
    propose(shop, "One.", "Two.")
    propose(blog, "Three.")
    async with using(shop) as user:
        await user.press("3")
        await user.press("a", "r", "a")
        await user.sees("Nothing here waits")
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
        await user.sees("Nothing here waits")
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
