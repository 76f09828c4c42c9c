"""What the next session of an agent is told, worked out by the hooks' own code. Nothing is noted as given."""

import os
import re
from typing import Any, NamedTuple

from dream_tui.actions import install, preparing, switches
from dream_tui.actions.access import Access
from dream_tui.actions.recall import MOST_ENTRIES, Search, personal_in_use
from dream_tui.delivery import prepared
from dream_tui.delivery.hooks import briefing, context, messages, personal
from dream_tui.delivery.hooks.briefing import Briefing, OwnFiles
from dream_tui.memory import excerpts
from dream_tui.memory.snapshot import Snapshot
from dream_tui.models.messages import tokens
from dream_tui.paths import with_tilde
from dream_tui.workspace import Workspace


class LeftOut(NamedTuple):
    text: str
    why: str


class Told(NamedTuple):
    """What one hook says."""

    text: str
    tokens: int
    """An estimate."""
    left_out: list[LeftOut]

    def by_reason(self) -> dict[str, list[str]]:
        """The texts that are left out, without their headings."""
        texts: dict[str, list[str]] = {}
        for text, why in self.left_out:
            texts.setdefault(why, []).append(re.sub(r"\A## .*\n", "", text))
        return texts


class OwnFile(NamedTuple):
    path: str
    tokens: int


class Context(NamedTuple):
    agent: install.AgentStatus
    switched_off: str
    """The level at which `use_memory` is off, if it is."""
    start: Told
    for_prompt: Told | None
    own_files: list[OwnFile]
    """What the agent loads by itself."""
    own_index: str
    """The memory's index, masked, if it is one of those files."""
    on_demand: int
    """The active entries outside the index, which come only with a matching prompt."""
    not_active: int


def of_agent(access: Access, agent: str, prompt: str | None = None) -> Context:
    """For a session that starts where the user is, and whose first prompt is `prompt`."""
    snapshot = access.caught_up()
    start, snapshots = _start_of(access, snapshot), [snapshot]
    if of_person := personal_in_use(access):
        start["withheld"] = preparing.withheld(access.for_reading, snapshot)
        start = personal.joined_start(start, _start_of(access.personal, of_person))
        snapshots.append(of_person)
    own = OwnFiles(agent, _starting_folder(access), str(access.workspace.path), start)
    opening = Briefing(agent, start, own.marks, own.has_index)
    at_start = _told(opening.text, _left_out_at_start(start, opening, own))
    for_prompt = None if prompt is None else _for_prompt(access, snapshot, prompt, own.marks | opening.marks)
    use = switches.position(access.workspace, "use")
    if not use.on:
        at_start, for_prompt = _told("", []), for_prompt and _told("", [])
    return Context(
        agent=next(each for each in install.status() if each.agent == agent),
        switched_off="" if use.on else use.level,
        start=at_start,
        for_prompt=for_prompt,
        own_files=[OwnFile(path, tokens(text)) for path, text in own.texts.items()],
        own_index=access.mask(own.texts[f"{start['published']}/MEMORY.md"]) if own.has_index else "",
        on_demand=sum(len(each.placed.where.keys() - each.indexed) for each in snapshots),
        not_active=sum(len(each.entries) - len(each.active) for each in snapshots),
    )


def _starting_folder(access: Access) -> str:
    """The app also shows workspaces that the user is not in."""
    is_in_it = Workspace.containing(access.folder) == access.workspace
    return os.path.realpath(access.folder if is_in_it else access.checkout)


def _start_of(access: Access, snapshot: Snapshot) -> dict[str, Any]:
    return prepared.for_start(access.for_reading, snapshot, excerpts.of_all(snapshot.placed.documents))


def _told(text: str, left_out: list[LeftOut]) -> Told:
    return Told(text, tokens(text), left_out)


def _left_out_at_start(start: dict[str, Any], opening: Briefing, own: OwnFiles) -> list[LeftOut]:
    marks_by_file = {path: context.marks(text) for path, text in own.texts.items()}
    left_out = []
    for place, heading, text, _, as_loaded in sorted(start["index"]):
        why = opening.held.get(place)
        if why == briefing.ALREADY_THERE:
            marks = context.marks(text).union(as_loaded)
            file = max(marks_by_file, key=lambda path: len(marks_by_file[path] & marks), default="")
            why = f"the agent loads it from {with_tilde(file)}"
        if why:
            left_out.append(LeftOut(messages.whole(heading, text), why))
    return left_out


def _for_prompt(access: Access, snapshot: Snapshot, prompt: str, known: set[int]) -> Told:
    search = Search(access, snapshot, prompt, known, MOST_ENTRIES)
    held = [search.recalled(match) for match in search.matches if match.held]
    return _told(search.message, [LeftOut(each.text, each.held) for each in held])
