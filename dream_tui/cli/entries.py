"""How commands print entries."""

from collections.abc import Iterator
from typing import Any

import click
import msgspec

from dream_tui import clock
from dream_tui.actions.entries import Saved, own_email
from dream_tui.actions.views import EntryView
from dream_tui.cli.common import answer, short_id, warn
from dream_tui.memory import wording
from dream_tui.memory.entry import Evidence
from dream_tui.text import count, one_line

_AS_THEY_ARE = (
    *("id", "kind", "topic", "status", "origin", "pinned", "created", "replaced_by", "disputes"),
    *("useful", "not_applicable", "text", "condition", "exceptions"),
)


def as_json(entry: EntryView) -> dict[str, Any]:
    return {key: getattr(entry, key) for key in _AS_THEY_ARE} | {
        "author": entry.author or _own_email() or None,
        "by_teammate": bool(entry.author),
        "reason": wording.sentence(entry.reason),
        "flag": wording.sentence(entry.flag),
        "reason_code": entry.reason.code if entry.reason else None,
        "evidence": [msgspec.structs.asdict(each) for each in entry.evidence],
        "expires": clock.iso(entry.expiry) if entry.expiry else None,
        "said_again": len(entry.said_again),
        "replaces": [{"id": key, "text": text} for key, text in _targets(entry).items()],
    }


def brief(entry: EntryView) -> str:
    line = f"{entry.id}  {entry.status:8}  {entry.kind:10}  {entry.topic}: {one_line(entry.text)}"
    if entry.author:
        line += f" (by {entry.author})"
    if entry.pinned:
        line += " (pinned)"
    if entry.said_again:
        line += f" (said again {len(entry.said_again)}×)"
    return line


def in_full(entry: EntryView, diff: str = "") -> Iterator[str]:
    """A diff takes the place of the list of what a proposal changes."""
    details = [wording.sentence(entry.reason), wording.sentence(entry.flag)]
    if entry.disputes:
        details.append(f"Conflicts with {', '.join(entry.disputes)}.")
    if not diff:
        effect = wording.would(entry.proposal.action if entry.proposal and not entry.is_tidy_step else "")
        details += [f"{effect} {key}: {text}" for key, text in _targets(entry).items()]
    elif entry.proposal and entry.proposal.keeps:
        details.append(f"Keeps {entry.proposal.keeps}: {_targets(entry).get(entry.proposal.keeps, '')}")
    details += map(_quote, entry.evidence)
    if entry.proposal and entry.sides:
        details.append(f"To keep the other side instead: `dream review resolve {entry.proposal.changes[0]}`.")
    yield brief(entry)
    yield from (f"    {one_line(line)}" for line in details if line)
    yield from (f"      {row}".rstrip() for row in diff.splitlines())


def list_entries(entries: list[EntryView], empty: str, *, full: bool = False) -> None:
    lines = (line for entry in entries for line in in_full(entry)) if full else map(brief, entries)
    answer([as_json(entry) for entry in entries], lines if entries else empty)


def matches(entry: EntryView, wanted: dict[str, str | None]) -> bool:
    """`wanted` holds the values of options such as --kind and --topic."""
    return all(getattr(entry, key).lower() == value.lower() for key, value in wanted.items() if value)


def report(done: str, saved: Saved) -> None:
    """Say what a change came to."""
    ids = [entry.id for entry in saved.entries]
    if len(ids) == 1:
        named, row = ids[0], as_json(saved.entries[0])
    else:
        named, row = count(len(ids), "entry", "entries"), {}
    line = f"{done} {named}, in commit {saved.commit[:8]}." if saved.commit else "Nothing changed."
    answer(row | {"ids": ids, "commit": saved.commit}, line)
    if saved.reminder:
        warn(saved.reminder)


def _own_email() -> str:
    """Git is asked once for each command."""
    known = click.get_current_context().meta
    if "dream.email" not in known:
        known["dream.email"] = own_email()
    return str(known["dream.email"])


def _targets(entry: EntryView) -> dict[str, str]:
    return entry.proposal.targets if entry.proposal else {}


def _quote(evidence: Evidence) -> str:
    speaker = f"{evidence.speaker} ({evidence.author})" if evidence.author else evidence.speaker
    source = f"{speaker} in {evidence.agent} {short_id(evidence.session)}, {evidence.time[:10]}"
    if evidence.again:
        source += (
            ", said again although it was in the index"
            if evidence.indexed
            else ", said again when it was not in the index"
        )
    return f'"{evidence.quote}" ({source})'
