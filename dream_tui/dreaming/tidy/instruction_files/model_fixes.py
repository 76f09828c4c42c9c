"""A model's edits to instruction files. They are stored, so that accepting one needs no call and no second look."""

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import msgspec

from dream_tui import storage
from dream_tui.dreaming.tidy.editor import MOST_PAGES, Edit, EditKind, Editor
from dream_tui.dreaming.tidy.instruction_files.sheet import Problem, ProblemKind, Sheet
from dream_tui.dreaming.tidy.model_steps import origin_of
from dream_tui.dreaming.tidy.pages import Binder, Item
from dream_tui.memory.snapshot import Snapshot
from dream_tui.text import one_line, short_hash
from dream_tui.workspace import Workspace

_MEMORY = "memory: "
_TASK = (
    "Change only the project's instruction files. The files whose names start with “memory:” are there as evidence of"
    " what holds now. A line is no duplicate because memory has it too."
)
_KINDS: dict[EditKind, ProblemKind] = {
    "merge": "duplicate",
    "contradiction": "contradiction",
    "unclear": "contradiction",
    "stale": "stale",
}


class _Fix(msgspec.Struct, frozen=True):
    """Blocks go by a hash of their text and context."""

    kind: ProblemKind
    file: str
    why: str
    at: str
    removed: tuple[str, ...] = ()
    text: str = ""
    """The new wording of the block `at`."""
    kept: tuple[str, ...] = ()


class ModelFixes(msgspec.Struct):
    seen: str = ""
    """Stands for the model, the files and the memory that it was shown."""
    fixes: list[_Fix] = []

    @classmethod
    def load(cls, workspace: Workspace) -> "ModelFixes":
        return storage.load_toml(file_of(workspace), cls) or cls()

    def save(self, workspace: Workspace) -> None:
        workspace.register()
        storage.save_toml(file_of(workspace), self)

    def problems(self, sheets: Sequence[Sheet]) -> Iterator[Problem]:
        """Those whose lines are all as the model saw them."""
        positions = {sheet.name: _positions(sheet) for sheet in sheets}
        present = {name for known in positions.values() for name in known}
        for sheet in sheets:
            for fix in self.fixes:
                if fix.file == sheet.name and present >= {fix.at, *fix.removed, *fix.kept}:
                    yield _problem(fix, sheet, positions[sheet.name])


def file_of(workspace: Workspace) -> Path:
    return workspace.data / "instruction-advice.toml"


def state_of(model: str, sheets: Sequence[Sheet], snapshot: Snapshot) -> str:
    texts = (block.raw for sheet in sheets for block in sheet.blocks)
    return short_hash(model, *texts, *sorted(entry.text for entry in snapshot.active))


def ask(editor: Editor, sheets: Sequence[Sheet], snapshot: Snapshot) -> list[_Fix]:
    by_name = {sheet.name: sheet for sheet in sheets}
    documents = {_MEMORY + path: blocks for path, blocks in snapshot.placed.documents.items()}
    documents |= {sheet.name: sheet.blocks for sheet in sheets}

    def remark_on(item: Item) -> str:
        entry = snapshot.entries.get(item.block.id)
        return origin_of(entry) if entry else ""

    pages = Binder(documents, editor.page_room).pages(lambda item: item.path in by_name)
    edits = [edit for page in islice(pages, MOST_PAGES) for edit in editor.edits(page, remark_on, _TASK)]
    return list(filter(None, (_fix(edit, by_name) for edit in edits)))


def _sheet_of(edit: Edit, sheets: dict[str, Sheet]) -> Sheet | None:
    """The one instruction file that the edit is about, if it can be made there."""
    paths = {item.path for item in edit.changing}
    keepers = [sheets[item.path] for item in edit.kept if item.path in sheets]
    if not paths:
        return keepers[0] if keepers else None
    sheet = sheets.get(paths.pop())
    if paths or not sheet:
        return None
    # A copy is of use only to the agents that load it.
    leaves_no_copy = edit.kind == "merge" and not edit.reworded and not any(map(sheet.goes_with, keepers))
    return None if leaves_no_copy else sheet


def _fix(edit: Edit, sheets: dict[str, Sheet]) -> _Fix | None:
    sheet = _sheet_of(edit, sheets)
    if not sheet or edit.kind not in _KINDS:
        return None
    kept = [item for item in edit.kept if item.path in sheets]
    first = [*edit.changing, *kept][0]
    said = (f" You said on {each.time[:10]}: “{one_line(each.quote)}”" for each in edit.evidence)
    return _Fix(
        _KINDS[edit.kind],
        sheet.name,
        f"A model finds: {edit.why}{''.join(said)}",
        at=_name(sheet, first.position),
        removed=tuple(_name(sheet, item.position) for item in edit.removed),
        text=edit.text if edit.reworded else "",
        kept=tuple(_name(sheets[item.path], item.position) for item in kept),
    )


def _problem(fix: _Fix, sheet: Sheet, positions: dict[str, int]) -> Problem:
    at = positions[fix.at]
    removed = {positions[each] for each in fix.removed}
    fixed = sheet.edited(removed, at if fix.text else None, fix.text) if fix.text or removed else None
    return sheet.problem(fix.kind, sheet.whole(at), fix.why, fixed, str(fix))


def _positions(sheet: Sheet) -> dict[str, int]:
    """Equal lines in one context cannot be told apart, and are left to the rules."""
    found: dict[str, list[int]] = {}
    for position in sheet.around:
        found.setdefault(_name(sheet, position), []).append(position)
    return {name: positions[0] for name, positions in found.items() if len(positions) == 1}


def _name(sheet: Sheet, position: int) -> str:
    return short_hash(sheet.name, sheet.context(position), sheet.blocks[position].text)
