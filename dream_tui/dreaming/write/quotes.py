"""Find a quote in its turn, and sort the text around it by who wrote it."""

import re
from dataclasses import dataclass

from dream_tui.dreaming.read.windows import Window
from dream_tui.memory.change import ReasonCode, because
from dream_tui.sessions.digest import Excerpt, borrowed_spans

_LONGEST_QUOTE = 1500
_SHORTEST_PIECE = 20
_NEARBY = 6
_QUOTE_MARKS = "'\"‘’“”`"
_GAP = re.compile(r"\[…\]|\[\.\.\.\]|…/?| \.\.\. | → |\n")
"""Where a digest, or the model, has left something out."""
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？\n]")
Span = tuple[int, int]


class Refused(Exception):
    def __init__(self, code: ReasonCode, **details: object) -> None:
        super().__init__(code)
        self.reason = because(code, **details)


def locate(quote: str, excerpt: Excerpt) -> Span:
    """Case, spacing and the kind of quotation marks do not count. Of a quote with gaps, the longest piece does."""
    if len(_squeezed(quote).encode(errors="replace")) < 2:
        raise Refused("no_quote")
    borrowed = borrowed_spans(excerpt.turn) if excerpt.turn.kind == "human" else []
    piece = max(_GAP.split(quote), key=len).strip()
    versions = [quote, quote.rstrip(".。 "), piece if len(piece) >= _SHORTEST_PIECE else ""]
    for version in filter(_squeezed, dict.fromkeys(versions)):
        spans = _spans(version, excerpt.source, borrowed)
        for span in spans:
            if not _is_mostly_within(span, borrowed):
                return span
        if spans:
            raise Refused("only_pasted")
    raise Refused("quote_not_found")


def whole_sentences(source: str, start: int, end: int) -> Span:
    before = [found.end() for found in _SENTENCE_END.finditer(source, max(0, start - 300), start)]
    after = _SENTENCE_END.search(source, max(start, end - 1), end + 300)
    return before[-1] if before else max(0, start - 300), after.end() if after else min(len(source), end + 300)


@dataclass(frozen=True)
class Sources:
    """The text around a quote, by where it comes from."""

    typed: str
    replied: str
    commands: str
    foreign: str
    """Tool output and pasted text."""
    answered: str
    """The reply just before the quote's turn."""

    @classmethod
    def around(cls, excerpt: Excerpt, window: Window) -> "Sources":
        nearby = _neighbours(excerpt, window)
        before = [each for each in nearby if each.turn.key < excerpt.turn.key][-1:]
        return cls(
            typed=" ".join(_own_words(each) for each in nearby if each.turn.kind in ("human", "note")),
            replied=" ".join(each.text for each in nearby if each.turn.kind == "assistant"),
            commands=" ".join(each.turn.text for each in nearby if each.turn.kind in ("call", "result")),
            foreign=" ".join(each.text if each.turn.kind == "result" else _pasted(each) for each in nearby),
            answered="".join(each.text for each in before if each.turn.kind == "assistant"),
        )

    @property
    def everything(self) -> str:
        return " ".join([self.typed, self.replied, self.commands, self.foreign])


def _squeezed(quote: str) -> str:
    return "".join(quote.split()).strip(_QUOTE_MARKS + "…")[:_LONGEST_QUOTE]


def _spans(quote: str, source: str, borrowed: list[Span]) -> list[Span]:
    """Where pasted text may hold the words as well, every place is needed, and not only the first."""
    exact = source.find(quote) if len(quote) <= _LONGEST_QUOTE else -1
    if exact >= 0 and not borrowed:
        return [(exact, exact + len(quote))]
    characters = (f"[{_QUOTE_MARKS}]" if each in _QUOTE_MARKS else re.escape(each) for each in _squeezed(quote))
    return [found.span() for found in re.finditer(r"\s*".join(characters), source, re.I)]


def _is_mostly_within(span: Span, others: list[Span]) -> bool:
    start, end = span
    return sum(max(0, min(end, high) - max(start, low)) for low, high in others) * 2 > end - start


def _neighbours(excerpt: Excerpt, window: Window) -> list[Excerpt]:
    at = next((number for number, each in enumerate(window) if each.turn.key == excerpt.turn.key), 0)
    around = window[max(0, at - _NEARBY) : at + _NEARBY + 1]
    return list({each.turn.key: each for each in (*around, excerpt) if each.session == excerpt.session}.values())


def _own_words(excerpt: Excerpt) -> str:
    edges = [0, *(edge for span in borrowed_spans(excerpt.turn) for edge in span), len(excerpt.text)]
    return " ".join(excerpt.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def _pasted(excerpt: Excerpt) -> str:
    spans = borrowed_spans(excerpt.turn) if excerpt.turn.kind == "human" else []
    return " ".join(excerpt.text[start:end] for start, end in spans)
