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
    text = statement + f" (when: {condition})" * bool(condition) + f" (except: {exceptions})" * bool(exceptions)
    if not terms(statement) or len(text) > _LONGEST_STATEMENT:
        raise Refused("bad_length")
    if MASK in statement and len(terms(statement)) < 8:
        raise Refused("secret")
    doubt = _weigh(finding, text, source[start:end], _neighbours(excerpt, window))
    said = excerpt.time
    evidence = Evidence(
        *(excerpt.session.id, excerpt.turn.id, source[start:end], (start, end)),
        *(clock.iso(said), excerpt.speaker, excerpt.session.agent),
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


def _locate(quote: str, excerpt: Excerpt, source: str) -> tuple[int, int]:
    """Case, spacing and the kind of quotation marks do not count."""
    wanted = "".join(quote.split()).strip(_QUOTE_MARKS + "…")[:_LONGEST_QUOTE]
    if len(wanted.encode(errors="replace")) < 2:
        raise Refused("no_quote")
    borrowed = borrowed_spans(excerpt.turn) if excerpt.turn.kind == "human" else []
    for version in filter(None, (wanted, wanted.rstrip(".。"))):
        pattern = r"\s*".join(f"[{_QUOTE_MARKS}]" if each in _QUOTE_MARKS else re.escape(each) for each in version)
        exact = source.find(quote) if len(quote) <= _LONGEST_QUOTE else -1
        spans = [(exact, exact + len(quote))] if exact >= 0 and not borrowed else []
        spans = spans or [found.span() for found in re.finditer(pattern, source, re.I)]
        for start, end in spans:
            if sum(max(0, min(end, high) - max(start, low)) for low, high in borrowed) * 2 <= end - start:
                return start, end
        if spans:
            raise Refused("only_pasted")
    raise Refused("quote_not_found")


def _weigh(finding: Finding, text: str, quote: str, nearby: list[Excerpt]) -> Reason | None:
    excerpt = finding.excerpt
    typed = " ".join(_own_words(each) for each in nearby if each.turn.kind in ("human", "note"))
    replied = " ".join(each.text for each in nearby if each.turn.kind == "assistant")
    commands = " ".join(each.turn.text for each in nearby if each.turn.kind in ("call", "result"))
    foreign = " ".join(each.text if each.turn.kind == "result" else _pasted(each) for each in nearby)
    if missing := unfounded(text, " ".join([typed, replied, commands, foreign])):
        raise Refused("unfounded", words=", ".join(dict.fromkeys(missing)))
    words = set(terms(text))

    def share(*sources: str) -> float:
        return len(words.intersection(terms(" ".join(sources)))) / len(words)

    if excerpt.turn.kind in ("human", "note"):
        only_foreign = share(typed, replied, commands, foreign) - share(typed, replied, commands)
        if only_foreign > share(typed) or (share(foreign) >= 0.7 and share(typed) < 0.3):
            raise Refused("only_pasted_or_tool_output")
        if excerpt.turn.scripted:
            return because("scripted_run")
        if excerpt.turn.kind == "note":
            return because("daily_log")
        return None if share(typed) >= 0.3 else because("few_own_words")
    about_a_failure = finding.kind in ("pitfall", "procedure", "fact") and share(commands) > 0
    if excerpt.turn.kind == "assistant":
        echoes = share(foreign) >= 0.6 and share(typed) < 0.5
        if echoes and (not about_a_failure or _ADDRESSES_AN_AGENT.search(foreign)):
            raise Refused("only_pasted_or_tool_output")
        return because("assistant_words")
    if not about_a_failure or any(map(_ADDRESSES_AN_AGENT.search, [*quote.splitlines(), text])):
        raise Refused("only_tool_output")
    return because("command_output")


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


def _limit(text: str, statement: str) -> str:
    text = re.sub(r"(?i)^(?:only )?(?:when|except(?: for)?)[: ]+", "", one_line(text)).rstrip(".")
    return "" if plain(text) in _NO_LIMIT or plain(text) in plain(statement) else text


def _sentence(source: str, start: int, end: int) -> tuple[int, int]:
    before = [found.end() for found in _SENTENCE_END.finditer(source, max(0, start - 300), start)]
    after = _SENTENCE_END.search(source, max(start, end - 1), end + 300)
    return before[-1] if before else max(0, start - 300), after.end() if after else min(len(source), end + 300)
