"""Start git so that no setting, hook or variable of the user's alters what it does."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path
from shlex import quote

from dream_tui.errors import DreamError

NOT_INSTALLED = "git is not installed, and dream keeps memory in it.", "Install git."
_OLDEST = (2, 32)
"""An older git ignores GIT_CONFIG_GLOBAL, so the user's settings could alter what dream commits."""
_SWITCHES = (
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "commit.gpgSign=false",
    "log.showSignature=false",
    "core.quotePath=false",
)
_NEEDED_BY_REMOTES = ("GIT_SSH", "GIT_ASKPASS", "GIT_SSL", "GIT_CONFIG")


def command(folder: Path, *arguments: str) -> list[str]:
    words = ["git", "-C", str(folder)]
    for switch in _SWITCHES:
        words += ["-c", switch]
    return [*words, *arguments]


def environment(*, as_user: bool = False) -> dict[str, str]:
    """`as_user` leaves the user's git settings on, which a remote needs for credentials."""
    variables = {}
    for name, value in os.environ.items():
        if not name.startswith("GIT_") or (as_user and name.startswith(_NEEDED_BY_REMOTES)):
            variables[name] = value
    variables |= {"LC_ALL": "C", "GIT_OPTIONAL_LOCKS": "0", "GIT_TERMINAL_PROMPT": "0"}
    if not as_user:
        variables |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    return variables


def git(
    folder: Path, *arguments: str, feed: bytes = b"", keep: Sequence[int] = ()
) -> subprocess.CompletedProcess[bytes]:
    """`keep` names the open files that git inherits."""
    done = _run(command(folder, *arguments), environment(), feed, keep)
    if _is_refused(done):
        # Only the user's settings can allow another owner's repository. Git checks none that it is pointed to.
        asked = git_as_user(folder, "rev-parse", "--absolute-git-dir", "--show-toplevel")
        if not asked.returncode:
            place = dict(zip(("GIT_DIR", "GIT_WORK_TREE"), os.fsdecode(asked.stdout).splitlines(), strict=False))
            return _run(command(folder, *arguments), environment() | place, feed, keep)
    return done


def git_as_user(folder: Path, *arguments: str) -> subprocess.CompletedProcess[bytes]:
    """With the user's git settings on."""
    return _run(command(folder, *arguments), environment(as_user=True))


def _is_refused(done: subprocess.CompletedProcess[bytes]) -> bool:
    """Whether git would not read the repository because another user owns it."""
    return done.returncode != 0 and b"safe.directory" in done.stderr


def refusal(folder: Path) -> DreamError | None:
    if not _is_refused(git(folder, "rev-parse")):
        return None
    cause = f"Another user owns {folder}, so git does not tell dream which of its files are tracked or deleted."
    return DreamError(cause, f"If you trust it, run `git config --global --add safe.directory {quote(str(folder))}`.")


def _run(
    words: list[str], variables: dict[str, str], feed: bytes = b"", keep: Sequence[int] = ()
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            words,
            input=feed,
            capture_output=True,
            env=variables,
            pass_fds=keep,
            start_new_session=True,  # So that Ctrl+C cannot stop it halfway through a commit.
        )
    except FileNotFoundError:
        raise DreamError(*NOT_INSTALLED) from None


def failure(folder: Path, action: str, status: int, complaint: str) -> DreamError:
    if problem := too_old():
        return problem
    cause = " ".join(complaint.split())[:400]
    cause = cause or f"it ended with status {status}. Check the free disk space and memory."
    return DreamError(f"git {action} failed in {folder}: {cause}", "`dream doctor` may say more.")


def too_old() -> DreamError | None:
    said = version()
    if tuple(map(int, re.findall(r"\d+", said)[:2])) >= _OLDEST:
        return None
    fix = f"Install git {'.'.join(map(str, _OLDEST))} or later."
    return DreamError(f"{said} is too old." if said else "git does not run.", fix)


def version() -> str:
    """As git prints it, such as "git version 2.39.5"."""
    return git(Path("/"), "--version").stdout.decode(errors="replace").strip()
