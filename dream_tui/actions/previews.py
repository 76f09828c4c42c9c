"""A session at a glance, and the filters that would narrow a list of them."""

from collections import Counter
from typing import Literal, NamedTuple

from dream_tui import settings
from dream_tui.actions.sessions import Session, SessionBrowser, Turn
from dream_tui.sessions import abridging
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.work import within


class Step(NamedTuple):
    kind: Literal["prompt", "command", "plan", "reply", "call", "failure"]
    """A command is a slash command."""
    text: str
    """All of it. For a failure, its call."""
    error: str = ""


class Choices(NamedTuple):
    """Each value with the number of sessions that have it."""

    agents: Counter[str]
    branches: Counter[str]
    files: Counter[str]


def steps(browser: SessionBrowser, session: Session, limit: int) -> list[Step]:
    """The digest of the first `limit` turns, and what a person misses in it: plans, commands and the last reply."""
    by_key = {each.turn.key: _step(each.turn, each.text) for each in browser.digest(session, limit)}
    turns = [turn for turn in browser.turns(session, limit=limit) if not turn.rewound]
    own = [turn for turn in turns if not turn.duplicate] or turns
    handed = [turn for turn in own if turn.kind == "context" and turn.text]
    replies = [turn for turn in own if turn.kind == "assistant"]
    by_key |= {turn.key: _step(turn, turn.text) for turn in handed + replies[-1:]}
    return [by_key[key] for key in sorted(by_key)]


def _step(turn: Turn, text: str) -> Step:
    match turn.kind:
        case "human":
            return Step("prompt", text)
        case "context":
            return Step("plan" if turn.scripted else "command", text)
        case "call":
            return Step("call", abridging.bare_call(text))
        case "result":
            return Step("failure", abridging.bare_call(turn.text), abridging.error_lines(text)[0])
        case _:
            return Step("reply", text)


def choices(sessions: list[Session]) -> Choices:
    found = Choices(Counter(), Counter(), Counter())
    with Catalog(settings.load()) as catalog:
        for session in sessions:
            found.agents[session.agent] += 1
            found.branches.update(catalog.branches(session))
            found.files.update(within(session.cwd, path) for path in catalog.changed_files(session))
    return found
