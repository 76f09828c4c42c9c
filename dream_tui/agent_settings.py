"""Agents' JSON settings, which may have comments, trailing commas and a BOM. Hooks import this, so it stays light."""

import json
import os
import re

_STRING = r'"(?:[^"\\]++|\\.)*+"'
COMMENT = r"//[^\r\n]*+|(?>/\*(?s:.*?)\*/)"


def read(path: str | os.PathLike[str]) -> dict[str, object]:
    """Empty for a file that is missing or broken, of which the agent itself will complain."""
    if not os.path.isfile(path):
        return {}
    try:
        with open(path, encoding="utf-8-sig", errors="replace") as file:
            found = parse(file.read())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def parse(text: str, *, trailing_commas: bool = True) -> object:
    """Raises json.JSONDecodeError, which has the line."""
    try:
        return json.loads(text)  # Most files are plain, and then no pattern is compiled.
    except json.JSONDecodeError:
        plain = _blanked(COMMENT, text)
    if trailing_commas:
        plain = _blanked(r",(?=\s*+[\]}])", plain)
    return json.loads(plain)


def has_comments(text: str) -> bool:
    return _blanked(COMMENT, text) != text


def _blanked(pattern: str, text: str) -> str:
    """Outside strings. Everything else stays in its line and column."""

    def blank(found: re.Match[str]) -> str:
        return found[1] or "\n".join(" " * len(line) for line in found[0].split("\n"))

    return re.sub(f"({_STRING})|{pattern}", blank, text)
