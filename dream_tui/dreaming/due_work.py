"""Which sessions have what an automatic dream waits for. This only times a dream; it never filters what one reads."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

from dream_tui.sessions.catalog.queries import Catalog, Session, Turn

_TOOL_CALLS = 2
_CORRECTION_OR_PREFERENCE = re.compile(
    r"(?im)^\W*(?:no|nope|stop|wait|undo|revert)\b"
    r"|\b(?:always|never|don['’]?t|do not|must(?:n['’]t)?|shouldn['’]?t|should not|avoid|prefers?|rather|instead"
    r"|wrong|incorrect|actually|not what|no longer|remember|from now on|going forward|in (?:the )?future|next time"
    r"|every time|whenever|by default|make sure|stop \w+ing|i (?:said|told you|like|hate|dislike)|i want you to"
    r"|we (?:use|only|decided|keep)|conventions?|the rule)\b|, not \w"
    r"|不要|不对|不是|不用|不能|不许|不准|错了|别再|别用|以后|今后|一律|总是|永远|必须|务必|禁止|记住|记得|每次"
    r"|改用|改成|统一|喜欢|偏好|默认|应该"
)


def new_sessions(catalog: Catalog, due: Iterable[Session], read: set[str], since: float) -> list[str]:
    return [session.id for session in due if session.started >= since or _unread(catalog, session, read, since)]


def finished_tasks(catalog: Catalog, due: Iterable[Session], read: set[str], since: float) -> list[str]:
    return [
        session.id
        for session in due
        if any(_is_task(catalog, session, turn) for turn in _unread(catalog, session, read, since))
    ]


def _unread(catalog: Catalog, session: Session, read: set[str], since: float) -> list[Turn]:
    return [turn for turn in catalog.turns(session, typed=True) if turn.time >= since and turn.id not in read]


def _is_task(catalog: Catalog, session: Session, turn: Turn) -> bool:
    if _CORRECTION_OR_PREFERENCE.search(turn.text):
        return True
    reply = takewhile(lambda each: each.kind != "human", catalog.turns(session, turn.key))
    calls = (each for each in reply if each.kind == "call")
    return len(list(islice(calls, _TOOL_CALLS))) == _TOOL_CALLS
