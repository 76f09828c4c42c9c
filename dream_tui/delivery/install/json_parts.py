"""Hooks and MCP servers in JSON settings."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dream_tui.delivery.install import jsonc
from dream_tui.delivery.install.parts import LAUNCHER, NAME, SERVER, Empties, is_current, is_own


@dataclass
class JsonHook:
    """A group of its own at the list's end, since Codex knows a trusted hook by its position."""

    file: Path
    event: str
    hook: dict[str, object]

    @property
    def summary(self) -> str:
        return f"{self.event} hook: {self.hook['command']}"

    def add(self, text: str, empties: Empties) -> str:
        jsonc.refuse_trailing_commas(text)
        if [hook["command"] for _, _, hook in self._own(text)] == [self.hook["command"]]:
            return text
        text = _open(self.remove(text, empties), {("hooks",): {}, ("hooks", self.event): []}, empties)
        return jsonc.insert(text, ("hooks", self.event), None, {"hooks": [self.hook]})

    def remove(self, text: str, empties: Empties) -> str:
        for group, number, _ in reversed(self._own(text)):
            pointer: jsonc.Pointer = ("hooks", self.event, group)
            alone = len(_at(text, pointer)["hooks"]) == 1
            text = jsonc.delete(text, pointer if alone else (*pointer, "hooks", number))
            text = _close(text, ("hooks", self.event), empties)
        return text

    def _own(self, text: str) -> list[tuple[int, int, dict[str, object]]]:
        groups = _at(text, ("hooks", self.event))
        return [
            (position, number, hook)
            for position, group in enumerate(groups if isinstance(groups, list) else ())
            if isinstance(group, dict) and isinstance(group.get("hooks"), list)
            for number, hook in enumerate(group["hooks"])
            if isinstance(hook, dict) and re.search(rf"/{LAUNCHER}'? (start|prompt|stop) ", str(hook.get("command")))
        ]


@dataclass
class JsonServer:
    file: Path
    table: str
    server: dict[str, Any]
    trailing_commas: bool = False
    summary = SERVER

    def add(self, text: str, empties: Empties) -> str:
        if not self.trailing_commas:
            jsonc.refuse_trailing_commas(text)
        if is_current(self.file, _at(text, (self.table, NAME)), self.server):
            return text
        text = _open(self.remove(text, empties), {(self.table,): {}}, empties)
        return jsonc.insert(text, (self.table,), NAME, self.server)

    def remove(self, text: str, empties: Empties) -> str:
        if not is_own(_at(text, (self.table, NAME))):
            return text
        return _close(jsonc.delete(text, (self.table, NAME)), (self.table,), empties)


def _at(text: str, pointer: jsonc.Pointer) -> Any:
    found: Any = None if jsonc.is_blank(text) else jsonc.load(text)
    for key in pointer:
        found = found[key] if isinstance(key, int) else found.get(key) if isinstance(found, dict) else None
    return found


def _open(text: str, containers: dict[jsonc.Pointer, object], empties: Empties) -> str:
    """Make the containers that are missing, and note those that are there but empty."""
    if jsonc.is_blank(text):
        empties["blank"] = text
        text += ("" if text[-1:] in "\n" else "\n") + "{}\n"
    elif _at(text, ()) == {}:
        empties["/"] = jsonc.source(text, ())
    if not isinstance(_at(text, ()), dict):
        raise ValueError("it is not a JSON object")
    made = False
    for pointer, empty in containers.items():
        if pointer[-1] not in _at(text, pointer[:-1]):
            text, made = jsonc.insert(text, pointer[:-1], str(pointer[-1]), empty), True
        elif type(found := _at(text, pointer)) is not type(empty):
            raise ValueError(f"{pointer[-1]} is not {'a list' if empty == [] else 'an object'}")
        elif not found and not made:
            empties[_name(pointer)] = jsonc.source(text, pointer)
    return text


def _close(text: str, pointer: jsonc.Pointer, empties: Empties) -> str:
    """Drop the containers that are empty now, but for those that were there before or hold a comment."""
    if jsonc.source(text, pointer)[1:-1].strip():
        return text
    if (before := empties.get(_name(pointer))) is not None:
        return text if before[1:-1].strip() else jsonc.replace(text, pointer, before)
    if pointer:
        return _close(jsonc.delete(text, pointer), pointer[:-1], empties)
    rest, blank = jsonc.replace(text, (), ""), empties.get("blank", "")
    return blank if rest.strip() == blank.strip() else text


def _name(pointer: jsonc.Pointer) -> str:
    return "/" + "/".join(map(str, pointer))
