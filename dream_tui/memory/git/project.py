"""Questions to the git repository of the user's project, which dream only reads."""

import os
from collections.abc import Iterable
from pathlib import Path

from dream_tui.memory.git.process import git

_RECENT_DELETIONS = ("log", "-500", "--diff-filter=D", "--no-renames", "--name-only", "--format=", "--relative", "-z")


def tracked(folder: Path, files: Iterable[Path]) -> list[str]:
    """Those of the files that git tracks, named from the folder."""
    listed = git(folder, "--literal-pathspecs", "ls-files", "-z", "--", *map(str, files)).stdout
    return [name for name in os.fsdecode(listed).split("\0") if name]


def deleted(root: Path) -> list[str]:
    """The files that recent commits deleted, and the tracked ones that are missing."""
    listed = git(root, *_RECENT_DELETIONS).stdout + git(root, "ls-files", "--deleted", "-z").stdout
    return os.fsdecode(listed).split("\0")


def ignores(root: Path, name: str) -> bool:
    return git(root, "check-ignore", "--quiet", "--no-index", "--", name).returncode == 0
