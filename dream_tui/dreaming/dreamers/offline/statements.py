"""The user's own lasting remarks, as findings."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from dream_tui.dreaming.dreamers.findings import Finding
from dream_tui.dreaming.dreamers.offline.clauses import clauses, own_words
from dream_tui.dreaming.dreamers.offline.language import fold
from dream_tui.dreaming.dreamers.offline.remarks import remarks
from dream_tui.dreaming.dreamers.offline.weights import ENOUGH, EXPLICIT, Remark
from dream_tui.memory.entry import Kind
from dream_tui.sessions.digest import Excerpt
from dream_tui.text import one_line

_LONGEST_STATEMENT = 500
_LONGEST_POINT = 200
"""Beyond this, a cue is only a small part of a request."""
_MOST_CLAUSES = 400
LONGEST_MESSAGE = 1200
"""Longer turns are mostly plans, reviews and specifications, whose "must" and "never" end with the task."""
_HEADING = re.compile(r"^#{1,4} \S|^\*\*[^*\n]{1,60}\*\*", re.M)
_KINDS: tuple[tuple[set[str], Kind, str], ...] = (
    ({"trap", "quirk"}, "pitfall", "pitfalls"),
    ({"decision", "choice", "change", "update"}, "decision", "decisions"),
    ({"taste"}, "preference", "preferences"),
)


def statements(excerpts: Sequence[Excerpt]) -> Iterator[Finding]:
    reply = ""
    for excerpt in excerpts:
        if excerpt.turn.kind == "assistant":
            reply = excerpt.text
        elif excerpt.turn.kind in ("human", "note"):
            for remark in _lasting_remarks(excerpt):
                yield from _finding(excerpt, remark, reply)
            reply = ""


def _lasting_remarks(excerpt: Excerpt) -> list[Remark]:
    text = own_words(excerpt)
    is_long = len(text) - text.count("\n") > LONGEST_MESSAGE
    is_document = excerpt.turn.kind == "human" and bool(is_long or _HEADING.search(text))
    found = remarks(list(islice(clauses(text, explicit_only=is_document), _MOST_CLAUSES)))
    return [remark for remark in found if remark.score >= ENOUGH]


def quote_of(excerpt: Excerpt, remark: Remark) -> str:
    return excerpt.text[remark.clauses[0].start : remark.clauses[-1].end]


def _finding(excerpt: Excerpt, remark: Remark, reply: str) -> Iterator[Finding]:
    quote = quote_of(excerpt, remark)
    statement = as_sentence(quote, remark)
    if remark.thin:
        if not (offer := _offer(reply, remark)):
            return
        statement = remark.language.data["agreed"].format(offer=offer)
    elif remark.is_fragment:
        return
    may_be_long = remark.thin or "routine" in remark.cues or remark.cues.intersection(EXPLICIT)
    if len(statement) <= (_LONGEST_STATEMENT if may_be_long else _LONGEST_POINT):
        yield Finding(excerpt, quote, *_kind_and_topic(remark), statement, merit=remark.merit)


def _offer(reply: str, remark: Remark) -> str:
    """What the agent's last sentence offered to do, if the remark answers it with "always do that"."""
    if not remark.has("assent"):
        return ""
    ending = one_line(reply[-_LONGEST_STATEMENT:])
    found = remark.language["offer"].search(fold(ending))
    return ending[slice(*found.span(1))] if found and not remark.language.has("unnamed", found[1]) else ""


def _kind_and_topic(remark: Remark) -> tuple[Kind, str]:
    if remark.is_procedure:
        return "procedure", "procedures"
    return next(((kind, topic) for cues, kind, topic in _KINDS if cues & remark.cues), ("convention", "conventions"))


def as_sentence(quote: str, remark: Remark) -> str:
    """The quote on one line, without the asides that made sense only in the conversation."""
    text = one_line(quote)
    for aside in reversed(list(remark.language["aside"].finditer(fold(text)))):
        text = text[: aside.start()] + text[aside.end() :]
    text = text.strip(" ,;:，；：.。?？")
    if remark.language["common"].match(text):  # Any other first word may be a name, whose case matters.
        text = text[:1].upper() + text[1:]
    return text + str(remark.language.data["full_stop"])
