"""Small operations on untrusted text."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from typing import AnyStr

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"

_ESCAPE_SEQUENCE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|[\]PX^_][^\x07\x1b\n]{0,2048}(?:\x07|\x1b\\))"
_CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069\ufeff]"
_PLAIN_ASCII = b"\t\n" + bytes(range(0x20, 0x7F))
_SURROGATE = "[\ud800-\udfff]"

compiled: Callable[[AnyStr], re.Pattern[AnyStr]] = cache(re.compile)
"""On first use, since most commands need few of the patterns that they import."""


def printable(text: str) -> str:
    """Remove what a terminal would obey or a strict encoder reject. Tabs and line feeds stay."""
    if text.isprintable():
        return text
    unusual = text.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII)
    if not unusual or unusual.decode(errors="surrogatepass").isprintable():
        return text
    return compiled(_SURROGATE).sub("\ufffd", compiled(_CONTROL).sub("", compiled(_ESCAPE_SEQUENCE).sub("", text)))


def unprintable_spans(text: str) -> list[tuple[int, int]]:
    """What `printable` removes."""
    return [found.span() for found in re.finditer(f"{_ESCAPE_SEQUENCE}|{_CONTROL}", text)]


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def headline(text: str, limit: int = 80) -> str:
    line = one_line(text.lstrip()[: limit * 8])
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def shorten(text: str, limit: int) -> str:
    """Keep both ends: replies open with the plan and close with the result, and so do errors."""
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2].rstrip()} […] {text[-(limit // 2) :].lstrip()}"


def chunks(text: str, limit: int) -> list[str]:
    """Cut without loss, at a line end or else a space where there is one."""
    pieces, start = [], 0
    while len(text) - start > limit:
        low, high = start + limit // 2, start + limit
        end = text.rfind("\n", low, high) + 1 or text.rfind(" ", low, high) + 1 or high
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def short_hash(*parts: object, length: int = 16) -> str:
    return hashlib.sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:length]


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
