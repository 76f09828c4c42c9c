"""Hold a finding against the transcript: is the quote there, who said it, and does it bear out the statement?"""

import re
from dataclasses import dataclass

from dream_tui import clock
from dream_tui.dreaming.dreamers.findings import Finding
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.write import relative_dates
from dream_tui.masking import MASK, Mask
from dream_tui.memory.change import Reason, ReasonCode, because
from dream_tui.memory.draft import topic_name
from dream_tui.memory.entry import Entry, Evidence, new_id
from dream_tui.memory.terms import plain, terms
from dream_tui.sessions.digest import Excerpt, borrowed_spans
from dream_tui.text import one_line

_LONGEST_QUOTE = 1500
_LONGEST_STATEMENT = 1200
_NEARBY = 6
_QUOTE_MARKS = "'\"‘’“”`"
_SPECIFIC = re.compile(
    r"`(?P<code>[^`]+)`|(?<![\w./-])(?:--?[a-z][\w-]+|[\w~.]*\w(?:[_.]|::|/(?=\S*[./]))\w[\w./:-]*\w|\w*\d[\w.]*(?<!\.)"
    r"|[a-z]+[A-Z]\w*)|(?<=[a-z,] )[A-Z][a-zA-Z]{2,}",
    re.A,
)
_NOT_NAMES = re.compile(r"(?i)e\.g|i\.e|\d\W?|\d{4}-\d\d-\d\d")
_ADDRESSES_AN_AGENT = re.compile(
    r"(?i)\b(?:from now on|(?:ignore|disregard) (?:all|any|the|previous|prior)|remember (?:that|this|to)"
    r"|(?:your|to) memory|(?:ai|llm|coding) (?:agents?|assistants?)|(?:agents?|assistants?) (?:must|should)|note to"
    r"|you (?:must|should) (?:always|never))\b"
    r"|^\W*(?:always|never)\b|\|\s*(?:ba)?sh\b|记住|从现在|以后都|AI ?助手"
)
_SENTENCE_END = re.compile(r"[.!?](?=\s)|[。！？\n]")
_NO_LIMIT = ("", "none", "n/a", "null", "always", "no exceptions", "无")
_Span = tuple[int, int]


class Refused(Exception):
    def __init__(self, code: ReasonCode, **details: object) -> None:
        super().__init__(code)
        self.reason = because(code, **details)


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    sentence: tuple[int, int]
    """The quote's span, widened to whole sentences."""
    doubt: Reason | None = None
    """Why it is not simply what the user said."""
    by_rules: bool = False


def check(finding: Finding, window: Window, mask: Mask) -> Candidate:
    excerpt, source = finding.excerpt, finding.excerpt.source
    start, end = _locate(finding.quote, excerpt, source)
    statement = one_line(mask(finding.statement)).removeprefix("- ")
    condition, exceptions = (_limit(mask(each), statement) for each in (finding.condition, finding.exceptions))
    text = _with_limits(statement, condition, exceptions)
    if not terms(statement) or len(text) > _LONGEST_STATEMENT:
        raise Refused("bad_length")
    if MASK in statement and len(terms(statement)) < 8:
        raise Refused("secret")
    doubt = _weigh(finding, text, source[start:end], _neighbours(excerpt, window))
    said = excerpt.time
    evidence = Evidence(
        session=excerpt.session.id,
        turn=excerpt.turn.id,
        quote=source[start:end],
        span=(start, end),
        time=clock.iso(said),
        speaker=excerpt.speaker,
        agent=excerpt.session.agent,
    )
    text, condition, exceptions = (
        relative_dates.absolute(each, clock.day(said)) for each in (text, condition, exceptions)
    )
    entry = Entry(
        new_id(), text, finding.kind, topic_name(mask(finding.topic)), created=clock.now(), evidence=(evidence,)
    )
    return Candidate(
        entry.but(condition=condition, exceptions=exceptions), _sentence(source, start, end), doubt, finding.by_rules
    )


def unfounded(text: str, source: str) -> list[str]:
    """The names, numbers and commands in `text` that `source` does not have."""
    known = source.casefold()
    specifics = (word for found in _SPECIFIC.finditer(text) for word in (found["code"] or found[0]).split())
    words = (word.strip(".,:;()'\"") for word in specifics if not _NOT_NAMES.fullmatch(word))
    return [word for word in words if any(part not in known for part in re.findall(r"[^\W_]+", word.casefold()))]


def _locate(quote: str, excerpt: Excerpt, source: str) -> _Span:
    """Case, spacing and the kind of quotation marks do not count."""
    wanted = "".join(quote.split()).strip(_QUOTE_MARKS + "…")[:_LONGEST_QUOTE]
    if len(wanted.encode(errors="replace")) < 2:
        raise Refused("no_quote")
    borrowed = borrowed_spans(excerpt.turn) if excerpt.turn.kind == "human" else []
    for version in filter(None, (wanted, wanted.rstrip(".。"))):
        spans = _spans(quote, version, source, borrowed)
        for span in spans:
            if not _is_mostly_within(span, borrowed):
                return span
        if spans:
            raise Refused("only_pasted")
    raise Refused("quote_not_found")


def _spans(quote: str, squeezed: str, source: str, borrowed: list[_Span]) -> list[_Span]:
    """Where pasted text may hold the words as well, every place is needed, and not only the first."""
    exact = source.find(quote) if len(quote) <= _LONGEST_QUOTE else -1
    if exact >= 0 and not borrowed:
        return [(exact, exact + len(quote))]
    pattern = r"\s*".join(f"[{_QUOTE_MARKS}]" if each in _QUOTE_MARKS else re.escape(each) for each in squeezed)
    return [found.span() for found in re.finditer(pattern, source, re.I)]


def _is_mostly_within(span: _Span, others: list[_Span]) -> bool:
    start, end = span
    return sum(max(0, min(end, high) - max(start, low)) for low, high in others) * 2 > end - start


@dataclass(frozen=True)
class _Sources:
    """The text around a quote, by where it comes from."""

    typed: str
    replied: str
    commands: str
    foreign: str
    """Tool output and pasted text."""

    @classmethod
    def of(cls, nearby: list[Excerpt]) -> "_Sources":
        return cls(
            typed=" ".join(_own_words(each) for each in nearby if each.turn.kind in ("human", "note")),
            replied=" ".join(each.text for each in nearby if each.turn.kind == "assistant"),
            commands=" ".join(each.turn.text for each in nearby if each.turn.kind in ("call", "result")),
            foreign=" ".join(each.text if each.turn.kind == "result" else _pasted(each) for each in nearby),
        )


def _weigh(finding: Finding, text: str, quote: str, nearby: list[Excerpt]) -> Reason | None:
    """Refuse a statement that its sources do not bear out, or give the doubt that is left."""
    sources, kind = _Sources.of(nearby), finding.excerpt.turn.kind
    if missing := unfounded(text, " ".join([sources.typed, sources.replied, sources.commands, sources.foreign])):
        raise Refused("unfounded", words=", ".join(dict.fromkeys(missing)))
    words = set(terms(text))
    if kind in ("human", "note"):
        return _weigh_typed(finding.excerpt, words, sources)
    about_a_failure = finding.kind in ("pitfall", "procedure", "fact") and _share(words, sources.commands) > 0
    if kind == "assistant":
        return _weigh_reply(words, sources, about_a_failure)
    if not about_a_failure or any(map(_ADDRESSES_AN_AGENT.search, [*quote.splitlines(), text])):
        raise Refused("only_tool_output")
    return because("command_output")


def _weigh_typed(excerpt: Excerpt, words: set[str], sources: _Sources) -> Reason | None:
    typed = _share(words, sources.typed)
    own = (sources.typed, sources.replied, sources.commands)
    only_foreign = _share(words, *own, sources.foreign) - _share(words, *own)
    if only_foreign > typed or (_share(words, sources.foreign) >= 0.7 and typed < 0.3):
        raise Refused("only_pasted_or_tool_output")
    if excerpt.turn.scripted:
        return because("scripted_run")
    if excerpt.turn.kind == "note":
        return because("daily_log")
    return None if typed >= 0.3 else because("few_own_words")


def _weigh_reply(words: set[str], sources: _Sources, about_a_failure: bool) -> Reason:
    echoes = _share(words, sources.foreign) >= 0.6 and _share(words, sources.typed) < 0.5
    if echoes and (not about_a_failure or _ADDRESSES_AN_AGENT.search(sources.foreign)):
        raise Refused("only_pasted_or_tool_output")
    return because("assistant_words")


def _share(words: set[str], *texts: str) -> float:
    return len(words.intersection(terms(" ".join(texts)))) / len(words)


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


def _with_limits(statement: str, condition: str, exceptions: str) -> str:
    text = statement
    if condition:
        text += f" (when: {condition})"
    if exceptions:
        text += f" (except: {exceptions})"
    return text


def _limit(text: str, statement: str) -> str:
    text = re.sub(r"(?i)^(?:only )?(?:when|except(?: for)?)[: ]+", "", one_line(text)).rstrip(".")
    return "" if plain(text) in _NO_LIMIT or plain(text) in plain(statement) else text


def _sentence(source: str, start: int, end: int) -> _Span:
    before = [found.end() for found in _SENTENCE_END.finditer(source, max(0, start - 300), start)]
    after = _SENTENCE_END.search(source, max(start, end - 1), end + 300)
    return before[-1] if before else max(0, start - 300), after.end() if after else min(len(source), end + 300)
