"""The memory's git repository, driven through plumbing commands that no user setting or hook can alter."""

import hashlib
import io
import os
import re
import time
import zlib
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from dream_tui import clock, storage
from dream_tui.errors import DreamError
from dream_tui.memory.git import identity
from dream_tui.memory.git.process import failure, git, too_old

Files = dict[str, bytes | None]
"""Contents by path. None stands for a file that is deleted."""
AUTHOR = f"dream <{identity.NOBODY}>"
FETCHED = "refs/dream/remote"
"""Where a fetch leaves the other memory's newest commit."""
FETCH_OPTIONS = ("--quiet", "--no-tags", "--no-auto-gc", "--no-write-fetch-head", "--no-recurse-submodules")
_OBJECT_ID = re.compile(r"(?!0{40})[0-9a-f]{40}")
_ROOT_TREE = re.compile(rb"tree ([0-9a-f]{40})\n")
_TREE_ROW = re.compile(rb"0*(\d+) ([^\0]+)\0(.{20})", re.DOTALL)
_FOLDER_MODE = b"40000"
_LEFTOVERS = ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "MERGE_MSG")
_MOST_LOOSE_OBJECTS, _MOST_PACKS = 1000, 50
_STALE_LOCK_AGE = 3
_UNFINISHED = {
    "REVERT_HEAD": "revert",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
}


def blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.dot_git = path / ".git"
        self.lock: tuple[int, ...] = ()
        """The write lock, handed to each git process so that it stays held if dream is killed first."""
        self._head_tree: tuple[str, dict[str, str]] | None = None

    @cached_property
    def own_email(self) -> str:
        return identity.own_email()

    def run(self, *arguments: str, feed: bytes = b"") -> bytes:
        done = git(self.path, "--git-dir=.git", *arguments, feed=feed, keep=self.lock)
        if done.returncode:
            raise failure(self.path, arguments[0], done.returncode, done.stderr.decode(errors="replace"))
        return done.stdout

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()

    def create(self) -> None:
        if problem := too_old():
            raise problem
        storage.private_dir(self.path)
        self.run("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1")
        # These outrank the user's settings when they run git here themselves.
        storage.write_atomically(self.dot_git / "info" / "attributes", b"* -text -filter -ident\n")

    def head(self) -> str | None:
        was_checked_out = (self.dot_git / "index").exists()
        if not was_checked_out and not (self.dot_git / "info" / "attributes").exists():
            return None  # Never made, or cut off while it was being made.
        with suppress(OSError, ValueError):  # Every step asks, and starting git costs more than most steps.
            if commit := self._loose_ref(self.branch()):
                return commit
            if not was_checked_out and self._has_no_refs():
                return None
        done = git(self.path, "--git-dir=.git", "rev-parse", "--quiet", "--verify", "HEAD")
        if done.returncode and (done.stderr or was_checked_out):
            raise DreamError(f"The memory repository {self.path} is damaged.", "Run `git fsck` there, or restore it.")
        return done.stdout.decode().strip() or None

    def fetched(self) -> str:
        """The commit that the last fetch brought."""
        return self._loose_ref(FETCHED) or self.text("rev-parse", FETCHED)

    def _loose_ref(self, name: str) -> str | None:
        """None if git has packed it, or it is missing or damaged."""
        content = (storage.read_if_present(self.dot_git / name) or b"").decode(errors="replace").strip()
        return content if _OBJECT_ID.fullmatch(content) else None

    def _has_no_refs(self) -> bool:
        return not os.listdir(self.dot_git / "refs" / "heads") and not (self.dot_git / "packed-refs").exists()

    def branch(self) -> str:
        return (self.dot_git / "HEAD").read_text().removeprefix("ref:").strip()

    def obstacle(self) -> DreamError | None:
        """Why nothing may be committed now."""
        for name, work in _UNFINISHED.items():
            if (self.dot_git / name).exists():
                fix = f"Finish it, or run `git {work} --abort` there."
                return DreamError(f"A git {work} is unfinished in {self.path}.", fix)
        if not self.branch().startswith("refs/heads/"):
            return DreamError(f"{self.path} is on no branch.", "Run `git switch main` there.")
        return None

    def damage(self) -> str | None:
        """What `git fsck` has to say, if it fails."""
        done = git(self.path, "--git-dir=.git", "fsck", "--no-dangling", "--no-progress")
        return (done.stderr + done.stdout).decode(errors="replace") if done.returncode else None

    def tree(self, commit: str) -> dict[str, str]:
        """Blob ids by path."""
        if self._head_tree and self._head_tree[0] == commit:
            return self._head_tree[1]
        root = _ROOT_TREE.match(self._loose_object(commit) or b"")
        tree = self._loose_tree(root[1].decode()) if root else None
        if tree is None:
            tree = self._listed_tree(commit)
        if commit == self.head():
            self._head_tree = (commit, tree)
        return tree

    def _loose_tree(self, tree_id: str, folder: str = "") -> dict[str, str] | None:
        """None if git has packed any part of it."""
        content = self._loose_object(tree_id)
        if content is None:
            return None
        files: dict[str, str] = {}
        for mode, name, raw_id in _TREE_ROW.findall(content):
            path = folder + os.fsdecode(name)
            if mode.startswith(b"100"):
                files[path] = raw_id.hex()
            elif mode == _FOLDER_MODE:
                inside = self._loose_tree(raw_id.hex(), f"{path}/")
                if inside is None:
                    return None
                files |= inside
        return files

    def _listed_tree(self, commit: str) -> dict[str, str]:
        rows = os.fsdecode(self.run("ls-tree", "-rz", commit)).split("\0")
        # A file's row is "100644 blob ID<tab>PATH". Links and submodules have other modes.
        return {row[53:]: row[12:52] for row in rows if row.startswith("100")}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The contents of these objects. Leaves out any that git no longer has."""
        found, packed = {}, []
        for object_id in dict.fromkeys(ids):
            content = self._loose_object(object_id)
            if content is None:
                packed.append(object_id)
            else:
                found[object_id] = content
        return found | self._packed_objects(packed)

    def _loose_object(self, object_id: str) -> bytes | None:
        """A recent object is a file of its own, which takes a hundredth of the time to read that git takes to start."""
        try:
            with open(f"{self.dot_git}/objects/{object_id[:2]}/{object_id[2:]}", "rb") as file:
                _header, _, content = zlib.decompress(file.read()).partition(b"\0")
        except (OSError, zlib.error):
            return None
        return content

    def _packed_objects(self, ids: list[str]) -> dict[str, bytes]:
        if not ids:
            return {}
        output = io.BytesIO(self.run("cat-file", "--batch", feed="\n".join(ids).encode()))
        found = {}
        for object_id in ids:
            size = output.readline().split()[-1]
            if size.isdigit():
                found[object_id] = output.read(int(size))
                output.readline()
        return found

    def message(self, commit: str) -> str:
        """Empty if there is no such commit."""
        _headers, _, message = self.blobs([commit]).get(commit, b"").partition(b"\n\n")
        return message.decode(errors="replace")

    def commit(self, files: Mapping[str, bytes | None], message: str, parents: Sequence[str], ref: str = "") -> str:
        """Moves the branch, or else `ref`, in one step. `check_out` then brings the working tree along."""
        now = f"{int(clock.stamp())} +0000"
        author = f"author dream <{self.own_email or identity.NOBODY}> {now}"
        stream = [
            f"commit {ref or self.branch()}\nmark :1\n{author}\ncommitter {AUTHOR} {now}\n".encode(),
            data(message.encode(errors="replace")),
        ]
        for keyword, parent in zip(("from", "merge"), parents, strict=False):
            stream.append(f"{keyword} {parent}\n".encode())
        for path, content in files.items():
            if content is None:
                stream.append(b"D %b\n" % _quoted(path))
            else:
                stream.append(b"M 100644 inline %b\n%b" % (_quoted(path), data(content)))
        stream.append(b"\nget-mark :1\ndone\n")
        before = self.tree(parents[0]) if parents else {}
        commit = self.run("fast-import", "--quiet", "--done", feed=b"".join(stream)).decode().strip()
        if not ref and _keeps_names(before, files):
            self._head_tree = (commit, tree_with(before, files))
        return commit

    def move_head(self, commit: str, current: str | None) -> None:
        """Fails unless HEAD is still at `current`."""
        self.run("update-ref", "HEAD", commit, current or "")

    def fetch_from(self, other: "Repository") -> str:
        """Gives the other's newest commit."""
        self.run("fetch", *FETCH_OPTIONS, "--", str(other.path), f"+HEAD:{FETCHED}")
        return self.fetched()

    def export_history(self, refs: Sequence[str]) -> bytes:
        """As `git fast-export` writes it, with ids in place of the files' contents."""
        options = ("--no-data", "--show-original-ids", "--signed-tags=strip", "--reencode=yes")
        return self.run("fast-export", *options, "--reference-excluded-parents", *refs)

    def import_history(self, stream: bytes) -> str:
        """Replaces the refs that the stream names. Gives git's answers to the questions in it."""
        return self.run("fast-import", "--quiet", "--force", "--done", feed=stream).decode()

    def check_out(self, files: Mapping[str, bytes | None]) -> None:
        for path, content in files.items():
            if content is None:
                (self.path / path).unlink(missing_ok=True)
            else:
                storage.write_atomically(self.path / path, content, durable=False)
        self.run("read-tree", "HEAD")

    def pack(self) -> None:
        """Now and then. Each commit writes the whole list of records anew, which packs to almost nothing."""
        # `git gc --auto` makes the same estimate, from one of the 256 folders that hold loose objects.
        loose_objects = 256 * len(list(self.dot_git.glob("objects/17/*")))
        packs = len(list(self.dot_git.glob("objects/pack/*.pack")))
        if loose_objects > _MOST_LOOSE_OBJECTS or packs > _MOST_PACKS:
            switches = ("-c", f"gc.auto={_MOST_LOOSE_OBJECTS}", "-c", "gc.autoDetach=false")
            git(self.path, "--git-dir=.git", *switches, "gc", "--auto", "--quiet")

    def drop_unreachable(self, keep: str = "") -> None:
        """Leave nothing but what branches, tags and the commit `keep` lead to."""
        refs = self.text("for-each-ref", "--format=%(refname)").splitlines()
        deletions = [f"delete {ref}\n" for ref in refs if not ref.startswith(("refs/heads/", "refs/tags/"))]
        if deletions:
            self.run("update-ref", "--no-deref", "--stdin", feed="".join(deletions).encode())
        if keep:
            self.run("update-ref", FETCHED, keep)
        for name in _LEFTOVERS:
            (self.dot_git / name).unlink(missing_ok=True)
        self.run("reflog", "expire", "--expire=now", "--all")
        self.run("gc", "--quiet", "--prune=now")

    def clear_stale_locks(self) -> None:
        """With dream's write lock held, a lock file of git's is a person's short command or a crash's leftover."""
        for lock in (*self.dot_git.glob("*.lock"), *self.dot_git.glob("refs/heads/*.lock")):
            deadline = time.monotonic() + _STALE_LOCK_AGE
            try:
                while time.time() - lock.stat().st_mtime < _STALE_LOCK_AGE and time.monotonic() < deadline:
                    time.sleep(0.05)
                lock.unlink()
            except FileNotFoundError:
                continue


def data(content: bytes) -> bytes:
    """Bytes as git fast-import takes them."""
    return b"data %d\n%b\n" % (len(content), content)


def tree_with(tree: Mapping[str, str], files: Mapping[str, bytes | None]) -> dict[str, str]:
    """The tree once these files are written, in the order in which git lists it."""
    changed = dict(tree)
    for path, content in files.items():
        if content is None:
            changed.pop(path, None)
        else:
            changed[path] = blob_id(content)
    return dict(sorted(changed.items()))


def _keeps_names(tree: Mapping[str, str], files: Mapping[str, bytes | None]) -> bool:
    """Where letter case does not count, git gives a new path the spelling of a file or folder that it has."""
    new = files.keys() - tree.keys()
    if any("/" in path and not path.startswith(".dream/") for path in new):
        return False
    paths = [*tree, *new]
    return len({path.casefold() for path in paths}) == len(paths)


def _quoted(path: str) -> bytes:
    escaped = os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
    return b'"%b"' % escaped
