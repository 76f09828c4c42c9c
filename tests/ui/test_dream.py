import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from textual.events import Key

from dream_tui import clock, settings
from dream_tui.actions import dreams
from dream_tui.actions.demo.transcripts import Transcript
from dream_tui.dreaming.run import events, runs
from dream_tui.dreaming.run.runs import Options
from tests.helpers import PATIENCE
from tests.model_server import Failure, ModelServer, Reply, answer, finding
from tests.ui.driving import RULE, statuses, using


@pytest.fixture
def server():
    with ModelServer() as model:
        settings.change(None, "model", "openai/gpt-4o-mini")
        settings.change(None, "api_base", f"{model.url}/v1")
        yield model


@pytest.fixture(autouse=True)
def no_dream_is_left(shop):
    yield
    runs.stop(shop)


async def test_the_first_dream_asks_for_a_model_and_ends_on_accept_and_revert(shop, talk, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    async with using(shop) as user:
        await user.press("d")
        await user.sees("Before the first dream")
        await user.press(*"offline", "enter")
        await user.sees("no model", "Needs review", "memory is unchanged", "r review", "A accept all", "z revert")
        await user.press("r")
        await user.is_on(RULE)
        await user.press("escape")
        await user.press("A")
        assert set(statuses(shop).values()) == {"active"}
        await user.press("z")
        await user.sees("y revert")
        await user.press("y")
    assert not statuses(shop) and settings.stored(None)["model"] == "offline"


async def test_a_paid_dream_asks_first_outlives_the_app_and_is_readable(shop, talk, server):
    gate = threading.Event()
    server.script = [
        lambda asked: Reply(answer(finding(asked, RULE, "Always use pnpm.")), "A lasting rule.\n", wait_for=gate)
    ]
    async with using(shop) as user:
        await user.press("d")
        await user.sees("1 session: about 1 call", "tokens in", "$0.0", "127.0.0.1", "Fix the build")
        assert not server.requests and not runs.ids(shop)
        await user.press("y")
        await user.sees("● Reading session 1 of 1: Fix the build", "x stop")
        await user.press("q")
    async with using(shop, (120, 40)) as user:
        await user.sees("4 Dream ●", "● dreaming")
        await user.press("4")
        gate.set()
        await user.sees("A lasting rule.", "Remembered", "+ Always use pnpm.", "added 1 entry to memory", "$0.0")
        assert '"quote"' not in user.screen
        await user.press("k", "enter")
        await user.is_on("in memory")


async def test_a_dream_is_stopped(shop, talk, server):
    server.script = [Reply(wait_for=(gate := threading.Event()))]
    runs.start_detached(shop, Options())
    async with using(shop) as user:
        await user.press("4")
        await user.press("x")
        await user.sees("The dream was stopped; memory is unchanged.")
    gate.set()
    assert not statuses(shop)


async def test_a_dream_that_fails_out_of_view_is_announced_and_says_what_next(shop, talk, server):
    gate = threading.Event()
    server.default = lambda _: gate.wait(PATIENCE) and Failure(400)
    with ThreadPoolExecutor() as background:  # A process of its own would take seconds to import litellm.
        background.submit(dreams.run, shop, Options())
        assert server.called.wait(PATIENCE)
        async with using(shop) as user:
            await user.press("4")
            await user.sees("● Reading session")
            await user.press("1")
            gate.set()
            await user.is_told("The dream about shop has failed")
            await user.press("4")
            await user.sees("It went wrong", "d dreams again")


async def test_reasoning_is_rendered_and_each_file_has_one_diff(shop):
    (shop.register() / "runs").mkdir()
    told = [events.Phase("distill"), events.Thought("**Weighing** it", reasoning=True), events.Thought("Use pnpm.")]
    told += [events.Diff(file, [f"Rule {number}."], []) for number, file in enumerate(["a.md", "b.md", "a.md"])]
    runs.file_of(shop, "1").write_bytes(b"".join(map(events.encode, [*told, events.Finished("changed")])))
    async with using(shop, (140, 40)) as user:
        await user.press("4")
        await user.sees("┊ Weighing it", "› Use pnpm.", "Rule 2.")
        assert user.screen.count("a.md") == 1


async def test_a_big_backlog_offers_the_recent_weeks(home, shop, talk, server, monkeypatch):
    for number in range(3):
        Transcript(home, shop.path, start=time.time() - (40 + number) * clock.DAY).add("Old words. " * 4000)
    settings.change(None, "budget", 0.001)
    started = []
    monkeypatch.setattr("dream_tui.actions.runs.start_detached", lambda _, options: started.append(options))
    async with using(shop) as user:
        held_up = Key("y", "y")
        await user.press("d", "y")  # Too early to be an answer to the estimate.
        await user.sees("4 sessions", "Two weeks  1 session", "over one dream's budget")
        user.app.post_message(held_up)
        await user.press("w")
    assert [round((time.time() - options.since) / clock.DAY) for options in started] == [14]


async def test_a_missing_key_is_named_before_anything_starts(shop, talk):
    settings.change(None, "model", "anthropic/claude-haiku-4-5")
    async with using(shop) as user:
        await user.press("d")
        await user.sees("ANTHROPIC_API_KEY", "M model")
        await user.press("y")
    assert not runs.ids(shop)


async def test_a_past_dream_replays_step_by_step(shop, talk):
    dreams.run(shop, Options())
    dreams.run(shop, Options())
    async with using(shop) as user:
        await user.press("4")
        await user.sees("Read no new session")
        await user.press("p", "down", "enter")
        await user.sees("queued 1 proposal")
        await user.press("R")
        assert "Replay" in user.screen and "queued 1 proposal" not in user.screen
        await user.press("R")
        await user.sees("queued 1 proposal")


async def test_a_dream_whose_process_died_says_so(shop):
    file = runs.file_of(shop, "20260101-000000-000")
    (shop.register() / "runs").mkdir()
    told = events.Phase("distill", 1, 4), events.Dive("turns 3 to 9"), events.Retry("HTTP 429", 1, 2)
    file.write_bytes(b"".join(map(events.encode, told)))
    async with using(shop) as user:
        await user.press("4")
        await user.sees("✗ The dream failed", "see more: turns 3 to 9", "HTTP 429", "process ended before it finished")
