"""Write skills where agents look for them, and take them back. A skill that is not dream's own is never touched."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from dream_tui import paths, storage
from dream_tui.delivery.skills import document
from dream_tui.errors import DreamError
from dream_tui.memory.entry import Entry
from dream_tui.workspace import Workspace

FILE = "SKILL.md"
_IN_PROJECT = (".claude/skills", ".agents/skills")
_EARLIER = "skills.toml"
_MOST_VERSIONS = 20
_LARGEST = 1 << 20

SkillState = Literal["current", "entry_changed", "entry_gone", "edited"]


class Skill(NamedTuple):
    name: str
    entry: str
    state: SkillState
    files: list[Path]


class _Earlier(msgspec.Struct):
    versions: dict[str, list[str]] = {}
    """By file, what each apply replaced, the latest last."""


class SkillFolders(NamedTuple):
    folders: list[Path]
    data: Path
    """Where earlier versions are kept."""
    within: Path | None = None
    """A cloned project decides where its links lead, so its skills may not be written outside it."""

    @classmethod
    def of(cls, workspace: Workspace, checkout: Path) -> "SkillFolders":
        """A personal entry's skill goes to the user's own folders, where every project finds it."""
        if workspace.is_personal:
            return cls([paths.claude_home() / "skills", Path.home() / ".agents/skills"], workspace.data)
        return cls([checkout / name for name in _IN_PROJECT], workspace.data, checkout)

    def files(self, name: str) -> list[Path]:
        """One folder may be a link to the other."""
        files = [folder / name / FILE for folder in reversed(self.folders)]
        return sorted({file.resolve(): file for file in files}.values(), reverse=True)

    def skills(self, entries: Mapping[str, Entry]) -> list[Skill]:
        """Those that dream wrote."""
        found = []
        for name in sorted({file.parent.name for folder in self.folders for file in folder.glob(f"*/{FILE}")}):
            stamps = {file: stamp for file in self.files(name) if (stamp := document.stamp_of(read(file)))}
            if stamps:
                stamp = max(stamps.values(), key=lambda each: each.edited)
                found.append(Skill(name, stamp.entry, _state(stamp, entries.get(stamp.entry)), list(stamps)))
        return found

    def obstacle(self, name: str, entry_id: str) -> DreamError | None:
        if self.within and not self.within.is_dir():
            return DreamError(f"{self.within} is gone.", "Restore the folder, or relink the workspace.")
        found = (self._leads_elsewhere(file) or _is_taken(file, entry_id) for file in self.files(name))
        return next(filter(None, found), None)

    def write(self, name: str, entry_id: str, text: str) -> bool:
        """Every file or none. False if they were so already."""
        if obstacle := self.obstacle(name, entry_id):
            raise obstacle
        before = {file: read(file) for file in self.files(name)}
        if all(old.splitlines() == text.splitlines() for old in before.values()):
            return False
        _put_all(dict.fromkeys(before, text), before)
        earlier = self._earlier()
        for file, old in before.items():
            earlier.versions[str(file)] = [*earlier.versions.get(str(file), []), old][-_MOST_VERSIONS:]
        storage.save_toml(self.data / _EARLIER, earlier)
        return True

    def roll_back(self, skill: Skill) -> bool:
        """Undo the last write. True if an earlier version stands there now, and False if the skill is gone."""
        if obstacle := self.obstacle(skill.name, skill.entry):
            raise obstacle
        earlier = self._earlier()
        before = {file: read(file) for file in skill.files}
        after = {file: (earlier.versions.get(str(file)) or [""]).pop() for file in skill.files}
        _put_all(after, before)
        storage.save_toml(self.data / _EARLIER, earlier)
        return any(after.values())

    def _earlier(self) -> _Earlier:
        return storage.load_toml(self.data / _EARLIER, _Earlier) or _Earlier()

    def _leads_elsewhere(self, file: Path) -> DreamError | None:
        target, top = file.resolve(), self.within.resolve() if self.within else None
        if top is None or (target.is_relative_to(top) and ".git" not in target.relative_to(top).parts):
            return None
        return DreamError(f"{file} points outside the project, to {target}.", "Replace that link by a folder.")


def drop_earlier_versions(data: Path) -> None:
    """For a purge. A rollback then removes the skill."""
    (data / _EARLIER).unlink(missing_ok=True)


def read(file: Path) -> str:
    """Empty where there is no file."""
    if not file.is_file():
        return ""
    with file.open(encoding="utf-8-sig", errors="replace") as opened:
        return opened.read(_LARGEST)


def _state(stamp: document.Stamp, entry: Entry | None) -> SkillState:
    if entry is None or entry.status in ("rejected", "retired"):
        return "entry_gone"
    if stamp.wording != document.wording_of(entry):
        return "entry_changed"
    return "edited" if stamp.edited else "current"


def _is_taken(file: Path, entry_id: str) -> DreamError | None:
    folder, shown = file.parent, paths.with_tilde(file.parent)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return None
    stamp = document.stamp_of(read(file))
    if stamp is None:
        return DreamError(f"{shown} contains a skill that dream did not write.", "Choose another name.")
    if stamp.entry != entry_id:
        return DreamError(f"{shown} was made from another entry, {stamp.entry}.", "Choose another name.")
    if stamp.edited:
        return DreamError(f"{shown}/{FILE} was edited after dream wrote it.", "Change it by hand, or move it away.")
    return None


def _put_all(texts: Mapping[Path, str], before: Mapping[Path, str]) -> None:
    done = []
    try:
        for file, text in texts.items():
            _put(file, text)
            done.append(file)
    except OSError:
        for file in done:
            _put(file, before[file])
        raise


def _put(file: Path, text: str) -> None:
    """No text removes the file, and the folders that this leaves empty."""
    if text:
        file.resolve().parent.mkdir(parents=True, exist_ok=True)
        storage.write_atomically(file, text.encode(), mode=0o666)
        return
    file.resolve().unlink(missing_ok=True)
    with suppress(OSError):
        for folder in file.parents[:3]:
            if folder != paths.claude_home():
                folder.rmdir()
