"""Which workspace each session belongs to."""

import os
import sqlite3
from collections.abc import Iterable

from dream_tui import checkouts, joins, projects, workspace
from dream_tui.joins import Joins
from dream_tui.sessions.catalog.survey import HASHED_STORE, Survey
from dream_tui.settings import Settings
from dream_tui.workspace import Workspace

_UNPLACED = """SELECT sessions.key, path, workspace FROM sessions CROSS JOIN files ON session = sessions.key
    WHERE cwd = '' GROUP BY sessions.key"""


class Placer:
    def __init__(self, db: sqlite3.Connection, settings: Settings) -> None:
        self.db, self.path_map, self.moves = db, settings.path_map, workspace.moves()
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
        survey = Survey(self.db, self.joins, {cwd: self._root_of(cwd) for cwd, _ in placed}, self.moves)
        found = survey.run((os.path.dirname(path) for _, path, _ in unplaced), also)
        self._record(found, is_first=bool(survey.stored) and not joins.file().exists())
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
        if hashed := HASHED_STORE.fullmatch(folder):
            return self._followed(hashed[1])
        neighbour = self.db.execute(
            "SELECT workspace FROM files CROSS JOIN sessions ON session = sessions.key"
            " WHERE path > ?1 || '/' AND path < ?1 || '0' AND cwd != '' AND files.agent = 'claude'",
            (folder,),
        ).fetchone()
        return str(neighbour[0]) if neighbour else folder

    def _record(self, found: Joins, is_first: bool) -> None:
        """The first record is written even if it is empty, which tells commands that nothing is misplaced."""
        changed = {folder: join for folder, join in found.items() if self.joins.get(folder) != join}
        is_only_in_memory = not self.db.execute("PRAGMA database_list").fetchone()[2]
        if (changed or is_first) and not is_only_in_memory:
            with joins.changing() as found:
                for folder, join in changed.items():
                    if found.get(folder) == self.joins.get(folder):  # What the user has decided meanwhile stands.
                        found[folder] = join
        if changed:
            self.joins, self.links, self.found = found, joins.links(found), {}
