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
    if ours is None:
        return theirs
    if theirs is None:
        return ours
    base = base or b""
    if b"\0" in base + ours + theirs:
        return theirs  # Not text. Ours is in the history.
    base_lines, our_lines, their_lines = _lines(base), _lines(ours), _lines(theirs)
    lines = list(_merged(base_lines, our_lines, their_lines))
    lines = list(_without_repeats(lines, base_lines, our_lines, their_lines))
    lines = _with_valid_frontmatter(lines, their_lines)
    lines = _with_line_ends(lines, base, ours, theirs)
    return _merged_bom(base, ours, theirs) + b"".join(lines)


def _lines(content: bytes) -> list[bytes]:
    return content.removeprefix(_BOM).splitlines(keepends=True)


def _with_line_ends(lines: list[bytes], base: bytes, ours: bytes, theirs: bytes) -> list[bytes]:
    """The side that changed the line ends decides them. Only the last line may go without one."""
    they_changed_them = _end(theirs) != _end(base or ours)
    end = _end(theirs) if they_changed_them else _end(ours)
    sides_differ = _end(ours) != _end(theirs)
    ended = []
    for number, line in enumerate(lines, 1):
        if line == _bare(line):
            ended.append(line if number == len(lines) else line + end)
        else:
            ended.append(_bare(line) + end if sides_differ else line)
    return ended


def _merged_bom(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    they_changed_it = theirs.startswith(_BOM) != base.startswith(_BOM)
    deciding = theirs if they_changed_it else ours
    return _BOM if deciding.startswith(_BOM) else b""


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
        # New lines take the places of the old ones in turn, and any more join the last.
        last_replaced = max(old_done, same.a - 1)
        for number, line in enumerate(new[new_done : same.b], start=old_done):
            added[min(number, last_replaced)].append(line)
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
    for line in merged:
        bare = _bare(line)
        changes = (ours[bare] - base[bare], theirs[bare] - base[bare])
        allowed = base[bare] + max(0, *changes) + min(0, *changes)
        seen[bare] += 1
        if seen[bare] <= allowed or not _STANDS_ALONE.match(bare):
            yield line


def _with_valid_frontmatter(merged: list[bytes], theirs: list[bytes]) -> list[bytes]:
    """YAML allows no key twice, so where both changed one, their frontmatter stands."""
    content = b"".join(merged)
    merged_front, their_front = _FRONTMATTER.match(content), _FRONTMATTER.match(b"".join(theirs))
    if not merged_front or not their_front:
        return merged
    keys = _KEY.findall(merged_front[0])
    if len(set(keys)) == len(keys):
        return merged
    return (their_front[0] + content[merged_front.end() :]).splitlines(keepends=True)


def _bare(line: bytes) -> bytes:
    return line.rstrip(b"\r\n")


def _end(content: bytes) -> bytes:
    return b"\r\n" if content.partition(b"\n")[0].endswith(b"\r") else b"\n"
