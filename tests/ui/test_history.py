from dream_tui.actions import dreams
from dream_tui.actions.access import open_memory
from dream_tui.dreaming import journal
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory import edits
from tests.memory.helpers import KEY
from tests.ui.driving import commits, entries, store, using


async def answer(user, key, question, reply):
    await user.press(*key)
    await user.sees(question)
    await user.press(reply)


async def test_a_revert_shows_its_change_asks_once_and_can_be_reverted(shop):
    store(shop, "Use pnpm.")
    async with using(shop) as user:
        await user.press("5")
        await user.sees("added Use pnpm.", "added      Use pnpm.", "+ • Use pnpm.")
        await answer(user, "z", "- • Use pnpm.", "n")
        assert entries(shop)
        await answer(user, "z", "y revert", "y")
        assert not entries(shop)
        await user.is_on("Revert")
        await answer(user, "z", "y revert", "y")
    assert list(entries(shop)) == ["Use pnpm."]


async def test_a_commit_reads_as_its_entries_and_its_ids_and_records_are_one_key_away(shop):
    entry, _ = store(shop, "Use pnpm.", "Use tabs.")
    with open_memory(shop).changing() as draft:
        edits.edit(draft, entry, "Use pnpm 9.")
    ids = commits(shop)[0].id[:8], entry.id, ".toml"
    async with using(shop, (100, 50)) as user:
        await user.press("5")
        await user.sees("edited Use pnpm 9.", "was      Use pnpm.", "+1 more")
        assert not any(each in user.screen for each in ids)
        await user.press("i")
        await user.sees(*ids)
        await user.press("i", "/", *"tabs", "enter")
        await user.sees("added      Use tabs.")


async def test_one_entry_is_reverted_out_of_a_commit(shop):
    store(shop, "Use pnpm.", "Use tabs.")
    async with using(shop) as user:
        await user.press("5")
        await user.press("e")
        await user.sees("Revert which entry?")
        await answer(user, [*"tabs", "enter"], "Revert one entry", "y")
    assert list(entries(shop)) == ["Use pnpm."]


async def test_text_that_changed_later_goes_only_when_overruled(shop):
    (entry,) = store(shop, "Use pnpm.")
    with open_memory(shop).changing() as draft:
        edits.edit(draft, entry, "Use pnpm 9.")
    async with using(shop) as user:
        await user.press("5")
        await answer(user, "jz", "Changed later, so it stays: Use pnpm 9.", "o")
    assert not entries(shop)


async def test_a_forgotten_entry_is_purged_from_its_commit(shop):
    (entry,) = store(shop, "The door code is heron.")
    with open_memory(shop).changing() as draft:
        edits.forget(draft, entry)
    async with using(shop) as user:
        await user.press("5")
        await answer(user, "X", "Purge which entry?", "enter")
        await answer(user, "purge", "from all history", "enter")
        await user.is_told("Purged")
        await user.sees_no("heron")
    assert b"heron" not in open_memory(shop).repo.run("log", "-p", "--all")


async def test_a_retry_makes_the_session_due_again(shop, talk):
    dreams.run(shop, Options(review="none"))
    async with using(shop) as user:
        await user.sees("dreamed")
        await user.press("5")
        await answer(user, "z", "dream it again later", "t")
        await user.press("1")
        await user.sees("1 new")


async def test_the_bridge_previews_picks_applies_and_rolls_back(shop):
    store(shop, "Use pnpm.", "Use tabs.")
    file = shop.path / "AGENTS.md"
    file.write_text("# Ours\n")
    async with using(shop) as user:
        await user.press("b")
        await user.sees("+ • Use pnpm.", "+ • Use tabs.")
        await user.press("/", *"tabs", "enter", "space")
        await user.sees_no("+ • Use tabs.")
        assert file.read_text() == "# Ours\n"
        await user.press("a")
        assert "Use pnpm." in file.read_text() and "tabs" not in file.read_text()
        assert "Bridge" in commits(shop)[0].subject
        await user.press("z", "y")
    assert file.read_text() == "# Ours\n"


async def test_the_journal_is_written_searched_and_shows_recurring_lessons(shop):
    journal.add(shop, str, "A slow day.", ["Run the tests first"])
    async with using(shop) as user:
        await user.press("6", "a", *"A quick day.", "tab", *"Run the tests first", "ctrl+j", *"Nap", "enter")
        await user.sees("A quick day.", "A slow day.")
        await user.press("/", *"quick", "enter")
        await user.sees_no("A slow day.")
        await user.press("escape", "r")
        await user.sees("2× Run the tests first")
    assert journal.read(shop)[0].lessons == ["Run the tests first", "Nap"]


async def test_each_match_is_shown_in_its_line_to_be_purged_or_spared(shop):
    (shop.path / "MEMORY.md").write_text(
        f"- Deploy with {KEY} today.\n- The sample has DB_PASSWORD=hunter2hunter2 in it.\n"
    )
    store(shop, "Use pnpm.")
    async with using(shop) as user:
        await user.press("5")
        await user.sees("added      Use pnpm.")
        await user.press("S")
        await user.sees("1 of 2", "Deploy with [ghp_… 44 characters] today.")
        await answer(user, "p", "2 of 2", "v")
        await user.sees("DB_PASSWORD=hunter2hunter2 in it")
        await user.press("s")
        await user.sees("Removes 1 secret")
        await user.press(*"purge", "enter")
        await user.is_told("Purged")
    history = open_memory(shop).repo.text("log", "-p", "--all")
    assert KEY[:8] not in history and "hunter2hunter2" in history
