"""One queue, over all workspaces, of what needs review. The best proposals come first."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui.actions import patterns, personal, review
from dream_tui.actions.access import Access
from dream_tui.actions.entries import Saved, read, text_for_form
from dream_tui.actions.views import EntryView
from dream_tui.errors import DreamError, explain
from dream_tui.memory.change import Reason
from dream_tui.memory.entry import AWAITING_REVIEW, Status
from dream_tui.text import count, headline
from dream_tui.ui.decisions import Action, Made
from dream_tui.ui.dialogs.accept import ask_to_accept
from dream_tui.ui.dialogs.basic import YES, Question
from dream_tui.ui.dialogs.form import Field, Form
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.flows import DOUBLED, EXPECTED, changing, deliberate, flow
from dream_tui.ui.keys import key
from dream_tui.ui.render import entries
from dream_tui.ui.render.blocks import TextBlock, advice, say
from dream_tui.ui.render.lines import LinePart, joined, line, spread
from dream_tui.ui.screens.entry_page import REHOME, Chosen, EntryPage
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows
from dream_tui.workspace import Workspace

_FACETS: dict[str, Callable[[Chosen], str]] = {
    "workspace": lambda each: each.workspace.shown,
    "topic": lambda each: each.entry.topic,
    "kind": lambda each: each.entry.kind,
    "status": lambda each: entries.standing(each.entry)[0],
}
_DECIDED: tuple[Status, ...] = ("rejected", "retired")
_WHY = {"prefer": "Why this side?", "merge": "Why?", "drop": "Why drop all sides?"}


class ReviewPage(EntryPage):
    TAB = "review"
    AUTO_FOCUS = "#queue"
    BINDINGS = [
        key("a", "accept", "accept", "Accept the entry or the marked ones; in a dispute, prefer this side"),
        REHOME,
        key("e", "edit", "edit", "Edit the entry and accept it"),
        key("r", "reject", "reject", "Reject the entry or the marked ones"),
        key("z", "undo", "undo", "Undo the last decision, and then the one before it"),
        key("O", "other_side", "other side", "Keep the other side of the contradiction"),
        key("m", "resolve('merge')", "merge", "Merge the sides of the dispute"),
        key("x", "resolve('drop')", "drop both", "Drop all sides of the dispute"),
        key("o", "reopen", "reopen", "Reopen the entry, and compare it with the current memory"),
        key("space", "mark", "mark", "Mark the entry for a batch"),
        key("A", "accept_all", "all", "Accept all proposals in the list"),
        key("n", "more", "more", "Add the next stored proposals to the queue"),
        key("f", "narrow", "show…", "Show one workspace, topic, kind or status, rejected entries too"),
        key("slash", "filter", "filter", "Filter the list by text"),
    ]
    NEEDING_AN_ENTRY = EntryPage.NEEDING_AN_ENTRY | {"open", "mark", "accept_all"}

    def __init__(self, workspace: Workspace | None = None) -> None:
        super().__init__()
        self.queue: Rows[Chosen] = Rows("Review", self._draw, lambda each: each.key, self._words, id="queue")
        self.queue.add_class("lesser")
        self.details.add_class("greater")
        self._everything: list[Chosen] | None = None
        self._only = {"workspace": workspace.shown} if workspace else {}
        self._marks: set[tuple[Workspace, str]] = set()
        self._underway: set[tuple[Workspace, str]] = set()
        self._has_decided = False
        self._come_back_to: tuple[Workspace, str] | None = None
        self._in_several_places = False

    def body(self) -> ComposeResult:
        yield Container(self.queue, self.details, classes="main")

    @property
    def chosen(self) -> Chosen | None:
        return self.queue.current

    def without_entry(self) -> tuple[str, list[TextBlock]]:
        steps = (
            *([("z", "Undo the last decision")] if self.shell.decisions else []),
            ("n", "Look for more proposals"),
            ("f", "Change what is shown; rejected entries can be reopened"),
            ("d", "Dream about new sessions"),
        )
        return "Entry", [] if self._everything is None else advice("Nothing here needs review.", *steps)

    def applies(self, action: str) -> bool:
        if action == "reject" and self.chosen and self._is_only_suggested(self.chosen):
            return True
        if action in ("accept", "edit", "reject", "resolve", "other_side", "reopen"):
            return self.chosen is not None and _allows(self.chosen.entry, action)
        return super().applies(action)

    def reload(self) -> None:
        suggested: dict[tuple[Workspace, str], Reason] = {}

        def fetch() -> list[Chosen]:
            found, in_use = [], []
            for workspace in sorted({self.shell.workspace, *Workspace.with_memory()}, key=self._order):
                try:
                    access = self.shell.access(workspace)
                    memory = read(access)
                    reasons = personal.suggested(access, memory)
                except EXPECTED as error:
                    self.shell.tell_once(f"{workspace.name}: {explain(error)}", "error")
                    continue
                suggested.update({(workspace, key): why for key, why in reasons.items()})
                found += [Chosen(workspace, entry, memory) for entry in memory.queue() + memory.settled()]
                in_use += [Chosen(workspace, memory[key], memory) for key in reasons if memory[key].status == "active"]
            return sorted(found, key=lambda each: review.place_in_queue(each.entry)) + in_use

        def show(found: list[Chosen]) -> None:
            self.suggested = suggested
            self._show(found)

        self.load("queue", fetch, show)

    def _is_only_suggested(self, each: Chosen) -> bool:
        """It is in use, and all that is open is whether it becomes personal."""
        return each.entry.status == "active" and each.key in self.suggested

    def on_moved(self, message: Moved) -> None:
        if message.panel is self.queue:
            self.show_details()
        self.redraw_bars()

    def narrowed(self) -> bool:
        return bool(self._marks) or super().narrowed()

    def labels(self) -> dict[str, str]:
        labels = super().labels() | ({} if self.shell.decisions else {"undo": ""})
        if self._marks:
            return labels | {name: f"{name} {len(self._marks)}" for name in ("accept", "reject")}
        if self.chosen and self._is_only_suggested(self.chosen):
            return labels | {"reject": "keep in project"}
        is_disputed = self.chosen is not None and self.chosen.entry.status == "disputed"
        return labels | ({"accept": "prefer"} if is_disputed else {})

    def _order(self, workspace: Workspace) -> tuple[bool, str]:
        return workspace != self.shell.workspace, str(workspace.path)

    def _show(self, everything: list[Chosen] | None) -> None:
        self._everything = everything
        shown = [each for each in self._within(self._only) if each.key not in self._underway]
        self._marks &= {each.key for each in shown}
        scope = self._only.values() or ["all workspaces"]
        marked = f"{len(self._marks)} marked" if self._marks else ""
        listed = count(len(shown), "entry", "entries") if "status" in self._only else f"{len(shown):,} to review"
        self.queue.title = joined([listed, *scope, marked])
        self._in_several_places = len({each.workspace for each in shown}) > 1
        is_back = any(each.key == self._come_back_to for each in shown)
        self.queue.show(shown, self._come_back_to if is_back else None)
        if is_back:
            self._come_back_to = None
        self.show_details()

    def _within(self, only: dict[str, str]) -> list[Chosen]:
        listed = self._everything or []
        if "status" not in only:
            listed = [each for each in listed if each.entry.awaits_review or self._is_only_suggested(each)]
        return [each for each in listed if all(_FACETS[name](each) == value for name, value in only.items())]

    def _draw(self, each: Chosen, width: int) -> Text:
        mark: LinePart = ""
        if self._marks:
            mark = ("✓ ", "key") if each.key in self._marks else "  "
        entry, is_elsewhere = each.entry, self._in_several_places or each.workspace != self.shell.workspace
        facts = [
            "personal?" if each.key in self.suggested else "",
            entry.kind if width > 110 else "",
            each.workspace.name[:16] if is_elsewhere else "",
            count(entry.sessions, "session") if entry.sessions > 1 and not entry.is_tidy_step else "",
        ]
        return spread(line(mark, entries.summary(entry)), joined((fact, "muted") for fact in facts), width)

    def _words(self, each: Chosen) -> str:
        return " ".join(
            [each.entry.text, entries.summary(each.entry).plain, *(facet(each) for facet in _FACETS.values())]
        )

    def action_mark(self) -> None:
        if self.chosen:
            self._marks ^= {self.chosen.key}
        self._show(self._everything)
        self.queue.action_move(1)

    async def action_back(self) -> None:
        if self._marks:
            self._marks.clear()
            self._show(self._everything)
        else:
            await super().action_back()

    async def action_filter(self) -> None:
        await self.filter_rows(self.queue)

    @flow
    async def action_narrow(self) -> None:
        options: list[Option[dict[str, str]]] = [Option({}, "everything that needs review")]
        everything = self._everything or []
        for name, facet in _FACETS.items():
            others = {other: value for other, value in self._only.items() if other != name}
            candidates = everything if name == "status" else self._within(others)
            for value, number in Counter(map(facet, candidates)).most_common():
                options.append(Option(others | {name: value}, f"{name}: {value}", f"{number:,}"))
        if (only := await self.shell.ask(Picker("Show", options))) is not None:
            self._only = only
            self._show(self._everything)

    @changing
    async def action_accept(self) -> None:
        batch = self._batch()
        if self.shell.key_doubled and any(entries.displaces(each.entry) for each in batch):
            self.shell.tell(DOUBLED, "warning")
        elif not self._marks and self.chosen and self.chosen.entry.status == "disputed":
            await self.action_resolve("prefer")
        else:
            await self._decide(batch, review.accept)

    @deliberate
    async def action_reject(self) -> None:
        batch = self._batch()
        # The same key leads here from a dream. However late it comes again, it may not be meant for this page.
        if self.shell.key_repeats and not self._has_decided:
            listing = [say(entries.summary(each.entry)) for each in batch]
            if not await self.shell.ask(Question("Reject this proposal?", listing, {YES: "reject"})):
                return
        await self._decide(batch, review.reject)

    @deliberate
    async def action_reopen(self) -> None:
        await self._decide(self._batch(), review.reopen)

    @changing
    async def action_undo(self) -> None:
        undone = await self.shell.decisions.undo_last()
        if not undone:
            self.shell.tell("No decision is left to undo. History (5) reverts those from before the app was started.")
            return
        restored = [(part.workspace, entry) for part in undone for entry in part.saved.entries]
        workspace, first = restored[0]
        self._come_back_to = workspace, first.id
        what = f"“{headline(first.text, 60)}”" if len(restored) == 1 else f"{len(restored)} entries"
        self.shell.tell(f"Undid the decision about {what}.")
        self.reload()

    @changing
    async def action_accept_all(self) -> None:
        pending = [each for each in self.queue.items if each.entry.status == "pending"]
        if not pending:
            raise DreamError("The list has no proposal. Disputed and paused entries are decided one by one.")
        places = count(len({each.workspace for each in pending}), "workspace")
        if await ask_to_accept(self.shell, [each.entry for each in pending], places):
            await self._decide(pending, review.accept)

    @changing
    async def action_more(self) -> None:
        workspace = self.shell.workspace
        saved, left = await self.shell.write(lambda: patterns.propose_more(self.shell.access(workspace)))
        self.shell.tell(f"Added {count(len(saved.entries), 'proposal')} in {workspace.name}. Still stored: {left}.")
        self.reload()

    @changing
    async def action_edit(self) -> None:
        assert self.chosen
        workspace, entry, _ = self.chosen

        async def save(text: str) -> None:
            await self.decide(workspace, lambda access: review.accept_reworded(access, entry, text))

        field = Field("Edit and accept", text_for_form(entry), long=True)
        await self.shell.ask(Form([field], save, verb="accept"))

    @changing
    async def action_resolve(self, how: review.Resolution) -> None:
        assert self.chosen
        workspace, entry, memory = self.chosen

        async def save(*values: str) -> None:
            text, reason = values if how == "merge" else ("", *values)
            await self.decide(workspace, lambda access: review.resolve(access, entry, how, text, reason))

        fields = [Field(_WHY[how], hint="Optional")]
        if how == "merge":
            sides = [memory[side].text for side in entry.sides or (entry.id, *entry.disputes) if side in memory]
            fields.insert(0, Field("The text that replaces all sides", " ".join(sides), long=True))
        await self.shell.ask(Form(fields, save, verb=how))

    @deliberate
    async def action_other_side(self) -> None:
        assert self.chosen and self.chosen.entry.proposal
        workspace, _, memory = self.chosen
        side = memory.find(self.chosen.entry.proposal.changes[0])
        await self.decide(workspace, lambda access: review.resolve(access, side, "prefer"))
        self.reload()

    def _batch(self) -> list[Chosen]:
        marked = [each for each in self.queue.items if each.key in self._marks]
        if marked or not self.chosen:
            return marked
        return [self.chosen]

    async def _decide(self, batch: list[Chosen], decide: Callable[..., Saved]) -> None:
        """The entries leave the list at once, so that the next key is for the next entry."""
        if not batch:
            return
        keys, self._has_decided = {each.key for each in batch}, True
        self._underway |= keys
        self._show(self._everything)
        try:
            async with self.shell.decisions.one() as parts:
                for workspace in dict.fromkeys(each.workspace for each in batch):
                    await self._decide_in(workspace, batch, decide, parts)
        finally:
            self._everything = [each for each in self._everything or () if each.key not in keys]
            self._underway -= keys
            self.reload()

    async def _decide_in(
        self, workspace: Workspace, batch: list[Chosen], decide: Callable[..., Saved], parts: list[Made]
    ) -> None:
        """To reject an entry that is only suggested for personal memory is to keep it in its project."""
        here = [each for each in batch if each.workspace == workspace]
        kept = {each.key: each.entry for each in here if decide is review.reject and self._is_only_suggested(each)}
        if kept:
            undo = partial(personal.suggest_again, seen=[*kept.values()])
            await self.shell.decisions.make(parts, workspace, partial(_keep_in_project, seen=[*kept.values()]), undo)
        if seen := [each.entry for each in here if each.key not in kept]:
            await self.shell.decisions.make(parts, workspace, partial(decide, seen=seen, leave_refused=True))

    async def decide(self, workspace: Workspace, action: Action) -> Saved:
        return await self.shell.decisions.change(workspace, action)


def _keep_in_project(access: Access, seen: list[EntryView]) -> Saved:
    personal.keep_in_project(access, seen)
    return Saved(None, seen)


def _allows(entry: EntryView, action: str) -> bool:
    if action == "resolve":
        return entry.status == "disputed" or bool(entry.sides)
    if action == "other_side":
        return bool(entry.sides)
    if action == "reopen":
        return entry.status in _DECIDED or bool(entry.proposal and entry.proposal.targets)
    if action == "edit" and entry.is_tidy_step:
        return False
    return entry.status in AWAITING_REVIEW
