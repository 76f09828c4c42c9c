"""Carry one workspace's memory, ledger, sightings and settings over to another, and back."""

import shlex
import shutil
import sqlite3
from collections.abc import Collection
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from dream_tui import joins, paths, settings, storage
from dream_tui.actions.access import Notify, open_memory
from dream_tui.actions.purge import scrub
from dream_tui.dreaming.ledger import Ledger, LedgerDamaged
from dream_tui.dreaming.run import runs
from dream_tui.joins import Join
from dream_tui.memory import undo
from dream_tui.memory.git import history
from dream_tui.memory.git.repository import Files, Repository
from dream_tui.memory.publish import claude_folder, state
from dream_tui.memory.store import Memory
from dream_tui.memory.sync import remote
from dream_tui.patterns import store as patterns
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.workspace import Workspace

_TRAILER = "Carried-From"
_ABOUT_THE_FOLDER = ("hidden", "excluded", "contribute", "use_memory", "layout", "memory_dir")
"""What was set for one deleted worktree does not hold for its whole project."""
_SENDS_AWAY = ("model", "api_base", "remote")
"""No guess may decide where a project's sessions and memory are sent."""
_KEPT_FOR_UNDO = ("workspace.toml", "settings.toml", "published.toml", "ledger")
"""None of these holds an entry's text, so a purge need not reach them."""
_TAKEN_SETTINGS = "taken.toml"


def carry(old: Workspace, new: Workspace, join: Join, notify: Notify) -> None:
    """Each step can be repeated, and the old data goes last."""
    with runs.exclusively(old):
        theirs = Memory(old, settings.load(old), notify=notify)
        is_same_folder = theirs.layout.folder == str(claude_folder.memory_folder(new.path))
        is_whole_project = join.why == "git_folder" or (is_same_folder and not join.is_guess)
        if theirs.repo.head() or (theirs.layout.files() and not is_same_folder):
            with theirs.unpublished():
                theirs.settle()
        has_memory = bool(theirs.repo.head())
        taken = take_settings(old.data, new, notify, left_out=() if is_whole_project else _left_out(join))
        if has_memory and is_whole_project and not (new.data / "repo").exists():
            _rename_memory(old, new, notify)
        elif has_memory:
            with (memory := open_memory(new, notify)).unpublished():
                merge_memory(old.data, old, memory)
        take_records(old.data, new, notify)
        with joins.changing() as stored:
            stored[str(old.path)] = replace(stored.get(str(old.path), join), carried=True)
        _put_away(old, taken)
        theirs.snapshots.discard_cache()
    if has_memory:
        notify(_announcement(old, new, join))


def carry_back(old: Workspace, project: Workspace, notify: Notify) -> None:
    """Give a folder what it had, and take that out of the project. What dreams have learned since stays there."""
    kept = _kept_folder(old)
    commit = _carrying_commit(old, project) if kept.is_dir() else None
    if commit:
        _restore(open_memory(project), commit, Repository(kept / "repo"))
    with joins.changing() as stored:
        stored[str(old.path)] = Join("", "apart")
    if not kept.is_dir():
        return
    taken = storage.load_toml(kept / _TAKEN_SETTINGS, dict[str, object]) or {}
    for key, value in taken.items():
        if settings.stored(project).get(key) == value:
            settings.change(project, key, None)
    (kept / _TAKEN_SETTINGS).unlink(missing_ok=True)
    kept.rename(old.data)
    if commit:
        # As a retry it leaves no tombstones, so the project may still learn the same lessons from its own sessions.
        outcome = undo.revert(open_memory(project, notify), undo.Request(commit, retry=True))
        for entry in outcome.conflicts:
            notify(f"Entry {entry.id} was reworded in {project.name} since, so it stays there too.")


def uncount(project: Workspace, separated: Collection[Workspace]) -> None:
    if (project.data / patterns.FILE).exists():
        with Catalog(settings.load()) as catalog, patterns.opened(project) as store:
            theirs = {session.id for each in separated for session in catalog.sessions(each)}
            store.catch_up(catalog, [], lambda session: session not in theirs, {})


def merge_memory(data: Path, origin: Workspace, memory: Memory) -> None:
    """As one commit, with the other's history behind it."""
    other = Repository(data / "repo")
    if other.head():
        subject = f"Carry over the memory of {paths.with_tilde(origin.path)}"
        remote.merge_from(memory, other, partial(scrub, memory), remote.Label(subject, ((_TRAILER, origin.data.name),)))
    if former := storage.load_toml(data / state.STATE_FILE, state.PublishState):
        with memory.locked():
            memory.publisher.state.note_left(former)
            memory.publisher.save()


def take_settings(
    data: Path, workspace: Workspace, notify: Notify, *, left_out: Collection[str] = (), overrule: bool = False
) -> dict[str, object]:
    """Gives those that were taken. The user is told of each value that is given up."""
    file = data / "settings.toml"
    own, taken = settings.stored(workspace), {}
    for spelling, written in storage.parse_toml(file, storage.read_if_present(file) or b"").items():
        key = settings.key_named(spelling)
        value = settings.checked(key, written)
        if own.get(key) == value:
            continue
        if key in left_out or (key in own and not overrule):
            notify(f"The setting {key} = {settings.as_text(value)} was not carried over to {workspace.name}.")
            continue
        if key in own:
            notify(f"The setting {key} = {settings.as_text(own[key])} was replaced by {settings.as_text(value)}.")
        settings.change(workspace, key, value)
        taken[key] = value
    return taken


def take_records(data: Path, workspace: Workspace, notify: Notify) -> None:
    """What was dreamed and counted there."""
    with suppress(LedgerDamaged):  # Those sessions are then read again, which adds no duplicates.
        Ledger(workspace).absorb(Ledger(workspace, data))
    if (data / patterns.FILE).exists():
        with patterns.opened(workspace, notify) as store:
            try:
                with closing(patterns.PatternStore(data / patterns.FILE)) as other:
                    store.absorb(other)
            except sqlite3.DatabaseError as error:
                notify(f"{data / patterns.FILE} cannot be read ({error}). Its sessions are counted again.")
    for file in (*data.glob("runs/*"), *data.glob("journal/*")):
        target = workspace.register() / file.relative_to(data)
        if not target.exists():
            storage.private_dir(target.parent)
            file.rename(target)


def _left_out(join: Join) -> tuple[str, ...]:
    return (*_ABOUT_THE_FOLDER, *_SENDS_AWAY) if join.is_guess else _ABOUT_THE_FOLDER


def _announcement(old: Workspace, new: Workspace, join: Join) -> str:
    moved = f"The memory of {paths.with_tilde(old.path)} now belongs to {paths.with_tilde(new.path)}."
    if not join.is_guess:
        return moved
    return f"{moved} That is a guess, which `dream worktrees separate {shlex.quote(str(old.path))}` undoes."


def _rename_memory(old: Workspace, new: Workspace, notify: Notify) -> None:
    """The same memory under its right name. A merge would meet its published files as someone else's."""
    memory = open_memory(new, notify)
    with memory.unpublished():
        for name in ("published.toml", "repo"):
            (old.data / name).replace(new.data / name)
        state.follow_move(old, new)
    open_memory(new, notify).refreshed()


def _put_away(old: Workspace, taken: dict[str, object]) -> None:
    kept = _kept_folder(old)
    shutil.rmtree(kept, ignore_errors=True)
    storage.private_dir(kept.parent)
    old.data.rename(kept)
    for each in kept.iterdir():
        if each.is_dir():
            shutil.rmtree(each)
        elif each.name not in _KEPT_FOR_UNDO:
            each.unlink()
    storage.save_toml(kept / _TAKEN_SETTINGS, taken)


def _kept_folder(old: Workspace) -> Path:
    return paths.data_dir() / "carried" / old.data.name


def _carrying_commit(old: Workspace, project: Workspace) -> history.Commit | None:
    repo = Repository(project.data / "repo")
    commits = history.log(repo) if repo.head() else []
    return next((commit for commit in commits if old.data.name in commit.trailers(_TRAILER)), None)


def _restore(memory: Memory, carrying: history.Commit, repo: Repository) -> None:
    """With a history of its own, so that it can be merged into the project once more."""
    before = memory.snapshots.at(history.find(memory.repo, f"{carrying.id}^2").id)
    contents = memory.repo.blobs(before.tree.values())
    files: Files = {path: contents[blob] for path, blob in before.tree.items()}
    shutil.rmtree(repo.path, ignore_errors=True)  # An earlier attempt may have been cut off.
    repo.create()
    repo.commit(files, f"The memory as it was before it joined {memory.workspace.name}\n\nDream-By: you\n", [])
    repo.check_out(files)
