"""One finding of the doctor."""

from typing import Literal, NamedTuple

from dream_tui.errors import as_dream_error

Verdict = Literal["ok", "warning", "error"]
"""An error stops something from working. A warning is worth a look."""
_TITLES = {"stores": "agents", "publishing": "files"}


class Check(NamedTuple):
    name: str
    status: Verdict
    detail: str
    fix: str = ""

    @property
    def title(self) -> str:
        """The name for people. Scripts know `name`."""
        return _TITLES.get(self.name, self.name)

    def as_json(self) -> dict[str, str]:
        """Scripts know the fix by the key `mend`."""
        return {"name": self.name, "status": self.status, "detail": self.detail, "mend": self.fix}


def ok(name: str, detail: str) -> Check:
    return Check(name, "ok", detail)


def warning(name: str, detail: str, fix: str = "") -> Check:
    return Check(name, "warning", detail, fix)


def error(name: str, detail: str, fix: str = "") -> Check:
    return Check(name, "error", detail, fix)


def failure(name: str, fault: Exception) -> Check:
    problem = as_dream_error(fault)
    return error(name, problem.cause, problem.fix)
