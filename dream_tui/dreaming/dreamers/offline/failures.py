"""A command that failed once and ran with one more setting or step. Failures that recur are traps, in `patterns`."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from dream_tui.dreaming.dreamers.findings import Finding
from dream_tui.dreaming.dreamers.offline.language import Language, data_file, language_of
from dream_tui.memory.terms import terms
from dream_tui.sessions.digest import Excerpt

_LONGEST_COMMAND = 200
_LOOK_AHEAD = 6
_DECORATION = re.compile(r"^cd \S+ && | 2>&1| 2>/dev/null| \| .*")


def fixes(excerpts: Sequence[Excerpt], said: Sequence[Finding]) -> Iterator[Finding]:
    """Fixes that the user also put into words (`said`) are left to those words.

    A statement holds only what the agent ran or wrote. A command's output is a stranger's text, and stays out.
    """
    wording = _users_language(excerpts).data["fixes"]
    explained = [set(terms(finding.statement)) for finding in said]
    for index, excerpt in enumerate(excerpts):
        failed = _failed_command(excerpt)
        if not failed:
            continue
        following = excerpts[index + 1 : index + 1 + _LOOK_AHEAD]
        sequel = list(takewhile(lambda each: each.turn.kind != "human", following))
        fix = _fix(failed, _succeeded(sequel))
        news = set(terms(fix)) - set(terms(failed))
        if news and not any(news <= words for words in explained):
            yield Finding(excerpt, failed, "pitfall", "pitfalls", wording.format(failed=failed, fix=fix))


def _users_language(excerpts: Sequence[Excerpt]) -> Language:
    return language_of(" ".join(each.text[:200] for each in excerpts if each.turn.kind == "human"))


def _failed_command(excerpt: Excerpt) -> str:
    """Empty also for a command that only looks around, since its failure is an answer."""
    command = _command(excerpt) if excerpt.turn.failed else ""
    return "" if command and _is("looking", command) else command


def _is(cue: str, text: str) -> bool:
    return re.search(data_file("software.toml")["commands"][cue], text, re.X | re.I) is not None


def _command(excerpt: Excerpt) -> str:
    tool, _, command = excerpt.turn.text.partition(": ")
    if len(command) > _LONGEST_COMMAND or "\n" in command or "`" in command or not _is("shell", tool):
        return ""
    return _DECORATION.sub("", command).strip()


def _succeeded(excerpts: Sequence[Excerpt]) -> list[str]:
    """The commands that ran without failing. Another tool's call counts as empty."""
    tried: list[str] = []
    for excerpt in excerpts:
        if excerpt.turn.kind == "call":
            tried.append(_command(excerpt))
        elif excerpt.turn.failed and _command(excerpt) in tried:
            tried.remove(_command(excerpt))
    return tried


def _fix(failed: str, tried: list[str]) -> str:
    for position, command in enumerate(tried):
        if command == failed:
            prepared = position and _is("preparing", tried[position - 1])
            return f"{tried[position - 1]} && {failed}" if prepared else ""
        if _adds_a_setting(failed.split(), command.split()):
            return command
    return ""


def _adds_a_setting(before: list[str], after: list[str]) -> bool:
    """The same words, with a variable or a flag, which may have a value."""
    added = [word for word in after if word not in before]
    if not set(before) < set(after) or len(added) > 2:
        return False
    return (added[0].startswith("-") or "=" in added[0]) and not _is("incidental", " ".join(added))
