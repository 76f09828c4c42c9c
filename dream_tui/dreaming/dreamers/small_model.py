"""Dream with a small model. Asked to extract, it keeps every task. Asked to label one sentence, it does well."""

import tomllib
from collections.abc import Sequence
from dataclasses import replace

import msgspec

from dream_tui.dreaming.dreamers import offline
from dream_tui.dreaming.dreamers.caller import ModelCaller
from dream_tui.dreaming.dreamers.findings import Finding, Question, Verdict
from dream_tui.dreaming.dreamers.offline.plain import plain_statements
from dream_tui.dreaming.dreamers.offline.statements import quote_of
from dream_tui.dreaming.dreamers.prompts import advice, one_of, prompt, record
from dream_tui.dreaming.dreamers.protocol import Distilled, Progress
from dream_tui.dreaming.read import windows
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.run import events
from dream_tui.errors import DreamError
from dream_tui.memory.entry import Kind
from dream_tui.models.messages import Message
from dream_tui.models.no_answer import Halted
from dream_tui.text import one_line

_LASTING: dict[str, tuple[Kind, str]] = {
    "rule": ("convention", "conventions"),
    "decision": ("decision", "decisions"),
    "fact": ("fact", "facts"),
}
SCHEMA = record(label=one_of([*_LASTING, "task", "temporary", "problem", "chat"]))


class _Label(msgspec.Struct):
    label: str


def opening(guidance: str) -> list[Message]:
    script = tomllib.loads(prompt("sort.toml"))
    messages = [{"role": "system", "content": script["instructions"] + advice(guidance)}]
    for sentence, label in script["examples"]:
        messages += [{"role": "user", "content": sentence}, {"role": "assistant", "content": f'{{"label": "{label}"}}'}]
    return messages


def questions(window: Window) -> list[Finding]:
    """What the rules find, and each other sentence that is not plainly a task or a question."""
    found = [replace(finding, by_rules=True) for finding in offline.find(window)]
    quotes = [(excerpt, quote_of(excerpt, remark)) for excerpt, remark in plain_statements(window, found)]
    return found + [Finding(excerpt, quote, "convention", "", one_line(quote)) for excerpt, quote in quotes]


def is_asked(finding: Finding) -> bool:
    return finding.excerpt.turn.kind in ("human", "note")


class SmallModelDreamer:
    """It leaves comparing to the rules: a small model takes entries on one subject for duplicates, and loses them."""

    def __init__(self, caller: ModelCaller, opening: list[Message]) -> None:
        self.caller = caller
        self.opening = opening

    def distill(self, batch: Sequence[Window], progress: Progress) -> tuple[list[list[Distilled]], str]:
        return self.caller.read_all(batch, self._read, progress)

    def compare(self, questions: Sequence[Question]) -> dict[str, Verdict]:
        return {}

    def close(self) -> None:
        self.caller.close()

    async def _read(self, window: Window) -> list[Distilled]:
        """If the calls are halted, the exchanges that were labelled to their end count as read."""
        positions = {id(excerpt): position for position, excerpt in enumerate(window)}
        labelled: list[tuple[Finding, str]] = []
        for finding in sorted(questions(window), key=lambda each: positions[id(each.excerpt)]):
            try:
                labelled.append((finding, await self._label(finding.statement) if is_asked(finding) else ""))
            except (Halted, DreamError) as reason:
                self.caller.halt(reason)
                read = windows.whole_exchanges(window, before=positions[id(finding.excerpt)])
                kept = [pair for pair in labelled if positions[id(pair[0].excerpt)] < read]
                return [_distilled(window[:read], kept), Distilled(window[read:], unread=True)]
        return [_distilled(window, labelled)]

    async def _label(self, sentence: str) -> str:
        client = self.caller.client
        answer = await client.ask([*self.opening, {"role": "user", "content": sentence}], SCHEMA, _Label)
        self.caller.emit(events.Thought(f"{answer.label}: {sentence}", client.meter.calls))
        return answer.label


def _distilled(window: Window, labelled: list[tuple[Finding, str]]) -> Distilled:
    result = Distilled(window)
    for finding, label in labelled:
        if label in _LASTING and finding.by_rules:
            result.findings.append(replace(finding, by_rules=False))
        elif label in _LASTING:
            kind, topic = _LASTING[label]
            result.findings.append(replace(finding, kind=kind, topic=topic))
        elif finding.by_rules:
            result.findings.append(replace(finding, is_doubted=bool(label)))
    result.findings += list(offline.possible_reversals(window, result.findings))
    return result
