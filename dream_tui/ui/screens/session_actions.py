"""Resume the selected session, list its work, and narrow the list of sessions."""

import asyncio
from typing import TYPE_CHECKING

from dream_tui import clock
from dream_tui.actions.sessions import Session, SessionBrowser, SessionFilter
from dream_tui.errors import DreamError
from dream_tui.paths import with_tilde
from dream_tui.text import headline
from dream_tui.ui.flows import changing, flow
from dream_tui.ui.screens.workspace_actions import WorkspaceActions

if TYPE_CHECKING:
    from dream_tui.actions.sessions import Work


class SessionActions(WorkspaceActions):
    only = SessionFilter()

    def listed_sessions(self) -> list[Session]:
        """The workspace's, whatever the filter."""
        raise NotImplementedError

    def show_only(self, only: SessionFilter) -> None:
        raise NotImplementedError

    def applies(self, action: str) -> bool:
        if action in ("resume", "copy_resume", "work"):
            return self.session is not None
        return bool(self.listed_sessions()) if action == "narrow" else super().applies(action)

    def narrowed(self) -> bool:
        return any(self.only) or super().narrowed()

    async def action_back(self) -> None:
        if any(self.only) and not (super().narrowed() or self.maximized or self._in_preview):
            self.show_only(SessionFilter())
        else:
            await super().action_back()

    def conditions(self) -> list[str]:
        """The filter in words."""
        agent, branch, file, since, until = self.only
        days = f"from {clock.day(since)}" if since else "", f"to {clock.day(until - 1)}" if until else ""
        return list(filter(None, [agent, branch and f"on {branch}", file and f"changed {file}", *days]))

    @changing
    async def action_resume(self) -> None:
        from dream_tui.ui.dialogs.resume import resume_session

        assert self.session
        await resume_session(self.shell, self.session)

    @flow
    async def action_copy_resume(self) -> None:
        from dream_tui.ui.dialogs.resume import copy_command

        assert self.session
        copy_command(self.shell, self.session)

    @flow
    async def action_narrow(self) -> None:
        from dream_tui.ui.dialogs.session_filters import pick_filter

        if (only := await pick_filter(self.shell, self.listed_sessions(), self.only)) is not None:
            self.show_only(only)

    @flow
    async def action_work(self) -> None:
        from dream_tui.ui.dialogs.picker import Option, Picker
        from dream_tui.ui.screens.transcript import open_quote

        session = self.session
        assert session
        work = await asyncio.to_thread(_work_of, session)
        options = [Option(("commit", each.turn), f"{each.id[:7]} {each.subject}", "go to it") for each in work.commits]
        options += [Option(("file", file), with_tilde(file), "its sessions") for file in work.files]
        if not options:
            raise DreamError("This session's transcript shows no edit and no commit.")
        match await self.shell.ask(Picker(f"Commits and files: {headline(session.title, 50)}", options)):
            case ("commit", turn):
                await open_quote(self.shell, session.id, turn, "")
            case ("file", file):
                self.show_only(SessionFilter(file=file))


def _work_of(session: Session) -> "Work":
    with SessionBrowser() as browser:
        return browser.work(session)
