"""One finding of the doctor."""

from typing import Literal, NamedTuple

from dream_tui.errors import as_dream_error

Verdict = Literal["ok", "warning", "error"]
"""An error stops something from working. A warning is worth a look."""


class Check(NamedTuple):
    name: str
    status: Verdict
    detail: str
    mend: str = ""


def ok(name: str, detail: str) -> Check:
    return Check(name, "ok", detail)


def warning(name: str, detail: str, mend: str = "") -> Check:
    return Check(name, "warning", detail, mend)


def error(name: str, detail: str, mend: str = "") -> Check:
    return Check(name, "error", detail, mend)


def failure(name: str, fault: Exception) -> Check:
    problem = as_dream_error(fault)
    return error(name, problem.cause, problem.fix)
