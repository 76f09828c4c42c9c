"""Copy the memory to where its agent reads it, and notice what that folder's other writers did."""

import re
import time
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from dream_tui import storage
from dream_tui.errors import DreamError
from dream_tui.memory.entry import INDEX
from dream_tui.memory.git import project
from dream_tui.memory.git.repository import Files, Repository, blob_id
from dream_tui.memory.publish import claude_folder, swap
from dream_tui.memory.publish.bases import Bases
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.publish.state import STATE_FILE, PublishState
from dream_tui.memory.snapshot import SIZE_LIMIT, Snapshot, is_markdown
from dream_tui.workspace import Workspace

_PAUSE, _MOST_PAUSES = 0.1, 20
_FENCED = re.compile(rb"^[ \t]*(```|~~~).*?^[ \t]*\1", re.M | re.S)
_CONFLICT = re.compile(rb"^<{7} .*?^={7}\r?$.*?^>{7} ", re.M | re.S)


class Edit(NamedTuple):
    base: bytes | None
    content: bytes | None
    seen: str = ""
    """The blob id of the file as it was found, whatever is taken out of `content` afterwards."""
    missed_purge: bool = False
    """The file may be from before a purge."""


class Publisher:
    def __init__(
        self, workspace: Workspace, repo: Repository, state: PublishState, notify: Callable[[str], None]
    ) -> None:
        self.workspace, self.state, self.notify = workspace, state, notify
        self.bases = Bases(workspace.data / "bases", repo)
        self.refused: dict[str, DreamError] = {}
        """The files that are left alone, and why."""
        self._replaced: dict[str, bytes] = {}
        """What each file that was just swapped out should hold."""

    @property
    def layout(self) -> Layout:
        return self.state.layout

    def read(self) -> dict[str, bytes]:
        found = {}
        for path, file in self.layout.files().items():
            try:
                if file.stat().st_size > SIZE_LIMIT:
                    self._refuse(path, DreamError(f"{file} is over 5 MiB, so dream leaves it alone.", "Split it."))
                else:
                    found[path] = file.read_bytes()
            except FileNotFoundError:
                continue
            except OSError as error:
                self._refuse(path, DreamError(f"{file} cannot be read ({error.strerror}), so dream leaves it alone."))
        for path in [path for path, content in found.items() if _has_conflict_markers(content)]:
            cause = f"{self.layout.place(path)} has a merge conflict, so dream leaves it alone."
            self._refuse(path, DreamError(cause, "Resolve it."))
            del found[path]
        return found

    def _refuse(self, path: str, problem: DreamError) -> None:
        self.refused[path] = problem
        self.notify(str(problem))

    def edits(self) -> dict[str, Edit]:
        """The files that differ from what dream last saw there."""
        if not self.layout.reachable:
            return {}
        bases, found = self.state.bases, self._read_at_rest()
        changed: Files = dict.fromkeys(bases.keys() - found.keys() - self.refused.keys())
        changed |= {path: content for path, content in found.items() if blob_id(content) != bases.get(path)}
        if not changed or self._waits_for_merge():
            return {}
        old = self.bases.read(bases[path] for path in changed if path in bases)
        edits = {}
        for path, content in changed.items():
            base = old.get(bases.get(path, ""))
            missed_purge = base is not None and blob_id(base) != bases[path]
            edits[path] = Edit(base, content, "" if content is None else blob_id(content), missed_purge)
        return edits

    @cached_property
    def _in_project_git(self) -> project.Staged:
        if self.layout.name == "claude" or not self.layout.reachable:
            return project.Staged(set(), [])
        return project.staged(Path(self.layout.folder), [INDEX, f"{self.layout.link_prefix}*.md"])

    def is_checked_out(self, edit: Edit) -> bool:
        """Whether the project's own git has this version, as after switching branches."""
        return edit.seen in self._in_project_git.blobs

    def _waits_for_merge(self) -> bool:
        """The files that merged cleanly wait too, or git could no longer abort the merge."""
        conflicts = self._in_project_git.conflicts
        if conflicts:
            self.notify(f"The project's git has a conflict in {conflicts[0]}. Dream leaves the memory files alone.")
        return bool(conflicts)

    def _read_at_rest(self) -> dict[str, bytes]:
        """A file that has gone or is empty may be half of another program's work, which should be one commit."""
        found = self.read()
        filled = {path for path, blob in self.state.bases.items() if blob != blob_id(b"")} - self.refused.keys()
        if all(found.get(path) for path in filled):
            return found
        for _ in range(_MOST_PAUSES):
            time.sleep(_PAUSE)
            before, found = found, self.read()
            if found == before:
                break
        return found

    def acknowledge(self, edits: dict[str, Edit], head: Snapshot) -> None:
        """These edits are in the history now."""
        for path, edit in edits.items():
            if not edit.seen:
                self.state.bases.pop(path, None)
                continue
            if edit.seen != head.tree.get(path):
                self.bases.keep(edit.seen, edit.content or b"")
            self.state.bases[path] = edit.seen

    def publish(self, head: Snapshot) -> bool:
        """False if someone wrote meanwhile. Either way, `displaced` has to be asked next."""
        wanted = {path: blob for path, blob in head.tree.items() if is_markdown(path)}
        due = {path for path, _ in wanted.items() ^ self.state.bases.items()} - self.refused.keys()
        if not due or not self.layout.reachable or self._waits_for_merge():
            return True
        self._announce(due)
        undisturbed, failures = True, []
        for path in sorted(due, reverse=True):  # The index goes after the topics that it links to.
            try:
                undisturbed &= self._publish_file(path, head.content(path))
            except OSError as error:
                failures.append(OSError(error.errno, error.strerror, str(self.layout.place(path))))
        if failures:
            raise failures[0]
        return undisturbed

    def _publish_file(self, path: str, content: bytes | None) -> bool:
        """Replace the file if it is as dream last saw it."""
        file = self.layout.place(path)
        if file.is_symlink() and file.resolve().suffix.lower() != ".md":
            self.notify(f"{file} is a link to something that is not Markdown, so dream leaves it alone.")
            return True
        before = storage.read_if_present(file)
        if (None if before is None else blob_id(before)) != self.state.bases.get(path):
            return False
        if not self._swap(file, before, content):
            return False
        if before is not None:
            self._replaced[path] = before
        if content is None:
            del self.state.bases[path]
        else:
            self.state.bases[path] = blob_id(content)
        return True

    def _swap(self, file: Path, before: bytes | None, content: bytes | None) -> bool:
        if content is None:
            return swap.remove(file)
        if before is None:
            return swap.create(file, content, mode=0o644 if self.layout.link_prefix else 0o600)
        return swap.replace(file, content)

    def displaced(self) -> dict[str, Edit]:
        """What others saved in the instant in which a file was replaced."""
        edits = {}
        for path, before in self._replaced.items():
            content = _read_whole(swap.aside(self.layout.place(path)), before)
            if content not in (None, before):
                edits[path] = Edit(before, content, missed_purge=True)
        return edits

    def recover(self, head: Snapshot) -> None:
        """Take up the swaps of a process that was killed, for `displaced` to look at."""
        if not self.layout.reachable:
            return
        for path in {*self.state.bases, *head.parsed}:
            file = self.layout.place(path)
            if not swap.aside(file).exists():
                continue
            if not file.exists():
                swap.aside(file).rename(file.resolve())
                continue
            blob = self.state.bases.get(path, "")
            self._replaced[path] = self.bases.read(filter(None, [blob])).get(blob, b"")

    def drop_displaced(self) -> None:
        """They are in the history now."""
        for path in self._replaced:
            swap.aside(self.layout.place(path)).unlink(missing_ok=True)
        self._replaced.clear()

    def all_bases(self) -> set[tuple[str, str]]:
        """Each path and blob, also of the folders that were left."""
        return set(self.state.bases.items()).union(*(each.bases.items() for each in self.state.left))

    def save(self) -> None:
        file = self.workspace.data / STATE_FILE
        if storage.load_toml(file, PublishState) != self.state:
            storage.save_toml(file, self.state)
        self.bases.drop_all_but({blob for _, blob in self.all_bases()})

    def keep_apart(self) -> None:
        """Before the first write: do not start a folder that Claude Code would load for other projects too."""
        if self.layout.name != "claude":
            return
        if others := claude_folder.other_projects(Path(self.layout.folder), self.workspace):
            self.notify(
                f"Claude Code gives {others[0]} the same memory folder as this project, so dream does not write"
                " there. `dream install` sets up hooks that deliver it."
            )
            self.state.layout = Layout()

    def _announce(self, due: set[str]) -> None:
        if self.layout.name == "claude":
            self._announce_sharing()
            return
        if files := [self.layout.place(path) for path in sorted(due) if path not in self.state.announced]:
            for name in project.tracked(Path(self.layout.folder), files):
                self.notify(f"About to write to {name}, which the project's git tracks. Dream commits nothing there.")
            self.state.announced = sorted({*self.state.announced, *due})

    def _announce_sharing(self) -> None:
        for other in claude_folder.readers(Path(self.layout.folder), self.workspace):
            if other not in self.state.announced:
                self.notify(
                    f"Claude Code also loads {self.layout.folder} for {other}, so this memory reaches those sessions."
                    " `dream config set layout private` stops writing there."
                )
                self.state.announced.append(other)


def _has_conflict_markers(content: bytes) -> bool:
    """A note may well show such markers in a code block."""
    return b"<<<<<<< " in content and bool(_CONFLICT.search(_FENCED.sub(b"", content)))


def _read_whole(file: Path, expected: bytes) -> bytes | None:
    """A writer that had the file open when it was replaced may not have finished."""
    content = storage.read_if_present(file)
    for _ in range(_MOST_PAUSES):
        if content is None or content == expected or content.endswith(b"\n"):
            break
        time.sleep(_PAUSE)
        before, content = content, storage.read_if_present(file)
        if content == before:
            break
    return content
