from dream_tui.actions.access import open_memory
from dream_tui.dreaming.personal import suggestions
from dream_tui.workspace import Workspace
from tests.ui.driving import statuses, store, using


async def test_one_key_makes_an_entry_personal_and_history_undoes_it(shop):
    store(shop, "Sign every commit.")
    async with using(shop) as user:
        await user.press("2")
        await user.sees("Sign every commit.")
        await user.press("P")
        await user.is_told("history of shop keeps its text")
        await user.sees("Personal, for every project", "P to project")
        await user.press("5", "P")
        await user.sees("History of personal memory", "here from shop")
        await user.press("z")
        await user.sees("also reverted in shop")
        await user.press("y")
        await user.is_told("Reverted")
    assert (statuses(shop), statuses(Workspace.personal())) == ({"Sign every commit.": "active"}, {})


async def test_review_moves_only_what_is_asked_for(shop):
    store(shop, "Answer in Spanish.", "Explain each command.", about="person", status="pending")
    suggestions.renew(open_memory(shop))
    async with using(shop) as user:
        await user.press("3")
        await user.sees("personal?", "Make it personal?")
        await user.press("A", "y")
        await user.sees("keep in project")
        assert not Workspace.personal().has_memory
        await user.press("r")
        await user.sees("1 to review")
        await user.press("P")
        await user.sees("Nothing here needs review")
    assert [*statuses(shop).values(), *statuses(Workspace.personal()).values()] == ["active", "active"]
