"""The index and the topic files, with each entry's source."""

from dataclasses import replace

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical

from dream_tui.delivery.bridge import bridge
from dream_tui.memory import edits, review
from dream_tui.memory.entry import Entry
from dream_tui.memory.publish.layout import Layout
from dream_tui.memory.snapshot import Snapshot
from dream_tui.ui.dialogs import entry_forms
from dream_tui.ui.dialogs.basic import YES, Prompt, Question
from dream_tui.ui.flows import changing, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import topics
from dream_tui.ui.render.blocks import Block, advice, gap, say
from dream_tui.ui.render.lines import line, spread
from dream_tui.ui.render.topics import Link, Topic
from dream_tui.ui.screens.entry_page import Chosen, EntryPage
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows

_PREVIEWED_BLOCKS = 100
_EMPTY = advice("This workspace has no memory yet.", ("d", "Dream about its sessions"), ("a", "Add an entry yourself"))


class MemoryPage(EntryPage):
    TAB = "memory"
    AUTO_FOCUS = "#file"
    BINDINGS = [
        *EntryPage.BINDINGS[:1],
        key("a", "add", "add", "Add an entry"),
        key("e", "edit", "edit", "Edit the entry"),
        key("E", "edit_outside", "", "Edit the entry in $EDITOR"),
        key("x", "forget", "forget", "Forget the entry"),
        key("right_square_bracket", "turn(1)", "next file", "Show the next file"),
        key("left_square_bracket", "turn(-1)", "", "Show the previous file"),
        key("slash", "filter", "filter", "Filter the entries of all files"),
        key("p", "pin", "pin", "Pin or unpin the entry"),
        key("u", "rate(True)", "useful", "Mark the entry as useful"),
        key("U", "rate(False)", "", "Mark the entry as not applicable"),
        key("o", "reopen", "reopen", "Reopen the entry for review"),
        key("X", "purge", "", "Purge the entry from all history"),
    ]
    NEEDING_AN_ENTRY = EntryPage.NEEDING_AN_ENTRY | {"edit", "edit_outside", "forget", "pin", "rate", "reopen", "purge"}

    def __init__(self, entry_id: str = "") -> None:
        super().__init__()
        self.workspace = self.shell.workspace
        self.files: Rows[Topic] = Rows("Files", _draw_topic, lambda topic: topic.name, id="files")
        self.file, self._budget = Pager(id="file"), Pager("Index budget", id="budget")
        self._budget.can_focus = False
        self._snapshot, self._layout_used = Snapshot(), Layout()
        self._wanted_entry, self._filter_text, self._file_shown = entry_id, "", ""

    def body(self) -> ComposeResult:
        side = Vertical(self.files, self._budget, classes="side")
        yield Container(side, Container(self.file, self.details, classes="main"), classes="columns")

    @property
    def chosen(self) -> Chosen | None:
        entry = self._snapshot.entries.get(self.file.selected) if isinstance(self.file.selected, str) else None
        return Chosen(self.workspace, entry, self._snapshot) if entry else None

    def without_entry(self) -> tuple[str, list[Block]]:
        link = self.file.selected
        if not isinstance(link, Link):
            return "Entry", [say(("No entry is selected.", "muted"))]
        if link.path not in self._snapshot.placed.documents:
            return "Link", [say(("It leads to no file of this memory.", "warning"))]
        blocks = topics.rendered(self._snapshot, link.path, self._layout_used, self.shell.mask, _PREVIEWED_BLOCKS)
        return link.path, [replace(block, item=None) for block in blocks]

    def applies(self, action: str) -> bool:
        chosen = self.chosen
        return {
            "open": self.files.has_focus or self.file.selected is not None,
            "turn": bool(self.files.items),
            "reopen": bool(chosen and chosen.entry.status != "active"),
        }.get(action, super().applies(action))

    def labels(self) -> dict[str, str]:
        opens_file = self.files.has_focus or isinstance(self.file.selected, Link)
        pinned = self.chosen and self.chosen.entry.pinned
        return ({"open": "open"} if opens_file else super().labels()) | {"pin": "unpin" if pinned else "pin"}

    def narrowed(self) -> bool:
        return bool(self._filter_text)

    def reload(self) -> None:
        def fetch() -> tuple[Snapshot, Layout]:
            memory = self.shell.memory(self.workspace)
            snapshot = self.shell.current(memory)
            memory.notify(bridge.out_of_date(memory))
            topics.listed(snapshot)  # Places the entries here, off the screen's thread.
            return snapshot, memory.layout

        self.load("memory", fetch, self._show)

    def failed(self, problem: str) -> None:
        self.file.show([say((problem, "bad"))])

    def on_resize(self) -> None:
        self.call_after_refresh(self._show_budget)

    def on_moved(self, message: Moved) -> None:
        if message.panel is self.files and self.files.current and self.files.current.name != self._file_shown:
            self._filter_text = ""
            self._show_file()
        elif message.panel is self.file:
            self.show_details()
        self.redraw_bars()

    def _show(self, fetched: tuple[Snapshot, Layout]) -> None:
        self._snapshot, self._layout_used = fetched
        wanted = self._wanted_entry if self._wanted_entry in self._snapshot.entries else ""
        self.files.show(topics.listed(self._snapshot), topics.holding(self._snapshot, wanted) if wanted else None)
        self._show_budget()
        self._show_file(again=True)
        if wanted:
            self._wanted_entry = ""
            self.file.reveal(wanted)
            self.show_details()

    def _show_budget(self) -> None:
        self._budget.show(topics.budget(self._snapshot, self._layout_used, self._budget.inner_width))

    def _show_file(self, again: bool = False) -> None:
        snapshot, mask, before = self._snapshot, self.shell.mask, self.file.items()
        name = self.files.current.name if self.files.current else ""
        if self._filter_text:
            blocks = topics.as_list(topics.matching(snapshot, self._filter_text, mask), mask)
            blocks = blocks or [say(("Nothing matches. Esc clears the filter.", "muted"))]
        else:
            blocks = topics.rendered(snapshot, name, self._layout_used, mask) if name else _EMPTY
        place = before.index(self.file.selected) if again and self.file.selected in before else 0
        self.file.title = f"All files /{self._filter_text}" if self._filter_text else name or "Memory"
        self.file.marked = self._filter_text.split()
        self.file.show(blocks, keep_place=again and name == self._file_shown)
        self._file_shown, items = name, self.file.items()
        if self.file.selected not in items:
            self.file.select(items[min(place, len(items) - 1)] if items else None)
        self.show_details()

    def _filter(self, text: str) -> None:
        self._filter_text = text
        self._show_file()

    def action_turn(self, step: int) -> None:
        self.files.move_to((self.files.cursor + step) % max(1, len(self.files.items)))

    async def action_back(self) -> None:
        if self._filter_text and not self.details.has_focus:
            self._filter("")
        else:
            await super().action_back()

    async def action_open(self) -> None:
        if self.files.has_focus:
            self.set_focus(self.file)
        elif isinstance(self.file.selected, Link):
            self.files.show(self.files.items, self.file.selected.path)
            self.set_focus(self.file)
        else:
            await super().action_open()

    @flow
    async def action_filter(self) -> None:
        self._filter(
            await self.shell.ask(Prompt("Filter", self._filter_text, self._filter, self.file.action_move)) or ""
        )

    @changing
    async def action_add(self) -> None:
        topic = self._file_shown.removesuffix(".md") if self._file_shown.endswith(".md") else "general"
        if added := await entry_forms.add(self.shell, self.workspace, Entry("", "", topic=topic)):
            self._wanted_entry, self._filter_text = added.id, ""
            self.reload()

    @changing
    async def action_edit(self) -> None:
        await entry_forms.edit(self.shell, self.workspace, self._entry)

    @changing
    async def action_edit_outside(self) -> None:
        await entry_forms.edit_outside(self.shell, self.workspace, self._entry)

    @changing
    async def action_forget(self) -> None:
        entry = self._entry
        remark = say(("It is not learned again from the same words. History can bring it back.", "muted"))
        question = Question("Forget this entry?", [say(self.shell.mask(entry.text)), gap(), remark], {YES: "forget"})
        if await self.shell.ask(question):
            await self.shell.change(self.workspace, lambda changes, _: edits.forget(changes, entry))

    @changing
    async def action_pin(self) -> None:
        entry = self._entry
        await self.shell.change(self.workspace, lambda changes, _: edits.pin(changes, entry, not entry.pinned))

    @changing
    async def action_rate(self, useful: bool) -> None:
        entry = self._entry
        await self.shell.change(self.workspace, lambda changes, _: edits.rate(changes, entry, useful))

    @changing
    async def action_reopen(self) -> None:
        entry = self._entry
        await self.shell.change(self.workspace, lambda changes, _: review.reopen(changes, entry))

    @changing
    async def action_purge(self) -> None:
        from dream_tui.ui.dialogs.purge import ask_and_purge

        await ask_and_purge(self.shell, self.workspace, self._entry)

    @property
    def _entry(self) -> Entry:
        assert self.chosen, "`applies` holds these actions back without an entry"
        return self.chosen.entry


def _draw_topic(topic: Topic, width: int) -> Text:
    is_file = topic.name not in (topics.SAID_AGAIN, topics.NOT_ACTIVE)
    name = line(topic.name if is_file else (topic.name, "info"))
    return spread(name, line((f"{topic.entries:,}", "muted")), width)
