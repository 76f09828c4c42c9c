"""Edit JSON that may have comments, changing no character but those of the edit. Deleting undoes inserting.

The text is one that `agent_settings.parse` accepts.
"""

import json
import re
from typing import NamedTuple

from dream_tui import agent_settings
from dream_tui.delivery.install.parts import line_end

Pointer = tuple[str | int, ...]
"""The names and list positions that lead from the root to a value."""
_GAP = re.compile(rf"(?:\s|{agent_settings.COMMENT})*")
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    key: str | int
    start: int
    value_start: int
    end: int
    comma: int | None


def is_blank(text: str) -> bool:
    return _skip(text, 0) == len(text)


def source(text: str, pointer: Pointer) -> str:
    start = _find(text, pointer)
    return text[start : _end(text, start)]


def replace(text: str, pointer: Pointer, written: str) -> str:
    start = _find(text, pointer)
    return text[:start] + written + text[_end(text, start) :]


def insert(text: str, pointer: Pointer, key: str | None, value: object) -> str:
    """At the end of an object, or without a key of a list, laid out like its neighbours."""
    start = _find(text, pointer)
    members, close = _members(text, start)
    place = len(text[:close].rstrip())
    label = "" if key is None else f"{json.dumps(key)}: "
    is_empty = place == start + 1
    closes_on_own_line = "\n" in text[place:close]
    if closes_on_own_line or is_empty:
        written = "\n" + label + json.dumps(value, indent=_indent_step(text), ensure_ascii=False)
        added = written.replace("\n", line_end(text) + _member_indent(text, start, members))
        if not closes_on_own_line:
            added += line_end(text) + _indent(text, start)
    else:
        added = " " + label + json.dumps(value, ensure_ascii=False)

    if not members:
        return text[:place] + added + text[place:]
    last = members[-1]
    if last.comma is not None:
        return text[:place] + added + "," + text[place:]
    comments = text[last.end : place]
    return text[: last.end] + "," + comments + added + text[place:]


def delete(text: str, pointer: Pointer) -> str:
    members, _ = _members(text, _find(text, pointer[:-1]))
    # Of two members with one name, the last one counts.
    number = max(number for number, member in enumerate(members) if member.key == pointer[-1])
    member = members[number]
    head = text[: member.start].rstrip()
    tail = text[member.end :]
    if member.comma is not None:
        tail = text[member.end : member.comma] + text[member.comma + 1 :]

    starts_line = "\n" in text[len(head) : member.start]
    ends_line = re.match(r"[ \t]*\r?\n", tail)
    if starts_line and not ends_line:
        head = text[: member.start]  # What follows would otherwise join a comment that ends the line before.

    comma_before = members[number - 1].comma if number else None
    if member.comma is None and comma_before is not None:
        head = head[:comma_before] + head[comma_before + 1 :]
    return head + tail


def _find(text: str, pointer: Pointer) -> int:
    """Where the value starts."""
    start = _skip(text, 0)
    for key in pointer:
        members, _ = _members(text, start)
        starts = {member.key: member.value_start for member in members}
        start = starts[key]
    return start


def _end(text: str, start: int) -> int:
    """Where the value ends. Only a container with comments or a trailing comma is read member by member."""
    try:
        _, end = _decode(text, start)
    except json.JSONDecodeError:
        _, close = _members(text, start)
        return close + 1
    return end


def _members(text: str, start: int) -> tuple[list[_Member], int]:
    """Those of the object or list that opens at `start`, and where it closes."""
    is_object = text[start] == "{"
    closer = "}" if is_object else "]"
    members: list[_Member] = []
    position = _skip(text, start + 1)
    while not text.startswith(closer, position):
        key: str | int = len(members)
        value_start = position
        if is_object:
            key, value_start = _name(text, position)
        end = _end(text, value_start)
        after = _skip(text, end)
        comma = after if text.startswith(",", after) else None
        members.append(_Member(key, position, value_start, end, comma))
        position = after if comma is None else _skip(text, comma + 1)
    return members, position


def _name(text: str, start: int) -> tuple[str, int]:
    """A member's name, and where its value starts."""
    name, end = _decode(text, start)
    colon = _skip(text, end)
    return name, _skip(text, colon + 1)


def _skip(text: str, position: int) -> int:
    """Past spaces and comments."""
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _member_indent(text: str, start: int, members: list[_Member]) -> str:
    """That of the last member if it is not on the opening line, or else one step further in."""
    if members and "\n" in text[start : members[-1].start]:
        return _indent(text, members[-1].start)
    return _indent(text, start) + _indent_step(text)


def _indent_step(text: str) -> str:
    first = re.search(r'^([ \t]+)"', text, re.M)
    return first[1] if first else "  "


def _indent(text: str, position: int) -> str:
    line = text[text.rfind("\n", 0, position) + 1 : position]
    return line.removesuffix(line.lstrip())
