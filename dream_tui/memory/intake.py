"""Turn what others saved into a draft. All that they wrote is kept, and later changes are not undone unnoticed."""

from collections.abc import Callable, Mapping
from functools import cached_property

from dream_tui.masking import masker
from dream_tui.memory import older_copies, outside_edits
from dream_tui.memory.draft import Draft
from dream_tui.memory.entry import Entry
from dream_tui.memory.git.repository import Files, Repository
from dream_tui.memory.markdown.merge import merge
from dream_tui.memory.older_copies import OlderCopy
from dream_tui.memory.publish.publisher import Edit
from dream_tui.memory.purge.redaction import without_purged
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.tombstones import Graveyard
from dream_tui.settings import Settings


class Intake:
    def __init__(self, head: Snapshot, settings: Settings, found: Mapping[str, Edit]) -> None:
        self.head, self.settings = head, settings
        self.edits = {path: self._cleaned(path, edit) for path, edit in found.items()}
        """Without what was purged."""
        self._had_purged = [path for path in found if found[path] != self.edits[path]]
        self._copies: dict[str, OlderCopy] = {}
        self._undone: dict[str, list[Entry]] = {}

    @cached_property
    def draft(self) -> Draft:
        return Draft(self.head)

    def run(self, repo: Repository, graveyard: Callable[[], Graveyard], is_checked_out: Callable[[Edit], bool]) -> None:
        """What the project's git checked out is old on purpose, so it is taken as it is."""
        news = {path: edit for path, edit in self.edits.items() if edit.content != self.head.content(path)}
        copies = older_copies.find(repo, news)
        self._copies = {path: copy for path, copy in copies.items() if not is_checked_out(news[path])}
        self._merge_in(news, graveyard)
        self._undone = {path: older_copies.undone(self.draft, copy) for path, copy in copies.items()}
        for path, copy in self._copies.items():
            older_copies.hold_if_unmeant(self.draft, copy, self._undone[path])
        for path, edit in news.items():
            outside_edits.keep_unplaced(self.draft, path, edit.base, edit.content or b"")

    def notices(self) -> list[str]:
        """Once the draft is committed."""
        said = [f"{path} was saved with text that you purged. Dream left that out." for path in self._had_purged]
        said += [older_copies.kept_notice(path) for path, copy in self._copies.items() if copy.is_certain]
        for path, entries in self._undone.items():
            if entries and self.draft.commit:
                mask = masker(self.settings)
                said.append(older_copies.undone_notice(path, [mask(each.text) for each in entries], self.draft.commit))
        return said

    def _cleaned(self, path: str, edit: Edit) -> Edit:
        if edit.content is None:
            return edit
        content = without_purged(self.head, self.settings, path, edit.content, secrets_too=edit.missed_purge)
        return edit._replace(content=content)

    def _merge_in(self, edits: dict[str, Edit], graveyard: Callable[[], Graveyard]) -> None:
        merged: Files = {path: self._merged(path, edit) for path, edit in edits.items()}
        if files := {path: content for path, content in merged.items() if content != self.head.content(path)}:
            returned = {line for copy in self._copies.values() if copy.through_dream for line in copy.returned}
            outside_edits.take_in(self.draft, files, graveyard, returned)

    def _merged(self, path: str, edit: Edit) -> bytes | None:
        ours, copy = self.head.content(path), self._copies.get(path)
        if copy and (copy.is_certain or (edit.base is None and ours is not None)):
            return copy.merged(ours, edit.content or b"")
        return merge(edit.base, ours, edit.content)
