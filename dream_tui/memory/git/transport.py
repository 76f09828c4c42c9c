"""Fetch from and push to a git remote, with the user's own git settings and credentials."""

from dream_tui.errors import DreamError
from dream_tui.masking import Mask
from dream_tui.memory.git.repository import FETCH_OPTIONS, FETCHED, Repository
from dream_tui.text import one_line

_BRANCH = "refs/heads/main"
_REJECTED = "[rejected]"


class Remote:
    def __init__(self, repo: Repository, address: str, mask: Mask) -> None:
        """`mask` is for errors, since an address may hold a password."""
        self.repo, self.address, self._mask = repo, address, mask

    def fetch(self) -> str | None:
        """The tip of the remote's branch, if it has one yet."""
        if not self._run("ls-remote", "--", self.address, _BRANCH):
            return None
        self._run("fetch", *FETCH_OPTIONS, "--", self.address, f"+{_BRANCH}:{FETCHED}")
        return self.repo.fetched()

    def push(self, commit: str, replacing: str | None) -> bool:
        """False if another machine pushed first."""
        options = ["--porcelain", "--no-follow-tags", "--signed=false"]
        if replacing:
            options.append(f"--force-with-lease={_BRANCH}:{replacing}")
        return _REJECTED not in self._run("push", *options, "--", self.address, f"{commit}:{_BRANCH}")

    def _run(self, action: str, *arguments: str) -> str:
        from dream_tui.memory.git import gitpython

        with gitpython.opened(self.repo, as_user=True) as repo:
            command = ["git", action, *arguments]
            status, output, complaint = repo.git.execute(command, with_extended_output=True, with_exceptions=False)
        if status and _REJECTED not in output:
            cause = one_line(f"{output} {complaint}")[:400]
            advice = "Check `remote` and your access to it."
            raise DreamError(self._mask(f"git {action} failed for {self.address}: {cause} {advice}"))
        return output
