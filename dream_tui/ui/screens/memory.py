"""The index and the topic files, with each entry's source."""

from dataclasses import replace
from typing import NamedTuple

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container, Vertical

from dream_tui.actions import bridge, entries, personal, review
from dream_tui.actions.views import EntryView, MemoryView
from dream_tui.memory.change import Reason
from dream_tui.ui.dialogs import entry_forms
from dream_tui.ui.dialogs.basic import YES, Prompt, Question
from dream_tui.ui.flows import changing, deliberate, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import topics
from dream_tui.ui.render.blocks import TextBlock, advice, gap, say, section
from dream_tui.ui.render.lines import line, spread
from dream_tui.ui.render.topics import Link, Topic
from dream_tui.ui.screens.entry_page import REHOME, Chosen, EntryPage
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows
from dream_tui.workspace import Workspace

_PREVIEWED_BLOCKS = 100
_EMPTY = advice("This workspace has no memory yet.", ("d", "Dream about its sessions"), ("a", "Add an entry yourself"))


class _Fetched(NamedTuple):
    memory: MemoryView
    personal: MemoryView | None
    topics: list[Topic]
    suggested: dict[str, Reason]


class MemoryPage(EntryPage):
    TAB = "memory"
    AUTO_FOCUS = "#file"
    BINDINGS = [
        *EntryPage.BINDINGS[:1],
        key("a", "add", "add", "Add an entry"),
        key("A", "add(True)", "", "Add a personal entry, for every project"),
        key("e", "edit", "edit", "Edit the entry"),
        key("E", "edit_outside", "", "Edit the entry in $EDITOR"),
        key("x", "forget", "forget", "Forget the entry"),
        REHOME,
        key("right_square_bracket", "turn(1)", "next file", "Show the next file"),
        key("left_square_bracket", "turn(-1)", "", "Show the previous file"),
        key("slash", "filter", "filter", "Filter the entries of all files"),
        key("p", "pin", "pin", "Pin or unpin the entry"),
        key("B", "guard", "", "Guard the entry, so that its command is stopped, or switch its guard off"),
        key("u", "rate(True)", "useful", "Mark the entry as useful"),
        key("U", "rate(False)", "", "Mark the entry as not applicable"),
        key("o", "reopen", "reopen", "Reopen the entry for review"),
        key("X", "purge", "", "Purge the entry from all history"),
    ]
    NEEDING_AN_ENTRY = EntryPage.NEEDING_AN_ENTRY | {
        "edit",
        "edit_outside",
        "forget",
        "pin",
        "rate",
        "reopen",
        "purge",
        "guard",
    }

    def __init__(self, entry_id: str = "") -> None:
        super().__init__()
        self.workspace = self.shell.workspace
        self.files: Rows[Topic] = Rows("Files", _draw_topic, lambda topic: topic.name, id="files")
        self.file, self._budget = Pager(id="file"), Pager("Index size", id="budget")
        self._budget.can_focus = False
        self._memory: MemoryView | None = None
        self._personal: MemoryView | None = None
        self._wanted_entry, self._filter_text, self._file_shown = entry_id, "", ""

    def body(self) -> ComposeResult:
        side = Vertical(self.files, self._budget, classes="side")
        yield Container(side, Container(self.file, self.details, classes="main"), classes="columns")

    @property
    def chosen(self) -> Chosen | None:
        selected = self.file.selected
        memories = [(self.workspace, self._memory), (Workspace.personal(), self._personal)]
        for workspace, memory in reversed(memories) if self._file_shown == topics.PERSONAL else memories:
            if memory is not None and isinstance(selected, str) and selected in memory:
                return Chosen(workspace, memory[selected], memory)
        return None

    def without_entry(self) -> tuple[str, list[TextBlock]]:
        link = self.file.selected
        if self._memory is None or not isinstance(link, Link):
            return "Entry", [say(("No entry is selected.", "muted"))]
        if link.path not in self._memory.files():
            return "Link", [say(("It leads to no file of this memory.", "warning"))]
        blocks = topics.rendered(self._memory, link.path, _PREVIEWED_BLOCKS)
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
        def fetch() -> _Fetched:
            access = self.shell.access(self.workspace)
            memory = entries.read(access)
            bridge.remind_if_out_of_date(access)
            own, listed = personal.read(access), topics.listed(memory)
            if own:
                listed.append(Topic(topics.PERSONAL, len(own)))
            return _Fetched(memory, own, listed, personal.suggested(access, memory))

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

    def reveal(self, entry: EntryView) -> None:
        self._wanted_entry, self._filter_text = entry.id, ""
        self.reload()

    def _show(self, fetched: _Fetched) -> None:
        self._memory, self._personal = fetched.memory, fetched.personal
        self.suggested = {(self.workspace, key): why for key, why in fetched.suggested.items()}
        wanted, holding = "", None
        if self._wanted_entry in fetched.memory:
            wanted, holding = self._wanted_entry, topics.holding(fetched.memory, self._wanted_entry)
        elif self._wanted_entry in (fetched.personal or ()):
            wanted, holding = self._wanted_entry, topics.PERSONAL
        self.files.show(fetched.topics, holding)
        self._show_budget()
        self._show_file(again=True)
        if wanted:
            self._wanted_entry = ""
            self.file.reveal(wanted)
            self.show_details()

    def _show_budget(self) -> None:
        if self._memory is not None:
            self._budget.show(topics.budget(self._memory, self._budget.inner_width))

    def _show_file(self, again: bool = False) -> None:
        """Shown `again`, the cursor stays on its entry, or else in its place."""
        name = self.files.current.name if self.files.current else ""
        before = self.file.items()
        place = before.index(self.file.selected) if again and self.file.selected in before else 0
        self.file.title, blocks = self._content(name)
        self.file.marked = self._filter_text.split()
        self.file.show(blocks, keep_place=again and name == self._file_shown)
        self._file_shown = name
        items = self.file.items()
        if self.file.selected not in items:
            self.file.select(items[min(place, len(items) - 1)] if items else None)
        self.show_details()

    def _content(self, name: str) -> tuple[str, list[TextBlock]]:
        """With its title."""
        if self._memory is None:
            return "Memory", []
        if self._filter_text:
            found = topics.as_list(self._memory.matching(self._filter_text))
            if self._personal and (own := self._personal.matching(self._filter_text)):
                found += [*section(topics.PERSONAL), *topics.as_list(own)]
            nothing = say(("Nothing matches. Esc clears the filter.", "muted"))
            return f"All files /{self._filter_text}", found or [nothing]
        if not name:
            return "Memory", _EMPTY
        if name == topics.PERSONAL and self._personal:
            return "Personal, for every project", topics.as_list(list(self._personal.values()))
        return name, topics.rendered(self._memory, name)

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
        typed = await self.shell.ask(Prompt("Filter", self._filter_text, self._filter, self.file.action_move))
        self._filter(typed or "")

    @changing
    async def action_add(self, is_personal: bool = False) -> None:
        is_personal = is_personal or self._file_shown == topics.PERSONAL
        is_topic = self._file_shown.endswith(".md") and not is_personal
        topic = self._file_shown.removesuffix(".md") if is_topic else "general"
        workspace = Workspace.personal() if is_personal else self.workspace
        if added := await entry_forms.add(self.shell, workspace, topic=topic):
            self.reveal(added)

    @changing
    async def action_edit(self) -> None:
        await entry_forms.edit(self.shell, self._holder, self._entry)

    @changing
    async def action_edit_outside(self) -> None:
        await entry_forms.edit_outside(self.shell, self._holder, self._entry)

    @changing
    async def action_forget(self) -> None:
        entry, holder = self._entry, self._holder
        remark = say(("It is not learned again from the same words. History can bring it back.", "muted"))
        question = Question("Forget this entry?", [say(entry.text), gap(), remark], {YES: "forget"})
        if await self.shell.ask(question):
            await self.shell.change(holder, lambda access: entries.forget(access, [entry]))

    @changing
    async def action_pin(self) -> None:
        entry = self._entry
        await self.shell.change(self._holder, lambda access: entries.pin(access, entry, not entry.pinned))

    @changing
    async def action_guard(self) -> None:
        from dream_tui.ui.dialogs.guard import switch_guard

        await switch_guard(self.shell, self._holder, self._entry)
        self.show_details(anew=True)

    @changing
    async def action_rate(self, useful: bool) -> None:
        entry = self._entry
        await self.shell.change(self._holder, lambda access: entries.rate(access, entry, useful))

    @deliberate
    async def action_reopen(self) -> None:
        entry = self._entry
        await self.shell.change(self._holder, lambda access: review.reopen(access, [entry]))

    @changing
    async def action_purge(self) -> None:
        from dream_tui.ui.dialogs.purge import ask_and_purge

        await ask_and_purge(self.shell, self._holder, self._entry)

    @property
    def _entry(self) -> EntryView:
        assert self.chosen, "`applies` holds these actions back without an entry"
        return self.chosen.entry

    @property
    def _holder(self) -> Workspace:
        return self.chosen.workspace if self.chosen else self.workspace


def _draw_topic(topic: Topic, width: int) -> Text:
    is_file = topic.name not in (topics.SAID_AGAIN, topics.NOT_ACTIVE, topics.PERSONAL)
    name = line(topic.name if is_file else (topic.name, "info"))
    return spread(name, line((f"{topic.entries:,}", "muted")), width)
