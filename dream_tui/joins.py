"""The folders that belong to another folder's project. It is no cache, since git forgets a deleted worktree."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import msgspec

from dream_tui import paths, projects, storage
from dream_tui.errors import DreamError

FORMAT = 1
Why = Literal["git", "git_folder", "hash", "you", "apart", "remote", "branch", "files", "path", "stand_in"]
"""A `stand_in` is the folder that stood for a project's worktrees until its main checkout was known."""
_GUESSES = ("remote", "branch", "files", "path", "stand_in")


class Join(msgspec.Struct, frozen=True, omit_defaults=True):
    project: str
    why: Why
    git: str = ""
    """The git folder that a worktree shared with its project."""
    carried: bool = False
    """Its memory is now the project's."""

    @property
    def is_guess(self) -> bool:
        return self.why in _GUESSES


Joins = dict[str, Join]


def file() -> Path:
    return paths.data_dir() / projects.JOINS


def load() -> Joins:
    content = storage.read_if_present(file())
    if content is None:
        return {}
    try:
        stored = json.loads(content)
        storage.check_format(file(), stored["format"], FORMAT)
        return msgspec.convert(stored["folders"], Joins)
    except (ValueError, LookupError, TypeError, msgspec.ValidationError):
        raise DreamError(f"{file()} is damaged.", "Delete it, and worktrees are grouped again.") from None


@contextmanager
def changing() -> Iterator[Joins]:
    with storage.locked(file().with_suffix(".lock"), patience=30) as lock:
        if lock is None:
            raise DreamError(f"Another dream process is writing {file()}.", "Try again.")
        joins = load()
        yield joins
        content = {"format": FORMAT, "folders": msgspec.to_builtins(joins)}
        storage.write_atomically(file(), json.dumps(content, indent=1, sort_keys=True).encode())


def links(joins: Joins) -> projects.Links:
    return {folder: (join.project, join.why) for folder, join in joins.items()}
