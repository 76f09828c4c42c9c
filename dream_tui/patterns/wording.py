"""Whether a typed sentence asks or tells, and whether it can be understood alone."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache

from dream_tui.patterns.keywords import PROCESS, VERBS, Weights, keywords, share_in, telling
from dream_tui.text import CJK, one_line

_LEAD_IN = re.compile(
    r"""(?ix)^(?:
        (?:ok(?:ay)?|yes|yeah|yep|great|good|nice|perfect|cool|thanks|alright|hey|so|now|also|and|but|then|next|first|
            finally|afterwards|after\ th(?:at|is)|actually|honestly|just|please|pls|kindly|maybe|again|btw|if\ so|
            let'?s|let\ us|go\ ahead(?:\ and)?|feel\ free\ to|try\ to|i\ (?:think|said)|
            (?:can|could|would|will)\ you|(?:can|could)\ we|i(?:\ want|\ need|'d\ like|\ would\ like)\ you\ to|
            keep\ in\ mind(?:\ that)?|we\ (?:also\ )?(?:need|want)\ to|
            you\ (?:can|need\ to|have\ to)|(?:remember|do\ not\ forget|don'?t\ forget)\ to)(?:[\s,.!:]+|$)
        |no[,.!]\s*|(?:[a-z]|important|note):\s+|(?:好的?|然[後后]|另外|[請请]|麻[煩烦]|[幫帮]我)[，,\s]*
    )+"""
)
_TAIL = re.compile(
    r"(?i)(?:[\s,]+(?:please|pls|thanks|as well|too|for me|now|then|again|\(recommended\))|[\s,，、;；:：.。!！\\])+$"
)
_POLITE = re.compile(r"(?i)\b(?:can|could|would|will) you\b|\b(?:can|could) we\b|[幫帮]我")
_ASKS = re.compile(r"(?i)^(?:what|which|why|how|where|who|is|are|does|did|should|(?:do|have) (?:we|you|i))\b")
_ASKS_ABOUT_EVENTS = re.compile(
    r"(?i)^(?:why|where|who|how)\b|\b(?:status|still|are (?:you|we)|going on)\b|[為为]什[麼么]"
)
_CONDITION = re.compile(r"(?i)^(?:before|after|when|whenever|once|if|unless|for (?:each|every))\b")
PURPOSE = re.compile(r"(?i)to (\w[^:,]{0,60}): +(.+)")
"""As in "To release: bump the version"."""
_FORBIDS = re.compile(
    r"(?i)\b(?:(?<!\bi )(?:do not|don['’]?t)|never|(?:should|must)(?: not|n['’]?t)|^stop \w+ing)\b|不要|不用|不准|禁止"
)
_RULE = re.compile(
    r"(?i)\b(?:always|(?<!-)only|must|should|make sure|ensure|each|every|before|after|when|whenever|once"
    r"|unless|until|without|^if|prefer|avoid|^follow|^keep|^use|^be"
    r"|^(?:answer|reply|respond|write) in)\b|一律|必[須须]|每次|[記记]得|之前|之[後后]|[應应][該该]"
)
_RESTRICTS = re.compile(r"(?i)\b(?:only (?:if|when)|unless)\b")
_NO_NOUN = re.compile(r"(?i)no (?:more )?([\w-]+)")
_CHOICE = re.compile(r"(?i)(.*\b(?:use|prefer)\b.+?),? (?:not|never|instead of|rather than) (.+)")
_REVERSE_CHOICE = re.compile(r"(?i)(.+?)[,;] (?:but |just )?((?:use|prefer) .+)")
_MANNER = re.compile(r"(?i)(?:use|be|keep it) (?:more |less )?[\w.+-]+")
_MODAL = re.compile(r"(?i)\b(?:should|must|always|never|needs? to|ha(?:ve|s) to|prefer)\b")
_ENGLISH = re.compile(r"(?i)\b(?:i|we|you|it|the|this|that|there|is|are|was|has|have|not|of|for|from|with|and|to)\b")
_STATES = re.compile(r"(?i)\b(?:i|we|you|is|are|has|have|does|will|can)\b")
_TELLS_OF_THE_MOMENT = re.compile(r"(?i)(?:i|we)(?:['’](?:m|re|ve)| am| are| have| just) (?:\w+(?:ing|ed)|about)\b")
_ANYTHING = re.compile(r"(?i)\w+ (?:everything|all|the rest)")
# In "copy the template", only a verb can stand before "the", unless it is one of these.
_VERB_AND_OBJECT = re.compile(
    r"(?!(?:after|before|once|unless|until|since|although|though|without|within|under|over|inside|outside|between"
    r"|during|through|all|both|only|half|today|yesterday|however|otherwise|anyway|sorry|\w+(?:ed|ing|[^s]s)) )"
    r"[a-z-]{3,} (?:the|an|all|every|each|any|your|our)"
)
_LOOKS_INTO = re.compile(r"(?i)(?:analy[sz]e|investigate|debug|explain|address|look|continue)\b")
_POINTS = re.compile(
    r"(?i)\b(?:its?|them|these|those|here|there|above|below|following)\b(?! is\b)|\b(?:this|that)\b"
    r"|\byour (?:recommend|suggest|propos)|\b(?:recommended|previous|best option)\b"
    r"|[這这那][個个些]|以[上下]|它"
)
PARTICULAR = re.compile(
    r"`[^`]+`|\"[^\"]+\"|https?://[^\s,)]*[^\s,.)]|(?<![\w/])@?[~.]?/?(?:[\w.-]+/)+[\w.-]*\w|#\d+|\b[0-9a-f-]{7,}\b(?<=\d)"
    r"|\bv?\d+(?:\.\d+)*\b",
    re.ASCII,
)
CHINESE = re.compile(f"[{CJK}]")


class Mood(Enum):
    REQUEST = "request"
    QUESTION = "question"
    REMARK = "remark"
    UNKNOWN = "unknown"
    """Another language, or only a few nouns."""


@lru_cache(maxsize=4096)
def bare(text: str) -> str:
    """Without lead-ins such as "ok, can you", and without closing politeness or full stop."""
    line = one_line(text).replace("**", "")
    body = _LEAD_IN.sub("", line)
    if _POLITE.search(line[: len(line) - len(body)]):
        body = body.rstrip("?？嗎吗")
    return _TAIL.sub("", body)


def starts_with_verb(text: str) -> bool:
    words = bare(text).lower().split()[:2]
    if words and words[0].endswith("ly"):
        words = words[1:]
    if not words:
        return False
    if words[0].rstrip(",") in VERBS or words[0] in ("always", "never", "don't", "be") or words == ["do", "not"]:
        return True
    return bool(_VERB_AND_OBJECT.fullmatch(" ".join(words)) and keywords(words[0]))


def is_condition(text: str) -> bool:
    return bool(_CONDITION.match(bare(text)))


@lru_cache(maxsize=4096)
def mood(text: str) -> Mood:
    body = bare(text)
    if body.endswith(("?", "？", "嗎", "吗")) or _ASKS.match(body):
        return Mood.QUESTION
    purpose = PURPOSE.fullmatch(body)
    if starts_with_verb(purpose[2] if purpose else body) or forbids(body) or _MODAL.search(body):
        return Mood.REQUEST
    if is_condition(body) and not VERBS.isdisjoint(body.lower().split()):
        return Mood.REQUEST
    return Mood.REMARK if _ENGLISH.search(body) and not CHINESE.search(body) else Mood.UNKNOWN


def forbids(text: str) -> bool:
    body = bare(text)
    return bool(_FORBIDS.search(body) or _wants_none(body)) and not text.endswith(("?", "？"))


def _wants_none(body: str) -> bool:
    """True for "no emojis", and false for "no I meant" and "no use the other"."""
    found = _NO_NOUN.match(body)
    return bool(found and found[1].lower() not in VERBS and found[1].endswith("s") and telling(keywords(found[1])))


def signed_keywords(text: str) -> Weights:
    """What is unwanted has words of its own, so that "never push" does not count as "push"."""
    wanted, unwanted = _wanted_and_unwanted(text)
    return {**keywords(wanted), **{f"-{word}": weight for word, weight in keywords(unwanted).items()}}


def _wanted_and_unwanted(text: str) -> tuple[str, str]:
    if (choice := _CHOICE.fullmatch(text)) and not forbids(choice[1]):
        return choice[1], choice[2]
    if (choice := _REVERSE_CHOICE.fullmatch(text)) and forbids(choice[1]):
        return choice[2], choice[1]
    return ("", text) if holds_back(text) else (text, "")


def holds_back(text: str) -> bool:
    """Whether it asks for less of something, as "never push" and "push only if I say so" do."""
    return forbids(text) or bool(_RESTRICTS.search(text))


def is_rule(text: str) -> bool:
    """Whether it says when or how, and not only what."""
    return forbids(text) or bool(_RULE.search(bare(text)))


def is_inquiry(text: str) -> bool:
    """Whether it sets the agent to look into one matter, which the next session will not have."""
    return bool(_LOOKS_INTO.match(bare(text)))


def stands_alone(text: str) -> bool:
    """Whether it can be understood without the conversation."""
    body = bare(text)
    if _MANNER.fullmatch(body):
        return bool(telling(keywords(body.rpartition(" ")[2])))
    if not _says_enough(body) or not _is_whole(body):
        return False
    if body.lower().endswith((" this", " these")):
        return False
    pointer = _POINTS.search(body.replace(" here", "") if holds_back(body) else body)
    # Late in a sentence, "it" mostly points at something that the sentence has named.
    return pointer is None or len(keywords(body[: pointer.start()])) >= 3 or is_condition(body)


def points(text: str) -> bool:
    return bool(_POINTS.search(bare(text)))


def _says_enough(body: str) -> bool:
    words = keywords(body)
    if holds_back(body):
        return len(words) > 1 or bool(telling(words))
    if not telling(words) or _ANYTHING.fullmatch(body):
        return False
    is_about_process = not PROCESS.isdisjoint(words)
    if mood(body) is Mood.QUESTION and not is_about_process:
        return len(telling(words)) >= 2
    return len(words) >= _fewest_keywords(body, is_about_process)


def _fewest_keywords(body: str, is_about_process: bool) -> int:
    if mood(body) is Mood.UNKNOWN:
        # Talk in other languages has no list, but it is short.
        return 3 if is_about_process else 5
    if "…" in body or mood(body) is Mood.REMARK:
        return 3
    return 2 if is_about_process or len(body.split()) >= 3 else 3


def _is_whole(body: str) -> bool:
    """False for a label, and for a remark or a question about what just happened."""
    if _is_label(body):
        return False
    if mood(body) is Mood.REMARK:
        return bool(_STATES.search(body)) and not _TELLS_OF_THE_MOMENT.match(body)
    if mood(body) is Mood.QUESTION:
        is_a_scrap = _ENGLISH.search(body) and not _ASKS.match(body) and not is_condition(body)
        return not is_a_scrap and not _ASKS_ABOUT_EVENTS.search(body)
    return True


def _is_label(body: str) -> bool:
    """A heading, a name, or a choice from a menu."""
    words = body.split()
    is_title = len(words) > 1 and not body.isupper() and all(word.lstrip("(")[:1].isupper() for word in words)
    is_choice = len(words) <= 3 and ("+" in words or words[-1] in ("instead", "first"))
    is_few_nouns = len(words) <= 4 and body.isascii() and mood(body) is Mood.UNKNOWN
    return is_title or is_choice or is_few_nouns or body.startswith("[")


def shared_words(texts: Sequence[str], share: float) -> Counter[str]:
    """The keywords that at least two, and `share`, of the texts have, each with the number of those texts."""
    counts = Counter(word for text in texts for word in keywords(text))
    needed = max(2, share * len(texts))
    return Counter({word: count for word, count in counts.items() if count >= needed})


def typicality(text: str, shared: Counter[str]) -> float:
    """High when a text has all of the shared words and little else, from 0 to 1."""
    return share_in(shared, keywords(text)) * math.sqrt(share_in(keywords(text), shared))


def has_particulars(text: str) -> bool:
    return bool(PARTICULAR.search(text))
