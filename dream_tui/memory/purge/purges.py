"""Take an entry out of the memory and out of all its history."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from dream_tui import clock
from dream_tui.errors import DreamError
from dream_tui.masking import Mask, masker
from dream_tui.memory import edits, notes, record, tombstones
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry, Tombstone, new_id
from dream_tui.memory.git import history
from dream_tui.memory.git.repository import FETCHED, Files
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.purge import secrets
from dream_tui.memory.purge.history_rewrite import HistoryExport
from dream_tui.memory.purge.redaction import PURGED, Redaction
from dream_tui.memory.purge.secrets import SECRETS, Match
from dream_tui.memory.snapshot import RECORDS, Snapshot
from dream_tui.memory.store import Memory
from dream_tui.settings import Settings
from dream_tui.text import count

Scrub = Callable[[Redaction, dict[str, str]], None]
"""Cleans the files outside the repository. It gets the redaction, and the new id of each rewritten commit."""
_SCRATCH = "refs/dream/scratch"
_OWN_REFS = ("--branches", "--tags")


def find(memory: Memory, name: str) -> Entry:
    """An entry of today's memory, or else the last that history has of one that was forgotten or reverted."""
    head, start = memory.refreshed(), name.strip().lower()
    if not start.isalnum() or head.matching(start):
        return head.find(name)
    for commit in history.naming(memory.repo, start):
        for snapshot in map(memory.snapshots.at, (commit.id, commit.parent)):
            if snapshot.matching(start):
                return snapshot.find(start)
    purged = {each.entry for each in purges(head) if each.entry.startswith(start)}
    if len(purged) == 1:  # A purge that was cut off is finished by doing it again.
        return Entry(purged.pop(), PURGED, status="retired")
    raise DreamError(f"There is no entry {name!r} in this memory or its history. `dream memory list` shows them.")


def purges(snapshot: Snapshot) -> set[Tombstone]:
    return {tombstone for tombstone in snapshot.tombstones.values() if tombstone.purged}


def secret_mask(settings: Settings) -> Mask:
    """Finds secrets also for a user who has turned masking off."""
    return masker(msgspec.structs.replace(settings, mask=True))


def matches(memory: Memory, refs: Iterable[str] = _OWN_REFS) -> list[Match]:
    """What looks like a secret in the history, and was not spared."""
    head = memory.snapshot()
    if head.commit:
        texts = HistoryExport(memory.repo, list(refs)).texts()
    else:
        texts = secrets.texts_in((path, head.content(path) or b"") for path in head.parsed)
    spared = secrets.spared(head.tombstones.values())
    return [match for match in secrets.find(texts, memory.settings) if match.id not in spared]


def spare(memory: Memory, match_ids: Collection[str]) -> str | None:
    """One commit, so other machines learn of it, and reverting it takes it back."""
    with memory.changing() as draft:
        for match_id in match_ids:
            draft.bury(secrets.sparing(match_id))
        draft.subject = f"Mark {count(len(match_ids), 'match', 'matches')} as harmless"
    return draft.commit


def purge_entry(memory: Memory, entry_id: str, scrub: Scrub) -> int:
    """Gives the number of commits that were rewritten."""
    return _purge(memory, Tombstone(entry_id, clock.now(), keys=(new_id(),), purged=True), scrub)


def purge_secrets(memory: Memory, chosen: Iterable[Match], scrub: Scrub) -> int:
    return _purge(memory, secrets.purging(match.value for match in chosen), scrub)


def _purge(memory: Memory, mark: Tombstone, scrub: Scrub) -> int:
    with memory.locked():
        memory.settle()
        redaction = Redaction([mark], memory.snapshots.latest.tombstones.values(), memory.settings)
        # With no match there is nothing to tell other machines, and only the logs are cleaned.
        rewritten = _carry_out(memory, [] if secrets.names_no_match(mark) else [mark], redaction, scrub)
        erase_leftovers(memory)
    return rewritten


def align(
    memory: Memory,
    theirs: Snapshot,
    scrub: Scrub,
    but_for: Collection[Tombstone] = (),
    teammates: Mapping[Tombstone, str] | None = None,
) -> str:
    """Do each purge that only one of two memories has seen in both. Gives the fetched tip as it is afterwards.

    `teammates` has the authors of the purges that are not the user's own.
    """
    ours, tip = memory.snapshots.head(), theirs.commit
    assert tip
    marks = (purges(ours) ^ purges(theirs)).difference(but_for)
    if not marks:
        return tip
    known = [*ours.tombstones.values(), *theirs.tombstones.values()]
    fetched = HistoryExport(memory.repo, [FETCHED])
    there, here = Redaction(marks, known, memory.settings), Redaction(marks - purges(ours), known, memory.settings)
    if any(map(secrets.names_no_match, marks)):
        own_texts, their_texts = list(HistoryExport(memory.repo, _OWN_REFS).texts()), list(fetched.texts())
        there.values |= secrets.masked_in(own_texts, their_texts, memory.settings)
        here.values |= secrets.masked_in(their_texts, own_texts, memory.settings)
    there.trace(fetched.files())
    tip = fetched.rewrite(there).get(tip, tip)
    if elsewhere := marks - purges(ours):
        authors = sorted({author for mark, author in (teammates or {}).items() if mark in elsewhere})
        _carry_out(memory, elsewhere, here, scrub, authors)
        who = ", ".join(authors) or "Another machine"
        memory.notify(f"{who} purged {_names(elsewhere)}. That is now gone from this machine too.")
    return tip


def traced(memory: Memory, mark: Tombstone, theirs: Snapshot) -> Redaction:
    """What another memory's purge would take from this one."""
    redaction = Redaction([mark], theirs.tombstones.values(), memory.settings)
    redaction.trace(HistoryExport(memory.repo, _OWN_REFS).files())
    return redaction


def head_as_if_purged(memory: Memory, marks: Collection[Tombstone], theirs: Snapshot) -> str:
    """A copy of HEAD, whose history can be compared with one that has had these purges."""
    if not marks:
        return "HEAD"
    memory.repo.run("update-ref", _SCRATCH, "HEAD")
    copy = HistoryExport(memory.repo, [_SCRATCH])
    redaction = Redaction(marks, theirs.tombstones.values(), memory.settings)
    redaction.trace(copy.files())
    copy.rewrite(redaction)
    return _SCRATCH


def _carry_out(
    memory: Memory, marks: Collection[Tombstone], redaction: Redaction, scrub: Scrub, teammates: Sequence[str] = ()
) -> int:
    """Each mark records one purge, and is the same on every machine that has done it. Needs the write lock."""
    redaction.trace(HistoryExport(memory.repo, _OWN_REFS).files())
    # Before the history goes, since that is where the words to look for come from if this has to be done again.
    scrub(redaction, {})
    if marks:
        _forget(memory, marks, redaction, teammates)
    _redact_bases(memory, redaction)
    whole_records = _whole_records(memory.snapshots.latest, redaction)
    with memory.moving_head():
        renamed = HistoryExport(memory.repo, _OWN_REFS).rewrite(redaction)
    memory.settle()
    if whole_records:
        with memory.changing() as draft:
            draft.extra |= whole_records
            draft.subject = "Complete the records that a purge rewrote"
    scrub(redaction, renamed)
    for notice in _what_remains(memory, redaction):
        memory.notify(notice)
    return len(renamed)


def _whole_records(head: Snapshot, redaction: Redaction) -> Files:
    """The history is rewritten as the first release does it, which drops keys such as an entry's author."""
    files: Files = {}
    for entry in head.records.values():
        redacted = redaction.record(entry)
        if redacted == entry or redaction.covers(entry):
            continue
        if record.decode(entry.id, record.encode_as_first_release(redacted)) != redacted:
            files[f"{RECORDS}{entry.id}.toml"] = record.encode(redacted)
    return files


def _redact_bases(memory: Memory, redaction: Redaction) -> None:
    """Files that do not get the purge now still need a base to merge against, once the history has lost theirs."""
    publisher = memory.publisher
    contents = publisher.bases.read(blob for _, blob in publisher.all_bases())
    for path, blob in publisher.all_bases():
        if blob in contents and (redacted := redaction.file(path, contents[blob])) != contents[blob]:
            publisher.bases.keep(blob, redacted or b"")


def _what_remains(memory: Memory, redaction: Redaction) -> Iterator[str]:
    head = memory.snapshots.latest
    for path in sorted(redaction.with_code):
        yield (
            f"The history of {path} keeps the code that followed the purged text."
            " If that contains a secret, add it to mask_patterns,"
            f" and run {memory.workspace.command('memory purge --secrets')}."
        )
    for path in head.parsed:
        if redaction.is_repeated_in((head.content(path) or b"").decode(errors="replace")):
            yield (
                f"{path} and its history still have those words in another place."
                f" Add a secret to mask_patterns, and run {memory.workspace.command('memory purge --secrets')}."
            )
    for file in _files_holding(memory.layout, redaction):
        yield f"{file} still contains what was purged. Dream removes it as soon as it can write that file."
    for left in memory.publisher.state.left:
        for file in _files_holding(left.layout, redaction):
            yield f"{file} still contains what was purged, and dream no longer writes there. Edit or delete it."


def _files_holding(layout: Layout, redaction: Redaction) -> Iterator[Path]:
    with suppress(OSError):
        for path, file in layout.files().items():
            content = file.read_bytes()
            if redaction.file(path, content) != content:
                yield file


def erase_leftovers(memory: Memory, keep: str = "") -> None:
    memory.repo.drop_unreachable(keep)
    memory.snapshots.discard_cache()


def _names(marks: Collection[Tombstone]) -> str:
    return ", ".join(sorted({mark.entry for mark in marks}))


def _forget(memory: Memory, marks: Collection[Tombstone], redaction: Redaction, teammates: Sequence[str]) -> None:
    with memory.changing("sync" if teammates else "you") as draft:
        draft.trailers += [("From", author) for author in teammates]
        # What plain git commands undid is known from commits whose ids are about to change.
        for tombstone in (*tombstones.all_of(memory.snapshots, draft.base), *marks):
            draft.bury(tombstone)
        for entry in [each for each in draft.entries.values() if redaction.covers(each)]:
            edits.forget(draft, draft.entries[entry.id])
        _drop_notes(draft, redaction)
        if entry_id := min((mark.entry for mark in marks if mark.entry != SECRETS), default=""):
            # By these, other machines and later outside edits know every wording.
            for text in redaction.texts:
                draft.bury(tombstones.for_text(entry_id, text))
        draft.subject = f"Purge {_names(marks)}"


def _drop_notes(draft: Draft, redaction: Redaction) -> None:
    for path in redaction.notes:
        notes.drop_if_empty(draft, path)
        if path not in draft.documents:
            redaction.include(redaction.lines_of_note(path))
