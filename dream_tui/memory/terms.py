"""The words by which entries are compared and recalled. Hooks import this, so it uses only the standard library."""

import re
from functools import lru_cache

from dream_tui.memory.stemmer import stem

_stem = lru_cache(maxsize=1 << 16)(stem)
_CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
# Left for `re` to compile at first use, since those ranges take a seventh of a hook's time.
_WORD = rf"([{_CJK}]+)|([^\W_{_CJK}]+)"
_ASCII_WORD = r"()([^\W_]+)"
_CAMEL_BOUNDARY = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ENDING = re.compile(r"(?<=\w{3})(?:ing|i?ed|i?es|(?<!s)s|e|(?<![aeiou])y)$")
_FILLER = frozenset(
    """a about after again all also always an and any are as at be because been before but by can could d did do does
    don dont for from had has have here how i if in instead into is it its just let lets ll m me must my never no not
    now of on one only or our please re s should so some t than that the their them then there these they this those to
    too us use used uses using ve was we were what when where which while who why will with would you your
    我们 不要 一个 这个 那个 可以 使用 以后 一律 必须 应该 所有 什么 怎么 一下 帮我""".split()  # noqa: SIM905
)


def stems(text: str) -> list[str]:
    """What recall matches: the words as Porter's stems."""
    return list(map(_stem, _words(text)))


def terms(text: str) -> list[str]:
    """The words with their commonest endings cut off. Tombstones store hashes of these, so they must not change."""
    return [_ENDING.sub("", word) for word in _words(text)]


def plain(text: str) -> str:
    """Equal for texts that differ only in case, spacing, emphasis or closing punctuation."""
    bare = text.casefold().replace("`", "").replace("**", "").replace("’", "'")
    return " ".join(bare.split()).rstrip(".!。！;； ")


def _words(text: str) -> list[str]:
    """In lower case and without filler. Identifiers are split, and Chinese comes as pairs of characters."""
    found = []
    pattern = _ASCII_WORD if text.isascii() else _WORD
    for characters, word in re.findall(pattern, text):
        found += _pairs(characters) if characters else _word_and_parts(word)
    return [word for word in found if word not in _FILLER]


def _pairs(characters: str) -> list[str]:
    return [characters[start : start + 2] for start in range(max(1, len(characters) - 1))]


def _word_and_parts(word: str) -> list[str]:
    parts = [word] if word.islower() else _CAMEL_BOUNDARY.split(word)
    if len(parts) == 1:
        return [word.casefold()]
    return [each.casefold() for each in (word, *parts)]
