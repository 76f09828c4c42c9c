"""Which of the files that a text names are gone from the project. The project is only read."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property, partial
from pathlib import Path
from typing import NamedTuple

from dream_tui.memory.git import project

_PATH = re.compile(
    r"(?<![\w/.~$@:*{}<>%\\-])(?:\./)?((?:[\w.-]{1,100}/){1,12}[\w.-]{0,100}|[\w.-]{1,100}\.\w{1,10})"
    r"(?![\w/*{<$\\[-]|\.\w)",
    re.A,
)
_EXTENSION = re.compile(r"[^/]\.[a-z][a-z0-9]{0,9}$")
_NO_PROJECT_PATH = re.compile(
    r"\.\./|[\w.-]+\.(?:com|org|net|io|dev|ai|cn|js)/|path/to/|[A-Z]\w*(?:/[A-Z]\w*)?\.js$"
    r"|.*(?:YYYY|XX|NN|\.\.\.|\b(?:foo|bar|xxx|example|my[-_A-Z]|your|name)\b)"
)
_ABSENCE_IS_EXPECTED = re.compile(
    r"\b(?:creat|generat|remov|delet|renam|replac|mov(?:ed|ing)\b|add(?:ing)? an?\b|no longer|used to|instead of"
    r"|there is no|e\.g\.|for example|such as|named? |will be|gone\b|dropped|deprecated|legacy|formerly|previously"
    r"|was\b|were\b|if (?:it )?(?:exists|present)|planned|todo\b|changelog|history|repo(?:sitory)?\b|branch\b"
    r"|(?:on|from) the (?:\w+ )?(?:server|host|machine|box|device|vps|cluster)|upstream)"
    r"|(?:, not|never commit|n't commit|not commit|(?:write|save|output)s? [^.]{0,30}(?:to|in|as)) [`\w./-]*[./]\w"
    r"|(?:under|in|at) `?[/~]\w*/|创建|新建|生成|删除|删掉|移除|改名|例如|比如|服务器",
    re.I,
)
_NOT_SEARCHED = {".git", "node_modules", ".venv", "venv", "__pycache__", "target"}
_MOST_FILES = 100_000


class Missing(NamedTuple):
    name: str
    deleted: bool
    """The project's git shows that it was there."""
    has_folder: bool


def paths_in(text: str) -> list[str]:
    names = (name.rstrip(".") for name in _PATH.findall(text) if not _NO_PROJECT_PATH.match(name))
    return list(dict.fromkeys(filter(None, names)))


class ProjectFiles:
    def __init__(self, root: Path, *, trusts_paths: bool = False) -> None:
        """A path whose folder is missing too is likely another machine's, unless one `trusts_paths`."""
        self.root, self.trusts_paths = root, trusts_paths
        self._ignores = cache(partial(project.ignores, root))

    def missing(self, text: str, context: str = "") -> list[Missing]:
        """`context` is the headings and lead-in, which may say that the files are elsewhere, past or still to come."""
        names = paths_in(text)
        if not names or _ABSENCE_IS_EXPECTED.search(f"{context}\n{_PATH.sub('a.b', text)}"):
            return []
        return list(filter(None, map(self._missing, names)))

    def has(self, name: str) -> bool:
        return os.path.lexists(self.root / name) or name.strip("/") in self._present

    def named(self, *patterns: str) -> list[str]:
        return [path for path in self._paths if any(fnmatchcase(os.path.basename(path), each) for each in patterns)]

    def moved_to(self, name: str) -> str:
        """Where git shows that the file went, or else the only file of its name. Empty if neither is known."""
        renamed, seen = name, {name}
        while (renamed := self._renames.get(renamed, "")) and renamed not in seen:
            if os.path.lexists(self.root / renamed):
                return renamed
            seen.add(renamed)
        namesakes = [path for path in self._paths if os.path.basename(path) == os.path.basename(name)]
        return namesakes[0] if len(namesakes) == 1 else ""

    def _missing(self, name: str) -> Missing | None:
        """Words such as and/or or Node.js only look like paths, so they count only if git knows that they were."""
        if self.has(name) or not self._paths or _NOT_SEARCHED.intersection(name.split("/")):
            return None
        deleted, folder = name.strip("/") in self._deleted, os.path.dirname(name)
        has_folder = bool(folder) and os.path.isdir(self.root / folder)
        is_path = bool(folder and _EXTENSION.search(name))
        if not (deleted or (is_path and (has_folder or self.trusts_paths))):
            return None
        # What git ignores, such as build output, comes and goes.
        return None if self._ignores(name) else Missing(name, deleted, has_folder)

    @cached_property
    def _paths(self) -> list[str]:
        """Empty where nothing can be said: the project is gone, or too large to search."""
        paths: list[str] = []
        for parent, folders, files in os.walk(self.root):
            paths += (f"{parent[len(str(self.root)) :]}/{name}".lstrip("/") for name in (*folders, *files))
            folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
            if len(paths) > _MOST_FILES:
                return []
        return paths

    @cached_property
    def _present(self) -> set[str]:
        return {ending for path in self._paths for ending in _endings(path)}

    @cached_property
    def _deleted(self) -> set[str]:
        """A bare name counts only for a file at the top, since many a folder has had its own config.json."""
        files = [file.strip() for file in project.deleted(self.root)]
        paths = {*files, *map(os.path.dirname, files)}
        return paths | {ending for path in paths for ending in _endings(path) if "/" in ending}

    @cached_property
    def _renames(self) -> dict[str, str]:
        return project.renamed(self.root)


def _endings(path: str) -> Iterator[str]:
    """People name a file from whichever folder they work in."""
    parts = path.strip("/").split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
