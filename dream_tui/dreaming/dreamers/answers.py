"""A model's answer about a window, and the findings that it comes to."""

from contextlib import suppress
from dataclasses import replace
from datetime import date
from typing import TypeVar

import msgspec

from dream_tui.dreaming.dreamers.findings import Citation, Finding, Verdict
from dream_tui.dreaming.read.briefing import Briefing
from dream_tui.dreaming.read.windows import Window
from dream_tui.memory.change import Relation
from dream_tui.memory.entry import KINDS, About, Entry, Kind

T = TypeVar("T")
_KINDS: dict[str, Kind] = {kind: kind for kind in KINDS}
_RELATIONS: dict[str, Relation] = {
    "reinforce": "reinforce",
    "revise": "revise",
    "replace": "supersede",
    "retract": "supersede",
}
_ABOUT: dict[str | None, About] = {"person": "person", "project": "project"}


class Cited(msgspec.Struct):
    turn: int = 0
    quote: str = ""


class Found(Cited):
    """A model that is not held to the schema leaves things out."""

    statement: str = ""
    also: list[Cited] | None = None
    builds_on: list[str] | None = None
    action: str | None = None
    entry: str | None = None
    kind: str = "convention"
    topic: str | None = None
    condition: str | None = None
    exceptions: str | None = None
    until: str | None = None
    about: str | None = None


class Request(msgspec.Struct):
    kind: str
    target: str


class Answer(msgspec.Struct):
    findings: list[Found]
    dive: list[Request] | None = None
    dismiss: list[str] | None = None
    reflection: str | None = None


def label(written: str | None) -> str:
    return (written or "").strip(" []().:").upper()


def finding_of(found: Found, window: Window, briefing: Briefing) -> Finding | None:
    """None if it cites nothing that the model was shown."""
    citations = _citations(found, window)
    notes, patterns = labelled(found.builds_on, briefing.notes), labelled(found.builds_on, briefing.patterns)
    if not (citations or notes or patterns):
        return None
    first, *others = citations or [Citation(window[-1], "")]
    return replace(
        _as_worded(found, first, briefing.entries.get(label(found.entry))),
        also=tuple(others),
        notes=tuple(notes),
        sightings=tuple(evidence for each in patterns for evidence in each.evidence),
        background=" ".join(each.pattern.text for each in patterns),
    )


def labelled(written: list[str] | None, shown: dict[str, T]) -> list[T]:
    """What these labels name, of the things that were shown."""
    return [shown[name] for name in dict.fromkeys(map(label, written or ())) if name in shown]


def _citations(found: Found, window: Window) -> list[Citation]:
    cited = (found, *(found.also or ()))
    return [Citation(window[each.turn - 1], each.quote) for each in cited if 1 <= each.turn <= len(window)]


def _as_worded(found: Found, citation: Citation, target: Entry | None) -> Finding:
    action = (found.action or "").lower()
    return Finding(
        excerpt=citation.excerpt,
        quote=citation.quote,
        kind=_KINDS.get(found.kind.lower(), "convention"),
        topic=found.topic or "",
        statement=found.statement or (target.text if target else ""),
        condition=found.condition or "",
        exceptions=found.exceptions or "",
        about=_ABOUT.get(found.about, ""),
        until=_day(found.until),
        verdict=_verdict(action, target),
        tentative=action == "note",
    )


def _verdict(action: str, target: Entry | None) -> Verdict | None:
    """None where the answer does not say how the finding stands to the memory."""
    if action in ("add", "note"):
        return Verdict()
    if not target or action not in _RELATIONS:
        return None
    return Verdict(_RELATIONS[action], (target,), retracts=action == "retract")


def _day(written: str | None) -> date | None:
    with suppress(ValueError):
        return date.fromisoformat((written or "")[:10])
    return None
