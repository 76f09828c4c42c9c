"""The sentences by which the first release stored its state. This is the only module that reads one.

They are a file format, so none may be reworded. That release can share a remote with this one: it acts on the
sentences in records, and drops the codes beside them whenever it writes a record again.
"""

import re
from functools import cache
from string import Formatter
from typing import Any

import msgspec

from dream_tui.memory import wording
from dream_tui.memory.change import Action, Change, Reason, ReasonCode, because

_IN_RECORDS: dict[ReasonCode, str] = {
    "by_rules": "The rule-based dreamer found it.",
    "scripted_run": "It comes from a scripted run.",
    "daily_log": "It rests on an agent's daily log.",
    "few_own_words": "Little of it is in your own words.",
    "assistant_words": "It rests on the assistant's words.",
    "command_output": "It rests on a command and its output.",
    "review_all": "You review every change.",
    "protected_text": "It would change text that you wrote or pinned.",
    "removes_too_much": "This dream would remove over a quarter of the memory.",
    "said_after_undo": "You undid this before, and have said it again.",
    "target_changed": "The entry that it concerns changed during the dream.",
    "conflicts_with_pending": "It conflicts with an entry that awaits review.",
    "agent_proposed": "An agent proposed it.",
    "written_back": "It was written back into the memory files after it had been taken out.",
    "reopened": "You reopened it.",
    "successor_reverted": "What had replaced it was reverted.",
    "undone_elsewhere": "One machine learned it from words that were undone on another.",
    "unclear_conflict": "They conflict, and it is not clear which holds.",
    "both_changed": "Two machines changed it in different ways.",
    "both_replaced": "Two machines replaced one entry in different ways.",
    "vanished": "Its text was removed outside dream.",
    "superseded": "Superseded on {day}.",
    "rejected": "You rejected it.",
    "other_side_preferred": "You preferred the other side.",
    "sides_merged": "You merged the sides.",
    "sides_dropped": "You dropped it.",
    "expired": "It expired on {day}.",
    "unconfirmed": "Nobody confirmed it for 30 days.",
    "relative_date": "It was written on {day}.",
    "unknown_day": "It says “{phrase}”, and the day that was meant is unknown.",
    "missing_file": "It names {file}, which is not in the project now.",
    "duplicate": "Another entry says the same.",
    "contradicted": "A newer entry contradicts it.",
    "contradiction": "They contradict each other, and it is unclear which holds.",
    "dead_link": "{file} is not there.",
    "long_line": "The line is long, and agents load the whole index into every session.",
    "index_full": "Agents load only {lines} lines and {characters} characters of the index.",
    "unlisted_topic": "Agents find a topic only through the index.",
}
_WITH_NOTE = ("other_side_preferred", "sides_merged", "sides_dropped")
_EMPTIED = "Outside edit: the memory folder was emptied"
_OUTCOMES: dict[str, Action] = {
    "kept": "add",
    "merged": "reinforce",
    "held": "propose",
    "dropped": "drop",
    "tidied": "update",
}
_JOURNAL_LINE = re.compile(rf"({'|'.join(_OUTCOMES)}) (\w*): (.*)", re.S)


def sentence(reason: Reason) -> str:
    """What a record holds beside the code."""
    return wording.fill(_IN_RECORDS.get(reason.code) or wording.SENTENCES[reason.code], reason)


def reason_in_record(words: str) -> Reason:
    for code, pattern in _patterns():
        if found := pattern.fullmatch(words):
            return Reason(code, {name: value for name, value in found.groupdict().items() if value})
    return because("verbatim", text=words)


def reason_of_commit(subject: str) -> ReasonCode | None:
    return "emptied" if subject == _EMPTIED else None


def change_in_event(outcome: str, entry: str, text: str, why: str) -> Change:
    reason = because("verbatim", text=why) if why else None
    return Change(_OUTCOMES.get(outcome, "update"), entry, text, "dream", reason, tidying=outcome == "tidied")


def change_in_journal(line: str) -> Change:
    found = _JOURNAL_LINE.fullmatch(line)
    if not found:
        return Change("update", "", line, "dream")
    outcome, entry, explained = found.groups()
    return change_in_event(outcome, entry, *_text_and_why(explained))


def refusal_in_journal(line: str) -> Change:
    return change_in_event("dropped", "", *_text_and_why(line))


def known_changes(tables: list[dict[str, Any]]) -> list[Change]:
    """Empty if a later version wrote a code that this one lacks. The sentences beside them are then read."""
    try:
        return msgspec.convert(tables, list[Change])
    except msgspec.ValidationError:
        return []


def _text_and_why(explained: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.*) \((.+)\)", explained, re.S)
    return (found[1], found[2]) if found else (explained, "")


@cache
def _patterns() -> list[tuple[ReasonCode, re.Pattern[str]]]:
    """Today's sentences follow the released ones, for later codes that the first release dropped from a record."""
    later = [(code, template) for code, template in wording.SENTENCES.items() if code not in _IN_RECORDS]
    return [(code, _pattern(code, template)) for code, template in (*_IN_RECORDS.items(), *later)]


def _pattern(code: ReasonCode, template: str) -> re.Pattern[str]:
    pattern = ""
    for words, detail, _, _ in Formatter().parse(template):
        pattern += re.escape(words)
        if detail:
            pattern += f"(?P<{detail}>.+)"
    if code in _WITH_NOTE:
        pattern = pattern.removesuffix(r"\.") + r"(?:\.|: (?P<note>.+))"
    return re.compile(pattern, re.S)
