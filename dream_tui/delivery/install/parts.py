"""A change that install makes to a file: a pair of functions on text that undo each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

SIGNATURE = "Written by `dream install`"
NAME = "dream"
SERVER = f"the MCP server {NAME}, which runs `dream mcp`"
LAUNCHER = "dream-hook"
Empties = dict[str, str]


class Taken(Exception):
    """Something of the user's own has the name."""


class Part(Protocol):
    """Both raise ValueError for a file that they cannot read. `add` notes in `empties` what `remove` has to restore."""

    @property
    def file(self) -> Path: ...

    @property
    def summary(self) -> str: ...

    def add(self, text: str, empties: Empties) -> str: ...

    def remove(self, text: str, empties: Empties) -> str: ...


@dataclass
class OwnFile:
    file: Path
    summary: str
    content: str

    def add(self, text: str, empties: Empties) -> str:
        if text.strip() and SIGNATURE not in text:
            raise Taken(f"{self.file} is not dream's, so it stays as it is.")
        return self.content

    def remove(self, text: str, empties: Empties) -> str:
        return "" if SIGNATURE in text else text


def is_own(server: object) -> bool:
    return isinstance(server, dict) and "'-m', 'dream_tui', 'mcp'" in f"{server.get('command')} {server.get('args')}"


def is_current(file: Path, found: Any, wanted: dict[str, Any]) -> bool:
    if found is not None and not is_own(found):
        raise Taken(f"{file} has an MCP server named {NAME} that install did not add, so it stays as it is.")
    return found is not None and all(found.get(key) == value for key, value in wanted.items())


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"
