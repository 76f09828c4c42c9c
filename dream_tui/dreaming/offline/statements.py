"""The user's own lasting remarks, as findings."""

import re
from collections.abc import Iterator, Sequence

from dream_tui.dreaming.findings import Finding
from dream_tui.dreaming.offline.clauses import clauses, own_words
from dream_tui.dreaming.offline.language import fold
from dream_tui.dreaming.offline.remarks import ENOUGH, Remark, remarks
from dream_tui.memory.entry import Kind
from dream_tui.sessions.digest import Passage
from dream_tui.text import one_line

_LONGEST_STATEMENT = 500
_BRIEF = 1200
"""Longer turns are mostly plans, reviews and specifications, whose "must" and "never" end with the task."""
_HEADING = re.compile(r"^#{1,4} \S|^\*\*[^*\n]{1,60}\*\*", re.M)
_KINDS: tuple[tuple[str, Kind, str], ...] = (
    ("steps", "procedure", "procedures"),
    ("trap", "pitfall", "pitfalls"),
    ("choice", "decision", "decisions"),
    ("taste", "preference", "preferences"),
    ("change", "decision", "decisions"),
)


def statements(passages: Sequence[Passage]) -> Iterator[Finding]:
    for passage in passages:
        if passage.turn.kind not in ("human", "note"):
            continue
        text = own_words(passage)
        is_document = len(text) - text.count("\n") > _BRIEF or (passage.turn.kind == "human" and _HEADING.search(text))
        for remark in remarks(list(clauses(text))):
            if remark.score < ENOUGH or remark.thin or (is_document and not remark.cues & {"standing", "repeated"}):
                continue
            quote = passage.text[remark.clauses[0].start : remark.clauses[-1].end]
            if len(quote) <= _LONGEST_STATEMENT:
                yield Finding(passage, quote, *_kind_and_topic(remark), _sentence(quote, remark))


def _kind_and_topic(remark: Remark) -> tuple[Kind, str]:
    return next(((kind, topic) for cue, kind, topic in _KINDS if remark.has(cue)), ("convention", "conventions"))


def _sentence(quote: str, remark: Remark) -> str:
    """The quote on one line, without the asides that made sense only in the conversation."""
    text = one_line(quote)
    for aside in reversed(list(remark.language["aside"].finditer(fold(text)))):
        text = text[: aside.start()] + text[aside.end() :]
    text = text.strip(" ,;:，；：.。")
    if remark.language["common"].match(text):  # Any other first word may be a name, whose case matters.
        text = text[:1].upper() + text[1:]
    return text + str(remark.language.data["full_stop"])
