"""GitPython, kept from the user's git settings. It is slow to load, so import this inside the function that asks."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dream_tui.errors import DreamError
from dream_tui.memory.git import process
from dream_tui.memory.git.repository import Repository


@contextmanager
def _no_search_for_git() -> Iterator[None]:
    """On import, GitPython runs the git that the environment names, and fails if that does. It is given none."""
    quiet = {"GIT_PYTHON_REFRESH": "quiet", "GIT_PYTHON_GIT_EXECUTABLE": os.devnull}
    before = {name: os.environ[name] for name in quiet if name in os.environ}
    os.environ.update(quiet)
    try:
        yield
    finally:
        for name in quiet:
            del os.environ[name]
        os.environ.update(before)


with _no_search_for_git():
    import git


class _Git(git.Git):
    def __init__(self, folder: Path, *, as_user: bool) -> None:
        super().__init__(folder)
        self._folder, self._as_user = folder, as_user

    def execute(self, command: Any, **options: Any) -> Any:  # type: ignore[override]
        if not shutil.which("git"):
            raise DreamError(*process.NOT_INSTALLED)
        words = process.command(self._folder, "--git-dir=.git", *command[1:])
        environment = process.environment(as_user=self._as_user)
        # GitPython can add variables to the environment, but takes none away.
        if unwanted := os.environ.keys() - environment.keys():
            words = ["/usr/bin/env", *(f"-u{name}" for name in unwanted), *words]
        # ssh needs the terminal, which a new session would not have.
        return super().execute(words, env=environment, start_new_session=not self._as_user, **options)


class Repo(git.Repo):
    def __init__(self, repository: Repository, *, as_user: bool) -> None:
        # The inherited constructor would let GIT_COMMON_DIR and GIT_OBJECT_DIRECTORY lead it elsewhere.
        self.working_dir, self.git_dir = repository.path, repository.dot_git
        self.git = _Git(repository.path, as_user=as_user)
        self.odb = git.GitCmdObjectDB(repository.dot_git / "objects", self.git)


@contextmanager
def opened(repository: Repository, *, as_user: bool = False) -> Iterator[Repo]:
    """Its processes end with the block, and never get the write lock. `as_user` is for reaching remotes."""
    repo = Repo(repository, as_user=as_user)
    try:
        yield repo
    except git.GitCommandError as error:
        action = error.command[error.command.index("--git-dir=.git") + 1]
        complaint = error.stderr.strip().removeprefix("stderr: '").removesuffix("'")
        status = error.status if isinstance(error.status, int) else 1
        raise process.failure(repository.path, action, status, complaint) from None
    finally:
        repo.close()
