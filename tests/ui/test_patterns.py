import time

import pytest

from dream_tui import clock
from dream_tui.actions import guards, patterns
from dream_tui.actions.access import Access
from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from dream_tui.ui.live import counter
from dream_tui.ui.render import timelines
from tests.ui.driving import commits, entries, statuses, using

DEMAND = "Never commit before I have seen the diff."
WEAK = "Check it on a phone-sized screen."


def meet(home, shop, days_ago, *steps):
    session = Transcript(home, shop.path, start=time.time() - days_ago * clock.DAY, title=f"Day {days_ago}")
    return session.add("Hello.", Reply("Done."), *steps)


@pytest.fixture
def sessions(home, shop):
    return [meet(home, shop, days, DEMAND, Reply("Fine."), WEAK) for days in (9, 6, 3)]


async def test_a_pattern_is_remembered_in_other_words_and_that_is_undone(shop, sessions):
    async with using(shop, (80, 24)) as user:
        await user.press("7")
        await user.sees(f"3× {DEMAND}", "not in memory", "1 weaker pattern")
        assert WEAK not in user.screen
        await user.press("m", *" Ask.", "enter")
        await user.is_on("┃  in memory")
        assert statuses(shop) == {f"{DEMAND} Ask.": "active"}
        await user.press("z")
        await user.is_on("not in memory")
        assert not entries(shop)
        await user.press("j", "enter")
        await user.sees("phone-sized")


async def test_a_doubled_key_decides_once_and_an_earlier_decision_is_undone_only_after_a_question(shop, sessions):
    async with using(shop) as user:
        await user.press("7")
        await user.is_on(DEMAND)
        await user.press("x", "x")
        await user.is_on("dismissed")
        assert sum(bool(commit.trailers("Pattern")) for commit in commits(shop)) == 1
        await user.press("1", "7")
        await user.is_on("dismissed")
        await user.press("z")
        await user.sees("Undo this?")
        await user.press("z")
        assert statuses(shop) == {DEMAND: "rejected"}
        await user.press("y")
        await user.is_on("not in memory")


async def test_a_quote_opens_its_turn_and_outlives_its_transcript(shop, sessions):
    async with using(shop, (140, 40)) as user:
        await user.press("7")
        await user.sees("claude · Day 9")
        await user.press("enter", "enter")
        await user.sees("❯ You", "Day 3", "Hello.")
        sessions[0].path.unlink()
        await user.waits_for_news()
        await user.press("escape", "escape")
        await user.sees("the transcript is gone")
        assert user.screen.count(f"┃ {DEMAND}") == 3
        await user.press("enter", "G", "enter")
        await user.is_told("no longer on this machine")


async def test_a_trap_is_remembered_on_the_way_to_its_guard_and_its_skill(home, shop):
    for days in 9, 6, 3:
        failing = Run("pnpm test", "Error: database connection refused", failed=True)
        meet(home, shop, days, failing, Run("pnpm db:start", "Started"), Run("pnpm test", "48 passed"))
    async with using(shop) as user:
        await user.press("7")
        await user.is_on("trap")
        await user.press("B")
        await user.sees("remembered first")
        await user.press("enter")
        await user.sees("Switch this guard on?")
        await user.press("y")
        await user.is_on("guarded")
        (entry,) = entries(shop).values()
        await user.press("B")
        await user.is_on("in memory")
        assert not guards.is_on(Access(shop), entry.id)
        await user.press("S")
        await user.sees("The skill's name")
        await user.press("enter")
        await user.sees("y write")
        await user.press("y")
        await user.sees("or roll it back")


async def test_a_large_first_count_runs_in_a_process_and_tells_how_far_it_is(home, shop, sessions, monkeypatch):
    monkeypatch.setattr(counter, "_TURNS_IN_A_THREAD", 0)
    for days in range(10, 37):
        meet(home, shop, days)
    async with using(shop):
        shares = []
        assert await counter.count(Access(shop), shares.append)
    assert shares == [0, 0.66] and not patterns.uncounted(Access(shop))


@pytest.mark.parametrize(
    ("mark", "drawn"),
    [(None, "▃▁▁▁▇▁▁▃"), (0, "┃▃▁▁▇▁▁▃"), (51, "▃▁▁▃┃▃▁▃"), (200, "▃▁▁▇▁▁▃┃")],
)
def test_no_session_is_drawn_on_the_wrong_side_of_the_mark(mark, drawn):
    bars = timelines.bars([10, 50, 52, 90], (10, 90), mark, 8)
    assert timelines.drawn(bars, "", "")[0].plain == drawn
