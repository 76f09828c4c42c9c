"""One finding of the doctor."""

from typing import Literal, NamedTuple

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
    return Check(name, "warning", *_parted(detail, mend))


def error(name: str, detail: str, mend: str = "") -> Check:
    return Check(name, "error", *_parted(detail, mend))


def _parted(detail: str, mend: str) -> tuple[str, str]:
    """Dream's own errors are a sentence on the cause, and then the mend."""
    cause, stop, rest = detail.partition(". ")
    return (detail, mend) if mend or not stop else (f"{cause}.", rest)
