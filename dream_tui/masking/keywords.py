"""One quick pass over a text for the words near which a secret can stand."""

import string
from collections.abc import Iterable

Hit = tuple[int, str]
"""The position of a keyword's first letter, and the keyword."""

_LETTERS_ONLY = bytes(ord(chr(code).lower() if chr(code) in string.ascii_letters else " ") for code in range(256))


class Keywords:
    """Keywords are in lower case. Anything but an ASCII letter ends a word, so "contraseña" holds "contrase".

    Whole words are looked up together, however many there are. Each part of a word costs a search of its own.
    """

    def __init__(self, words: Iterable[str], parts: Iterable[str]) -> None:
        self._words = frozenset(word.encode() for word in words)
        self._parts = tuple(parts)

    def find(self, ascii_text: bytes) -> list[Hit]:
        """In order."""
        letters = ascii_text.translate(_LETTERS_ONLY)
        readable = letters.decode()  # Text is searched faster, and bytes are split faster.
        hits: list[Hit] = []
        for part in self._parts:
            if part in readable:
                hits += _occurrences(part, readable)
        for word in self._words.intersection(letters.split()):
            hits += _occurrences(f" {word.decode()} ", f" {readable} ")
        return sorted(hits)


def _occurrences(needle: str, letters: str) -> list[Hit]:
    hits, position, keyword = [], -1, needle.strip()
    while (position := letters.find(needle, position + 1)) >= 0:
        hits.append((position, keyword))
    return hits
