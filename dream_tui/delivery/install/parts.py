"""A change that install makes to a file: a pair of functions on text that undo each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

SIGNATURE = "Written by `dream install`"
NAME = "dream"
SERVER = f"the MCP server {NAME}, which runs `dream mcp`"
LAUNCHER = "dream-hook"
Empties = dict[str, str]
"""What a file had that was empty before the install, by its place, as it was written."""


class NameTaken(Exception):
    """Something of the user's own has the name."""


class InstallPart(Protocol):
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
            raise NameTaken(f"{self.file} is not dream's, so it stays as it is.")
        return self.content

    def remove(self, text: str, empties: Empties) -> str:
        return "" if SIGNATURE in text else text


def is_own(server: object) -> bool:
    """Whether a server runs `python -m dream_tui mcp`. opencode keeps the arguments in `command`."""
    if not isinstance(server, dict):
        return False
    return "'-m', 'dream_tui', 'mcp'" in f"{server.get('command')} {server.get('args')}"


def is_current(file: Path, found: Any, wanted: dict[str, Any]) -> bool:
    """Whether the server that was found needs no change. It may have keys that the user added."""
    if found is None:
        return False
    if not is_own(found):
        raise NameTaken(f"{file} has an MCP server named {NAME} that install did not add, so it stays as it is.")
    return all(found.get(key) == value for key, value in wanted.items())


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def has_open_line(text: str) -> bool:
    """Whether the last line lacks its line end."""
    return text != "" and not text.endswith("\n")
