"""Merge two edits of one file. There is always a result, and never a conflict marker.

git would call edits to neighbouring lines a conflict. In a list of entries they are none.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

_STANDS_ALONE = re.compile(rb"(?:[-*+]|#+) +\S")
_FRONTMATTER = re.compile(rb"---\r?\n.*?\n---\r?\n", re.S)
_KEY = re.compile(rb"^[ \t]*[\w-]+:", re.M)
_BOM = b"\xef\xbb\xbf"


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
    versions = [each.removeprefix(_BOM).splitlines(keepends=True) for each in (base or b"", ours, theirs)]
    lines = _with_valid_frontmatter(list(_without_repeats(list(_merged(*versions)), *versions)), versions[2])
    # An editor that changed every line end has not changed every line.
    end = _end(theirs) if _end(theirs) != _end(base or ours) else _end(ours)
    if _end(ours) != _end(theirs):
        lines = [_bare(line) + end if line != _bare(line) else line for line in lines]
    lines[:-1] = [line + end if line == _bare(line) else line for line in lines[:-1]]
    marked = theirs if theirs.startswith(_BOM) != (base or b"").startswith(_BOM) else ours
    return _BOM * marked.startswith(_BOM) + b"".join(lines)


def _merged(base: list[bytes], ours: list[bytes], theirs: list[bytes]) -> Iterator[bytes]:
    (our_kept, our_new), (their_kept, their_new) = _changes(base, ours), _changes(base, theirs)
    for number in range(len(base) + 1):
        yield from _together(our_new[number], their_new[number])
        if number in our_kept and number in their_kept:
            yield our_kept[number] if their_kept[number] == base[number] else their_kept[number]


def _changes(old: list[bytes], new: list[bytes]) -> tuple[dict[int, bytes], dict[int, list[bytes]]]:
    """By the number of an old line: what it is now if it was kept, and the new lines before it or in its place."""
    from rapidfuzz.distance import Indel

    kept: dict[int, bytes] = {}
    added: dict[int, list[bytes]] = defaultdict(list)
    old_done = new_done = 0
    for same in Indel.opcodes(list(map(_bare, old)), list(map(_bare, new))).as_matching_blocks():
        for offset, line in enumerate(new[new_done : same.b]):
            added[old_done + min(offset, max(0, same.a - old_done - 1))].append(line)
        kept |= {same.a + offset: new[same.b + offset] for offset in range(same.size)}
        old_done, new_done = same.a + same.size, same.b + same.size
    return kept, added


def _together(ours: list[bytes], theirs: list[bytes]) -> list[bytes]:
    """What both put in one place, with the lines that they share once."""
    if not (ours and theirs):
        return ours or theirs
    kept, added = _changes(ours, theirs)
    lines: list[bytes] = []
    waiting: list[bytes] = []
    for number, line in enumerate(ours):
        waiting += added[number]
        if number in kept:
            lines, waiting = lines + waiting, []
        lines.append(line)
    return lines + waiting + added[len(ours)]


def _without_repeats(merged: list[bytes], *versions: list[bytes]) -> Iterator[bytes]:
    """A bullet or heading that both added stands once, and one that one side moved and the other deleted is gone."""
    base, ours, theirs = (Counter(map(_bare, version)) for version in versions)
    seen: Counter[bytes] = Counter()
    for line, bare in zip(merged, map(_bare, merged), strict=True):
        changes = (ours[bare] - base[bare], theirs[bare] - base[bare])
        seen[bare] += 1
        if not _STANDS_ALONE.match(bare) or seen[bare] <= base[bare] + max(0, *changes) + min(0, *changes):
            yield line


def _with_valid_frontmatter(merged: list[bytes], theirs: list[bytes]) -> list[bytes]:
    """YAML allows no key twice, so where both changed one, their frontmatter stands."""
    both, own = (_FRONTMATTER.match(b"".join(lines)) for lines in (merged, theirs))
    keys = _KEY.findall(both[0]) if both else []
    if both and own and len(set(keys)) < len(keys):
        return (own[0] + both.string[both.end() :]).splitlines(keepends=True)
    return merged


def _bare(line: bytes) -> bytes:
    return line.rstrip(b"\r\n")


def _end(content: bytes) -> bytes:
    return b"\r\n" if content.partition(b"\n")[0].endswith(b"\r") else b"\n"
