"""The questions that an agent asks with a tool. Each is a reply of the agent's, and its answer a typed turn."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from dream_tui.sessions.transcript import Parsed, Parser

_NO_ANSWER = ("", "None of the above")


class _Option(Struct):
    label: str = ""


class _Question(Struct):
    question: str = ""
    id: str = ""
    options: list[_Option] | None = None


class _Asking(Struct):
    questions: list[_Question] = []


def asked(arguments: str | Raw) -> list[Parsed]:
    """A turn for each question in a call's arguments. Its `id` is the question's own, or else the question."""
    try:
        questions = msgspec.json.decode(arguments, type=_Asking).questions
    except ValueError:
        return []
    return [Parsed("assistant", each.id or each.question, 0, _with_options(each)) for each in questions]


def _with_options(question: _Question) -> str:
    return "\n".join([question.question, *(f"- {option.label}" for option in question.options or ())])


def answers_in(output: str | Raw) -> Any:
    """The value of "answers" in a tool's JSON output, whose shape is each agent's own."""
    try:
        return msgspec.json.decode(output)["answers"]
    except (ValueError, LookupError, TypeError):
        return None


def exchange(parser: Parser, question: str, answers: Iterable[object], number: int) -> Iterator[Parsed]:
    """The question and what was typed or chosen for it. The question's id is an ending for its record's."""
    given = (answer.removesuffix("(Recommended)").strip() for answer in answers if isinstance(answer, str))
    text = "\n".join(dict.fromkeys(answer for answer in given if answer not in _NO_ANSWER))
    if not text or parser.header.subagent:
        return
    if question:
        yield Parsed("assistant", f":q{number}", 0, question)
    yield parser.typed(text)
