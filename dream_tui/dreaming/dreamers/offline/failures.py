"""A command that failed once, and what it needed. Failures that recur are traps, in `patterns`."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from dream_tui.dreaming.dreamers.findings import Finding
from dream_tui.dreaming.dreamers.offline.language import Language, data_file, fold, language_of
from dream_tui.memory.terms import terms
from dream_tui.sessions.digest import Excerpt
from dream_tui.text import one_line

_LONGEST_COMMAND = 200
_LOOK_AHEAD = 6
_MERIT = 0.6
_OPENING = 400
_SENTENCE = re.compile(r"\S.*?(?:[.。](?=\s+[A-Z]|\s*$)|。|$)", re.M)
_IDENTIFIER = re.compile(r"`[^`]+`|[A-Za-z]+_\w+|--\w+|\w+=\S+|[a-z]+[A-Z]\w+", re.A)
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
        tried = _succeeded(sequel)
        if fix := _fix(failed, tried):
            source, quote, statement = excerpt, failed, wording.format(failed=failed, fix=fix)
            news = set(terms(fix)) - set(terms(failed))
        elif failed in tried and (cause := _stated_cause(sequel[0])):
            source, quote, statement = sequel[0], cause, one_line(cause)
            news = set(terms(" ".join(_IDENTIFIER.findall(cause))))
        else:
            continue
        if not any(news and news <= words for words in explained):
            yield Finding(source, quote, "pitfall", "pitfalls", statement, merit=_MERIT)


def _users_language(excerpts: Sequence[Excerpt]) -> Language:
    return language_of(" ".join(each.text[:200] for each in excerpts if each.turn.kind == "human"))


def _failed_command(excerpt: Excerpt) -> str:
    """Empty also for a command that only looks around, since its failure is an answer."""
    command = _command(excerpt) if excerpt.turn.failed else ""
    return "" if command and _is("looking", command) else command


def _stated_cause(reply: Excerpt) -> str:
    """The agent's sentence on what the command needs, if it names something exact."""
    if reply.turn.kind == "assistant":
        for sentence in _SENTENCE.findall(reply.text[:_OPENING]):
            if _IDENTIFIER.search(sentence) and language_of(sentence).has("requirement", fold(sentence)):
                return str(sentence)
    return ""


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
        is_prepared = command.endswith(f" && {failed}") and _is("preparing", command)
        if is_prepared or _adds_a_setting(failed.split(), command.split()):
            return command
    return ""


def _adds_a_setting(before: list[str], after: list[str]) -> bool:
    """The same words, with a variable or a flag, which may have a value."""
    added = [word for word in after if word not in before]
    if not set(before) < set(after) or len(added) > 2:
        return False
    return (added[0].startswith("-") or "=" in added[0]) and not _is("incidental", " ".join(added))
