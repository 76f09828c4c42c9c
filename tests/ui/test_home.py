import os
import shutil
import time

from dream_tui import clock, settings
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.delivery import switches
from dream_tui.sessions.catalog import database
from dream_tui.workspace import Workspace
from tests.ui.driving import entries, store, using


async def test_the_current_workspace_is_selected_with_its_sessions_and_digest(home, shop, talk):
    (home / "code" / "blog").mkdir()
    Transcript(home, home / "code" / "blog", "codex", time.time() - 60, "Write a post").add("Draft it.")
    async with using(shop) as user:
        await user.sees("Fix the build", "Why does the build fail?", "failed command", "1 new", "No automatic dream")
        assert user.screen.index("blog") < user.screen.index("▏shop")
        await user.press("[")
        await user.sees("Write a post", "Draft it.")
        assert user.app.workspace.name == "blog"


async def test_without_sessions_it_says_where_it_looked_and_offers_the_demo(shop):
    async with using(shop) as user:
        await user.sees("~/.claude", "~/.codex", "Try the demo")
        await user.press("D")
    assert user.app.return_value == "demo"


async def test_a_cold_catalog_fills_and_new_sessions_appear_without_a_restart(home, shop, talk):
    async with using(shop, keep_catalog=True) as user:
        await user.sees("Fix the build")
        Transcript(home, shop.path, "dsh", time.time() - 60, "A later one").add("Hello.")
        await user.sees("A later one")


async def test_a_catalog_that_is_thrown_away_is_picked_up_again(home, shop, talk):
    async with using(shop) as user:
        database.discard()
        Transcript(home, shop.path, title="After the rebuild").add("Hello.")
        await user.waits_for_news()
        await user.press("/", *"rebuild", "enter", "enter")
        await user.sees("❯ You", "Hello.")


async def test_keys_typed_ahead_go_to_the_filter(home, shop, talk):
    Transcript(home, shop.path, title="quiet deploys").add("Deploy it.")
    async with using(shop) as user:
        await user.press("/", *"quiet d", "enter")
        await user.sees("/quiet d", "Deploy it.")
        assert "Fix the build" not in user.screen
        await user.press("escape")
        await user.sees("Fix the build")


async def test_a_session_about_to_be_deleted_undreamed_is_flagged(shop, talk):
    long_ago = time.time() - 27.5 * clock.DAY
    os.utime(talk.path, (long_ago, long_ago))
    async with using(shop) as user:
        await user.sees("!2d left", "deletes it in 2 days")
        await user.press("x")
        await user.sees("skipped")
        assert not switches.contributes(talk.id)


async def test_a_session_that_gets_no_memory_says_so_and_esc_clears_a_notice(shop, talk):
    async with using(shop) as user:
        await user.press("u")
        await user.sees("This session is given no memory")
        await user.is_told("off for this session")
        await user.press("escape")
        assert not user.told


async def test_gone_and_hidden_workspaces_are_folded(home, shop, talk):
    (home / "code" / "blog").mkdir()
    for name in "blog", "lost":
        Transcript(home, home / "code" / name, start=time.time() - 9000).add("Hello.")
    async with using(shop) as user:
        await user.sees("1 folded")
        assert "lost" not in user.screen
        await user.press("]", "H")
        await user.press("g", "h", "g")
        await user.sees("2 folded")
        assert settings.load(Workspace(home / "code" / "blog")).hidden
        await user.press("G", "enter")
        await user.sees("lost", "gone")


async def test_in_a_folder_without_sessions_the_workspaces_lead_on(home, shop, talk):
    async with using(Workspace(home)) as user:
        await user.sees("No agent has worked in ~")
        await user.press("k", "enter")
        await user.is_on("Fix the build")


async def test_the_fold_is_open_when_it_holds_all_sessions_and_closes_from_within(home, shop):
    Transcript(home, home / "code" / "lost", title="Long gone").add("Hello.")
    async with using(shop, keep_catalog=True) as user:
        await user.sees("▾ 1 folded", "No agent has worked in")
        await user.press("h", "G")
        await user.sees("Long gone")
        await user.press("k", "enter")
        await user.sees("▸ 1 folded", "No sessions here")


async def test_a_moved_project_is_relinked(home, shop, talk):
    store(shop, "Tabs, not spaces.")
    moved = Workspace(shutil.move(shop.path, home / "code" / "store"))
    async with using(shop) as user:
        await user.press("R", "ctrl+u", *"~/code/nowhere", "enter")
        await user.sees("project's new path")
        await user.press("ctrl+u", *"~/code/store", "enter")
        await user.is_told("now belongs to ~/code/store")
    assert "Tabs, not spaces." in entries(moved)


async def test_a_guessed_worktree_is_shown_and_can_be_taken_out(home, shop, talk):
    (shop.path / ".git").mkdir(exist_ok=True)
    Transcript(home, home / "conductor/workspaces/shop/lima", title="Far away").add("Hello.")
    async with using(shop) as user:
        await user.sees("1 guessed", "Far away")
        await user.press("U")
        await user.sees("shop/lima", "its path")
        await user.press("enter")
        await user.is_told("lima is now a workspace of its own")
        await user.sees("1 folded")


async def test_broken_settings_of_one_workspace_are_named(shop, talk):
    (shop.register() / "settings.toml").write_text("review = [")
    async with using(shop) as user:
        await user.sees("! broken", "Fix the build")
        await user.press("2")
        await user.sees("TOML", "Correct")  # Where the lines break depends on the length of the path.


async def test_the_mouse_selects_opens_and_switches_tabs(home, shop, talk):
    Transcript(home, shop.path, start=time.time() - 9000, title="Older").add("Long ago.")
    async with using(shop) as user:
        await user.pilot.click("#sessions", (5, 2), times=2)
        await user.sees("❯ You", "Long ago.")
        await user.pilot.click(offset=(user.screen.index("5 History"), 0))
        await user.sees("History of shop")
