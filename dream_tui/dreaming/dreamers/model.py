"""Dream with a model that reads whole windows, and may ask to see more."""

from collections.abc import Callable, Sequence
from typing import Literal

import msgspec

from dream_tui.dreaming.dreamers import offline, prompts
from dream_tui.dreaming.dreamers.caller import ModelCaller
from dream_tui.dreaming.dreamers.findings import Finding, Rulings, Verdict
from dream_tui.dreaming.dreamers.prompts import indented, list_of, one_of, prompt, record
from dream_tui.dreaming.dreamers.protocol import Distilled, EntryPair
from dream_tui.dreaming.read import windows
from dream_tui.dreaming.read.dives import Diver
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.run import events
from dream_tui.memory.change import Change, Relation, because
from dream_tui.memory.entry import KINDS, Entry, Kind
from dream_tui.models.messages import Message
from dream_tui.models.no_answer import NoAnswer
from dream_tui.text import headline

_SHOWN = 5
_DIVE_ROUNDS = 2
_DIVES_PER_ROUND = 3
_RELATIONS: tuple[Relation, ...] = ("add", "reinforce", "revise", "supersede", "dispute")
_RULINGS: dict[str, Relation] = {"same": "reinforce", "contradict": "dispute", "apart": "add"}


class _Found(msgspec.Struct):
    turn: int
    quote: str
    statement: str
    kind: str = "convention"
    topic: str | None = None
    condition: str | None = None
    exceptions: str | None = None


class _Request(msgspec.Struct):
    kind: str
    target: str


class _Answer(msgspec.Struct):
    findings: list[_Found]
    dive: list[_Request] | None = None
    reflection: str | None = None


class _Judgement(msgspec.Struct):
    closest: str | None
    action: Relation
    text: str | None = None


class _RuledPair(msgspec.Struct):
    pair: int
    relation: Literal["same", "contradict", "apart"]


class _RuledPairs(msgspec.Struct):
    pairs: list[_RuledPair]


class ModelDreamer:
    def __init__(self, caller: ModelCaller, opening: list[Message], diver: Diver) -> None:
        self.caller = caller
        self.opening = opening
        self.diver = diver
        self.emit = caller.emit
        self.mask = diver.catalog.mask

    def distill(self, batch: Sequence[Window], progress: Callable[[], None]) -> tuple[list[list[Distilled]], str]:
        return self.caller.read_all(batch, self._read, progress)

    def judge(self, text: str, nearest: Sequence[Entry]) -> Verdict:
        # Some providers refuse double quotes in a schema's choices.
        choices = {headline(self.mask(entry.text), 400).replace('"', "'"): entry for entry in nearest[:_SHOWN]}
        schema = record(closest=one_of([*choices, "none"]), action=one_of(_RELATIONS), text={"type": "string"})
        listed = indented("\n".join(f"- {choice}" for choice in choices))
        question = f"Entries:\n{listed}\nNew note:\n{indented(text)}"
        try:
            answer = self.caller.ask_and_wait(_conversation("judge.md", question), schema, _Judgement)
        except NoAnswer:
            return offline.judge(text, nearest)
        target = choices.get((answer.closest or "").replace('"', "'"))
        if not target or answer.action == "add":
            return Verdict()
        return Verdict(answer.action, (target,), answer.text or "")

    def rule_on(self, pairs: Sequence[EntryPair]) -> Rulings:
        if not pairs:
            return {}
        question = "\n".join(f"Pair {number}:\n{self._listed(pair)}" for number, pair in enumerate(pairs, 1))
        schema = record(pairs=list_of(record(pair={"type": "integer"}, relation=one_of(_RULINGS))))
        try:
            answer = self.caller.ask_and_wait(_conversation("tidy.md", question), schema, _RuledPairs)
        except NoAnswer:
            return {}
        relations = {each.pair: _RULINGS[each.relation] for each in answer.pairs}
        return {(a.id, b.id): relations.get(number, "add") for number, (a, b) in enumerate(pairs, 1)}

    def close(self) -> None:
        self.caller.close()

    def _listed(self, pair: EntryPair) -> str:
        return indented("\n".join(f"- ({entry.topic}) {headline(self.mask(entry.text), 300)}" for entry in pair))

    async def _read(self, window: Window) -> list[Distilled]:
        return [await self._converse(list(window))]

    async def _converse(self, window: Window) -> Distilled:
        messages = [*self.opening, {"role": "user", "content": windows.render(window)}]
        found: list[_Found] = []
        for rounds_left in range(_DIVE_ROUNDS, -1, -1):
            answer = await self.caller.client.ask(messages, prompts.DISTILL_SCHEMA, _Answer)
            found = answer.findings or found
            if not answer.dive or not rounds_left:
                break
            messages += self._dive(answer.dive, window, is_last=rounds_left == 1)
        return Distilled(window, self._findings(found, window), answer.reflection or "")

    def _dive(self, requests: list[_Request], window: Window, *, is_last: bool) -> list[Message]:
        """The model's requests and their answers, as the next two messages."""
        shown = []
        for request in requests[:_DIVES_PER_ROUND]:
            self.emit(events.Dive(headline(self.mask(f"{request.kind} {request.target}"))))
            shown.append(self.diver.answer(request.kind, request.target, window))
        closing = "Now give all your findings."
        if is_last:
            closing += " No more dives are possible."
        asked = msgspec.json.encode({"dive": requests, "findings": []}).decode()
        return [{"role": "assistant", "content": asked}, {"role": "user", "content": "\n\n".join([*shown, closing])}]

    def _findings(self, found: list[_Found], window: Window) -> list[Finding]:
        findings = []
        for each in found:
            if not 1 <= each.turn <= len(window):
                reason = because("no_such_turn", turn=each.turn)
                self.emit(events.Decision(Change("drop", "", each.statement, "dream", reason)))
                continue
            kind: Kind = next((kind for kind in KINDS if kind == each.kind.lower()), "convention")
            finding = Finding(
                excerpt=window[each.turn - 1],
                quote=each.quote,
                kind=kind,
                topic=each.topic or "",
                statement=each.statement,
                condition=each.condition or "",
                exceptions=each.exceptions or "",
            )
            findings.append(finding)
        return findings


def _conversation(instructions: str, question: str) -> list[Message]:
    return [{"role": "system", "content": prompt(instructions)}, {"role": "user", "content": question}]
