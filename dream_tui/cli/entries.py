"""How commands print entries. All text is masked on its way out, since hand-written text is stored as it is."""

from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from dream_tui import clock, settings
from dream_tui.cli.common import answer, short_id, warn
from dream_tui.masking import Mask, masker
from dream_tui.memory import wording
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.store import Memory
from dream_tui.text import count, one_line

_COPIED = ("id", "kind", "topic", "status", "origin", "pinned", "created", "replaced_by", "disputes", "useful")


def mask_for_screen() -> Mask:
    return masker(settings.load())


def as_json(entry: Entry, mask: Mask) -> dict[str, Any]:
    row = {key: getattr(entry, key) for key in (*_COPIED, "not_applicable")}
    row |= {key: mask(getattr(entry, key)) for key in ("text", "condition", "exceptions")}
    row |= {"reason": mask(wording.sentence(entry.reason)), "flag": mask(wording.sentence(entry.flag))}
    row["reason_code"] = entry.reason.code if entry.reason else None
    targets = entry.proposal.targets if entry.proposal else {}
    return row | {
        "evidence": [msgspec.structs.asdict(each) | {"quote": mask(each.quote)} for each in entry.evidence],
        "expires": clock.iso(entry.expiry) if entry.expiry else None,
        "said_again": len(entry.said_again),
        "replaces": [{"id": key, "text": mask(text)} for key, text in targets.items()],
    }


def brief(entry: Entry, mask: Mask) -> str:
    marks = " (pinned)" * entry.pinned + f" (said again {len(entry.said_again)}×)" * bool(entry.said_again)
    return f"{entry.id}  {entry.status:8}  {entry.kind:10}  {entry.topic}: {one_line(mask(entry.text))}{marks}"


def in_full(entry: Entry, mask: Mask) -> Iterator[str]:
    yield brief(entry, mask)
    details = [wording.sentence(entry.reason), wording.sentence(entry.flag)]
    if entry.disputes:
        details.append(f"Conflicts with {', '.join(entry.disputes)}.")
    details += [f"Changes {key}: {text}" for key, text in (entry.proposal.targets if entry.proposal else {}).items()]
    for each in entry.evidence:
        again = f", again, {'though' if each.indexed else 'and not'} in the index" if each.again else ""
        source = f"{each.speaker} in {each.agent} {short_id(each.session)}, {each.time[:10]}{again}"
        details.append(f'"{each.quote}" ({source})')
    yield from (f"    {one_line(mask(str(line)))}" for line in details if line)


def list_entries(entries: Iterable[Entry], empty: str, *, full: bool = False) -> None:
    found, mask = list(entries), mask_for_screen()
    lines = (line for entry in found for line in (in_full(entry, mask) if full else [brief(entry, mask)]))
    answer([as_json(entry, mask) for entry in found], lines if found else empty)


def report(memory: Memory, draft: Draft, done: str, entries: list[Entry]) -> None:
    """Say what a change came to."""
    from dream_tui.delivery.bridge import bridge

    now = [draft.entries.get(entry.id, entry) for entry in entries]
    named = now[0].id if len(now) == 1 else count(len(now), "entry", "entries")
    single = as_json(now[0], mask_for_screen()) if len(now) == 1 else {}
    line = f"{done} {named}, in commit {draft.commit[:8]}." if draft.commit else "Nothing changed."
    answer(single | {"ids": [entry.id for entry in now], "commit": draft.commit}, line)
    if draft.commit and (behind := bridge.out_of_date(memory)):
        warn(behind)
