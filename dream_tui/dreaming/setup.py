"""What a dream works with, and what it would cost."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import msgspec

from dream_tui.dreaming.dreamers import prompts, small_model
from dream_tui.dreaming.dreamers.caller import ModelCaller, event_of
from dream_tui.dreaming.dreamers.model import ModelDreamer
from dream_tui.dreaming.dreamers.protocol import Dreamer
from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.read import briefing, windows
from dream_tui.dreaming.read.briefing import Briefer
from dream_tui.dreaming.read.dives import Diver
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.runs import Options
from dream_tui.dreaming.tidy.editor import Editor, likely_request
from dream_tui.dreaming.tidy.model_steps import ModelTidying
from dream_tui.dreaming.tidy.remarks import Remarks
from dream_tui.errors import DreamError
from dream_tui.memory import personal
from dream_tui.memory.store import Memory
from dream_tui.memory.tombstones import Spans
from dream_tui.models import choice
from dream_tui.models.budget import USUAL_ANSWER, Meter
from dream_tui.models.messages import Message, request_tokens, tokens
from dream_tui.models.notices import CallNotice
from dream_tui.models.profile import Caveat, Profile, profile
from dream_tui.patterns.store import PatternStore
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.settings import OFFLINE, Settings, checked
from dream_tui.text import headline
from dream_tui.workspace import Workspace

PATTERNS_SHOWN = "patterns"
"""The ledger's key for having shown patterns to a model."""
_BATCH = {"rules": 400, "small": 10, "large": 8}
"""Windows per commit."""
_COMPARED, _VERDICTS = 150, 50
"""The tokens that a window's findings usually add to the comparing call, and to its answer."""
_LONGEST_DIVE = 8000
_PERSONAL_SHOWN = 40
_LABEL_TOKENS = 8
_LABELS_PER_CALL = 30
"""A limit on calls is meant for calls that read a whole window."""


class Estimate(msgspec.Struct):
    model: str
    destination: str
    """Where the text would go."""
    sessions: list[Session]
    calls: int
    input_tokens: int
    output_tokens: int
    cost: float | None
    over_budget: bool
    """One run would not get through it."""
    caveats: tuple[Caveat, ...] = ()


@dataclass
class Setup:
    memory: Memory
    catalog: Catalog
    options: Options
    contributes: Callable[[str], bool]
    """Whether the switches let a dream read the session with this id."""
    _made_caller: ModelCaller | None = None

    @property
    def workspace(self) -> Workspace:
        return self.memory.workspace

    @cached_property
    def settings(self) -> Settings:
        """The workspace's, with this run's options and a real model in place of `auto`."""
        names = ("model", "api_base", "review", "budget", "token_budget")
        given = {name: checked(name, value) for name in names if (value := getattr(self.options, name)) is not None}
        chosen = msgspec.structs.replace(self.memory.settings, **given)
        model, api_base = choice.resolve(chosen, self.workspace, self.catalog)
        return msgspec.structs.replace(chosen, model=model, api_base=api_base)

    @cached_property
    def profile(self) -> Profile:
        return profile(self.settings, self.options.output_tokens)

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger(self.workspace)

    @cached_property
    def purged(self) -> Spans:
        return self.catalog.widened(self.memory.graveyard().purged_spans())

    @property
    def by_rules(self) -> bool:
        return self.settings.model == OFFLINE

    @property
    def proposes_by_rules(self) -> bool:
        """A large model is shown the patterns, and words them itself."""
        return self.by_rules or self.profile.small

    @property
    def batch_size(self) -> int:
        if self.by_rules:
            return _BATCH["rules"]
        return _BATCH["small" if self.profile.small else "large"]

    @cached_property
    def instructions(self) -> str:
        return prompts.project_instructions(self.workspace.checkout, self.catalog.mask)

    @cached_property
    def already_told(self) -> str:
        """What a model need not find again: personal memory, and the instruction files."""
        own = sorted(personal.beside(self.memory).active, key=lambda entry: entry.rank)[:_PERSONAL_SHOWN]
        lines = [f"- {headline(self.catalog.mask(entry.text), briefing.LONGEST_ENTRY)}\n" for entry in own]
        if not lines:
            return self.instructions
        return (
            f"{self.instructions}\n\n# The user's personal memory, which every project gets\n{''.join(lines)}".strip()
        )

    def allowed(self, session: Session) -> bool:
        return not session.subagent and self.contributes(session.id)

    @cached_property
    def sessions(self) -> list[Session]:
        return list(filter(self.allowed, self.catalog.sessions(self.workspace)))

    def plan(self, progress: Callable[[int, int], None] = lambda *_: None) -> windows.Reading:
        return windows.plan(self.catalog, self.ledger, self.sessions, self.profile, self.options, self.purged, progress)

    def estimate(self) -> Estimate:
        """Whether findings need a call to compare them shows only later, so only its likely tokens are counted."""
        reading, profile = self.plan(), self.profile
        requests = [*self._reading_requests(reading), *self._tidying_requests(reading)]
        calls, sent = len(requests), sum(requests)
        written = calls * (_LABEL_TOKENS if profile.small else USUAL_ANSWER)
        if not self.proposes_by_rules and len(reading.windows) > 1:
            batches = math.ceil(len(reading.windows) / self.batch_size)
            sent += batches * tokens(prompts.prompt("compare.md")) + len(reading.windows) * _COMPARED
            written += len(reading.windows) * _VERDICTS
        cost = profile.cost(sent, written)
        over = sent + written > self.settings.token_budget if cost is None else cost > self.settings.budget
        figures = (calls, sent, written, cost, over)
        return Estimate(profile.model, profile.destination, reading.sessions, *figures, profile.caveats)

    def model_dreamer(self, emit: Callable[[events.Event], None], patterns: PatternStore) -> Dreamer:
        if self.profile.small:
            return small_model.SmallModelDreamer(self.caller(emit), self._opening())
        room = min(_LONGEST_DIVE, self.profile.window)
        diver = Diver(self.catalog, self.workspace, self.memory.snapshot(), self.allowed, self.purged, room)
        return ModelDreamer(self.caller(emit), self._opening(), self.briefer(patterns), diver)

    def briefer(self, patterns: PatternStore) -> Briefer:
        due = {session.id for session in self.sessions if self.ledger.is_due(session, self.profile.model)}
        mask, room = self.catalog.mask, self.profile.window
        return Briefer(self.memory, patterns, self.already_told, mask, room, due, self.options.again)

    def owes_patterns(self, reading: windows.Reading) -> bool:
        """After an upgrade, a model may have read every session and seen no pattern. That takes a call of its own."""
        if self.proposes_by_rules or reading.windows or self.options.sessions or not self.settings.contribute:
            return False
        return PATTERNS_SHOWN not in self.ledger.judged() and bool(self.ledger.read_turns(self.profile.model))

    def model_tidying(self, *, reads_sessions: bool) -> ModelTidying | None:
        """None where a model has nothing to look at. A limit on calls is meant for reading sessions."""
        if self.proposes_by_rules or self.options.max_calls:
            return None
        memory, seen = self.memory, self.ledger.judged()
        tidying = ModelTidying(memory.snapshot(), memory.layout, self.workspace.checkout, seen)
        return tidying if tidying.choose_pages(self.profile.window, reads_sessions) else None

    def editor(self, emit: Callable[[events.Event], None]) -> Editor:
        remarks = Remarks(self.catalog, self.sessions, self.purged)
        return Editor(self.caller(emit), remarks, self.catalog.mask, self.settings.guidance)

    def caller(self, emit: Callable[[events.Event], None]) -> ModelCaller:
        """One for the whole run, so that all calls share its budget."""
        if not self._made_caller:
            if obstacle := choice.obstacle(self.settings.model, self.settings.api_base):
                raise DreamError(obstacle)
            emit(events.Note(f"Masked text goes to {self.profile.destination}."))
            for caveat in self.profile.caveats:
                emit(events.Note(str(caveat), warning=True))
            self._made_caller = self._new_caller(emit)
        return self._made_caller

    def _new_caller(self, emit: Callable[[events.Event], None]) -> ModelCaller:
        from dream_tui.models.client import Client

        def notify(notice: CallNotice) -> None:
            emit(event_of(notice))

        settings, profile = self.settings, self.profile
        most_calls = self.options.max_calls * (_LABELS_PER_CALL if profile.small else 1)
        meter = Meter(profile, settings.budget, settings.token_budget, most_calls, notify)
        client = Client(profile, meter, settings.timeout, notify)
        # A small model on this machine has the processors to itself. Behind a local proxy there may be any model.
        runs_here = profile.local and (profile.small or profile.model.startswith("ollama"))
        return ModelCaller(client, 1 if runs_here else settings.concurrency, emit)

    def _reading_requests(self, reading: windows.Reading) -> list[int]:
        """The tokens of each."""
        if self.by_rules:
            return []
        opening = request_tokens(self._opening(), small_model.SCHEMA if self.profile.small else prompts.DISTILL_SCHEMA)
        sizes = list(map(tokens, self._questions(reading)))
        if self.profile.small:
            return [opening + size for size in sizes]
        active, room = self.memory.snapshot().active, self.profile.window
        if self.owes_patterns(reading):
            return [opening + briefing.likely_tokens(active, room, room)]
        return [opening + size + briefing.likely_tokens(active, size, room) for size in sizes]

    def _tidying_requests(self, reading: windows.Reading) -> list[int]:
        tidying = self.model_tidying(reads_sessions=bool(reading.windows))
        pages = tidying.pages if tidying else []
        return [likely_request(page, self.profile.window, has_remarks=bool(self.sessions)) for page in pages]

    def _questions(self, reading: windows.Reading) -> list[str]:
        """The text that each call would send after the opening."""
        read = reading.windows[: self.options.max_calls or None]
        if not self.profile.small:
            return [windows.render(window) for window in read]
        found = (finding for window in read for finding in small_model.questions(window))
        return [finding.statement for finding in found if small_model.is_asked(finding)]

    def _opening(self) -> list[Message]:
        mask = self.catalog.mask
        if self.profile.small:
            return small_model.opening(mask(self.settings.guidance))
        return prompts.distill_opening(mask(self.settings.guidance), self.already_told, self.profile.window)
