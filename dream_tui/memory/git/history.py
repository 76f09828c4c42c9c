"""Read the memory's commits: the log, diffs, and how commits are related."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, NamedTuple, get_args

from dream_tui.errors import DreamError
from dream_tui.memory import released
from dream_tui.memory.change import Author
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import identity
from dream_tui.memory.git.repository import Repository
from dream_tui.memory.snapshot import RECORDS

if TYPE_CHECKING:
    from dream_tui.memory.git.gitpython import Repo

_FORMAT = "%H %ct %P%n%ae%n%B"
_AUTHORS: dict[str, Author] = {name: name for name in get_args(Author)}


class Commit(NamedTuple):
    id: str
    subject: str
    time: float
    by: Author
    run: str
    parent: str | None
    message: str
    email: str = ""
    """Of whoever made it. Empty if that is unknown."""
    teammate: str = ""
    """Whose changes it holds, if not the user's own."""

    @property
    def body(self) -> str:
        return self.message.strip().partition("\n\n")[2].strip()

    @property
    def emptied(self) -> bool:
        """It records that another program emptied the memory folder."""
        return "emptied" in (*self.trailers("Reason"), released.reason_of_commit(self.subject))

    def trailers(self, key: str) -> list[str]:
        return trailers(self.message, key)


class HandCommit(NamedTuple):
    """One that a person made with git itself."""

    id: str
    parent: str
    time: int


class Replacement(NamedTuple):
    """One change to one file, as blob ids."""

    old: str
    new: str
    through_dream: bool


def trailers(message: str, key: str) -> list[str]:
    """The values of the lines "Dream-KEY: value" that close the message."""
    earlier, _, last_paragraph = message.strip().rpartition("\n\n")
    if not earlier:
        return []
    opening = f"Dream-{key}:"
    return [line.removeprefix(opening).strip() for line in last_paragraph.split("\n") if line.startswith(opening)]


def log(repo: Repository, limit: int | None = None) -> list[Commit]:
    """Newest first."""
    return _select(repo, max_count=limit)


def newest(repo: Repository, path: str = "") -> Commit | None:
    """The last commit of all, or the last that changed the file."""
    paths = [path] if path else []
    return next(iter(_select(repo, *paths, max_count=1)), None)


def find(repo: Repository, name: str) -> Commit:
    """By any name that git knows, such as the start of an id or HEAD~2."""
    if repo.head():
        with _opened(repo) as reader:
            options = ("--quiet", "--verify", "--end-of-options")
            found = reader.git.rev_parse(*options, f"{name}^{{commit}}", with_exceptions=False)
        if found.isalnum():
            return _select(repo, tip=found, max_count=1)[0]
    raise DreamError(f"There is no commit {name!r} in this memory, or more than one. `dream log` lists them.")


def of_entry(repo: Repository, entry: Entry) -> list[Commit]:
    """Newest first, so the last one brought the entry."""
    named = _select(repo, grep=f" {entry.id}: ", fixed_strings=True)
    if entry.origin == "hand" and not named:
        named = _select(repo, S=entry.text.splitlines()[0])
    recorded = _select(repo, f"{RECORDS}{entry.id}.toml")
    return sorted(dict.fromkeys(named + recorded), key=lambda commit: -commit.time)


def naming(repo: Repository, id_start: str) -> list[Commit]:
    """The commits whose messages name an entry whose id starts so, newest first."""
    return _select(repo, grep=f" {id_start}[0-9a-f]*: ")


def authors_of(repo: Repository, tip: str, path: str) -> list[str]:
    """Everyone who wrote the file, on any side of a merge, the first one first."""
    commits = _select(repo, path, tip=tip, full_history=True, no_merges=True, reverse=True)
    return [commit.email for commit in commits]


def at_time(repo: Repository, moment: float) -> str | None:
    """The commit that was HEAD then."""
    with _opened(repo) as reader:
        found = reader.iter_commits("HEAD", max_count=1, first_parent=True, before=f"@{int(moment)} +0000")
        ids = [commit.hexsha for commit in found]
    return ids[0] if ids else None


def made_by_hand(repo: Repository, tip: str) -> Iterator[HandCommit]:
    """Merges and first commits are left out. Adding an entry may ask for these, so GitPython is not loaded."""
    selection = ("--invert-grep", "--grep=^Dream-By: ", "--min-parents=1", "--max-parents=1")
    for line in repo.text("log", *selection, "--format=%H %P %ct", tip).splitlines():
        commit, parent, time = line.split()
        yield HandCommit(commit, parent, int(time))


def replacements(repo: Repository, paths: Iterable[str], most_commits: int) -> dict[str, list[Replacement]]:
    """Newest first. Any outside edit asks for these, so GitPython is not loaded."""
    options = ("--first-parent", "-m", "--raw", "--no-abbrev", "--no-renames", "--diff-filter=MD", f"-{most_commits}")
    author = "--format=by %(trailers:key=Dream-By,valueonly)"
    found: dict[str, list[Replacement]] = {}
    by = ""
    for line in repo.text("log", *options, author, "HEAD", "--", *(f":(literal){path}" for path in paths)).split("\n"):
        if line.startswith("by"):
            by = line.removeprefix("by").strip()
        elif line.startswith(":"):
            facts, _, path = line.partition("\t")
            old, new = facts.split()[2:4]
            found.setdefault(path, []).append(Replacement(old, new, by != "outside"))
    return found


def diff(repo: Repository, commit: Commit) -> str:
    """The Markdown first, then the records."""
    with _opened(repo) as reader:
        output = reader.git.diff_tree(*_sides(commit), patch=True, no_ext_diff=True, stdout_as_string=False)
    patches = ("\n" + output.decode(errors="replace")).split("\ndiff --git ")[1:]
    patches.sort(key=lambda patch: patch.startswith("a/.dream/"))
    return "".join(f"diff --git {patch.rstrip()}\n" for patch in patches)


def changed_paths(repo: Repository, commit: Commit) -> list[str]:
    with _opened(repo) as reader:
        names: str = reader.git.diff_tree(*_sides(commit), name_only=True, z=True)
    return [name for name in names.split("\0") if name]


def merge_base(repo: Repository, one: str, other: str) -> str | None:
    """The last commit that both come from. None if they share no history."""
    with _opened(repo) as reader:
        bases = reader.merge_base(one, other)
    return bases[0].hexsha if bases else None


def count(repo: Repository, tip: str, beyond: str | None = None) -> int:
    """How many commits lead to `tip` and not to `beyond`."""
    with _opened(repo) as reader:
        return int(reader.git.rev_list(_span(tip, beyond), count=True))


def _opened(repo: Repository) -> AbstractContextManager["Repo"]:
    from dream_tui.memory.git import gitpython

    return gitpython.opened(repo)


def _select(repo: Repository, *paths: str, tip: str = "HEAD", **filters: Any) -> list[Commit]:
    """The filters are options of `git log`."""
    if not repo.head():
        return []
    with _opened(repo) as reader:
        # GitPython's Commit objects would make a log of 2,000 commits take a third longer.
        output = reader.git.log(tip, "--", *paths, z=True, format=_FORMAT, stdout_as_string=False, **filters)
    return [_described(row, repo.own_email) for row in output.decode(errors="replace").split("\0") if row]


def _described(row: str, own_email: str) -> Commit:
    facts, address, message = row.split("\n", 2)
    email = identity.normal(address)
    maker = email if own_email and email != own_email else ""
    commit, time, *parents = facts.split()
    first_paragraph = message.strip().partition("\n\n")[0]
    return Commit(
        id=commit,
        subject=" ".join(line.rstrip() for line in first_paragraph.split("\n")),
        time=float(time),
        by=_AUTHORS.get("".join(trailers(message, "By")), "git"),
        run="".join(trailers(message, "Run")),
        parent=parents[0] if parents else None,
        message=message,
        email=email,
        teammate=", ".join(trailers(message, "From")) or maker,
    )


def _sides(commit: Commit) -> tuple[str, ...]:
    """What `git diff-tree` needs to compare all the commit's files with those of its first parent."""
    return ("-r", "--no-commit-id", commit.parent or "--root", commit.id)


def _span(tip: str, beyond: str | None) -> str:
    return f"{beyond}..{tip}" if beyond else tip
