"""What git has recorded about a checkout, read from git's own files.

Hooks import this, and have no time to start git. The files also answer where git refuses another owner's checkout.
"""

import os
import re

_DEFAULT_BRANCHES = ("main", "master", "trunk")


def own_git_folder(top: str) -> str | None:
    """None unless the folder is the top of a checkout. There, `.git` is git's folder or a file that names it."""
    marker = os.path.join(top, ".git")
    if os.path.isdir(marker):
        return marker
    pointer = read(marker)
    if not pointer.startswith("gitdir:"):
        return None
    return os.path.realpath(os.path.join(top, pointer.removeprefix("gitdir:").strip()))


def shared_git_folder(own: str) -> str:
    """The folder that all worktrees of a repository share."""
    if named := read(f"{own}/commondir"):
        return os.path.realpath(os.path.join(own, named))
    parent = os.path.dirname(own)
    is_pruned = os.path.basename(parent) == "worktrees" and not is_git_folder(own)
    return os.path.dirname(parent) if is_pruned else own


def git_folder(top: str) -> str:
    """The shared one of the checkout with this top. Empty if there is no such checkout."""
    own = own_git_folder(top)
    return shared_git_folder(own) if own else ""


def is_git_folder(folder: str) -> bool:
    return os.path.isfile(f"{folder}/HEAD") and all(os.path.isdir(f"{folder}/{name}") for name in ("objects", "refs"))


def is_gits_own(folder: str) -> bool:
    """A worktree may lie inside a bare repository, and is not git's own."""
    while not is_git_folder(folder):
        if own_git_folder(folder) or folder == os.path.dirname(folder):
            return False
        folder = os.path.dirname(folder)
    return True


def main_folder(shared: str) -> str:
    """The folder that stands for a repository. It is never one of git's own."""
    parent, name = os.path.split(shared)
    if name == ".git":
        return parent
    if checkout := _setting(shared, "worktree"):  # A submodule's.
        return os.path.realpath(os.path.join(shared, checkout))
    if own_git_folder(parent) == shared:
        return parent
    if "/.git/modules/" in shared:  # A submodule that is not checked out.
        return shared.replace("/.git/modules/", "/").replace("/modules/", "/")
    if name == ".bare":
        return parent
    return first_worktree(shared) or parent


def bare_folder(root: str) -> str | None:
    """The bare repository that the project's worktrees share, if it has one."""
    shared = git_folder(root) or f"{root}/.bare"
    return shared if _setting(shared, "bare") == "true" else None


def worktrees(shared: str) -> dict[str, str]:
    """Each linked worktree's own git folder, by its top. Git lists a deleted one until it is pruned."""
    try:
        folders = [f"{shared}/worktrees/{name}" for name in sorted(os.listdir(f"{shared}/worktrees"))]
    except OSError:
        return {}
    markers = {os.path.join(own, marker): own for own in folders if (marker := read(f"{own}/gitdir"))}
    return {os.path.realpath(os.path.dirname(marker)): own for marker, own in markers.items()}


def first_worktree(shared: str) -> str | None:
    """The one that is named for the repository or for a default branch, or else the oldest."""
    stem = os.path.basename(shared).removesuffix(".git")
    ranked = []
    for top, own in worktrees(shared).items():
        if own_git_folder(top) == own:
            is_plain = os.path.basename(top).removeprefix(f"{stem}-") in (stem, *_DEFAULT_BRANCHES)
            ranked.append((not is_plain, os.path.getmtime(f"{own}/gitdir"), top))
    return min(ranked)[2] if ranked else None


def remotes(shared: str) -> set[str]:
    return set(map(remote_name, _settings(shared, "url"))) - {""}


def remote_name(url: str) -> str:
    """One spelling for a repository's SSH and HTTPS addresses, without a user or a password."""
    address = re.sub(r"^(?:[\w+]+://)?(?:.*@)?", "", url.strip().lower()).partition("?")[0]
    return re.sub(r":(?:\d+/|/)?", "/", address, count=1).rstrip("/").removesuffix(".git")


def branches(shared: str) -> set[str]:
    """The local and remote branches, and the deleted ones that were ever checked out or merged here."""
    refs = re.findall(r"refs/\S+", read(f"{shared}/packed-refs"))
    for folder, _, names in os.walk(f"{shared}/refs"):
        refs += [f"{folder}/{name}".removeprefix(f"{shared}/") for name in names]
    found = {match[1] for ref in refs if (match := re.match(r"refs/(?:heads|remotes/[^/]+)/(.+)", ref))}
    return found.union(re.findall(r"\t(?:checkout: moving from|merge) ([^\s:]+)", read(f"{shared}/logs/HEAD")))


def subfolders(folder: str) -> list[str]:
    """Those that may hold the project's own files."""
    _, names, _ = next(os.walk(folder), ("", [], []))
    return [f"{folder}/{name}" for name in names if not name.startswith(".") and name != "node_modules"]


def read(path: str) -> str:
    try:
        if not os.path.isfile(path):
            return ""
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).replace("\0", "").strip()
    except OSError:
        return ""


def _setting(shared: str, key: str) -> str:
    values = _settings(shared, key)
    return values[-1] if values else ""


def _settings(shared: str, key: str) -> list[str]:
    """As git writes them. A submodule's `url` is no remote of the repository around it."""
    values, is_wanted = [], False
    for line in f"{read(f'{shared}/config')}\n{read(f'{shared}/config.worktree')}".splitlines():
        name, _, value = line.strip().partition("=")
        if name.startswith("["):
            is_wanted = name.lower().startswith(("[core]", "[remote "))
        elif is_wanted and name.strip().lower() == key:
            values.append(value.strip().strip('"'))
    return values
