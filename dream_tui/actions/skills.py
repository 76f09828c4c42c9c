"""Make a skill of an entry: preview it, write it, and roll it back."""

from pathlib import Path
from typing import NamedTuple

from dream_tui.actions.access import Access
from dream_tui.actions.views import EntryView, real_entry
from dream_tui.delivery.skills import document
from dream_tui.delivery.skills.folders import Skill as Skill
from dream_tui.delivery.skills.folders import SkillFolders, SkillState
from dream_tui.errors import DreamError

STATES: dict[SkillState, str] = {
    "current": "It is up to date.",
    "entry_changed": "Its entry has changed since. `dream skill {entry} --name {name} --apply` updates it.",
    "entry_gone": "Its entry is not in use any more. `dream skill --name {name} --rollback` undoes it.",
    "edited": "It was edited by hand, so dream leaves it alone.",
}


class SkillPreview(NamedTuple):
    name: str
    entry: EntryView
    text: str
    files: list[Path]
    existing: Skill | None
    obstacle: str
    """Why it cannot be written."""


def listed(access: Access) -> list[Skill]:
    return _folders(access).skills(access.for_reading.snapshot().entries)


def state_of(skill: Skill) -> str:
    return STATES[skill.state].format(entry=skill.entry, name=skill.name)


def out_of_date(skills: list[Skill]) -> list[str]:
    """A sentence for each skill that no longer says what its entry does."""
    behind = (skill for skill in skills if skill.state in ("entry_changed", "entry_gone"))
    return [f"The skill {skill.name} is out of date. {state_of(skill)}" for skill in behind]


def preview(access: Access, seen: EntryView, name: str | None = None) -> SkillPreview:
    """Without a name, that of the entry's present skill, or one made of its first words."""
    entry = real_entry(access.for_reading.snapshot().entries, seen)
    if entry.is_tidy_step or entry.status in ("rejected", "retired"):
        raise DreamError(
            f"{entry.id} is not an active entry, so it cannot become a skill.", "`dream memory list` shows those."
        )
    if entry.is_offer:
        raise DreamError(f"{entry.id} is by {entry.author}, and you have not reviewed it.", "Accept it first.")
    skills, folders = listed(access), _folders(access)
    if name is None:
        name = next((skill.name for skill in skills if skill.entry == entry.id), document.suggested_name(seen))
    text = document.render(entry, document.checked_name(name), access.mask)
    existing = next((skill for skill in skills if skill.name == name), None)
    return SkillPreview(name, seen, text, folders.files(name), existing, str(folders.obstacle(name, entry.id) or ""))


def apply(access: Access, previewed: SkillPreview) -> bool:
    """Write exactly what was previewed. False if it stood there already."""
    with access.for_writing.locked():
        real_entry(access.for_writing.snapshot().entries, previewed.entry)
        return _folders(access).write(previewed.name, previewed.entry.id, previewed.text)


def find(access: Access, entry_id: str | None, name: str | None) -> Skill:
    """By its name, or by the start of its entry's id. That entry may be gone."""
    found = _named(access, entry_id, name)
    if len(found) != 1:
        how_many = "more than one such skill" if found else "no such skill"
        raise DreamError(f"Dream has written {how_many} here.", "`dream skill` lists them. Give --name.")
    return found[0]


def holder(access: Access, entry_id: str | None, name: str | None) -> Access:
    """A skill that the project lacks is looked for among those of personal entries."""
    is_personal = (entry_id or name) and not _named(access, entry_id, name) and access.personal.workspace.has_memory
    return access.personal if is_personal and _named(access.personal, entry_id, name) else access


def _named(access: Access, entry_id: str | None, name: str | None) -> list[Skill]:
    return [each for each in listed(access) if name in (None, each.name) and each.entry.startswith(entry_id or "")]


def roll_back(access: Access, skill: Skill) -> bool:
    """True if an earlier version stands there now, and False if the skill is gone."""
    with access.for_writing.locked():
        return _folders(access).roll_back(skill)


def _folders(access: Access) -> SkillFolders:
    return SkillFolders.of(access.workspace, access.checkout)
