"""Check all that dream depends on, and name each fix. Nothing here writes, not even a cache or a lock."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import msgspec

from dream_tui import clock, masking, paths, settings
from dream_tui.actions import install, schedule, upgrades
from dream_tui.actions.doctor import memory_checks
from dream_tui.actions.doctor.checks import Check, Verdict, error, failure, ok, warning
from dream_tui.dreaming.ledger import Ledger
from dream_tui.dreaming.run import runs
from dream_tui.errors import DreamError
from dream_tui.memory.git.process import too_old
from dream_tui.memory.git.process import version as git_version
from dream_tui.memory.store import Memory
from dream_tui.models import choice
from dream_tui.models.profile import profile
from dream_tui.sessions.catalog import indexer
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.readers.stores import roots
from dream_tui.settings import OFFLINE, Settings
from dream_tui.text import count, one_line
from dream_tui.workspace import Workspace

_MOST_NAMED = 10
_HOOKS: dict[str, tuple[Verdict, str]] = {
    "installed": ("ok", "dream is installed"),
    "not installed": ("warning", "dream is not installed"),
    "untrusted": ("warning", "dream's hooks do not run until you trust them"),
    "older": ("warning", "memory is delivered, but the hooks for failed commands and guards are missing"),
    "by hand": ("warning", "dream is installed, but a step is left for you"),
    "outdated": ("error", "dream is only partly installed"),
    "unreadable": ("error", "its settings cannot be read"),
}
_FAULTS = (DreamError, OSError, sqlite3.Error)


def examine(workspace: Workspace, *, test_model: bool = False) -> list[Check]:
    """A check that fails is a finding, and the others go on."""
    checks: list[Check] = []

    def run(name: str, check: Callable[[], Iterable[Check]]) -> bool:
        before = len(checks)
        try:
            checks.extend(check())
        except _FAULTS as fault:
            checks.append(failure(name, fault))
        return healthy(checks[before:])

    chosen = settings.load(workspace) if run("settings", partial(_settings, workspace)) else Settings()
    run("folders", _folders)
    run("stores", partial(_stores, chosen))
    has_git = run("git", _git)
    with ExitStack() as stack:
        catalog = None
        try:
            catalog = stack.enter_context(indexer.unsaved(chosen, [workspace]))
        except _FAULTS as fault:
            checks.append(failure("sessions", fault))
        memory = Memory(workspace, chosen, lambda: bool(catalog and catalog.has_agent(workspace, "claude")))
        memory.snapshots.saves = False
        if catalog:
            run("sessions", partial(_sessions, workspace, catalog))
            run("sessions", partial(_unread_activity, catalog, chosen))
        if has_git and run("repository", partial(memory_checks.repository, memory)):
            run("publishing", partial(memory_checks.publishing, memory))
            run("secrets", partial(memory_checks.secrets, memory))
            run("bridge", partial(memory_checks.agents_file, memory))
            run("skills", partial(memory_checks.stale_skills, memory))
        if has_git and Workspace.personal().has_memory:
            run("personal", memory_checks.personal)
        run("hooks", _hooks)
        run("dreams", partial(_dreams, workspace))
        if catalog:
            run("model", partial(_model, workspace, chosen, catalog, test_model))
            run("schedule", partial(_schedule, workspace, catalog))
    return _for_showing(checks, masking.masker(chosen))


def _for_showing(checks: list[Check], mask: masking.Mask) -> list[Check]:
    by_detail: dict[str, Check] = {}
    for check in checks:
        by_detail.setdefault(check.detail, check)  # One broken file fails several checks in the same words.
    return [
        check._replace(detail=one_line(mask(check.detail)), fix=one_line(mask(check.fix)))
        for check in by_detail.values()
    ]


def healthy(checks: Iterable[Check]) -> bool:
    return all(check.status != "error" for check in checks)


def _settings(workspace: Workspace) -> Iterator[Check]:
    if not settings.load(workspace).mask:
        yield warning("settings", "Secrets in transcripts are not masked.", "Run `dream config set mask true`.")
    files = [paths.with_tilde(file) for file in map(settings.file_of, (None, workspace)) if file.exists()]
    yield ok("settings", f"Read from {' and '.join(files)}." if files else "All settings are at their defaults.")


def _folders() -> Iterator[Check]:
    folders = (paths.config_dir(), paths.data_dir(), paths.cache_dir())
    found = [failure("folders", obstacle) for obstacle in map(memory_checks.unwritable, folders) if obstacle]
    for folder in folders[1:]:
        if folder.is_dir() and folder.stat().st_mode & 0o077:
            found.append(warning("folders", f"Other users can read {folder}.", f"Run `chmod 700 {folder}`."))
    yield from found or [ok("folders", f"Dream keeps its data in {paths.with_tilde(paths.data_dir())}.")]


def _stores(chosen: Settings) -> Iterator[Check]:
    stores, total = roots(chosen), 0
    for reader, root in stores:
        place = paths.with_tilde(root)
        if not os.path.exists(root):
            if root != reader.home().resolve():
                yield warning("stores", f"{place} does not exist.", f"Correct the setting {reader.AGENT}_roots.")
        elif not os.access(root, os.R_OK | os.X_OK):
            yield error("stores", f"{place} cannot be read.", "Check its permissions.")
        else:
            files = sum(1 for _ in reader.find(root))
            total += files
            days = reader.retention_days(root)
            kept = f", each deleted after {days:g} days" if days and files else ""
            yield ok("stores", f"{reader.AGENT}: {count(files, 'file')} in {place}{kept}.")
    if not total:
        places = ", ".join(paths.with_tilde(root) for _, root in stores)
        fix = "If an agent keeps them elsewhere, name its home in a setting such as claude_roots."
        yield warning("stores", f"There are no transcripts in {places}.", fix)


def _sessions(workspace: Workspace, catalog: Catalog) -> Iterator[Check]:
    problems = catalog.db.execute("SELECT path, problem FROM files WHERE problem != '' ORDER BY mtime DESC").fetchall()
    for path, problem in problems[:_MOST_NAMED]:
        fix = "Check its permissions, or upgrade dream-tui. If it is damaged, restore it or move it away."
        yield warning("sessions", f"{paths.with_tilde(Path(path).parent)}/{problem.rstrip('.')}.", fix)
    if (more := len(problems) - _MOST_NAMED) > 0:
        yield warning(
            "sessions", f"{count(more, 'more file')} had problems too.", "`dream sessions --all` gives each reason."
        )
    counts = {path: sessions for path, (sessions, _) in catalog.workspaces().items()}
    here = count(counts.get(str(workspace.path), 0), "session")
    yield ok("sessions", f"{here} in {paths.with_tilde(workspace.path)}, and {sum(counts.values()):,} in all.")


def _unread_activity(catalog: Catalog, chosen: Settings) -> Iterator[Check]:
    for problem in upgrades.unread_activity(catalog, chosen):
        yield warning("sessions", problem.cause, problem.fix)


def _git() -> Iterator[Check]:
    problem = too_old()
    yield failure("git", problem) if problem else ok("git", f"{git_version()}.")


def _hooks() -> Iterator[Check]:
    found = [each for each in install.status() if each.state != "absent"]
    unfit = upgrades.unfit_plugin()
    for agent in found:
        if unfit and agent.agent == "opencode":
            yield warning("hooks", unfit.cause, unfit.fix)
            continue
        kind, said = _HOOKS[agent.state]
        yield Check("hooks", kind, f"{agent.title}: {said}.", agent.fix)
    if not found:
        yield warning("hooks", "No agent was found, so none gets this memory.", "Name one: `dream install AGENT`.")


def _dreams(workspace: Workspace) -> Iterator[Check]:
    Ledger(workspace).check()
    last = next(iter(runs.past(workspace, 1)), None)
    if last and last.status == "failed":
        yield warning("dreams", f"The last dream failed: {last.message}", "Fix that, then run `dream run`.")
    elif last and last.status:
        yield ok("dreams", f"The last dream was {clock.ago(last.started)}.")


def _model(workspace: Workspace, chosen: Settings, catalog: Catalog, test: bool) -> Iterator[Check]:
    model, api_base = choice.resolve(chosen, workspace, catalog)
    if obstacle := choice.problem(model, api_base):
        yield failure("model", obstacle)
    elif model != OFFLINE:
        yield from _reachable_model(workspace, msgspec.structs.replace(chosen, model=model, api_base=api_base), test)
    elif chosen.model != OFFLINE:
        fix = "Name one with `dream model --global NAME`."
        yield warning("model", "`auto` finds no model here, so dreams run without one.", fix)
    else:
        yield ok("model", "No model is set, so no key is needed and no text is sent.")


def _reachable_model(workspace: Workspace, chosen: Settings, test: bool) -> Iterator[Check]:
    found = profile(chosen)
    ready = f"{chosen.model} is ready to use. Text goes to {found.destination}."
    if test:
        from dream_tui.actions.model_check import try_model

        yield ok("model", f"{try_model(workspace, chosen)} Text goes to {found.destination}.")
    else:
        yield ok("model", f"{ready} No call was made: `dream doctor --test-model` makes one.")
    for caveat in found.caveats:
        yield warning("model", caveat.cause, caveat.fix)


def _schedule(workspace: Workspace, catalog: Catalog) -> Iterator[Check]:
    status = schedule.status(workspace, catalog)
    if status.gate == "backoff":
        yield warning("schedule", status.text, "Fix that, then run `dream run`.")
    else:
        yield ok("schedule", status.text)
