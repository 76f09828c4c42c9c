"""Purge from everything that dream keeps of a workspace: its history, its runs and its journal."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from dream_tui import checkouts, instructions, paths, storage
from dream_tui.actions import instruction_files, move_commits, personal
from dream_tui.actions.access import Access
from dream_tui.actions.preparing import prepare
from dream_tui.actions.views import EntryView, view_of
from dream_tui.delivery.bridge import records
from dream_tui.delivery.skills.folders import SkillFolders, drop_earlier_versions
from dream_tui.dreaming.run import runs
from dream_tui.errors import DreamError
from dream_tui.masking import MASK
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import history
from dream_tui.memory.purge import purges as history_purge
from dream_tui.memory.purge import secrets
from dream_tui.memory.purge.redaction import PURGED, Redaction
from dream_tui.memory.purge.secrets import Match
from dream_tui.memory.store import Memory
from dream_tui.patterns import store
from dream_tui.text import count, headline, one_line
from dream_tui.workspace import Workspace

_COMMIT = re.compile(r"\b[0-9a-f]{40}\b")
_NO_FREE_TEXT = ("event", "outcome", "status", "name", "run", "id", "by", "time", "review", "workspace", "model")
_ABOUT_THE_ENTRY = ("text", "why", "quote")
_BESIDE_TYPED = ("text", "why", "changes", "refused")
_MARK = re.compile(r" ?<!-- dream:\w+ -->")
_CONTEXT, _MOST_PLACES, _MOST_SHOWN = 60, 3, 4


class Purged(NamedTuple):
    rewritten: int
    """The number of commits."""
    head: str | None
    still_in_remote: bool


class Place(NamedTuple):
    name: str
    before: str
    after: str


@dataclass(frozen=True)
class MatchView:
    """Something that looks like a secret, with the words around it."""

    id: str
    hint: str
    """Stands for the value: its length, and at most its first fifth."""
    places: list[Place]
    _match: Match = field(repr=False)

    def revealed(self) -> str:
        """The value itself, for a user who asks to see it."""
        return headline(self._match.value, 200)

    def as_json(self) -> dict[str, Any]:
        places = [{"place": name, "line": before + MASK + after} for name, before, after in self.places]
        return {"id": self.id, "places": places}


def find(access: Access, name: str) -> EntryView:
    """Also one that only the history has. Its secrets are masked even where masking is switched off."""
    memory = access.for_writing
    return view_of(history_purge.find(memory, name), history_purge.secret_mask(memory.settings))


def holder(access: Access, name: str) -> Access:
    """The memory that has the entry, or else the one whose history has it."""
    access = personal.holder(access, [name])
    start, own = name.strip().lower(), access.personal
    is_personal = start.isalnum() and own.workspace.has_memory and history.naming(own.for_reading.repo, start)
    is_known_here = access.for_reading.snapshot().matching(start) or not is_personal
    return access if is_known_here or history.naming(access.for_reading.repo, start) else own


def also_from(access: Access, entry: EntryView) -> list[str]:
    """The names of the other memories that the entry is purged from, since it has been in them."""
    return [other.workspace.name for other in move_commits.passed_through(access, entry.id)]


def purge_entry(access: Access, entry: EntryView) -> Purged:
    # Personal memory goes last, since its history says where else the entry has been.
    holders = [*move_commits.passed_through(access, entry.id), access]
    rewritten = 0
    for each in sorted(holders, key=lambda each: each.workspace.is_personal):
        rewritten += purge(each.for_writing, entry)
        if each is not access and each.for_writing.settings.remote:
            where = "--personal" if each.workspace.is_personal else f"-w {each.workspace.shown}"
            access.notify(f"Run `dream sync {where}` to remove it from the remote of {each.workspace.name}.")
    return _told(access.for_writing, rewritten)


def matches(access: Access) -> list[MatchView]:
    """All that looks like a secret in the memory and its history, but for what was spared."""
    access.for_writing.refreshed()
    return [_view_of_match(match) for match in history_purge.matches(access.for_writing)]


def _view_of_match(match: Match) -> MatchView:
    value = one_line(match.value)
    hint = f"[{value[: min(_MOST_SHOWN, len(value) // 5)]}… {count(len(value), 'character')}]"
    places: dict[str, Place] = {}
    # Records and the index repeat what the topic files say.
    for name, before, after in sorted(match.sightings, key=lambda each: not each.place.endswith(".md")):
        place = Place(name, _MARK.sub("", before)[-_CONTEXT:].lstrip(), _MARK.sub("", after)[:_CONTEXT].rstrip())
        places.setdefault(one_line(place.before + place.after).lstrip("-* "), place)
    return MatchView(match.id, hint, list(places.values())[:_MOST_PLACES], match)


def spare(access: Access, names: Collection[str]) -> list[str]:
    """Remember matches as harmless, by their ids. Gives those that were not spared before."""
    wanted = {name.strip().lower() for name in names}
    found = {match.id for match in matches(access)}
    spared_before = secrets.spared(access.for_writing.snapshot().tombstones.values())
    if unknown := wanted - found - spared_before:
        raise DreamError(f"There is no match {min(unknown)!r}.", "`dream memory purge --secrets --list` shows them.")
    if wanted & found:
        history_purge.spare(access.for_writing, wanted & found)
    return sorted(wanted & found)


def purge_secrets(access: Access, chosen: Sequence[MatchView]) -> Purged:
    """Only the matches that the user saw are masked, and none that has come since."""
    memory = access.for_writing
    with runs.exclusively(memory.workspace):
        rewritten = history_purge.purge_secrets(memory, [each._match for each in chosen], partial(scrub, memory))
    return _told(memory, rewritten)


def _told(memory: Memory, rewritten: int) -> Purged:
    return Purged(rewritten, memory.repo.head(), bool(memory.settings.remote))


def purge(memory: Memory, entry: Entry) -> int:
    """Gives the number of commits that were rewritten."""
    with runs.exclusively(memory.workspace):
        return history_purge.purge_entry(memory, entry.id, partial(scrub, memory))


def scrub(memory: Memory, redaction: Redaction, renamed: dict[str, str]) -> None:
    workspace = memory.workspace
    for file in workspace.data.glob("runs/*.jsonl"):
        _scrub_run(file, redaction, renamed)
    for file in workspace.data.glob("journal/*.toml"):
        page = storage.parse_toml(file, file.read_bytes())
        cleaned = _cleaned(redaction, renamed, page)
        if cleaned != page:
            storage.save_toml(file, cleaned)
    with store.opened(workspace, memory.notify) as patterns:
        patterns.purge(redaction.log, memory.graveyard().purged_spans())
    records.drop_earlier_blocks(workspace)
    instruction_files.drop_copies(workspace)
    drop_earlier_versions(workspace.data)
    prepare(memory)
    _name_instruction_files(memory, redaction)
    _name_skills(memory)


def _name_instruction_files(memory: Memory, redaction: Redaction) -> None:
    names = [name for top in _checkouts(memory.workspace) for name in instructions.of_project(str(top))]
    for name in dict.fromkeys([*names, records.LocalState.load(memory.workspace).path]):
        text = instructions.read(name)
        if redaction.text(text) != text:
            memory.notify(f"{name} still contains it. Edit that file, or run `dream bridge --apply`.")


def _name_skills(memory: Memory) -> None:
    entries = memory.snapshot().entries
    for top in _checkouts(memory.workspace):
        for skill in SkillFolders.of(memory.workspace, top).skills(entries):
            if skill.state in ("entry_changed", "entry_gone"):
                where = "" if memory.workspace.is_personal else f" in {paths.with_tilde(top)}"
                rollback = f"`dream skill --name {skill.name} --rollback`"
                memory.notify(f"The skill {skill.name} may still contain it. Run {rollback}{where}.")


def _checkouts(workspace: Workspace) -> list[Path]:
    """Skills and bridge blocks are written in whichever worktree the user was in."""
    shared = "" if workspace.is_personal else checkouts.git_folder(str(workspace.checkout))
    linked = map(Path, checkouts.worktrees(shared)) if shared else ()
    return list(dict.fromkeys([workspace.checkout, *linked]))


def _scrub_run(file: Path, redaction: Redaction, renamed: dict[str, str]) -> None:
    events = _events(file.read_bytes())
    redacted = [_cleaned(redaction, {}, _without_entry(event, redaction)) for event in events]
    if redacted != events:
        # A model's stream words the entry in its own ways, and a title may be a part of its quote. None can stay.
        redacted = [event for event in redacted if event.get("event") not in ("thought", "dive", "reading")]
    with_new_commits = _cleaned(redaction, renamed, redacted)
    if with_new_commits != events:
        storage.write_atomically(file, msgspec.json.Encoder().encode_lines(with_new_commits))


def _events(content: bytes) -> list[dict[str, Any]]:
    events = []
    for line in content.splitlines():
        try:
            events.append(msgspec.json.decode(line, type=dict[str, Any]))
        except ValueError:
            events.append({"event": "note", "text": "An incomplete line was left out."})
    return events


def _without_entry(event: dict[str, Any], redaction: Redaction) -> dict[str, Any]:
    quote = event.get("quote", "")
    if event.get("entry") in redaction.ids or (quote and redaction.texts and PURGED in redaction.text(quote)):
        return _without_typed(event) | {key: PURGED for key in _ABOUT_THE_ENTRY if event.get(key)}
    return event


def _without_typed(table: dict[str, Any]) -> dict[str, Any]:
    """The typed changes repeat the words beside them. Without them, the cleaned words are read in their place."""
    return {key: value for key, value in table.items() if key not in ("change", "decisions")}


def _cleaned(redaction: Redaction, renamed: dict[str, str], value: Any) -> Any:
    clean = partial(_cleaned, redaction, renamed)
    if isinstance(value, dict):
        worded = _without_typed(value)
        cleaned = {key: each if key in _NO_FREE_TEXT else clean(each) for key, each in worded.items()}
        same_words = all(cleaned.get(key) == value.get(key) for key in _BESIDE_TYPED)
        return value | cleaned if same_words else cleaned
    if isinstance(value, list):
        return list(map(clean, value))
    if isinstance(value, str):
        return _COMMIT.sub(lambda found: renamed.get(found[0], found[0]), redaction.log(value))
    return value
