"""Join what was prepared of the personal memory to the project's, so that both share one limit."""

from dream_tui.delivery.hooks import messages

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HEADING = "The user's personal notes, for every project. Where this project's notes or instructions differ, they win"
"""It stands above every personal passage."""
_AHEAD = 2500
"""A quarter of the smallest limit, in bytes. So much goes first, and the rest gets what the project leaves."""


def joined_start(project: "dict[str, Any]", personal: "dict[str, Any]") -> "dict[str, Any]":
    """Either may be empty."""
    if not personal:
        return project
    if not project:
        return personal | {"topics": []}
    ahead, behind, room = [], [], _AHEAD
    for place, heading, text, *rest in personal["index"]:
        row = (len(project["index"]) + place, heading, text, *rest)
        size = len(messages.bullet(text).encode(errors="replace"))
        if size <= room:
            ahead.append(row)
            room -= size
        else:
            behind.append(row)
    return project | {
        "index": [*ahead, *project["index"], *behind],
        "folder": f"{project['folder']} and {personal['folder']}" if behind else project["folder"],
        "notice": project["notice"] or personal["notice"],
    }


def joined_passages(project: "dict[str, Any]", personal: "dict[str, Any]") -> "dict[str, Any]":
    """The personal passages follow the project's, and keep their own table of terms."""
    if not (project and personal):
        return project or personal
    columns = {name: project[name] + personal[name] for name in ("headings", "texts", "expiries")}
    return project | columns | {"personal": (len(project["texts"]), personal["index"])}
