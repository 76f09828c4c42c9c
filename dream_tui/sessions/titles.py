"""A title for a session that its agent has not named: the plan's heading, or the first prompt with substance."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from dream_tui.text import compiled, headline

LONGEST = 400
"""More than a wide terminal shows. A title is cut to size where it is shown."""
_ATTACHMENT = r"(?i)\[image(?: #\d+)?\]"
_PLAN = r"(?i)\s*(?:implement the following plan:\s*)?#{1,3} "
_TALK = (
    r"(?i)[a-z]|again|agreed?|ahead|all|and|approved?|are|can|changes|claude|codex|commit|context|continue|do|done"
    r"|following|go|good|great|hello|hey|hi|implement(?:ation)?|is|it|lgtm|looks|morning|next|no|now|ok|okay|on|plan"
    r"|please|proceed|push|resume|retry|summary|sure|thanks?|that|the|there|this|try|yes|you"
)
_WORDS_OF_SUBSTANCE = 2
_BYTES_OF_SUBSTANCE = 15
"""For scripts without spaces, in which this is five characters."""


class _Candidate(NamedTuple):
    text: str
    has_substance: bool


def opener(prompts: Iterable[tuple[str, str]]) -> str:
    """`prompts` are the kind and the text of each typed turn, slash command and plan. Few of them are read."""
    first = ""
    for candidate in _candidates(prompts):
        if candidate.has_substance:
            return headline(candidate.text, LONGEST)
        first = first or candidate.text
    return headline(first, LONGEST)


def _candidates(prompts: Iterable[tuple[str, str]]) -> Iterator[_Candidate]:
    """A slash command goes before the words that follow it, and says little without them."""
    command = ""
    for kind, text in prompts:
        if kind == "context" and text.startswith("/"):
            command = text
            yield _Candidate(command, has_substance=" " in command)
        elif kind == "context" or compiled(_PLAN).match(text):
            yield from (_Candidate(line.lstrip("# "), _has_substance(line)) for line in text.splitlines())
        else:
            words = compiled(_ATTACHMENT).sub("", text).strip() or text
            yield _Candidate(f"{command} {words}", _has_substance(words))
            command = ""


def _has_substance(text: str) -> bool:
    names = (found[0] for found in compiled(r"\w+").finditer(text, 0, LONGEST))
    telling = (word for name in names if not compiled(_TALK).fullmatch(name) for word in name.split("_") if word)
    words = list(islice(telling, _WORDS_OF_SUBSTANCE))
    return len(words) == _WORDS_OF_SUBSTANCE or len("".join(words).encode()) >= _BYTES_OF_SUBSTANCE
