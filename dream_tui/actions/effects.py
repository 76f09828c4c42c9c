"""Whether writing something down helped: how often it came up before and since. These are counts, and no causes."""

from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from dream_tui import instructions
from dream_tui.actions import guards, patterns
from dream_tui.actions.access import Access
from dream_tui.actions.patterns import Recurring
from dream_tui.actions.views import EntryView
from dream_tui.delivery.past import Deliveries
from dream_tui.memory.git import project
from dream_tui.patterns.counts import Share, Timeline
from dream_tui.patterns.store import PatternStore, opened
from dream_tui.text import count

ENOUGH_SESSIONS = 5
NextStep = Literal["reword", "pin", "instruct", "guard", "remember"]

_NEXT_STEPS: dict[NextStep, str] = {
    "reword": "Reword it, so that it says when it applies and what to do.",
    "pin": "Pin it, so that every session starts with it: `dream memory pin {id}`.",
    "instruct": "Put it in the instruction file: `dream bridge --pick {id}`.",
    "guard": "Guard it, so that the command is stopped before it runs: `dream memory guard {id}`.",
    "remember": "Remember the trap, so that an agent is told when the command fails. You can then guard it.",
}


class Others(NamedTuple):
    """How the patterns without an entry moved over the same sessions."""

    patterns: int
    before: float
    """The share of sessions in which one came up, on average."""
    after: float


class Effect(NamedTuple):
    recurring: Recurring
    file: str
    """The instruction file, where a line of that stands in place of an entry."""
    since: float
    """When it was written down. Zero if that is not known."""
    before: Share
    after: Share
    delivered: int
    """Of the sessions in which it came up since, those that are known to have had it."""
    others: Others | None
    can_be_guarded: bool = False
    guarded: bool = False

    @property
    def entry(self) -> EntryView | None:
        return None if self.file else self.recurring.entry

    @property
    def text(self) -> str:
        return self.entry.text if self.entry else self.recurring.instruction

    @property
    def too_early(self) -> bool:
        return self.after.of < ENOUGH_SESSIONS

    @property
    def still_recurs(self) -> bool:
        """Although the agent had it. One slip after a steep fall is no reason to act."""
        has_halved = 2 * self.after.sessions * self.before.of < self.before.sessions * self.after.of
        return self.delivered >= (2 if has_halved else 1)

    @property
    def next_step(self) -> NextStep | None:
        entry, is_trap = self.entry, self.recurring.pattern.kind == "trap"
        if self.guarded:
            return None
        if not self.still_recurs:
            was_missed = self.after.sessions - self.delivered >= 2
            return "pin" if entry and was_missed and not entry.pinned else None
        if entry is None:
            return "remember" if is_trap else "reword"
        if self.can_be_guarded:
            return "guard"
        if not entry.reworded and entry.origin == "learned":
            return "reword"
        if not entry.pinned:
            return "pin"
        return "reword" if self.recurring.is_personal else "instruct"


def measured(access: Access, listed: list[Recurring]) -> list[Effect]:
    """For each of `patterns.listed` that an entry in use, or a line of an instruction file, deals with."""
    written_down = [each for each in listed if each.remembered is not None or each.instruction]
    if not written_down:
        return []
    with opened(access.workspace, access.notify) as store:
        counter = _Counter(access, store, [each for each in listed if each not in written_down])
        return [counter.effect_of(each) for each in written_down]


def of_entry(access: Access, entry: EntryView) -> Effect | None:
    if entry.status not in patterns.IN_USE:
        return None
    listed = patterns.listed(access)
    others = [each for each in listed if each.remembered is None and not each.instruction]
    own = [each for each in listed if each.entry and each.entry.id == entry.id]
    return next(iter(measured(access, own[:1] + others)), None)


def standing(recurring: Recurring, effect: Effect | None) -> str:
    entry, memory = recurring.entry, "personal memory" if recurring.is_personal else "memory"
    words = {
        "not in memory": "Not in memory.",
        "needs review": f"Needs review as {entry and entry.id}.",
        "in memory": f"In {memory} as {entry and entry.id}.",
        "written down": f"Written down in {effect.file if effect and effect.file else 'an instruction file'}.",
        "dismissed": "You dismissed it, so no dream proposes it.",
    }[recurring.status]
    return f"{words.removesuffix('.')}, and still recurring." if effect and effect.still_recurs else words


def counts(effect: Effect) -> str:
    before, after = effect.before, effect.after
    if not before.of:
        words = f"It came up in {after.sessions} of {count(after.of, 'session')} since it was written down."
    elif not after.of:
        words = f"It came up in {before.sessions} of {count(before.of, 'session')} before. There is no session since."
    else:
        earlier = f"{before.sessions} of {count(before.of, 'session')}"
        words = f"It came up in {earlier} before, and in {after.sessions} of {after.of} since."
    if after.sessions == 1 and effect.entry:
        words += f" That session {'had been given it' if effect.delivered else 'is not known to have had it'}."
    elif after.sessions and effect.entry:
        words += f" It was given to the agent in {effect.delivered} of those {after.sessions}."
    return f"{words} It is too early to tell." if effect.too_early else words


def comparison(effect: Effect) -> str:
    if not effect.others or effect.too_early:
        return ""
    number, before, after = effect.others
    return (
        f"Habits also fade on their own: over the same sessions, {count(number, 'pattern')} without an entry"
        f" went from {before:.0%} of sessions to {after:.0%}."
    )


def advice(effect: Effect) -> str:
    if not effect.next_step:
        return ""
    finding = (
        "Written down, and still recurring." if effect.still_recurs else "It recurs in sessions that were not given it."
    )
    return f"{finding} {_NEXT_STEPS[effect.next_step].format(id=effect.entry.id if effect.entry else '')}"


def sentences(effect: Effect) -> list[str]:
    return list(filter(None, [counts(effect), comparison(effect), advice(effect)]))


class _Counter:
    def __init__(self, access: Access, store: PatternStore, without_entry: list[Recurring]) -> None:
        self._access = access
        with store.held_still():
            self._starts, self._agents = store.starts(), store.agents()
        self._timeline = Timeline(self._starts)
        self._without_entry = list(map(self._sessions_of, without_entry))

    def _sessions_of(self, recurring: Recurring) -> list[str]:
        """One may have been switched off since the pattern was listed."""
        return [session for session in recurring.starts if session in self._starts]

    def effect_of(self, recurring: Recurring) -> Effect:
        sessions = self._sessions_of(recurring)
        entry, moment = recurring.entry, recurring.remembered
        if entry is None or moment is None:
            file, moment = self._origin_of(recurring.instruction)
            before, after = self._timeline.split(sessions, moment)
            return Effect(recurring, file, moment, before, after, after.sessions, self._others(moment))
        since = [session for session in sessions if self._starts[session] >= moment]
        deliveries = self._personal_deliveries if recurring.is_personal else self._deliveries
        had = [deliveries.had(entry, each, self._agents[each], self._starts[each]) for each in since]
        effect = Effect(recurring, "", moment, recurring.before, recurring.after, sum(had), self._others(moment))
        if recurring.pattern.kind != "trap":
            return effect
        holder = self._access.personal if recurring.is_personal else self._access
        return effect._replace(can_be_guarded=guards.is_possible(holder, entry), guarded=guards.is_on(holder, entry.id))

    @cached_property
    def _deliveries(self) -> Deliveries:
        return Deliveries(self._access.for_reading)

    @cached_property
    def _personal_deliveries(self) -> Deliveries:
        return Deliveries(self._access.personal.for_reading)

    def _others(self, moment: float) -> Others | None:
        """Of those that had come up by then, as this one had."""
        splits = [self._timeline.split(sessions, moment) for sessions in self._without_entry]
        splits = [(before, after) for before, after in splits if before.sessions and after.of]
        if not splits:
            return None
        earlier = sum(before.sessions / before.of for before, _ in splits)
        later = sum(after.sessions / after.of for _, after in splits)
        return Others(len(splits), earlier / len(splits), later / len(splits))

    def _origin_of(self, line: str) -> tuple[str, float]:
        """The instruction file with this line, and when git says that it was written. Zero if git does not know."""
        checkout = self._access.workspace.checkout
        for file in map(Path, instructions.of_project(str(checkout))):
            lines = [each.strip() for each in self._access.mask(instructions.read(str(file))).splitlines()]
            if line in lines:
                return file.name, project.line_time(file, lines.index(line) + 1) or 0
        return "an instruction file", 0
