"""A command that failed, and the change to it that made it work."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from dream_tui.dreaming.dreamers.findings import Finding
from dream_tui.dreaming.dreamers.offline.language import data_file, fold, language_of
from dream_tui.memory.terms import terms
from dream_tui.sessions.digest import Excerpt
from dream_tui.text import one_line

_LONGEST_COMMAND = 200
_LOOK_AHEAD = 6
_OPENING = 400
_SENTENCE = re.compile(r"\S.*?(?:[.。](?=\s+[A-Z]|\s*$)|。|$)", re.M)
_IDENTIFIER = re.compile(r"`[^`]+`|[A-Za-z]+_\w+|--\w+|\w+=\S+|[a-z]+[A-Z]\w+", re.A)
_DECORATION = re.compile(r"^cd \S+ && | 2>&1| 2>/dev/null| \| .*")


def fixes(excerpts: Sequence[Excerpt], said: Sequence[Finding]) -> Iterator[Finding]:
    """Fixes that the user also put into words (`said`) are left to those words.

    A statement holds only what the agent ran or wrote. A command's output is a stranger's text, and stays out.
    """
    wording = language_of(" ".join(each.text[:200] for each in excerpts if each.turn.kind == "human")).data["fixes"]
    explained = [set(terms(finding.statement)) for finding in said]
    for index, excerpt in enumerate(excerpts):
        if not excerpt.turn.failed or not (failed := _command(excerpt)) or _is("looking", failed):
            continue
        sequel = list(takewhile(lambda each: each.turn.kind != "human", excerpts[index + 1 : index + 1 + _LOOK_AHEAD]))
        tried = _succeeded(sequel)
        if fix := _fix(failed, tried, excerpt.text):
            finding = Finding(excerpt, failed, "pitfall", "pitfalls", wording.format(failed=failed, fix=fix))
            news = set(terms(fix)) - set(terms(failed))
        elif failed in tried and (cause := _stated_cause(sequel[0])):
            finding = Finding(sequel[0], cause, "pitfall", "pitfalls", one_line(cause))
            news = set(terms(" ".join(_IDENTIFIER.findall(cause))))
        else:
            continue
        if not any(news and news <= words for words in explained):
            yield finding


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
