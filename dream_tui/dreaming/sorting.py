"""Dream with a small model. Asked to extract, it keeps every task. Asked to label one sentence, it does well."""

import tomllib
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

import msgspec

from dream_tui.dreaming import events, offline
from dream_tui.dreaming.dreamers import Distilled, ModelDreamer, RuleDreamer
from dream_tui.dreaming.findings import Finding
from dream_tui.dreaming.offline.clauses import clauses, own_words
from dream_tui.dreaming.offline.remarks import is_taken_back, runs_of
from dream_tui.dreaming.prompting import Message, advice, one_of, prompt, record
from dream_tui.dreaming.windows import Window
from dream_tui.memory.entry import Kind
from dream_tui.sessions.catalog import Catalog
from dream_tui.sessions.digest import Passage
from dream_tui.text import one_line

_LASTING: dict[str, tuple[Kind, str]] = {
    "rule": ("convention", "conventions"),
    "decision": ("decision", "decisions"),
    "fact": ("fact", "facts"),
}
SCHEMA = record(label=one_of([*_LASTING, "task", "temporary", "problem", "chat"]))
_LONGEST_MESSAGE = 1200
_FEWEST_WORDS = 3


class _Label(msgspec.Struct):
    label: str


def opening(guidance: str) -> list[Message]:
    script = tomllib.loads(prompt("sort.toml"))
    messages = [{"role": "system", "content": script["instructions"] + advice(guidance)}]
    for sentence, label in script["examples"]:
        messages += [{"role": "user", "content": sentence}, {"role": "assistant", "content": f'{{"label": "{label}"}}'}]
    return messages


def questions(window: Window, catalog: Catalog) -> list[Finding]:
    """What the rules find, and each other sentence that is not plainly a task or a question."""
    found = [replace(finding, by_rules=True) for finding in offline.find(window, catalog)]
    for passage in window:
        if passage.turn.kind in ("human", "note") and len(passage.text) <= _LONGEST_MESSAGE:
            taken = [finding.quote for finding in found if finding.passage is passage]
            for quote in _sentences(passage):
                if not any(quote in other or other in quote for other in taken):
                    found.append(Finding(passage, quote, "convention", "", one_line(quote)))
    return found


def is_asked(finding: Finding) -> bool:
    return finding.passage.turn.kind in ("human", "note")


class SortingDreamer(ModelDreamer):
    # It takes entries on one subject for duplicates, which would lose them.
    judge, rule_on = RuleDreamer.judge, RuleDreamer.rule_on

    async def read(self, window: Window) -> list[Distilled]:
        result = Distilled(window)
        for finding in questions(window, self.catalog):
            label = await self._label(finding.statement) if is_asked(finding) else ""
            if finding.by_rules:
                result.findings.append(replace(finding, by_rules=label not in _LASTING))
            elif label in _LASTING:
                result.findings.append(replace(finding, kind=_LASTING[label][0], topic=_LASTING[label][1]))
        return [result]

    async def _label(self, sentence: str) -> str:
        answer = await self.client.ask([*self.opening, {"role": "user", "content": sentence}], SCHEMA, _Label)
        self.emit(events.Thought(f"{answer.label}: {sentence}", self.client.meter.calls))
        return answer.label


def _sentences(passage: Passage) -> Iterator[str]:
    said = list(clauses(own_words(passage)))
    for _, sentence in groupby(said, lambda clause: clause.sentence):
        for run in runs_of(list(sentence)):
            stands_alone = len(set(run.language.content(run.words))) >= _FEWEST_WORDS and not run.leans_back
            is_fleeting = any(map(run.has, ("passing", "particular", "report")))
            if stands_alone and not is_fleeting and not is_taken_back(said, run.clauses[-1].number + 1):
                yield passage.text[run.clauses[0].start : run.clauses[-1].end]
