"""The memory's commits, who made them, and their diffs."""

import asyncio

from rich.cells import cell_len
from rich.text import Text
from textual.app import ComposeResult
from textual.containers import Container

from dream_tui import clock
from dream_tui.actions import history
from dream_tui.actions.history import Commit
from dream_tui.actions.views import EntryView
from dream_tui.errors import DreamError
from dream_tui.memory import wording
from dream_tui.text import headline
from dream_tui.ui.dialogs.picker import Option, Picker
from dream_tui.ui.dialogs.revert import ask_and_revert
from dream_tui.ui.flows import changing
from dream_tui.ui.keys import key
from dream_tui.ui.render import blocks, changes
from dream_tui.ui.render.blocks import TextBlock, advice, gap, say
from dream_tui.ui.render.lines import fitted, line, spread
from dream_tui.ui.screens.page import PageScreen
from dream_tui.ui.shell import Shell
from dream_tui.ui.widgets.pager import Pager
from dream_tui.ui.widgets.panel import Moved
from dream_tui.ui.widgets.rows import Rows
from dream_tui.workspace import Workspace

_AUTHOR_STYLES = {"dream": "primary", "you": "accent", "outside": "info"}
_EMPTY = advice("Each change to memory is a commit, and there is none yet.", ("d", "Dream now"), ("2", "Add an entry"))


async def show_origin(shell: Shell, workspace: Workspace, entry: EntryView) -> None:
    commits = await asyncio.to_thread(lambda: history.of_entry(shell.access(workspace), entry))
    if not commits:
        raise DreamError("This entry is in no commit yet. The first change to this memory makes one.")
    await shell.push(HistoryPage(workspace, commits[-1].id))


def _author(commit: Commit) -> str:
    return headline(commit.teammate, 12) or wording.author(commit.by)


class HistoryPage(PageScreen):
    TAB = "history"
    AUTO_FOCUS = "#commits"
    PREVIEW = "#diff"
    BINDINGS = [
        key("z", "revert", "revert", "Revert the commit"),
        key("e", "revert_entry", "revert one entry", "Revert one entry of the commit"),
        key("i", "raw", "ids and TOML", "Show the ids and the whole diff with its TOML records, or the text again"),
        key("enter", "open", "read", "Go into the commit"),
        key("slash", "filter", "filter", "Filter the commits"),
        key("X", "purge_entry", "", "Purge one entry of the commit from all history, also a forgotten one"),
        key("S", "purge_secrets", "", "Purge everything that looks like a secret from all history"),
        key("P", "switch", "personal", "Show the history of personal memory, or the project's again"),
        key("y", "copy", "", "Copy the commit's id"),
    ]

    def __init__(self, workspace: Workspace | None = None, commit: str | None = None) -> None:
        super().__init__()
        self.workspace, self._wanted_commit = workspace or self.shell.workspace, commit
        self.commits: Rows[Commit] = Rows("History", self._draw, lambda each: each.id, self._words, id="commits")
        self.commits.empty = "No commit yet."
        self.diff = Pager("What changed", id="diff")
        self._is_raw, self._author_width = False, 0

    def body(self) -> ComposeResult:
        yield Container(self.commits.add_class("lesser"), self.diff.add_class("greater"), classes="main")

    def applies(self, action: str) -> bool:
        if action == "switch":
            return Workspace.personal().has_memory
        needs_a_commit = action in ("revert", "revert_entry", "purge_entry", "purge_secrets", "open", "copy", "raw")
        return not needs_a_commit or self.commits.current is not None

    def labels(self) -> dict[str, str]:
        labels = {"switch": "project"} if self.workspace.is_personal else {}
        return labels | {"raw": "as text"} if self._is_raw else labels

    def reload(self) -> None:
        self.load("commits", lambda: history.log(self.shell.access(self.workspace)), self._show)

    def failed(self, problem: str) -> None:
        self.diff.show([say((problem, "bad"))])

    def _show(self, commits: list[Commit]) -> None:
        at_top = commits[0].id if commits and self.commits.cursor == 0 else None
        self.commits.title = f"History of {self.workspace.name}"
        self._author_width = max((cell_len(_author(each)) for each in commits), default=0)
        self.commits.show(commits, self._wanted_commit or at_top)
        self._wanted_commit = None
        if not commits:
            self.diff.show(_EMPTY)

    def on_moved(self, message: Moved) -> None:
        if message.panel is self.commits:
            self._show_commit()

    def _show_commit(self) -> None:
        self.redraw_bars()
        if commit := self.commits.current:
            self.load("diff", lambda: self._described(commit), self.diff.show)
        else:
            self.drop_load("diff")
            self.diff.show([])

    def _described(self, commit: Commit) -> list[TextBlock]:
        access = self.shell.access(self.workspace)
        diff = history.diff(access, commit)
        if self._is_raw:
            return [say((commit.id, "info")), *blocks.plain(commit.message.strip()), gap(), *blocks.diff(diff)]
        changed = history.changed_entries(access, commit, changes.MOST_DESCRIBED + 1)
        return [*changes.heading(commit), *changes.as_text(commit, changed, diff)]

    def _draw(self, commit: Commit, width: int) -> Text:
        author = fitted(line((_author(commit), _AUTHOR_STYLES.get(commit.by, "muted"))), self._author_width)
        summary, others = changes.summary(commit)
        left = line((f"{commit.id[:8]} " if self._is_raw else "", "muted"), author, "  ", summary)
        more = f"+{others} more  " if others else ""
        return spread(left, line((f"{more}{clock.ago(commit.time):>8}", "muted")), width)

    def _words(self, commit: Commit) -> str:
        return f"{commit.id} {wording.author(commit.by, commit.teammate)} {commit.subject} {commit.body}"

    def action_raw(self) -> None:
        self._is_raw = not self._is_raw
        self.diff.title = "Diff" if self._is_raw else "What changed"
        self.commits.filter(self.commits.filter_text)  # Draws the rows anew.
        self._show_commit()

    def action_open(self) -> None:
        self.minimize()
        self.set_focus(self.diff)

    def action_switch(self) -> None:
        self.workspace = self.shell.workspace if self.workspace.is_personal else Workspace.personal()
        self.commits.show([])
        self.reload()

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

    async def _pick_entry(self, commit: Commit, question: str) -> EntryView | None:
        changed = await asyncio.to_thread(history.changed_entries, self.shell.access(self.workspace), commit)
        if not changed:
            raise DreamError("This commit changed no entry.")
        options = [Option(each.entry, headline(each.entry.text, 200), wording.verb(each.action)) for each in changed]
        return await self.shell.ask(Picker(question, options))
