"""Questions to the git repository of the user's project, which dream only reads."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from dream_tui.memory.git.process import git

_RECENT_DELETIONS = ("log", "-500", "--diff-filter=D", "--no-renames", "--name-only", "--format=", "--relative", "-z")
_RECENT_RENAMES = ("log", "-500", "--diff-filter=R", "--find-renames", "--name-status", "--format=", "--relative", "-z")


def tracked(folder: Path, files: Iterable[Path]) -> list[str]:
    """Those of the files that git tracks, named from the folder."""
    listed = git(folder, "--literal-pathspecs", "ls-files", "-z", "--", *map(str, files)).stdout
    return [name for name in os.fsdecode(listed).split("\0") if name]


class Staged(NamedTuple):
    blobs: set[str]
    conflicts: list[str]
    """The files that an unfinished merge, rebase or stash could not merge."""


def staged(folder: Path, patterns: Iterable[str]) -> Staged:
    """What git's index holds of the files that match. Nothing, outside a repository."""
    found = Staged(set(), [])
    for row in filter(None, os.fsdecode(git(folder, "ls-files", "--stage", "-z", "--", *patterns).stdout).split("\0")):
        facts, _, name = row.partition("\t")
        _mode, blob, stage = facts.split()
        found.blobs.add(blob)
        if stage != "0":
            found.conflicts.append(name)
    return found


def deleted(root: Path) -> list[str]:
    """The files that recent commits deleted, and the tracked ones that are missing."""
    listed = git(root, *_RECENT_DELETIONS).stdout + git(root, "ls-files", "--deleted", "-z").stdout
    return os.fsdecode(listed).split("\0")


def renamed(root: Path) -> dict[str, str]:
    """The new name of each file that recent commits renamed."""
    fields = os.fsdecode(git(root, *_RECENT_RENAMES).stdout).split("\0")
    return dict(reversed(list(zip(fields[1::3], fields[2::3], strict=False))))


def line_time(file: Path, number: int) -> float | None:
    """When the line with this number, counted from 1, was last changed. None unless it is committed."""
    blame = git(file.parent, "blame", "--porcelain", "--no-textconv", f"-L{number},{number}", "--", file.name).stdout
    found = re.search(rb"^author-time (\d+)$", blame, re.M)
    return float(found[1]) if found and not blame.startswith(b"0" * 40) else None


def ignores(root: Path, name: str) -> bool:
    return git(root, "check-ignore", "--quiet", "--no-index", "--", name).returncode == 0
