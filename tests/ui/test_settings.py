import subprocess
import sys

import pytest
from rich.color import ColorType

from dream_tui import settings
from dream_tui.actions.settings import GROUPS
from dream_tui.errors import DreamError
from dream_tui.ui import themes
from dream_tui.ui.dialogs.picker import Option, matching
from tests.model_server import ModelServer, keeping
from tests.ui.driving import using
from tests.ui.listing_server import serving


async def test_usable_models_come_first_and_are_saved_per_workspace_or_for_all(shop, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "set")
    async with using(shop) as user:
        await user.press("M")
        await user.press(*"anthropic haiku-4")
        await user.is_on("✓ key set")
        assert "$" in user.at_cursor
        picked = user.at_cursor.split()[0]
        assert picked.startswith("anthropic/claude-haiku")
        await user.press("enter")
        assert (settings.load(shop).model, settings.load().model) == (picked, "offline")
        await user.press("M")
        await user.press(*"acme/zzz-own-9", "tab", "enter")
    assert settings.load(shop).model == settings.load().model == "acme/zzz-own-9"


async def test_the_picker_opens_on_a_few_models_and_the_rest_are_one_step_away(shop, monkeypatch):
    monkeypatch.setenv("DEEPSEEK_API_KEY", "set")
    settings.change(None, "model", "gemini/gemini-2.5-flash")
    async with using(shop) as user:
        await user.press("M")
        await user.sees("retired", "its successor", "deepseek/", "a day", "All models…")
        assert len(user.app.screen.narrowed("")) == 6
        await user.press("pagedown", "enter")
        await user.sees("$ per million tokens")
        await user.press("escape", "d")
        await user.sees("was retired", "s successor")
        await user.press("s")
        await user.sees("gemini/gemini-3.5-flash-lite", "GEMINI_API_KEY")


async def test_the_picker_lists_a_running_ollama(shop, monkeypatch):
    with serving(b'{"data": [{"id": "tiny:1b"}]}') as url:
        monkeypatch.setenv("OLLAMA_HOST", url)
        async with using(shop) as user:
            await user.press("M")
            await user.sees("ollama_chat/tiny:1b")


async def test_an_endpoints_model_is_listed_tested_and_saved(shop):
    with ModelServer() as server:
        server.listing, server.default = {"data": [{"id": "local-7b"}]}, keeping()
        async with using(shop) as user:
            await user.press("M", "ctrl+o", *"nonsense", "enter")
            await user.sees("Give a URL")
            await user.press("ctrl+u", *f"{server.url}/v1", "enter")
            await user.is_on("openai/local-7b")
            await user.press("ctrl+t")
            await user.until(lambda: server.requests and "Calling" not in user.told and user.told)
            assert [each.severity for each in user.app._notifications] == ["information"]
            await user.press("enter")
    assert (settings.load(shop).model, settings.load(shop).api_base) == ("openai/local-7b", f"{server.url}/v1")


def test_no_screen_and_no_estimate_imports_litellm():
    code = """
import importlib, pkgutil, sys, dream_tui.ui, dream_tui.actions.dreams
for module in pkgutil.walk_packages(dream_tui.ui.__path__, "dream_tui.ui."):
    importlib.import_module(module.name)
print("litellm" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("query", ["haiku claude", "cldhku", "claude-hiaku"])
def test_search_forgives_order_gaps_and_slips(query):
    options = [Option(name, name) for name in ("openai/gpt-5", "anthropic/claude-haiku")]
    assert [option.value for option in matching(options, query)] == ["anthropic/claude-haiku"]


async def test_settings_are_checked_saved_and_unset(shop):
    async with using(shop) as user:
        await user.press(",")
        await user.press("/", *"budget one dream spend", "enter", "enter", "ctrl+u", *"lots", "enter")
        await user.sees("budget cannot be 'lots'")
        await user.press("ctrl+u", "3", "enter")
        await user.is_on("this workspace")
        assert (settings.load(shop).budget, settings.load().budget) == (3, 1)
        await user.press("x", "w", "escape")
        await user.press("/", *"risky ones", "enter", "enter", *"none", "enter")
    assert (settings.load(shop).budget, settings.load().review) == (1, "none")


async def test_a_theme_of_the_users_is_picked_and_remembered(shop):
    themes.own_folder().mkdir(parents=True)
    (themes.own_folder() / "Moss.toml").write_bytes(b'\xef\xbb\xbfBackground = "#001100"\r\n')
    async with using(shop) as user:
        await user.press("T", *"day")
        assert user.app.theme_name == "daylight"
        await user.press("escape")
        assert user.app.theme_name == "dream"
        await user.press("T", *"moss", "enter")
    async with using(shop) as user:
        assert next(iter(user.strips[5])).style.bgcolor.triplet.hex == "#001100"


async def test_the_ansi_theme_uses_only_the_terminals_colours(shop, talk):
    async with using(shop) as user:
        await user.press("enter", "T", *"ansi", "enter", "?")
        styles = [segment.style for strip in user.strips for segment in strip if segment.style]
        kinds = {colour.type for style in styles for colour in (style.color, style.bgcolor) if colour}
    assert kinds == {ColorType.DEFAULT, ColorType.STANDARD}


@pytest.mark.parametrize("content", ['good = "greenish"', "colour = 1", "dark = [", "format = 99"])
def test_a_broken_theme_is_named(content):
    themes.own_folder().mkdir(parents=True)
    (themes.own_folder() / "mine.toml").write_text(content)
    with pytest.raises(DreamError, match=r"mine\.toml"):
        themes.load("mine")


async def test_a_missing_theme_gives_way_to_the_default(shop):
    settings.change(None, "theme", "lost")
    async with using(shop) as user:
        await user.is_told("There is no theme 'lost'")
        for name in themes.available():
            user.app.wear(name)
            await user.press("?", "escape")
            await user.sees("Workspaces")


async def test_every_setting_is_in_a_group_and_the_common_ones_come_first(shop):
    assert sorted(key for keys in GROUPS.values() for key in keys) == sorted(settings.MEANINGS)
    async with using(shop, (80, 24)) as user:
        await user.press(",")
        await user.is_on("model")
        assert user.screen.index("Common") < user.screen.index("schedule") < user.screen.index("api_base")
        await user.press(*"j" * len(GROUPS["Common"]))
        await user.is_on("api_base")
        await user.press("G")
        await user.is_on("path_map")
        await user.press("g")
        await user.sees("Common")
        await user.pilot.click("#settings", (5, 3))
        await user.is_on("review")
