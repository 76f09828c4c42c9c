"""Which project a folder belongs to. Hooks import this, so it does without pathlib, which is slow to import."""

import hashlib
import os
import re

_CLAUDE_WORKTREES = "/.claude/worktrees/"


def project_root(folder: str) -> str:
    """The main checkout of the repository around `folder`, or else the folder itself."""
    if not os.path.isabs(folder):
        return folder.partition(_CLAUDE_WORKTREES)[0]
    start = os.path.realpath(folder)
    home = os.path.realpath(os.path.expanduser("~"))
    candidate = start
    while not (root := _main_checkout(candidate)):
        candidate = os.path.dirname(candidate)
        if is_within(home, candidate):  # A dotfiles repository is not every project's repository.
            return start.partition(_CLAUDE_WORKTREES)[0]
    return root


def follow_moves(root: str, moved: dict[str, str]) -> str:
    """A path leads on to its project's new place for as long as nothing else lives there."""
    for old, new in moved.items():
        if is_within(root, old) and not os.path.exists(old):
            return new
    return root


def data_name(root: str) -> str:
    """The name of the folder that holds a project's data."""
    folder_name = os.path.basename(root) or root
    readable = re.sub(r"[^\w.-]+", "-", folder_name).strip("-.")[:40]
    digest = hashlib.sha256(root.encode(errors="replace")).hexdigest()[:10]
    return f"{readable or 'root'}-{digest}"


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def _main_checkout(folder: str) -> str | None:
    """None unless the folder is the top of a checkout. In a worktree, `.git` is a file that names its git folder."""
    marker = os.path.join(folder, ".git")
    if os.path.isdir(marker):
        return folder
    try:
        with open(marker, "rb") as file:
            pointer = os.fsdecode(file.read())
        git_dir = os.path.join(folder, pointer.removeprefix("gitdir:").strip())
        worktrees = os.path.dirname(git_dir.rstrip("/"))
        if os.path.basename(worktrees) != "worktrees":
            return folder  # A submodule is a project of its own.
        common = os.path.realpath(os.path.dirname(worktrees))
    except (OSError, ValueError):
        return None
    return common.removesuffix("/.git")
