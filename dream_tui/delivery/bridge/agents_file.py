"""Reading and writing a project's instruction file safely, and which agents will not see its AGENTS.md."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from dream_tui import checkouts, instructions, storage
from dream_tui.delivery.bridge.block import Parts, split
from dream_tui.delivery.bridge.records import LocalState
from dream_tui.errors import DreamError
from dream_tui.instructions import CODEX_BYTES
from dream_tui.memory.git.process import refusal
from dream_tui.memory.git.project import tracked
from dream_tui.memory.snapshot import SIZE_LIMIT
from dream_tui.memory.store import Memory

NAME = "AGENTS.md"
NAMES = (NAME, "CLAUDE.md", "GEMINI.md")


class Place(NamedTuple):
    """Where the user wants a new block."""

    checkout: Path
    name: str = ""


def path_of(memory: Memory, place: Place | None = None) -> Path:
    """The file that has the block, or else the one that would get it."""
    place = place or Place(memory.workspace.checkout)
    wanted = place.checkout / (place.name or NAME)
    last = LocalState.load(memory.workspace).path
    candidates = [folder / name for folder in (memory.workspace.checkout, place.checkout) for name in NAMES]
    existing = next(filter(_has_block, [Path(last), *candidates] if last else candidates), None)
    if existing and place.name and existing.resolve() != existing.with_name(place.name).resolve():
        raise DreamError(f"The block is in {existing}.", "Remove it with `dream bridge --rollback` first.")
    return existing or wanted


def _has_block(path: Path) -> bool:
    """A file that is no concern of the bridge may be anything."""
    if "dream:" not in instructions.read(str(path)).lower():
        return False
    parts = read(path)
    return parts is not None and bool(parts.block)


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


def check_target(memory: Memory, path: Path) -> None:
    """A cloned project decides where its links lead, so not every instruction file may be written."""
    project = memory.workspace.path
    if memory.workspace.gone:
        raise DreamError(
            f"{project} is gone, so it can have no {path.name}.", "Restore the folder, or relink the workspace."
        )
    target = Path(os.path.realpath(path))
    if checkouts.is_gits_own(str(target.parent)):
        raise DreamError(f"{target} is in one of git's own folders, where no agent reads it.", "Use a checkout.")
    if target == path and not path.is_symlink():
        return
    in_project = target.is_relative_to(project) and ".git" not in target.relative_to(project).parts
    if target.is_symlink() or not (in_project or target.suffix.lower() == ".md"):
        raise DreamError(f"{path} links to {target}, which is not a Markdown file.", "Point the link at one.")
    if target in (file.resolve() for file in memory.layout.files().values()):
        raise DreamError(
            f"{path} links to the memory itself ({target}), so agents read that already.", "Leave it as it is."
        )


def warnings(path: Path, before: Parts, after: Parts) -> list[str]:
    if path.name != NAME:
        return [*_not_the_shared_file(path), *_seen_by_others(path)]
    return [
        *_clashes_with_claude_files(path, is_new=not before.block),
        *_missed_by_other_agents(path, after),
        *_seen_by_others(path),
    ]


def swap(path: Path, expected: Parts | None, text: str | None) -> None:
    """Write the file, or with None delete it, provided that it is still as expected."""
    if read(path) != expected:
        raise changed_error(path)
    if text is None:
        path.resolve().unlink()
    else:
        storage.write_atomically(path, text.encode(), mode=0o666)


def changed_error(what: Path | str) -> DreamError:
    return DreamError(f"{what} changed since the preview, so nothing was written.", "Preview it again.")


def _not_the_shared_file(path: Path) -> Iterator[str]:
    shared = path.with_name(NAME)
    if shared.resolve() != path.resolve():
        yield f"Codex does not read {path.name}. Its hook still gives it your memory."
    if path.name == "CLAUDE.md" and shared.is_file() and not instructions.claude_files(str(path.parent)):
        yield f"A new CLAUDE.md hides {NAME} from Claude Code. Add the line @{NAME} to it."


def _clashes_with_claude_files(path: Path, *, is_new: bool) -> Iterator[str]:
    project = path.parent
    hiding = instructions.claude_files(str(project))
    if hiding and not _reaches("claude", path):
        own = [file for file in hiding if Path(file).is_relative_to(project)]
        importer = Path(own[0]) if own else project / "CLAUDE.md"
        cause = os.path.relpath(own[0], project) if own else hiding[-1]
        line, name = os.path.relpath(path, importer.parent), importer.relative_to(project)
        offer = " Or put the block in Claude Code's own file, with `dream bridge --file CLAUDE.md`." if is_new else ""
        yield f"Claude Code ignores {NAME} because {cause} exists. Add the line @{line} to {name}.{offer}"
    if (project / "CLAUDE.md").is_file() and not path.exists():
        yield f"A new {NAME} hides CLAUDE.md from opencode, which reads only one. Link {NAME} to CLAUDE.md first."


def _missed_by_other_agents(path: Path, after: Parts) -> Iterator[str]:
    if path.with_name("AGENTS.override.md").is_file():
        yield f"Codex ignores {NAME} because AGENTS.override.md exists. Merge that file into {NAME}."
    names = instructions.gemini_names(str(path.parent))
    read_instead = [name for name in names if (path.parent / name).is_file()]
    if read_instead and NAME not in names and not _reaches("gemini", path):
        yield f"Gemini CLI reads {read_instead[0]} and not {NAME}. Add the line @./{NAME} to {read_instead[0]}."
    if len((after.head + after.block).encode()) > CODEX_BYTES:
        yield f"Codex reads only the first {CODEX_BYTES:,} bytes of {NAME}. Move the block up, or shorten the file."


def _seen_by_others(path: Path) -> Iterator[str]:
    project, name = path.parent, path.name
    target = path.resolve()
    if path.is_symlink() and not target.is_relative_to(project):
        yield f"{name} links to {target}, outside the project. Whatever else uses that file gets the block too."
    elif (project / ".git").exists() and tracked(project, [target]):
        yield f"The project's git tracks {name}, so whoever shares it will see the block. Dream commits nothing there."
    elif (project / ".git").exists() and (refused := refusal(project)):
        yield f"Others may see the block, if the project's git tracks {name}. {refused}"


def _reaches(agent: str, path: Path) -> bool:
    """Whether a file that the agent loads links to this one or imports it. It need not exist yet."""
    loaded = instructions.loaded_by(agent, str(path.parent))
    imported = [each for file, text in loaded.items() for each in instructions.imports(file, text)]
    return os.path.realpath(path) in map(os.path.realpath, [*loaded, *imported])
