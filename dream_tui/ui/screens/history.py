"""The memory's commits, who made them, and their diffs."""

import asyncio

from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock
from dream_tui.errors import DreamError
from dream_tui.memory import wording
from dream_tui.memory.draft import changes_between
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.git.history import Commit
from dream_tui.text import headline
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.dialogs.revert import ask_and_revert
from dream_tui.ui.flows import changing
from dream_tui.ui.keys import key
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import Block, advice, gap, say
from dream_tui.ui.render.changes import listed, without_id
from dream_tui.ui.render.lines import joined, line, spread
from dream_tui.ui.screens.page import Page
from dream_tui.ui.shell import Shell
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows
from dream_tui.workspace import Workspace

_LISTED = 12
_AUTHOR_STYLES = {"dream": "primary", "you": "accent", "outside": "info"}
_EMPTY = advice("Each change to memory is a commit, and there is none yet.", ("d", "Dream now"), ("2", "Add an entry"))


async def show_origin(shell: Shell, workspace: Workspace, entry: Entry) -> None:
    commits = await asyncio.to_thread(lambda: history.of_entry(shell.memory(workspace).repo, entry))
    if not commits:
        raise DreamError("This entry is in no commit yet. The first change to this memory makes one.")
    await shell.push(HistoryPage(workspace, commits[-1].id))


class HistoryPage(Page):
    TAB = "history"
    AUTO_FOCUS = "#commits"
    PREVIEW = "#diff"
    BINDINGS = [
        key("z", "revert", "revert", "Revert the commit"),
        key("e", "revert_entry", "revert one entry", "Revert one entry of the commit"),
        key("enter", "open", "diff", "Go into the diff"),
        key("slash", "filter", "filter", "Filter the commits"),
        key("X", "purge_entry", "", "Purge one entry of the commit from all history, also a forgotten one"),
        key("S", "purge_secrets", "", "Purge all that looks like a secret from all history"),
        key("y", "copy", "", "Copy the commit's id"),
    ]

    def __init__(self, workspace: Workspace | None = None, commit: str | None = None) -> None:
        super().__init__()
        self.workspace, self._wanted_commit = workspace or self.shell.workspace, commit
        self.commits: Rows[Commit] = Rows("History", self._draw, lambda each: each.id, self._words, id="commits")
        self.commits.empty = "No commit yet."
        self.diff = Pager("Diff", id="diff")

    def body(self) -> ComposeResult:
        yield Container(self.commits.add_class("lesser"), self.diff.add_class("greater"), classes="main")

    def applies(self, action: str) -> bool:
        needs_a_commit = action in ("revert", "revert_entry", "purge_entry", "purge_secrets", "open", "copy")
        return not needs_a_commit or self.commits.current is not None

    def reload(self) -> None:
        def fetch() -> list[Commit]:
            memory = self.shell.memory(self.workspace)
            self.shell.current(memory)
            return history.log(memory.repo)

        self.load("commits", fetch, self._show)

    def failed(self, problem: str) -> None:
        self.diff.show([say((problem, "bad"))])

    def _show(self, commits: list[Commit]) -> None:
        at_top = commits[0].id if commits and self.commits.cursor == 0 else None
        self.commits.title = f"History of {self.workspace.name}"
        self.commits.show(commits, self._wanted_commit or at_top)
        self._wanted_commit = None
        if not commits:
            self.diff.show(_EMPTY)

    def on_moved(self, message: Moved) -> None:
        if message.panel is not self.commits:
            return
        self.redraw_bars()
        if commit := self.commits.current:
            self.load("diff", lambda: self._described(commit), self.diff.show)
        else:
            self.drop_load("diff")
            self.diff.show([])

    def _described(self, commit: Commit) -> list[Block]:
        mask = self.shell.mask
        facts = joined([(commit.id[:8], "info"), wording.author(commit.by), (clock.local(commit.time), "muted")])
        found = [say((without_id(mask(commit.subject)), "bold")), say(facts)]
        if commit.emptied:
            found += [gap(), say(("Another program emptied the folder. z brings everything back.", "warning"))]
        memory = self.shell.memory(self.workspace)
        repo, at = memory.repo, memory.snapshots.at
        if changes := changes_between(at(commit.parent).entries, at(commit.id).entries, commit.by):
            found += [gap(), *listed([change.masked(mask) for change in changes[:_LISTED]], 200)]
        if len(changes) > _LISTED:
            found.append(say(("…", "muted")))
        return [*found, gap(), *blocks.diff(mask(history.diff(repo, commit)))]

    def _draw(self, commit: Commit, width: int) -> Text:
        author = (f" {wording.author(commit.by):<13}", _AUTHOR_STYLES.get(commit.by, "muted"))
        left = line((commit.id[:8], "muted"), author, without_id(self.shell.mask(commit.subject)))
        return spread(left, line((clock.ago(commit.time), "muted")), width)

    def _words(self, commit: Commit) -> str:
        return f"{commit.id} {wording.author(commit.by)} {self.shell.mask(commit.subject)}"

    def action_open(self) -> None:
        self.minimize()
        self.set_focus(self.diff)

    def action_copy(self) -> None:
        if commit := self.commits.current:
            self.app.copy_to_clipboard(commit.id)
            self.shell.tell(f"Sent {commit.id} to your terminal's clipboard.")

    async def action_filter(self) -> None:
        await self.filter_rows(self.commits)

    @changing
    async def action_revert(self) -> None:
        if commit := self.commits.current:
            await ask_and_revert(self.shell, self.workspace, [commit.id])

    @changing
    async def action_revert_entry(self) -> None:
        if (commit := self.commits.current) and (entry := await self._pick_entry(commit, "Revert which entry?")):
            await ask_and_revert(self.shell, self.workspace, [commit.id], entry.id)

    @changing
    async def action_purge_entry(self) -> None:
        from dream_tui.ui.dialogs.purge import ask_and_purge

        if (commit := self.commits.current) and (entry := await self._pick_entry(commit, "Purge which entry?")):
            await ask_and_purge(self.shell, self.workspace, entry)

    @changing
    async def action_purge_secrets(self) -> None:
        from dream_tui.ui.dialogs.purge import ask_and_purge

        await ask_and_purge(self.shell, self.workspace, None)

    async def _pick_entry(self, commit: Commit, question: str) -> Entry | None:
        def changed() -> list[Option[Entry]]:
            snapshots = self.shell.memory(self.workspace).snapshots
            before, after = snapshots.at(commit.parent).entries, snapshots.at(commit.id).entries
            entries = before | after
            named = (
                (entries[each.entry], wording.verb(each.action)) for each in changes_between(before, after, commit.by)
            )
            return [Option(entry, headline(self.shell.mask(entry.text), 200), word) for entry, word in named]

        if not (options := await asyncio.to_thread(changed)):
            raise DreamError("This commit changed no entry.")
        return await self.shell.ask(Picker(question, options))
