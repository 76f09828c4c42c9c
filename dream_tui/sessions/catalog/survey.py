"""Find the folders that belong to another folder's project: by git's word, by a hash, or else by a guess."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from dream_tui import checkouts, joins, projects, settings
from dream_tui.errors import DreamError
from dream_tui.joins import Join, Joins
from dream_tui.sessions.catalog import database
from dream_tui.text import short_hash
from dream_tui.workspace import Workspace

HASHED_STORE = re.compile(r"(.*/([0-9a-f]{64})/chats)(?:/[^/]+)?")
"""Older Gemini CLI releases name a project's store by the SHA-256 of the folder that they were started in."""
_BY_THE_USER = ("apart", "you")


class Survey:
    def __init__(self, db: sqlite3.Connection, known: Joins, roots: dict[str, str], moves: dict[str, str]) -> None:
        """`roots` has the repository, or else the folder, of each folder that a session names."""
        self.db, self.found, self.roots, self.moves = db, dict(known), roots, moves
        self.stored = {str(each.path) for each in Workspace.stored()}

    def run(self, stores: Iterable[str], also: Iterable[Workspace]) -> Joins:
        """`stores` are the folders of the transcripts that name no folder."""
        in_use = {*self.roots.values(), *self.stored}
        asked_from = {str(each.path) for each in also}
        self._ask_git(in_use | asked_from | self._projects())
        candidates = in_use | asked_from | self._projects()
        hashed, deleted = self._unmatched(stores), self._open_to_guesses(in_use)
        # Guessing is worth its cost only when there is something new to go by.
        if (hashed or deleted) and self._note_state(in_use | asked_from, deleted, hashed):
            self._match(hashed, candidates)
            self._guess(deleted, candidates)
            self._note_state(in_use | asked_from, deleted, hashed)
        for folder in self.stored & self.found.keys():
            if _is_withheld(folder, self.found[folder]):
                self.found[folder] = Join("", "apart")
        return self.found

    def _projects(self) -> set[str]:
        return {join.project for join in self.found.values()} - {""}

    def _ask_git(self, roots: set[str]) -> None:
        for folder, join in [*_inside_projects(roots), *_worktrees(roots, self.found)]:
            earlier = self.found.get(folder, join)
            if earlier.why not in _BY_THE_USER or checkouts.own_git_folder(folder):
                self.found[folder] = replace(join, carried=earlier.carried)

    def _unmatched(self, stores: Iterable[str]) -> dict[str, str]:
        """The hash in each store's name."""
        matches = filter(None, map(HASHED_STORE.fullmatch, {*stores, *self.stored}))
        return {match[1]: match[2] for match in matches if match[1] not in self.found}

    def _open_to_guesses(self, roots: set[str]) -> list[str]:
        """A guess may give way to a better one, until memory has been carried over on it."""
        settled = {folder for folder, join in self.found.items() if join.carried or not join.is_guess}
        return sorted(root for root in roots if self._is_deleted(root) and settled.isdisjoint(projects.upwards(root)))

    def _is_deleted(self, root: str) -> bool:
        if not projects.is_removed(root) or projects.is_home_or_above(root):
            return False
        return projects.follow_moves(root, self.moves) == root

    def _note_state(self, candidates: set[str], deleted: list[str], hashed: Collection[str]) -> bool:
        """Says whether it differs from the one that was noted last."""
        counts = dict(self.db.execute("SELECT cwd, count() FROM sessions GROUP BY cwd"))
        gone = set(deleted)
        sessions = sum(counts.get(cwd, 0) for cwd, root in self.roots.items() if root in gone)
        state = short_hash(ascii([sorted(candidates), deleted, sorted(hashed), sorted(self.found), sessions]))
        return database.swap_meta(self.db, "surveyed", state) != state

    def _match(self, hashed: dict[str, str], candidates: set[str]) -> None:
        if not hashed:
            return
        known = {*candidates, *self.roots, *self.found}
        folders = {above for folder in known for above in projects.upwards(folder)} | _near_their_tops(candidates)
        by_digest = {hashlib.sha256(os.fsencode(folder)).hexdigest(): folder for folder in folders}
        for store, digest in hashed.items():
            if started_in := by_digest.get(digest):
                self.found[store] = Join(self.roots.get(started_in) or projects.project_root(started_in), "hash")

    def _guess(self, deleted: list[str], candidates: set[str]) -> None:
        from dream_tui.sessions.catalog.traces import visits_by_root
        from dream_tui.sessions.catalog.worktree_guesses import Guesser

        certain = joins.links({folder: join for folder, join in self.found.items() if not join.is_guess})

        def project_of(root: str) -> str:
            return projects.follow_moves(projects.follow_links(root, certain), self.moves)

        visits = visits_by_root(self.db, {cwd: project_of(root) for cwd, root in self.roots.items()})
        guesses = Guesser(self.db, visits, set(map(project_of, candidates)), self.found).guess(deleted)
        self.found |= {folder: join for folder, join in guesses.items() if folder not in certain}


def _inside_projects(roots: set[str]) -> Iterator[tuple[str, Join]]:
    """Such as one of git's own folders, or a folder that has since become part of a repository."""
    for root in roots:
        if checkouts.own_git_folder(root) or projects.is_removed(root):
            continue
        if (project := projects.project_root(root)) != root:
            yield root, Join(project, "git_folder")


def _worktrees(roots: set[str], known: Joins) -> Iterator[tuple[str, Join]]:
    """Those that git lists, and those that it once listed: a bare repository's project may have changed since."""
    checkout_of = {join.git: join.git for join in known.values()}
    checkout_of |= {checkouts.git_folder(root): root for root in roots}
    checkout_of.pop("", None)
    for shared, checkout in checkout_of.items():
        if listed := checkouts.worktrees(shared):
            join = Join(projects.project_root(checkout), "git", shared)
            earlier = [folder for folder, each in known.items() if each.git == shared]
            yield from dict.fromkeys([*listed, *earlier], join).items()


def _is_withheld(folder: str, join: Join) -> bool:
    """Sessions that the user kept from dreams must not reach one by joining another workspace."""
    if join.why in (*_BY_THE_USER, "git_folder") or checkouts.own_git_folder(folder):
        return False
    with suppress(DreamError, OSError):
        own = settings.stored(Workspace(Path(folder)))
        return bool(own.get("excluded")) or own.get("contribute") is False
    return False


def _near_their_tops(roots: set[str]) -> set[str]:
    """The repositories' folders down to a monorepo's packages."""
    upper = {folder for root in filter(checkouts.own_git_folder, roots) for folder in checkouts.subfolders(root)}
    return upper.union(*map(checkouts.subfolders, upper))
