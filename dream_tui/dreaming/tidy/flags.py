"""Mark entries that may be wrong. A flag changes no text, and goes when its cause does."""

from collections.abc import Iterable, Iterator

from dream_tui.dreaming.tidy import dates, gone_files, opposites
from dream_tui.dreaming.tidy.project_files import ProjectFiles
from dream_tui.dreaming.write import relative_dates
from dream_tui.memory import review
from dream_tui.memory.change import Change, Reason, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.tidy_step import TidyStep
from dream_tui.memory.tombstones import Graveyard, note_tidying
from dream_tui.text import short_hash


def update(draft: Draft, project: ProjectFiles, graveyard: Graveyard, unclear: Iterable[TidyStep]) -> Iterator[Change]:
    """`unclear` holds the contradictions in which a model could not tell which side holds."""
    wanted = dict(_unknown_days(draft))
    wanted |= _missing_files(draft, project, graveyard)
    wanted |= _opposed(draft)
    wanted |= _unclear(draft, unclear)
    in_review = _in_review(draft)
    for entry in [each for each in draft.entries.values() if each.status == "active"]:
        flag = wanted.get(entry.id)
        if entry.flag and not flag:
            draft.put(entry.but(flag=None))
        elif flag and flag != entry.flag and entry.id not in in_review:
            key = short_hash("flag", entry.text)
            if key not in graveyard.keys:
                draft.put(entry.but(flag=flag))
                note_tidying(draft, key, [entry.id])
                yield Change("flag", entry.id, entry.text, "dream", flag, tidying=True)


def _in_review(draft: Draft) -> set[str]:
    pending = (entry for entry in draft.entries.values() if entry.status == "pending")
    return {key for entry in pending if entry.proposal for key in entry.proposal.targets}


def _unknown_days(draft: Draft) -> Iterator[tuple[str, Reason]]:
    relative = dates.with_relative_dates(draft)
    days = dates.written_days(draft) if relative else {}
    for entry in relative:
        text = relative_dates.absolute(entry.text, days[entry.id]) if entry.id in days else entry.text
        if phrases := relative_dates.phrases(text):
            yield entry.id, because("unknown_day", phrase=phrases[0])


def _missing_files(draft: Draft, project: ProjectFiles, graveyard: Graveyard) -> Iterator[tuple[str, Reason]]:
    for entry, file, _ in gone_files.mentions(draft, project):
        if review.pause_key(entry) not in graveyard.keys:
            yield entry.id, because("missing_file", file=file.name)


def _opposed(draft: Draft) -> Iterator[tuple[str, Reason]]:
    for first, second in opposites.in_memory(draft):
        yield first.id, because("may_contradict", other=second.id)
        yield second.id, because("may_contradict", other=first.id)


def _unclear(draft: Draft, found: Iterable[TidyStep]) -> Iterator[tuple[str, Reason]]:
    """A model is not asked again, so its earlier flags stay while both sides do."""
    for entry in draft.entries.values():
        if entry.flag and entry.flag.code == "model_unclear" and _opponent_stands(draft, entry):
            yield entry.id, entry.flag
    for step in found:
        first, second, *_ = step.proposal.targets
        why = step.reason.details["why"] if step.reason else ""
        if first in draft.where and second in draft.where:
            yield first, because("model_unclear", other=second, why=why)
            yield second, because("model_unclear", other=first, why=why)


def _opponent_stands(draft: Draft, entry: Entry) -> bool:
    return entry.flag is not None and entry.flag.details.get("other") in draft.where
