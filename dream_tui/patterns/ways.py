"""What the agent did to get round a failure. The next command that succeeds is often something else."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

import msgspec

from dream_tui.patterns.causes import Cause
from dream_tui.patterns.commands import Call, Command, terms_of

_SAME_FILE_NAME = 80
_BYPASS = re.compile(r"--no-verify|push\b.* (?:-f|--force)\b|\bsudo |--break-system-packages")
"""These get past a safeguard, which no entry should teach."""
_ARGUMENT = re.compile(r"[\w-]+")
_QUOTING = re.compile(r"""["'\\]""")
_SUBJECT = re.compile(r"""['"]([^'"]+)['"]|(?::|named|--) (\S+)$|([^\s:]+): (?:command )?not found""")
_RUNNERS = terms_of("run exec git npx")
_WRAPPERS = ("npx", "bunx", "uvx", "env", "xvfb-run")


class Way(msgspec.Struct, frozen=True, array_like=True):
    """A command to run `first`, one to use `instead`, the same one `quoted`, or the error's own `advice`."""

    how: Literal["first", "instead", "quoted", "advice"]
    words: tuple[str, ...]
    keys: tuple[str, ...]
    """Ways that share a key are the same way, though their arguments differ."""
    in_shell: bool = True


class Sequel(NamedTuple):
    """A call that came after the failure."""

    call: Call
    went_well: bool


def subject_of(cause: Cause) -> frozenset[str]:
    """What the error says is missing or wrong."""
    named = [name for found in _SUBJECT.finditer(cause.error) for name in found.groups() if name]
    return terms_of(" ".join(named)) - _RUNNERS


def workaround(failed: Call, culprit: Command, cause: Cause, sequels: Iterable[Sequel]) -> Way | None:
    worked: list[Command] = []
    for call in _successes(cause, sequels):
        if _follows_advice(culprit, cause, call):
            return Way("advice", (cause.advice,), (f"advice {cause.advice}",))
        if cause.by_rule:
            continue  # Whatever else got past a hook is nothing to teach.
        for command in call.commands:
            if cause.refusal and (substitute := _as_substitute(culprit, cause, command)):
                return substitute
            if _is_retry(culprit, command):
                return _last_preparation(worked) or _change_of_folder(failed, cause, call)
            worked.append(command)
    return None


def _successes(cause: Cause, sequels: Iterable[Sequel]) -> Iterable[Call]:
    for call, went_well in sequels:
        if call.edits and not cause.refusal:
            return  # The code may have been wrong, and then this edit is the fix.
        if went_well and not call.edits and not _BYPASS.search(call.text):
            yield call


def _follows_advice(culprit: Command, cause: Cause, call: Call) -> bool:
    """It uses a tool that the error names, or the same tool again, with arguments that the catalog does not hold."""
    if not cause.advice:
        return False
    if call.is_shell:
        program = call.argument.partition(" ")[0]
        return program in terms_of(cause.advice) - {culprit.words[0], "for"}
    return call.commands == [culprit] or call.tool in cause.advice.split()


def _is_retry(culprit: Command, command: Command) -> bool:
    return command == culprit or (command.in_shell and command.head == culprit.head)


def _last_preparation(worked: list[Command]) -> Way | None:
    for step in reversed(worked):
        if step.prepares:
            return Way("first", step.words, (f"first {step.head[0]} {step.head[-1]}",))
    return None


def _change_of_folder(failed: Call, cause: Cause, retry: Call) -> Way | None:
    """An agent's shell stays where an earlier command left it."""
    first = retry.commands[0]
    if cause.refusal and first.words[0] == "cd" and failed.commands[0].words[0] != "cd":
        return Way("first", first.words, ("first cd",))
    return None


def _as_substitute(culprit: Command, cause: Cause, command: Command) -> Way | None:
    """The workaround, if the command does the same job in another way."""
    if command == culprit:
        return None
    if _QUOTING.sub("", str(command)) == _QUOTING.sub("", str(culprit)):
        return Way("quoted", command.words, ("quoted",), command.in_shell)
    if not command.in_shell:
        keys = _other_file(culprit, command)
    elif command.words[0] == culprit.words[0]:
        keys = _without_the_refused(culprit, cause, command) or _other_arguments(culprit, cause, command)
    else:
        keys = _other_program(culprit, cause, command)
    return Way("instead", command.words, tuple(keys), command.in_shell) if keys else None


def _other_file(culprit: Command, command: Command) -> list[str]:
    from rapidfuzz.fuzz import ratio  # Listing what was counted does not need it.

    if command.words[0] != culprit.words[0] or ratio(str(culprit), str(command)) < _SAME_FILE_NAME:
        return []
    return [f"use {command.words[0]} {command.words[-1].rpartition('/')[2]}"]


def _without_the_refused(culprit: Command, cause: Cause, command: Command) -> list[str]:
    """The same subcommand, with something else in place of the argument that the error names."""
    program = culprit.words[0]
    if command.head[:2] != culprit.head[:2] and not culprit.only_looks:
        return []
    if set(command.outline) <= set(culprit.outline):
        return []
    complaint = set(_ARGUMENT.findall(cause.error.removeprefix(f"{program}:")))
    dropped = sorted(_arguments(culprit) - _arguments(command))
    return [f"without {program} {each}" for each in dropped if complaint & {each, each.lstrip("-")}]


def _other_arguments(culprit: Command, cause: Cause, command: Command) -> list[str]:
    """More flags, or another subcommand for the same job."""
    added = [word for word in command.outline if word not in culprit.outline]
    if not added or command.only_looks or not _shares_job(culprit, cause, command):
        return []
    if set(culprit.outline) <= set(command.outline):
        return [f"add {command.words[0]} {word}" for word in added]
    if command.head[:2] == culprit.head[:2]:
        return []
    return [f"use {' '.join(command.head)}"]


def _other_program(culprit: Command, cause: Cause, command: Command) -> list[str]:
    if command.only_looks or not _shares_job(culprit, cause, command):
        return []
    keys = [f"use {' '.join(command.head[:2])}"]
    if culprit.words[0] not in command.words:
        keys.append(f"without {culprit.words[0]}")
    return keys


def _shares_job(culprit: Command, cause: Cause, command: Command) -> bool:
    """It names what the error missed, or keeps most of what the failed command was about."""
    if command.leads_up and not culprit.leads_up:
        return False
    if _is_wrapped(culprit, command) or subject_of(cause) & terms_of(" ".join(command.outline[1:])):
        return True
    job = terms_of(" ".join(culprit.outline[1:])) - _RUNNERS
    kept = job & terms_of(" ".join(command.outline))
    return 2 * len(kept) > len(job)


def _is_wrapped(culprit: Command, command: Command) -> bool:
    """Another program runs it, as in `uv run pytest`."""
    if culprit.words[0] not in command.words[1:]:
        return False
    wrapper = command.words[: command.words.index(culprit.words[0], 1)]
    return wrapper[0] in _WRAPPERS or wrapper[-1] in ("run", "exec", "-m", "--")


def _arguments(command: Command) -> set[str]:
    return set(_ARGUMENT.findall(" ".join(command.words[1:])))
