"""Each language's cues, read from `languages/`, and which language a text is in."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import Any

from dream_tui.memory.terms import terms

_FOLDED = str.maketrans("áéíóúüÁÉÍÓÚÜ’‘", "aeiouuAEIOUU''")
_WORD_LIST = re.compile(r"<([a-z_]+)>")
_SAMPLE = 2000


def fold(text: str) -> str:
    """Without accents and curly apostrophes, since people type both ways. Every character keeps its place."""
    return text.translate(_FOLDED)


class Language:
    """One file of cues. Patterns are compiled on first use, and all expect folded text."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self._patterns: dict[str, re.Pattern[str]] = {}

    def __getitem__(self, cue: str) -> re.Pattern[str]:
        if cue not in self._patterns:
            self._patterns[cue] = self.compile(self.data["cues"][cue])
        return self._patterns[cue]

    def compile(self, lines: str) -> re.Pattern[str]:
        pattern = "|".join(filter(None, map(str.strip, lines.splitlines())))
        pattern = _WORD_LIST.sub(lambda name: f"(?:{'|'.join(self.data['words'][name[1]].split())})", pattern)
        pattern = fold(pattern).replace("'", "'?")
        # A cue never starts or ends inside a word of Latin letters.
        edge = r"(?:(?<![a-zñ0-9_])|(?![a-zñ0-9_]))"
        return re.compile(f"{edge}(?:{pattern}){edge}", re.I | re.M)

    def has(self, cue: str, text: str) -> bool:
        return self[cue].search(text) is not None

    def content(self, text: str) -> list[str]:
        """The terms that say what a text is about, without those that only make it a rule."""
        return terms(self["empty"].sub(" ", text))


@cache
def data_file(*path: str) -> dict[str, Any]:
    return tomllib.loads(files("dream_tui.dreaming.offline").joinpath(*path).read_text(encoding="utf-8"))


@cache
def languages() -> list[Language]:
    """English comes first, and so wins a tie."""
    names = [file.name for file in (files("dream_tui.dreaming.offline") / "languages").iterdir()]
    names.sort(key=lambda name: (name != "en.toml", name))
    return [Language(data_file("languages", name)) for name in names if name.endswith(".toml")]


def language_of(text: str) -> Language:
    sample = fold(text[:_SAMPLE])
    return max(languages(), key=lambda language: len(language["common"].findall(sample)))
