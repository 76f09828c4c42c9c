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
_DECLINING = re.compile(r"\b(?:I|we) ?(?:can(?:no|['’])t|won['’]t|(?:['’]m|am) (?:not able|unable)|must decline)\b")


class Malformed(Exception):
    pass


def is_refusal(text: str) -> bool:
    return "{" not in text and bool(_DECLINING.search(text[:200]))


def parse(text: str, shape: type[T]) -> T:
    """Models that cannot be held to a schema wrap their JSON in fences or a sentence."""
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

    @property
    def answer(self) -> str:
        """The content without the thoughts that some models put before it."""
        return _THINKING.sub("", self.content).strip()

    def feed(self, reasoning: str, content: str, *, last: bool = False) -> None:
        self.reasoning += reasoning
        self.content += content
        all_reasoning, answer_start = self.reasoning, 0
        if inline := _THINKING.match(self.content):
            all_reasoning, answer_start = self.reasoning or inline[1], inline.end()
        is_answering = bool(self.content[answer_start:].strip())
        self._tell_reasoning(all_reasoning, is_complete=last or is_answering)
        if '"' in content:  # Only a quotation mark can complete a value.
            self._tell_values(answer_start)

    def _tell_reasoning(self, reasoning: str, *, is_complete: bool) -> None:
        untold = reasoning[self._reasoning_told :]
        if not is_complete:
            lines = _WHOLE_LINES.match(untold)
            untold = lines[0] if lines else ""
        if untold.strip():
            self.tell(untold.strip(), True)
        self._reasoning_told += len(untold)

    def _tell_values(self, answer_start: int) -> None:
        for field in _SHOWN_FIELD.finditer(self.content, max(self._content_told, answer_start)):
            self._content_told = field.end()
            try:
                value = json.loads(field[1], strict=False)
            except ValueError:
                continue
            if value.strip():
                self.tell(value, False)
