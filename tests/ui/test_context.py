from dream_tui import settings
from dream_tui.actions import context
from dream_tui.actions.access import Access
from dream_tui.actions.demo.transcripts import Transcript
from tests.memory.helpers import KEY
from tests.ui.driving import store, using


async def test_the_page_shows_the_hooks_words_for_each_agent_and_what_a_prompt_adds(home, shop):
    Transcript(home, shop.path, "codex").add("Hello.")
    (shop.path / "MEMORY.md").write_text("- Use **tabs** here.\n- Deploy on Mondays.\n")
    (shop.path / "AGENTS.md").write_text("- Deploy on Mondays.\n")
    (shop.path / "memory").mkdir()
    (shop.path / "memory" / "billing.md").write_text("- Invoices are rounded by the ledger service.\n")
    store(shop, "Never rebase.", status="pending")
    expected = context.of_agent(Access(shop), "codex").start
    async with using(shop, (200, 50)) as user:
        await user.press("V")
        await user.sees(
            f"What Codex is told · about {expected.tokens} tokens from dream", "not installed", "1 entry is not active"
        )
        assert all(word[:40] in user.screen for word in expected.text.split())
        assert "**tabs**" in user.screen and "Invoices" not in user.screen and "Never rebase" not in user.screen
        assert "1 left out because the agent loads it from ~/code/shop/AGENTS.md" in user.screen
        await user.press("p", *"how are invoices rounded")
        await user.sees("┃ - Invoices are rounded")
        await user.press("escape", "a", "a")
        await user.sees("What Gemini CLI is told", "┃ - Deploy on Mondays.")
        assert "Invoices" not in user.screen


async def test_the_index_that_claude_loads_by_itself_is_shown_masked(shop, talk):
    (talk.path.parent / "memory").mkdir()
    (talk.path.parent / "memory" / "MEMORY.md").write_text(f"- Deploy with {KEY} only.\n")
    async with using(shop, (140, 40)) as user:
        await user.press("V")
        await user.sees("· 0 tokens from dream", "loads the memory index by itself", "┃ - Deploy with [masked]")


async def test_it_says_why_nothing_is_sent(shop):
    async with using(shop) as user:
        await user.press("V")
        await user.sees("0 tokens", "memory is empty")
        store(shop, "Use pnpm.")
        settings.change(shop, "use_memory", False)
        await user.press("a")
        await user.sees("0 tokens", "Using memory is switched off")
