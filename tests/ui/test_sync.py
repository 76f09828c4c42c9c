from dream_tui.actions import purge
from dream_tui.ui.dialogs.sync import run_sync
from tests.helpers import run_git
from tests.memory.helpers import learned
from tests.memory.team import Machine
from tests.ui.driving import using


async def test_the_app_names_the_author_and_asks_before_a_purge_and_the_first_push(home):
    run_git(home, "init", "--bare", "remote.git")
    ann, bob = (Machine(home / name, home / "remote.git", f"{name}@example.com") for name in ("ann", "bob"))
    ann.put(entry := learned("The vault opens with quince.", origin="added"))
    ann.sync()
    bob.sync()
    purge.purge(ann.memory, entry)
    ann.sync(force=True)
    bob.add("Use tabs.")
    async with using(bob.workspace, (140, 40)) as user:
        app = user.pilot.app
        await app.open("review")
        await user.sees("added by ann@example.com")
        syncing = app.run_worker(run_sync(app, bob.workspace), group="test")
        for question, answer in ("Quotes from your conversations", "y"), ("ann@example.com purged", "p"):
            await user.until(lambda question=question: question in user.screen)
            await user.pilot.press(answer)
        await syncing.wait()
    assert [each.text for each in bob.entries()] == ["Use tabs."]
