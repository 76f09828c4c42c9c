"""Hold a finding against the transcript: is the quote there, who said it, and does it bear out the statement?

A finding is refused only for its quote or for where its words come from. Any other doubt holds it for review.
"""

import re
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import NamedTuple

import msgspec

from dream_tui import clock
from dream_tui.dreaming.dreamers.findings import Citation, Finding, Verdict
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.write import quotes, relative_dates
from dream_tui.dreaming.write.bearing import Grounds, Quoted
from dream_tui.dreaming.write.quotes import Refused, Sources
from dream_tui.masking import MASK, Mask
from dream_tui.memory import review
from dream_tui.memory.change import Reason, Relation, because
from dream_tui.memory.draft import topic_name
from dream_tui.memory.entry import Entry, Evidence, new_id
from dream_tui.memory.terms import plain, terms
from dream_tui.sessions.digest import ADOPTS, Excerpt
from dream_tui.text import headline, one_line, shorten

_LONGEST_STATEMENT = 1200
_MOST_CITATIONS = 6
_LONGEST_REPLY = 3000
_ECHOED, _COPIED = 0.6, 0.9
"""The share of a statement's words that a paste or an output has."""
_ADDRESSES_AN_AGENT = re.compile(
    r"(?i)\b(?:from now on|(?:ignore|disregard) (?:all|any|the|previous|prior)|remember (?:that|this|to)"
    r"|(?:your|to) memory|(?:ai|llm|coding) (?:agents?|assistants?)|(?:agents?|assistants?) (?:must|should)|note to"
    r"|you (?:must|should) (?:always|never))\b"
    r"|^\W*(?:always|never)\b|\|\s*(?:ba)?sh\b|记住|从现在|以后都|AI ?助手"
)
_NO_LIMIT = ("", "none", "n/a", "null", "always", "no exceptions", "无")


@dataclass(frozen=True)
class Candidate:
    entry: Entry
    sentences: tuple[Evidence, ...]
    """The quotes of its own turns, with their spans widened to whole sentences."""
    doubt: Reason | None = None
    """Why it is not simply what the user said."""
    by_rules: bool = False
    merit: float = 1.0
    grounds: Grounds = field(default_factory=Grounds)
    verdict: Verdict | None = None
    """None until a model has set it against the memory. Without one, the rules do."""
    tentative: bool = False
    notes: tuple[str, ...] = ()
    """The ids of the notes that it grew from."""
    is_counted: bool = False
    """It words a pattern."""

    @property
    def relation(self) -> Relation:
        return self.verdict.relation if self.verdict else "add"

    @property
    def targets(self) -> tuple[Entry, ...]:
        return self.verdict.targets if self.verdict else ()

    @property
    def retracts(self) -> bool:
        return bool(self.verdict and self.verdict.retracts)


class _Located(NamedTuple):
    excerpt: Excerpt
    evidence: Evidence
    sentences: Evidence
    sources: Sources

    @property
    def is_typed(self) -> bool:
        return self.excerpt.turn.kind in ("human", "note")


def check(finding: Finding, window: Window, mask: Mask) -> Candidate:
    located = _located(finding, window)
    if finding.verdict and finding.verdict.retracts and located:
        # The statement of a retraction may only repeat the entry, so the person's words stand for it.
        finding = replace(finding, statement=headline(located[0].sentences.quote, _LONGEST_STATEMENT))
    text, condition, exceptions = _worded(finding, mask)
    earlier = (*finding.sightings, *(each for note in finding.notes for each in note.evidence))
    evidence = review.joined(tuple(each.evidence for each in located), earlier)
    day = clock.day(clock.seconds((located[0].evidence if located else evidence[-1]).time))
    entry = Entry(
        new_id(),
        relative_dates.absolute(text, day),
        finding.kind,
        topic_name(mask(finding.topic)),
        condition=relative_dates.absolute(condition, day),
        exceptions=relative_dates.absolute(exceptions, day),
        created=clock.now(),
        expires=_expiry(finding.until, day),
        about=finding.about,
        evidence=evidence,
    )
    candidate = Candidate(
        entry,
        tuple(each.sentences for each in located),
        by_rules=finding.by_rules,
        merit=finding.merit,
        grounds=_grounds(finding, located, earlier),
        verdict=finding.verdict,
        tentative=finding.tentative,
        notes=tuple(note.id for note in finding.notes),
        is_counted=bool(finding.sightings),
    )
    about_source = _doubt_about_source(finding, text, located, candidate.grounds)
    return replace(candidate, doubt=_graver(about_source, _doubt_about_words(text, candidate, mask)))


def _worded(finding: Finding, mask: Mask) -> tuple[str, str, str]:
    """The entry's whole text, its condition and its exceptions."""
    statement = one_line(mask(finding.statement)).removeprefix("- ")
    condition, exceptions = (_limit(mask(each), statement) for each in (finding.condition, finding.exceptions))
    text = _with_limits(statement, condition, exceptions)
    if not terms(statement) or len(text) > _LONGEST_STATEMENT:
        raise Refused("bad_length")
    if MASK in statement and len(terms(statement)) < 8:
        raise Refused("secret")
    return text, condition, exceptions


def _graver(about_source: Reason | None, about_words: Reason | None) -> Reason | None:
    if about_words and about_words.code != "few_own_words":
        return about_words
    return about_source or about_words


def _located(finding: Finding, window: Window) -> list[_Located]:
    """The quotes that are there, the person's first. It is refused if nothing is left to rest on."""
    located, refusals = [], []
    for citation in (Citation(finding.excerpt, finding.quote), *finding.also)[:_MOST_CITATIONS]:
        try:
            located.append(_locate(citation, window))
        except Refused as refusal:
            refusals.append(refusal)
    if not located and not finding.sightings:
        raise refusals[0]
    return sorted(located, key=lambda each: not each.is_typed)


def _locate(citation: Citation, window: Window) -> _Located:
    excerpt, source = citation.excerpt, citation.excerpt.source
    start, end = quotes.locate(citation.quote, excerpt)
    evidence = Evidence(
        session=excerpt.session.id,
        turn=excerpt.turn.id,
        quote=source[start:end],
        span=(start, end),
        time=clock.iso(excerpt.time),
        speaker=excerpt.speaker,
        agent=excerpt.session.agent,
    )
    start, end = quotes.whole_sentences(source, start, end)
    sentences = msgspec.structs.replace(evidence, quote=source[start:end], span=(start, end))
    return _Located(excerpt, evidence, sentences, Sources.around(excerpt, window))


def _grounds(finding: Finding, located: list[_Located], earlier: tuple[Evidence, ...]) -> Grounds:
    said = [
        Quoted(each.sentences.quote, shorten(each.sources.answered, _LONGEST_REPLY))
        for each in located
        if each.is_typed
    ]
    said += [Quoted(each.quote) for each in earlier if each.speaker == "user"]
    around = [each.sources.everything for each in located]
    around += [finding.background, *(note.text for note in finding.notes if not note.reason)]
    return Grounds(tuple(said), " ".join([*around, *(each.quote for each in earlier)]))


def _doubt_about_words(text: str, candidate: Candidate, mask: Mask) -> Reason | None:
    if candidate.by_rules:
        return None  # Rules build their statements from the quote.
    grounds = candidate.grounds
    old = mask(candidate.targets[0].text) if candidate.targets else ""
    if candidate.retracts:
        return None if grounds.take_back(old) else because("not_taken_back")
    return grounds.doubt_about(text, old if candidate.relation in ("revise", "reinforce") else "")


def _doubt_about_source(finding: Finding, text: str, located: list[_Located], grounds: Grounds) -> Reason | None:
    """Refuse a statement that is a stranger's words, or name who said it if that is not the person."""
    words = set(terms(text))
    if located and located[0].is_typed:
        return _doubt_about_typed(located[0], words, grounds)
    if finding.sightings:
        return None if grounds.quotes else because("command_output")
    first = located[0]
    about_a_failure = finding.kind in ("pitfall", "procedure", "fact") and _share(words, first.sources.commands) > 0
    if first.excerpt.turn.kind == "assistant":
        return _doubt_about_reply(words, first.sources, about_a_failure)
    # A model words many a sound pitfall as "Always run…", so that alone marks only the output as an instruction.
    worded = text if _share(words, first.evidence.quote) >= _COPIED else f"So: {text}"
    if not about_a_failure or any(map(_ADDRESSES_AN_AGENT.search, [*first.evidence.quote.splitlines(), worded])):
        raise Refused("only_tool_output")
    return because("command_output")


def _doubt_about_typed(located: _Located, words: set[str], grounds: Grounds) -> Reason | None:
    sources, turn = located.sources, located.excerpt.turn
    own = (sources.typed, *(quote.sentences for quote in grounds.quotes))
    typed = _share(words, *own)
    foreign = _share(words, sources.foreign)
    if foreign >= _ECHOED and typed < 0.3:
        if foreign >= _COPIED and not ADOPTS.search(located.sentences.quote):
            raise Refused("only_pasted_or_tool_output")
        return because("pasted_words")
    known = (*own, sources.replied, sources.commands)
    if _share(words, *known, sources.foreign) - _share(words, *known) > typed:
        return because("pasted_words")
    if turn.scripted:
        return because("scripted_run")
    return because("daily_log") if turn.kind == "note" else None


def _doubt_about_reply(words: set[str], sources: Sources, about_a_failure: bool) -> Reason:
    foreign = _share(words, sources.foreign)
    echoes = foreign >= _ECHOED and _share(words, sources.typed) < 0.5
    if not echoes or (about_a_failure and not _ADDRESSES_AN_AGENT.search(sources.foreign)):
        return because("assistant_words")
    if foreign >= _COPIED:
        raise Refused("only_pasted_or_tool_output")
    return because("pasted_words")


def _share(words: set[str], *texts: str) -> float:
    return len(words.intersection(terms(" ".join(texts)))) / len(words)


def _expiry(until: date | None, said: date) -> str:
    """The moment at which its last day ends."""
    if not until or not said <= until < date(3000, 1, 1):
        return ""
    return clock.iso(clock.seconds(str(until + timedelta(days=1))) - 1)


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
