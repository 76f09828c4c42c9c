"""The two dreamers, rules and a model, behind one interface."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Literal

import msgspec

from dream_tui.dreaming.dreamers import offline, prompts
from dream_tui.dreaming.dreamers.findings import Finding, Relation, Verdict
from dream_tui.dreaming.dreamers.prompts import Message, indented, list_of, one_of, prompt, record
from dream_tui.dreaming.read import windows
from dream_tui.dreaming.read.dives import Diver
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.run import events
from dream_tui.errors import DreamError
from dream_tui.memory.entry import KINDS, Entry, Kind
from dream_tui.models.budget import BudgetSpent
from dream_tui.models.replies import Overflow
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.text import headline

if TYPE_CHECKING:
    from dream_tui.models.client import Client

Pair = tuple[Entry, Entry]
_SHOWN = 5
_DIVE_ROUNDS = 2
_DIVES_PER_ROUND = 3
_RELATIONS: tuple[Relation, ...] = ("add", "reinforce", "revise", "supersede", "dispute")
_RULINGS: dict[str, Relation] = {"same": "reinforce", "contradict": "dispute", "apart": "add"}


@dataclass
class Distilled:
    window: Window
    """With the turns that dives added."""
    findings: list[Finding] = field(default_factory=list)
    reflection: str = ""


class RuleDreamer:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog

    def distill(self, batch: Sequence[Window], progress: Callable[[], None]) -> tuple[list[list[Distilled]], str]:
        """The results of the leading windows that could be read, and why the others could not."""
        results = []
        for window in batch:
            found = [replace(each, by_rules=True) for each in offline.find(window, self.catalog)]
            results.append([Distilled(window, [*found, *offline.possible_reversals(window, found)])])
            progress()
        return results, ""

    def judge(self, text: str, nearest: Sequence[Entry]) -> Verdict:
        return offline.judge(text, nearest)

    def rule_on(self, pairs: Sequence[Pair]) -> dict[tuple[str, str], Relation]:
        return {}

    def close(self) -> None:
        pass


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


class _Ruling(msgspec.Struct):
    pair: int
    relation: Literal["same", "contradict", "apart"]


class _Rulings(msgspec.Struct):
    pairs: list[_Ruling]


class ModelDreamer(RuleDreamer):
    def __init__(self, client: "Client", opening: list[Message], diver: Diver, concurrency: int) -> None:
        super().__init__(diver.catalog)
        self.client, self.opening, self.diver, self.concurrency = client, opening, diver, concurrency
        self.emit, self.mask = client.emit, diver.catalog.mask
        self.runner = asyncio.Runner()

    def distill(self, batch: Sequence[Window], progress: Callable[[], None]) -> tuple[list[list[Distilled]], str]:
        results: dict[int, list[Distilled]] = {}
        waiting, spent = list(enumerate(batch)), ""

        async def work(*, once: bool = False) -> None:
            nonlocal spent
            while waiting and not spent:
                number, window = waiting.pop(0)
                try:
                    results[number] = await self.read(window)
                    progress()
                except BudgetSpent as reason:
                    spent = str(reason)
                if once:
                    return

        async def read_all() -> None:
            if not self.client.meter.calls:
                await work(once=True)  # It fills the provider's cache, and shows what a call really costs.
            await asyncio.gather(*(work() for _ in range(self.concurrency)))

        self.runner.run(read_all())
        finished = next((number for number in range(len(batch)) if number not in results), len(batch))
        return [results[number] for number in range(finished)], spent

    def judge(self, text: str, nearest: Sequence[Entry]) -> Verdict:
        # Some providers refuse double quotes in a schema's choices.
        choices = {headline(self.mask(entry.text), 400).replace('"', "'"): entry for entry in nearest[:_SHOWN]}
        schema = record(closest=one_of([*choices, "none"]), action=one_of(_RELATIONS), text={"type": "string"})
        listed = indented("\n".join(f"- {choice}" for choice in choices))
        question = f"Entries:\n{listed}\nNew note:\n{indented(text)}"
        try:
            answer = self.runner.run(self.client.ask(_conversation("judge.md", question), schema, _Judgement))
        except (BudgetSpent, Overflow):
            return super().judge(text, nearest)
        target = choices.get((answer.closest or "").replace('"', "'"))
        return Verdict(answer.action, (target,), answer.text or "") if target and answer.action != "add" else Verdict()

    def rule_on(self, pairs: Sequence[Pair]) -> dict[tuple[str, str], Relation]:
        if not pairs:
            return {}
        shown = ["\n".join(f"- ({e.topic}) {headline(self.mask(e.text), 300)}" for e in pair) for pair in pairs]
        question = "\n".join(f"Pair {number}:\n{indented(text)}" for number, text in enumerate(shown, 1))
        schema = record(pairs=list_of(record(pair={"type": "integer"}, relation=one_of(_RULINGS))))
        try:
            answer = self.runner.run(self.client.ask(_conversation("tidy.md", question), schema, _Rulings))
        except (BudgetSpent, Overflow):
            return {}
        relations = {each.pair: _RULINGS[each.relation] for each in answer.pairs}
        return {(a.id, b.id): relations.get(number, "add") for number, (a, b) in enumerate(pairs, 1)}

    def close(self) -> None:
        self.runner.close()

    async def read(self, window: Window) -> list[Distilled]:
        try:
            return [await self._converse(list(window))]
        except Overflow:
            parts = windows.halves(window)
        if not parts:
            raise DreamError(f"Even one short turn overflows the context of {self.client.profile.model}. Raise it.")
        self.emit(events.Note("That was too long for the model's context. Splitting it."))
        return [result for part in parts for result in await self.read(part)]

    async def _converse(self, window: Window) -> Distilled:
        messages = [*self.opening, {"role": "user", "content": windows.render(window)}]
        found: list[_Found] = []
        for rounds_left in range(_DIVE_ROUNDS, -1, -1):
            answer = await self.client.ask(messages, prompts.DISTILL_SCHEMA, _Answer)
            found = answer.findings or found
            if not answer.dive or not rounds_left:
                break
            shown = []
            for request in answer.dive[:_DIVES_PER_ROUND]:
                self.emit(events.Dive(headline(self.mask(f"{request.kind} {request.target}"))))
                shown.append(self.diver.answer(request.kind, request.target, window))
            shown.append("Now give all your findings." + " No more dives are possible." * (rounds_left == 1))
            asked = msgspec.json.encode({"dive": answer.dive, "findings": []}).decode()
            messages += [{"role": "assistant", "content": asked}, {"role": "user", "content": "\n\n".join(shown)}]
        result = Distilled(window, reflection=answer.reflection or "")
        for each in found:
            if not 1 <= each.turn <= len(window):
                self.emit(events.Decision("dropped", each.statement, f"It cites turn {each.turn}, which there is not."))
                continue
            kind: Kind = next((kind for kind in KINDS if kind == each.kind.lower()), "convention")
            limits = (each.condition or "", each.exceptions or "")
            result.findings.append(
                Finding(window[each.turn - 1], each.quote, kind, each.topic or "", each.statement, *limits)
            )
        return result


def _conversation(instructions: str, question: str) -> list[Message]:
    return [{"role": "system", "content": prompt(instructions)}, {"role": "user", "content": question}]
