"""Themes are TOML files: the ones that come with dream, and the user's."""

import math
from pathlib import Path

import msgspec
from textual.color import Color, ColorParseError
from textual.theme import BUILTIN_THEMES, Theme

from dream_tui import paths, storage
from dream_tui.errors import DreamError, UsageError

DEFAULT = "dream"
PLAIN = "ansi"
_PACKAGE = Path(__file__).parent.parent
_CUBE, _GREYS = (0, 95, 135, 175, 215, 255), range(8, 239, 10)


class Colours(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    dark: bool
    background: str
    surface: str
    selection: str
    border: str
    foreground: str
    muted: str
    primary: str
    accent: str
    info: str
    good: str
    warning: str
    bad: str

    @property
    def ansi(self) -> bool:
        return self.background.startswith("ansi_")

    def named(self) -> dict[str, str]:
        return {key: value for key, value in msgspec.structs.asdict(self).items() if key != "dark"}


def own_folder() -> Path:
    return paths.config_dir() / "themes"


def available() -> dict[str, Path]:
    """A theme of the user's replaces a bundled one of the same name."""
    return _bundled() | _found_in(own_folder())


def load(name: str) -> Colours:
    files = available()
    path = files.get(name.strip().lower())
    if path is None:
        raise UsageError(f"There is no theme {name!r}. Use one of: {', '.join(files)}.")
    return _read(path)


def default() -> Colours:
    return _read(_bundled()[DEFAULT])


def within_256(colours: Colours) -> Colours:
    """SSH does not pass on COLORTERM, and Rich rounds each channel by itself, which turns a dark violet magenta."""
    if colours.ansi:
        return colours
    return msgspec.structs.replace(colours, **{key: _nearest(value) for key, value in colours.named().items()})


def _nearest(colour: str) -> str:
    wanted = Color.parse(colour)
    if wanted.ansi is not None:
        return colour
    red, green, blue = (min(_CUBE, key=lambda level: abs(level - channel)) for channel in wanted.rgb)
    grey = min(_GREYS, key=lambda level: abs(3 * level - sum(wanted.rgb)))
    return min(Color(red, green, blue), Color(grey, grey, grey), key=lambda each: math.dist(each.rgb, wanted.rgb)).hex


def for_textual(name: str, colours: Colours) -> Theme:
    inherited = BUILTIN_THEMES["ansi-dark"].variables if colours.ansi else {}
    return Theme(
        name,
        primary=colours.primary,
        accent=colours.accent,
        warning=colours.warning,
        error=colours.bad,
        success=colours.good,
        foreground=colours.foreground,
        background=colours.background,
        surface=colours.surface,
        panel=colours.surface,
        dark=colours.dark,
        ansi=colours.ansi,
        variables=inherited | {"border-blurred": colours.border},
    )


def _read(path: Path) -> Colours:
    base, own = (storage.parse_toml(file, file.read_bytes()) for file in (_bundled()[DEFAULT], path))
    own = {key.lower(): each.strip().lower() if isinstance(each, str) else each for key, each in own.items()}
    try:
        colours = msgspec.convert(base | own, Colours)
        for colour in colours.named().values():
            Color.parse(colour)
    except (ValueError, ColorParseError) as error:
        raise DreamError(f"{path} has a wrong value: {error}. Correct it.") from None
    return colours


def _bundled() -> dict[str, Path]:
    """A wheel carries them inside the package, and a checkout beside it."""
    return _found_in(_PACKAGE / "themes") or _found_in(_PACKAGE.parent / "themes")


def _found_in(folder: Path) -> dict[str, Path]:
    return {path.stem.lower(): path for path in sorted(folder.glob("*.[tT][oO][mM][lL]"))}
