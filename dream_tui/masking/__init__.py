"""Find secrets in text, and replace them.

A secret is known by its provider's format (`providers`), by its place in a URL or a command (`places`), or by a
label beside it or above it (`labelled`, `tables`). `values` judges whether what stands there can be one.

Every turn passes through here while it is indexed. So a pattern is tried only where a keyword makes a secret
possible, and it looks a bounded distance from there.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from dream_tui.masking import labelled, labels, places, providers, tables
from dream_tui.masking.keywords import Keywords
from dream_tui.masking.patterns import MASK, Span
from dream_tui.settings import Settings
from dream_tui.text import printable, short_hash, unprintable_spans

__all__ = ["MASK", "Mask", "Span", "find_secrets", "masker", "replace", "signature"]

Mask = Callable[[str], str]

_REVISION = 4
"""Raise it with every change to what this package masks, so that stored text is masked again."""
_MOST_ROUNDS = 8
_KEYWORDS = Keywords(words=[*labels.WORDS, *places.WORDS], parts=labels.PARTS)


@cache
def masker(settings: Settings) -> Mask:
    """A function that makes text safe to store, send and show."""
    if not settings.mask:
        return printable
    own_patterns = _own_patterns(settings)

    def mask(text: str) -> str:
        text = printable(text)  # First, since a colour code can split a secret in two.
        spans = _secrets(text, own_patterns)
        return replace(text, spans) if spans else text

    return mask


def find_secrets(text: str, settings: Settings) -> list[Span]:
    """What masking would replace, even if it is switched off: in order, disjoint, and indexing `text` as given."""
    spans = _secrets(printable(text), _own_patterns(settings))
    return _before_replacing(spans, unprintable_spans(text), "") if spans else []


def replace(text: str, spans: Iterable[Span]) -> str:
    """Put the mask in place of each span, and change nothing else."""
    pieces: list[str] = []
    copied = 0
    for start, end in _merged(spans):
        pieces += (text[copied:start], MASK)
        copied = end
    return "".join(pieces) + text[copied:]


def signature(settings: Settings) -> str:
    """Changes whenever text that was masked earlier would be masked differently."""
    return short_hash(_REVISION, settings.mask, settings.mask_patterns)


def _own_patterns(settings: Settings) -> list[re.Pattern[str]]:
    return [re.compile(pattern) for pattern in settings.mask_patterns]


def _secrets(text: str, own_patterns: Sequence[re.Pattern[str]]) -> list[Span]:
    """Masking one secret can uncover the next. Looking again leaves nothing for a second masking to change."""
    spans = _matches(text, own_patterns)
    if not spans:
        return spans
    for _ in range(_MOST_ROUNDS):
        if not (found := _matches(replace(text, spans), own_patterns)):
            break
        spans = _merged(spans + _before_replacing(found, spans, MASK))
    return spans


def _matches(text: str, own_patterns: Sequence[re.Pattern[str]]) -> list[Span]:
    ascii_text = text.encode("ascii", "replace")  # Each character keeps its position.
    hits = _KEYWORDS.find(ascii_text)
    spans = providers.secrets(text, ascii_text)
    if hits or "@" in text:
        spans += places.secrets(text, hits)
    if found_labels := labels.find(text, hits):
        spans += labelled.secrets(text, found_labels)
        spans += tables.secrets(text, found_labels)
    for pattern in own_patterns:
        spans += map(re.Match.span, pattern.finditer(text))
    return _merged(span for span in spans if _is_unmasked(text, span)) if spans else []


def _is_unmasked(text: str, span: Span) -> bool:
    start, end = span
    return start < end and MASK not in text[max(0, end - len(MASK)) : start + len(MASK)]


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(merged[-1][1], end))
        else:
            merged.append((start, end))
    return merged


def _before_replacing(spans: list[Span], replaced: list[Span], replacement: str) -> list[Span]:
    """Where `spans` lay before each of `replaced` gave way to `replacement`."""
    places_after, shifts = [], [0]
    for start, end in replaced:
        places_after.append(start - shifts[-1])
        shifts.append(shifts[-1] + end - start - len(replacement))
    ends_after = [place + len(replacement) for place in places_after]
    return [
        (start + shifts[bisect_right(ends_after, start)], end + shifts[bisect_left(places_after, end)])
        for start, end in spans
    ]
