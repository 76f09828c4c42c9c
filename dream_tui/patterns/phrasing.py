"""How typed sentences read as an entry: as instructions that say when they apply."""

import re
from collections.abc import Sequence
from enum import Enum

from dream_tui.patterns.keywords import CHECKS, HANDOVER, keywords, share_in
from dream_tui.patterns.wording import (
    CHINESE,
    PARTICULAR,
    PURPOSE,
    Mood,
    bare,
    is_rule,
    mood,
    shared_words,
    starts_with_verb,
)

_MENTION = re.compile(r"(?<!\S)@(?![a-z][a-z-]*/[a-z][a-z-]*(?![\w/-]|\.\w))")  # but not that of a scoped package
_NEED = re.compile(r"(?i)^(?:do (?:we|you|i) (?:need|have) to|should (?:we|you|i)|did you) ")
_WISH = re.compile(r"(?i)^(?:(?:we|you) (?:should|must)( not|n['’]?t)?|i prefer (?:that )?you) (?!be |have )")
_DEMONSTRATIVE = re.compile(r"(?i)\b(?:these|those|this)(?= \w)")
_QUALIFIED = re.compile(r"(?i)\b(?:if|where|as) (?:necessary|needed|applicable|relevant|possible)\b")
_PLAIN_REQUEST = 8
"""In more words than these, a request says how or for what, and needs no frame."""


class Frame(Enum):
    """Words around the person's own, in English, Simplified Chinese and Traditional Chinese."""

    UNASKED = ("Where relevant, {} without being asked.", "需要时主动{}。", "需要時主動{}。")
    OFFER = ("Where relevant, offer to {}.", "需要时主动提议：{}。", "需要時主動提議：{}。")
    FINISH = ("Before you finish a change, {}.", "完成改动前，{}。", "完成改動前，{}。")
    CHECK = ("Before you finish, check whether you need to {}.", "完成前确认是否需要{}。", "完成前確認是否需要{}。")
    ANSWER = ("Answer without being asked: {}", "不等我问就回答：{}", "不等我問就回答：{}")
    WRAP_UP = ("To wrap up a change: {}", "改动收尾时：{}", "改動收尾時：{}")
    ON_REQUEST = ("When asked to {}: {}", "收到“{}”的要求时：{}", "收到「{}」的要求時：{}")
    ON_QUESTION = ("When asked “{}”: {}", "被问到“{}”时：{}", "被問到「{}」時：{}")
    STEPS = ("As part of a task: {}", "处理任务时：{}", "處理任務時：{}")

    def around(self, *parts: str) -> str:
        english, simplified, traditional = self.value
        characters = "".join(CHINESE.findall("".join(parts)))
        if not characters:
            return english.format(*parts)
        is_simplified = "?" not in characters.encode("gb2312", "replace").decode("gb2312")
        return (simplified if is_simplified else traditional).format(*parts)


_FRAME_PIECES = {piece.strip(" .。:：") for frame in Frame for words in frame.value for piece in words.split("{}")}
_FRAMES = re.compile("|".join(map(re.escape, sorted(filter(None, _FRAME_PIECES), key=len, reverse=True))))


def unframed(text: str) -> str:
    """An entry without the words that were put around the person's own."""
    return _FRAMES.sub("", text).strip(" :：")


def demand(text: str, is_the_task: bool) -> str:
    """Alone, a plain request would read as an order to do it in every session."""
    sentence = as_sentence(text)
    if mood(text) is Mood.QUESTION:
        if _NEED.match(sentence):
            return Frame.CHECK.around(_NEED.sub("", sentence).rstrip("?？"))
        return Frame.ANSWER.around(sentence)
    if mood(text) is not Mood.REQUEST or is_rule(text):
        return sentence
    # That the person often asks for a push or a release is no leave to make one unasked.
    if is_the_task or _hands_over(text):
        return Frame.OFFER.around(_as_clause(sentence))
    if _QUALIFIED.search(text) or len(sentence.split()) > _PLAIN_REQUEST:
        return sentence
    return (Frame.FINISH if _checks(text) else Frame.UNASKED).around(_as_clause(sentence))


def routine(steps: Sequence[str], starts_with_its_goal: bool) -> str:
    """The first step names the occasion, unless it is only what comes first when work is handed in."""
    first, *rest = steps
    if purpose := PURPOSE.fullmatch(bare(first)):
        return f"To {purpose[1]}: {_numbered([purpose[2], *rest])}"
    is_short = len(bare(first).split()) <= _PLAIN_REQUEST // 2
    if is_short and (_checks(first) or not HANDOVER.isdisjoint(keywords(first)) or all(map(_hands_over, rest))):
        return Frame.WRAP_UP.around(_numbered(steps))
    if not starts_with_its_goal or first.endswith(":") or is_rule(first) or mood(first) is Mood.UNKNOWN:
        return Frame.STEPS.around(_numbered(steps))
    goal = as_sentence(_DEMONSTRATIVE.sub("the", first))
    if mood(first) is Mood.QUESTION:
        return Frame.ON_QUESTION.around(goal, _numbered(rest))
    return Frame.ON_REQUEST.around(_as_clause(goal), _numbered(rest))


def _numbered(steps: Sequence[str]) -> str:
    if len(steps) == 1:
        return as_sentence(steps[0])
    return " ".join(f"({number}) {as_sentence(step)}" for number, step in enumerate(steps, 1))


def _hands_over(text: str) -> bool:
    """Its verb, or the command that it runs, reaches beyond the working copy or cannot be taken back."""
    verb, _, rest = bare(text).lower().partition(" ")
    deed = rest if verb in ("run", "create", "open", "make") else verb
    return not HANDOVER.isdisjoint(keywords(deed))


def _checks(text: str) -> bool:
    return not CHECKS.isdisjoint(keywords(text))


def _as_clause(sentence: str) -> str:
    first_word = sentence.partition(" ")[0].lower()
    is_plain_word = first_word.endswith("ly") or starts_with_verb(sentence)
    return (first_word + sentence[len(first_word) :] if is_plain_word else sentence).rstrip(".。")


def as_sentence(text: str) -> str:
    """Without lead-ins, shouting and the marks of file mentions, and with a capital and a full stop."""
    body = re.sub(r" (?=[,?](?: |$))", "", _MENTION.sub("", bare(text)))
    if body.isupper() and " " in body and not CHINESE.search(body):
        body = body.lower()
    body = _WISH.sub(lambda wish: "do not " if wish[1] else "", body)
    first_word = body.partition(" ")[0].rstrip(",")
    if re.fullmatch(r"[^\W\d_]+(?:['-][a-z]+)?", first_word) and first_word.islower():
        body = body[0].upper() + body[1:]
    if body.endswith(("…", "?", "？")):
        return body
    if mood(text) is Mood.QUESTION:
        return f"{body}?"
    return f"{body}。" if CHINESE.match(body[-1:]) else f"{body}."


def without_particulars(text: str, others: Sequence[str]) -> str:
    """Blank out the numbers, paths and quotations that fewer than half of the `others` have."""

    def is_usual(value: str) -> bool:
        return sum(value in other for other in others) >= max(2, len(others) / 2)

    def blank(found: re.Match[str]) -> str:
        value = found[0].strip('`"@')
        if is_usual(value) and not value.startswith(("/home/", "/Users/")):
            return found[0]
        if found[0][0] in '`"' and share_in(keywords(value), shared_words(others, 0.5)) > 0.7:
            return found[0]
        if re.fullmatch("[a-z]+(?:/[a-z]+)+", found[0]):  # "and/or" is no path
            return found[0]
        last_part = value.rpartition("/")[2]
        if "/" in value and is_usual(last_part):
            return f"…/{last_part}"
        return "N" if value.isdigit() else "…"

    return PARTICULAR.sub(blank, text)
