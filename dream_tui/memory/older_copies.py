"""Notice a file that was saved from an older copy, as agents do who read it long ago."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.git.history import Replacement
from dream_tui.memory.git.repository import Repository, blob_id
from dream_tui.memory.markdown.merge import merge
from dream_tui.memory.publish.publisher import Edit
from dream_tui.text import count, headline

_MOST_COMMITS, _MOST_VERSIONS = 200, 40
_MOST_NAMED = 3
_INVISIBLE = re.compile(rb"<!--\s*dream:\w+\s*-->|\xef\xbb\xbf")


def visible(line: bytes) -> bytes:
    """Agents get a line without dream's comment, and editors change its spacing."""
    return b" ".join(_INVISIBLE.sub(b"", line).split())


def lines_of(content: bytes | None) -> set[bytes]:
    return set(map(visible, (content or b"").splitlines())) - {b""}


@dataclass(frozen=True)
class OlderCopy:
    """An edit that is closer to an earlier version of its file than to the last."""

    version: bytes
    returned: set[bytes]
    """Lines that had gone since that version, and are back."""
    missing: set[bytes]
    """Lines that had come since, and are gone."""
    adds: bool
    through_dream: bool
    """Dream made some of the changes since, so the writer need not know of them."""

    @property
    def is_certain(self) -> bool:
        """Missing lines alone may also have been deleted on purpose."""
        return self.through_dream and bool(self.returned and self.missing)

    def merged(self, ours: bytes | None, theirs: bytes) -> bytes | None:
        """Only what the writer changed in the copy."""
        marked = {visible(line): line for line in self.version.splitlines(keepends=True) if b"<!--" in line}
        restored = b"".join(marked.get(visible(line), line) for line in theirs.splitlines(keepends=True))
        return merge(self.version, ours, restored)


def find(repo: Repository, edits: Mapping[str, Edit]) -> dict[str, OlderCopy]:
    written = {path: edit for path, edit in edits.items() if lines_of(edit.content)}
    if not written:
        return {}
    found = {}
    for path, replacements in history.replacements(repo, written, _MOST_COMMITS).items():
        if path in written and (copy := _closest(repo, written[path], replacements)):
            found[path] = copy
    return found


def _closest(repo: Repository, edit: Edit, replacements: list[Replacement]) -> OlderCopy | None:
    now, last = lines_of(edit.content), lines_of(edit.base)
    closest, distance = None, len(now ^ last)
    for version, through_dream in _versions_before(repo, edit.base, replacements):
        then = lines_of(version)
        # In a folder that dream has no record of, only a file that holds a whole version is known to come from it.
        if len(now ^ then) >= distance or (edit.base is None and not then <= now):
            continue
        distance = len(now ^ then)
        closest = OlderCopy(version, (now & then) - last, last - then - now, bool(now - then - last), through_dream)
    return closest


def _versions_before(
    repo: Repository, base: bytes | None, replacements: list[Replacement]
) -> Iterator[tuple[bytes, bool]]:
    """Newest first, each with whether dream has changed the file since."""
    last = blob_id(base or b"")
    start = next((number for number, each in enumerate(replacements) if each.new == last), 0)
    earlier = replacements[start : start + _MOST_VERSIONS]
    contents = repo.blobs(each.old for each in earlier)
    through_dream = False
    for each in earlier:
        through_dream |= each.through_dream
        yield contents.get(each.old, b""), through_dream


def undone(draft: Draft, copy: OlderCopy) -> list[Entry]:
    """The later entries and wordings that the edit takes away, as they were."""
    missing = b"\n".join(copy.missing)
    lost = [old for old, new in draft.changed() if old and old.status == "active" and _is_undone(old, new, copy)]
    return [entry for entry in lost if any(line in missing for line in lines_of(entry.text.encode()))]


def _is_undone(old: Entry, new: Entry | None, copy: OlderCopy) -> bool:
    if new and new.status == "active":
        return bool(copy.returned) and new.text != old.text
    return copy.through_dream or copy.adds or bool(copy.returned)


def hold_if_unmeant(draft: Draft, copy: OlderCopy, lost: list[Entry]) -> None:
    """One line that goes alone was most likely deleted. Otherwise the user decides."""
    if not copy.through_dream:
        return
    for entry in lost:
        if entry.id not in draft.where and (copy.adds or entry.pinned or len(lost) > 1):
            draft.put(entry.but(status="pending", reason=because("left_out")))


def kept_notice(path: str) -> str:
    return (
        f"{path} was saved from an older copy. Dream kept the later changes, and took what is new in that copy."
        " `dream review` has any old wording."
    )


def undone_notice(path: str, texts: list[str], commit: str) -> str:
    named = ", ".join(f"“{headline(text, 80)}”" for text in texts[:_MOST_NAMED])
    if len(texts) > _MOST_NAMED:
        named += f" and {count(len(texts) - _MOST_NAMED, 'other')}"
    return f"{path} is back at an earlier version, without {named}. To undo that, run `dream revert {commit[:8]}`."
