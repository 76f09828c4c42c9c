"""A command that failed, and the change to it that made it work."""

import re
from collections.abc import Iterator, Sequence

from dream_tui.dreaming.findings import Finding
from dream_tui.dreaming.offline.language import data_file, language_of
from dream_tui.memory.terms import terms
from dream_tui.sessions.digest import Passage

_LONGEST_COMMAND = 200
_LOOK_AHEAD = 6
_DECORATION = re.compile(r"^cd \S+ && | 2>&1| 2>/dev/null| \| .*")


def fixes(passages: Sequence[Passage], said: Sequence[Finding]) -> Iterator[Finding]:
    """Fixes that the user also put into words (`said`) are left to those words.

    A statement holds only commands that the agent ran. Their output is a stranger's text, and stays out of memory.
    """
    wording = language_of(" ".join(each.text[:200] for each in passages if each.turn.kind == "human")).data["fixes"]
    explained = [set(terms(finding.statement)) for finding in said]
    for index, passage in enumerate(passages):
        if not passage.turn.failed or not (failed := _command(passage)) or _is("looking", failed):
            continue
        tried = _tried_next(passages[index + 1 : index + 1 + _LOOK_AHEAD])
        if fix := _fix(failed, tried, passage.text):
            news = set(terms(fix)) - set(terms(failed))
            if not any(news and news <= words for words in explained):
                yield Finding(passage, failed, "pitfall", "pitfalls", wording.format(failed=failed, fix=fix))


def _is(cue: str, text: str) -> bool:
    return re.search(data_file("software.toml")["commands"][cue], text, re.X | re.I) is not None


def _command(passage: Passage) -> str:
    tool, _, command = passage.turn.text.partition(": ")
    if len(command) > _LONGEST_COMMAND or "\n" in command or "`" in command or not _is("shell", tool):
        return ""
    return _DECORATION.sub("", command).strip()


def _tried_next(passages: Sequence[Passage]) -> list[str]:
    """The commands that ran without failing before the user spoke again. Another tool's call counts as empty."""
    tried: list[str] = []
    for passage in passages:
        if passage.turn.kind == "human":
            break
        if passage.turn.kind == "call":
            tried.append(_command(passage))
        elif passage.turn.failed and _command(passage) in tried:
            tried.remove(_command(passage))
    return tried


def _fix(failed: str, tried: list[str], error: str) -> str:
    before = failed.split()
    for position, command in enumerate(tried):
        after = command.split()
        added = [word for word in after if word not in before]
        if command == failed:
            prepared = position and _is("preparing", tried[position - 1])
            return f"{tried[position - 1]} && {failed}" if prepared else ""
        if not added or _is("looking", command):
            continue
        if set(before) <= set(after):
            wrapped = after[0] != before[0]
            flagged = added[0].startswith("-") or "=" in added[0]
            if (wrapped or flagged) and not _is("incidental", " ".join(added)):
                return command
        elif (
            after[0] != before[0]
            and before[1:]
            and after[1 - len(before) :] == before[1:]
            and _is("missing", error[:500])
        ):
            return command
    return ""
