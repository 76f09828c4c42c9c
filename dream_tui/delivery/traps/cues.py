"""What the launcher greps for in an agent's JSON. A tool call that shows none of it never starts Python."""

import json
import re
from collections.abc import Iterable, Sequence

from dream_tui.delivery.traps import rules
from dream_tui.delivery.traps.rules import Rule, Words

_SHORTEST = 5
"""In bytes. A shorter cue would start Python for most calls."""
_MAY_BE_ESCAPED = re.compile(r"""['\\/<>&]""")
_PLAIN = re.compile(r"[\w.:=@,+-]+", re.ASCII)
_COMMAND_STARTS = r'([:,] ?"|[;&|({!]|\\[nt]|\\u0026|(=[^ ]*|do|then|else|if|while|until|time) ) *'


def of_errors(errors: Iterable[Sequence[str]]) -> set[str]:
    """Fixed strings: of each error, the longest part that every agent's JSON spells alike."""
    cues = set()
    for pieces in errors:
        longest = max((part.strip() for piece in pieces for part in _MAY_BE_ESCAPED.split(piece)), key=len)
        if len(longest.encode()) >= _SHORTEST:
            cues |= {longest, json.dumps(longest)[1:-1]}
    return cues


def of_rules(guarded: Iterable[Rule]) -> set[str]:
    """Extended regular expressions: for the commands that are stopped, and for those that lift a guard."""
    cues = set()
    for rule in guarded:
        flags = [word for word in rule.command if word.startswith("-") and _PLAIN.fullmatch(word)]
        flag = f".*{_literal(max(flags, key=len))}" if flags else ""
        cues.add(_opening(rules.subcommands(rule.command)) + flag)
        cues.update(_opening(rules.head(step)) for step in rule.first if rules.head(step))
    return cues


def _opening(words: Words) -> str:
    return _COMMAND_STARTS + r"( |\\t)+".join(map(_literal, words))


def _literal(word: str) -> str:
    return "".join(_spelled(character) for character in word)


def _spelled(character: str) -> str:
    if not _PLAIN.fullmatch(character):
        return "[^ ]+"
    return f"[{character}]" if character in ".+" else character
