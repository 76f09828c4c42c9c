"""Whether a typed sentence asks or tells, and how it reads as an entry."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from enum import Enum
from functools import lru_cache

from dream_tui.patterns.keywords import PROCESS, VERBS, keywords, share_in, telling
from dream_tui.text import CJK, one_line

_LEAD_IN = re.compile(
    r"""(?ix)^(?:
        (?:ok(?:ay)?|yes|yeah|yep|great|good|nice|perfect|cool|thanks|alright|hey|so|now|also|and|but|then|next|first|
            finally|afterwards|after\ that|actually|honestly|just|please|pls|kindly|maybe|again|btw|if\ so|
            let'?s|let\ us|go\ ahead(?:\ and)?|feel\ free\ to|try\ to|i\ (?:think|said)|
            (?:can|could|would|will)\ you|(?:can|could)\ we|i(?:\ want|\ need|'d\ like|\ would\ like)\ you\ to|
            keep\ in\ mind(?:\ that)?|we\ (?:also\ )?(?:need|want)\ to|
            you\ (?:can|need\ to|have\ to)|(?:remember|do\ not\ forget|don'?t\ forget)\ to)(?:[\s,.!:]+|$)
        |no[,.!]\s*|(?:[a-z]|important|note):\s+|(?:好的?|然[後后]|另外|[請请]|麻[煩烦]|[幫帮]我)[，,\s]*
    )+"""
)
_TAIL = re.compile(
    r"(?i)(?:[\s,]+(?:please|pls|thanks|as well|too|for me|now|again|\(recommended\))|[\s,，、;；:：.。!！\\])+$"
)
_POLITE = re.compile(r"(?i)\b(?:can|could|would|will) you\b|\b(?:can|could) we\b|[幫帮]我")
_ASKS = re.compile(r"(?i)^(?:what|which|why|how|where|who|is|are|does|did|should|(?:do|have) (?:we|you|i))\b")
_ASKS_ABOUT_EVENTS = re.compile(r"(?i)^(?:why|where|who|how)\b|\b(?:status|still|are you|going on)\b|[為为]什[麼么]")
_NEED = re.compile(r"(?i)^(?:do (?:we|you|i) (?:need|have) to|should (?:we|you|i)) ")
_CONDITION = re.compile(r"(?i)^(?:before|after|when|whenever|once|if|unless|for (?:each|every))\b")
_FORBIDS = re.compile(
    r"(?i)\b(?:(?<!\bi )(?:do not|don['’]?t)|never|(?:should|must)(?: not|n['’]?t))\b|不要|不用|不准|禁止"
)
_RULE = re.compile(
    r"(?i)\b(?:always|only|must|should|make sure|ensure|each|every|before|after|when|whenever|once|unless|until|without"
    r"|^if|prefer|avoid|^follow|^keep|^use)\b|一律|必[須须]|每次|[記记]得|之前|之[後后]|[應应][該该]"
)
_RESTRICTS = re.compile(r"(?i)\b(?:only (?:if|when)|unless)\b")
_MODAL = re.compile(r"(?i)\b(?:should|must|always|never|needs? to|ha(?:ve|s) to|prefer)\b")
_ENGLISH = re.compile(r"(?i)\b(?:i|we|you|it|the|this|that|there|is|are|was|has|have|not|of|for|with|and|to)\b")
_STATES = re.compile(r"(?i)\b(?:i|we|you|is|are|has|have|does|will|can)\b")
_LOOKS_INTO = re.compile(r"(?i)(?:analy[sz]e|investigate|debug|explain|address|look|continue)\b")
_POINTS = re.compile(
    r"(?i)\b(?:it|them|these|those|here|there|above|below|following)\b(?! is\b)|\b(?:this|that)\b"
    r"|[這这那][個个些]|以[上下]|它"
)
_PARTICULAR = re.compile(
    r"`[^`]+`|\"[^\"]+\"|https?://[^\s,)]*[^\s,.)]|(?<![\w/])@?[~.]?/?(?:[\w.-]+/)+[\w.-]*\w|#\d+|\b[0-9a-f-]{7,}\b(?<=\d)"
    r"|\bv?\d+(?:\.\d+)*\b",
    re.ASCII,
)
_MENTION = re.compile(r"(?<!\S)@(?![a-z][a-z-]*/[a-z][a-z-]*(?![\w/-]|\.\w))")  # but not that of a scoped package
_CHINESE = re.compile(f"[{CJK}]")


class Mood(Enum):
    REQUEST = "request"
    QUESTION = "question"
    REMARK = "remark"
    UNKNOWN = "unknown"
    """Another language, or only a few nouns."""


class Frame(Enum):
    STEPS = ("Usual steps:", "慣用流程：")
    PART = ("Often wanted as part of a task:", "常見要求：")
    TASK = ("A recurring task:", "常見任務：")
    ANSWER = ("Answer this before you are asked:", "主動回答：")
    CHECK = ("Check, without being asked, whether you need to", "主動確認是否需要：")


_FRAMES = re.compile("|".join(words for frame in Frame for words in frame.value))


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
    return bool(words) and (
        words[0].rstrip(",") in VERBS or words[0] in ("always", "never", "don't") or words == ["do", "not"]
    )


def is_condition(text: str) -> bool:
    return bool(_CONDITION.match(bare(text)))


@lru_cache(maxsize=4096)
def mood(text: str) -> Mood:
    body = bare(text)
    if body.endswith(("?", "？", "嗎", "吗")) or _ASKS.match(body):
        return Mood.QUESTION
    if starts_with_verb(body) or forbids(body) or _MODAL.search(body):
        return Mood.REQUEST
    if is_condition(body) and not VERBS.isdisjoint(body.lower().split()):
        return Mood.REQUEST
    return Mood.REMARK if _ENGLISH.search(body) and not _CHINESE.search(body) else Mood.UNKNOWN


def forbids(text: str) -> bool:
    return bool(_FORBIDS.search(bare(text))) and not text.endswith(("?", "？"))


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
    if not _says_enough(body) or not _is_whole(body):
        return False
    pointer = _POINTS.search(body)
    # Late in a sentence, "it" mostly points at something that the sentence has named.
    return pointer is None or len(keywords(body[: pointer.start()])) >= 3 or is_condition(body)


def _says_enough(body: str) -> bool:
    words = keywords(body)
    if holds_back(body):
        return len(words) > 1 or bool(telling(words))
    if not telling(words):
        return False
    is_about_process = not PROCESS.isdisjoint(words)
    if mood(body) is Mood.UNKNOWN:
        # Talk in other languages has no list, but it is short.
        return len(words) >= (3 if is_about_process else 5)
    if "…" in body:
        return len(words) >= 3
    return len(words) >= 2 and (is_about_process or len(body.split()) >= 3)


def _is_whole(body: str) -> bool:
    """False for a heading, a name, a choice from a menu, and a question about what just happened."""
    words = body.split()
    if len(words) > 1 and not body.isupper() and all(word.lstrip("(")[:1].isupper() for word in words):
        return False
    if mood(body) is Mood.REMARK:
        return bool(_STATES.search(body))
    if mood(body) is Mood.QUESTION:
        is_a_scrap = _ENGLISH.search(body) and not _ASKS.match(body) and not is_condition(body)
        return not is_a_scrap and not _ASKS_ABOUT_EVENTS.search(body)
    return len(words) > 3 or words[-1] not in ("instead", "first")


def shared_words(texts: Sequence[str], share: float) -> Counter[str]:
    """The keywords that at least two, and `share`, of the texts have, each with the number of those texts."""
    counts = Counter(word for text in texts for word in keywords(text))
    needed = max(2, share * len(texts))
    return Counter({word: count for word, count in counts.items() if count >= needed})


def typicality(text: str, shared: Counter[str]) -> float:
    """High when a text has all of the shared words and little else, from 0 to 1."""
    return share_in(shared, keywords(text)) * math.sqrt(share_in(keywords(text), shared))


def has_particulars(text: str) -> bool:
    return bool(_PARTICULAR.search(text))


def without_particulars(text: str, others: Sequence[str]) -> str:
    """Blank out the numbers, paths and quotations that fewer than half of the `others` have."""

    def is_usual(value: str) -> bool:
        return sum(value in other for other in others) >= max(2, len(others) / 2)

    def blank(found: re.Match[str]) -> str:
        value = found[0].strip('`"@')
        if is_usual(value):
            return found[0]
        if found[0][0] in '`"' and share_in(keywords(value), shared_words(others, 0.5)) > 0.7:
            return found[0]
        if re.fullmatch("[a-z]+(?:/[a-z]+)+", found[0]):  # "and/or" is no path
            return found[0]
        last_part = value.rpartition("/")[2]
        if "/" in value and is_usual(last_part):
            return f"…/{last_part}"
        return "N" if value.isdigit() else "…"

    return _PARTICULAR.sub(blank, text)


def as_sentence(text: str) -> str:
    """Without lead-ins, shouting and the marks of file mentions, and with a capital and a full stop."""
    body = re.sub(r" (?=[,?](?: |$))", "", _MENTION.sub("", bare(text)))
    if body.isupper() and " " in body and not _CHINESE.search(body):
        body = body.lower()
    first_word = body.partition(" ")[0].rstrip(",")
    if first_word.replace("'", "").isalpha() and first_word.islower():
        body = body[0].upper() + body[1:]
    if body.endswith(("…", "?", "？")):
        return body
    if mood(text) is Mood.QUESTION:
        return f"{body}?"
    return f"{body}。" if _CHINESE.match(body[-1:]) else f"{body}."


def instruction(text: str) -> str:
    """As a sentence, with a question turned into something that an agent can act on."""
    sentence = as_sentence(text)
    if mood(text) is not Mood.QUESTION:
        return sentence
    if _NEED.match(sentence):
        return framed(Frame.CHECK, f"{_NEED.sub('', sentence).rstrip('?？')}.")
    return framed(Frame.ANSWER, sentence)


def framed(frame: Frame, text: str) -> str:
    """Say that `text` is often asked for, where alone it would read as an order to do it in every session."""
    english, chinese = frame.value
    return f"{chinese}{text}" if _CHINESE.search(text) else f"{english} {text}"


def unframed(text: str) -> str:
    """An entry without the words that were put around the person's own."""
    return _FRAMES.sub("", text)
