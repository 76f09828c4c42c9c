"""Rewrite the memory's history through a redaction: git fast-export, a filter, git fast-import."""

import io
import os
import re
from collections.abc import Iterator, Sequence

from dream_tui.memory.git.repository import Repository, data
from dream_tui.memory.purge import secrets
from dream_tui.memory.purge.redaction import Redaction

_FILE = re.compile(rb"M (100\d{3}) ([0-9a-f]{40}) (.*)\n")
_ENTRY_LINE = re.compile(r"\b[0-9a-f]{10}: .*")


class HistoryExport:
    def __init__(self, repo: Repository, refs: Sequence[str]) -> None:
        self.repo = repo
        self._commands = list(_commands(repo.export_history(refs)))
        self._files: dict[tuple[bytes, bytes], None] = {}
        for line, _ in self._commands:
            if file := _FILE.fullmatch(line):
                _mode, blob, name = file.groups()
                self._files[name, blob] = None
        self._contents = repo.blobs(blob.decode() for _, blob in self._files)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Every version of every file, the newest first."""
        return ((_path(name), self._contents[blob.decode()]) for name, blob in reversed(self._files))

    def texts(self) -> Iterator[tuple[str, str]]:
        """All that could hold a secret, with its place."""
        yield from secrets.texts_in(self.files())
        for _, message in self._commands:
            if message:
                # A message cuts entries short, which can make a harmless one look like a secret.
                yield "a commit message", _ENTRY_LINE.sub("", message.decode(errors="surrogateescape"))

    def rewrite(self, redaction: Redaction) -> dict[str, str]:
        """Gives the new id of each commit that changed. Two machines that do this to one history get the same ids."""
        original_ids: dict[bytes, str] = {}
        redacted_lines: dict[bytes, bytes] = {}
        stream, mark = [], b""
        for line, message in self._commands:
            if line.startswith(b"mark "):
                mark = line.split()[1]
            elif line.startswith(b"original-oid "):
                original_ids.setdefault(mark, line.split()[1].decode())
            if line.startswith(b"data "):
                stream.append(_redacted_message(message, redaction))
            else:
                if line not in redacted_lines:
                    redacted_lines[line] = self._redacted_line(line, redaction)
                stream.append(redacted_lines[line])
        stream += [b"get-mark %b\n" % mark for mark in original_ids]
        stream.append(b"done\n")
        new_ids = self.repo.import_history(b"".join(stream)).split()
        return {old: new for old, new in zip(original_ids.values(), new_ids, strict=True) if old != new}

    def _redacted_line(self, line: bytes, redaction: Redaction) -> bytes:
        """A line that names a version of a file may have to delete the file, or give it other contents."""
        file = _FILE.fullmatch(line)
        if not file:
            return line
        mode, blob, name = file.groups()
        old = self._contents[blob.decode()]
        new = redaction.file(_path(name), old)
        if new is None:
            return b"D %b\n" % name
        if new == old:
            return line
        return b"M %b inline %b\n%b" % (mode, name, data(new))


def _redacted_message(message: bytes, redaction: Redaction) -> bytes:
    text = redaction.message(message.decode(errors="surrogateescape"))
    return data(text.encode(errors="surrogateescape"))


def _commands(export: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each line, with the message that follows it if it announces one."""
    stream = io.BytesIO(export)
    for line in stream:
        message = stream.read(int(line[5:])) if line.startswith(b"data ") else b""
        if line != b"\n":
            yield line, message


def _path(name: bytes) -> str:
    """Enough of the name to tell the kind of file. Escapes inside it do not matter for that."""
    return os.fsdecode(name[1:-1] if name.startswith(b'"') else name)
