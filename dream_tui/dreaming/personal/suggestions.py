"""Which of a project's entries belong in personal memory. A suggestion changes nothing until the user moves the entry.

Suggestions lie beside the repository, so no review policy, batch, agent or teammate can act on one.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec

from dream_tui import settings, storage
from dream_tui.dreaming.personal.precedence import disagree, is_known
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.errors import DreamError
from dream_tui.memory import personal
from dream_tui.memory.change import Reason, because
from dream_tui.memory.entry import Entry
from dream_tui.memory.store import Memory
from dream_tui.memory.terms import plain
from dream_tui.patterns.groups import says_the_same
from dream_tui.workspace import Workspace

_FILE = "suggestions.toml"
_NEAREST = 5
_EVERYWHERE = (
    r"\b(?:all|every|any|each)(?: of)?(?: my| our)?(?: other)? (?:project|repo|repositor(?:y|ie)|codebase)s?\b"
    r"|\bacross (?:my |all )?(?:projects|repos)\b|所有(?:的)?项目|每个项目|todos (?:mis|los) proyectos"
)
_ABOUT_ONESELF = (
    r"\b(?:I|the user) (?:personally |really |generally |always |usually )?(?:prefers?|likes?|dislikes?|hates?)\b"
    r"|\bI(?:'m| am) (?:an? |new to |colou?r.?blind|dyslexic)|\bmy (?:name|time ?zone|native language|pronouns)\b"
    r"|\b(?:call|address) me\b|我(?:个人)?(?:喜欢|不喜欢|偏好|习惯)|叫我|\bprefiero\b|\bllámame\b"
)
_HOW_TO_TALK = (
    r"(?:^|[,.:] |\b(?:always|please|only) )(?:answer|reply|respond|talk|speak)(?: to)?(?: me)?"
    r" (?:in (?-i:[A-Z][a-z]+)\b|briefly|concisely)"
    r"|\byour (?:answers|replies|responses|explanations)\b|\bkeep (?:answers|replies|explanations)\b"
    r"|\bbe (?:more )?(?:brief|concise|terse|blunt)\b|\b(?:don't|do not|never|stop) (?:apologi[sz]|flatter)"
    r"|用(?:中文|英文)(?:回答|回复|交流)|\b(?:responde|contesta|háblame)(?:me)? (?:siempre )?en\b"
)
_SIGNS = re.compile("|".join([_EVERYWHERE, _ABOUT_ONESELF, _HOW_TO_TALK]), re.I)
_ONLY_HERE = re.compile(
    r"\b(?:this|the) (?:project|repo|repository|codebase)\b|\bhere\b|(?<![\w~/.])[\w.-]+/[\w./-]+\.\w+|这个项目|本项目"
    r"|\beste (?:proyecto|repo)",
    re.I,
)


class _Stored(msgspec.Struct):
    suggested: dict[str, Reason] = {}
    """By entry id."""
    declined: list[str] = []


def of(workspace: Workspace) -> dict[str, Reason]:
    """By entry id. The entry may be gone since."""
    return _load(workspace).suggested


def renew(memory: Memory) -> int:
    """At the end of a dream. Gives the number of new suggestions."""
    declined = set(_load(memory.workspace).declined)
    candidates = [each for each in memory.snapshot().entries.values() if _may_move(each) and each.id not in declined]
    found = dict(_suggested(memory, candidates)) if candidates else {}
    with memory.locked():
        stored = _load(memory.workspace)
        found = {key: reason for key, reason in found.items() if key not in stored.declined}
        if found != stored.suggested:
            storage.save_toml(memory.workspace.data / _FILE, _Stored(found, stored.declined))
    return len(found.keys() - stored.suggested.keys())


def decline(memory: Memory, entry_ids: Iterable[str]) -> None:
    """These entries are never suggested again."""
    with memory.locked():
        stored = _load(memory.workspace)
        declined = sorted({*stored.declined, *entry_ids})
        suggested = {key: reason for key, reason in stored.suggested.items() if key not in declined}
        storage.save_toml(memory.workspace.data / _FILE, _Stored(suggested, declined))


def restore(memory: Memory, declined: dict[str, Reason]) -> None:
    """Suggest again what was declined, for the same reasons."""
    with memory.locked():
        stored = _load(memory.workspace)
        others = [key for key in stored.declined if key not in declined]
        storage.save_toml(memory.workspace.data / _FILE, _Stored(stored.suggested | declined, others))


def _sounds_personal(entry: Entry) -> bool:
    """By its own words, or by those that it quotes."""
    texts = [entry.text, *(each.quote for each in entry.evidence if each.speaker == "user")]
    return any(_SIGNS.search(text.replace("’", "'")) for text in texts)


def _load(workspace: Workspace) -> _Stored:
    return storage.load_toml(workspace.data / _FILE, _Stored) or _Stored()


def _may_move(entry: Entry) -> bool:
    """Hand-written text takes its meaning from where it stands, and a proposal about other entries from those."""
    stands_alone = entry.origin in ("learned", "added") and not entry.proposal
    return stands_alone and not entry.author and entry.status in ("active", "pending")


def _suggested(memory: Memory, candidates: list[Entry]) -> Iterator[tuple[str, Reason]]:
    known = Neighbours(personal.beside(memory).active)
    candidates = [each for each in candidates if not is_known(each.text, known)]
    elsewhere = _recurrences(memory.workspace, [each for each in candidates if not _ONLY_HERE.search(each.text)])
    for entry in candidates:
        if entry.about == "person":
            yield entry.id, because("about_person")
        elif entry.id in elsewhere:
            yield entry.id, because("in_workspaces", workspaces=1 + len(elsewhere[entry.id]))
        elif not entry.about and _sounds_personal(entry) and not _ONLY_HERE.search(entry.text):
            yield entry.id, because("sounds_personal")


def _recurrences(own: Workspace, candidates: list[Entry]) -> dict[str, set[Workspace]]:
    """By entry id, the other workspaces whose memory says the same."""
    found = defaultdict(set)
    neighbours, ids = Neighbours(candidates), {entry.id for entry in candidates}
    for workspace in Workspace.stored() if candidates else ():
        entries = _entries_of(workspace) if workspace != own else []
        if ids.isdisjoint(entry.id for entry in entries):  # Two clones that share a remote are one project.
            for entry in entries:
                for candidate in _saying_the_same(entry, neighbours):
                    found[candidate.id].add(workspace)
    return found


def _entries_of(workspace: Workspace) -> list[Entry]:
    with suppress(DreamError, OSError):  # One broken workspace must not stop another's dream.
        chosen = settings.load(workspace)
        if workspace.has_memory and chosen.contribute and not chosen.excluded:
            entries = Memory(workspace, chosen).snapshots.head().entries.values()
            return [entry for entry in entries if entry.is_live and not entry.author]
    return []


def _saying_the_same(entry: Entry, others: Neighbours) -> list[Entry]:
    nearest = others.nearest(entry.text, _NEAREST)
    return [each for each in nearest if _are_alike(entry, each)]


def _are_alike(one: Entry, other: Entry) -> bool:
    if plain(one.text) == plain(other.text):
        return True
    return says_the_same(one.text, other.text) and says_the_same(other.text, one.text) and not disagree(one, other)
