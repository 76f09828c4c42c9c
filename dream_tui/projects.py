"""Which project a folder belongs to. Hooks import this, so it does without pathlib, which is slow to import."""

import hashlib
import os
import re
from collections.abc import Iterator
from functools import cache

from dream_tui import checkouts

JOINS = "worktrees.json"
"""In the data folder. `joins` writes it."""
PERSONAL = "personal"
"""The personal memory's folder, in the data folder."""
_APART = "apart"
_EVEN_IF_PRESENT = ("git_folder", "hash", "stand_in", "you")
_CLAUDE_WORKTREES = "/.claude/worktrees/"
_LEFTOVERS = ("node_modules", "__pycache__", "target", "dist", "build")
_MOST_STEPS = 10

Links = dict[str, tuple[str, str]]
"""By folder, the project that it was joined to and why."""


def project_of(folder: str, data: str, moved: dict[str, str]) -> str:
    """The one answer for hooks and commands. Git's word goes first, and then what dream has recorded."""
    root = project_root(folder)
    if not os.path.exists(f"{root}/.git"):
        root = follow_links(root, _stored_links(data))
    return follow_moves(root, moved)


def project_root(folder: str) -> str:
    """The main checkout of the repository around `folder`, or else the folder itself."""
    if not os.path.isabs(folder):
        return _without_claude_worktree(folder)
    start = os.path.realpath(folder)
    home = _real_home(os.environ.get("HOME"))
    for candidate in upwards(start):
        if candidate != start and is_within(home, candidate):
            break  # A dotfiles repository is not every project's repository.
        if root := _repository_at(candidate):
            return root
    return _without_claude_worktree(start)


def follow_links(root: str, links: Links) -> str:
    """A worktree leads on to its project for as long as nothing else lives there."""
    for _ in range(_MOST_STEPS):
        linked = next((folder for folder in upwards(root) if folder in links), None) if links else None
        if linked is None:
            break
        project, why = links[linked]
        is_named = linked == root and why in _EVEN_IF_PRESENT and not os.path.exists(f"{linked}/.git")
        if why == _APART or is_within(project, linked) or not (is_named or is_removed(linked)):
            break
        root = project
    return root


def follow_moves(root: str, moved: dict[str, str]) -> str:
    """A path leads on to its project's new place for as long as nothing else lives there."""
    for old, new in moved.items():
        if is_within(root, old) and not os.path.exists(old):
            return new
    return root


def is_stored_elsewhere(root: str, data: str) -> bool:
    """Whether the project's memory lies under git's own folder, or under a worktree that stood for its bare clone."""
    shared = checkouts.git_folder(root)
    if shared in ("", f"{root}/.git"):
        return False
    earlier, _ = _stored_links(data).get(root, (shared, ""))
    others = {shared, earlier, *checkouts.worktrees(shared)} - {root, ""}
    return any(os.path.isdir(f"{data}/workspaces/{data_name(folder)}/repo") for folder in others)


def is_removed(folder: str) -> bool:
    """Also if tools have left a few files behind."""
    try:
        names = os.listdir(folder)
    except (OSError, ValueError):
        return not os.path.isdir(folder)
    return all(name != ".git" and (name.startswith(".") or name in _LEFTOVERS) for name in names)


def is_home_or_above(folder: str) -> bool:
    """Of this machine's user or of another's, since sessions may come from elsewhere."""
    is_anyones = re.fullmatch(r"/?|/[^/]+|/(?:home|Users)/[^/]+", folder)
    return bool(is_anyones) or is_within(_real_home(os.environ.get("HOME")), folder)


def data_name(root: str) -> str:
    """The name of the folder that holds a project's data."""
    folder_name = os.path.basename(root) or root
    readable = re.sub(r"[^\w.-]+", "-", folder_name).strip("-.")[:40]
    digest = hashlib.sha256(root.encode(errors="replace")).hexdigest()[:10]
    return f"{readable or 'root'}-{digest}"


def is_within(path: str, folder: str) -> bool:
    return f"{path}/".startswith(f"{folder.rstrip('/')}/")


def upwards(folder: str) -> Iterator[str]:
    """The folder, and each one above it."""
    yield folder
    while (parent := os.path.dirname(folder)) and parent != folder:
        yield (folder := parent)


@cache
def _real_home(named: str | None) -> str:
    return os.path.realpath(named or os.path.expanduser("~"))


def _repository_at(folder: str) -> str | None:
    """None unless the folder is the top of a checkout, or one of git's own."""
    if own := checkouts.own_git_folder(folder):
        shared = checkouts.shared_git_folder(own)
        return folder if shared == own else checkouts.main_folder(shared)
    return checkouts.main_folder(folder) if checkouts.is_git_folder(folder) else None


def _without_claude_worktree(folder: str) -> str:
    project = folder.partition(_CLAUDE_WORKTREES)[0]
    return folder if project != folder and is_home_or_above(project) else project


def _stored_links(data: str) -> Links:
    import json

    try:
        folders = json.loads(checkouts.read(f"{data}/{JOINS}"))["folders"]
        return {folder: (str(join["project"]), str(join["why"])) for folder, join in folders.items()}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}  # Reading sessions reports a damaged file.
