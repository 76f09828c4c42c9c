"""A change that install makes to a file: a pair of functions on text that undo each other."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

SIGNATURE = "Written by `dream install`"
NAME = "dream"
LAUNCHER = "dream-hook"
SLASH_COMMAND = "the /dream command"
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


def line_end(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def has_open_line(text: str) -> bool:
    """Whether the last line lacks its line end."""
    return text != "" and not text.endswith("\n")
