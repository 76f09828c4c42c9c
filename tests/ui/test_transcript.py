import json

from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from tests.ui.driving import entries, store, using


async def test_output_is_folded_to_a_glimpse_until_asked_for(shop, talk):
    async with using(shop) as user:
        await user.press("enter")
        await user.sees("❯ You", "● Claude", "$ Bash npm install", "▸ ✗ failed · ERR lockfile", "The lockfile is")
        assert "```" not in user.screen
        await user.press("j", "j", "enter")
        await user.sees("┊ ERR lockfile mismatch")
        await user.press("y", "enter")
        await user.sees_no("┊")
        assert user.app.clipboard == "ERR lockfile mismatch"


async def test_a_long_session_is_crossed_by_prompt_by_match_and_to_its_ends(home, shop):
    session = Transcript(home, shop.path)
    for number in range(200):
        session.add(f"Question {number}.", Run("ls", "a needle" * (number in (70, 150))), Reply(f"Answer {number}."))
    async with using(shop) as user:
        await user.press("enter", "]", "]")
        await user.is_on("Question 2.")
        await user.press("G")
        await user.is_on("Answer 199.")
        assert len(user.app.screen.pager.blocks) < 200
        await user.press("[", "[", "k", "k", "k")
        await user.is_on("Bash ls")
        await user.press("g", "/", *"NEEDLE", "enter")
        await user.sees("a needle", "Question 70.")
        for key, number in ("n", 150), ("n", 70), ("N", 150):
            await user.press(key)
            await user.sees(f"Question {number}.")
        await user.press("/", *"haystack", "enter")
        await user.is_told("Nothing in this session matches")


async def test_a_wide_screen_lists_the_prompts_beside_the_turns(home, shop):
    session = Transcript(home, shop.path)
    for number in range(1, 61):
        session.add(f"Question {number}.", Reply(f"Answer {number}."))
    async with using(shop, (200, 50)) as user:
        await user.press("enter", "]")
        await user.sees("▏❯ Question 2.", "prompt 2/60")
        await user.press("h", "G", "enter")
        await user.sees("Answer 60.", "prompt 60/60")
        session.add("One more.")
        await user.waits_for_news()
        await user.sees("prompt 60/61")


async def test_a_session_without_turns_says_so_until_it_has_one(home, shop):
    session = Transcript(home, shop.path, "codex").add()
    async with using(shop) as user:
        await user.press("enter")
        await user.sees("no turns")
        session.add("At last.")
        await user.waits_for_news()
        await user.is_on("At last.")


async def test_matches_within_one_long_turn_are_visited_in_order(home, shop):
    lines = [f"line {number} {'needle' * (number in (100, 300))}" for number in range(400)]
    Transcript(home, shop.path).add("\n".join(lines))
    async with using(shop) as user:
        await user.press("enter", "/", *"needle", "enter")
        await user.sees("line 100 needle")
        await user.press("n")
        await user.sees("line 300 needle")


async def test_a_growing_session_is_followed(shop, talk):
    async with using(shop, (80, 24)) as user:
        await user.press("enter", "f")
        talk.add(*(Reply(f"More {number}.") for number in range(30)))
        await user.waits_for_news()
        await user.sees("following", "More 29.")


async def test_a_subagent_opens_from_its_parent(shop, talk):
    file = talk.path.with_suffix("") / "subagents" / "agent-a1.jsonl"
    file.parent.mkdir(parents=True)
    record = json.loads(talk.path.read_text().splitlines()[1])
    record |= {"uuid": "s1", "isSidechain": True, "agentId": "a1", "message": {"content": "Look for the lockfile."}}
    file.write_text(json.dumps(record) + "\n")
    async with using(shop) as user:
        await user.press("enter", "u")
        await user.sees("Subagent", "Look for the lockfile.")
        await user.press("escape")
        await user.sees("Understood.")


async def test_a_turn_is_saved_as_a_memory_and_then_marked(shop, talk):
    async with using(shop) as user:
        await user.press("enter", "]", "m", "enter")
        await user.is_on("in memory")
    (entry,) = entries(shop).values()
    assert (entry.evidence[0].quote, entry.evidence[0].session) == (entry.text, talk.id)


async def test_one_search_finds_memory_and_lands_on_a_turn_in_another_workspace(home, shop, talk):
    store(shop, "The 数据库 is Postgres.")
    Transcript(home, home / "code" / "blog", "codex").add(*["Filler."] * 30, "先备份数据库", *["Filler."] * 30)
    async with using(shop) as user:
        await user.press("s", *"数据库", "enter")
        await user.sees("is Postgres", "先备份数据库")
        await user.press("j", "enter")
        await user.sees("next prompt")
        await user.is_on("先备份数据库")
        await user.press("escape", "k", "enter")
        await user.sees("Index size")
        await user.is_on("is Postgres")
