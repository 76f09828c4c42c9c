"""Which workspace each session belongs to."""

import hashlib
import os
import re
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from dream_tui import checkouts, joins, projects, settings, workspace
from dream_tui.errors import DreamError
from dream_tui.joins import Join, Joins
from dream_tui.sessions.catalog import database
from dream_tui.settings import Settings
from dream_tui.text import short_hash
from dream_tui.workspace import Workspace

_HASHED_FOLDER = re.compile(r"(.*/([0-9a-f]{64})/chats)(?:/[^/]+)?")
_UNPLACED = """SELECT sessions.key, path, workspace FROM sessions CROSS JOIN files ON session = sessions.key
    WHERE cwd = '' GROUP BY sessions.key"""


class Placer:
    def __init__(self, db: sqlite3.Connection, chosen: Settings) -> None:
        self.db, self.path_map, self.moves = db, chosen.path_map, workspace.moves()
        self.earlier: dict[str, str] = dict(db.execute("SELECT cwd, root FROM folders"))
        self.joins = joins.load()
        self.links = joins.links(self.joins)
        self.roots: dict[str, str] = {}
        self.found: dict[str, str] = {}

    def workspace_of(self, cwd: str) -> str:
        if cwd not in self.found:
            self.found[cwd] = self._followed(self._root_of(cwd))
        return self.found[cwd]

    def place_all(self, also: Iterable[Workspace]) -> bool:
        """Says whether a session changed from one workspace to another."""
        placed = self.db.execute("SELECT DISTINCT cwd, workspace FROM sessions WHERE cwd > ''").fetchall()
        unplaced = self.db.execute(_UNPLACED).fetchall()
        self._survey([cwd for cwd, _ in placed], [os.path.dirname(path) for _, path, _ in unplaced], also)
        moved = False
        for cwd, before in placed:
            if (root := self.workspace_of(cwd)) != before:
                self.db.execute("UPDATE sessions SET workspace = ? WHERE cwd = ?", (root, cwd))
                moved = True
        for session, path, before in unplaced:
            if (root := self._beside(os.path.dirname(path))) != before:
                self.db.execute("UPDATE sessions SET workspace = ? WHERE key = ?", (root, session))
        return moved

    def _root_of(self, cwd: str) -> str:
        """Folders become repositories and projects move. A folder that is gone keeps the root it had."""
        if cwd not in self.roots:
            folder = workspace.mapped(cwd, self.path_map)
            root = self.earlier.get(folder)
            if root is None or os.path.isdir(folder):
                root = projects.project_root(folder)
            if root != self.earlier.get(folder):
                self.db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", (folder, root))
            self.roots[cwd] = root
        return self.roots[cwd]

    def _followed(self, root: str) -> str:
        if root in self.links and checkouts.own_git_folder(root):
            root = projects.project_root(root)
        return projects.follow_moves(projects.follow_links(root, self.links), self.moves)

    def _beside(self, folder: str) -> str:
        """A session that names no folder joins its neighbours, where an agent keeps a folder for each project."""
        if hashed := _HASHED_FOLDER.fullmatch(folder):
            return self._followed(hashed[1])
        neighbour = self.db.execute(
            "SELECT workspace FROM files CROSS JOIN sessions ON session = sessions.key"
            " WHERE path > ?1 || '/' AND path < ?1 || '0' AND cwd != '' AND files.agent = 'claude'",
            (folder,),
        ).fetchone()
        return str(neighbour[0]) if neighbour else folder

    def _survey(self, cwds: list[str], stores: list[str], also: Iterable[Workspace]) -> None:
        """Find the folders that belong to another's project, and record them."""
        stored = {str(each.path) for each in Workspace.stored()}
        roots = {*map(self._root_of, cwds), *stored, *(str(each.path) for each in also)}
        roots |= {join.project for join in self.joins.values() if join.project}
        found = dict(self.joins)
        for folder, join in _told_by_git(roots, self.joins):
            earlier = found.get(folder, join)
            if not (earlier.why in ("apart", "you") and _is_gone(folder)):
                found[folder] = replace(join, carried=earlier.carried)
        roots |= {join.project for join in found.values() if join.project}
        hashed = {match[1]: match[2] for match in map(_HASHED_FOLDER.fullmatch, {*stores, *stored}) if match}
        hashed = {store: digest for store, digest in hashed.items() if store not in found}
        deleted = self._open_to_guesses({*map(self._root_of, cwds), *stored}, found)
        if (hashed or deleted) and self._is_news(roots, deleted, hashed, found):
            found |= _by_hash(hashed, {*self.earlier, *self.roots, *found}, roots)
            found |= self._guesses(roots, deleted, found)
        found |= {folder: Join("", "apart") for folder in stored & found.keys() if _is_withheld(folder, found[folder])}
        self._record(found, is_first=bool(stored) and not joins.file().exists())

    def _open_to_guesses(self, roots: set[str], found: Joins) -> list[str]:
        """A guess may give way to a better one, until memory has been carried over on it."""
        settled = {folder for folder, join in found.items() if join.carried or not join.is_guess}
        removed = (root for root in roots if projects.is_removed(root) and not projects.is_home_or_above(root))
        unmoved = (root for root in removed if projects.follow_moves(root, self.moves) == root)
        return sorted(root for root in unmoved if settled.isdisjoint(projects.upwards(root)))

    def _is_news(self, roots: set[str], deleted: list[str], hashed: Collection[str], found: Joins) -> bool:
        """Guessing is worth its cost only when there is something new to go by."""
        count = "SELECT count() FROM sessions WHERE cwd = ?"
        gone = set(deleted)
        sessions = sum(self.db.execute(count, (cwd,)).fetchone()[0] for cwd, root in self.roots.items() if root in gone)
        state = short_hash(ascii([sorted(roots), deleted, sorted(hashed), sorted(found), sessions]))
        return database.swap_meta(self.db, "surveyed", state) != state

    def _guesses(self, roots: set[str], deleted: list[str], known: Joins) -> Joins:
        if not deleted:
            return {}
        from dream_tui.sessions.catalog.traces import visits_by_root
        from dream_tui.sessions.catalog.worktree_guesses import Guesser

        settled = joins.links({folder: join for folder, join in known.items() if not join.is_guess})

        def project_of(root: str) -> str:
            return projects.follow_moves(projects.follow_links(root, settled), self.moves)

        visits = visits_by_root(self.db, lambda cwd: project_of(self._root_of(cwd)))
        guessed = Guesser(self.db, visits, set(map(project_of, roots)), known).guess(deleted)
        return {folder: join for folder, join in guessed.items() if folder not in known or known[folder].is_guess}

    def _record(self, found: Joins, is_first: bool) -> None:
        changed = {folder: join for folder, join in found.items() if self.joins.get(folder) != join}
        is_only_in_memory = not self.db.execute("PRAGMA database_list").fetchone()[2]
        if (changed or is_first) and not is_only_in_memory:
            with joins.changing() as stored:
                for folder, join in changed.items():
                    if stored.get(folder) == self.joins.get(folder):  # What the user has decided meanwhile stands.
                        stored[folder] = join
            found = stored
        if changed:
            self.joins, self.links, self.found = found, joins.links(found), {}


def _told_by_git(roots: Collection[str], known: Joins) -> Iterator[tuple[str, Join]]:
    repositories = {join.git: "" for join in known.values() if join.git}
    for root in roots:
        own = checkouts.own_git_folder(root)
        if own:
            repositories[checkouts.shared_git_folder(own)] = root
        elif not projects.is_removed(root) and (project := projects.project_root(root)) != root:
            yield root, Join(project, "git_folder")
            repositories.setdefault(root, "")
    for shared, root in repositories.items():
        listed = checkouts.worktrees(shared)
        earlier = [folder for folder, join in known.items() if join.git == shared] if listed else []
        project = projects.project_root(root or shared) if listed else ""
        for folder in {*listed, *earlier}:
            yield folder, Join(project, "git", shared)


def _is_gone(folder: str) -> bool:
    return not checkouts.own_git_folder(folder)


def _is_withheld(folder: str, join: Join) -> bool:
    """Sessions that the user kept from dreams must not reach one by joining another workspace."""
    if join.why in ("apart", "you", "git_folder") or not _is_gone(folder):
        return False
    with suppress(DreamError, OSError):
        own = settings.stored(Workspace(Path(folder)))
        return bool(own.get("excluded")) or own.get("contribute") is False
    return False


def _by_hash(hashed: dict[str, str], folders: set[str], roots: set[str]) -> Joins:
    """Older Gemini CLI releases name a project's store by the SHA-256 of the folder that they were started in."""
    if not hashed:
        return {}
    candidates = {above for folder in folders | roots for above in projects.upwards(folder)}
    inner = {root for root in roots if checkouts.own_git_folder(root)}
    for _ in range(2):
        inner = {subfolder for folder in inner for subfolder in _subfolders(folder)}
        candidates |= inner
    by_digest = {hashlib.sha256(os.fsencode(folder)).hexdigest(): folder for folder in candidates}
    started_in = {store: by_digest[digest] for store, digest in hashed.items() if digest in by_digest}
    return {store: Join(projects.project_root(folder), "hash") for store, folder in started_in.items()}


def _subfolders(folder: str) -> list[str]:
    _, names, _ = next(os.walk(folder), ("", [], []))
    return [f"{folder}/{name}" for name in names if not name.startswith(".") and name != "node_modules"]
