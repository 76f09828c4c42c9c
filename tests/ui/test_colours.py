import pytest
from rich.color import ColorSystem

from dream_tui import settings
from tests.ui.driving import store, using


def colours(user):
    styles = [segment.style for strip in user.strips for segment in strip if segment.style]
    return {colour for style in styles for colour in (style.color, style.bgcolor) if colour}


@pytest.mark.parametrize("theme", ["dream", "daylight", "contrast"])
async def test_a_theme_keeps_its_look_in_256_colours(shop, talk, theme):
    settings.change(None, "theme", theme)
    async with using(shop) as user:
        meant = user.app.painter.styles
    async with using(shop, depth="256") as user:
        sent = user.app.painter.styles
    for name in "background", "surface", "selection", "foreground":
        shown = sent[name].color.downgrade(ColorSystem.EIGHT_BIT).get_truecolor()
        assert max(abs(a - b) for a, b in zip(shown, meant[name].color.triplet, strict=True)) < 48, name


async def test_a_terminal_with_16_colours_gets_its_own(shop, talk):
    async with using(shop, depth="standard") as user:
        assert user.app.painter.ansi and user.app.theme_name == "dream"


async def test_without_colour_signs_carry_the_meaning_and_a_dialog_stands_alone(shop, talk, monkeypatch):
    store(shop, "Use tabs.")
    monkeypatch.setenv("NO_COLOR", "")
    async with using(shop) as user:
        await user.press("5")
        await user.sees("+ • Use tabs.", "▌")
        assert all(colour.is_default for colour in colours(user))
        await user.press("z")
        await user.sees("- • Use tabs.")
        assert "History of" not in user.screen
