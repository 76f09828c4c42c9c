"""Whether a command failed with a remembered error, or only showed its text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from dream_tui.delivery.traps import rules
from dream_tui.patterns.commands import GAP
from dream_tui.sessions import delivered
from dream_tui.text import compiled

_SHELL_PREFIX = r"^(?:\S*sh|\(eval\)):(?: line)? ?(?:\d+:)? *"
_VARYING = rf"\s*(?:{GAP}|\.\.\.|<[\w -]+>)\s*|\b[0-9a-f]{{7,}}\b|(?<![\w:.])(?<!port )\d+(?![\w.]|:\d)"
"""Counts differ each time, but an address, a port or an error's code tells one trap from another."""
_QUOTES = str.maketrans(dict.fromkeys('`"‘’“”', "'"))
_COLOUR = r"\x1b\[[\d;]*m"
_ANY_ERRORS_WORDS = (
    r"\b(?:errors?|fatal|fail(?:s|ed|ure)?|permission|access|denied|command|not|found|no|such|file|or|directory|exit"
    r"|code|status|connection|refused|timed?|out|timeout|operation|permitted|tests?|module|unknown|invalid|option|the"
    r"|an?|cannot|find|is|non|zero|\w+error|\w+exception|\d+)\b|\W"
)
_SHOWS_RECORDS = r"dream(?:-tui)?(?: |$)|(?:journalctl|bat|diff|gh (?:issue|pr) (?:view|diff))\b|.* -*logs?\b"
_READS_FILES = r"(?:cat|grep|rg|head|tail|less|sed|awk|jq)\b"
_FROM_MEMORY = r"<!-- dream:|\bfails with\b|^\s*(?:quote|text) = "
_LONGEST_LINE = 2000


class Outcome(NamedTuple):
    command: str
    output: str
    failed: bool | None
    """None where the agent does not say."""


def pieces_of(error: str) -> list[str]:
    """Its parts that are the same each time, in order."""
    bare = compiled(_SHELL_PREFIX).sub("", plain(error)).rstrip(".")
    return [piece.strip() for piece in compiled(_VARYING).split(bare) if piece.strip()]


def plain(text: str) -> str:
    return " ".join(text.translate(_QUOTES).lower().split())


def is_telling(pieces: Sequence[str]) -> bool:
    """Whether it names something, as "permission denied" does not."""
    return len(compiled(_ANY_ERRORS_WORDS).sub("", " ".join(pieces))) > 2


def failed_with(outcome: Outcome, pieces: Sequence[str], command: rules.Words, entry: str) -> bool:
    """`command` is the one that the entry names, if any. An error that names nothing counts only for that one."""
    wording = _wording(pieces)
    is_named = rules.runs(command, outcome.command)
    if not (is_named or is_telling(pieces)) or wording.search(plain(outcome.command)):
        return False
    lines = [line for line in _own_lines(outcome.output, entry) if wording.search(line)]
    if not lines or (outcome.failed is False and not _hides_status(outcome.command)):
        return False
    return _comes_from_running(outcome, lines, command if is_named else ())


def _wording(pieces: Sequence[str]) -> re.Pattern[str]:
    """Whole words at both ends. A piece that is found stays found, or an error with many gaps would take minutes."""
    first, *others = map(re.escape, pieces)
    parts = [rf"(?<![a-z0-9]){first}", *(f".*?{piece}" for piece in others)]
    parts[-1] += r"(?![a-z0-9_-])"
    return re.compile("".join(f"(?>{part})" for part in parts))


def _own_lines(output: str, entry: str) -> list[str]:
    """Without those that quote the memory."""
    said = plain(entry)
    lines = (
        plain(line[:_LONGEST_LINE]) for line in compiled(_COLOUR).sub("", delivered.without_memory(output)).splitlines()
    )
    return [line for line in lines if not compiled(_FROM_MEMORY).search(line) and said not in line]


def _hides_status(line: str) -> bool:
    return len(rules.commands_in(line)) > line.count("&&") + 1


def _comes_from_running(outcome: Outcome, lines: list[str], named: rules.Words) -> bool:
    commands = [rules.without_variables(words) or words for words in rules.commands_in(outcome.command)]
    if named and not rules.only_looks(named):
        return True
    if any(_complains(words, lines, named) for words in commands):
        return True
    if all(map(rules.only_looks, commands)):
        return bool(outcome.failed) and any(map(compiled(_SHELL_PREFIX).match, lines))
    return bool(outcome.failed) or not any(map(_shows_a_file, commands))


def _complains(words: rules.Words, lines: list[str], named: rules.Words) -> bool:
    """As in "cat: illegal option", unless that stands in a file that `cat` shows without the option."""
    has_flags = {word for word in named if word.startswith("-")} <= set(words)
    return (has_flags or not _shows_a_file(words)) and any(line.startswith(f"{words[0]}: ") for line in lines)


def _shows_a_file(words: rules.Words) -> bool:
    """As `tail build.log` does, and `| tail -20` does not."""
    names_file = any(re.fullmatch(r"[^-'\"]\S*[./]\w\S*", word) for word in words[1:])
    return bool(
        compiled(_SHOWS_RECORDS).match(" ".join(words)) or (compiled(_READS_FILES).match(words[0]) and names_file)
    )
