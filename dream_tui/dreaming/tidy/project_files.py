"""Find entries that name project files which are gone. The project is only read."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

from dream_tui.dreaming.tidy.steps import quoted, step
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import project
from dream_tui.memory.review import pause_key
from dream_tui.memory.tidy_step import TidyStep

_PATH = re.compile(
    r"(?<![\w/.~$@:*{}<>%\\-])(?:\./)?((?:[\w.-]{1,100}/){1,12}[\w.-]{0,100}|[\w.-]{1,100}\.\w{1,10})(?![\w/*{<$\\-])",
    re.A,
)
_EXTENSION = re.compile(r"[^/]\.[a-z][a-z0-9]{0,9}$")
_NO_PROJECT_PATH = re.compile(
    r"\.\./|[\w.-]+\.(?:com|org|net|io|dev|ai|cn|js)/|path/to/|[A-Z]\w*/[A-Z]\w*\.js$|.*(?:YYYY|XXX|NNN|\.\.\.)"
)
_ABSENCE_IS_EXPECTED = re.compile(
    r"\b(?:creat|generat|remov|delet|renam|replac|mov(?:ed|ing)\b|add(?:ing)? an?\b|no longer|used to|instead of"
    r"|there is no|e\.g\.|for example|such as|named? |will be|gone\b|repo(?:sitory)?\b|on the server)"
    r"|(?:, not|never commit|n't commit|not commit|(?:write|save|output)s? [^.]{0,30}(?:to|in|as)) [`\w./-]*[./]\w"
    r"|创建|新建|生成|删除|删掉|移除|改名|例如|比如",
    re.I,
)
_NOT_SEARCHED = {".git", "node_modules", ".venv", "venv", "__pycache__", "target"}
_MOST_FILES = 100_000
_IN_PASSING = 300
"""A longer entry may name a path only as an example."""


def gone_files(draft: Draft, root: Path) -> Iterator[TidyStep]:
    project = _Project(root)
    for entry in list(draft.entries.values()):
        names = _PATH.findall(entry.text) if entry.status == "active" else []
        if not names or _ABSENCE_IS_EXPECTED.search(entry.text):
            continue
        names = [name.rstrip(".") for name in names if not _NO_PROJECT_PATH.match(name)]
        # Links between memory files are not the project's.
        names = [name for name in names if name.removeprefix("memory/") not in draft.documents]
        gone = [name for name in names if project.lost(name, entry)]
        if gone:
            reason = because("missing_file", file=gone[0])
            yield step("pause", [entry], f"Pause {quoted(entry.text)}", reason, key=pause_key(entry))


class _Project:
    def __init__(self, root: Path) -> None:
        self.root = root

    def lost(self, name: str, entry: Entry) -> bool:
        """Words such as and/or or Node.js only look like paths, so they count only if git knows that they were."""
        if not name or os.path.lexists(self.root / name) or not self._present:
            return False
        is_path = "/" in name and (_EXTENSION.search(name) or (name.endswith("/") and name.count("/") > 1))
        ending = name.strip("/")
        # A session may have spoken of another checkout or machine, whose folders were never here.
        belongs = len(entry.text) <= _IN_PASSING and (not entry.evidence or os.path.dirname(ending) in self._present)
        if ending in self._present or not ((is_path and belongs) or ending in self._deleted):
            return False
        if _NOT_SEARCHED.intersection(name.split("/")):
            return False
        # What git ignores, such as build output, comes and goes.
        return not project.ignores(self.root, name)

    @cached_property
    def _present(self) -> set[str]:
        """Empty where nothing can be said: the project is gone, or too large to search."""
        paths: list[str] = []
        for parent, folders, files in os.walk(self.root):
            folders[:] = [name for name in folders if name not in _NOT_SEARCHED]
            paths += (f"{parent[len(str(self.root)) :]}/{name}" for name in (*folders, *files))
            if len(paths) > _MOST_FILES:
                return set()
        return {ending for path in paths for ending in _endings(path)} | ({""} if self.root.is_dir() else set())

    @cached_property
    def _deleted(self) -> set[str]:
        files = project.deleted(self.root)
        return {ending for file in files for path in (file.strip(), os.path.dirname(file)) for ending in _endings(path)}


def _endings(path: str) -> Iterator[str]:
    """People name a file from whichever folder they work in."""
    parts = path.strip("/").split("/")
    return ("/".join(parts[start:]) for start in range(len(parts)))
