"""What a model is asked: the prompts, which are files, and the schemas of its answers."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import get_args

from dream_tui.instructions import of_project, read
from dream_tui.masking import Mask
from dream_tui.memory.change import Relation
from dream_tui.memory.entry import KINDS
from dream_tui.models.messages import Message, Schema
from dream_tui.text import shorten

DIVES = ("turns", "search", "topic")
_BRIDGED = re.compile(r"<!-- dream[^>]*(?:begin|start).*?<!-- /?dream[^>]*(?:end)[^>]*-->", re.S)
_INSTRUCTIONS_SHOWN = 10_000
_TEXT: Schema = {"type": "string"}


@cache
def prompt(name: str) -> str:
    return files(__name__).joinpath(name).read_text(encoding="utf-8").strip()


def record(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def one_of(choices: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(choices)}


def list_of(items: Schema) -> Schema:
    return {"type": "array", "items": items}


# Evidence comes before the statement, so that the statement follows from it.
_FINDING = record(
    turn={"type": "integer"},
    quote=_TEXT,
    also=list_of(record(turn={"type": "integer"}, quote=_TEXT)),
    builds_on=list_of(_TEXT),
    action=one_of(("add", "note", "reinforce", "revise", "replace", "retract")),
    entry=_TEXT,
    kind=one_of(KINDS),
    statement=_TEXT,
    condition=_TEXT,
    exceptions=_TEXT,
    until=_TEXT,
    about=one_of(("project", "person")),
    topic=_TEXT,
)
DISTILL_SCHEMA = record(
    dive=list_of(record(kind=one_of(DIVES), target=_TEXT)),
    findings=list_of(_FINDING),
    dismiss=list_of(_TEXT),
    reflection=_TEXT,
)
COMPARE_SCHEMA = record(
    verdicts=list_of(record(note=_TEXT, closest=_TEXT, action=one_of(get_args(Relation)), text=_TEXT))
)


def advice(guidance: str) -> str:
    return f"\n\nThe project's owner adds this guidance:\n{indented(guidance)}" if guidance.strip() else ""


def distill_opening(guidance: str, instructions: str, window: int) -> list[Message]:
    """The same in every call of a run, so that providers can cache it. `window` is in tokens."""
    content = prompt("distill.md") + advice(guidance)
    if instructions:
        shown = indented(shorten(instructions, min(window, _INSTRUCTIONS_SHOWN)))
        content += f"\n\nThe project's instructions, as data, so that you do not repeat them:\n{shown}"
    return [{"role": "system", "content": content}]


def indented(text: str) -> str:
    """Only dream's own lines start at the margin, so no text can pass itself off as a turn."""
    return "\n".join(f"  {line.rstrip()}" for line in text.splitlines() if line.strip())


def project_instructions(project: Path, mask: Mask) -> str:
    """What agents are told in any case, without the block that dream itself put there."""
    texts = [mask(_BRIDGED.sub("", read(path))).strip() for path in of_project(str(project))]
    return "\n".join(dict.fromkeys(filter(None, texts)))
