"""The doctor's checks of a workspace's memory."""

import os
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

from dream_tui import masking, paths, settings
from dream_tui.actions import skills
from dream_tui.actions.doctor.checks import Check, error, failure, ok, warning
from dream_tui.delivery.bridge import bridge
from dream_tui.delivery.skills.folders import SkillFolders
from dream_tui.errors import DreamError
from dream_tui.memory import review
from dream_tui.memory.entry import INDEX
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.publish.layout import Layout, markdown_in
from dream_tui.memory.purge import secrets as purgeable
from dream_tui.memory.snapshot import is_markdown
from dream_tui.memory.store import Memory
from dream_tui.text import count, headline, printable
from dream_tui.workspace import Workspace

_CATCH_UP = "Run `dream memory list`, or any other command that reads memory."


def repository(memory: Memory) -> Iterator[Check]:
    repo, place = memory.repo, paths.with_tilde(memory.repo.path)
    if not repo.head():
        yield ok("repository", "There is no memory repository yet. The first change creates it.")
        return
    if (damage := repo.damage()) is not None:
        cause = headline(damage, 200)
        fix = "Restore it from a backup, or move it away: the next change starts over from the memory files."
        yield error("repository", f"{place} is damaged: {cause}", fix)
    elif obstacle := repo.obstacle():
        yield failure("repository", obstacle)
    else:
        head = memory.snapshot()
        active, waiting = count(len(head.active), "active entry", "active entries"), len(review.queue(head))
        yield ok("repository", f"{place}: {active}, {waiting:,} to review.")


def personal() -> Iterator[Check]:
    """The same checks as of a project's memory, where they apply."""
    workspace = Workspace.personal()
    memory = Memory(workspace, settings.load(workspace))
    memory.snapshots.saves = False
    found = list(repository(memory))
    if all(check.status == "ok" for check in found):
        found += [check for check in (*secrets(memory), *stale_skills(memory)) if check.status != "ok"]
    for check in found:
        yield Check("personal", check.status, f"Personal memory: {check.detail}", check.fix)


def publishing(memory: Memory) -> Iterator[Check]:
    layout, found = memory.layout, list(_publishing_faults(memory))
    place = f"is written to {paths.with_tilde(layout.folder)}" if layout.folder else "reaches agents only through hooks"
    yield from found or [ok("publishing", f"Memory {place}.")]


def stale_skills(memory: Memory) -> Iterator[Check]:
    folders = SkillFolders.of(memory.workspace, memory.workspace.path)
    for sentence in skills.out_of_date(folders.skills(memory.snapshot().entries)):
        yield warning("skills", sentence)


def secrets(memory: Memory) -> Iterator[Check]:
    """Names the lines and never shows them. It looks even where masking is switched off."""
    spared = purgeable.spared(memory.snapshot().tombstones.values())

    def mask(text: str) -> str:
        return purgeable.masked_where(
            printable(text), memory.settings, lambda each: purgeable.id_of(each) not in spared
        )

    places = [*_files_with_secrets(memory, mask), *_entries_with_secrets(memory, mask)]
    if not places:
        yield ok("secrets", "No secret was found in memory.")
        return
    purging = memory.workspace.command("memory purge --secrets")
    fix = f"Run {purging} to purge each match or mark it as harmless. Rotate any real secret."
    yield warning("secrets", f"Something looks like a secret in {'; '.join(places)}.", fix)


def _files_with_secrets(memory: Memory, mask: masking.Mask) -> list[str]:
    published = memory.publisher.read()
    files = {memory.layout.place(path): content for path, content in published.items()}
    for path in markdown_in(memory.repo.path):
        content = (memory.repo.path / path).read_bytes()
        if content != published.get(path):
            files[memory.repo.path / path] = content
    places = (_secret_lines(file, content, mask) for file, content in sorted(files.items()))
    return [place for place in places if place]


def _entries_with_secrets(memory: Memory, mask: masking.Mask) -> Iterator[str]:
    """Of those that stand in no file."""
    for entry in memory.snapshot().entries.values():
        if entry.status != "active" and mask(entry.text) != printable(entry.text):
            yield f"the {entry.status} entry {entry.id}"


def agents_file(memory: Memory) -> Iterator[Check]:
    if problem := bridge.staleness(memory):
        yield warning("bridge", problem.cause, problem.fix)


def _publishing_faults(memory: Memory) -> Iterator[Check]:
    layout = memory.layout
    if not layout.folder:
        return
    if not layout.reachable:
        yield warning("publishing", f"{layout.folder} is gone.", "If the project moved, relink its memory.")
        return
    if obstacle := unwritable(Path(layout.folder)):
        yield failure("publishing", obstacle)
    found = memory.publisher.read()
    for problem in memory.publisher.refused.values():
        yield warning("publishing", problem.cause, problem.fix)
    yield from _unsettled(memory)
    yield from _unread(layout, found)


def _unsettled(memory: Memory) -> Iterator[Check]:
    """Where the published files and the last commit differ."""
    publisher, head = memory.publisher, memory.snapshot()
    if not head.commit:
        return
    differing = {path for path, _ in head.tree.items() ^ publisher.state.bases.items() if is_markdown(path)}
    if edited := publisher.edits():
        yield warning("publishing", f"Edits made outside dream are not committed yet: {_listed(edited)}.", _CATCH_UP)
    elif behind := differing.difference(publisher.refused):
        fix = (
            "Run `dream run`, which writes what was carried over to the memory folder."
            if memory.is_unpublished
            else _CATCH_UP
        )
        yield warning("publishing", f"Not yet written to the memory folder: {_listed(behind)}.", fix)


def _unread(layout: Layout, files: dict[str, bytes]) -> Iterator[Check]:
    """What dream or the agents do not get to read."""
    documents = {path: syntax.parse(content) for path, content in files.items()}
    for path, blocks in documents.items():
        if syntax.is_opaque(blocks):
            detail = f"{layout.place(path)} is not UTF-8, so its entries are not read."
            yield warning("publishing", detail, "Save it as UTF-8.")
    if INDEX in documents and not syntax.is_opaque(documents[INDEX]):
        size = index.Size.of(documents[INDEX])
        if size.lines > index.LINE_LIMIT or size.characters > layout.character_limit:
            detail = (
                f"{INDEX} has {size.lines:,} lines and {size.characters:,} characters, so agents load only part of it."
            )
            yield warning("publishing", detail, "Run `dream run`, and accept its proposals to move lines.")


def _listed(files: Iterable[str]) -> str:
    return headline(", ".join(sorted(files)), 200)


def unwritable(folder: Path) -> DreamError | None:
    """Why files could not be made in the folder, which need not exist yet."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        return DreamError(f"{nearest} is not a folder.", "Move it away.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        return DreamError(f"{nearest} cannot be written.", "Check its permissions.")
    return None


def _secret_lines(file: Path, content: bytes, mask: masking.Mask) -> str:
    text = printable("\n".join(content.decode(errors="replace").splitlines()))
    if mask(text) == text:
        return ""
    lines = text.split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if mask(line) != line]
    if not numbers:  # A secret of several lines may show in none alone.
        pairs = enumerate(zip_longest(lines, mask(text).split("\n")), 1)
        numbers = [next(number for number, (line, masked) in pairs if line != masked)]
    noun = "line" if len(numbers) == 1 else "lines"
    return f"{paths.with_tilde(file)}, {noun} {', '.join(map(str, numbers[:10]))}"
