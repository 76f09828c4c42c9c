"""What a session did to its project. Commits are read from the transcript when asked for, not while indexing."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from dream_tui.sessions.catalog.queries import Catalog, Session, Turn

_COMMITTING = re.compile(r"\bgit\b(?:.*\b(?:commit|cherry-pick|revert)\b|.{300})", re.S)
"""The catalog holds only the start of a long command."""
_COMMIT_LINE = re.compile(r"^(?:Output: )?\[(\S+|detached HEAD)(?: \([^)\n]+\))? ([0-9a-f]{7,64})\] (.*)", re.M)


class Commit(NamedTuple):
    id: str
    branch: str
    subject: str
    turn: str


class Work(NamedTuple):
    branches: list[str]
    files: list[str]
    """Relative to the session's folder, if they lie in it."""
    commits: list[Commit]


def work_of(catalog: Catalog, session: Session) -> Work:
    """Its subagents' files and commits are its own too."""
    family = [session, *catalog.subagents(session)]
    paths = [path for each in family for path in catalog.changed_files(each)]
    files = {within(session.cwd, path) for path in paths}
    commits = {commit.id: commit for each in family for commit in _commits(catalog, each)}
    inside_first = sorted(files, key=lambda file: (file.startswith("/"), file))
    return Work(catalog.branches(session), inside_first, list(commits.values()))


def within(folder: str, file: str) -> str:
    path = PurePosixPath(file)
    return str(path.relative_to(folder)) if path.is_relative_to(folder) else file


def _commits(catalog: Catalog, session: Session) -> Iterator[Commit]:
    results = list(_results_of_committing(catalog.turns(session)))
    texts = catalog.texts(results)
    for result in results:
        for branch, commit, subject in _COMMIT_LINE.findall(texts[result.key]):
            yield Commit(commit, branch, subject.strip(), result.id)


def _results_of_committing(turns: Iterable[Turn]) -> Iterator[Turn]:
    """A result does not name its call, so those are taken that come while a committing call may be open."""
    unanswered, is_committing = 0, False
    for turn in turns:
        if turn.kind == "human":
            unanswered = 0
        elif turn.kind == "call":
            is_committing = (is_committing and unanswered > 0) or bool(_COMMITTING.search(turn.text))
            unanswered += 1
        elif turn.kind == "result":
            unanswered = max(0, unanswered - 1)
            if is_committing and not (turn.inherited or turn.duplicate):
                yield turn
