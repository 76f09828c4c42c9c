"""Whether a person's quotes, with the replies that they answer, bear a statement out. Doubt here never drops it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dream_tui.dreaming.write.negation import abbreviated, negates, opposed, stems
from dream_tui.memory.change import Reason, because
from dream_tui.memory.terms import terms
from dream_tui.sessions.digest import ADOPTS

_BORNE_OUT = 0.65
_OWN_WORDS = 0.25
_END_OF_REPLY = 400
_EXACT = re.compile(
    r"`(?P<code>[^`]+)`|(?<![\w./-])(?:--?[a-z][\w-]+|[\w~.]*\w(?:[_.]|::|/(?=\S*[./]))\w[\w./:-]*\w|\w*\d[\w.]*(?<!\.)"
    r"|[a-z]+[A-Z]\w*)",
    re.A,
)
_NAME = re.compile(r"(?<=[a-z,] )[A-Z]+[a-z]{2,}[a-zA-Z]*\b")
_EVERYDAY_NAMES = re.compile(r"(?i)\b(?:git(?:hub|lab)?|markdown|claude|macos)\b")
_NOT_NAMES = re.compile(rf"{_EVERYDAY_NAMES.pattern}|e\.g|i\.e|z\.b|\d\W?|\d{{4}}-\d\d-\d\d")
_CAPITALISES_NOUNS = re.compile(r"(?i)\b(?:der|das|den|dem|und|nicht|immer|nie|ein\w{0,2}|für|mit|werden|vor|keine?)\b")
_ASSENT = re.compile(r"(?i)\W*(?:(?:yes|yeah|yep|sure|agreed|exactly|correct|please do|sí|ja|oui)\b|[是对對好])")
_ENDS_A_RULE = re.compile(
    r"(?i)\b(?:any ?more|no longer|drop\w*|remov\w+|delet\w+|forget|scrap\w*|gone|over|obsolete|outdated|lifted|ended"
    r"|retired?|wrong|fixed|olvida\w*|vergiss)\b|取消|作废|作廢|忘"
)
_FRAMING = frozenset(
    stems(
        """ensure make sure prefer want expect user person developer agent project repository repo every each whenever
        rather avoid need require keep ask first once except without work change new any via like both same always
        jede jedem jeden jeder jedes der die das den dem des ein eine einen immer el la los las un una cada siempre
        le les chaque toujours"""
    )
)
"""Words that a statement needs in order to stand alone, and that claim nothing."""


class Quoted(NamedTuple):
    sentences: str
    """The quote, widened to whole sentences."""
    reply: str = ""
    """What the agent had said just before."""

    @property
    def takes_up_the_reply(self) -> bool:
        agrees = _ASSENT.match(self.sentences) and re.search("[?？]", self.reply[-_END_OF_REPLY:])
        return bool(self.reply and (agrees or ADOPTS.search(self.sentences)))


@dataclass(frozen=True)
class Grounds:
    """What a finding rests on."""

    quotes: tuple[Quoted, ...] = ()
    """Those of the person, the main one first."""
    surroundings: str = ""
    """All text near the quotes, whoever wrote it."""

    def doubt_about(self, text: str, revised: str = "") -> Reason | None:
        """Where `text` is a new wording of `revised`, only what is new has to be in the quotes."""
        if missing := unfounded(text, f"{self.surroundings} {revised}") or self._swapped(text, revised):
            return because("unfounded", words=", ".join(dict.fromkeys(missing)))
        if self.oppose(text) or (revised and opposed(text, revised, apart_from=self._said)):
            return because("opposite")
        return None if self._bear_out(text, revised) else because("few_own_words")

    def oppose(self, text: str) -> bool:
        against = [_opposes(quote, text) for quote in self.quotes]
        return bool(against) and (against[0] or sum(against) * 2 > len(against))

    def concern(self, text: str) -> bool:
        replies = " ".join(quote.reply for quote in self.quotes)
        return not _claims(text).isdisjoint(stems(f"{self._said} {replies}"))

    def take_back(self, text: str) -> bool:
        return self.concern(text) and (opposed(self._said, text) or self._has_a_word_of_ending(text))

    @property
    def _said(self) -> str:
        return "\n".join(quote.sentences for quote in self.quotes)

    def _has_a_word_of_ending(self, text: str) -> bool:
        return bool(_ENDS_A_RULE.search(self._said)) or (negates(self._said) and not negates(text))

    def _bear_out(self, text: str, revised: str) -> bool:
        claims = _claims(text) - set(stems(revised))
        own = claims.intersection(stems(self._said))
        is_tied = len(own) >= _OWN_WORDS * len(claims)
        replies = " ".join(quote.reply for quote in self.quotes if is_tied or quote.takes_up_the_reply)
        return bool(self.quotes) and len(own | claims.intersection(stems(replies))) >= _BORNE_OUT * len(claims)

    def _swapped(self, text: str, revised: str) -> list[str]:
        """Words that stand where the quote has another, as in "use yarn for" after "use pnpm for"."""
        known = _FRAMING.union(stems(f"{self.surroundings} {revised}"))
        kept = _FRAMING.union(stems(text))
        places = {place for place, word in _in_place(self._said) if not kept.issuperset(stems(word))}
        return [word for place, word in _in_place(text) if place in places and not known.issuperset(stems(word))]


def unfounded(text: str, source: str) -> list[str]:
    """The names, numbers and commands in `text` that `source` does not have."""
    known = source.casefold()
    exact = [word for found in _EXACT.finditer(text) for word in (found["code"] or found[0]).split()]
    names = [] if _CAPITALISES_NOUNS.search(text) else _NAME.findall(text)
    words = (word.strip(".,:;()'\"") for word in exact + names if not re.fullmatch(r"<.*>\W*", word))
    return [word for word in words if not _NOT_NAMES.fullmatch(word) and not _is_in(word, known)]


def _is_in(word: str, known: str) -> bool:
    parts = re.findall(r"[^\W_]+", word.casefold())
    return all(part in known or (part.isalpha() and all(stem in known for stem in terms(part))) for part in parts)


def _claims(text: str) -> set[str]:
    return set(stems(_EVERYDAY_NAMES.sub(" ", text))) - _FRAMING or set(stems(text))


def _opposes(quote: Quoted, text: str) -> bool:
    if opposed(quote.sentences, text):
        return True
    question = re.split(r"[.!。！]\s|\n", quote.reply.strip())[-1] if _ASSENT.match(quote.sentences) else ""
    return opposed(question, text, apart_from=quote.sentences)


def _in_place(text: str) -> Iterator[tuple[tuple[str, str], str]]:
    """Each word with its two neighbours."""
    words = [*re.findall(r"[^\W_]+", abbreviated(text).casefold()), ""]
    return (((before, after), word) for before, word, after in zip(words, words[1:], words[2:], strict=False))
