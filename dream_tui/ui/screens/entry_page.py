"""What can be done with the selected entry, on each page that shows one beside its details."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from dream_tui.actions import conversations, history, personal
from dream_tui.actions.entries import Saved, copy
from dream_tui.actions.views import EntryView, MemoryView
from dream_tui.errors import DreamError
from dream_tui.memory.change import Reason
from dream_tui.memory.entry import Evidence
from dream_tui.ui.decisions import Action
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.flows import changing, deliberate, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import entries
from dream_tui.ui.render.blocks import TextBlock
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.widgets.pager import Pager
from dream_tui.workspace import Workspace

REHOME = key("P", "rehome", "", "Make the entry personal, for every project, or move it to this project")
_LINGER = 0.12
"""An entry's commits and counts are fetched once the cursor has rested this long."""


class Chosen(NamedTuple):
    workspace: Workspace
    entry: EntryView
    memory: MemoryView

    @property
    def key(self) -> tuple[Workspace, str]:
        return self.workspace, self.entry.id


class EntryPage(PageScreen):
    PREVIEW = "#details"
    SIGNS = entries.SIGNS
    BINDINGS = [
        key("enter", "open", "source", "Go to the entry's quotes, and from a quote to its turn"),
        key("c", "commit", "commit", "Show the commit that added the entry"),
        REHOME,
        key("C", "copy_to", "", "Copy the entry to other workspaces"),
        key("S", "skill", "", "Make a skill of the entry, or roll its skill back"),
    ]
    NEEDING_AN_ENTRY = frozenset({"commit", "rehome", "copy_to", "skill"})

    def __init__(self) -> None:
        super().__init__()
        self.details = Pager("Entry", id="details")
        self._detailed: tuple[EntryView, str | None] | None = None
        self.suggested: dict[tuple[Workspace, str], Reason] = {}
        """Why dreams suggest making an entry personal, by its key."""

    @property
    def chosen(self) -> Chosen | None:
        raise NotImplementedError

    def without_entry(self) -> tuple[str, list[TextBlock]]:
        """The title and the content of the details."""
        raise NotImplementedError

    def applies(self, action: str) -> bool:
        return action not in self.NEEDING_AN_ENTRY or self.chosen is not None

    def labels(self) -> dict[str, str]:
        item, chosen, labels = self.details.selected, self.chosen, {"open": "quotes"}
        if item is not None and self.details.has_focus:
            labels["open"] = "its turn" if isinstance(item, Evidence) else "its diff"
        if chosen and chosen.workspace.is_personal:
            labels["rehome"] = "to project"
        elif chosen and chosen.key in self.suggested:
            labels["rehome"] = "make personal"
        return labels

    def show_details(self, anew: bool = False) -> None:
        chosen, before = self.chosen, self._detailed
        self._detailed = chosen and (chosen.entry, chosen.memory.commit)
        self.redraw_bars()
        if not chosen:
            self.details.title, blocks = self.without_entry()
            self.details.show(blocks)
        elif anew or self._detailed != before:
            same = bool(before and before[0].id == chosen.entry.id)
            self.details.title = f"Entry {chosen.entry.id}"
            self.details.show(self._described(chosen), keep_place=same)
            self.set_timer(_LINGER, lambda: self._add_past(chosen))

    def _described(
        self, chosen: Chosen, commits: Sequence[history.Commit] = (), counts: Sequence[str] = ()
    ) -> list[TextBlock]:
        entry, around = chosen.entry, None
        if entry.awaits_review and not entry.is_tidy_step:
            around = conversations.around_first(self.shell.browser, reversed(entry.evidence))
        return entries.details(entry, chosen.memory, commits, counts, self.suggested.get(chosen.key), around)

    def _add_past(self, chosen: Chosen) -> None:
        def is_shown() -> bool:
            return self._detailed == (chosen.entry, chosen.memory.commit)

        def fetch() -> tuple[list[history.Commit], list[str]]:
            from dream_tui.actions import effects, guards

            access = self.shell.access(chosen.workspace)
            counted_in = self.shell.access(self.shell.workspace) if chosen.workspace.is_personal else access
            effect = effects.of_entry(counted_in, chosen.entry)
            sentences = guards.sentences(access, chosen.entry) + (effects.sentences(effect) if effect else [])
            return history.of_entry(access, chosen.entry), sentences

        def show(fetched: tuple[list[history.Commit], list[str]]) -> None:
            if is_shown():
                self.details.show(self._described(chosen, *fetched), keep_place=True)

        if is_shown():
            self.load("past", fetch, show)

    async def action_back(self) -> None:
        if self.details.has_focus and not self.maximized:
            self.details.select(None)
        await super().action_back()

    @flow
    async def action_open(self) -> None:
        from dream_tui.ui.screens.history import HistoryPage
        from dream_tui.ui.screens.transcript import open_quote

        chosen, item = self.chosen, self.details.selected
        if not chosen:
            return
        if not self.details.has_focus or item is None:
            self.minimize()
            self.set_focus(self.details)
            if items := self.details.items():
                self.details.reveal(items[0])
        elif isinstance(item, Evidence):
            await open_quote(self.shell, item.session, item.turn, item.quote, (chosen.workspace, chosen.entry))
        elif isinstance(item, history.Commit):
            await self.shell.push(HistoryPage(chosen.workspace, item.id))

    @flow
    async def action_commit(self) -> None:
        from dream_tui.ui.screens.history import show_origin

        if chosen := self.chosen:
            await show_origin(self.shell, chosen.workspace, chosen.entry)

    @deliberate
    async def action_rehome(self) -> None:
        if not (chosen := self.chosen):
            return
        if chosen.workspace.is_personal:
            saved = await self.decide(self.shell.workspace, partial(personal.move_to_project, seen=chosen.entry))
        else:
            saved = await self.decide(chosen.workspace, partial(personal.make_personal, seen=chosen.entry))
        self.reveal(saved.entries[0])

    async def decide(self, workspace: Workspace, action: Action) -> Saved:
        return await self.shell.change(workspace, action)

    def reveal(self, entry: EntryView) -> None:
        """Select an entry that is new or has moved, on a page that lists it."""

    @changing
    async def action_skill(self) -> None:
        from dream_tui.ui.dialogs.skill import make_skill

        if chosen := self.chosen:
            await make_skill(self.shell, chosen.workspace, chosen.entry)

    @changing
    async def action_copy_to(self) -> None:
        from dream_tui.paths import with_tilde

        if not (chosen := self.chosen):
            return
        if chosen.entry.is_tidy_step:
            raise DreamError("This is a proposal about other text. Copy that text's entry.")
        others = [each for each in self.shell.workspaces() if each != chosen.workspace]
        if not others:
            raise DreamError("There is no other workspace to copy it to.")
        while others:
            options = [Option(each, with_tilde(each.path)) for each in others]
            if not (target := await self.shell.ask(Picker("Copy the entry to (Esc when done)", options))):
                return
            await self.shell.change(target, partial(copy, self.shell.access(chosen.workspace), chosen.entry))
            others.remove(target)
