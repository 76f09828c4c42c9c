"""What the path of a deleted folder says about the project whose worktree it may have been."""

import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from dream_tui.projects import is_home_or_above, upwards

_POOL = re.compile(r"(?i)(|.*?[^._-])(?:^|[._-]+)(?:((?:git[-_]?)?work-?trees?|wts?)|trees|workspaces|branches)")
_A_TASK = re.compile(r"(?i)(?:work-?tree|wt|feat|feature|fix|bugfix|hotfix|issue|pr|task|wip)(?:$|[._\d-])")
_A_PART = re.compile(r"api|web|ui|app|cli|sdk|docs?|core|admin|client|server|(?:front|back)end|mobile|infra|tests?")
_GENERATED = re.compile(r"(?!20\d\d$)[0-9a-f]{4,}(?:[-_].*)?|.*[-_](?=[a-f]*\d)[0-9a-f]{4,}|(?:\w+-)?\d{1,3}")
_HOLDS_PROJECTS = re.compile(r"(?i)code|dev|src|repos|git|projects?|work|workspace|documents|desktop")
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


def is_in_a_pool(folder: str) -> bool:
    """Whether a folder above it is plainly one for worktrees."""
    named = (_POOL.fullmatch(os.path.basename(pool)) for pool in upwards(os.path.dirname(folder)))
    return any(match and match[2] for match in named)


def holds_projects(folder: str) -> bool:
    """Such a folder is no project, and stands for none."""
    return is_home_or_above(folder) or bool(_HOLDS_PROJECTS.fullmatch(os.path.basename(folder)))


def _is_a_tools(pool: str, branches: Collection[str]) -> bool:
    """People also keep whole projects in a folder called `workspaces`, and work on their main branch there."""
    parent, name = os.path.split(pool)
    owner = os.path.basename(parent)
    if name.startswith(".") or (not is_home_or_above(parent) and (owner.startswith(".") or owner == "conductor")):
        return True
    return not holds_projects(parent) and (not branches or bool(side_branches(branches)))


def _near_its_project(pool: str, prefix: str, below: list[str], is_telling: bool) -> Iterator[Reading]:
    """As `shop.worktrees/fix` and `shop/.worktrees/fix`."""
    parent, top = os.path.dirname(pool), f"{pool}/{below[0]}"
    if prefix and not prefix.startswith("."):
        checkout = os.path.join(parent, prefix)
        yield Reading(top, is_telling, prefix, checkout, checkout if len(below) == 1 else "")
    elif not is_home_or_above(parent):
        is_inside = os.path.basename(pool).startswith(".") and len(below) == 1 and not holds_projects(parent)
        yield Reading(top, is_telling, checkout=parent, stand_in=parent if is_inside else "")


def _in_a_shared_pool(pool: str, below: list[str], is_telling: bool, branches: Collection[str]) -> Iterator[Reading]:
    """As `worktrees/shop/fix`, `worktrees/3f9a/shop` and `worktrees/shop-fix`."""
    first = below[0]
    if len(below) == 1:
        for name, task in _splits(first):
            stand_in = f"{pool}/{name}" if _is_a_task(task, branches) else ""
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
        is_telling = _is_a_task(task, branches)
        checkout = os.path.join(parent, name)
        yield Reading(folder, is_telling, checkout=checkout, stand_in=checkout if is_telling else "")


def _under_its_projects_name(folder: str, branches: Collection[str]) -> Iterator[Reading]:
    """As `agents/shop/fix` and `runs/3f9a/shop`, in a folder of any name."""
    parent, own_name = os.path.split(folder)
    parent_name = os.path.basename(parent)
    if holds_projects(parent):
        return
    on_a_task = bool(side_branches(branches))
    if parent_name.startswith("."):
        yield from _near_its_project(parent, "", [own_name], on_a_task)
    is_named = _is_named_for(own_name, branches)
    is_a_tools = "/." in os.path.dirname(parent)
    is_an_owners = os.path.isdir(f"{parent}/{parent_name}")  # As `django/channels` beside `django/django`.
    is_telling = is_named or is_a_tools or (on_a_task and not is_an_owners)
    yield Reading(folder, is_telling, parent_name, stand_in=parent if is_named or (is_a_tools and on_a_task) else "")
    if _GENERATED.fullmatch(parent_name) or _is_named_for(parent_name, branches):
        stand_in = os.path.join(os.path.dirname(parent), own_name) if on_a_task else ""
        yield Reading(folder, on_a_task, own_name, stand_in=stand_in)


def _splits(name: str) -> list[tuple[str, str]]:
    """Each way to read a name as a project's and a task's, with the longest project first."""
    gaps = reversed(list(re.finditer(r"(?<=[^\W_])[._+@=-]+(?=[^\W_])", name)))
    return [(name[: gap.start()], name[gap.end() :]) for gap in gaps]


def _is_named_for(name: str, branches: Collection[str]) -> bool:
    """As `login` is for `ana/login`. A branch such as `rename-shop` does not make `shop` a worktree."""
    return any(_slug(name) in (_slug(branch), _slug(branch.rpartition("/")[2])) for branch in branches)


def _is_a_task(ending: str, branches: Collection[str]) -> bool:
    """As `login` is, on the branch `ana/login-form`. An ending such as `api` is as likely a repository's own."""
    if _A_TASK.match(ending):
        return True
    is_in_a_branch = any(f"-{_slug(ending)}-" in f"-{_slug(branch)}-" for branch in side_branches(branches))
    return is_in_a_branch and not _A_PART.fullmatch(ending)


def _slug(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")
