"""Which workspace each session belongs to."""

import os
import sqlite3

from dream_tui import projects, workspace
from dream_tui.settings import Settings


class Placer:
    def __init__(self, db: sqlite3.Connection, settings: Settings) -> None:
        self.db, self.path_map, self.moves = db, settings.path_map, workspace.moves()
        self.earlier: dict[str, str] = dict(db.execute("SELECT cwd, root FROM folders"))
        self.found: dict[str, str] = {}

    def workspace_of(self, cwd: str) -> str:
        """Folders become repositories and projects move. A folder that is gone keeps the root it had."""
        if cwd not in self.found:
            folder = workspace.mapped(cwd, self.path_map)
            root = self.earlier.get(folder)
            if root is None or os.path.isdir(folder):
                root = projects.project_root(folder)
            if root != self.earlier.get(folder):
                self.db.execute("INSERT OR REPLACE INTO folders VALUES (?, ?)", (folder, root))
            self.found[cwd] = projects.follow_moves(root, self.moves)
        return self.found[cwd]

    def place_all(self) -> bool:
        """Says whether a session changed from one workspace to another."""
        moved = False
        for cwd, placed in self.db.execute("SELECT DISTINCT cwd, workspace FROM sessions WHERE cwd > ''").fetchall():
            if (root := self.workspace_of(cwd)) != placed:
                self.db.execute("UPDATE sessions SET workspace = ? WHERE cwd = ?", (root, cwd))
                moved = True
        unplaced = """SELECT sessions.key, path, workspace FROM sessions CROSS JOIN files ON session = sessions.key
            WHERE cwd = '' GROUP BY sessions.key"""
        for session, path, placed in self.db.execute(unplaced).fetchall():
            if (root := self._beside(os.path.dirname(path))) != placed:
                self.db.execute("UPDATE sessions SET workspace = ? WHERE key = ?", (root, session))
        return moved

    def _beside(self, folder: str) -> str:
        """A session that names no folder joins its neighbours, where an agent keeps a folder for each project."""
        neighbour = self.db.execute(
            "SELECT workspace FROM files CROSS JOIN sessions ON session = sessions.key"
            " WHERE path > ?1 || '/' AND path < ?1 || '0' AND cwd != '' AND files.agent = 'claude'",
            (folder,),
        ).fetchone()
        return str(neighbour[0]) if neighbour else folder
