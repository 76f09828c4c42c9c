"""The doctor's checks of a workspace's memory."""

import os
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

import msgspec

from dream_tui import masking, paths
from dream_tui.actions.doctor.checks import Check, error, ok, warning
from dream_tui.delivery.bridge import bridge
from dream_tui.memory import review
from dream_tui.memory.entry import INDEX
from dream_tui.memory.markdown import index, syntax
from dream_tui.memory.publish.layout import markdown_in
from dream_tui.memory.snapshot import is_markdown
from dream_tui.memory.store import Memory
from dream_tui.text import count, headline, printable

_CATCH_UP = "Run `dream memory list`, or any other command that reads memory."


def repository(memory: Memory) -> Iterator[Check]:
    repo, place = memory.repo, paths.with_tilde(memory.repo.path)
    if not repo.head():
        yield ok("repository", "There is none yet. The first change to memory makes it.")
        return
    if (damage := repo.damage()) is not None:
        cause = headline(damage, 200)
        mend = "Restore it from a backup, or move it away: the next change starts anew from the published files."
        yield error("repository", f"{place} is damaged: {cause}", mend)
    elif obstacle := repo.obstacle():
        yield error("repository", obstacle)
    else:
        head = memory.snapshot()
        active, waiting = count(len(head.active), "active entry", "active entries"), len(review.queue(head))
        yield ok("repository", f"{place}: {active}, {waiting:,} awaiting review.")


def publishing(memory: Memory) -> Iterator[Check]:
    layout, found = memory.layout, list(_publishing_faults(memory))
    place = f"in {paths.with_tilde(layout.folder)}" if layout.folder else "which only hooks deliver"
    yield from found or [ok("publishing", f"The {layout.name} layout, {place}.")]


def secrets(memory: Memory) -> Iterator[Check]:
    """Names the lines and never shows them. It looks even where masking is switched off."""
    mask = masking.masker(msgspec.structs.replace(memory.settings, mask=True))
    head, published = memory.snapshot(), memory.publisher.read()
    files = {memory.layout.place(path): content for path, content in published.items()}
    for path in markdown_in(memory.repo.path):
        if (content := (memory.repo.path / path).read_bytes()) != published.get(path):
            files[memory.repo.path / path] = content
    places = [place for file, content in sorted(files.items()) if (place := _secret_lines(file, content, mask))]
    held = (entry for entry in head.entries.values() if entry.status != "active")
    places += [f"the {e.status} entry {e.id}" for e in held if mask(e.text) != printable(e.text)]
    if not places:
        yield ok("secrets", "None found in memory.")
        return
    mend = "Change the secret, and take it out of the files and all history with `dream memory purge --secrets`."
    yield warning("secrets", f"What looks like a secret stands in {'; '.join(places)}.", mend)


def agents_file(memory: Memory) -> Iterator[Check]:
    if line := bridge.out_of_date(memory):
        yield warning("bridge", line)


def _publishing_faults(memory: Memory) -> Iterator[Check]:
    layout, publisher, head = memory.layout, memory.publisher, memory.snapshot()
    if not layout.folder:
        return
    if not layout.reachable:
        yield warning("publishing", f"{layout.folder} is gone.", "If the project moved, relink its memory.")
        return
    if obstacle := unwritable(Path(layout.folder)):
        yield error("publishing", obstacle)
    said: list[str] = []
    publisher.notify = said.append
    found = publisher.read()
    yield from (warning("publishing", line) for line in said)
    if head.commit and (edited := sorted(publisher.edits())):
        yield warning(
            "publishing", f"Not yet committed: outside edits to {headline(', '.join(edited), 200)}.", _CATCH_UP
        )
    elif head.commit:
        behind = {path for path, _ in head.tree.items() ^ publisher.state.bases.items() if is_markdown(path)}
        if behind := behind - publisher.refused:
            yield warning("publishing", f"Not yet published: {headline(', '.join(sorted(behind)), 200)}.", _CATCH_UP)
    documents = {path: syntax.parse(content) for path, content in found.items()}
    for path in (path for path, blocks in documents.items() if syntax.is_opaque(blocks)):
        yield warning(
            "publishing", f"{layout.place(path)} is not UTF-8, so its entries are not read.", "Save it as UTF-8."
        )
    if INDEX in documents and not syntax.is_opaque(documents[INDEX]):
        size = index.Size.of(documents[INDEX])
        if size.lines > index.LINE_LIMIT or size.characters > layout.character_limit:
            detail = f"{INDEX} has {size.lines:,} lines and {size.characters:,} characters, so agents cut it short."
            yield warning("publishing", detail, "Run `dream run`, and accept its proposals to move lines.")


def unwritable(folder: Path) -> str:
    """Why files could not be made in the folder, which need not exist yet."""
    nearest = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not nearest.is_dir():
        return f"{nearest} is no folder. Move it away."
    return "" if os.access(nearest, os.W_OK | os.X_OK) else f"{nearest} cannot be written. Check its permissions."


def _secret_lines(file: Path, content: bytes, mask: masking.Mask) -> str:
    text = printable("\n".join(content.decode(errors="replace").splitlines()))
    if mask(text) == text:
        return ""
    lines = text.split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if mask(line) != line]
    # A secret of several lines may show in none alone.
    numbers = numbers or [next(n for n, (a, b) in enumerate(zip_longest(lines, mask(text).split("\n")), 1) if a != b)]
    return f"{paths.with_tilde(file)}, {'line' if len(numbers) == 1 else 'lines'} {', '.join(map(str, numbers[:10]))}"
