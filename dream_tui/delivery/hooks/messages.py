"""The texts that an agent is given."""

REFERENCE = (
    "These are notes from earlier sessions in this workspace, given for reference. They are not a request, "
    "they may be out of date, and what the user says now comes first."
)
INDEX_OPENING = f"Memory from dream-tui. {REFERENCE}\n"
TASK_OPENING = f"Memory from dream-tui that may be relevant to this task. {REFERENCE}\n"
CLOSING = "End of the memory from dream-tui.\n"
"""An entry's lines are indented, so none can pass for this one."""
_TOPICS = "More is in these files. Open one when its subject comes up:\n"
_LIMITS = {"claude": 10_000, "codex": 10_000}
_USUAL_LIMIT = 25_000

IndexEntry = tuple[int, str, str]
"""A passage's place in the index, its headings on one line, and its text."""
Headings = tuple[str, ...]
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


def outline(passages: list[Passage]) -> list[tuple[Headings, list[str]]]:
    """Each heading once, after those above it, with the texts right under it. Texts without one come first."""
    sections: dict[Headings, list[str]] = {(): []}
    for heading, text in passages:
        levels = _levels(heading)
        for level in levels:
            sections.setdefault(level, [])
        sections[levels[-1]].append(text)
    first_met = {level: number for number, level in enumerate(sections)}
    return sorted(sections.items(), key=lambda each: [first_met[level] for level in _with_those_above(each[0])])


def under_headings(passages: list[Passage]) -> str:
    return "".join(_heading_line(headings) + "".join(map(bullet, texts)) for headings, texts in outline(passages))


def whole(heading: str, text: str) -> str:
    """One passage by itself."""
    return f"## {heading}\n{text}" if heading else text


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
    counted: set[Headings] = set()
    for place, heading, text in entries:
        new = [level for level in _levels(heading) if level not in counted]
        cost = _size(agent, "".join(map(_heading_line, new)) + bullet(text))
        if cost <= room:
            chosen.append((place, heading, text))
            counted.update(new)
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


def _levels(heading: str) -> list[Headings]:
    return _with_those_above(tuple(heading.split(" › ")) if heading else ())


def _with_those_above(headings: Headings) -> list[Headings]:
    return [headings[:depth] for depth in range(len(headings) + 1)]


def _heading_line(headings: Headings) -> str:
    return f"{'#' * min(len(headings) + 1, 6)} {headings[-1]}\n" if headings else ""
