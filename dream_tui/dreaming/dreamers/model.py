"""Dream with a model that reads whole windows beside the memory, and may ask to see more."""

from collections.abc import Sequence

import msgspec

from dream_tui.dreaming.dreamers import prompts
from dream_tui.dreaming.dreamers.answers import Answer, Request, finding_of, label, labelled
from dream_tui.dreaming.dreamers.caller import ModelCaller
from dream_tui.dreaming.dreamers.findings import Question, Verdict
from dream_tui.dreaming.dreamers.protocol import Distilled, Progress
from dream_tui.dreaming.read import windows
from dream_tui.dreaming.read.briefing import LONGEST_ENTRY, Briefer, Briefing, numbered
from dream_tui.dreaming.read.dives import Diver
from dream_tui.dreaming.read.windows import Window
from dream_tui.dreaming.run import events
from dream_tui.memory.change import Change, Relation, because
from dream_tui.memory.entry import Entry
from dream_tui.models.messages import Message
from dream_tui.models.no_answer import NoAnswer, Overflow
from dream_tui.text import headline

_DIVE_ROUNDS = 2
_DIVES_PER_ROUND = 3


class _Judgement(msgspec.Struct):
    note: str = "N1"
    closest: str | None = None
    action: Relation | None = None
    text: str | None = None


class _Judgements(_Judgement):
    """Asked about a single note, a model may answer with its verdict and no list around it."""

    verdicts: list[_Judgement] | None = None


class ModelDreamer:
    def __init__(self, caller: ModelCaller, opening: list[Message], briefer: Briefer, diver: Diver) -> None:
        self.caller = caller
        self.opening = opening
        self.briefer = briefer
        self.diver = diver
        self.emit = caller.emit
        self.mask = diver.catalog.mask

    def distill(self, batch: Sequence[Window], progress: Progress) -> tuple[list[list[Distilled]], str]:
        self.briefer.look_again()
        return self.caller.read_all(batch, self._read, progress)

    def compare(self, questions: Sequence[Question]) -> dict[str, Verdict]:
        entries, notes = _with_labels(questions)
        lines = [f"{name} Entry: {self._line(entry)}" for name, entry in entries.items()]
        lines += [f"{name} New note: {self._line(entry)}" for name, entry in notes.items()]
        messages = [
            {"role": "system", "content": prompts.prompt("compare.md")},
            {"role": "user", "content": "\n".join(lines)},
        ]
        try:
            answer = self.caller.ask_and_wait(messages, prompts.COMPARE_SCHEMA, _Judgements)
        except NoAnswer:
            return {}
        return self._verdicts(answer.verdicts or [answer], entries, notes)

    def _verdicts(
        self, judgements: Sequence[_Judgement], entries: dict[str, Entry], notes: dict[str, Entry]
    ) -> dict[str, Verdict]:
        """A note is set only against the entries and the notes before it."""
        by_note = {label(each.note): each for each in judgements}
        verdicts, earlier = {}, dict(entries)
        for name, entry in notes.items():
            if (judgement := by_note.get(name)) and judgement.action:
                target = self._named(judgement.closest or "", earlier) if judgement.action != "add" else None
                verdicts[entry.id] = Verdict(judgement.action, (target,), judgement.text or "") if target else Verdict()
            earlier[name] = entry
        return verdicts

    def close(self) -> None:
        self.caller.close()

    def _line(self, entry: Entry) -> str:
        return headline(self.mask(entry.text), LONGEST_ENTRY)

    def _named(self, name: str, entries: dict[str, Entry]) -> Entry | None:
        """By its label, or by its text."""
        return entries.get(label(name)) or next((each for each in entries.values() if self._line(each) == name), None)

    async def _read(self, window: Window) -> list[Distilled]:
        briefing = self.briefer.brief(window)
        try:
            return [await self._converse(list(window), briefing)]
        except NoAnswer as reason:
            self.briefer.take_back(briefing)
            if isinstance(reason, Overflow):
                self.briefer.room = self.briefer.room * 2 // 3
            raise

    async def _converse(self, window: Window, briefing: Briefing) -> Distilled:
        messages = [*self.opening, *briefing.messages(self.mask), {"role": "user", "content": windows.render(window)}]
        answer = Answer([])
        for rounds_left in range(_DIVE_ROUNDS, -1, -1):
            try:
                latest = await self.caller.client.ask(messages, prompts.DISTILL_SCHEMA, Answer)
            except NoAnswer:
                if not answer.findings:
                    raise
                break  # Those from before the dive were paid for.
            answer = msgspec.structs.replace(
                latest, findings=latest.findings or answer.findings, dismiss=latest.dismiss or answer.dismiss
            )
            if not answer.dive or not rounds_left:
                break
            messages += self._dive(answer.dive, window, is_last=rounds_left == 1)
        return self._distilled(answer, window, briefing)

    def _dive(self, requests: list[Request], window: Window, *, is_last: bool) -> list[Message]:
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

    def _distilled(self, answer: Answer, window: Window, briefing: Briefing) -> Distilled:
        patterns = {name: each.pattern for name, each in briefing.patterns.items()}
        result = Distilled(window, [], answer.reflection or "", shown=briefing.ids, patterns=list(patterns.values()))
        result.dismissed = labelled(answer.dismiss, patterns)
        for found in answer.findings:
            if finding := finding_of(found, window, briefing):
                result.findings.append(finding)
            else:
                reason = because("no_such_turn", turn=found.turn)
                self.emit(events.Decision(Change("drop", "", found.statement, "dream", reason)))
        return result


def _with_labels(questions: Sequence[Question]) -> tuple[dict[str, Entry], dict[str, Entry]]:
    """What is only compared with, and what is asked about."""
    asked = {each.entry.id: each.entry for each in questions}
    options = {entry.id: entry for each in questions for entry in each.options if entry.id not in asked}
    return numbered("E", options.values()), numbered("N", asked.values())
