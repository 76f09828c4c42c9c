"""Read a model's reply: readable lines while it streams, and checked JSON once it is whole."""

import json
import re
from collections.abc import Callable
from typing import TypeVar

import msgspec

T = TypeVar("T")
_THINKING = re.compile(r"\A\s*<think>(.*?)(?:</think>|\Z)", re.S)
_SHOWN_FIELD = re.compile(r'"(?:statement|reflection)"\s*:\s*("(?:[^"\\]|\\.)*")')
_WHOLE_LINES = re.compile(r"(?s).*(?:\n|(?<=.{120})[.!?] |。)")


class Overflow(Exception):
    """The request does not fit the model's context."""


class Malformed(Exception):
    pass


def parse(reply: str, shape: type[T]) -> T:
    """Models that cannot be held to a schema wrap their JSON in thoughts, fences or a sentence."""
    text = _THINKING.sub("", reply)
    try:
        value, _ = json.JSONDecoder(strict=False).raw_decode(text, max(0, text.find("{")))
        return msgspec.convert(value, shape, strict=False)
    except (ValueError, RecursionError) as error:
        raise Malformed(str(error)[:200] if text.strip() else "it was empty") from None


class Narrator:
    """Passes on only whole lines and whole values, so that a secret is never split before it is masked."""

    def __init__(self, tell: Callable[[str, bool], None]) -> None:
        self.tell = tell
        self.reasoning = self.content = ""
        self._reasoning_told = self._content_told = 0

    def feed(self, reasoning: str, content: str, *, last: bool = False) -> None:
        self.reasoning += reasoning
        self.content += content
        inline = _THINKING.match(self.content)
        untold = (self.reasoning or (inline[1] if inline else ""))[self._reasoning_told :]
        answering = self.content[inline.end() if inline else 0 :].strip()
        whole = untold if last or answering else (found[0] if (found := _WHOLE_LINES.match(untold)) else "")
        if whole.strip():
            self.tell(whole.strip(), True)
        self._reasoning_told += len(whole)
        if '"' not in content:
            return
        for field in _SHOWN_FIELD.finditer(self.content, max(self._content_told, inline.end() if inline else 0)):
            self._content_told = field.end()
            try:
                value = json.loads(field[1], strict=False)
            except ValueError:
                continue
            if value.strip():
                self.tell(value, False)
