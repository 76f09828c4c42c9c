"""What one person did, apart from the state that they did it to. It can be done again to another state."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

from dream_tui.memory.draft import Draft, differences
from dream_tui.memory.entry import Entry, Tombstone
from dream_tui.memory.git import history
from dream_tui.memory.markdown import hunks
from dream_tui.memory.markdown.hunks import Hunk
from dream_tui.memory.snapshot import Snapshot
from dream_tui.memory.sync import offers

FIELDS = frozenset(Entry.__struct_fields__) - {"id", "author"}
_CHANGED, _DECIDED = "Changed", "Decided"
_Versions = tuple[Entry | None, Entry | None]


@dataclass
class OwnChanges:
    fields: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """The names of the fields that were changed, by entry id."""
    hunks: list[Hunk] = field(default_factory=list)
    tombstones: dict[str, Tombstone | None] = field(default_factory=dict)
    """None for one that was taken back."""
    decisions: dict[str, str] = field(default_factory=dict)
    """On teammates' changes, by their keys. They change nothing that is shared."""

    def note(self, before: Snapshot, after: Snapshot, reader: Snapshot) -> None:
        """Add one step. `reader` is the state that it will be done to."""
        pairs = list(differences(before.entries, after.entries))
        ids, paths = _reach_of(self._note_decisions(pairs, before, after), before, after)
        for old, new in pairs:
            if (entry := old or new) and entry.id not in ids:
                self.fields[entry.id] |= _changed_fields(old, new)
        self.hunks += [hunk for hunk in hunks.between(before, after, reader) if hunk.path not in paths]
        for name, tombstone in before.tombstones.items() ^ after.tombstones.items():
            if tombstone.entry not in ids:
                self.tombstones[name] = after.tombstones.get(name)

    def _note_decisions(self, pairs: list[_Versions], before: Snapshot, after: Snapshot) -> list[Entry]:
        """Gives the offers that were changed."""
        decided = []
        for pair in pairs:
            if versions := [each for each in pair if each and each.is_offer]:
                self.decisions |= offers.decision(*pair, before, after)
                decided += versions
        return decided

    @property
    def new_ids(self) -> list[str]:
        return [key for key, names in self.fields.items() if names == FIELDS]

    @property
    def buried(self) -> list[Tombstone]:
        return [each for each in self.tombstones.values() if each]

    def trailers(self, shared: Snapshot) -> Iterator[tuple[str, str]]:
        """For the user's other machines. A diff does not show a change that a teammate had made already."""
        for key, names in sorted(self.fields.items()):
            if names and (names != FIELDS or key in shared.entries):
                yield _CHANGED, " ".join([key, *sorted(names)])
        yield from ((_DECIDED, f"{key} {verdict}") for key, verdict in self.decisions.items() if verdict)

    def read_trailers(self, message: str, *, with_decisions: bool) -> None:
        for key, *names in map(str.split, filter(None, history.trailers(message, _CHANGED))):
            self.fields[key] |= FIELDS.intersection(names)
        for line in history.trailers(message, _DECIDED) if with_decisions else ():
            key, _, verdict = line.partition(" ")
            self.decisions[key] = verdict

    def do_to(self, draft: Draft, outcomes: Mapping[str, Entry | None]) -> None:
        """`outcomes` has each entry as it is to be, or None where it goes."""
        files = draft.markdown()
        for hunk in self.hunks:
            files[hunk.path] = hunk.applied_to(files.get(hunk.path, hunks.content_in(draft, hunk.path)))
        wanted = {key: entry for key, entry in {**draft.entries, **outcomes}.items() if entry}
        draft.become(files, wanted, recorded=draft.recorded().keys() | outcomes.keys())
        for name, tombstone in self.tombstones.items():
            if tombstone:
                draft.tombstones.setdefault(name, tombstone)
            elif name in draft.tombstones and not draft.tombstones[name].purged:
                del draft.tombstones[name]


def with_fields(entry: Entry, source: Entry, names: Iterable[str]) -> Entry:
    return entry.but(**{name: getattr(source, name) for name in names})


def _changed_fields(old: Entry | None, new: Entry | None) -> set[str]:
    if not old:
        return set(FIELDS)
    if not new:
        return {"status"}
    return {name for name in FIELDS if getattr(old, name) != getattr(new, name)}


def _reach_of(decided: list[Entry], before: Snapshot, after: Snapshot) -> tuple[set[str], set[str]]:
    """The entries and files that deciding on these may have changed."""
    ids = {entry.id for entry in decided}
    proposals = [entry.proposal for entry in decided if entry.proposal]
    ids.update(key for proposal in proposals for key in proposal.targets)
    paths = {proposal.file for proposal in proposals}
    for side in before, after:
        hand_written = {key: path for key, path in side.placed.where.items() if side.entries[key].origin == "hand"}
        paths.update(path for key, path in hand_written.items() if key in ids)
        ids.update(key for key, path in hand_written.items() if path in paths)
    return ids, paths
