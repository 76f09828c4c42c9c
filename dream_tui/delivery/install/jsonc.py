"""Edit JSON that may have comments, changing no character but those of the edit. Deleting undoes inserting."""

import json
import re
from typing import Any, NamedTuple

Pointer = tuple[str | int, ...]
_GAP = re.compile(r"(?:\s|//[^\r\n]*|/\*.*?\*/)*", re.S)
_TRAILING_COMMA = re.compile(rf'"(?:[^"\\]++|\\.)*+"|//[^\r\n]*|/\*.*?\*/|(,)(?>{_GAP.pattern})[\]}}]', re.S)
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    value: Any
    start: int
    value_start: int
    end: int
    comma: int | None


def load(text: str) -> Any:
    """Raises json.JSONDecodeError, which has the line."""
    value, end = _value(text, _skip(text, 0))
    if _skip(text, end) < len(text):
        raise json.JSONDecodeError("Extra data", text, _skip(text, end))
    return value


def refuse_trailing_commas(text: str) -> None:
    """For the agents that would refuse the whole file."""
    for found in _TRAILING_COMMA.finditer(text):
        if found[1]:
            raise json.JSONDecodeError("A comma before a closing bracket", text, found.start())


def source(text: str, pointer: Pointer) -> str:
    start = _find(text, pointer)
    return text[start : _value(text, start)[1]]


def replace(text: str, pointer: Pointer, written: str) -> str:
    start = _find(text, pointer)
    return text[:start] + written + text[_value(text, start)[1] :]


def insert(text: str, pointer: Pointer, key: str | None, value: object) -> str:
    """At the end of an object, or without a key of a list, laid out like its neighbours."""
    start = _find(text, pointer)
    members, close = _members(text, start)
    end = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'^([ \t]+)"', text, re.M)) else "  "
    label = "" if key is None else f"{json.dumps(key)}: "
    place = len(text[:close].rstrip())
    if place > start + 1 and "\n" not in text[place:close]:
        added = " " + label + json.dumps(value, ensure_ascii=False)
    else:
        own_line = members and "\n" in text[start : members[-1].start]
        indent = _indent(text, members[-1].start) if own_line else _indent(text, start) + step
        added = ("\n" + label + json.dumps(value, indent=step, ensure_ascii=False)).replace("\n", end + indent)
        if not members and "\n" not in text[place:close]:
            added += end + _indent(text, start)
    if not members:
        return text[:place] + added + text[place:]
    if members[-1].comma is not None:
        return text[:place] + added + "," + text[place:]
    return text[: members[-1].end] + "," + text[members[-1].end : place] + added + text[place:]


def delete(text: str, pointer: Pointer) -> str:
    members, _ = _members(text, _find(text, pointer[:-1]))
    number = max(number for number, member in enumerate(members) if member.key == pointer[-1])
    member = members[number]
    start, tail = len(text[: member.start].rstrip()), text[member.end :]
    if member.comma is not None:
        tail = text[member.end : member.comma] + text[member.comma + 1 :]
    # What follows on the same line would join a comment that ends the line before.
    if "\n" in text[start : member.start] and not re.match(r"[ \t]*\r?\n", tail):
        start = member.start
    if member.comma is None and number and (comma := members[number - 1].comma) is not None:
        return text[:comma] + text[comma + 1 : start] + tail
    return text[:start] + tail


def _find(text: str, pointer: Pointer) -> int:
    start = _skip(text, 0)
    for key in pointer:
        start = {member.key: member.value_start for member in _members(text, start)[0]}[key]
    return start


def _value(text: str, start: int) -> tuple[Any, int]:
    try:
        return _decode(text, start)
    except json.JSONDecodeError:
        if not text.startswith(("{", "["), start):
            raise
    members, close = _members(text, start)
    found = {member.key: member.value for member in members}
    return found if text[start] == "{" else list(found.values()), close + 1


def _members(text: str, start: int) -> tuple[list[_Member], int]:
    """Those of the object or list that opens at `start`, and where it closes."""
    closer, position = "}" if text[start] == "{" else "]", _skip(text, start + 1)
    members: list[_Member] = []
    while not text.startswith(closer, position):
        if members and members[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, position)
        key, value_start = len(members), position
        if closer == "}":
            if not text.startswith('"', position):
                raise json.JSONDecodeError("Expecting a name in double quotes", text, position)
            key, after = _decode(text, position)
            if not text.startswith(":", _skip(text, after)):
                raise json.JSONDecodeError("Expecting ':'", text, after)
            value_start = _skip(text, _skip(text, after) + 1)
        value, end = _value(text, value_start)
        after = _skip(text, end)
        comma = after if text.startswith(",", after) else None
        members.append(_Member(key, value, position, value_start, end, comma))
        position = after if comma is None else _skip(text, after + 1)
    return members, position


def _skip(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _indent(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line[: len(line) - len(line.lstrip())]


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)
