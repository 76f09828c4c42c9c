"""The memory at one commit, parsed. What was parsed before comes from a cache keyed by blob id."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import msgspec

from dream_tui import __version__, storage
from dream_tui.errors import DreamError
from dream_tui.memory.entry import INDEX, Entry, Tombstone
from dream_tui.memory.git.repository import Repository, blob_id
from dream_tui.memory.markdown import syntax
from dream_tui.memory.markdown.placement import Placed, place
from dream_tui.memory.markdown.syntax import Block
from dream_tui.memory.record import decode as decode_record

FORMAT = 1
FORMAT_FILE, FORMAT_CONTENT = ".dream/format", b"%d\n" % FORMAT
PERSONAL_MARK = ".dream/personal"
RECORDS = ".dream/entries/"
TOMBSTONES = ".dream/forgotten/"
SIZE_LIMIT = 5 << 20
_WORTH_SAVING = 24


def is_markdown(path: str) -> bool:
    return path[-3:].lower() == ".md" and not path.startswith(".") and "/." not in path


@dataclass
class Snapshot:
    commit: str | None = None
    tree: dict[str, str] = field(default_factory=dict)
    parsed: dict[str, list[Block]] = field(default_factory=dict)
    records: dict[str, Entry] = field(default_factory=dict)
    tombstones: dict[str, Tombstone] = field(default_factory=dict)

    @classmethod
    def of_files(cls, files: Mapping[str, bytes]) -> "Snapshot":
        return cls(parsed={path: syntax.parse(content) for path, content in files.items()})

    @cached_property
    def placed(self) -> Placed:
        return place(self.parsed, self.records)

    @property
    def entries(self) -> dict[str, Entry]:
        return self.placed.entries

    @property
    def active(self) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.status == "active"]

    @property
    def indexed(self) -> set[str]:
        """The entries that agents get with the index."""
        return {block.id for block in self.placed.documents.get(INDEX, ()) if block.role in ("rule", "entry")}

    def content(self, path: str) -> bytes | None:
        return syntax.render(self.parsed[path]) if path in self.parsed else None

    def matching(self, id_start: str) -> list[Entry]:
        return [entry for entry in self.entries.values() if entry.id.startswith(id_start)]

    def find(self, name: str) -> Entry:
        """By its id, or the start of it."""
        start = name.strip().lower()
        found = self.matching(start) if start else []
        if not found:
            raise DreamError(f"There is no entry {name!r} in this workspace. `dream memory list` shows them.")
        if len(found) > 1:
            raise DreamError(f"More than one entry starts with {name!r}. Give more of the id.")
        return found[0]


class _Cache(msgspec.Struct):
    version: str = __version__
    documents: dict[str, list[Block]] = {}
    records: dict[str, Entry] = {}
    tombstones: dict[str, Tombstone] = {}


class Snapshots:
    def __init__(self, repo: Repository, cache_file: Path) -> None:
        self.repo, self.cache_file = repo, cache_file
        self.latest = Snapshot()
        self.unsaved = 0
        self.saves = True
        """False for a reader that must write nothing."""

    def at(self, commit: str | None) -> Snapshot:
        if commit is None:
            return Snapshot()
        if commit == self.latest.commit:
            return self.latest
        snapshot, cache = Snapshot(commit, self.repo.tree(commit)), self._cache
        self._read_new_files(snapshot.tree)
        for path, blob in snapshot.tree.items():
            if record := cache.records.get(blob):
                snapshot.records[record.id] = record
            elif tombstone := cache.tombstones.get(blob):
                snapshot.tombstones[tombstone.name] = tombstone
            elif is_markdown(path):
                snapshot.parsed[path] = cache.documents[blob]
        return snapshot

    def head(self) -> Snapshot:
        self.latest = self.at(self.repo.head())
        if self.saves and self.unsaved >= _WORTH_SAVING:
            self._save(set(self.latest.tree.values()))
        return self.latest

    def discard_cache(self) -> None:
        self.cache_file.unlink(missing_ok=True)
        self.__dict__.pop("_cache", None)

    @cached_property
    def _cache(self) -> _Cache:
        with suppress(OSError, ValueError):
            cache = msgspec.msgpack.decode(self.cache_file.read_bytes(), type=_Cache)
            if cache.version == __version__:
                return cache
        return _Cache()

    def _read_new_files(self, tree: dict[str, str]) -> None:
        """Parse into the cache what it lacks. The format comes first, since a newer one may not parse."""
        cache = self._cache
        new = {
            path: blob
            for path, blob in tree.items()
            if blob not in cache.records and blob not in cache.documents and blob not in cache.tombstones
        }
        format_blob = new.pop(FORMAT_FILE, None)
        if format_blob and format_blob != blob_id(FORMAT_CONTENT):
            self._check_format(self.repo.blobs([format_blob])[format_blob])
        contents = self.repo.blobs(new.values())
        for path, blob in new.items():
            self._parse(path, blob, contents[blob])

    def _check_format(self, content: bytes) -> None:
        number = content.decode("utf-8-sig", errors="replace").strip()
        storage.check_format(self.repo.path, int(number) if number.isdecimal() else number, FORMAT)

    def _parse(self, path: str, blob: str, content: bytes) -> None:
        name = self.repo.path / path
        if is_markdown(path):
            self._cache.documents[blob] = syntax.parse(content)
            self.unsaved += len(content) // 20_000
        elif path.startswith(RECORDS) and path.endswith(".toml"):
            record = decode_record(name, content)
            if path != f"{RECORDS}{record.id}.toml" or not record.id.isalnum():
                raise DreamError(
                    f"{name} contains the entry {record.id!r}.", "Correct its id or name, and commit that."
                )
            self._cache.records[blob] = record
        elif path.startswith(TOMBSTONES) and path.endswith(".toml"):
            self._cache.tombstones[blob] = storage.decode_toml(name, content, Tombstone)
        else:
            return
        self.unsaved += 1

    def _save(self, used: set[str]) -> None:
        cache, self.unsaved = self._cache, 0
        kept = _Cache(
            documents={blob: each for blob, each in cache.documents.items() if blob in used},
            records={blob: each for blob, each in cache.records.items() if blob in used},
            tombstones={blob: each for blob, each in cache.tombstones.items() if blob in used},
        )
        with suppress(OSError):
            storage.write_atomically(self.cache_file, msgspec.msgpack.encode(kept), durable=False)
