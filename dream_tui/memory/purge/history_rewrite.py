"""Rewrite the memory's history through a redaction: git fast-export, a filter, git fast-import."""

import io
import os
import re
from collections.abc import Iterator, Sequence
from functools import cache

from dream_tui.memory.git.repository import Repository, data
from dream_tui.memory.purge.redaction import Redaction

FETCHED = "refs/dream/remote"
_FILE = re.compile(rb"M (100\d{3}) ([0-9a-f]{40}) (.*)\n")
_EXPORT = ("fast-export", "--no-data", "--show-original-ids", "--signed-tags=strip", "--reencode=yes")
_LEFTOVERS = ("ORIG_HEAD", "FETCH_HEAD", "AUTO_MERGE", "COMMIT_EDITMSG", "MERGE_MSG")


class History:
    def __init__(self, repo: Repository, refs: Sequence[str]) -> None:
        self.repo = repo
        self._commands = list(_commands(repo.run(*_EXPORT, *refs)))
        self._files = {(found[3], found[2]) for line, _ in self._commands if (found := _FILE.fullmatch(line))}
        self._contents = repo.blobs(blob.decode() for _, blob in self._files)

    def files(self) -> Iterator[tuple[str, bytes]]:
        """Every version of every file."""
        return ((_path(name), self._contents[blob.decode()]) for name, blob in self._files)

    def rewrite(self, redaction: Redaction) -> dict[str, str]:
        """Gives the new id of each commit that changed. Two machines that do this to one history get the same ids."""

        @cache
        def redacted(mode: bytes, blob: bytes, name: bytes) -> bytes:
            old = self._contents[blob.decode()]
            new = redaction.file(_path(name), old)
            if new is None:
                return b"D %b\n" % name
            return (
                b"M %b %b %b\n" % (mode, blob, name) if new == old else b"M %b inline %b\n%b" % (mode, name, data(new))
            )

        originals: dict[bytes, str] = {}
        stream, mark = [], b""
        for line, message in self._commands:
            if line.startswith(b"data "):
                text = redaction.message(message.decode(errors="surrogateescape"))
                stream.append(data(text.encode(errors="surrogateescape")))
                continue
            if line.startswith(b"mark "):
                mark = line.split()[1]
            elif line.startswith(b"original-oid "):
                originals.setdefault(mark, line.split()[1].decode())
            stream.append(redacted(*found.groups()) if (found := _FILE.fullmatch(line)) else line)
        stream += [b"get-mark %b\n" % mark for mark in originals]
        new_ids = self.repo.run("fast-import", "--quiet", "--force", "--done", feed=b"".join([*stream, b"done\n"]))
        return {old: new for old, new in zip(originals.values(), new_ids.decode().split(), strict=True) if old != new}


def drop_unreachable(repo: Repository, keep: str = "") -> None:
    """Leave nothing but what branches, tags and the commit `keep` lead to."""
    refs = repo.text("for-each-ref", "--format=%(refname)").splitlines()
    others = (f"delete {ref}\n" for ref in refs if not ref.startswith(("refs/heads/", "refs/tags/")))
    repo.run("update-ref", "--no-deref", "--stdin", feed="".join(others).encode())
    if keep:
        repo.run("update-ref", FETCHED, keep)
    for name in _LEFTOVERS:
        (repo.dot_git / name).unlink(missing_ok=True)
    repo.run("reflog", "expire", "--expire=now", "--all")
    repo.run("gc", "--quiet", "--prune=now")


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
