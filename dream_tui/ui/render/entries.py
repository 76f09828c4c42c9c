"""How an entry looks: as a row, and in full with its quotes and commits."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from rich.text import Text

from dream_tui import clock
from dream_tui.actions.conversations import Conversation
from dream_tui.actions.views import EntryView, MemoryView
from dream_tui.memory import wording
from dream_tui.memory.change import Reason
from dream_tui.memory.entry import Evidence, Proposal
from dream_tui.memory.wording import without_id
from dream_tui.text import count, headline
from dream_tui.ui.render import blocks, conversation
from dream_tui.ui.render.blocks import TextBlock, field, gap, say, section
from dream_tui.ui.render.lines import joined, line

if TYPE_CHECKING:
    from dream_tui.actions.history import Commit

_STATUS_SIGNS = {
    "active": ("•", "good"),
    "pending": ("?", "accent"),
    "disputed": ("≠", "bad"),
    "stale": ("…", "warning"),
    "retired": ("-", "muted"),
    "rejected": ("✗", "muted"),
}
_STANDINGS = {
    "active": "in memory",
    "pending": "needs review",
    "disputed": "disputed",
    "stale": "paused",
    "retired": "retired",
    "rejected": "rejected",
}
SIGNS = {symbol: _STANDINGS[status].capitalize() for status, (symbol, _) in _STATUS_SIGNS.items()}
SIGNS |= {"★": "Pinned", "↻": "Said again after it was saved"}
_ORIGINS = {
    "learned": "learned by a dream",
    "added": "added by you",
    "hand": "hand-written",
    "agent": "proposed by an agent",
    "tidy": "a tidying step",
}
_THEIR_ORIGINS = {
    "learned": "learned by a dream of {}",
    "added": "added by {}",
    "hand": "hand-written by {}",
    "agent": "proposed by an agent of {}",
    "tidy": "a change by {}",
}
_STEP_EFFECTS = {
    "revise": "Would reword",
    "supersede": "Would replace",
    "pause": "Would pause",
    "retire": "Would merge",
    "move": "Would move",
    "unlink": "Would remove",
}


def sign(entry: EntryView) -> tuple[str, str]:
    if entry.status == "active" and entry.said_again:
        return "↻ ", "warning"
    if entry.status == "active" and entry.pinned:
        return "★ ", "accent"
    symbol, style = _STATUS_SIGNS[entry.status]
    return f"{symbol} ", style


def standing(entry: EntryView) -> tuple[str, str]:
    """Its status in words, and their style. Only what agents get is in memory."""
    _, style = _STATUS_SIGNS[entry.status]
    return _STANDINGS[entry.status], style


def summary(entry: EntryView) -> Text:
    return line(sign(entry), _gist(entry))


def row(entry: EntryView) -> Text:
    """For a list that also has entries in memory."""
    words, style = standing(entry)
    return line(sign(entry), "" if entry.status == "active" else (f"{words.capitalize()} · ", style), _gist(entry))


def _gist(entry: EntryView) -> Text:
    """A proposal about another entry says so first, since a row may be cut short."""
    if not (proposal := _displacing(entry)):
        return line(headline(entry.text, 300))
    effect, old = wording.would(proposal.action), next(iter(proposal.targets.values()))
    if proposal.action == "retire":
        return line((f"{effect}: ", "warning"), headline(old, 300))
    others = "an entry" if len(proposal.targets) == 1 else f"{len(proposal.targets)} entries"
    return line((f"{effect} {others}: ", "warning"), headline(entry.text, 300))


def displaces(entry: EntryView) -> bool:
    """Whether accepting it changes or removes text that is in memory."""
    return entry.status == "disputed" or entry.is_tidy_step or _displacing(entry) is not None


def _displacing(entry: EntryView) -> Proposal | None:
    """A tidying step's own text says what it does."""
    is_open_lesson = entry.status == "pending" and not entry.is_tidy_step
    return entry.proposal if is_open_lesson and entry.proposal and entry.proposal.targets else None


def repetition(entry: EntryView) -> str:
    said = entry.said_again
    agents = Counter(each.agent or "an agent" for each in said).most_common()
    whom = ", ".join(f"{agent} ({times}×)" if len(agents) > 1 else agent for agent, times in agents)
    carried = sum(each.indexed for each in said)
    if not carried:
        index = "did not have it"
    elif carried == len(said):
        index = "had it then"
    else:
        index = f"had it {_times(carried)}"
    return f"Said again {_times(len(said))}, to {whom}. The index {index}."


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def details(
    entry: EntryView,
    memory: MemoryView,
    commits: Sequence["Commit"] = (),
    counts: Sequence[str] = (),
    suggested: Reason | None = None,
    around: Conversation | None = None,
) -> list[TextBlock]:
    """Its quotes and commits can be selected."""
    found = [*blocks.markdown(entry.text), _traits(entry, memory), *_facts(entry), *_proposal(entry, memory)]
    if suggested:
        found += [*section("Make it personal?"), say(f"{wording.sentence(suggested)} With P it reaches every project.")]
    if around:
        found += conversation.shown(around)
    if counts:
        found += [*section("Does it help?"), *map(say, counts)]
    if passage := memory.passage_of(entry.id):
        found += [*section("Agents get this passage"), *blocks.markdown(passage)]
    found += _related("May contradict", [entry.flag.details.get("other", "")] if entry.flag else [], memory)
    found += _related("Disputed by", entry.disputes, memory)
    found += _related("Replaced by", [entry.replaced_by], memory)
    for evidence in reversed(entry.evidence):
        if not (around and evidence == around.evidence):
            found += [gap(), *_quote(evidence)]
    if commits:
        found += [*section("History"), *map(_commit, commits)]
    return found


def _traits(entry: EntryView, memory: MemoryView) -> TextBlock:
    traits = [entry.kind, entry.topic, _origin(entry)]
    if memory.is_personal:
        traits.insert(0, "personal")
    if entry.pinned:
        traits.append("pinned")
    if entry.id in memory.indexed:
        traits.append("in the index")
    return say(joined([standing(entry), *((trait, "muted") for trait in traits)]))


def _origin(entry: EntryView) -> str:
    return _THEIR_ORIGINS[entry.origin].format(entry.author) if entry.author else _ORIGINS[entry.origin]


def _facts(entry: EntryView) -> list[TextBlock]:
    facts = {
        "When": entry.condition,
        "Except": entry.exceptions,
        "Why": wording.sentence(entry.reason),
        "Came up": _how_often(entry),
        "Flagged": wording.sentence(entry.flag),
    }
    if entry.said_again:
        facts["Repeated"] = repetition(entry)
    if entry.status == "active" and entry.expiry:
        facts["Expires"] = str(clock.day(entry.expiry))
    if entry.useful or entry.not_applicable:
        facts["Feedback"] = f"{entry.useful} useful, {entry.not_applicable} not applicable"
    return [field(name, value) for name, value in facts.items() if value]


def _how_often(entry: EntryView) -> str:
    """Empty where the reason has counted already."""
    is_counted = entry.reason is not None and "sessions" in entry.reason.details
    if is_counted or not entry.awaits_review or entry.is_tidy_step or not entry.sessions:
        return ""
    return f"in {count(entry.sessions, 'session')}"


def _proposal(entry: EntryView, memory: MemoryView) -> list[TextBlock]:
    if entry.id in memory and (diff := memory.diff_of(entry.id)):
        kept = _related("It keeps", [entry.proposal.keeps] if entry.proposal else [], memory)
        return [*section("Accepting it changes"), *blocks.diff(diff), *kept]
    proposal = entry.proposal
    if not proposal or not proposal.targets:
        return []
    found = section(_effect(entry, proposal))
    for text in proposal.targets.values():
        found += blocks.changed_line(f"-{text}")
    if proposal.action == "revise":
        found += blocks.changed_line(f"+{proposal.wording or entry.text}")
    return found


def _effect(entry: EntryView, proposal: Proposal) -> str:
    if entry.is_tidy_step:
        return _STEP_EFFECTS.get(proposal.action, "Would change")
    if proposal.action == "retire":
        return f"{wording.would(proposal.action)} this entry, and add nothing"
    return wording.would(proposal.action)


def _related(title: str, ids: Sequence[str], memory: MemoryView) -> list[TextBlock]:
    others = [memory[entry_id] for entry_id in ids if entry_id in memory]
    found = section(title) if others else []
    for other in others:
        found.append(say(other.text, lead=sign(other)))
        if other.evidence:
            found += _quote(other.evidence[-1])
    return found


def _quote(evidence: Evidence) -> list[TextBlock]:
    speaker = (evidence.author or "you") if evidence.speaker == "user" else evidence.speaker
    when = clock.local(clock.seconds(evidence.time))
    said = joined([speaker, evidence.agent, when, "said again" if evidence.again else ""])
    said.stylize("muted")
    quote = blocks.plain(evidence.quote, "italic", evidence, ("┃ ", "accent"))
    return [*quote, say(said, item=evidence, lead=("┃ ", "accent"))]


def _commit(commit: "Commit") -> TextBlock:
    day = (f" {clock.day(commit.time)} ", "muted")
    return say((commit.id[:8], "info"), day, without_id(commit.subject), item=commit, wrap=False)
