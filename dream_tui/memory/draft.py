"""Changes to memory, made entry by entry, before they are a commit."""

import re
from collections.abc import Container, Iterator, Mapping

import msgspec

from dream_tui.errors import DreamError
from dream_tui.memory import record
from dream_tui.memory.change import Action, Author, Change
from dream_tui.memory.entry import INDEX, Entry, Status, Tombstone
from dream_tui.memory.git.repository import Files, blob_id
from dream_tui.memory.markdown import syntax
from dream_tui.memory.markdown.placement import place, topic_of
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.snapshot import FORMAT_CONTENT, FORMAT_FILE, RECORDS, TOMBSTONES, Snapshot
from dream_tui.memory.terms import plain
from dream_tui.text import headline

_FRONTMATTER = '---\nname: "{0}"\ndescription: "What dream remembers about {0}"\nmetadata:\n  type: project\n---\n'
_ENTERING: dict[Status, Action] = {
    "pending": "propose",
    "disputed": "dispute",
    "stale": "pause",
    "retired": "retire",
    "rejected": "reject",
}
_RESERVED = ("memory", "claude", "agents", "gemini", "claude-local", "readme")


def topic_name(wish: str) -> str:
    """A name that is safe as a file's, and that no agent would load as its instructions."""
    name = "-".join(re.findall(r"[^\W_]+", wish.lower().removesuffix(".md")))[:40].strip("-") or "general"
    return f"{name}-notes" if name in _RESERVED else name


def own_frontmatter(path: str) -> str:
    """What dream starts a topic file with."""
    return _FRONTMATTER.format(topic_of(path))


def _is_safe(topic: str) -> bool:
    """A file that a person named keeps its name when an entry returns to it."""
    parts = topic.split("/")
    fits = topic.isprintable() and len(topic.encode()) < 200 and parts[-1].lower() not in _RESERVED
    return fits and all(part[:1] not in ("", ".") for part in parts)


class Draft:
    def __init__(self, base: Snapshot) -> None:
        self.base = base
        self.documents = dict(base.placed.documents)
        self.entries = dict(base.entries)
        self.where = dict(base.placed.where)
        self.tombstones = dict(base.tombstones)
        self.subject = ""
        self.trailers: list[tuple[str, str]] = []
        self.extra: Files = {}
        """Other files under .dream/, written as they are."""
        self.also_merges = ""
        """A second parent, for a merge."""
        self.fast_forward = ""
        """A later commit that already has exactly these changes, and is taken in place of a new one."""
        self.commit: str | None = None
        """Set once it is committed. It stays None if nothing changed."""
        self._touched: set[str] = set()

    def current(self, seen: Entry) -> Entry:
        """The entry as it is now, provided that it still says what the user saw."""
        entry = self.entries.get(seen.id)
        if not entry or (entry.text, entry.status, entry.proposal) != (seen.text, seen.status, seen.proposal):
            raise DreamError(f"The entry {seen.id} ({headline(seen.text, 40)}) changed meanwhile.", "Look at it again.")
        return entry

    def put(self, entry: Entry) -> None:
        """Store the entry, and make the Markdown agree with its status, topic and text."""
        old, is_placed = self.entries.get(entry.id), entry.id in self.where
        self.entries[entry.id] = entry
        if is_placed and old and entry.status == "active" and entry.topic == old.topic:
            if entry.text != old.text:
                blocks, position = self.locate(entry.id)
                blocks[position] = syntax.reworded(blocks[position], entry.text, syntax.line_end(blocks))
            return
        block = self._take(entry.id) if is_placed else None
        if entry.status == "active":
            self._append(entry, block)

    def remove(self, entry_id: str) -> None:
        if entry_id in self.where:
            self._take(entry_id)
        self.entries.pop(entry_id, None)

    def bury(self, tombstone: Tombstone | None) -> None:
        if tombstone:
            self.tombstones[tombstone.name] = tombstone

    def rewrite(self, files: Mapping[str, bytes | None], records: Mapping[str, Entry]) -> None:
        """Replace whole files, and work out anew which entries they hold."""
        documents = {path: blocks for path, blocks in self.base.parsed.items() if path not in files}
        documents |= {path: syntax.parse(content) for path, content in files.items() if content is not None}
        placed = place(documents, records)
        self.documents, self.entries, self.where = placed.documents, placed.entries, placed.where
        self._touched = set(files)

    def replace_file(self, path: str, content: bytes | None) -> None:
        """As `rewrite`, but all that the draft has done so far stays."""
        self.rewrite(self.markdown() | {path: content}, self.recorded())

    def markdown(self) -> Files:
        """The files that were edited, as they are now."""
        return {path: syntax.render(self.documents[path]) if path in self.documents else None for path in self._touched}

    def recorded(self) -> dict[str, Entry]:
        """The entries that have a record, or are due one."""
        found = {key: self.entries[key] for key in self.base.records if key in self.entries}
        return found | {new.id: new for _, new in self.changed() if new}

    def become(self, files: Mapping[str, bytes | None], wanted: Mapping[str, Entry], recorded: Container[str]) -> None:
        """Take files that were merged line by line, then correct them until they hold exactly the wanted entries."""
        if files:
            self.rewrite(files, {key: entry for key, entry in wanted.items() if key in recorded})
        for key in self.entries.keys() - wanted.keys():
            self.remove(key)
        for key, entry in wanted.items():
            if self.entries.get(key) != entry:
                self.put(entry)

    def editing(self, path: str) -> list[Block]:
        """The file's blocks, to be changed in place. A missing file is started."""
        if path not in self.documents:
            end = syntax.line_end(self.documents.get(INDEX, ()))
            self.documents[path] = [] if path == INDEX else [Block(own_frontmatter(path).replace("\n", end))]
        elif path not in self._touched:
            self.documents[path] = list(self.documents[path])
        self._touched.add(path)
        return self.documents[path]

    def file_for(self, topic: str) -> str:
        path = f"{topic}.md"
        if path not in self.documents and path != INDEX:
            alike = (each for each in self.documents if each.casefold() == path.casefold() and each != INDEX)
            path = next(alike, path if _is_safe(topic) else f"{topic_name(topic)}.md")
        return self.file_for(f"{topic}-notes") if syntax.is_opaque(self.documents.get(path, [])) else path

    def changed(self) -> Iterator[tuple[Entry | None, Entry | None]]:
        """Each entry that differs, before and after."""
        return differences(self.base.entries, self.entries)

    def changes(self, by: Author) -> list[Change]:
        return changes_between(self.base.entries, self.entries, by)

    def files(self) -> Files:
        """What the commit has to write."""
        files: Files = {} if FORMAT_FILE in self.base.tree else {FORMAT_FILE: FORMAT_CONTENT}
        files |= self.markdown()
        files |= self._record_files(files)
        files |= self._tombstone_files()
        files |= self.extra
        tree = self.base.tree
        return {path: new for path, new in files.items() if (None if new is None else blob_id(new)) != tree.get(path)}

    def _record_files(self, markdown: Files) -> Files:
        contents: Files = dict.fromkeys(self.base.records.keys() - self.entries.keys())
        changed = [new for _, new in self.changed() if new]
        for entry in changed + self._twins_left():
            contents[entry.id] = record.encode(entry)
        contents |= dict.fromkeys(self._implied(markdown))
        return {f"{RECORDS}{entry_id}.toml": content for entry_id, content in contents.items()}

    def _tombstone_files(self) -> Files:
        files: Files = {}
        for name, _ in self.base.tombstones.items() ^ self.tombstones.items():
            tombstone = self.tombstones.get(name)
            files[f"{TOMBSTONES}{name}.toml"] = msgspec.toml.encode(tombstone) if tombstone else None
        return files

    def _twins_left(self) -> list[Entry]:
        """Equal hand-written lines are told apart by their order, so those after a changed one need a record."""
        changed = {plain(old.text) for old, _ in self.changed() if old and old.origin == "hand"}
        unrecorded = (self.entries[key] for key in self.where.keys() - self.base.records.keys()) if changed else ()
        return [entry for entry in unrecorded if plain(entry.text) in changed]

    def _implied(self, files: Files) -> list[str]:
        """New hand-written entries that the Markdown alone describes in full, and that so need no record."""
        hand = [new for old, new in self.changed() if new and not old and new.origin == "hand"]
        if not hand:
            return []
        parsed = {path: syntax.parse(files[path] or b"") for path in self._touched}
        records = {key: entry for key, entry in self.entries.items() if key in self.base.records}
        implied = place({**self.base.parsed, **parsed}, records).entries
        return [entry.id for entry in hand if implied.get(entry.id) == entry]

    def _append(self, entry: Entry, block: Block | None) -> None:
        """An entry that only moves brings its `block`, and so keeps its bytes."""
        path = self.file_for(entry.topic)
        blocks = self.editing(path)
        if not block or block.text != entry.text:
            bullet = syntax.plain_bullet if entry.origin == "hand" else syntax.marked_bullet
            block = bullet(entry.text, entry.id, syntax.line_end(blocks))
        syntax.append(blocks, block)
        self.entries[entry.id] = entry.but(topic=topic_of(path), text=block.text)
        self.where[entry.id] = path

    def locate(self, entry_id: str) -> tuple[list[Block], int]:
        """The blocks of an active entry's file, to be changed in place, and its position among them."""
        blocks = self.editing(self.where[entry_id])
        return blocks, next(n for n, block in enumerate(blocks) if block.id == entry_id and block.role == "entry")

    def _take(self, entry_id: str) -> Block:
        blocks, position = self.locate(entry_id)
        block, path = blocks.pop(position), self.where.pop(entry_id)
        if len(blocks) < 5 and "".join(each.raw for each in blocks).split() == own_frontmatter(path).split():
            del self.documents[path]
        self._unmark_copies(entry_id)
        return block

    def _unmark_copies(self, entry_id: str) -> None:
        """A line that someone copied with its comment would otherwise be read as this entry."""
        mark = f"dream:{entry_id}"
        for path, blocks in self.documents.items():
            for number, block in enumerate(blocks):
                if mark in block.raw and block.role == "entry":
                    self.editing(path)[number] = syntax.unmarked(block)


def differences(before: Mapping[str, Entry], after: Mapping[str, Entry]) -> Iterator[tuple[Entry | None, Entry | None]]:
    for key, entry in after.items():
        old = before.get(key)
        if old is not entry and old != entry:
            yield old, entry
    yield from ((entry, None) for key, entry in before.items() if key not in after)


def changes_between(before: Mapping[str, Entry], after: Mapping[str, Entry], by: Author) -> list[Change]:
    changes = []
    for old, new in differences(before, after):
        if new:
            changes.append(Change(_action(old, new), new.id, new.text, by, new.reason))
        elif old:
            changes.append(Change("remove", old.id, old.text, by))
    return changes


def _action(old: Entry | None, new: Entry) -> Action:
    if old and old.status == new.status:
        return _edit(old, new)
    if new.status == "retired" and new.replaced_by:
        return "supersede"
    if new.status != "active":
        return _ENTERING[new.status]
    if not old:
        return "add"
    return "accept" if old.status == "pending" else "restore"


def _edit(old: Entry, new: Entry) -> Action:
    """Of several differences, the one that matters most."""
    if new.text != old.text:
        return "revise"
    if new.topic != old.topic:
        return "move"
    if len(new.evidence) > len(old.evidence):
        return "reinforce"
    if new.pinned != old.pinned:
        return "pin" if new.pinned else "unpin"
    if new.flag and new.flag != old.flag:
        return "flag"
    if (new.useful, new.not_applicable) != (old.useful, old.not_applicable):
        return "rate"
    return "update"
