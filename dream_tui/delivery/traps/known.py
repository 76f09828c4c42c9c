"""The traps that a memory's entries tell of: by their words, their quotes, and the patterns that they stand for."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from dream_tui import masking
from dream_tui.delivery.traps import errors, rules
from dream_tui.delivery.traps.rules import Rule, Words
from dream_tui.memory.entry import Entry
from dream_tui.memory.store import Memory
from dream_tui.patterns import saved
from dream_tui.patterns.causes import causes
from dream_tui.patterns.commands import GAP
from dream_tui.patterns.pattern import Pattern
from dream_tui.patterns.trap_text import Told, covers, may_quote_error, told_by

_MAY_TELL_OF_ONE = re.compile(r"fail|error|crash|throws|raises|dies|not found")
_OF_A_COMMAND = ("failed command", "tool output")
_ANY_SCRIPT = (["-c", GAP], ["-e", GAP])
_NAME_IN_ERROR = re.compile(r"['\"]([\w-]+)['\"]")


class Trap(NamedTuple):
    errors: list[list[str]]
    """Each as the pieces that stay the same."""
    rule: Rule | None
    """None if no failing command is named."""


class KnownTraps:
    """All that it gives is masked."""

    def __init__(self, memory: Memory) -> None:
        self._mask = masking.masker(memory.settings)
        self._patterns = saved.traps_of(memory.workspace)

    def with_error(self, entry: Entry) -> Trap | None:
        """The entry's trap, if an error is known for it. This is quick for the many entries about other things."""
        trap = self.of(entry) if _may_name_error(entry) or self._pattern_of(entry) else None
        return trap if trap and trap.errors and (trap.rule or entry.kind == "pitfall") else None

    def of(self, entry: Entry) -> Trap:
        told = told_by(self._mask(entry.text))
        named = [*told.errors, *map(self._mask, _quoted_errors(entry))]
        if pattern := self._pattern_of(entry):
            named.append(self._mask(pattern.error))
            told = told if told.command else told_by(self._mask(pattern.text))
        found = {tuple(errors.pieces_of(error.replace(masking.MASK, GAP))) for error in named}
        return Trap([list(pieces) for pieces in sorted(found) if pieces], _rule(told, named))

    def _pattern_of(self, entry: Entry) -> Pattern | None:
        return next((each for each in self._patterns if _cites(entry, each) or covers(entry.text, each)), None)


def _may_name_error(entry: Entry) -> bool:
    if _MAY_TELL_OF_ONE.search(entry.text.lower()):
        return True
    if entry.kind != "pitfall":
        return False
    return any(each.speaker in _OF_A_COMMAND for each in entry.evidence) or may_quote_error(entry.text)


def _cites(entry: Entry, pattern: Pattern) -> bool:
    return any(evidence.overlaps(each.turn, each.span) for evidence in entry.evidence for each in pattern.cited)


def _quoted_errors(entry: Entry) -> Iterator[str]:
    """A test that failed is no trap's error, so only refusals count."""
    for evidence in entry.evidence:
        if evidence.speaker in _OF_A_COMMAND:
            yield from (cause.error for cause in causes(evidence.quote, failed=True) if cause.refusal)


def _rule(told: Told, its_errors: list[str]) -> Rule | None:
    named = rules.as_named(told.command)
    if not named:
        return None
    command = next((words for words in named if not rules.only_looks(words)), named[0])
    instead: list[Words] = []
    first = [words for step in told.first for words in rules.as_named(step) if words != command]
    for way in filter(None, map(rules.as_named, told.instead)):
        *leading, last = way
        if leading and last == command:
            first += leading
        else:
            instead += way
    return Rule(_with_refused_names(command, its_errors), instead, first)


def _with_refused_names(command: Words, its_errors: list[str]) -> Words:
    """Of a list such as `--json state,merged`, or a script after `-c`, only what the error names is the trap."""
    refused = _NAME_IN_ERROR.findall(" ".join(its_errors))
    if refused and list(command[-2:]) in _ANY_SCRIPT:
        return [*command[:-1], f"{GAP}{refused[0]}{GAP}"]
    return [next((name for name in word.split(",") if name in refused), word) for word in command]
