"""Merge two edits of one file. There is always a result, and never a conflict marker."""

import tempfile
from collections import Counter
from pathlib import Path

from dream_tui.errors import DreamError
from dream_tui.memory.git import git


def merge(base: bytes | None, ours: bytes | None, theirs: bytes | None) -> bytes | None:
    """None is a missing file. An edit outlives a deletion, and of a line that both changed, both versions stay."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    if ours is None or theirs is None:
        return theirs if ours is None else ours
    if b"\0" in ours + theirs + (base or b""):
        return theirs  # Not text. Ours is in the history.
    # An editor that changed every line end has not changed every line.
    windows = b"\r\n" in theirs
    versions = [_with_unix_ends(each) for each in (ours, base or b"", theirs)]
    with tempfile.TemporaryDirectory() as folder:
        for name, content in zip("obt", versions, strict=True):
            Path(folder, name).write_bytes(content)
        done = git(Path(folder), "merge-file", "--union", "--stdout", "o", "b", "t")
    if done.returncode:
        raise DreamError(f"git could not merge two edits: {done.stderr.decode(errors='replace').strip()}")
    merged = _without_undone_changes(done.stdout, *versions)
    return merged.replace(b"\n", b"\r\n") if windows else merged


def _with_unix_ends(content: bytes) -> bytes:
    content = content.replace(b"\r\n", b"\n")
    return content if content.endswith(b"\n") or not content else content + b"\n"


def _without_undone_changes(union: bytes, *versions: bytes) -> bytes:
    """Where edits touch, a union brings back lines that one side deleted, and doubles lines that both added."""
    ours, base, theirs = (Counter(version.splitlines(keepends=True)) for version in versions)
    kept: list[bytes] = []
    seen: Counter[bytes] = Counter()
    for line in union.splitlines(keepends=True):
        changes = (ours[line] - base[line], theirs[line] - base[line])
        seen[line] += 1
        if line.isspace() or seen[line] <= base[line] + max(0, *changes) + min(0, *changes):
            kept.append(line)
    return b"".join(kept)
