"""A home folder as text files that hold no path of any machine, and back.

Paths become placeholders such as @HOME@, the memory repository becomes a `git fast-export` stream, and the ledger an
SQL dump. Nothing here imports dream_tui, so that a change to the product cannot change what the fixture means.
"""

import hashlib
import json
import os
import re
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.helpers import run_git

RELEASED = Path(__file__).parent / "released"
_HISTORY = "repo.fast-export"
_LEDGER = "ledger.sql"


class Home:
    """A home folder with one project, and the Python and the source folder that dream runs from."""

    def __init__(self, path, python, package):
        self.path = path
        self.project = path / "code/shop"
        data_name = "shop-" + hashlib.sha256(bytes(self.project)).hexdigest()[:10]
        claude_name = re.sub("[^A-Za-z0-9]", "-", str(self.project))
        self.data = path / ".local/share/dream-tui"
        self.store = self.data / "workspaces" / data_name
        self.transcripts = path / ".claude/projects" / claude_name
        self.published = self.transcripts / "memory"
        self.variables = {"XDG_DATA_HOME": str(path / ".local/share"), "XDG_CONFIG_HOME": str(path / ".config")}
        self._values = {
            "@HOME@": str(path),
            "@PYTHON@": str(python),
            "@PACKAGE@": str(package),
            "@DATA_NAME@": data_name,
            "@CLAUDE_NAME@": claude_name,
        }

    def with_placeholders(self, text):
        for placeholder, value in self._values.items():
            text = text.replace(value, placeholder)
        return text

    def filled_in(self, text):
        for placeholder, value in self._values.items():
            text = text.replace(placeholder, value)
        return text

    def recorded(self, name):
        """What the released version answered."""
        return json.loads(self.filled_in((RELEASED / name).read_text()))

    def add_session(self, name, time, *prompts):
        """A Claude Code transcript in which the agent agrees to each prompt."""
        records = []
        for prompt in prompts:
            for role, text in ("user", prompt), ("assistant", "Understood."):
                parent = records[-1]["uuid"] if records else None
                record = {"type": role, "uuid": f"{name}-{len(records)}", "parentUuid": parent, "timestamp": time}
                records.append(record | {"cwd": str(self.project), "message": {"role": role, "content": text}})
        file = self.transcripts / f"{name}.jsonl"
        _write(file, "".join(json.dumps(record) + "\n" for record in records))
        return file

    def save(self):
        for file in sorted(self.path.rglob("*")):
            if file.is_file() and self._is_kept_as_text(file):
                self._save(file, file.read_text())
        self._save(self.store / _HISTORY, run_git(self.store / "repo", "fast-export", "main"))
        with closing(sqlite3.connect(self.store / "ledger")) as ledger:
            (version,) = ledger.execute("PRAGMA user_version").fetchone()
            statements = [*ledger.iterdump(), f"PRAGMA user_version = {version};"]
        self._save(self.store / _LEDGER, "\n".join(statements) + "\n")

    def restore(self):
        source = RELEASED / "home"
        for file in source.rglob("*"):
            if file.is_file():
                name = self.filled_in(str(file.relative_to(source)))
                _write(self.path / name, self.filled_in(file.read_text()))
        run_git(self.project, "init", "--quiet", "--template=")
        self._restore_repository()
        self._restore_ledger()
        self._restore_file_times()

    def _is_kept_as_text(self, file):
        left_out = (self.store / "repo", self.store / "ledger", self.project / ".git", self.data / "holds")
        return not any(file.is_relative_to(path) for path in (*left_out, self.path / ".cache"))

    def _save(self, file, text):
        name = self.with_placeholders(str(file.relative_to(self.path)))
        _write(RELEASED / "home" / name, self.with_placeholders(text))

    def _restore_repository(self):
        repo, history = self.store / "repo", self.store / _HISTORY
        run_git(self.store, "init", "--quiet", "--template=", "--initial-branch=main", "repo")
        _write(repo / ".git/info/attributes", "* -text -filter -ident\n")
        run_git(repo, "fast-import", "--quiet", stdin=history.read_text())
        run_git(repo, "reset", "--quiet", "--hard")
        history.unlink()

    def _restore_ledger(self):
        dump = self.store / _LEDGER
        with closing(sqlite3.connect(self.store / "ledger")) as ledger:
            ledger.executescript(dump.read_text())
        dump.unlink()

    def _restore_file_times(self):
        os.utime(self.published / ".consolidate-lock", (0, 0))  # The killed dream's pid may be in use here.
        # With other times, a hook would take the prepared files for outdated and never read them.
        watched = json.loads((self.store / "prepared/start.json").read_text())["watched"]
        for path, modified in watched.items():
            if modified:
                os.utime(path, ns=(modified, modified))


def _write(file, text):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
