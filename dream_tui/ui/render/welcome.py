"""What the welcome panel says."""

from typing import TYPE_CHECKING, NamedTuple

from dream_tui.actions.welcome import STEPS, Step
from dream_tui.text import count, headline
from dream_tui.ui.render.blocks import TextBlock, gap, say

if TYPE_CHECKING:
    from dream_tui.actions.patterns import Recurring

_LABELS: dict[Step, tuple[str, str]] = {
    "patterns": ("7", "See what you keep saying"),
    "dream": ("d", "Dream: learn from it all"),
    "review": ("3", "Review what it proposes"),
    "install": ("I", "Install in your agents"),
}
_INDENT = "  "


class Found(NamedTuple):
    sessions: int = 0
    projects: int = 0
    name: str = ""
    """The selected workspace's."""
    here: int = 0
    agents: tuple[str, ...] = ()
    reading: float | None = None
    waiting: int = 0
    dreaming: bool = False


class Insight(NamedTuple):
    patterns: "list[Recurring] | None" = None
    """None until they are counted."""
    share: float = 0


def content(found: Found, insight: Insight, done: frozenset[Step], *, roomy: bool) -> list[TextBlock]:
    """Each block's item is the key that a click on it stands for. Without room, only the next step is explained."""
    if not found.sessions:
        return _without_sessions(found, done)
    has_nothing_to_see = found.here and insight.patterns == []
    to_do = [step for step in STEPS if step not in done and not (step == "patterns" and has_nothing_to_see)]
    shown = [say(_summary(found, roomy)), gap()]
    for step in STEPS:
        is_next = to_do[:1] == [step]
        shown.append(_heading(step, step in done, is_next))
        if is_next or (roomy and step not in done):
            shown += _insight(found, insight, roomy) if step == "patterns" else [_note(step, _meaning(step, found))]
    return shown


def _summary(found: Found, roomy: bool) -> str:
    words = f"Found {count(found.sessions, 'session')} in {count(found.projects, 'project')}"
    if found.reading:
        return f"{words} so far ({found.reading:.0%} read)."
    if not (roomy and found.here):
        return f"{words}."
    agents = " and ".join(filter(None, [", ".join(found.agents[:-1]), *found.agents[-1:]]))
    if found.here == found.sessions:
        return f"{words}, from {agents}."
    return f"{words}. {found.name} has {found.here:,}, from {agents}."


def _heading(step: Step, is_done: bool, is_next: bool) -> TextBlock:
    key, label = _LABELS[step]
    if is_done:
        return say((label, "muted"), item=key, lead=("✓ ", "good"))
    return say((label, "bold" if is_next else ""), item=key, lead=(f"{key} ", "key"))


def _note(step: Step, words: str, style: str = "muted") -> TextBlock:
    return say((words, style), item=_LABELS[step][0], lead=_INDENT)


def _insight(found: Found, insight: Insight, roomy: bool) -> list[TextBlock]:
    if not found.here:
        return [_note("patterns", "This folder has no sessions. First pick a project below, or with W.")]
    if insight.patterns is None:
        return [_note("patterns", f"Counting… {insight.share:.0%}" if insight.share else "Counting…")]
    if not insight.patterns:
        return [_note("patterns", "Nothing has come up in three sessions here yet.")]
    top, *others = insight.patterns
    verb, short_verb = ("This failed", "Failed") if top.pattern.kind == "trap" else ("You said this", "Said")
    shown = [
        _note("patterns", f"{verb if roomy else short_verb} in {count(top.pattern.sessions, 'session')}:"),
        _note("patterns", headline(top.text, 150 if roomy else 80), "accent"),
    ]
    if others and roomy:
        shown.append(_note("patterns", f"And {count(len(others), 'more pattern')}."))
    return shown


def _meaning(step: Step, found: Found) -> str:
    if step == "dream" and found.dreaming:
        return "A dream is running. 4 shows it."
    if step == "dream":
        return "It reads your sessions and keeps what lasts. Nothing leaves this machine unless you pick a model."
    if step == "review" and found.waiting:
        return f"{count(found.waiting, 'entry needs', 'entries need')} your review, with the words that they came from."
    if step == "review":
        return "You accept or reject. Any change can be undone."
    return "Their next sessions then start with this memory. You see each change first."


def _without_sessions(found: Found, done: frozenset[Step]) -> list[TextBlock]:
    purpose = "dream finds what you keep telling your coding agents, and tells their next sessions for you."
    if found.reading is not None:
        return [say(purpose), gap(), say(("Looking for sessions…", "muted"))]
    return [
        say(purpose),
        gap(),
        say("It found no sessions yet."),
        gap(),
        say(("See it work in the demo", "bold"), item="D", lead=("D ", "key")),
        _heading("install", "install" in done, is_next=False),
    ]
