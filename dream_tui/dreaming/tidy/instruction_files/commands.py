"""Commands that name a script or target which the project does not define. None is ever run."""

import json
import re
from collections.abc import Iterator
from functools import cached_property

from dream_tui import instructions
from dream_tui.dreaming.tidy.project_files import ProjectFiles

_NAME = r"([\w][\w:./-]*\w|\w)(?![\w:./-]*[=<*{$\[])(?![\w-])"
_CALLS = {
    "package.json": re.compile(rf"\b(?:(?:npm|pnpm|yarn|bun) run(?:-script)? |(?:pnpm|yarn) (?=\w+:\w)){_NAME}"),
    "Makefile": re.compile(rf"(?:^|`|&& |\$ )make {_NAME}(?=$|`| *[#&]| \w+=)"),
    "justfile": re.compile(rf"(?:^|`|&& |\$ )just {_NAME}(?=$|`| *[#&])"),
}
_DEFINED_IN = {
    "package.json": ("package.json",),
    "Makefile": ("Makefile", "makefile", "GNUmakefile", "*.mk"),
    "justfile": ("justfile", "Justfile", ".justfile", "*.just"),
}
_TARGETS = re.compile(r"^(?:@|alias )?([^\s:=#][^:=#\n]*)(?:=[^:\n]*)?:", re.M)
_COMPUTED = re.compile(r"^(?:\$[({]|%:|\.DEFAULT:)", re.M)


def count_in(text: str) -> int:
    return sum(len(pattern.findall(text)) for pattern in _CALLS.values())


class ProjectCommands:
    def __init__(self, files: ProjectFiles) -> None:
        self.files = files

    def undefined(self, text: str) -> Iterator[tuple[str, str]]:
        """Each name, with the kind of file that lacks it. A project without such a file is not judged."""
        for kind, pattern in _CALLS.items():
            for name in pattern.findall(text):
                defined = self._defined[kind]
                is_file = "/" in name or "." in name or self.files.has(name)
                is_program = (self.files.root / "node_modules/.bin" / name).exists()
                if defined is not None and name not in defined and not (is_file or is_program):
                    yield name, kind

    @cached_property
    def _defined(self) -> dict[str, set[str] | None]:
        """In any folder, since instructions seldom say from which one a command is run."""
        found: dict[str, set[str] | None] = {}
        for kind, names in _DEFINED_IN.items():
            texts = [instructions.read(str(self.files.root / path)) for path in self.files.named(*names)]
            each = [_scripts(text) if kind == "package.json" else _targets(text) for text in texts]
            found[kind] = {name for known in each for name in known or ()} if each and None not in each else None
        return found


def _scripts(text: str) -> set[str] | None:
    try:
        manifest = json.loads(text)
        return {*manifest.get("scripts", {}), *manifest.get("dependencies", {}), *manifest.get("devDependencies", {})}
    except (ValueError, AttributeError, TypeError):
        return None


def _targets(text: str) -> set[str] | None:
    """None where the file computes its targets."""
    if any(":" in line and _COMPUTED.match(line) for line in text.splitlines()) or re.search(r"^[\w-]*%:", text, re.M):
        return None
    return {name for names in _TARGETS.findall(text) for name in names.split()}
