"""A move between a project and personal memory is a commit in each. Their trailers lead from one to the other."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from dream_tui.actions.access import Access
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, new_id
from dream_tui.memory.git import history
from dream_tui.memory.git.history import Commit
from dream_tui.memory.store import Memory
from dream_tui.workspace import Workspace

_REVERTS = re.compile(r"^This reverts (?:part of )?commit ([0-9a-f]{40})\.$", re.M)


@dataclass(frozen=True)
class Move:
    project: Workspace
    token: str = field(default_factory=new_id)

    def name(self, draft: Draft, subject: str, *, is_personal: bool = False) -> None:
        draft.subject = subject
        draft.trailers.append(("Move", self.token))
        if is_personal:
            draft.trailers.append(("Project", self.project.data.name))


def other_half(access: Access, commit: Commit) -> tuple[Access, Commit] | None:
    """Of a move, or of the revert of one. None if this machine does not have it."""
    if commit.trailers("Move"):
        return _with_same_token(access, commit)
    reverted = _reverted_by(commit)
    earlier = _first(access, lambda each: each.id == reverted) if reverted else None
    if not (found := earlier and other_half(*earlier)):
        return None
    other, half = found
    return _first(other, lambda each: _reverted_by(each) == half.id)


def as_it_left(project: Memory, entry_id: str) -> Entry | None:
    """The entry before its latest move out of the project."""
    for commit in history.naming(project.repo, entry_id):
        if commit.trailers("Move") and (entry := project.snapshots.at(commit.parent).entries.get(entry_id)):
            return entry
    return None


def passed_through(access: Access, entry_id: str) -> list[Access]:
    """The other memories whose history has the entry, because it was moved from or to them."""
    own = access.personal
    if not own.workspace.has_memory:
        return []
    linked = [own, *_projects(access, history.naming(own.for_reading.repo, entry_id))]
    if all(each.workspace != access.workspace for each in linked):
        return []
    others = (each for each in linked if each.workspace != access.workspace)
    return [each for each in others if history.naming(each.for_reading.repo, entry_id)]


def _projects(access: Access, commits: Iterable[Commit]) -> list[Access]:
    names = {name for commit in commits for name in commit.trailers("Project")}
    stored = Workspace.stored() if names else []
    return [replace(access, workspace=each) for each in stored if each.data.name in names]


def _with_same_token(access: Access, commit: Commit) -> tuple[Access, Commit] | None:
    others = _projects(access, [commit]) if access.workspace.is_personal else [access.personal]
    return _first(others[0], lambda each: each.trailers("Move") == commit.trailers("Move")) if others else None


def _first(access: Access, fits: Callable[[Commit], bool]) -> tuple[Access, Commit] | None:
    """The newest commit that fits."""
    commit = next(filter(fits, history.log(access.for_reading.repo)), None)
    return (access, commit) if commit else None


def _reverted_by(commit: Commit) -> str:
    found = _REVERTS.search(commit.message)
    return found[1] if found else ""
