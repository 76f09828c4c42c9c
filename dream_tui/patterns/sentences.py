"""The sentences, list items and chained requests that a person typed in one turn."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from dream_tui.masking import Span
from dream_tui.patterns.keywords import is_talk, keywords
from dream_tui.patterns.wording import Mood, bare, forbids, is_condition, mood, starts_with_verb

MOST_PER_TURN = 60
LONGEST = 320
_READ_AT_EACH_END = 8000
_TAGGED = re.compile(r"<([A-Za-z][\w-]*)>\\?\n.{0,8000}?</\1>|\[(?:Image|Pasted text)[^\]\n]*\]", re.S)
# A long line that stops in mid-sentence was wrapped, and goes on in the next.
_LINE = re.compile(r"(?:[^\n]{60,100}[a-z,]\r?\n(?=[a-z]))*[^\n]+")
_BULLET = re.compile(r"\s*(?:(?:[-*•+]|\d{1,2}[.)])\s+(?:\[[ x]\]\s+)?|\d{1,2}、|-(?=[^\W\d]{4}))?")
_OUTPUT_LINE = re.compile(
    r"\s*(?:[$%] |[\u2300-\u27bf\U0001f300-\U0001faff]|\S+@\S+[:$]|at \S+ \(|File \"|\[(?:\d|[A-Z][\w ]{1,20}\] )|[{}]"
    r"|\w*(?:Error|Exception|ERROR|WARN\w*):)"
)
_MARKUP_LINE = re.compile(r"\s{8}|\t\t|\s*(?:#+ |[|<]|//)")
_CODE = re.compile(r"\d\d:\d\d:\d\d|\.\w{1,4}:\d+|[{}]\s*$|\);|=>|==|\|\||\S {4,}\S| = |[\u2500-\u259f]")
_LINES_WITHIN_OUTPUT = 8
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)(?:[.!?]+(?=\s|$)|[。！？；]+)")
_JOINT = re.compile(
    r"(?i)(?:[,;]\s+(?:and\s+|but\s+)?|\s+(?:and|but)\s+|\s+(?=then\s))(?:(?:then|afterwards)\s+)?|[，,]\s*(?=然[後后]|再|最[後后])"
)
_HOW_OFTEN = re.compile(r"(?i)^(?:always|never)\s+")
"""Without a verb of its own, as in "use pnpm, never npm", what follows only narrows the request before it."""
_ENCLOSED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|\([^()\n]*\)")
_LETTER = re.compile(r"[^\W\d_]")


def sentences(text: str, borrowed: Sequence[Span] = ()) -> list[Span]:
    """Spans in order, none overlapping. Pastes, output and turns of mere talk give none."""
    pieces = _pieces(_own_text(text, borrowed))
    spans = [(start, end) for start, end in pieces if end - start <= LONGEST and keywords(bare(text[start:end]))]
    if len(spans) == 1:
        only = text[slice(*spans[0])]
        return [] if is_talk(keywords(only)) and not forbids(only) else spans
    if len(spans) > MOST_PER_TURN:
        return spans[: MOST_PER_TURN // 2] + spans[-MOST_PER_TURN // 2 :]
    return spans


def _pieces(text: str) -> Iterator[Span]:
    for line in _typed_lines(text):
        for start, sentence in _sentences_of(line[0]):
            if _is_prose(sentence):
                offset = line.start() + start
                yield from ((offset + low, offset + high) for low, high in _steps_of(sentence))


def _own_text(text: str, borrowed: Sequence[Span]) -> str:
    """The text with line feeds in place of what is not to be read, so that positions hold."""
    if len(text) > 2 * _READ_AT_EACH_END:
        text = _blank(text, (_READ_AT_EACH_END, len(text) - _READ_AT_EACH_END))
    for span in [*borrowed, *(found.span() for found in _TAGGED.finditer(text))]:
        text = _blank(text, span)
    return text


def _blank(text: str, span: Span) -> str:
    start, end = span
    return text[:start] + "\n" * len(text[start:end]) + text[end:]


def _typed_lines(text: str) -> list[re.Match[str]]:
    """Output that was pasted without a fence has prose in it too, so the lines between its marked lines go as well."""
    lines = [line for line in _LINE.finditer(text) if line[0].strip()]
    marked = [number for number, line in enumerate(lines) if _OUTPUT_LINE.match(line[0])]
    pasted = set(marked)
    for first, second in pairwise(marked):
        if second - first <= _LINES_WITHIN_OUTPUT:
            pasted.update(range(first, second))
    return [line for number, line in enumerate(lines) if number not in pasted and not _MARKUP_LINE.match(line[0])]


def _outside_quotes(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    return pattern.finditer(_ENCLOSED.sub(lambda found: "_" * len(found[0]), text))


def _sentences_of(line: str) -> Iterator[tuple[int, str]]:
    start = len(line) - len(_BULLET.sub("", line, count=1))
    for end in [*(found.end() for found in _outside_quotes(_SENTENCE_END, line)), len(line)]:
        piece = line[start:end]
        yield end - len(piece.lstrip()), piece.strip().rstrip("\\ ")
        start = max(start, end)


def _is_prose(sentence: str) -> bool:
    if len(sentence) > 2 * LONGEST or _CODE.search(sentence):
        return False
    is_only_a_path = " " not in sentence and sentence.isascii() and not sentence.rstrip(".!?").isalpha()
    return not is_only_a_path and 2 * len(_LETTER.findall(sentence)) > len(sentence)


def _steps_of(sentence: str) -> list[Span]:
    """Cut "commit, push and then open a PR" in three. A condition or a "never" holds for all that follows it."""
    spans, start = [], 0
    for joint in _outside_quotes(_JOINT, sentence):
        before, after = sentence[start : joint.start()], sentence[joint.end() :]
        if is_condition(before) or forbids(before) or mood(before) is Mood.QUESTION:
            break
        goes_on_telling = mood(before) is Mood.REMARK and "," not in joint[0]
        asks_anew = starts_with_verb(_HOW_OFTEN.sub("", after)) or not joint[0].isascii()
        if keywords(before) and asks_anew and not goes_on_telling:
            spans.append((start, joint.start()))
            start = joint.end()
    return [*spans, (start, len(sentence))]
