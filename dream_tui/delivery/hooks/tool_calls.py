"""The hooks around a shell command: a guard before it, and a reminder after it."""

import os
import re
import time
from typing import Any

from dream_tui.delivery.hooks import context, files, messages
from dream_tui.delivery.traps import errors, rules
from dream_tui.delivery.traps.errors import Outcome
from dream_tui.delivery.traps.rules import Rule
from dream_tui.sessions.delivered import GUARD_OPENING

Prepared = dict[str, Any]

_REMINDER_OPENING = f"Memory from dream-tui about the error in this command's output. {messages.REFERENCE}\n"
_MOST_REMINDERS = 2
_OUTPUT_FIELDS = ("error", "message", "stdout", "stderr", "output", "llmContent", "content", "text")
_EXIT_CODE = re.compile(r"(?im)^\[?exit code:? (\d+)\]?$")
_SAY_WHEN_IT_FAILED = ("claude", "dsh", "gemini")
_OPENING_CD = re.compile(r"""\s*\(?cd +(["']?)([^"'\s;&|]+)\1 *(?:&&|;|\n)""")


def command_of(event: dict[str, Any]) -> str:
    command = event["tool_input"]["command"]
    return str(command[-1] if isinstance(command, list) else command)


def folder_of(event: dict[str, Any], cwd: str) -> str:
    """Where the command runs."""
    folder = os.path.join(cwd, str(event["tool_input"].get("workdir") or event["tool_input"].get("dir_path") or ""))
    moved = _OPENING_CD.match(command_of(event))
    return os.path.abspath(os.path.join(folder, os.path.expanduser(moved[2]) if moved else ""))


def in_effect(*memories: list[Prepared]) -> list[Prepared]:
    """Of each memory's start file and traps, the project's first. Files that are out of date count for nothing."""
    withheld = dict(memories[0][0].get("withheld", ()))
    traps = [trap for start, its in memories if _is_current(start) for trap in its.get("traps", ())]
    lasting = (trap for trap in traps if not 0 < trap["expiry"] < time.time())
    return [trap for trap in lasting if context.given_mark(*trap["passage"]) not in withheld]


def _is_current(start: Prepared) -> bool:
    return all(files.modified(path) == then for path, then in start.get("watched", {}).items())


def refusal(traps: list[Prepared], command: str, data: str, session: str) -> str:
    """Why the command is stopped. Empty if it may go on to the agent's own checks."""
    record = files.session_file(data, session, "lifted")
    lifted = files.load(record).get("entries", [])
    guards = [(trap, Rule(*trap["rule"])) for trap in traps if trap["guarded"] and trap["id"] not in lifted]
    for trap, rule in guards:
        if rule.stops(command) and (not rule.first or _can_note(record, session, lifted)):
            return _refusal_for(trap, rule)
    if newly := [trap["id"] for trap, rule in guards if rule.is_lifted_by(command)]:
        _can_note(record, session, lifted + newly)
    return ""


def _refusal_for(trap: Prepared, rule: Rule) -> str:
    steps = "` or `".join(" ".join(rules.head(step)) for step in rule.first)
    until = f"The command goes through once this session has run `{steps}`. " if steps else ""
    return (
        f"{GUARD_OPENING}, because the user switched on a guard for this note:\n"
        f"{messages.under_headings([trap['passage']])}"
        f"{until}If the note is out of date, tell the user, who can switch the guard of entry {trap['id']} off.\n"
        f"{messages.CLOSING}"
    )


def _can_note(record: str, session: str, lifted: list[str]) -> bool:
    """A guard that could not note the step that lifts it would stop its command for good."""
    if not session:
        return False
    try:
        files.save(record, {"entries": lifted})
    except OSError:
        return False
    return True


def reminder(traps: list[Prepared], agent: str, event: dict[str, Any]) -> str:
    output = _text_of([event.get("error"), event.get("tool_response")])
    if event.get("is_interrupt"):
        return ""
    outcome = Outcome(command_of(event), output, _has_failed(agent, event, output))
    met = [trap for trap in traps if _was_met(trap, outcome)]
    met.sort(key=lambda trap: not rules.runs(_command_named(trap), outcome.command))
    passages = list(dict.fromkeys((heading, text) for heading, text in (trap["passage"] for trap in met)))
    return _REMINDER_OPENING + messages.under_headings(passages[:_MOST_REMINDERS]) + messages.CLOSING if met else ""


def _was_met(trap: Prepared, outcome: Outcome) -> bool:
    return any(errors.failed_with(outcome, pieces, _command_named(trap), trap["said"]) for pieces in trap["errors"])


def _command_named(trap: Prepared) -> rules.Words:
    return Rule(*trap["rule"]).command if trap["rule"] else ()


def _text_of(response: object) -> str:
    if isinstance(response, dict):
        return _text_of([response.get(name) for name in _OUTPUT_FIELDS])
    if isinstance(response, list):
        return "\n".join(filter(None, map(_text_of, response)))
    return response if isinstance(response, str) else ""


def _has_failed(agent: str, event: dict[str, Any], output: str) -> bool | None:
    if event.get("hook_event_name") == "PostToolUseFailure":
        return True
    response = event.get("tool_response")
    for fields in event, response if isinstance(response, dict) else {}:
        if isinstance(fields.get("exit_code"), int):
            return bool(fields["exit_code"])
    if codes := _EXIT_CODE.findall(output):
        return bool(int(codes[-1]))
    return False if agent in _SAY_WHEN_IT_FAILED else None
