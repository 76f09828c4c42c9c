"""What rules can find in instruction files: equal lines, dead paths and commands, and plain contradictions."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from itertools import combinations

from dream_tui import clock
from dream_tui.dreaming.tidy import duplicates, opposites
from dream_tui.dreaming.tidy.instruction_files import commands
from dream_tui.dreaming.tidy.instruction_files.commands import ProjectCommands
from dream_tui.dreaming.tidy.instruction_files.sheet import Problem, Sheet, Statement
from dream_tui.dreaming.tidy.project_files import Missing, ProjectFiles, paths_in
from dream_tui.dreaming.tidy.steps import quoted
from dream_tui.dreaming.write.nearest import Neighbours
from dream_tui.memory.entry import Entry
from dream_tui.memory.git import project
from dream_tui.memory.markdown import sections
from dream_tui.text import count, one_line

_NEAREST = 8
_WARNS = re.compile(r"\b(?:never|don't|do not|avoid|bad|wrong|instead of|no longer)\b|❌", re.I)
_IMPORT = re.compile(r"(?<![\w`])@(?=[\w./-]+\.md\b)")


class Checks:
    def __init__(self, files: ProjectFiles, memory: Sequence[Entry]) -> None:
        self.files, self.commands = files, ProjectCommands(files)
        self.memory = Neighbours(memory)

    def problems(self, sheets: Sequence[Sheet]) -> Iterator[Problem]:
        for sheet in sheets:
            yield from _repeats(sheet, sheets)
            for statement in sheet.statements():
                yield from self._dead_paths(sheet, statement)
                yield from self._dead_commands(sheet, statement)
            yield from self._contradictions(sheet)
        yield from _kept_twice(sheets)

    def _dead_paths(self, sheet: Sheet, statement: Statement) -> Iterator[Problem]:
        text = _IMPORT.sub("", statement.text)
        for missing in self.files.missing(text, sheet.context(statement.position)) if paths_in(text) else ():
            name = missing.name
            is_beside_it = self.files.has(posixpath.join(posixpath.dirname(sheet.name), name))
            if is_beside_it or not _is_meant_here(missing, sheet, statement):
                continue
            if moved := self.files.moved_to(name):
                raw = sheet.blocks[statement.position].raw[slice(*statement.span)]
                fixed = sheet.replaced(statement, re.sub(rf"(?<![\w-])(?<!\w/){re.escape(name)}", moved, raw))
                yield sheet.problem("dead_path", statement, f"{name} is now {moved}.", fixed)
            else:
                why = f"{name} was deleted." if missing.deleted else f"{name} is not in the project."
                yield sheet.problem("dead_path", statement, why, self._cut(sheet, statement, name))

    def _dead_commands(self, sheet: Sheet, statement: Statement) -> Iterator[Problem]:
        for name, kind in self.commands.undefined(statement.text):
            if not _WARNS.search(statement.text):
                fixed = sheet.without(statement) if commands.count_in(statement.text) == 1 else None
                yield sheet.problem("dead_command", statement, f"No {kind} of the project defines {name}.", fixed)

    def _contradictions(self, sheet: Sheet) -> Iterator[Problem]:
        """Memory's words can take the place of a sentence. Of lines of code, the first is only pointed out."""
        pointed_out = set()
        for statement in sheet.statements():
            entry = self._opponent(sheet, statement)
            if not entry or (statement.is_line and entry.id in pointed_out):
                continue
            since = f" since {clock.day(entry.last_said)}" if entry.last_said else ""
            why = f"Memory says otherwise{since}, in {entry.id}: {quoted(entry.text)}"
            if statement.is_line:
                pointed_out.add(entry.id)
            fixed = None if statement.is_line else sheet.replaced(statement, one_line(entry.text))
            yield sheet.problem("contradiction", statement, why, fixed, entry.text)

    def _opponent(self, sheet: Sheet, statement: Statement) -> Entry | None:
        is_code = sheet.blocks[statement.position].role == "other"
        claim = f"Run {statement.text}" if is_code else statement.text.removeprefix("- ")
        nearest = self.memory.nearest(claim, _NEAREST)
        entry = next((each for each in nearest if opposites.oppose(claim, each.text)), None)
        if not entry or _WARNS.search(sheet.context(statement.position)):
            return None
        said = max(entry.last_said, clock.seconds(entry.confirmed or entry.created))
        written = project.line_time(self.files.root / sheet.name, sheet.line_of(statement.position, statement.span[0]))
        return None if said and written and said < written else entry

    def _cut(self, sheet: Sheet, statement: Statement, name: str) -> str | None:
        """Of a row of files, only this one. Other text that names a live file is left to its author."""
        if not any(map(self.files.has, paths_in(statement.text))):
            return sheet.without(statement)
        raw = sheet.blocks[statement.position].raw[slice(*statement.span)]
        span = f"`{re.escape(name)}`"
        shorter, cuts = re.subn(rf"{span}, (?=`)|(?<=`)(?:,? and|,) {span}", "", raw, count=1)
        return sheet.replaced(statement, shorter) if cuts else None


def _is_meant_here(missing: Missing, sheet: Sheet, statement: Statement) -> bool:
    """A code sample is full of made-up paths. Prose sets a real one apart, or names a folder that is there."""
    name = re.escape(missing.name)
    if missing.deleted:
        return True
    if sheet.blocks[statement.position].role == "other":
        return bool(re.match(rf"(?:\$ )?(?:\./|(?:python3?|node|(?:ba)?sh|source) (?:\./)?){name}", statement.text))
    return missing.has_folder or bool(re.search(rf"(?:`|`\w+ |\]\(|@)(?:\./)?{name}", statement.text))


def _placed_wordings(sheet: Sheet) -> Iterator[tuple[object, int]]:
    """A file's title is no context, since each file has its own."""
    for position, context in duplicates.contexts(sheet.blocks).items():
        headings = tuple(each.text.casefold() for each in sections.headings_above(sheet.blocks, position))
        yield (headings, context.label, context.lead_in, duplicates.wording_of(sheet.blocks[position].text)), position


def _repeats(sheet: Sheet, sheets: Sequence[Sheet]) -> Iterator[Problem]:
    holders = {key: other for other in _outranking(sheet, sheets) for key, _ in _placed_wordings(other)}
    twins: dict[object, list[int]] = {}
    for key, position in _placed_wordings(sheet):
        twins.setdefault(key, []).append(position)
    for key, positions in twins.items():
        if key in holders:
            why = f"{holders[key].name} is loaded with it, and says so."
            yield sheet.problem("duplicate", sheet.whole(positions[0]), why, sheet.edited(positions))
        elif copies := positions[1:]:
            yield sheet.problem(
                "duplicate", sheet.whole(copies[0]), "The same text appears above.", sheet.edited(copies)
            )


def _outranking(sheet: Sheet, sheets: Sequence[Sheet]) -> list[Sheet]:
    """The files that are always loaded with this one. Of two that always go together, the later gives way."""
    earlier = sheets[: sheets.index(sheet)]
    return [other for other in sheets if sheet.goes_with(other) and (other in earlier or not other.goes_with(sheet))]


def _kept_twice(sheets: Sequence[Sheet]) -> Iterator[Problem]:
    """Files for different agents each need their copy, unless one imports the other."""
    for first, second in combinations(sheets, 2):
        if not (first.goes_with(second) or second.goes_with(first)):
            known = dict(_placed_wordings(first))
            if shared := [position for key, position in _placed_wordings(second) if key in known]:
                why = (
                    f"It shares {count(len(shared), 'line')} with {first.name}. Other agents read that file, "
                    "so keep both, or import one from the other with @ or a link."
                )
                yield second.problem("duplicate", second.whole(shared[0]), why, None)
