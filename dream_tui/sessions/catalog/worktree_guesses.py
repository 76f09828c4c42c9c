"""Guess whose worktrees the deleted folders were, where git no longer knows."""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from dream_tui import checkouts, projects
from dream_tui.joins import Join, Joins, Why
from dream_tui.sessions.catalog.traces import Likeness, Traces, Visit, pooled
from dream_tui.sessions.catalog.worktree_paths import Reading, holds_projects, is_in_a_pool, readings, side_branches
from dream_tui.workspace import Workspace


class Guesser:
    def __init__(
        self, db: sqlite3.Connection, visits: dict[str, list[Visit]], roots: Collection[str], known: Joins
    ) -> None:
        self.db, self.visits, self.known = db, visits, known
        self._traces: dict[str, Traces] = {}
        self._readings: dict[str, list[Reading]] = {}
        self.projects = {root for root in roots if self._may_have_worktrees(root)}
        self.by_name: dict[str, set[str]] = defaultdict(set)
        for project in self.projects:
            self.by_name[os.path.basename(project).lower()].add(project)
        self.witnessed: dict[str, set[str]] = defaultdict(set)
        """By stand-in, the projects of the worktrees there that git or the user has vouched for."""
        for folder, join in known.items():
            if join.why in ("git", "you"):
                for reading in self._read(folder):
                    self.witnessed[reading.stand_in].add(join.project)
        self.witnessed.pop("", None)

    def guess(self, deleted: Collection[str]) -> Joins:
        found: Joins = {}
        for stand_in, members in self._families(deleted).items():
            found |= self._place(stand_in, members)
        for folder in deleted:
            if folder not in found and (join := self._by_records(folder)):
                found[folder] = join
        found |= self._by_shared_files([folder for folder in deleted if folder not in found])
        return found | self._renamed(deleted, found)

    def _of(self, folder: str) -> Traces:
        if folder not in self._traces:
            self._traces[folder] = Traces(self.db, self.visits.get(folder, []), folder)
        return self._traces[folder]

    def _read(self, folder: str) -> list[Reading]:
        if folder not in self._readings:
            found = readings(folder, self._of(folder).branches)
            # An empty folder that is still there is more often a new project than what is left of a worktree.
            is_in_doubt = os.path.isdir(folder) and not side_branches(self._of(folder).branches)
            self._readings[folder] = [] if is_in_doubt and folder not in self.known else found
        return self._readings[folder]

    def _may_have_worktrees(self, root: str) -> bool:
        if projects.is_home_or_above(root):
            return False
        if self._of(root).git:
            return True
        was_in_use = bool(self._of(root).branches) or (root in self.visits and not os.path.isdir(root))
        return was_in_use and not any(each.is_telling and each.stand_in for each in self._read(root))

    def _families(self, deleted: Iterable[str]) -> dict[str, list[str]]:
        """The folders that lie side by side as one project's worktrees do. Any other is a family of one."""
        tops: dict[str, set[str]] = defaultdict(set)
        for folder in deleted:
            for reading in self._read(folder):
                tops[reading.stand_in].add(reading.top)
        families = defaultdict(list)
        for folder in deleted:
            shared = [each.stand_in for each in self._read(folder) if each.stand_in and len(tops[each.stand_in]) > 1]
            families[max(shared, key=lambda stand_in: len(tops[stand_in]), default=folder)].append(folder)
        return families

    def _place(self, stand_in: str, members: list[str]) -> Joins:
        by_remote = defaultdict(list)
        for folder in members:
            by_remote[min(self._of(folder).remotes, default="")].append(folder)
        if len(by_remote.keys() - {""}) < 2:
            return self._place_together(stand_in, members)
        found: Joins = {}
        for kin in by_remote.values():  # Two projects of one name share this pool.
            found |= self._place_together(min(kin), kin)
        return found

    def _place_together(self, stand_in: str, members: list[str]) -> Joins:
        family = pooled(self.db, map(self._of, members))
        found = {folder: join for folder in members if (join := self._by_path(folder, family))}
        chosen = {join.project for join in found.values()}
        fallback = Join(min(chosen), "path") if len(chosen) == 1 else self._by_remote(family, members)
        if fallback and self._stood_in(stand_in, members) and stand_in != fallback.project:
            found[stand_in] = Join(fallback.project, "stand_in")
        if len(members) > 1:
            found = dict.fromkeys(members, fallback or Join(stand_in, "path")) | found
        return {folder: join for folder, join in found.items() if folder != join.project}

    def _stood_in(self, stand_in: str, members: list[str]) -> bool:
        led_there = any(folder in self.known and self.known[folder].project == stand_in for folder in members)
        return led_there and stand_in not in self.projects

    def _by_path(self, folder: str, family: Traces) -> Join | None:
        own = self._of(folder)
        for reading in self._read(folder):
            candidates = [each for each in self._candidates(reading) if each != folder]
            ranks = {
                each: (own.likeness(self._of(each)), family.likeness(self._of(each)))
                for each in candidates
                if not (own if own.remotes else family).rules_out(self._of(each))
            }
            best = self._best(folder, ranks)
            if best and (reading.is_telling or _bears_out(ranks[best][0], own)):
                return Join(best, _why(ranks[best][0]))
            if ranks and reading.is_telling:
                return None  # It is one of several, and no other reading can say which.
        return None

    def _candidates(self, reading: Reading) -> set[str]:
        if reading.checkout in self.projects:
            return {reading.checkout}
        is_unvisited_checkout = reading.checkout and checkouts.own_git_folder(reading.checkout)
        if is_unvisited_checkout and not projects.is_home_or_above(reading.checkout):
            return {projects.project_root(reading.checkout)}
        return self.witnessed.get(reading.stand_in) or self.by_name.get(reading.name.lower(), set())

    def _best(self, folder: str, ranks: dict[str, tuple[Likeness, Likeness]]) -> str | None:
        """Of equals, the earlier guess stands. Failing that, there is none."""
        leaders = [each for each, rank in ranks.items() if rank == max(ranks.values())]
        if len(leaders) == 1:
            return leaders[0]
        earlier = self.known.get(folder)
        return earlier.project if earlier and earlier.project in leaders else None

    def _by_remote(self, traces: Traces, members: list[str]) -> Join | None:
        """Of several clones, the one that is still there and was last worked in."""
        if not traces.remotes or len(members) == 1:
            return None
        clones = self._clones(traces) - set(members)
        return Join(max(clones, key=self._standing), "remote") if clones else None

    def _clones(self, traces: Traces) -> set[str]:
        return {each for each in self.projects if traces.remotes and traces.remotes & self._of(each).remotes}

    def _standing(self, project: str) -> tuple[bool, int, str]:
        return bool(self._of(project).git), len(self._of(project).visits), project

    def _by_records(self, folder: str) -> Join | None:
        """For a path that names no project."""
        if os.path.isdir(folder):
            return None
        return self._by_own_remote(folder) or self._by_branch(folder) or self._by_outer_folder(folder)

    def _by_own_remote(self, folder: str) -> Join | None:
        project = max(self._clones(self._of(folder)), key=self._standing, default=folder)
        was_moved = os.path.basename(folder) == os.path.basename(project) and not self._looks_like_one(folder)
        return None if project == folder or (was_moved and _has_memory(folder)) else Join(project, "remote")

    def _by_branch(self, folder: str) -> Join | None:
        own = self._of(folder)
        if not own.task_branches:
            return None
        knowing = [each for each in self.projects - {folder} if own.task_branches & self._of(each).task_branches]
        if len(knowing) != 1 or not self._of(knowing[0]).git or own.rules_out(self._of(knowing[0])):
            return None
        has_its_files = own.likeness(self._of(knowing[0])).files and not _has_memory(folder)
        return Join(knowing[0], "branch") if has_its_files or self._looks_like_one(folder) else None

    def _looks_like_one(self, folder: str) -> bool:
        """Like a worktree, by its path."""
        return any(each.is_telling and each.stand_in for each in self._read(folder)) or is_in_a_pool(folder)

    def _by_shared_files(self, unplaced: list[str]) -> Joins:
        """Folders side by side that held the same files, each on a task's branch."""
        siblings: dict[str, list[Traces]] = defaultdict(list)
        for folder in unplaced:
            parent = os.path.dirname(folder)
            if self._of(folder).had_only_tasks and not holds_projects(parent):
                siblings[parent].append(self._of(folder))
        found: Joins = {}
        for parent, members in siblings.items():
            largest = max(members, key=lambda each: len(each.files))
            kin = [each for each in members if each.likeness(largest).files and not each.rules_out(largest)]
            # A folder that still holds other things, or several projects' worktrees, cannot stand for this one.
            project = parent if kin == members and projects.is_removed(parent) else largest.checkout
            found |= {
                each.checkout: Join(project, "files") for each in kin if len(kin) > 1 and each.checkout != project
            }
        return found

    def _by_outer_folder(self, folder: str) -> Join | None:
        """A folder inside a checkout that is gone as well."""
        for outer in list(projects.upwards(folder))[1:]:
            if self._of(outer).git or not projects.is_removed(outer) or projects.is_home_or_above(outer):
                break
            own_branches, outer_branches = self._of(folder).branches, self._of(outer).branches
            is_other = self._of(folder).remotes and self._of(folder).rules_out(self._of(outer))
            if own_branches and outer_branches and not is_other:
                return Join(outer, "path")
        return None

    def _renamed(self, deleted: Collection[str], found: Joins) -> Joins:
        """A project that is gone went on under another name, if one task's branch and its files are in both."""
        members = defaultdict(list)
        for folder in {*self.projects, *found}:
            members[found[folder].project if folder in found else folder].append(self._of(folder))
        wholes = {project: pooled(self.db, traces, project) for project, traces in members.items()}
        renamed = {}
        for old, before in wholes.items():
            if old in deleted and not os.path.isdir(old) and before.task_branches and not _has_memory(old):
                heirs = [new for new, after in wholes.items() if _goes_on_in(before, after)]
                if len(heirs) == 1:
                    renamed[old] = Join(heirs[0], "branch")
        return renamed


def _goes_on_in(before: Traces, after: Traces) -> bool:
    shares_a_task = after.active > before.active and before.task_branches & after.task_branches
    return bool(shares_a_task) and before.likeness(after).files and not before.rules_out(after)


def _bears_out(likeness: Likeness, own: Traces) -> bool:
    return likeness.remote or likeness.branch or (likeness.files and own.had_only_tasks)


def _why(likeness: Likeness) -> Why:
    if likeness.remote:
        return "remote"
    return "branch" if likeness.branch else "path"


def _has_memory(folder: str) -> bool:
    """Such a project may only be on a disk that is not mounted. If it has moved, the user relinks it."""
    return (Workspace(Path(folder)).data / "repo").is_dir()
