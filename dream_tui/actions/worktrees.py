"""Folders that were joined to a project: say which, bring their memory along, and undo a guess."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from dream_tui import joins, paths, projects, settings, workspace
from dream_tui.errors import AlreadyRunning, DreamError, UsageError, explain
from dream_tui.joins import Join
from dream_tui.workspace import Workspace

Notify = Callable[[str], None]
_EVIDENCE = {
    "git": "git listed it as a worktree",
    "git_folder": "git says that it is part of this project",
    "hash": "Gemini CLI named it by the hash of this project's path",
    "you": "you relinked it",
    "remote": "the same remote",
    "branch": "a shared branch",
    "files": "the same files",
    "path": "its path",
    "stand_in": "its worktrees",
}
_CATALOG_PATIENCE = 30


class Joined(NamedTuple):
    folder: Path
    project: Workspace
    join: Join

    @property
    def evidence(self) -> str:
        return _EVIDENCE[self.join.why]

    @property
    def reason(self) -> str:
        return f"a guess, from {self.evidence}" if self.join.is_guess else self.evidence


def joined() -> list[Joined]:
    """Every folder whose sessions count as another workspace's."""
    recorded = joins.load()
    links, moves = joins.links(recorded), workspace.moves() if recorded else {}
    found = []
    for folder, join in sorted(recorded.items()):
        # A worktree of git's is its project's whether or not it is still there.
        is_certain = join.why == "git" and (projects.is_removed(folder) or projects.project_root(folder) != folder)
        if join.project != folder and (is_certain or projects.follow_links(folder, links) != folder):
            project = projects.follow_moves(projects.follow_links(join.project, links), moves)
            found.append(Joined(Path(folder), Workspace(Path(project)), join))
    return [each for each in found if each.folder != each.project.path]


def carry_over(only: Workspace | None, notify: Notify) -> None:
    """Move what is stored under joined folders to their projects. Nothing outside dream's own folders is written."""
    try:
        if only and _needs_a_survey(only):
            _read_sessions(only)
        due = [each for each in joined() if only in (None, each.project) and _has_data(each)]
    except (DreamError, OSError) as error:
        notify(explain(error))
        return
    for each in due:
        from dream_tui.actions import carrying

        try:
            carrying.carry(Workspace(each.folder), each.project, each.join, notify)
        except AlreadyRunning:
            continue
        except (DreamError, OSError) as error:
            place, project = paths.with_tilde(each.folder), each.project.name
            notify(f"The memory of {place} has not been carried over to {project} yet. {explain(error)}")


def separate(folders: Iterable[Path], notify: Notify) -> list[Joined]:
    """Make each folder, and the guessed ones in it, a workspace of its own again, for good."""
    from dream_tui.actions import carrying

    chosen = {each.folder: each for folder in folders for each in _guesses_about(folder)}
    taken_out = defaultdict(list)
    for each in chosen.values():
        carrying.carry_back(Workspace(each.folder), each.project, notify)
        taken_out[each.project].append(Workspace(each.folder))
    for project, separated in taken_out.items():
        _read_sessions(project)
        carrying.uncount(project, separated)
    return list(chosen.values())


def _guesses_about(folder: Path) -> list[Joined]:
    """What the user has relinked can be taken back too, but only by its own name."""
    found = []
    for each in joined():
        is_covered = each.join.is_guess and (folder == each.project.path or each.folder.is_relative_to(folder))
        if is_covered or (each.folder == folder and each.join.why == "you"):
            found.append(each)
    if not found:
        raise UsageError(f"Dream made no guess about {folder}.", "`dream worktrees --all` lists its guesses.")
    return found


def _read_sessions(current: Workspace) -> None:
    from dream_tui.sessions.catalog.indexer import refresh

    refresh(settings.load(), [current], patience=_CATALOG_PATIENCE)


def _needs_a_survey(current: Workspace) -> bool:
    if not joins.file().exists():
        return any(map(_may_be_misplaced, Workspace.stored()))
    return not current.has_memory and projects.is_stored_elsewhere(str(current.path), str(paths.data_dir()))


def _may_be_misplaced(stored: Workspace) -> bool:
    """Before any sessions were read, as after an upgrade."""
    return stored.gone or projects.project_root(str(stored.path)) != str(stored.path)


def _has_data(each: Joined) -> bool:
    if Workspace(each.folder).data.is_dir():
        return True
    if each.join.carried or each.folder.is_dir():
        return False
    from dream_tui.memory.publish.claude_folder import memory_folder

    notes = memory_folder(each.folder)
    return any(notes.glob("*.md")) and notes != memory_folder(each.project.path)
