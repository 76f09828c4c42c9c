import sys
from contextlib import nullcontext

from dream_tui.actions import dreams
from dream_tui.actions.access import open_memory
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory import edits
from dream_tui.memory.entry import Evidence
from tests.ui.driving import RULE, commits, entries, store, using

KEY = "ghp_" + "a1B2" * 9


async def test_a_quote_leads_to_its_turn_and_on_to_its_commit(shop, talk):
    dreamed = dreams.run(shop, Options(review="none"))
    store(shop, "A later entry.", topic="other")
    async with using(shop) as user:
        await user.press("2")
        await user.press("/", *"pnpm in this", "enter", "enter", "enter")
        await user.is_on("◆ in memory")
        assert RULE in user.at_cursor
        await user.press("c")
        await user.is_on(RULE)
        await user.press("i")
        await user.sees(dreamed.commit[:8], "+ • ")


async def test_a_quote_outlives_its_transcript(shop):
    store(shop, "Use pnpm.", evidence=(Evidence("gone", "gone", "we use pnpm"),))
    async with using(shop) as user:
        await user.press("2")
        await user.press("enter", "enter")
        await user.is_told("no longer on this machine")


async def test_add_edit_pin_rate_and_forget_are_a_commit_each(shop):
    async with using(shop) as user:
        await user.press("2", "a", "enter")
        await user.sees("An entry needs some text")
        await user.press(*"Use list[int]", "tab", "right", "tab", "ctrl+u", *"types", "enter")
        await user.is_on("Use list[int]")
        before = len(commits(shop))
        for keys in ("e", *" here", "enter"), "p", "u":
            await user.press(*keys)
        entry = entries(shop)["Use list[int] here"]
        assert (entry.kind, entry.topic, entry.pinned, entry.useful) == ("decision", "types", True, 1)
        await user.press("x", "escape")
        assert entries(shop)
        await user.press("x", "y")
        await user.sees_no("list[int]")
    assert not entries(shop) and len(commits(shop)) == before + 4


async def test_an_edit_of_an_entry_that_changed_meanwhile_is_refused_and_not_lost(shop):
    (entry,) = store(shop, "Use pnpm.")
    async with using(shop) as user:
        await user.press("2")
        await user.press("e", *" Mine.")
        with open_memory(shop).changing() as draft:
            edits.edit(draft, entry, "Use yarn.")
        await user.press("enter")
        await user.sees("changed meanwhile", "Use pnpm. Mine.")
    assert list(entries(shop)) == ["Use yarn."]


async def test_the_users_editor_edits_an_entry(home, shop, monkeypatch):
    store(shop, "Use pnpm.")
    (home / "editor.py").write_text("import sys; open(sys.argv[1], 'a').write('Always.')")
    monkeypatch.setenv("EDITOR", f"{sys.executable} {home / 'editor.py'}")
    async with using(shop) as user:
        monkeypatch.setattr(user.app, "suspend", nullcontext)  # There is no terminal to hand over.
        await user.press("2")
        await user.press("E")
        await user.sees("Always.")
        monkeypatch.setenv("EDITOR", "true")
        await user.press("E")
        await user.until(lambda: "--wait" in user.told)


async def test_outside_edits_appear_and_an_emptied_folder_is_one_revert_away(shop, talk):
    store(shop, "Use pnpm.")
    index = open_memory(shop).layout.index
    async with using(shop) as user:
        await user.press("2")
        index.write_text("- Written by the agent.\n\n" + index.read_text())
        await user.waits_for_news()
        await user.sees("Written by the agent.")
        for file in index.parent.glob("*.md"):
            file.unlink()
        await user.waits_for_news()
        await user.is_told("z brings it back")
        await user.until(lambda: user.told.count("emptied") == 1)
        await user.press("5")
        await user.press("z")
        await user.sees("Revert")
        await user.press("y")
        await user.is_told("Reverted")
    assert "Written by the agent." in index.read_text() and "Use pnpm." in index.read_text()


async def test_rules_that_were_said_again_have_a_view(shop):
    again = Evidence("s", "t", "pnpm, I said", agent="codex", again=True, indexed=True)
    store(shop, "Use pnpm.", evidence=(again,))
    store(shop, "Said once.")
    async with using(shop, (160, 30)) as user:
        await user.press("2")
        await user.press("[")
        await user.sees("Said again once, to codex. The index had it then.")
        assert "Said once." not in user.screen


async def test_a_hand_written_secret_is_never_shown_and_can_be_purged(shop):
    (shop.path / "MEMORY.md").write_text(f"- Deploy with {KEY} today.\n")
    store(shop, "Use pnpm.")
    async with using(shop) as user:
        for keys in ["5"], ["G"], ["b"], ["s", *"deploy", "enter"], ["2"], ["e"]:
            await user.press(*keys)
            assert KEY[:12] not in user.screen + user.told
        await user.is_told("contains a secret")
        await user.press("X", "enter")  # Typed ahead of the dialog, Enter still goes to it.
        await user.sees("Type the word purge")
        await user.press(*"purge", "enter")
        await user.is_told("Purged")
    assert KEY.encode() not in open_memory(shop).repo.run("log", "-p", "--all")


async def test_a_guard_is_previewed_and_switched_on_and_off(shop):
    store(shop, "`tox` fails with “no env”. Use `nox` instead.", kind="pitfall")
    async with using(shop) as user:
        await user.press("2")
        await user.sees("nox")
        await user.press("B")
        await user.sees("The guard stops `tox`.", "no past command")
        await user.press("y")
        await user.until(lambda: "The guard is on" in user.told)
        await user.sees("A guard stops its command")
        await user.press("B")
        await user.until(lambda: "The guard is off" in user.told)


async def test_a_procedure_becomes_a_skill(shop):
    store(shop, "(1) Run the tests. (2) Tag it.", kind="procedure", status="pending")
    async with using(shop) as user:
        await user.press("3")
        await user.sees("Review 1")
        await user.press("S")
        await user.sees("run-tests-tag-it")
        await user.press("enter")
        await user.sees("2. Tag it.", ".agents/skills/run-tests-tag-it/SKILL.md ")
        await user.press("y")
        await user.until(lambda: "Wrote the skill" in user.told)
    assert (shop.path / ".claude/skills/run-tests-tag-it/SKILL.md").is_file()
