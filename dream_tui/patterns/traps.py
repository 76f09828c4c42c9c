"""Traps: calls that fail from one cause in several sessions, and the way round that worked more than once."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dream_tui.patterns.commands import GAP, Command
from dream_tui.patterns.failures import Failure
from dream_tui.patterns.ways import Way

FEWEST_SESSIONS = 3

_QUOTED = re.compile(r"['\"].*['\"]")
_USUAL_FIX = 0.3
"""Where the error is no refusal, the code may simply have been wrong. Then the same fix must work this often."""
_OFTEN = 5
"""A refusal in this many sessions is worth knowing of, even if nothing got round it twice."""
_SAME_FAILURES = 0.6
_LONGEST_COMMAND = 110


class Trap(NamedTuple):
    text: str
    fixed: int
    """The number of sessions in which its way round worked."""
    failures: list[Failure]
    """One for each session, oldest first."""


class _Group(NamedTuple):
    way: str
    main: list[Failure]
    """Those with the error that the entry quotes."""
    others: list[Failure]


def traps(by_cause: Iterable[list[Failure]]) -> list[Trap]:
    """One cause may show as several errors: in the same output, or as different things that one step puts right."""
    causes = [_Group(_usual_way(failures), failures, []) for failures in by_cause]
    causes.sort(key=lambda cause: (-len(_fixed_by(cause.way, cause.main)), -len(cause.main), cause.main[0].cause))
    groups: list[_Group] = []
    for cause in causes:
        same = next((group for group in groups if _is_same_trap(group, cause)), None)
        if same:
            same.others.extend(cause.main)
        elif cause.way or len(cause.main) >= _OFTEN:
            groups.append(cause)
    return [trap for trap in map(_trap, groups) if trap]


def _usual_way(failures: Sequence[Failure]) -> str:
    sessions = Counter(key for failure in failures for key in _keys(failure))
    return min(sessions, key=lambda key: (-sessions[key], key.startswith("first"), key), default="")


def _keys(failure: Failure) -> set[str]:
    return {key for way in failure.ways for key in way.keys}


def _fixed_by(key: str, failures: Iterable[Failure]) -> list[Way]:
    """That way round, as each session took it."""
    return list({each.session: way for each in failures for way in each.ways if key in way.keys}.values())


def _is_same_trap(group: _Group, cause: _Group) -> bool:
    first, other = group.main[0], cause.main[0]
    turns = {failure.turn for failure in group.main}
    if sum(failure.turn in turns for failure in cause.main) >= _SAME_FAILURES * len(cause.main):
        return True
    if cause.way:  # Where it seldom helped, the step may have been chance.
        helped = len(_fixed_by(group.way, cause.main))
        return helped > _USUAL_FIX * len(cause.main) and first.refusal == other.refusal
    # Such as two modules that the same program cannot find.
    return first.words[0] == other.words[0] and _QUOTED.sub("", first.cause) == _QUOTED.sub("", other.cause)


def _trap(group: _Group) -> Trap | None:
    failures = [*group.others, *group.main]
    by_session = {failure.session: failure for failure in failures}
    if len(by_session) < FEWEST_SESSIONS:
        return None
    ways = _fixed_by(group.way, failures)
    if len(ways) > 1 and (group.main[0].refusal or len(ways) >= _USUAL_FIX * len(by_session)):
        way_round = _way_round(ways)
    elif group.main[0].refusal and len(ways := _substitutes(group.main)) > 1:
        way_round = f"What worked: {' or '.join(dict.fromkeys(_example([way]) for way in ways[-2:]))}."
    elif group.main[0].refusal and len(group.main) >= _OFTEN:
        way_round = "No way round is known yet."
    else:
        return None
    text = f"{_what_fails(group.main)} {way_round}"
    return Trap(text, len(ways), sorted(by_session.values(), key=lambda failure: failure.time))


def _substitutes(failures: list[Failure]) -> list[Way]:
    """Each session may have found another command that does the job."""
    return list({each.session: way for each in failures for way in each.ways if way.how == "instead"}.values())


def _what_fails(failures: list[Failure]) -> str:
    error = Counter(failure.error for failure in failures).most_common(1)[0][0]
    program = Counter(failure.words[0] for failure in failures).most_common(1)[0][0]
    alike = [failure for failure in failures if failure.words[0] == program]
    call = _named(_typical([failure.words for failure in alike]), alike[0].in_shell)
    return f"{call[0].upper()}{call[1:]} fails with “{error}”."


def _way_round(ways: list[Way]) -> str:
    way = ways[0]
    if way.how == "advice":
        return f"What worked is its advice: “{way.words[0]}”."
    if way.how == "quoted":
        return f"Quote the argument, as in {_named(way.words, way.in_shell)}."
    return f"Run {_example(ways)} first." if way.how == "first" else f"Use {_example(ways)} instead."


def _example(ways: list[Way]) -> str:
    return _named(_typical([way.words for way in ways]), ways[0].in_shell)


def _named(words: Sequence[str], in_shell: bool) -> str:
    if in_shell:
        return _code(" ".join(words))
    tool, argument = words[0], " ".join(words[1:])
    return f"the {tool} tool on {_code(argument)}" if argument.strip(GAP) else f"the {tool} tool"


def _code(text: str) -> str:
    shown = text if len(text) <= _LONGEST_COMMAND else text[:_LONGEST_COMMAND].rsplit(" ", 1)[0] + f" {GAP}"
    return f"`{shown.replace('`', chr(39))}`"


def _typical(commands: Sequence[Sequence[str]]) -> list[str]:
    """The one most like the others, with a gap for the paths, numbers and texts that differ each time."""
    holders = Counter(word for words in commands for word in set(words))

    def usualness(words: Sequence[str]) -> tuple[int, int]:
        return sum(2 * holders[word] - len(commands) - 1 for word in set(words)), -len(" ".join(words))

    example = Command(tuple(max(commands, key=usualness)))
    typical: list[str] = []
    for word in example.words:
        if word in example.outline or (holders[word] > 1 and 2 * holders[word] >= len(commands)):
            typical.append(word)
        elif not typical[-1].endswith(GAP):
            typical.append(_common_folder(word, commands) + GAP)
    return typical


def _common_folder(word: str, commands: Sequence[Sequence[str]]) -> str:
    """The end of the word's folder, as far as most of the commands share it."""
    folders = os.path.dirname(word).split("/")
    for start in range(len(folders)):
        ending = "/".join(folders[start:]) + "/"
        inside = sum(any(ending in each for each in words) for words in commands)
        if len(ending) > len(GAP) + 1 and inside > 1 and 2 * inside > len(commands):
            return f"{GAP}/{ending}" if start else ending
    return ""
