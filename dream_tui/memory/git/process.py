"""Start git so that no setting, hook or variable of the user's alters what it does."""

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from dream_tui.errors import DreamError

NOT_INSTALLED = "git is not installed, and dream keeps memory in it.", "Install git."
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
    try:
        return subprocess.run(
            command(folder, *arguments),
            input=feed,
            capture_output=True,
            env=environment(),
            pass_fds=keep,
            start_new_session=True,  # So that Ctrl+C cannot stop it halfway through a commit.
        )
    except FileNotFoundError:
        raise DreamError(*NOT_INSTALLED) from None


def failure(folder: Path, action: str, status: int, complaint: str) -> DreamError:
    cause = " ".join(complaint.split())[:400]
    cause = cause or f"it ended with status {status}. Check the free disk space and memory."
    return DreamError(f"git {action} failed in {folder}: {cause}", "`dream doctor` may say more.")


def version() -> str:
    """As git prints it, such as "git version 2.39.5"."""
    return git(Path("/"), "--version").stdout.decode(errors="replace").strip()
