import json

import pytest

from dream_tui.actions import doctor, install
from dream_tui.ui.live import examiner
from dream_tui.ui.screens import setup
from tests.delivery.test_install import write
from tests.delivery.test_install_elsewhere import read_only
from tests.helpers import run_git
from tests.ui.driving import store, using


@pytest.fixture(autouse=True)
def agents(home, monkeypatch):
    """Two are found, and the doctor starts no process."""

    async def examine(workspace):
        return doctor.examine(workspace)

    monkeypatch.setattr(setup, "examine", examine)
    monkeypatch.setattr(install.agents, "is_present", {"claude", "codex"}.__contains__)


async def test_install_and_uninstall_show_their_diff_first(home, shop, offline):
    mine = json.dumps({"env": {"PRIVATE": "1"}, "model": "opus"}, indent=2)
    settings = write(home / ".claude/settings.json", mine)
    async with using(shop, size=(80, 24)) as user:
        await user.press("I")
        await user.is_on("not installed")
        await user.press("i")
        await user.sees("Install dream in Claude Code?", '+     "SessionStart": [')
        assert "PRIVATE" not in user.screen
        await user.press("escape")
        assert settings.read_text() == mine
        await user.press("i", "y")
        await user.is_on("✓ installed")
        await user.sees("What is installed")
        await user.press("u", "u")
        await user.sees('-   "mcpServers": {')
        await user.press("y")
        await user.is_on("not installed")
    assert settings.read_text() == mine


async def test_all_agents_are_installed_and_a_model_is_asked_for(shop):
    async with using(shop) as user:
        await user.press("I")
        await user.sees("install all")
        await user.press("A", "y")
        await user.until(lambda: type(user.app.screen).__name__ == "ModelPicker")
        await user.press("escape")
        await user.sees("✓ installed", "hooks not trusted")


async def test_the_text_for_a_read_only_file_is_shown_and_copied(home, shop):
    read_only(home / ".claude/settings.json", home / "store", "{}")
    async with using(shop, size=(140, 40), read_only=True) as user:
        await user.press("I")
        await user.sees("~/.claude/settings.json is read-only")
        await user.press("y", "i")
        assert "SessionStart" in json.loads(user.app.clipboard)["hooks"]
        await user.is_told("The app is read-only")


async def test_the_doctor_names_the_worst_first_with_its_next_step(home, shop, monkeypatch):
    monkeypatch.setattr(setup, "examine", examiner.examine)
    write(home / ".codex/hooks.json", "{")
    async with using(shop, size=(200, 50)) as user:
        await user.press("I")
        await user.sees("settings unreadable", "1 error")
        await user.press(*"jjjjj")
        await user.sees("Codex: its settings cannot be read", "Correct it.")
        assert user.screen.index("✗ hooks") < user.screen.index("✓ git")


async def test_a_remote_is_set_and_synced(home, shop):
    store(shop, "Use pnpm.")
    remote = home / "r.git"
    run_git(home, "init", "--bare", remote)
    async with using(shop) as user:
        await user.press("I")
        await user.sees("Sync personal", "opencode")
        await user.press("G", "k", "enter", *str(remote), "enter")
        await user.sees("Sync now")
        user.app.simulate_key("S")  # A press would wait for the write, which waits for the answer.
        await user.sees("Share this memory?")
        await user.press("y")
        await user.is_told("Received 0 commits and sent")
    assert run_git(remote, "log", "--all", "-S", "Use pnpm.")
