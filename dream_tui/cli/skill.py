"""skill."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from dream_tui import paths
from dream_tui.actions import entries, personal, skills
from dream_tui.actions.access import Access
from dream_tui.cli.common import answer, command, memory_of, personal_option, warn
from dream_tui.errors import UsageError
from dream_tui.workspace import Workspace


@command("skill")
@click.argument("entry_id", metavar="[ID]", required=False)
@click.option(
    "--name", metavar="NAME", help="The skill's name, in lowercase with hyphens. Default: the entry's first words."
)
@click.option("--apply", is_flag=True, help="Write the skill.")
@click.option("--rollback", is_flag=True, help="Undo the last apply.")
@personal_option
def skill_command(workspace: Workspace, entry_id: str | None, name: str | None, apply: bool, rollback: bool) -> None:
    """Make a skill of a procedure. Without a flag, show a preview. Without an ID, list dream's skills."""
    if apply and rollback:
        raise UsageError("Give either --apply or --rollback.")
    access = memory_of(workspace)
    if rollback:
        access = skills.holder(access, entry_id, name)
        _roll_back(access, skills.find(access, entry_id, name))
    elif entry_id:
        access, entry = personal.find(access, entry_id)
        previewed = skills.preview(access, entry, name)
        if apply:
            _apply(access, previewed)
        else:
            _show(previewed)
    elif apply or name:
        raise UsageError("Give the id of the entry to make a skill of.", "`dream memory list` shows the ids.")
    else:
        _list(access)


def _list(access: Access) -> None:
    entries.read(access)  # An entry may have been edited by hand.
    found = skills.listed(access)
    lines = [f"{skill.name}, from {skill.entry}. {skills.state_of(skill)}" for skill in found]
    answer([_skill_as_json(skill) for skill in found], lines or "Dream has written no skill here.")


def _show(previewed: skills.SkillPreview) -> None:
    if previewed.entry.kind != "procedure":
        warn(f"This is a {previewed.entry.kind}. Agents load a skill only when a task calls for it.")
    lines = [previewed.text]
    if previewed.existing:
        lines.append(f"This skill exists. {skills.state_of(previewed.existing)}")
    lines.append(previewed.obstacle or f"--apply writes this to {_places(previewed.files)}.")
    answer(_preview_as_json(previewed), lines)


def _apply(access: Access, previewed: skills.SkillPreview) -> None:
    changed = skills.apply(access, previewed)
    done = f"Wrote {_places(previewed.files)}. `dream skill --name {previewed.name} --rollback` undoes it."
    row = _preview_as_json(previewed) | {"state": "current", "changed": changed}
    answer(row, done if changed else "The skill is up to date.")


def _roll_back(access: Access, skill: skills.Skill) -> None:
    restored = skills.roll_back(access, skill)
    done = "Restored the earlier version of" if restored else "Removed"
    row = {"name": skill.name, "files": list(map(str, skill.files)), "removed": not restored}
    answer(row, f"{done} {_places(skill.files)}.")


def _skill_as_json(skill: skills.Skill) -> dict[str, Any]:
    return {"name": skill.name, "entry": skill.entry, "state": skill.state, "files": list(map(str, skill.files))}


def _preview_as_json(previewed: skills.SkillPreview) -> dict[str, Any]:
    return {
        "name": previewed.name,
        "entry": previewed.entry.id,
        "state": previewed.existing.state if previewed.existing else None,
        "files": list(map(str, previewed.files)),
        "text": previewed.text,
        "obstacle": previewed.obstacle,
    }


def _places(files: Iterable[Path]) -> str:
    return " and ".join(map(paths.with_tilde, files))
