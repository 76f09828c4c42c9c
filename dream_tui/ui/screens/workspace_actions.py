"""What can be done with the selected workspace and session."""

from dream_tui import paths
from dream_tui.actions import switches
from dream_tui.actions.sessions import Session
from dream_tui.ui.flows import changing
from dream_tui.ui.keys import key
from dream_tui.ui.screens.page import PageScreen
from dream_tui.workspace import Workspace


class WorkspaceActions(PageScreen):
    BINDINGS = [
        key("H", "toggle_setting('hidden')", "", "Hide the workspace, or show it again"),
        key("X", "toggle_setting('excluded')", "", "Exclude the workspace from dreams and searches, or include it"),
        key("R", "relink", "", "Relink the workspace's memory to where the project has moved"),
        key("U", "separate", "", "Show the worktrees that dream guessed to be this project's, and undo a guess"),
        key("o", "dream_one", "", "Dream about this one session"),
        key("x", "switch('contribute')", "", "Keep dreams from learning from this session, or allow it"),
        key("u", "switch('use')", "", "Stop giving memory to this session, or start again"),
    ]

    @property
    def session(self) -> Session | None:
        raise NotImplementedError

    def applies(self, action: str) -> bool:
        return action not in ("dream_one", "switch") or self.session is not None

    @changing
    async def action_toggle_setting(self, name: str) -> None:
        workspace, wanted = self.shell.workspace, not getattr(self.shell.settings, name)
        await self.shell.configure(workspace, **{name: wanted})
        self.shell.tell(f"{workspace.name} is {'now' if wanted else 'no longer'} {name}.")

    @changing
    async def action_switch(self, switch: switches.Switch) -> None:
        assert self.session
        session = self.session.id
        is_on = await self.shell.write(lambda: switches.flip(switch, session))
        self.shell.tell(f"{switches.TITLES[switch]} is {'on' if is_on else 'off'} for this session.")

    @changing
    async def action_dream_one(self) -> None:
        from dream_tui.ui.dialogs.dream_start import start_dream

        assert self.session
        await start_dream(self.shell, (self.session.id,))

    @changing
    async def action_separate(self) -> None:
        from dream_tui.actions.worktrees import separate
        from dream_tui.ui.dialogs.workspaces import pick_guess

        if folder := await pick_guess(self.shell):
            undone = await self.shell.write(lambda: separate([folder], self.shell.tell_once))
            self.reload()
            what = undone[0].folder.name if len(undone) == 1 else f"Each of {len(undone)} folders"
            self.shell.tell(f"{what} is now a workspace of its own. There, R joins it to a project.")

    @changing
    async def action_relink(self) -> None:
        from dream_tui.actions.relink import relink
        from dream_tui.ui.dialogs.form import Field, Form

        old = self.shell.workspace

        async def save(folder: str) -> None:
            new = Workspace.containing(folder.strip())
            await self.shell.write(lambda: relink(old, new, self.shell.tell_once))
            if self.shell.started_in == old:
                self.shell.started_in = new
            self.shell.select(new)
            self.reload()
            self.shell.tell(f"The memory now belongs to {paths.with_tilde(new.path)}.")

        remark = f"The memory, sessions and dreams of {paths.with_tilde(old.path)} go with it."
        await self.shell.ask(
            Form([Field("Where is the project now?", paths.with_tilde(old.path))], save, remark, "relink")
        )
