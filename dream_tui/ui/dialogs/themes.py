"""Pick a theme, and see each on the way."""

from contextlib import suppress

from dream_tui.errors import DreamError
from dream_tui.ui import themes
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.shell import Shell


class ThemePicker(Picker[str]):
    """Leaves the page behind it undimmed, to show each theme."""


async def pick_theme(shell: Shell) -> None:
    def try_out(name: str) -> None:
        with suppress(DreamError):  # Said once it is picked.
            shell.wear(name)

    before, own_folder = shell.theme_name, themes.own_folder()
    options = [
        Option(name, name, "yours" if path.parent == own_folder else "") for name, path in themes.available().items()
    ]
    name = await shell.ask(ThemePicker("Theme", options, before, try_out))
    try_out(before)
    if name:
        shell.wear(name)
        if not shell.read_only:
            await shell.configure(None, theme=name)
