"""Entries that name project files which are gone."""

from collections.abc import Iterator
from typing import NamedTuple

from dream_tui.dreaming.tidy import dates
from dream_tui.dreaming.tidy.project_files import Missing, ProjectFiles, paths_in
from dream_tui.dreaming.tidy.steps import quoted, step
from dream_tui.memory.change import because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.markdown import passages, sections
from dream_tui.memory.review import pause_key
from dream_tui.memory.tidy_step import TidyStep

_ONE_CLAIM = 300


class Mention(NamedTuple):
    entry: Entry
    file: Missing
    can_pause: bool
    """Git shows the file's deletion, and nothing else would go with the entry."""


def mentions(draft: Draft, project: ProjectFiles) -> Iterator[Mention]:
    current = draft.where.keys() - dates.diary_entries(draft)
    for blocks in list(draft.documents.values()):
        claims = {n: block for n, block in enumerate(blocks) if block.role == "entry" and block.id in current}
        doubtful = [position for position, block in claims.items() if project.missing(block.text)]
        around = passages.surroundings(blocks) if doubtful else {}
        for position in doubtful:
            if mention := _mention(draft, project, around[position], position, blocks[position].id):
                yield mention._replace(can_pause=False) if _may_empty_list(around[position], doubtful) else mention


def _may_empty_list(around: passages.Surroundings, doubtful: list[int]) -> bool:
    """Without its items, a "Never:" would lead into whatever comes next."""
    items = {member.position for member in around.passage.members if member.lead_in == around.lead_in}
    return bool(around.lead_in) and items.issubset(doubtful)


def _mention(
    draft: Draft, project: ProjectFiles, around: passages.Surroundings, position: int, entry_id: str
) -> Mention | None:
    entry = draft.entries[entry_id]
    missing = project.missing(entry.text, "\n".join([*around.headings, around.lead_in]))
    # Links between memory files are not the project's.
    missing = [each for each in missing if each.name.removeprefix("memory/") not in draft.documents]
    if not missing:
        return None
    gone = max(missing, key=lambda each: each.deleted)
    is_whole = not around.attached and not sections.dependants(around, position)
    return Mention(entry, gone, is_whole and _is_all_about(entry, gone, project))


def pauses(draft: Draft, project: ProjectFiles) -> Iterator[TidyStep]:
    for entry, file, can_pause in list(mentions(draft, project)):
        if can_pause:
            reason = because("missing_file", file=file.name)
            yield step("pause", [entry], f"Pause {quoted(entry.text)}", reason, key=pause_key(entry))


def _is_all_about(entry: Entry, gone: Missing, project: ProjectFiles) -> bool:
    """An entry that says more may still be needed. So is one whose file has only moved."""
    is_short = len(entry.text) <= _ONE_CLAIM and entry.text.count("\n") < 2
    names_others = any(map(project.has, paths_in(entry.text)))
    return gone.deleted and is_short and not names_others and not project.moved_to(gone.name)
