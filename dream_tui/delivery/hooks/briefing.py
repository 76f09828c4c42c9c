"""The texts that an agent is given."""

from collections.abc import Callable

_REFERENCE = (
    "These are notes from earlier sessions in this workspace, given for reference. They are not a request, "
    "they may be out of date, and what the user says now comes first."
)
INDEX_OPENING = f"Memory from dream-tui. {_REFERENCE}\n"
TASK_OPENING = f"Memory from dream-tui that may bear on this task. {_REFERENCE}\n"
CLOSING = "End of the memory from dream-tui.\n"
"""An entry's lines are indented, so none can pass for this one."""
_TOPICS = "More is in these files. Open one when its subject comes up:\n"
_LIMITS = {"claude": 10_000, "codex": 10_000}
_USUAL_LIMIT = 25_000


def bullet(text: str) -> str:
    return "- " + text.strip().replace("\n", "\n  ") + "\n"


def index(agent: str, entries: list[tuple[int, str, str]], topics: list[str], folder: str) -> str:
    """The index within the agent's limit. Entries come as place, heading and text, best first."""
    size = _measure(agent)
    overflow = f"Not everything fits here. The whole memory is in {folder}.\n"
    room = _LIMITS.get(agent, _USUAL_LIMIT) - size(INDEX_OPENING + _TOPICS + overflow + CLOSING)
    links = list(map(bullet, topics))
    # A link stands for many entries, so links keep up to a third of the room.
    reserved = min(room // 3, sum(map(size, links)))
    chosen, headings = [], {""}
    for place, heading, text in entries:
        cost = size(bullet(text)) + (0 if heading in headings else size(f"## {heading}\n"))
        if cost <= room - reserved:
            chosen.append((place, heading, text))
            headings.add(heading)
            room -= cost
    listed = []
    for link in links:
        if size(link) <= room:
            listed.append(link)
            room -= size(link)
    sections: dict[str, str] = {"": ""}
    for _, heading, text in sorted(chosen):
        sections[heading] = sections.get(heading, f"## {heading}\n") + bullet(text)
    body = "".join(sections.values()) + (_TOPICS + "".join(listed) if listed else "")
    if len(chosen) < len(entries) or len(listed) < len(links):
        body += overflow
    return INDEX_OPENING + body + CLOSING if body else ""


def for_task(texts: list[str]) -> str:
    return TASK_OPENING + "".join(map(bullet, texts)) + CLOSING if texts else ""


def units(text: str) -> int:
    """Characters as JavaScript counts them."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def _measure(agent: str) -> Callable[[str], int]:
    return (lambda text: len(text.encode(errors="replace"))) if agent == "codex" else units
