"""Another program edits, renames and deletes at random moments of dream's own work."""

import itertools
import os
import random
import re

import pytest

from dream_tui import storage
from dream_tui.errors import DreamError
from dream_tui.memory import edits
from dream_tui.memory.git.repository import Repository
from dream_tui.memory.publish import publisher, swap

SEEDS = range(int(os.environ.get("DREAM_WRITER_SEEDS", "3")))
MOMENTS = [(storage, "write_atomically"), (storage, "read_if_present"), (Repository, "run"), (swap, "_exchange")]
MOMENTS += [(swap, "remove"), (swap, "_move_unless_taken")]
WORD = re.compile(r"w\d+z")


class Writer:
    """Each line that it writes has a word of its own."""

    def __init__(self, folder, chance):
        self.folder, self.chance, self.numbers = folder, chance, itertools.count()
        self.saved, self.copies = set(), {}

    def act(self):
        files = sorted(self.folder.glob("*.md")) or [self.folder / "MEMORY.md"]
        steps = [self.append, self.insert, self.insert, self.reword, self.save_old_copy, self.rename, self.delete]
        self.chance.choice(steps)(self.chance.choice(files))

    def word(self):
        self.saved.add(word := f"w{next(self.numbers)}z")
        return word

    def read(self, file):
        text = file.read_text() if file.exists() else ""
        self.copies.setdefault(file, text)
        return text

    def save(self, file, text):
        self.saved -= set(WORD.findall(self.read(file))) - set(WORD.findall(text))
        (self.folder / "saving").write_text(text)
        (self.folder / "saving").replace(file)

    def append(self, file):
        with file.open("a") as opened:
            opened.write(f"- Appended {self.word()}\n")

    def insert(self, file):
        lines = self.read(file).splitlines(keepends=True)
        mark = self.chance.choice(["", *re.findall(" <!--.*?-->", "".join(lines))])
        body = next((number for number, line in enumerate(lines) if line.startswith("- ")), len(lines))
        lines.insert(self.chance.randint(body, len(lines)), f"- Inserted {self.word()}{mark}\n")
        self.save(file, "".join(lines))

    def reword(self, file):
        if bullets := re.findall("^- .*?(?= <!--|$)", text := self.read(file), re.M):
            bullet = self.chance.choice(bullets)
            self.save(file, text.replace(bullet, f"{bullet} {self.word()}", 1))

    def save_old_copy(self, file):
        self.save(file, self.copies.pop(file, "") + f"- Late {self.word()}\n")

    def rename(self, file):
        if file.exists():
            file.rename(self.folder / f"renamed-{next(self.numbers)}.md")

    def delete(self, file):
        self.saved -= set(WORD.findall(self.read(file)))
        file.unlink(missing_ok=True)


def interrupted(step, writer, likelihood):
    def run(*arguments, **options):
        if writer.chance.random() < likelihood:
            writer.act()
        return step(*arguments, **options)

    return run


def work(desk, chance, number):
    active = sorted(desk.memory.snapshot().active, key=lambda entry: entry.text)
    action = chance.choice(["add", "add", "edit", "forget", "revert"]) if active else "add"
    try:
        if action == "add":
            desk.add(f"Rule {number}.", topic=chance.choice(["general", "build"]))
        elif action == "edit":
            desk.do(edits.edit, chance.choice(active), f"Edited {number}.")
        elif action == "forget":
            desk.do(edits.forget, chance.choice(active))
        else:
            desk.revert("HEAD")
    except DreamError as error:
        assert "changed meanwhile" in str(error)


@pytest.mark.parametrize("seed", SEEDS)
def test_every_line_that_was_saved_is_in_the_files_or_the_history(desk, monkeypatch, seed):
    desk.add("Use pnpm.")
    desk.add("Use tabs.")
    writer = Writer(desk.file().parent, random.Random(seed))
    monkeypatch.setattr(publisher, "_PAUSE", 0)
    with monkeypatch.context() as patch:
        for owner, name in MOMENTS:
            patch.setattr(owner, name, interrupted(getattr(owner, name), writer, 0.3 if owner is swap else 0.03))
        for number in range(6):
            work(desk, writer.chance, number)
    desk.entries()
    history = desk.git("log", "--patch", "--format=")
    assert writer.saved and writer.saved - set(WORD.findall(history)) == set()
    assert desk.published() == desk.committed()
