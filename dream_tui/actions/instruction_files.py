"""Report on a project's instruction files, write the fixes that the user accepts, and roll them back."""

import os
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from dream_tui import instructions
from dream_tui.actions import dreams
from dream_tui.actions.access import Access
from dream_tui.delivery import instruction_edits
from dream_tui.delivery.bridge import agents_file, block
from dream_tui.delivery.bridge.block import Parts
from dream_tui.delivery.instruction_edits import FileEdit
from dream_tui.dreaming.run import events
from dream_tui.dreaming.run.runs import Options
from dream_tui.dreaming.tidy.instruction_files import model_fixes
from dream_tui.dreaming.tidy.instruction_files.checks import Checks
from dream_tui.dreaming.tidy.instruction_files.model_fixes import ModelFixes
from dream_tui.dreaming.tidy.instruction_files.sheet import Problem, ProblemKind, Sheet
from dream_tui.dreaming.tidy.project_files import ProjectFiles
from dream_tui.errors import DreamError, explain
from dream_tui.memory import diffs
from dream_tui.models.messages import tokens
from dream_tui.models.no_answer import NoAnswer
from dream_tui.sessions.readers.stores import READERS
from dream_tui.workspace import Workspace


class FileSize(msgspec.Struct):
    file: str
    lines: int
    tokens: int
    """An estimate."""
    loaded_by: list[str]


class Finding(msgspec.Struct):
    id: str
    kind: ProblemKind
    file: str
    line: int
    why: str
    diff: str
    """Masked. Empty where there is no fix to accept."""
    tokens_saved: int


class Report(msgspec.Struct):
    files: list[FileSize]
    tokens: int
    findings: list[Finding]


def report(access: Access, model: str | None = None, api_base: str | None = None) -> Report:
    """Changes no instruction file and no memory. A model is asked only if either has changed since it last was."""
    survey = _Survey(access)
    if survey.parts:
        survey.ask_model(Options(model=model, api_base=api_base))
    sizes = [survey.size(name) for name in survey.parts]
    return Report(sizes, sum(each.tokens for each in sizes), list(map(survey.finding, survey.problems())))


def accept(access: Access, ids: Sequence[str]) -> str:
    """All of the fixes or none, as one step for `roll_back`. Gives the diff."""
    survey = _Survey(access)
    seen = dict(survey.parts)
    offered = {problem.id: problem for problem in survey.problems()}
    for key in dict.fromkeys(ids):
        if key not in offered:
            raise DreamError(f"There is no fix {key!r} for the files as they are now.", "Run the report again.")
        if offered[key].fixed is None:
            raise DreamError(f"{key} has no fix to accept.", f"Edit line {offered[key].line} of {offered[key].file}.")
    # From the bottom, since a fix is named by the text above it too.
    for key in sorted(dict.fromkeys(ids), key=lambda key: -offered[key].line):
        # Worked out anew, on top of the fixes before it. One of those may have taken its line away.
        problem = next((each for each in survey.problems() if each.id == key), None)
        if problem and problem.fixed is not None:
            survey.parts[problem.file] = block.split(problem.file, problem.fixed)
    changed = [name for name in seen if survey.parts[name] != seen[name]]
    edits = [FileEdit(str(survey.root / name), seen[name].text, survey.parts[name].text) for name in changed]
    instruction_edits.write(access.for_writing, edits)
    return _diff(access, edits)


def roll_back(access: Access) -> str | None:
    """Gives the diff, or None with nothing to undo."""
    undone = instruction_edits.roll_back(access.for_writing)
    return _diff(access, undone) if undone else None


def drop_copies(workspace: Workspace) -> None:
    """For a purge: a stored fix may quote the memory."""
    for file in (instruction_edits.file_of(workspace), model_fixes.file_of(workspace)):
        file.unlink(missing_ok=True)


def _diff(access: Access, edits: list[FileEdit]) -> str:
    return "\n".join(
        diffs.unified(os.path.relpath(edit.path, access.checkout), edit.before, edit.after, access.mask)
        for edit in edits
    )


class _Survey:
    def __init__(self, access: Access) -> None:
        self.access, self.root = access, access.checkout
        self.snapshot = access.caught_up()
        shareable = [entry for entry in self.snapshot.active if access.mask(entry.text) == entry.text]
        self.checks = Checks(ProjectFiles(self.root, trusts_paths=True), shareable)
        self.advice = ModelFixes.load(access.workspace)
        self.loaded = {
            agent: set(map(os.path.realpath, instructions.loaded_by(agent, str(self.root)))) for agent in READERS
        }
        self.parts: dict[str, Parts] = {}
        for path in map(Path, instructions.of_project(str(self.root))):
            try:
                agents_file.check_target(access.for_reading, path)
                self.parts[path.relative_to(self.root).as_posix()] = agents_file.read(path) or Parts("")
            except (DreamError, OSError) as error:
                access.notify(f"{path.name} is left out. {explain(error)}")

    def ask_model(self, options: Options) -> None:
        def tell(event: events.Event) -> None:
            if isinstance(event, events.Note):
                self.access.notify(self.access.mask(event.text))

        with dreams.set_up(self.access.workspace, options, self.access.notify) as setup:
            state = model_fixes.state_of(setup.profile.model, self._sheets(), self.snapshot)
            if setup.proposes_by_rules or setup.settings.excluded or state == self.advice.seen:
                return
            try:
                with closing(setup.caller(tell)):
                    self.advice = ModelFixes(state, model_fixes.ask(setup.editor(tell), self._sheets(), self.snapshot))
                    self.advice.save(self.access.workspace)
            except (NoAnswer, DreamError) as error:
                self.access.notify(f"The files were checked without a model. {self.access.mask(str(error))}")

    def problems(self) -> list[Problem]:
        """By file and line. Of two with the same fix, the first."""
        sheets = self._sheets()
        found: dict[object, Problem] = {}
        for problem in [*self.checks.problems(sheets), *self.advice.problems(sheets)]:
            found.setdefault(problem.id if problem.fixed is None else (problem.file, problem.fixed), problem)
        by_id = {problem.id: problem for problem in reversed(found.values())}
        return sorted(by_id.values(), key=lambda problem: (problem.file, problem.line))

    def size(self, name: str) -> FileSize:
        text = self.parts[name].text
        return FileSize(name, len(text.splitlines()), tokens(text), sorted(self._agents(name)))

    def finding(self, problem: Problem) -> Finding:
        before, mask = self.parts[problem.file].text, self.access.mask
        after = before if problem.fixed is None else problem.fixed
        diff = diffs.unified(problem.file, before, after, mask, context=2)
        saved = tokens(before) - tokens(after)
        return Finding(problem.id, problem.kind, problem.file, problem.line, mask(problem.why), diff, saved)

    def _sheets(self) -> list[Sheet]:
        return [Sheet.parse(name, *parts, self._agents(name)) for name, parts in self.parts.items()]

    def _agents(self, name: str) -> frozenset[str]:
        path = os.path.realpath(self.root / name)
        return frozenset(agent for agent, paths in self.loaded.items() if path in paths)
