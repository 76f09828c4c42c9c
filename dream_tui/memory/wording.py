"""Changes and their reasons in words. Any of these can be reworded, since no code acts on them."""

import re
from collections import defaultdict
from typing import Literal

from dream_tui.memory.change import Action, Author, Change, Reason, ReasonCode
from dream_tui.text import headline

Fate = Literal["remembered", "reworded", "retracted", "seen again", "tidied", "needs review", "withdrawn", "dropped"]

SENTENCES: dict[ReasonCode, str] = {
    "no_such_turn": "It cites turn {turn}, which does not exist.",
    "no_quote": "It has no quote.",
    "quote_not_found": "Its quote is not in the turn that it cites.",
    "bad_length": "The statement is empty, or far too long for an entry.",
    "secret": "It is about a secret.",
    "unfounded": "The cited turns do not mention {words}.",
    "only_pasted": "It appears only in pasted text.",
    "only_tool_output": "It appears only in tool output.",
    "only_pasted_or_tool_output": "It appears only in pasted text or tool output.",
    "words_known": "These words were already quoted for an entry or a proposal.",
    "words_undone": "You undid what was learned from these words.",
    "lesson_undone": "You undid this lesson after it was said.",
    "in_memory": "Memory already says so.",
    "already_proposed": "An entry that needs review already says so.",
    "in_instructions": "The project's instructions already say so.",
    "in_personal": "Your personal memory already says so.",
    "already_superseded": "A later statement has replaced it.",
    "later_stands": "Something else was said later: {other}",
    "new": "It is new, and its quote supports it.",
    "revises": "It revises: {other}",
    "supersedes": "It replaces: {other}",
    "conflicts": "It conflicts with: {other}",
    "said_again": "You had to say it again.",
    "another_quote": "One more quote.",
    "by_rules": "It was found by its wording, and no model has confirmed it.",
    "repeated": "You said this in {sessions} sessions.",
    "repeated_failure": "This failed in {sessions} sessions.",
    "repeated_steps": "You asked for these steps in {sessions} sessions.",
    "scripted_run": "It comes from a scripted run.",
    "daily_log": "It is based on an agent's daily log.",
    "few_own_words": "Little of it is in your own words.",
    "opposite": "Its quote may say the opposite.",
    "pasted_words": "It is based on text that was pasted, or that a command printed.",
    "not_taken_back": "Its quote may not retract the entry.",
    "unrelated_entry": "Its quote may not be about the entry that it would change.",
    "assistant_words": "It is based on the assistant's words.",
    "command_output": "It is based on a command and its output.",
    "review_all": "You review every change.",
    "protected_text": "It would change text that you wrote or pinned.",
    "removes_too_much": "This dream would remove over a quarter of the memory.",
    "said_after_undo": "You undid this before, and have said it again.",
    "target_changed": "The entry that it concerns changed during the dream.",
    "conflicts_with_pending": "It conflicts with an entry that needs review.",
    "agent_proposed": "An agent proposed it.",
    "written_back": "It was written back into the memory files after it had been removed.",
    "displaced_edit": "It was written into the memory files in the place of other text, which stays for now.",
    "left_out": "It is missing from what looks like an older copy of its file. Accept it to bring it back.",
    "reopened": "You reopened it.",
    "successor_reverted": "What had replaced it was reverted.",
    "undone_elsewhere": "It was forgotten, rejected or reverted on one machine, while another still had it.",
    "teammate_added": "{author} added it.",
    "teammate_reworded": "{author} reworded an entry that you use.",
    "teammate_replaced": "{author} replaced an entry that you use.",
    "teammate_removed": "{author} removed it.",
    "teammate_edited_file": "{author} changed {file}.",
    "unclear_conflict": "They conflict, and it is not clear which is right.",
    "both_changed": "Two machines changed it in different ways.",
    "both_replaced": "Two machines replaced one entry in different ways.",
    "vanished": "Its text was removed outside dream.",
    "superseded": "Replaced on {day}.",
    "retracted": "You retracted it.",
    "withdrawn": "It was proposed without a model. A model has now read the same turns, and did not keep it.",
    "rejected": "You rejected it.",
    "other_side_preferred": "You preferred the other side.",
    "sides_merged": "You merged the sides.",
    "sides_dropped": "You dropped it.",
    "pause_accepted": "You paused it. {why}",
    "expired": "It expired on {day}.",
    "unconfirmed": "Nobody confirmed it for 30 days.",
    "relative_date": "It was written on {day}.",
    "unknown_day": "It says “{phrase}”, and the day that was meant is unknown.",
    "missing_file": "It names {file}, which is not in the project now.",
    "duplicate": "Another entry says the same.",
    "contradicted": "A newer entry contradicts it.",
    "contradiction": "They contradict each other, and it is unclear which is right.",
    "dead_link": "{file} is not there.",
    "long_line": "The line is long, and agents load the whole index into every session.",
    "index_full": "Agents load only {lines} lines and {characters} characters of the index.",
    "unlisted_topic": "Agents find a topic only through the index.",
    "may_contradict": "It may contradict {other}. `dream review resolve` keeps the side that you name.",
    "model_merge": "A model finds that they say the same: {why}",
    "model_contradiction": "A model finds a contradiction: {why}",
    "model_unclear": "A model finds that it contradicts {other}, and cannot tell which is right: {why}",
    "model_stale": "A model finds it out of date: {why}",
    "model_index_line": "A model finds a better index line: {why}",
    "step_review_all": "You review everything.",
    "step_protected_text": "It changes hand-written or pinned text.",
    "step_removes_too_much": "Over a quarter of the memory would go.",
    "step_by_rules": "No model has confirmed the contradiction.",
    "step_by_model": "It is a model's proposal.",
    "about_person": "A model finds that it is about you, and not about this project.",
    "sounds_personal": "It seems to be about you, and not about this project.",
    "in_workspaces": "It comes up in {workspaces} workspaces.",
    "emptied": "The memory folder was emptied.",
    "verbatim": "{text}",
}
_VERBS: dict[Action, str] = {
    "add": "added",
    "reinforce": "reinforced",
    "revise": "edited",
    "supersede": "superseded",
    "dispute": "disputed",
    "pause": "paused",
    "retire": "retired",
    "move": "moved",
    "propose": "proposed",
    "accept": "accepted",
    "reject": "rejected",
    "restore": "restored",
    "remove": "removed",
    "pin": "pinned",
    "unpin": "unpinned",
    "flag": "flagged",
    "rate": "rated",
    "drop": "dropped",
}
_OUTCOMES: dict[Action, str] = {
    "reinforce": "merged",
    "revise": "merged",
    "dispute": "held",
    "drop": "dropped",
    "remove": "dropped",
    "retire": "dropped",
}
_FATES: dict[Action, Fate] = {
    "propose": "needs review",
    "dispute": "needs review",
    "reinforce": "seen again",
    "revise": "reworded",
    "retire": "retracted",
    "remove": "withdrawn",
    "drop": "dropped",
}
_PROPOSED = {"retire": "retract", "revise": "reword", "supersede": "replace"}
_AUTHORS: dict[Author, str] = {"outside": "outside edit", "git": "you, with git"}


def sentence(reason: Reason | None) -> str:
    return fill(SENTENCES[reason.code], reason) if reason else ""


def fill(template: str, reason: Reason) -> str:
    words = template.format_map(defaultdict(str, reason.details))
    note = reason.details.get("note")
    return f"{words.removesuffix('.')}: {note}" if note else words


def verb(action: Action) -> str:
    """As commits and their previews say it."""
    return _VERBS.get(action, "updated")


def author(by: Author, teammate: str = "") -> str:
    if teammate:
        return teammate if by in ("you", "git") else f"{author(by)} ({teammate})"
    return _AUTHORS.get(by, by)


def outcome(change: Change) -> str:
    """A dream's change as run files, journal pages and `--json` name it: kept, merged, held, dropped or tidied."""
    if change.action == "propose":
        return "held"
    if change.tidying:
        return "tidied"
    return _OUTCOMES.get(change.action, "kept")


def fate(change: Change) -> Fate:
    """What became of a dream's finding, for people."""
    if change.tidying and change.action != "propose":
        return "tidied"
    return _FATES.get(change.action, "remembered")


def would(action: str) -> str:
    """What accepting a lesson does to the entries that its proposal names."""
    return f"Would {_PROPOSED.get(action, 'change')}"


def finding_line(change: Change) -> str:
    """A journal page's change, for people. A line that someone typed there stays as it is."""
    if change.action == "update" and not change.tidying:
        return change.text
    reasons = explanation(change)
    return f"{fate(change).capitalize()}: {change.text}" + (f" ({reasons})" if reasons else "")


def explanation(change: Change) -> str:
    """All that a dream has to say for a change."""
    sentences = [sentence(change.reason), sentence(change.hold)]
    # A tidying step's text says what it does. These have only the entry's own text.
    if change.action == "flag" or (change.reason and change.reason.code in ("expired", "unconfirmed", "unknown_day")):
        sentences.insert(0, f"{verb(change.action).capitalize()}.")
    return " ".join(filter(None, sentences))


def commit_line(change: Change, longest: int = 0) -> str:
    """It names the entry's id, by which a purge finds the line."""
    text = headline(change.text, longest) if longest else change.text
    return f"{verb(change.action)} {change.entry}: {text}"


def without_id(subject: str) -> str:
    """A commit's subject as people read it. The entry's id in it is there for purging."""
    short, found = re.subn(r" [0-9a-f]{10}(?=: )", "", subject, count=1)
    return re.sub("^Dream: ", "Dream ", short) if found else subject


def journal_line(change: Change) -> str:
    """As a page's file and `--json` have it."""
    explained = f"{change.text} ({explanation(change)})" if change.reason else change.text
    if change.action == "drop" or not (change.entry or change.tidying or change.reason):
        return explained
    return f"{outcome(change)} {change.entry}: {explained}"
