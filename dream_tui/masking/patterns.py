"""What the rules share."""

import re
from functools import cache

MASK = "[masked]"
Span = tuple[int, int]

compiled = cache(re.compile)  # On first use: most commands mask nothing.


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
