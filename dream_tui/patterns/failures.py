"""The failed calls of one session, each with its cause and with what the agent did to get round it."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from dream_tui.patterns.causes import Cause, causes
from dream_tui.patterns.commands import Call, Command, terms_of
from dream_tui.patterns.ways import Sequel, Way, subject_of, workaround

_LOOK_AHEAD = 16
_MOST_WAYS = 6


class Attempt(NamedTuple):
    """A call with its result. `output` is empty where it was not worth reading."""

    turn: str
    time: float
    call: Call
    failed: bool
    output: str
    troubled: bool = False
    """It counts as successful, but its output tells of errors."""
    offset: int = 0
    """Where the output starts in the text that a quote's span counts in."""
    guarded: bool = False
    """A guard stopped it, so it never ran."""


class Failure(msgspec.Struct, frozen=True):
    session: str
    turn: str
    time: float
    cause: str
    refusal: bool
    error: str
    quote: str
    span: tuple[int, int]
    words: tuple[str, ...]
    """The command that failed."""
    in_shell: bool
    ways: tuple[Way, ...] = ()
    by_rule: bool = False

    @property
    def texts(self) -> list[str]:
        """All that it holds of the transcript, the quote first."""
        return [self.quote, " ".join(self.words), *(" ".join(way.words) for way in self.ways)]

    def with_ways(self, ways: Sequence[Way]) -> "Failure":
        return msgspec.structs.replace(self, ways=tuple(dict.fromkeys([*self.ways, *ways]))[:_MOST_WAYS])


def failures(session: str, attempts: Sequence[Attempt]) -> list[Failure]:
    """A retry is no new failure, so each cause is given once, with every workaround that the session found."""
    found = [_causes_of(attempt) for attempt in attempts]
    sequels = [
        Sequel(attempt.call, went_well=not (attempt.failed or attempt.troubled or its_causes))
        for attempt, its_causes in zip(attempts, found, strict=True)
    ]
    by_cause: dict[str, Failure] = {}
    for number, attempt in enumerate(attempts):
        for cause in found[number]:
            culprit = _culprit(attempt.call, cause)
            failure = _failure(session, attempt, cause, culprit)
            first = by_cause.setdefault(failure.cause, failure)
            if way := workaround(attempt.call, culprit, cause, sequels[number + 1 : number + 1 + _LOOK_AHEAD]):
                by_cause[failure.cause] = first.with_ways([way])
    return list(by_cause.values())


def _causes_of(attempt: Attempt) -> list[Cause]:
    """An edit fails when the agent slips, and a search when it guesses. Neither says anything about the project."""
    call = attempt.call
    if not attempt.output or not call.commands:
        return []
    if not (call.is_shell or call.reads) and call.commands[0].only_looks:
        return []
    found = causes(attempt.output, failed=attempt.failed)
    if call.edits:
        return [cause for cause in found if cause.by_rule and "hook" in attempt.output.partition("\n")[0].lower()]
    return found


def _culprit(call: Call, cause: Cause) -> Command:
    """Of a line of several commands, the one that the error speaks of, or else the first that does any work."""
    subject = subject_of(cause)
    named = terms_of(cause.error)

    def likelihood(command: Command) -> tuple[bool, bool, int, bool, bool]:
        program = command.words[0]
        complains = f"{program}:" in cause.error
        return complains, not command.only_looks, len(command.terms & subject), program in named, not command.leads_up

    return max(call.commands, key=likelihood)


def _failure(session: str, attempt: Attempt, cause: Cause, culprit: Command) -> Failure:
    start, end = cause.span
    return Failure(
        session=session,
        turn=attempt.turn,
        time=attempt.time,
        cause=_key(attempt.call, cause, culprit),
        refusal=cause.refusal,
        error=cause.error,
        quote=attempt.output[start:end],
        span=(attempt.offset + start, attempt.offset + end),
        words=culprit.words,
        in_shell=culprit.in_shell,
        by_rule=cause.by_rule,
    )


def _key(call: Call, cause: Cause, culprit: Command) -> str:
    if call.reads:  # Such errors do not name the file. A missing one goes by its name, and a large one by its folder.
        folder, _, name = call.argument.rpartition("/")
        return f"{cause.key} {folder.rpartition('/')[2]}/{'' if 'exceeds' in cause.key else name}"
    if cause.by_rule:  # One hook may say the same of many programs.
        return f"{cause.key} {culprit.words[0]}"
    return cause.key if cause.refusal else f"{cause.key} {' '.join(culprit.head)}"
