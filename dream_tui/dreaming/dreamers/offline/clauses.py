"""A turn cut into the sentences and clauses that its writer wrote themselves."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count

from dream_tui.dreaming.dreamers.offline.language import Language, fold, language_of
from dream_tui.sessions.digest import Excerpt, borrowed_spans

_LONGEST_SENTENCE = 600
_LONGEST_NAME = 40
_QUOTED = re.compile(
    r"`[^`\n]{1,200}`|(?<!\w)'[^'\n]{1,80}'(?!\w)"
    r'|"[^"]{1,600}"|“[^“”]{1,600}”|「[^「」]{1,600}」|『[^『』]{1,600}』|«[^«»]{1,600}»'
)
_BRACKETED = re.compile(r"\([^()\n]{1,120}\)|（[^（）\n]{1,120}）")
_MACHINE_LINE = re.compile(
    r"^(?:[ \t]{0,8}(?://|/\*|\$ |[|│⎿●⏺<{}]|@@|\+\+\+|\[?\d\d[\d:/-]{5}|(?:ERROR|WARN|INFO|DEBUG|NOTICE|npm ERR)).*"
    r"|.*[{}][;,]?|.*\);)\r?$",
    re.M,
)
_SENTENCE_END = re.compile(
    r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?<!\betc)(?<!\b\d)\.(?=\s)|[!?](?=\s)|[。！？\n]"
    r"|(?:(?<=[^\s(:]\d)|(?<=[^\s:;,.] \d))\.(?=\s)"  # A digit that is no list's number.
)
_CLAUSE_END = re.compile(r"[,;:](?=\s)|[，；：]|(?<=[^\x00-\x7f])[,;]|\s(?:--?|–)\s|—")
_LIST_MARK = re.compile(r"^\s*(?:[-*•]\s|\d\d?(?:[.)]\s|[、）]))")
_MARGIN = " \t\r\n,;:，；：—–*•#"


@dataclass(frozen=True)
class Clause:
    number: int
    start: int
    end: int
    words: str
    """What cues are matched against: folded, without its opening filler, and with quoted names blanked."""
    sentence: int
    asks: bool
    introduces: bool
    """A colon follows."""
    listed: bool
    """Its sentence is an item of a list."""
    language: Language

    def has(self, cue: str) -> bool:
        return self.language.has(cue, self.words)


def own_words(excerpt: Excerpt) -> str:
    """The turn's text, place for place, with line feeds over all that is pasted and `x` over quoted names."""
    pieces, position = [], 0
    for start, end in borrowed_spans(excerpt.turn):
        pieces += [excerpt.text[position:start], "\n" * len(excerpt.text[start:end])]
        position = end
    text = fold("".join(pieces) + excerpt.text[position:])
    text = _MACHINE_LINE.sub(lambda line: "\n" * len(line[0]), text)
    text = _QUOTED.sub(_blank_quotation, text)
    handover = language_of(text)["handover"].search(text)
    return text[: handover.start()] if handover else text


def _blank_quotation(found: re.Match[str]) -> str:
    quoted = found[0]
    is_name = quoted[0] in "`'" or len(quoted.encode()) <= _LONGEST_NAME
    return f"`{'x' * (len(quoted) - 2)}`" if is_name else "\n" * len(quoted)


def clauses(text: str, explicit_only: bool = False) -> Iterator[Clause]:
    """The clauses of what `own_words` returned, or only of its sentences that say outright that they last."""
    usual, numbers = language_of(text), count()
    for place, (start, end) in enumerate(_pieces(text, _SENTENCE_END)):
        sentence = text[start:end]
        if len(sentence) > _LONGEST_SENTENCE or not sentence.strip():
            continue
        language = usual if len(sentence) < 30 or usual.has("common", sentence) else language_of(sentence)
        if explicit_only and not (language.has("standing", sentence) or language.has("repeated", sentence)):
            continue
        listed = _LIST_MARK.match(sentence) is not None
        for left, right in _clause_spans(sentence, language):
            piece = sentence[left:right]
            words = _without_opener(piece, language)
            first = start + right - len(words)
            if words := words.rstrip(_MARGIN + "-.!。！"):
                # "Can you note from now on that…?" is a request, whatever its punctuation.
                asks = language.has("question", words) or (words[-1] in "?？" and not language.has("request", words))
                introduces = piece.rstrip().endswith((":", "："))
                yield Clause(next(numbers), first, first + len(words), words, place, asks, introduces, listed, language)


def _clause_spans(sentence: str, language: Language) -> Iterator[tuple[int, int]]:
    unbracketed = _BRACKETED.sub(lambda aside: "x" * len(aside[0]), sentence)
    for left, right in _pieces(unbracketed, _CLAUSE_END):
        for low, high in _pieces(unbracketed[left:right], language["joint"]):
            yield left + low, left + high


def _without_opener(piece: str, language: Language) -> str:
    words = _LIST_MARK.sub("", piece).lstrip(_MARGIN)
    while opener := language["opener"].match(words):
        words = words[opener.end() :].lstrip(_MARGIN)
    return words


def _pieces(text: str, boundary: re.Pattern[str]) -> Iterator[tuple[int, int]]:
    start = 0
    for found in boundary.finditer(text):
        if found.end() - start > 1:
            yield start, found.end()
        start = found.end()
    if start < len(text):
        yield start, len(text)
