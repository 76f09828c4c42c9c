"""Traps: calls that fail from one cause in several sessions, and the workaround that worked more than once."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from dream_tui.patterns.commands import GAP, Command
from dream_tui.patterns.failures import Failure
from dream_tui.patterns.groups import LEAST_SESSIONS
from dream_tui.patterns.ways import Way

_QUOTED = re.compile(r"['\"].*['\"]")
_USUAL_FIX = 0.3
"""Where the error is no refusal, the code may simply have been wrong. Then the same fix must work this often."""
_OFTEN = 5
"""A refusal in this many sessions is worth knowing of, even if nothing got round it twice."""
_LONGEST_COMMAND = 110
_SENTENCES = {"first": "Run {} first.", "instead": "Use {} instead.", "quoted": "Quote the argument, as in {}."}


class Trap(NamedTuple):
    text: str
    call: str
    """The failing command, with gaps for what differs each time."""
    error: str
    fix: str
    """The command that gets round it, if there is one."""
    score: float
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
    by_sign: dict[object, _Group] = {}
    for cause in causes:
        same = next((by_sign[sign] for sign in _signs_to_join(cause) if sign in by_sign), None)
        if same:
            same.others.extend(cause.main)
            continue
        groups.append(cause)
        for sign in _signs_of(cause):
            by_sign.setdefault(sign, cause)
    return [trap for trap in map(_trap, groups) if trap]


def _signs_of(cause: _Group) -> list[object]:
    first = cause.main[0]
    return [*(failure.turn for failure in cause.main), (cause.way, first.refusal), _complaint(first)]


def _signs_to_join(cause: _Group) -> list[object]:
    """Its calls, its workaround, or if it has no sure way of its own, its complaint about another name."""
    first, fixed = cause.main[0], len(_fixed_by(cause.way, cause.main))
    signs: list[object] = []
    if fixed > _USUAL_FIX * len(cause.main):  # Where it seldom helped, the step may have been chance.
        signs.append((cause.way, first.refusal))
    signs += [failure.turn for failure in (cause.main if fixed < 2 else cause.main[:1])]
    if fixed < 2:
        signs.append(_complaint(first))
    return signs


def _complaint(failure: Failure) -> tuple[str, str]:
    return failure.words[0], _QUOTED.sub("", failure.cause)


def _usual_way(failures: Sequence[Failure]) -> str:
    sessions = Counter(key for failure in failures for key in _keys(failure))
    return min(sessions, key=lambda key: (-sessions[key], key.startswith("first"), key), default="")


def _keys(failure: Failure) -> set[str]:
    return {key for way in failure.ways for key in way.keys}


def _fixed_by(key: str, failures: Iterable[Failure]) -> list[Way]:
    """That workaround, as each session took it."""
    return list({each.session: way for each in failures for way in each.ways if key in way.keys}.values())


def _trap(group: _Group) -> Trap | None:
    by_session = {failure.session: failure for failure in (*group.others, *group.main)}
    if len(by_session) < LEAST_SESSIONS or not (remedy := _remedy(group, len(by_session))):
        return None
    error = Counter(failure.error for failure in group.main).most_common(1)[0][0]
    program = Counter(failure.words[0] for failure in group.main).most_common(1)[0][0]
    alike = [failure for failure in group.main if failure.words[0] == program]
    words = _typical([failure.words for failure in alike])
    call = _named(words, alike[0].in_shell)
    return Trap(
        text=f"{call[0].upper()}{call[1:]} fails with “{error}”. {remedy.sentence}",
        call=" ".join(words),
        error=error,
        fix=remedy.command,
        score=remedy.merit * math.log2(len(by_session)),
        failures=sorted(by_session.values(), key=lambda failure: failure.time),
    )


class _Remedy(NamedTuple):
    sentence: str
    command: str
    merit: float
    """On the scale of demands, where about 1 is a plain lesson."""


def _remedy(group: _Group, sessions: int) -> _Remedy | None:
    failures, refusal = [*group.others, *group.main], group.main[0].refusal
    ways = _fixed_by(_usual_way(failures), failures)
    if len(ways) > 1 and refusal:
        return _workaround(ways, merit=1.5)
    if len(ways) > 1 and len(ways) >= _USUAL_FIX * sessions:
        return _workaround(ways, merit=0.8)
    if len(substitutes := _substitutes(group.main)) > 1:
        examples = dict.fromkeys(_named(_typical([way.words]), way.in_shell) for way in substitutes[-2:])
        return _Remedy(f"What worked instead: {' or '.join(examples)}.", "", merit=1.0)
    if group.main[0].by_rule:
        return _Remedy("This is a rule here, so keep to it.", "", merit=1.0)
    if refusal and len(group.main) >= _OFTEN:
        return _Remedy("No workaround is known yet.", "", merit=0.5)
    return None


def _substitutes(failures: list[Failure]) -> list[Way]:
    """Each session may have found another command that does the job."""
    return list({each.session: way for each in failures for way in each.ways if way.how == "instead"}.values())


def _workaround(ways: list[Way], merit: float) -> _Remedy:
    way = ways[0]
    if way.how == "advice":
        return _Remedy(f"Its advice works: “{way.words[0]}”.", "", merit)
    words = way.words if way.how == "quoted" else _typical([each.words for each in ways])
    # With gaps in it, a deletion is no command to hand to an agent.
    sentence = "It worked after {}." if words[0] == "rm" else _SENTENCES[way.how]
    return _Remedy(sentence.format(_named(words, way.in_shell)), " ".join(words), merit)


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
