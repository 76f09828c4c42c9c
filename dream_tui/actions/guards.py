"""Guards: see which past commands one would have stopped, and switch it on or off."""

from collections import Counter
from collections.abc import Iterator
from typing import Literal, NamedTuple

from dream_tui.actions import entries, install, preparing
from dream_tui.actions.access import Access
from dream_tui.actions.views import EntryView, real_entry
from dream_tui.delivery.traps import guards, rules
from dream_tui.delivery.traps.known import KnownTraps
from dream_tui.delivery.traps.rules import Rule
from dream_tui.errors import DreamError
from dream_tui.memory.entry import Entry
from dream_tui.memory.store import Memory
from dream_tui.patterns import reader
from dream_tui.patterns.failures import Attempt
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.text import count, headline

Ending = Literal["failed", "succeeded", "stopped"]
_SHOWN_OF_EACH = 10


class PastCommand(NamedTuple):
    command: str
    ending: Ending
    """It also failed where a pipe hid that. It was stopped if a guard was on at the time."""
    session: str
    turn: str
    time: float


class GuardPreview(NamedTuple):
    """All its text is masked."""

    entry: EntryView
    is_on: bool
    command: str
    first: list[str]
    """Once a session has run one of these, the guard lets its command through."""
    past: list[PastCommand]
    """What it would have stopped, newest first."""
    warnings: list[str]

    def ended(self, ending: Ending) -> list[PastCommand]:
        return [each for each in self.past if each.ending == ending]


def is_on(access: Access, entry_id: str) -> bool:
    return entry_id in guards.switched_on(access.workspace)


def sentences(access: Access, entry: EntryView) -> list[str]:
    """For the entry's details."""
    return ["A guard stops its command on this machine."] if is_on(access, entry.id) else []


def listed(access: Access) -> list[EntryView]:
    """The entries whose guards hold in this workspace, the personal ones last."""
    found: list[EntryView] = []
    for each in (access,) if access.workspace.is_personal else (access, access.personal):
        if guards.switched_on(each.workspace):
            memory = entries.read(each)
            found += [memory[key] for key in sorted(guards.switched_on(each.workspace)) if key in memory]
    return found


def is_possible(access: Access, entry: EntryView) -> bool:
    try:
        _rule_of(access.for_reading, entry)
    except DreamError:
        return False
    return True


def preview(access: Access, seen: EntryView) -> GuardPreview:
    """It reads the transcripts in which the command ran."""
    memory = access.for_reading
    rule = _rule_of(memory, real_entry(memory.snapshot().entries, seen))
    with Catalog(memory.settings) as catalog:
        sessions = catalog.sessions(None if access.workspace.is_personal else access.workspace, subagents=True)
        past = [each for session in sessions for each in _stopped_in(catalog, session, rule)]
    past.sort(key=lambda each: -each.time)
    first = [" ".join(rules.head(step)) for step in rule.first]
    return GuardPreview(
        seen, is_on(access, seen.id), " ".join(rule.command), first, past, _warnings(memory, rule, past)
    )


def switch(access: Access, seen: EntryView, on: bool) -> bool:
    """Gives whether anything changed. It is no commit, since a guard stays on this machine."""
    memory = access.for_writing
    with memory.locked():
        entry = real_entry(memory.refreshed().entries, seen)
        changed = guards.switch(access.workspace, entry.id, _rule_of(memory, entry) if on else None)
        preparing.prepare(memory)
    return changed


def described(found: GuardPreview) -> list[str]:
    """The preview in words, for the command line and the app alike."""
    until = f", until the session has run `{'` or `'.join(found.first)}`" if found.first else ""
    lines = [f"The guard stops `{found.command}`{until}. The agent is told:", f"  {found.entry.text}", ""]
    if not found.past:
        return [*lines, "It would have stopped no past command."]
    failed, succeeded = len(found.ended("failed")), len(found.ended("succeeded"))
    sessions = count(len({each.session for each in found.past}), "session")
    lines.append(f"It would have stopped {count(len(found.past), 'past command')} in {sessions}.")
    lines.append(f"Of those, {failed:,} failed and {succeeded:,} succeeded.")
    for title, ending in ("Succeeded", "succeeded"), ("Failed", "failed"), ("Already stopped by a guard", "stopped"):
        if commands := Counter(headline(each.command, 100) for each in found.past if each.ending == ending):
            lines += ["", f"{title}:", *_listed(commands)]
    return lines


def _listed(commands: Counter[str]) -> Iterator[str]:
    for command, times in commands.most_common(_SHOWN_OF_EACH):
        yield f"  {times:>3}× {command}"
    if (more := len(commands) - _SHOWN_OF_EACH) > 0:
        yield f"       and {count(more, 'other command')}"


def _rule_of(memory: Memory, entry: Entry) -> Rule:
    if entry.status != "active":
        raise DreamError(f"{entry.id} is {entry.status}, and only an active entry can be guarded.", "Accept it first.")
    rule = KnownTraps(memory).of(entry).rule
    example = "Word it like this: `npm test` fails with “Missing script”. Use `pnpm test` instead."
    if not rule or not rules.subcommands(rule.command):
        raise DreamError(f"{entry.id} names no shell command that fails, so there is nothing to guard.", example)
    if rule.is_vague:
        raise DreamError(f"A guard could not tell `{' '.join(rule.command)}` from its workaround.", example)
    if any(rules.head(step)[:1] == ["rm"] for step in rule.first):
        raise DreamError(
            "This guard would make an agent delete files in order to continue.", "The reminder needs no guard."
        )
    return rule


def _stopped_in(catalog: Catalog, session: Session, rule: Rule) -> Iterator[PastCommand]:
    is_lifted = False

    def is_stopped(line: str) -> bool:
        nonlocal is_lifted
        if is_lifted or rule.stops(line):
            return not is_lifted
        is_lifted = rule.is_lifted_by(line)
        return False

    if catalog.has_call(session, rules.subcommands(rule.command)[0]):
        for attempt in reader.shell_attempts(catalog, session, is_stopped):
            yield PastCommand(attempt.call.argument, _ending(attempt), session.id, attempt.turn, attempt.time)


def _ending(attempt: Attempt) -> Ending:
    if attempt.guarded:
        return "stopped"
    return "failed" if attempt.failed or attempt.troubled or attempt.output else "succeeded"


def _warnings(memory: Memory, rule: Rule, past: list[PastCommand]) -> list[str]:
    warnings = []
    endings = Counter(each.ending for each in past)
    if endings["succeeded"] > endings["failed"]:
        warnings.append("Most of these commands succeeded. To narrow the guard, name more of the command in the entry.")
    if not (rule.instead or rule.first):
        warnings.append("The entry names no command to run instead, so check that it tells the agent what to do.")
    if not memory.settings.use_memory:
        warnings.append("Using memory is switched off here, so no guard stops anything. See `dream switch`.")
    if notice := install.upgrade_notice():
        warnings.append(notice)
    elif not any(each.state == "installed" for each in install.status()):
        warnings.append("A guard needs dream's hooks, and no agent runs them yet. See `dream doctor`.")
    return warnings
