"""Show a model the memory that it has not seen yet, and turn its edits into steps for review."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from pathlib import Path

from dream_tui import clock
from dream_tui.dreaming.tidy import gone_files
from dream_tui.dreaming.tidy.editor import MOST_PAGES, Edit, EditKind, Editor, page_room
from dream_tui.dreaming.tidy.pages import Binder, Item, Page
from dream_tui.dreaming.tidy.project_files import ProjectFiles, paths_in
from dream_tui.dreaming.tidy.steps import MOST_WAITING, quoted, step, waiting
from dream_tui.memory.change import ProposedAction, ReasonCode, because
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.markdown import index, index_moves
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.terms import plain
from dream_tui.memory.tidy_step import TidyStep
from dream_tui.models.no_answer import NoAnswer
from dream_tui.text import one_line, short_hash

_REASONS: dict[EditKind, ReasonCode] = {
    "merge": "model_merge",
    "contradiction": "model_contradiction",
    "unclear": "model_unclear",
    "stale": "model_stale",
    "index_line": "model_index_line",
}
_LEARNED_WORTH_A_LOOK = 10
_LATELY = 30 * clock.DAY
_FEW_MISSING = 2


@dataclass
class Advice:
    steps: list[TidyStep] = field(default_factory=list)
    seen: list[str] = field(default_factory=list)
    """For the ledger: what the model need not be shown again."""


class ModelTidying:
    """A lesson is compared with the memory when it is learned. So it is other people's text that calls for a look."""

    def __init__(self, snapshot: Snapshot, layout: Layout, project: Path, seen: Collection[str]) -> None:
        self.snapshot, self.layout, self.project, self.seen = snapshot, layout, project, seen
        self.pages: list[Page] = []
        self.room = MOST_WAITING - len(waiting(snapshot.entries.values(), by_model=True))

    def choose_pages(self, window: int, reads_sessions: bool) -> bool:
        """Gives whether there are any. That takes a memory that has changed, and room in the queue."""
        unseen = [item for item in self._items if self._is_unseen(item)]
        by_hand = [item for item in unseen if not self._is_learned(item)]
        has_changed = bool(by_hand) and self._state not in self.seen
        lately = [item for item in unseen if self._is_newly_learned(item)]
        has_grown = reads_sessions and len(lately) >= _LEARNED_WORTH_A_LOOK
        if self.room > 0 and len(self._items) > 1 and (has_changed or has_grown):
            binder = Binder(self.snapshot.placed.documents, page_room(window))
            is_due = self._is_unseen if has_changed else set(lately).__contains__
            self.pages = list(islice(binder.pages(is_due), MOST_PAGES if has_changed else 1))
        return bool(self.pages)

    def ask(self, editor: Editor, warn: Callable[[str], None]) -> Advice:
        """What the dream has learned is worth committing also if this fails."""
        advice = Advice()
        for page in self.pages:
            try:
                edits = editor.edits(page, self._remark_on)
            except NoAnswer as error:
                warn(f"The model has not tidied all of the memory. {error}")
                return advice
            advice.steps += filter(None, (self._step(edit, page) for edit in edits))
            if len(advice.steps) > self.room:
                break  # Not all of these fit the queue, so this page is shown again after the next change.
            advice.seen += map(_key, page.due)
        advice.seen.append(self._state)
        return advice

    @cached_property
    def _items(self) -> list[Item]:
        return [
            Item(path, position, block)
            for path, blocks in self.snapshot.placed.documents.items()
            for position, block in enumerate(blocks)
            if block.role in ("entry", "link")
        ]

    @cached_property
    def _state(self) -> str:
        return short_hash(*sorted(_key(item) for item in self._items if not self._is_learned(item)))

    @cached_property
    def _missing_files(self) -> dict[str, str]:
        """By entry. Where most of the named files are missing, this is not the checkout that the notes describe."""
        project = ProjectFiles(self.project, trusts_paths=True)
        mentions = list(gone_files.mentions(Draft(self.snapshot), project))
        found = sum(any(map(project.has, paths_in(entry.text))) for entry in self.snapshot.active)
        is_elsewhere = len(mentions) > found + _FEW_MISSING
        notes = {}
        for entry, file, _ in mentions:
            if file.deleted:
                notes[entry.id] = f"git shows that {file.name} was deleted"
            elif not is_elsewhere:
                notes[entry.id] = f"{file.name} is not in the project"
        return notes

    def _is_unseen(self, item: Item) -> bool:
        return _key(item) not in self.seen

    def _is_learned(self, item: Item) -> bool:
        entry = self._entry(item)
        return entry is not None and not entry.protected

    def _is_newly_learned(self, item: Item) -> bool:
        """A backlog of older lessons must not add its cost to every dream."""
        entry = self._entry(item)
        return entry is not None and not entry.protected and clock.seconds(entry.created) > time.time() - _LATELY

    def _entry(self, item: Item) -> Entry | None:
        return self.snapshot.entries.get(item.block.id)

    def _remark_on(self, item: Item) -> str:
        entry = self._entry(item)
        facts = [origin_of(entry), self._missing_files.get(entry.id)] if entry else []
        return "; ".join(filter(None, facts))

    def _step(self, edit: Edit, page: Page) -> TidyStep | None:
        if edit.reworded and edit.reworded.block.role == "link":
            return self._better_line(edit, edit.reworded, page)
        changed = list(filter(None, map(self._entry, edit.changing)))
        if edit.kind == "index_line" or len(changed) < len(edit.changing):
            return None  # An index line goes only with its note.
        kept = list(filter(None, map(self._entry, edit.kept)))
        if edit.kind == "unclear":
            return _model_step(edit, "dispute", kept, "") if len(kept) > 1 else None
        return _step_for(edit, changed, kept[0] if kept else None)

    def _better_line(self, edit: Edit, line: Item, page: Page) -> TidyStep | None:
        """Only the hint changes, and only if the model has read the note."""
        path = index.linked_file(line.block, self.layout) or ""
        hint = one_line(index_moves.hint_of(edit.text) if "](" in edit.text else edit.text)
        if edit.removed or not hint or line.block.text.count("](") > 1 or not page.shows_all_of(path):
            return None
        wording = index_moves.with_hint(line.block.text, hint)
        if wording == line.block.text:
            return None
        return step(
            "shorten",
            [line.block.text],
            f"Reword the index line of {path}",
            because("model_index_line", why=edit.why),
            wording=wording,
            file=path,
            key=short_hash("model", plain(line.block.text)),
            evidence=edit.evidence,
        )


def origin_of(entry: Entry) -> str:
    """What a model should know of an entry beyond its text."""
    facts = ["dream's"] if not entry.protected else []
    if entry.pinned:
        facts.append("pinned")
    if entry.last_said:
        facts.append(f"said {clock.day(entry.last_said)}")
    return ", ".join(facts)


def _step_for(edit: Edit, changed: list[Entry], kept: Entry | None) -> TidyStep | None:
    first = quoted(changed[0].text)
    if edit.reworded:
        summary = f"Merge {quoted(changed[1].text)} into {first}" if edit.kind == "merge" else f"Correct {first}"
        wording = one_line(edit.text) if edit.reworded.block.marked else edit.text
        return _model_step(edit, "revise", [*changed, *filter(None, [kept])], summary, kept, wording)
    if kept and edit.kind == "merge":
        return _model_step(edit, "retire", [kept, *changed], f"Merge {first} into {quoted(kept.text)}", kept)
    if kept:
        summary = f"Retire {first} in favour of {quoted(kept.text)}"
        return _model_step(edit, "supersede", [kept, *changed], summary, kept)
    return _model_step(edit, "pause", changed, f"Pause {first}") if edit.kind == "stale" else None


def _model_step(
    edit: Edit, action: ProposedAction, about: list[Entry], summary: str, kept: Entry | None = None, wording: str = ""
) -> TidyStep:
    """The key leaves the wording out, so that a refused step does not return in other words."""
    key = short_hash("model", sorted(plain(entry.text) for entry in about))
    reason = because(_REASONS[edit.kind], why=edit.why)
    keeps = kept.id if kept else ""
    return step(action, about, summary, reason, wording=wording, keeps=keeps, key=key, evidence=edit.evidence)


def _key(item: Item) -> str:
    return short_hash("tidied", item.block.text)
