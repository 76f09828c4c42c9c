"""Which commands a guard stops. The hook and the preview both ask here. In doubt, a command goes through."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from dream_tui.patterns.commands import GAP, Call, Command

Words = Sequence[str]

_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_PLACEHOLDER = re.compile(r"<[\w -]+>|(?<!\S)\.\.\.(?!\S)")
_ASKS_FOR_HELP = {"--help", "--version"}
_CHANGES_THE_SHELL = {"source", ".", "export", "eval", "alias", "nvm", "conda"}
"""After one of these, the same words may run another program, or run it in other surroundings."""


class Rule(NamedTuple):
    """Gaps in its words stand for any text."""

    command: Words
    instead: Sequence[Words]
    first: Sequence[Words]
    """Once a session has run one of these, the command is no longer known to fail."""

    def stops(self, line: str) -> bool:
        for words in commands_in(line):
            if _fits(self.command, words) and not self._goes_round(words):
                return True
            if (
                words[0] in _CHANGES_THE_SHELL
                or self._prepares(words)
                or any(_fits(way, words) for way in self.instead)
            ):
                return False
        return False

    def is_lifted_by(self, line: str) -> bool:
        return any(map(self._prepares, commands_in(line)))

    @property
    def is_vague(self) -> bool:
        """Its workaround is the same command with other files or texts, so the two cannot be told apart."""
        has_gap = any(GAP in word for word in self.command)
        return any(_fits(self.command, way) and not self._mends(way, has_gap) for way in self.instead)

    def _mends(self, way: Words, has_gap: bool) -> bool:
        added = self._added_by(way)
        return any(word.startswith("-") or _ASSIGNMENT.match(word) for word in added) if has_gap else bool(added)

    def _prepares(self, words: Words) -> bool:
        return any(_fits(head(step), words) for step in self.first)

    def _goes_round(self, words: Words) -> bool:
        added = {word for way in self.instead if _is_variant(way, self.command) for word in self._added_by(way)}
        passing = {word.partition("=")[0] for word in added | _ASKS_FOR_HELP}
        return any(word.partition("=")[0] in passing for word in words)

    def _added_by(self, way: Words) -> set[str]:
        return {word for word in way if word not in self.command and word not in (GAP, "--")}


def commands_in(line: str) -> list[Words]:
    commands = (_unbracketed(command.words) for command in Call(f"Bash: {line}").commands)
    return [words for words in commands if words]


def as_named(command: str) -> list[Words]:
    """The commands in a span of an entry, with a gap for each placeholder."""
    return [words for words in commands_in(_PLACEHOLDER.sub(GAP, command)) if words[0] != "cd"]


def subcommands(words: Words) -> Words:
    """The program, and the words up to its first flag or gap."""
    return list(takewhile(lambda word: not word.startswith("-") and GAP not in word, without_variables(words)))


def head(words: Words) -> Words:
    """Such as `docker compose up`, whichever service follows."""
    return subcommands(words)[:3]


def only_looks(words: Words) -> bool:
    return Command(tuple(words)).only_looks


def without_variables(words: Words) -> Words:
    return words[len(list(takewhile(_ASSIGNMENT.match, words))) :]


def runs(named: Words, line: str) -> bool:
    """Whether the line has this program with these subcommands, whatever else it is given."""
    return any(_fits(subcommands(named), words) for words in commands_in(line))


def _unbracketed(words: Words) -> Words:
    """As in `(cd web && npm test)`."""
    bare = [words[0].lstrip("("), *words[1:]]
    if bare[-1].count(")") > bare[-1].count("("):
        bare[-1] = bare[-1].removesuffix(")")
    return list(filter(None, bare))


def _is_variant(way: Words, command: Words) -> bool:
    """It is the same command with something added, or only that something."""
    program = without_variables(way)
    return not program or program[0].startswith("-") or _fits(subcommands(command), way)


def _fits(named: Words, words: Words) -> bool:
    """The same program and subcommands, and among the rest, each flag and argument that is named."""
    leading, given = subcommands(named), without_variables(words)
    if not leading or list(given[: len(leading)]) != leading:
        return False
    rest = [*words[: len(words) - len(given)], *given[len(leading) :]]
    wanted = [word for word in named if word not in leading and word != GAP]
    return all(any(_is_like(word, each) for each in rest) for word in wanted)


def _is_like(named: str, word: str) -> bool:
    if GAP in named:
        return re.fullmatch(".*".join(map(re.escape, named.split(GAP))), word) is not None
    return named == word or named in word.split(",") or (named.startswith("--") and word.startswith(f"{named}="))
