"""Read the memory's commits."""

from typing import NamedTuple

from dream_tui.errors import DreamError
from dream_tui.memory.entry import Entry
from dream_tui.memory.git.repository import Repository
from dream_tui.memory.snapshot import RECORDS

_FIELDS = "%H", "%s", "%ct", "%(trailers:key=Dream-By,valueonly)", "%(trailers:key=Dream-Run,valueonly)", "%P"
_WHO = {"dream": "dream", "you": "you", "outside": "outside edit", "agent": "agent", "sync": "sync"}


class Commit(NamedTuple):
    id: str
    subject: str
    time: float
    by: str
    run: str
    parent: str | None


def log(repo: Repository, *selection: str) -> list[Commit]:
    """Newest first."""
    if not repo.head():
        return []
    rows = repo.run("log", "-z", f"--format={'%x1f'.join(_FIELDS)}", *selection).decode(errors="replace")
    commits = []
    for row in filter(None, rows.split("\0")):
        commit, *subject, time, by, run, parents = row.split("\x1f")
        who = _WHO.get(by.strip(), "you, with git")
        commits.append(Commit(commit, " ".join(subject), float(time), who, run.strip(), parents[:40] or None))
    return commits


def find(repo: Repository, name: str) -> Commit:
    commit = repo.head() and repo.ask("rev-parse", "--quiet", "--verify", "--end-of-options", f"{name}^{{commit}}")
    if not commit or not commit.isalnum():
        raise DreamError(f"There is no commit {name!r} in this memory, or more than one. `dream log` lists them.")
    return log(repo, "-1", commit)[0]


def diff(repo: Repository, commit: Commit) -> str:
    """The Markdown first, then the records."""
    sides = (commit.parent, commit.id) if commit.parent else ("--root", commit.id)
    command = ("-c", "core.quotePath=false", "diff-tree", "-r", "-p", "--no-commit-id", "--no-ext-diff", *sides)
    files = ("\n" + repo.run(*command).decode(errors="replace")).split("\ndiff --git ")[1:]
    files.sort(key=lambda file: file.startswith("a/.dream/"))
    return "".join(f"diff --git {file.rstrip()}\n" for file in files)


def of_entry(repo: Repository, entry: Entry) -> list[Commit]:
    """Newest first, so the last one brought the entry."""
    named = log(repo, f"--grep= {entry.id}: ", "--fixed-strings")
    recorded = log(repo, "--", f"{RECORDS}{entry.id}.toml")
    if entry.origin == "hand" and not named:
        named = log(repo, f"-S{entry.text.splitlines()[0]}")
    return sorted(dict.fromkeys(named + recorded), key=lambda commit: -commit.time)


def at_time(repo: Repository, moment: float) -> str | None:
    """The commit that was HEAD then."""
    return repo.text("rev-list", "-1", "--first-parent", f"--before=@{int(moment)} +0000", "HEAD") or None
