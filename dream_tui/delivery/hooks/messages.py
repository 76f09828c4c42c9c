"""The texts that an agent is given."""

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

IndexEntry = tuple[int, str, str]
"""A passage's place in the index, its headings on one line, and its text."""
Passage = tuple[str, str]
"""Its headings on one line, and its text."""


def bullet(text: str) -> str:
    return "- " + text.strip().replace("\n", "\n  ") + "\n"


def index(
    agent: str, entries: list[IndexEntry], topics: list[str], folder: str
) -> tuple[str, list[IndexEntry], list[str]]:
    """The index within the agent's limit, and the entries and topics that it holds. Both come best first."""
    overflow = f"Not everything fits here. The whole memory is in {folder}.\n"
    room = _LIMITS.get(agent, _USUAL_LIMIT) - _size(agent, INDEX_OPENING + _TOPICS + overflow + CLOSING)
    # A link stands for many entries, so links keep up to a third of the room.
    reserved = min(room // 3, _size(agent, "".join(map(bullet, topics))))
    chosen = _entries_that_fit(agent, entries, room - reserved)
    body = under_headings([(heading, text) for _, heading, text in sorted(chosen)])
    listed = _topics_that_fit(agent, topics, room - _size(agent, body))
    if listed:
        body += _TOPICS + "".join(map(bullet, listed))
    if len(chosen) < len(entries) or len(listed) < len(topics):
        body += overflow
    return INDEX_OPENING + body + CLOSING if body else "", chosen, listed


def for_task(passages: list[Passage]) -> str:
    if not passages:
        return ""
    return TASK_OPENING + under_headings(passages) + CLOSING


def under_headings(passages: list[Passage]) -> str:
    """Each heading once. Passages without one come first."""
    sections = {"": ""}
    for heading, text in passages:
        if heading not in sections:
            sections[heading] = _heading_line(heading)
        sections[heading] += bullet(text)
    return "".join(sections.values())


def whole(heading: str, text: str) -> str:
    """One passage by itself."""
    return _heading_line(heading) + text if heading else text


def units(text: str) -> int:
    """Characters as JavaScript counts them."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def _size(agent: str, text: str) -> int:
    """In the unit of the agent's limit."""
    if agent == "codex":
        return len(text.encode(errors="replace"))
    return units(text)


def _entries_that_fit(agent: str, entries: list[IndexEntry], room: int) -> list[IndexEntry]:
    chosen = []
    headings = {""}
    for place, heading, text in entries:
        cost = _size(agent, bullet(text))
        if heading not in headings:
            cost += _size(agent, _heading_line(heading))
        if cost <= room:
            chosen.append((place, heading, text))
            headings.add(heading)
            room -= cost
    return chosen


def _topics_that_fit(agent: str, topics: list[str], room: int) -> list[str]:
    listed = []
    for topic in topics:
        cost = _size(agent, bullet(topic))
        if cost <= room:
            listed.append(topic)
            room -= cost
    return listed


def _heading_line(heading: str) -> str:
    return f"## {heading}\n"
