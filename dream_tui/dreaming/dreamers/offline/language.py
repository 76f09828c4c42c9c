"""Each language's cues, read from `languages/`, and which language a text is in."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from dream_tui.memory.terms import terms

_FOLDED = str.maketrans("áéíóúüÁÉÍÓÚÜ’‘", "aeiouuAEIOUU''")
_WORD_LIST = re.compile(r"<([a-z_]+)>")
_CONTINUATION = re.compile(r"\n +")
_EXAMPLE = re.compile(r" *=> ")
_EDGE = r"(?:(?<![a-zñ0-9_])|(?![a-zñ0-9_]))"
_UNMIXED = ("common", "offer", "refusal", "abandonment", "subject")
_SAMPLE = 2000


def fold(text: str) -> str:
    """Without accents and curly apostrophes, since people type both ways. Every character keeps its place."""
    return text.translate(_FOLDED)


class Cue(NamedTuple):
    expression: str
    example: str


def pattern(expressions: Iterable[str]) -> re.Pattern[str]:
    """Matches any one of them, and never from or to the middle of a word in Latin letters.

    "don't" also matches "dont" and "do not".
    """
    choices = fold("|".join(expressions)).replace("n't", "(?:n't| not)").replace("'", "'?")
    return re.compile(f"{_EDGE}(?:{choices}){_EDGE}", re.I | re.M)


class Language:
    """One file of cues. Patterns are compiled on first use, and all expect folded text."""

    def __init__(self, data: dict[str, Any]) -> None:
        self.data = data
        self._patterns: dict[str, re.Pattern[str]] = {}

    def __getitem__(self, cue: str) -> re.Pattern[str]:
        """Programmers mix English into every language, so its cues count in all of them."""
        if cue not in self._patterns:
            speakers = [self] if cue in _UNMIXED else dict.fromkeys([self, languages()[0]])
            self._patterns[cue] = pattern(each.expression for speaker in speakers for each in speaker.cues(cue))
        return self._patterns[cue]

    def cues(self, name: str) -> Iterator[Cue]:
        """With each `<list>` replaced by the words of that list."""
        for line in _CONTINUATION.sub("", self.data["cues"][name]).splitlines():
            expression, example = _EXAMPLE.split(line)
            yield Cue(_WORD_LIST.sub(self._any_word, expression), example)

    def _any_word(self, name: re.Match[str]) -> str:
        return f"(?:{'|'.join(self.data['words'][name[1]].split())})"

    def has(self, cue: str, text: str) -> bool:
        return self[cue].search(text) is not None

    def content(self, text: str) -> list[str]:
        """The terms that say what a text is about, without those that only make it a rule."""
        return terms(self["empty"].sub(" ", text.lower()))


@cache
def data_file(*path: str) -> dict[str, Any]:
    return tomllib.loads(files("dream_tui.dreaming.dreamers.offline").joinpath(*path).read_text(encoding="utf-8"))


@cache
def languages() -> list[Language]:
    """English comes first, and so wins a tie."""
    names = [file.name for file in (files("dream_tui.dreaming.dreamers.offline") / "languages").iterdir()]
    names.sort(key=lambda name: (name != "en.toml", name))
    return [Language(data_file("languages", name)) for name in names if name.endswith(".toml")]


def language_of(text: str) -> Language:
    sample = fold(text[:_SAMPLE])
    return max(languages(), key=lambda language: len(language["common"].findall(sample)))
