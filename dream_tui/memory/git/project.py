"""Questions to the git repository of the user's project, which dream only reads."""

import os
from collections.abc import Iterable
from pathlib import Path

from dream_tui.memory.git.process import git


def tracked(folder: Path, files: Iterable[Path]) -> list[str]:
    """Those of the files that git tracks, named from the folder."""
    listed = git(folder, "--literal-pathspecs", "ls-files", "-z", "--", *map(str, files)).stdout
    return [name for name in os.fsdecode(listed).split("\0") if name]


def ignores(root: Path, name: str) -> bool:
    return git(root, "check-ignore", "--quiet", "--no-index", "--", name).returncode == 0
