"""The memory's git repository, driven through plumbing commands that no user setting or hook can alter."""

import hashlib
import os
import subprocess
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from dream_tui import clock, storage
from dream_tui.errors import DreamError

Files = dict[str, bytes | None]
"""Contents by path. None stands for a file that is deleted."""
AUTHOR = "dream <dream@localhost>"
_SWITCHES = ("core.hooksPath=/dev/null", "core.fsmonitor=false", "commit.gpgSign=false", "log.showSignature=false")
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


def git(
    folder: Path, *arguments: str, feed: bytes = b"", keep: Sequence[int] = (), as_user: bool = False
) -> subprocess.CompletedProcess[bytes]:
    """`as_user` leaves the user's git settings on, which a remote needs for credentials."""
    inherited = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL", "GIT_CONFIG") if as_user else ()
    environment = {key: value for key, value in os.environ.items() if key[:4] != "GIT_" or key.startswith(inherited)}
    environment |= {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    if not as_user:
        environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    command = ["git", "-C", str(folder), *(word for switch in _SWITCHES for word in ("-c", switch)), *arguments]
    try:
        # In a session of its own, so that Ctrl+C cannot stop it halfway through a commit. ssh needs the terminal.
        return subprocess.run(
            command, input=feed, capture_output=True, env=environment, pass_fds=keep, start_new_session=not as_user
        )
    except FileNotFoundError:
        raise DreamError("git is not installed, and dream keeps memory in it. Install git.") from None


class Repository:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.dot_git = path / ".git"
        self.lock: tuple[int, ...] = ()
        """The write lock, handed to each git process so that it stays held if dream is killed first."""
        self._last_head = ""

    def run(self, *arguments: str, feed: bytes = b"", as_user: bool = False) -> bytes:
        done = git(self.path, "--git-dir=.git", *arguments, feed=feed, keep=self.lock, as_user=as_user)
        if done.returncode:
            cause = " ".join(done.stderr.decode(errors="replace").split())[:400]
            cause = cause or f"it ended with status {done.returncode}. Check the free disk space and memory."
            raise DreamError(f"git {arguments[0]} failed in {self.path}: {cause} `dream doctor` may say more.")
        return done.stdout

    def text(self, *arguments: str) -> str:
        return self.run(*arguments).decode(errors="replace").strip()

    def ask(self, *arguments: str) -> str | None:
        """The answer, or None where git says no."""
        done = git(self.path, "--git-dir=.git", *arguments)
        return None if done.returncode else done.stdout.decode().strip()

    def create(self) -> None:
        storage.private_dir(self.path)
        self.run("init", "--quiet", "--template=", "--initial-branch=main", "--object-format=sha1")
        self.run("config", "core.bare", "false")
        # These outrank the user's settings when they run git here themselves.
        storage.write_atomically(self.dot_git / "info" / "attributes", b"* -text -filter -ident\n")

    def head(self) -> str | None:
        if not (self.dot_git / "info" / "attributes").exists() and not (self.dot_git / "index").exists():
            return None  # Never made, or cut off while it was being made.
        with suppress(OSError, ValueError):  # Every step asks, and starting git costs more than most steps.
            if self._last_head and (self.dot_git / self.branch()).read_text().strip() == self._last_head:
                return self._last_head
        done = git(self.path, "--git-dir=.git", "rev-parse", "--quiet", "--verify", "HEAD")
        if done.returncode and (done.stderr or (self.dot_git / "index").exists()):
            raise DreamError(f"The memory repository {self.path} is damaged. Run `git fsck` there, or restore it.")
        self._last_head = done.stdout.decode().strip()
        return self._last_head or None

    def branch(self) -> str:
        return (self.dot_git / "HEAD").read_text().removeprefix("ref:").strip()

    def obstacle(self) -> str:
        """Why nothing may be committed now, with the mend."""
        for name, work in _UNFINISHED.items():
            if (self.dot_git / name).exists():
                return f"A git {work} is unfinished in {self.path}. Finish it, or run `git {work} --abort` there."
        if not self.branch().startswith("refs/heads/"):
            return f"{self.path} is on no branch. Run `git switch main` there."
        return ""

    def tree(self, commit: str) -> dict[str, str]:
        """Blob ids by path."""
        rows = os.fsdecode(self.run("ls-tree", "-rz", commit)).split("\0")
        return {row[53:]: row[12:52] for row in rows if row.startswith("100")}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """Leaves out any that git no longer has."""
        wanted = list(dict.fromkeys(ids))
        output = self.run("cat-file", "--batch", feed="\n".join(wanted).encode()) if wanted else b""
        found, position = {}, 0
        for blob in wanted:
            start = output.index(b"\n", position) + 1
            size, position = output[position:start].split()[-1], start
            if size.isdigit():
                found[blob] = output[start : start + int(size)]
                position += int(size) + 1
        return found

    def store(self, content: bytes) -> str:
        return self.run("hash-object", "-w", "--stdin", feed=content).decode().strip()

    def commit(self, files: Mapping[str, bytes | None], message: str, parents: Sequence[str]) -> str:
        """Moves the branch in one step. `check_out` then brings the working tree along."""
        stream = [f"commit {self.branch()}\nmark :1\ncommitter {AUTHOR} {int(clock.stamp())} +0000\n".encode()]
        stream.append(data(message.encode(errors="replace")))
        stream += [f"{'merge' if number else 'from'} {parent}\n".encode() for number, parent in enumerate(parents)]
        for path, content in files.items():
            name = b'"%b"' % os.fsencode(path).replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n")
            stream.append(b"D %b\n" % name if content is None else b"M 100644 inline %b\n%b" % (name, data(content)))
        stream.append(b"\nget-mark :1\ndone\n")
        self._last_head = self.run("fast-import", "--quiet", "--done", feed=b"".join(stream)).decode().strip()
        return self._last_head

    def check_out(self, files: Mapping[str, bytes | None]) -> None:
        for path, content in files.items():
            if content is None:
                (self.path / path).unlink(missing_ok=True)
            else:
                storage.write_atomically(self.path / path, content, durable=False)
        self.run("read-tree", "HEAD")

    def pack(self) -> None:
        """Now and then. Each commit writes the whole list of records anew, which packs to almost nothing."""
        self.ask("-c", "gc.auto=1000", "-c", "gc.autoDetach=false", "gc", "--auto", "--quiet")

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
