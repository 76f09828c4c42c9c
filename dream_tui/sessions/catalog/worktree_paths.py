"""What the path of a deleted folder says about the project whose worktree it may have been."""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from dream_tui.projects import is_home_or_above, upwards

_POOL = re.compile(r"(?i)(|.*?[^._-])(?:^|[._-]+)(?:((?:git[-_]?)?work-?trees?|wts?)|trees|workspaces|branches)")
_SAYS_WORKTREE = re.compile(r"(?i)(?:^|[._-])(?:work-?tree|wt)(?:$|[._\d-])")
_GENERATED = re.compile(r"[0-9a-f]{4,}(?:[-_].*)?|.*[-_](?=[a-f]*\d)[0-9a-f]{4,}|(?:\w+-)?\d+")
_HOLDS_PROJECTS = re.compile(r"(?i)code|dev|src|repos|git|projects?|work|documents|desktop")
_SHARED_BRANCHES = ("", "head", "main", "master", "trunk", "develop", "development", "dev", "staging", "next")


class Reading(NamedTuple):
    """One way to read a path."""

    top: str
    """The worktree's own folder."""
    is_telling: bool
    """Hardly anything but a worktree lies at such a path. Other readings need evidence."""
    name: str = ""
    """The name of the project's folder, wherever that is."""
    checkout: str = ""
    """The place of the project's folder."""
    stand_in: str = ""
    """The folder that can stand for the project while its checkout is unknown."""


def readings(folder: str, branches: Collection[str]) -> list[Reading]:
    """The likeliest first."""
    found: list[Reading] = []
    for pool in list(upwards(folder))[1:]:
        if named := _POOL.fullmatch(os.path.basename(pool)):
            below = folder.removeprefix(f"{pool}/").split("/")
            is_telling = bool(named[2]) or _is_a_tools(pool, branches)
            found += _near_its_project(pool, named[1], below, is_telling)
            found += _in_a_shared_pool(pool, below, is_telling, branches)
    return [*found, *_beside_its_project(folder, branches), *_under_its_projects_name(folder, branches)]


def side_branches(branches: Collection[str]) -> set[str]:
    """Those that were made for one task."""
    return {branch for branch in branches if branch.lower() not in _SHARED_BRANCHES}


def _is_a_tools(pool: str, branches: Collection[str]) -> bool:
    """People also keep whole projects in a folder called `workspaces`, and work on their main branch there."""
    parent, name = os.path.split(pool)
    owner = os.path.basename(parent)
    if name.startswith(".") or (not is_home_or_above(parent) and (owner.startswith(".") or owner == "conductor")):
        return True
    is_own = is_home_or_above(parent) or _HOLDS_PROJECTS.fullmatch(owner)
    return not is_own and (not branches or bool(side_branches(branches)))


def _near_its_project(pool: str, prefix: str, below: list[str], is_telling: bool) -> Iterator[Reading]:
    """As `shop.worktrees/fix` and `shop/.worktrees/fix`."""
    parent, top = os.path.dirname(pool), f"{pool}/{below[0]}"
    if prefix and not prefix.startswith("."):
        checkout = os.path.join(parent, prefix)
        yield Reading(top, is_telling, prefix, checkout, checkout if len(below) == 1 else "")
    elif not is_home_or_above(parent):
        name = os.path.basename(parent)
        is_inside = os.path.basename(pool).startswith(".") and len(below) == 1 and not _HOLDS_PROJECTS.fullmatch(name)
        yield Reading(top, is_telling, checkout=parent, stand_in=parent if is_inside else "")


def _in_a_shared_pool(pool: str, below: list[str], is_telling: bool, branches: Collection[str]) -> Iterator[Reading]:
    """As `worktrees/shop/fix`, `worktrees/3f9a/shop` and `worktrees/shop-fix`."""
    first = below[0]
    if len(below) == 1:
        for name, task in _splits(first):
            stand_in = f"{pool}/{name}" if _is_named_for(task, branches) else ""
            yield Reading(f"{pool}/{first}", is_telling, name, stand_in=stand_in)
        return
    second, top = below[1], f"{pool}/{first}/{below[1]}"
    if _GENERATED.fullmatch(first) or _is_named_for(first, branches):
        yield Reading(top, is_telling, second, stand_in=f"{pool}/{second}" if is_telling else "")
    name = re.sub(r"__.*|-(?=[a-f]*\d)[0-9a-f]{6,}$", "", first)  # Tools add a host or a hash.
    yield Reading(top, is_telling, name, stand_in=f"{pool}/{first}" if is_telling else "")
    yield Reading(top, False, second)


def _beside_its_project(folder: str, branches: Collection[str]) -> Iterator[Reading]:
    """As `shop-fix` beside `shop`."""
    parent, own_name = os.path.split(folder)
    for name, task in _splits(own_name):
        is_telling = bool(_SAYS_WORKTREE.match(task)) or _is_named_for(task, side_branches(branches))
        checkout = os.path.join(parent, name)
        yield Reading(folder, is_telling, checkout=checkout, stand_in=checkout if is_telling else "")


def _under_its_projects_name(folder: str, branches: Collection[str]) -> Iterator[Reading]:
    """As `agents/shop/fix` and `runs/3f9a/shop`, in a folder of any name."""
    parent, own_name = os.path.split(folder)
    parent_name = os.path.basename(parent)
    if is_home_or_above(parent) or _HOLDS_PROJECTS.fullmatch(parent_name):
        return
    on_a_task = bool(side_branches(branches))
    if parent_name.startswith("."):
        yield from _near_its_project(parent, "", [own_name], on_a_task)
    yield Reading(folder, on_a_task, parent_name, stand_in=parent if _is_named_for(own_name, branches) else "")
    if _GENERATED.fullmatch(parent_name) or _is_named_for(parent_name, branches):
        stand_in = os.path.join(os.path.dirname(parent), own_name) if on_a_task else ""
        yield Reading(folder, on_a_task, own_name, stand_in=stand_in)


def _splits(name: str) -> list[tuple[str, str]]:
    """Each way to read a name as a project's and a task's, with the longest project first."""
    gaps = reversed(list(re.finditer(r"(?<=[^\W_])[._+@=-]+(?=[^\W_])", name)))
    return [(name[: gap.start()], name[gap.end() :]) for gap in gaps]


def _is_named_for(name: str, branches: Collection[str]) -> bool:
    """As `fix-login` is for `ana/fix-login`, and `issue-7` for `issue-7-slow-start`."""
    slug = _slug(name)
    for branch in branches:
        is_whole = slug in (_slug(branch), _slug(branch.rpartition("/")[2]))
        if slug and (is_whole or (re.search(r"\d", slug) and f"-{slug}-" in f"-{_slug(branch)}-")):
            return True
    return False


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")
