"""How a commit and its changes to entries read."""

import re

from rich.text import Text

from dream_tui import clock
from dream_tui.actions.history import ChangedEntry, Commit
from dream_tui.memory import wording
from dream_tui.memory.change import Action, Change
from dream_tui.settings import OFFLINE
from dream_tui.text import headline, one_line
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import TextBlock, gap, say, section
from dream_tui.ui.render.lines import LinePart, joined, line

MOST_DESCRIBED = 100
_INDENT = " " * 11
_WITH_REASON = ("propose", "dispute", "pause", "retire", "supersede", "reject")
_WITH_QUOTE = ("add", "propose", "reinforce")
_ENTRY_LINE = re.compile(r"^([a-z]+) [0-9a-f]{10}: (.*)", re.M)
_MADE_OF_CHANGES = re.compile(r"(?:(?:Dream|Outside edit|Sync): )?(?:(?:\d+ [a-z]+(?:, )?)+|\w+ [0-9a-f]{10}: .*)")
"""A subject that only counts the changes, or quotes the one."""
_STYLES: dict[Action, str] = {
    "add": "good",
    "accept": "good",
    "restore": "good",
    "propose": "accent",
    "remove": "bad",
    "supersede": "bad",
    "retire": "bad",
    "reject": "bad",
}


_STYLE_OF_VERB = {wording.verb(action): style for action, style in _STYLES.items()}


def listed(changes: list[Change], longest: int = 300) -> list[TextBlock]:
    return [say(headline(change.text, longest), lead=_verb(change.action)) for change in changes]


def _verb(action: Action) -> LinePart:
    return f"{wording.verb(action):<11}", _STYLES.get(action, "info")


def summary(commit: Commit) -> tuple[Text, int]:
    """Its first entry that is news, and the number of others. They come from the message, which costs no git call."""
    named = _ENTRY_LINE.findall(commit.body)
    is_revert = commit.subject.startswith("Revert ")
    if not named or not (is_revert or _MADE_OF_CHANGES.fullmatch(commit.subject)):
        return line(wording.without_id(commit.subject)), 0
    verb, text = min(named, key=lambda each: each[0] == wording.verb("reinforce"))
    opening = "Revert: " if is_revert else ""
    return line(opening, (f"{verb} ", _STYLE_OF_VERB.get(verb, "info")), text), len(named) - 1


def heading(commit: Commit) -> list[TextBlock]:
    model = [name for name in commit.trailers("Model") if name != OFFLINE]
    facts = wording.author(commit.by, commit.teammate), clock.local(commit.time), *model
    shown = [say(joined((fact, "muted") for fact in facts))]
    if wording.without_id(commit.subject) == commit.subject:  # Else it only quotes the entry that follows.
        shown.insert(0, say((commit.subject, "bold")))
    if commit.emptied:
        shown += [gap(), say(("Another program emptied the folder. z brings everything back.", "warning"))]
    return shown


def as_text(commit: Commit, changed: list[ChangedEntry], diff: str) -> list[TextBlock]:
    """Each entry with its reason and its latest quote, and then the Markdown. `changed` may hold one too many."""
    as_in_message = sorted(changed[:MOST_DESCRIBED], key=lambda each: commit.message.find(each.entry.id))
    news_first = sorted(as_in_message, key=lambda each: each.action == "reinforce")
    shown = [block for each in news_first for block in _described(each)]
    if len(changed) > MOST_DESCRIBED:
        shown += [gap(), say(("More entries changed. i shows all of the commit.", "muted"))]
    markdown, _, _ = f"\n{diff}".partition("\ndiff --git a/.dream/")
    if markdown.strip():
        return [*shown, *section("In the memory files"), *blocks.diff(markdown.lstrip() + "\n")]
    if not changed:
        return [gap(), say(("No entry and no memory file changed. i shows dream's own records.", "muted"))]
    return [*shown, gap(), say(("The files that agents read stay as they were.", "muted"))]


def _described(changed: ChangedEntry) -> list[TextBlock]:
    entry = changed.entry
    shown = [gap(), say(entry.text, lead=_verb(changed.action))]
    if changed.was:
        shown.append(say((changed.was, "muted"), lead=(f"{'  was':<11}", "muted")))
    if changed.action in _WITH_REASON and entry.reason:
        shown.append(say((wording.sentence(entry.reason), "muted"), lead=_INDENT))
    if changed.action in _WITH_QUOTE and entry.evidence:
        quote = entry.evidence[-1].quote
        if one_line(quote) != one_line(entry.text):
            shown.append(say((f"“{headline(quote, 200)}”", "muted"), lead=_INDENT))
    return shown
