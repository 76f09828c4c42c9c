"""A workspace's AGENTS.md: reading it safely, and which agents will not see it."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from dream_tui import storage
from dream_tui.delivery.bridge.block import Parts, split
from dream_tui.delivery.hooks.context import CODEX_BYTES
from dream_tui.errors import DreamError
from dream_tui.memory.git.project import tracked
from dream_tui.memory.snapshot import SIZE_LIMIT
from dream_tui.memory.store import Memory

NAME = "AGENTS.md"
_CLAUDE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")


def path_of(memory: Memory) -> Path:
    return memory.workspace.path / NAME


def read(path: Path) -> Parts | None:
    if not path.exists():
        return None
    if not path.is_file() or path.stat().st_size > SIZE_LIMIT:
        raise DreamError(f"{path} is not a file of at most 5 MiB.", "Move it away, or shorten it.")
    content = path.read_bytes()
    not_text = DreamError(f"{path} is not UTF-8 text.", "Save it as UTF-8.")
    if b"\0" in content:
        raise not_text
    try:
        return split(path, content.decode())
    except UnicodeDecodeError:
        raise not_text from None


def check_target(memory: Memory) -> None:
    """A cloned project decides where its links lead, so not every target may be written."""
    path = path_of(memory)
    project = memory.workspace.path
    if memory.workspace.gone:
        raise DreamError(
            f"{project} is gone, so it can have no {NAME}.", "Restore the folder, or relink the workspace."
        )
    if not path.is_symlink():
        return
    target = Path(os.path.realpath(path))
    in_project = target.is_relative_to(project) and ".git" not in target.relative_to(project).parts
    if target.is_symlink() or not (in_project or target.suffix.lower() == ".md"):
        raise DreamError(f"{path} links to {target}, which is no Markdown file.", "Point the link at one.")
    if target in (file.resolve() for file in memory.layout.files().values()):
        raise DreamError(f"{path} links to the memory itself ({target}), so agents read that already.", "Leave it so.")


def warnings(path: Path, after: Parts) -> list[str]:
    return [*_clashes_with_claude_files(path), *_missed_by_other_agents(path, after), *_seen_by_others(path)]


def write(path: Path, text: str | None) -> None:
    if text is None:
        path.resolve().unlink()
    else:
        storage.write_atomically(path, text.encode(), mode=0o666)


def _clashes_with_claude_files(path: Path) -> Iterator[str]:
    project = path.parent
    found = [name for name in _CLAUDE_FILES if (project / name).is_file()]
    if found and not any(_leads_to(project / name, path) for name in found):
        yield f"Claude Code ignores {NAME} because {found[0]} exists. Add the line @{NAME} to {found[0]}."
    if "CLAUDE.md" in found and not path.exists():
        yield f"A new {NAME} hides CLAUDE.md from opencode, which reads only one. Link {NAME} to CLAUDE.md first."


def _missed_by_other_agents(path: Path, after: Parts) -> Iterator[str]:
    if path.with_name("AGENTS.override.md").is_file():
        yield f"Codex ignores {NAME} because AGENTS.override.md exists. Merge that file into {NAME}."
    gemini = path.with_name("GEMINI.md")
    if gemini.is_file() and not _leads_to(gemini, path):
        yield f"Gemini CLI reads GEMINI.md and not {NAME}. Add the line @./{NAME} to GEMINI.md."
    if len((after.head + after.block).encode()) > CODEX_BYTES:
        yield f"Codex reads only the first {CODEX_BYTES:,} bytes of {NAME}. Move the block up, or shorten the file."


def _seen_by_others(path: Path) -> Iterator[str]:
    project = path.parent
    target = path.resolve()
    if path.is_symlink() and not target.is_relative_to(project):
        yield f"{NAME} links to {target}, outside the project. Whatever else uses that file gets the block too."
    elif (project / ".git").exists() and tracked(project, [target]):
        yield f"The project's git tracks {NAME}, so whoever shares it will see the block. Dream commits nothing there."


def _leads_to(file: Path, agents: Path) -> bool:
    """Whether the file links to AGENTS.md or includes it."""
    if file.resolve() == agents.resolve():
        return True
    return bool(re.search(rb"(?<![\w`])@(\.\.?/)?AGENTS\.md", file.read_bytes()))
