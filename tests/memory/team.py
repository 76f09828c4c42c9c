"""People with machines, who share one remote."""

import os
from pathlib import Path

from dream_tui import settings
from dream_tui.actions import entries, review
from dream_tui.actions.sync import sync
from tests.memory.helpers import Desk, access_to


class Machine(Desk):
    """All machines have one HOME, so each puts its owner's address there before it acts."""

    def __init__(self, folder, remote, email=""):
        folder.mkdir()
        super().__init__(folder)
        self.email = email
        settings.change(self.workspace, "remote", str(remote))

    @property
    def memory(self):
        self.sit_down()
        return super().memory

    def sit_down(self):
        Path(os.environ["HOME"], ".gitconfig").write_text(f"[user]\nemail = {self.email}\n" if self.email else "")

    def sync(self, force=False, purges=None):
        return sync(access_to(self), lambda: force, purges=purges)

    def waiting(self):
        return [each for each in self.entries("pending") if each.author]

    def accept_all(self):
        access = access_to(self)
        return review.accept(access, entries.read(access).pending()).commit

    def delivered(self):
        return b"".join(self.published().values()).decode()
