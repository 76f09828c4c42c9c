"""What the rules share."""

MASK = "[masked]"
Span = tuple[int, int]


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
