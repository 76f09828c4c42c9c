"""Move entries between a project's memory and the personal one, and decide about what dreams suggest."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from dream_tui import clock
from dream_tui.actions import entries, move_commits
from dream_tui.actions.access import Access
from dream_tui.actions.entries import Saved, saved
from dream_tui.actions.views import EntryView, MemoryView, real_entry
from dream_tui.errors import DreamError, UsageError, explain
from dream_tui.memory import edits
from dream_tui.memory.change import Reason
from dream_tui.memory.draft import Draft, topic_name
from dream_tui.memory.entry import INDEX_TOPIC, Entry, new_id
from dream_tui.memory.terms import plain


def read(access: Access) -> MemoryView | None:
    """The personal memory, if there is one beside this project's. A fault in it does not stop the project's."""
    own = access.personal
    if own is access or not own.workspace.has_memory:
        return None
    try:
        return entries.read(own)
    except (DreamError, OSError) as error:
        access.notify(f"Personal memory is left out. {explain(error)}")
        return None


def holder(access: Access, names: Sequence[str]) -> Access:
    """The memory with these entries. An id that the project lacks is looked for in personal memory."""
    personal = _named_in(read(access) if names else None, names)
    if not personal:
        return access
    in_project = _named_in(entries.read(access), names)
    elsewhere = personal - in_project
    if elsewhere and in_project:
        raise UsageError(f"{min(elsewhere)} is personal, and others are not.", "Pass it in a separate command.")
    return access.personal if elsewhere else access


def find(access: Access, name: str) -> tuple[Access, EntryView]:
    """The entry, and the memory that has it."""
    access = holder(access, [name])
    return access, entries.read(access).find(name)


def suggested(access: Access, memory: MemoryView) -> dict[str, Reason]:
    """Why dreams suggest making each of these entries personal, by id."""
    from dream_tui.dreaming.personal import suggestions

    stored = suggestions.of(access.workspace)
    return {key: why for key, why in stored.items() if key in memory and memory[key].status in ("active", "pending")}


def keep_in_project(access: Access, seen: Sequence[EntryView]) -> None:
    """Decline the suggestions. The entries stay as they are, so this makes no commit."""
    from dream_tui.dreaming.personal import suggestions

    suggestions.decline(access.for_writing, (entry.id for entry in seen))


def suggest_again(access: Access, seen: Sequence[EntryView]) -> Saved:
    """Undo `keep_in_project`."""
    from dream_tui.dreaming.personal import suggestions

    suggestions.reconsider(access.for_writing, (entry.id for entry in seen))
    return Saved(None, [])


def make_personal(project: Access, seen: EntryView, text: str | None = None) -> Saved:
    """A commit in each memory, and reverting either reverts both. Gives the entry as personal memory has it."""
    own, move = project.personal, move_commits.Move(project.workspace)
    if own is project:
        raise DreamError(f"{seen.id} is personal already.")
    about_its_guard = _guard_ends(project, seen)
    # The project's lock is always taken first. The entry arrives before it leaves, so that a crash loses nothing.
    with project.for_writing.changing(project.by) as leaving:
        entry = _movable(real_entry(leaving.entries, seen))
        wording = edits.checked_text(entry.text if text is None else entries.new_wording(entry, seen, text) or "")
        with own.for_writing.changing(own.by) as arriving:
            arrived = _put(arriving, _without_its_past(entry).but(text=wording))
            move.name(arriving, f"Move {arrived.id} here from {project.workspace.name}", is_personal=True)
        _take(leaving, entry)
        move.name(leaving, f"Move {entry.id} to personal memory")
    told = [*_what_stays(project, entry), about_its_guard, saved(project, leaving, []).reminder]
    return Saved(leaving.commit, saved(own, arriving, [arrived]).entries, " ".join(filter(None, told)))


def move_to_project(project: Access, seen: EntryView) -> Saved:
    """An entry that came from this project gets its quotes back. Gives the entry as the project has it."""
    own, move = project.personal, move_commits.Move(project.workspace)
    about_its_guard = _guard_ends(own, seen)
    with project.for_writing.locked(), own.for_writing.changing(own.by) as leaving:
        entry = _movable(real_entry(leaving.entries, seen))
        with project.for_writing.changing(project.by) as arriving:
            arrived = _put(arriving, _with_its_past(project, entry))
            graves = arriving.tombstones.items()
            arriving.tombstones = {name: each for name, each in graves if each.purged or each.entry != entry.id}
            move.name(arriving, f"Move {arrived.id} here from personal memory")
        _take(leaving, entry)
        move.name(leaving, f"Move {entry.id} to {project.workspace.name}", is_personal=True)
    result = saved(project, arriving, [arrived])
    keep_in_project(project, result.entries)
    told = [f"{arrived.id} now reaches only {project.workspace.name}, and whoever shares that memory.", result.reminder]
    told += [about_its_guard, saved(own, leaving, []).reminder]
    return result._replace(reminder=" ".join(filter(None, told)), commit=arriving.commit or leaving.commit)


def _guard_ends(holder: Access, entry: EntryView) -> str:
    from dream_tui.delivery.traps import guards

    had_one = entry.id in guards.switched_on(holder.workspace)
    return f"Its guard is off now. `dream memory guard {entry.id}` switches it on again." if had_one else ""


def _what_stays(project: Access, entry: Entry) -> Iterator[str]:
    name = project.workspace.name
    yield f"{entry.id} is personal now{', and its quotes stay behind' if entry.evidence else ''}."
    yield f"The history of {name} keeps its text, and `dream sync` shares that history."
    if entry.proposal and entry.proposal.targets:
        yield f"What it would have replaced in {name} stays, and wins there."


def _named_in(memory: MemoryView | None, names: Sequence[str]) -> set[str]:
    """The names that start an id there."""
    starts = {name.strip().lower() for name in names} - {""}
    return {start for start in starts if any(key.startswith(start) for key in memory or ())}


def _movable(entry: Entry) -> Entry:
    if entry.is_tidy_step or (entry.proposal and entry.proposal.action == "retire"):
        raise DreamError(f"{entry.id} is a proposal about other text.", "Move that text's entry.")
    return entry


def _without_its_past(entry: Entry) -> Entry:
    """In use, with no quote, and as the user's own text."""
    was_in_use = entry.status == "active" and entry.origin != "hand"
    return Entry(
        entry.id,
        entry.text,
        entry.kind,
        "general" if entry.topic == INDEX_TOPIC else topic_name(entry.topic),
        origin="added",
        pinned=entry.pinned,
        created=clock.now(),
        activated=(entry.activated or entry.created) if was_in_use else "",
        expires=entry.expires if entry.status in ("active", "pending") else "",
        useful=entry.useful,
        not_applicable=entry.not_applicable,
    )


def _with_its_past(project: Access, entry: Entry) -> Entry:
    arriving = _without_its_past(entry)
    earlier = move_commits.as_it_left(project.for_writing, entry.id)
    if not earlier:
        return arriving.but(activated="")
    arriving = arriving.but(evidence=earlier.evidence, created=earlier.created or arriving.created)
    if earlier.origin != "learned":
        return arriving
    return arriving.but(
        origin="learned", reworded=earlier.reworded or earlier.text != entry.text, confirmed=clock.now()
    )


def _put(draft: Draft, entry: Entry) -> Entry:
    """Text that is in use there already is not added twice."""
    for other in draft.entries.values():
        if other.status == "active" and plain(other.text) == plain(entry.text):
            return other
    if entry.id in draft.entries:
        entry = entry.but(id=new_id())
    draft.put(entry)
    return draft.entries[entry.id]


def _take(draft: Draft, entry: Entry) -> None:
    """Its quotes teach nothing again. A rule in similar words, which may say the opposite, can still be learned."""
    edits.forget(draft, entry)
    for name in draft.tombstones.keys() - draft.base.tombstones.keys():
        draft.bury(replace(draft.tombstones[name], terms=()))
