"""Hooks and MCP servers in JSON settings."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from dream_tui import agent_settings
from dream_tui.delivery.install import jsonc, launcher, servers
from dream_tui.delivery.install.parts import NAME, Empties, has_open_line
from dream_tui.delivery.install.servers import Server

_STEPS = ("start", "prompt", "before", "after", "stop")
_BLANK = "blank"
"""Among a file's empties: its text, if that was only spaces and comments."""


class _FoundHook(NamedTuple):
    group: int
    number: int
    command: str


@dataclass
class JsonHook:
    """A group of its own at the list's end, since Codex knows a trusted hook by its position."""

    file: Path
    event: str
    hook: dict[str, object]
    matcher: str = ""
    """The tool whose calls it is for."""

    @property
    def summary(self) -> str:
        return f"{self.event} hook: {self.hook['command']}"

    def add(self, text: str, empties: Empties) -> str:
        _refuse_trailing_commas(text)
        own = self._own(text)
        if own:
            return self._renewed(self._without(text, own[1:], empties), own[0])
        text = _with_containers(text, {("hooks",): {}, ("hooks", self.event): []}, empties)
        group = {"matcher": self.matcher} if self.matcher else {}
        return jsonc.insert(text, ("hooks", self.event), None, group | {"hooks": [self.hook]})

    def remove(self, text: str, empties: Empties) -> str:
        return self._without(text, self._own(text), empties)

    def _renewed(self, text: str, found: _FoundHook) -> str:
        """A hook that works here stays as the user or an earlier version spelled it. Another keeps its place."""
        wanted = str(self.hook["command"])
        if launcher.does_the_same(found.command, wanted):
            return text
        pointer = ("hooks", self.event, found.group, "hooks", found.number, "command")
        return jsonc.replace(text, pointer, json.dumps(wanted, ensure_ascii=False))

    def _without(self, text: str, hooks: list[_FoundHook], empties: Empties) -> str:
        for found in reversed(hooks):
            group: jsonc.Pointer = ("hooks", self.event, found.group)
            if len(_at(text, group)["hooks"]) == 1:
                text = jsonc.delete(text, group)
            else:
                text = jsonc.delete(text, (*group, "hooks", found.number))
            text = _without_empty_containers(text, ("hooks", self.event), empties)
        return text

    def _own(self, text: str) -> list[_FoundHook]:
        own = []
        groups = _as_list(_at(text, ("hooks", self.event)))
        for position, group in enumerate(groups):
            for number, hook in enumerate(_as_list(_field(group, "hooks"))):
                command = str(_field(hook, "command"))
                if launcher.step_of(command) in _STEPS:
                    own.append(_FoundHook(position, number, command))
        return own


@dataclass
class JsonServer:
    file: Path
    table: str
    server: Server
    trailing_commas: bool = False
    summary = servers.SUMMARY

    def add(self, text: str, empties: Empties) -> str:
        if not self.trailing_commas:
            _refuse_trailing_commas(text)
        found = _at(text, (self.table, NAME))
        if self.server.is_current(self.file, found):
            return text
        text = self.remove(text, empties)
        text = _with_containers(text, {(self.table,): {}}, empties)
        return jsonc.insert(text, (self.table,), NAME, self.server.renewed(found))

    def remove(self, text: str, empties: Empties) -> str:
        if not servers.is_own(_at(text, (self.table, NAME))):
            return text
        text = jsonc.delete(text, (self.table, NAME))
        return _without_empty_containers(text, (self.table,), empties)


def _refuse_trailing_commas(text: str) -> None:
    """For the agents that would refuse the whole file."""
    if not jsonc.is_blank(text):
        agent_settings.parse(text, trailing_commas=False)


def _at(text: str, pointer: jsonc.Pointer) -> Any:
    """None where the text has no such name."""
    found: Any = None if jsonc.is_blank(text) else agent_settings.parse(text)
    for key in pointer:
        found = found[key] if isinstance(key, int) else _field(found, key)
    return found


def _field(value: object, name: str) -> Any:
    return value.get(name) if isinstance(value, dict) else None


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _with_root(text: str, empties: Empties) -> str:
    if jsonc.is_blank(text):
        empties[_BLANK] = text
        if has_open_line(text):
            text += "\n"
        return text + "{}\n"
    root = agent_settings.parse(text)
    if not isinstance(root, dict):
        raise ValueError("it is not a JSON object")
    if not root:
        empties[_name(())] = jsonc.source(text, ())
    return text


def _with_containers(text: str, containers: dict[jsonc.Pointer, object], empties: Empties) -> str:
    """Make the containers that are missing, outermost first, and note those that are there but empty."""
    text = _with_root(text, empties)
    for pointer, empty in containers.items():
        parent, name = pointer[:-1], str(pointer[-1])
        if name not in _at(text, parent):
            text = jsonc.insert(text, parent, name, empty)
            continue
        found = _at(text, pointer)
        if type(found) is not type(empty):
            wanted = "a list" if isinstance(empty, list) else "an object"
            raise ValueError(f"{name} is not {wanted}")
        if not found:
            empties[_name(pointer)] = jsonc.source(text, pointer)
    return text


def _without_empty_containers(text: str, pointer: jsonc.Pointer, empties: Empties) -> str:
    """Drop the container and those around it while they are empty, but not one that was there or holds a comment."""
    if _has_content(jsonc.source(text, pointer)):
        return text
    as_found = empties.get(_name(pointer))
    if as_found is not None:
        return text if _has_content(as_found) else jsonc.replace(text, pointer, as_found)
    if pointer:
        return _without_empty_containers(jsonc.delete(text, pointer), pointer[:-1], empties)
    around_root = jsonc.replace(text, (), "")
    blank = empties.get(_BLANK, "")
    return blank if around_root.strip() == blank.strip() else text


def _has_content(container: str) -> bool:
    """Whether anything is between the brackets, if only a comment."""
    return bool(container[1:-1].strip())


def _name(pointer: jsonc.Pointer) -> str:
    return "/" + "/".join(map(str, pointer))
