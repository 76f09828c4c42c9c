"""What sessions and git have recorded about a project's folder, by which two folders are compared."""

import os
import sqlite3
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import msgspec

from dream_tui import checkouts
from dream_tui.sessions.catalog.worktree_paths import side_branches
from dream_tui.sessions.transcript import Header

_SESSIONS_ASKED, _CALLS_ASKED = 40, 100
_ENOUGH_FILES = 3
_ENOUGH_STRANGE_FILES = 5


class Visit(NamedTuple):
    """A session in the folder."""

    key: int
    cwd: str
    ended: float
    header: Header


class Likeness(NamedTuple):
    """The weightier first, so that they can be compared."""

    remote: bool
    branch: bool
    files: bool


class Traces:
    """Of one folder, or of several that are taken for one project."""

    def __init__(self, db: sqlite3.Connection, visits: list[Visit], checkout: str = "") -> None:
        self.db, self.visits, self.checkout = db, visits, checkout
        self.git = checkout and checkouts.git_folder(checkout)
        self.branches = {branch for visit in visits for branch in visit.header.branches}
        self.had_only_tasks = bool(self.branches) and self.branches == side_branches(self.branches)
        """As a worktree has. A project's own checkout is on its main branch now and then."""
        self._shared: dict[Traces, set[str]] = {}
        self.active = max((visit.ended for visit in visits), default=0.0)

    @cached_property
    def remotes(self) -> set[str]:
        recorded = {visit.header.remote for visit in self.visits} - {""}
        return recorded | checkouts.remotes(self.git) if self.git else recorded

    @cached_property
    def task_branches(self) -> set[str]:
        return side_branches(self.branches | checkouts.branches(self.git) if self.git else self.branches)

    @cached_property
    def files(self) -> set[str]:
        """Those that tools were called on, in subfolders. Files at the top have the same names everywhere."""
        query = "SELECT text FROM turns WHERE session = ? AND kind = 'call' LIMIT ?"
        found = set()
        for visit in sorted(self.visits, key=lambda visit: -visit.ended)[:_SESSIONS_ASKED]:
            arguments = [call.partition(": ")[2] for (call,) in self.db.execute(query, (visit.key, _CALLS_ASKED))]
            written = [os.path.join(visit.cwd, file) for file in visit.header.changed]
            top = f"{visit.cwd}/"
            found |= {file.removeprefix(top) for file in arguments + written if file.startswith(top)}
        return {file for file in found if "/" in file and not file.startswith(".")}

    def likeness(self, project: "Traces") -> Likeness:
        shared_files = len(self._files_in(project))
        return Likeness(
            remote=bool(self.remotes & project.remotes),
            branch=bool(self.task_branches & project.task_branches),
            files=shared_files >= _ENOUGH_FILES,
        )

    def rules_out(self, project: "Traces") -> bool:
        if self.remotes and project.remotes:
            return not self.remotes & project.remotes
        if len(self.files) < _ENOUGH_STRANGE_FILES or self._files_in(project):
            return False
        return len(project.files) >= _ENOUGH_STRANGE_FILES or bool(
            project.git and checkouts.subfolders(project.checkout)
        )

    def _files_in(self, project: "Traces") -> set[str]:
        if self.files and project not in self._shared:
            on_disk = {file for file in self.files if project.git and os.path.exists(f"{project.checkout}/{file}")}
            self._shared[project] = on_disk | (self.files & project.files)
        return self._shared.get(project, set())


def visits_by_root(db: sqlite3.Connection, roots: dict[str, str]) -> dict[str, list[Visit]]:
    query = """SELECT sessions.key, cwd, ended, header FROM sessions CROSS JOIN files ON session = sessions.key
        WHERE cwd > '' GROUP BY sessions.key"""
    decode = msgspec.msgpack.Decoder(Header).decode
    found: dict[str, list[Visit]] = {}
    for key, cwd, ended, stored in db.execute(query).fetchall():
        found.setdefault(roots[cwd], []).append(Visit(key, cwd, ended, decode(stored)))
    return found


def pooled(db: sqlite3.Connection, members: Iterable[Traces], checkout: str = "") -> Traces:
    return Traces(db, [visit for member in members for visit in member.visits], checkout)
