import time

import pytest

from dream_tui import clock, paths
from dream_tui.actions import dreams, install, welcome
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.dreaming.run.runs import Options
from tests.ui.driving import using


@pytest.fixture(autouse=True)
def past_the_first_steps():
    """Not here."""


async def test_it_leads_from_the_first_insight_to_installing_and_then_goes_away(home, shop, offline):
    for days in 9, 6, 3:
        session = Transcript(home, shop.path, start=time.time() - days * clock.DAY, title="Fix the build")
        session.add("Hello.", Reply("Done."), "Never commit before I have seen the diff.")
    async with using(shop, (80, 24)) as user:
        await user.sees("Found 3 sessions in 1", "Said in 3 sessions", "Never commit before", "Fix the build")
        await user.press("7", "1")
        await user.sees("✓ See what you keep saying", "It reads your sessions")
        dreams.run(shop, Options())
        await user.waits_for_news()
        await user.sees("✓ Dream", "1 entry needs")
        await user.press("3")
        await user.is_on("Never commit")
        await user.press("a", "1")
        await user.sees("✓ Review", "I Install")
        install.install(["claude"], {}, shop)
        await user.press("2", "1")
        await user.is_told("You are all set")
        await user.sees_no("Welcome")
        await user.press("w")
        await user.sees("✓ Install")
        await user.idle()
        assert "Welcome" in user.screen


async def test_without_sessions_it_offers_the_demo_and_stays_hidden_once_asked_to(shop):
    async with using(shop, (80, 24)) as user:
        await user.sees("It found no sessions yet", "D See it work", "~/.claude")
        await user.press("w")
        await user.sees_no("Welcome")
    async with using(shop, (80, 24)) as user:
        await user.sees("Workspaces")
        assert "Welcome" not in user.screen
        await user.press("w")
        await user.sees("See it work")
        row = next(number for number, row in enumerate(user.screen.splitlines()) if "See it work" in row)
        await user.pilot.click(offset=(6, row))
        await user.until(lambda: user.app.return_value == "demo")


@pytest.mark.parametrize("content", ["format = 2\n", "done = ["])
async def test_a_file_that_cannot_be_read_hides_it_and_is_left_alone(shop, content):
    file = paths.data_dir() / "welcome.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(content)
    async with using(shop) as user:
        assert welcome.stored().closed
        await user.press("7", "1", "w")
        await user.is_told("welcome.toml")
    assert file.read_text() == content
