import threading

from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.workspace import Workspace
from tests.ui.driving import store, using


async def test_the_way_back_is_shown_and_taken_step_by_step(shop, talk):
    async with using(shop, (140, 40)) as user:
        assert "Esc" not in user.key_bar
        await user.press("l", "enter", ",")
        await user.sees("Sessions › Transcript › Settings", "Esc back")
        await user.press("escape", "escape")
        assert user.app.focused.id == "digest" and "Esc back" in user.key_bar
        await user.press("escape")
        await user.is_on("Fix the build")
        assert "Esc" not in user.key_bar


async def test_h_and_l_cross_the_panes_of_any_page(shop):
    store(shop, "Use tabs.")
    async with using(shop) as user:
        await user.press("2", "h")
        await user.is_on("MEMORY.md")
        await user.press("l")
        await user.is_on("Use tabs.")
        await user.press("5", "l")
        assert user.app.focused.id == "diff"


async def test_the_workspace_is_switched_without_leaving_the_page(home, shop, talk):
    blog = Workspace(home / "code" / "blog")
    blog.path.mkdir()
    Transcript(home, blog.path, title="Write a post").add("Draft it.")
    store(blog, "No exclamation marks.")
    async with using(shop) as user:
        await user.press("2", "W", *"blog", "enter")
        await user.is_on("No exclamation marks.")
        await user.press("1")
        await user.is_on("Write a post")
        await user.press("enter", "W", *"shop", "enter")
        await user.is_on("Fix the build")


async def test_arrows_move_in_the_list_while_a_filter_is_typed(home, shop):
    for start, title in enumerate(["deploy old", "deploy new", "other"], 1):
        Transcript(home, shop.path, start=start * 1e8, title=title).add("Hello.")
    async with using(shop) as user:
        await user.press("/", *"deploy", "down", "enter")
        await user.is_on("deploy old")


async def test_the_key_bar_names_what_enter_does(shop):
    store(shop, "Use tabs.")
    async with using(shop, (80, 24)) as user:
        assert "Enter" not in user.key_bar
        await user.press("2")
        await user.sees("Enter quotes", "History")
        await user.press("j")
        await user.sees("Enter open", "─ general.md ─")


async def test_the_help_explains_the_signs_of_the_page(shop, talk):
    async with using(shop, (140, 40)) as user:
        await user.press("enter", "?")
        await user.sees("◆  An entry cites this turn")
        await user.press("?")
        await user.sees_no("An entry cites")


async def test_what_loads_after_its_page_was_left_is_dropped(shop):
    gate, shown = threading.Event(), []
    async with using(shop) as user:
        await user.press("3")
        page = user.app.screen
        page.load("late", gate.wait, shown.append)
        user.app._screen_stack.remove(page)  # As between leaving a screen and its last message.
        gate.set()
        await user.idle()
        user.app._screen_stack.append(page)
    assert not shown


async def test_keys_work_after_the_focus_was_lost(shop, talk):
    async with using(shop) as user:
        await user.press("enter")
        user.app.screen.set_focus(None)
        await user.press("j")
        await user.is_on("npm install")
