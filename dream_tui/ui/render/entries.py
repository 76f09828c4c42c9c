"""How an entry looks: as a row, and in full with its quotes and commits."""

from collections import Counter
from collections.abc import Sequence

from rich.text import Text

from dream_tui import clock
from dream_tui.masking import Mask
from dream_tui.memory import wording
from dream_tui.memory.entry import Entry, Evidence, Proposal
from dream_tui.memory.git.history import Commit
from dream_tui.memory.snapshot import Snapshot
from dream_tui.text import headline
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import Block, field, gap, say, section
from dream_tui.ui.render.changes import without_id
from dream_tui.ui.render.lines import joined, line

_STATUS_SIGNS = {
    "active": ("•", "good"),
    "pending": ("?", "accent"),
    "disputed": ("≠", "bad"),
    "stale": ("…", "warning"),
    "retired": ("-", "muted"),
    "rejected": ("✗", "muted"),
}
SIGNS = {symbol: status.capitalize() for status, (symbol, _) in _STATUS_SIGNS.items()}
SIGNS |= {"★": "Pinned", "↻": "Said again after it was saved"}
_ORIGINS = {
    "learned": "learned by a dream",
    "added": "added by you",
    "hand": "hand-written",
    "agent": "proposed by an agent",
    "tidy": "a tidying step",
}
_EFFECTS = {
    "revise": "Would reword",
    "supersede": "Would replace",
    "pause": "Would pause",
    "retire": "Would merge",
    "move": "Would move",
    "unlink": "Would remove",
}


def sign(entry: Entry) -> tuple[str, str]:
    symbol, style = _STATUS_SIGNS[entry.status]
    if entry.status == "active" and (entry.said_again or entry.pinned):
        symbol, style = ("↻", "warning") if entry.said_again else ("★", "accent")
    return f"{symbol} ", style


def summary(entry: Entry, mask: Mask) -> Text:
    return line(sign(entry), headline(mask(entry.text), 300))


def repetition(entry: Entry) -> str:
    agents = Counter(each.agent or "an agent" for each in entry.said_again)
    carried = sum(each.indexed for each in entry.said_again)
    whom = ", ".join(agent + f" ({times}×)" * (len(agents) > 1) for agent, times in agents.most_common())
    index = f"carried it {'then' if carried == len(entry.said_again) else _times(carried)}"
    return f"Said again {_times(len(entry.said_again))}, to {whom}. The index {index if carried else 'lacked it'}."


def _times(number: int) -> str:
    return {1: "once", 2: "twice"}.get(number, f"{number:,} times")


def details(entry: Entry, snapshot: Snapshot, mask: Mask, commits: Sequence[Commit] = ()) -> list[Block]:
    """Its quotes and commits can be selected."""
    style = _STATUS_SIGNS[entry.status][1]
    traits = [entry.kind, entry.topic, _ORIGINS[entry.origin], "pinned" * entry.pinned]
    traits.append("in the index" * (entry.id in snapshot.indexed))
    found = [*blocks.markdown(mask(entry.text)), say(joined([(entry.status, style), *((t, "muted") for t in traits)]))]
    votes = f"{entry.useful} useful, {entry.not_applicable} not applicable"
    facts = {
        "When": entry.condition,
        "Except": entry.exceptions,
        "Why": wording.sentence(entry.reason),
        "Flagged": wording.sentence(entry.flag),
        "Repeated": entry.said_again and repetition(entry),
        "Expires": entry.status == "active" and entry.expiry and str(clock.day(entry.expiry)),
        "Feedback": (entry.useful or entry.not_applicable) and votes,
    }
    found += [field(name, mask(str(value))) for name, value in facts.items() if value]
    found += _relations(entry, snapshot, mask)
    for evidence in reversed(entry.evidence):
        found += [gap(), *_quote(evidence, mask)]
    found += section("History") if commits else []
    for commit in commits:
        about = (f" {clock.day(commit.time)} ", "muted")
        found.append(say((commit.id[:8], "info"), about, without_id(mask(commit.subject)), item=commit, wrap=False))
    return found


def _relations(entry: Entry, snapshot: Snapshot, mask: Mask) -> list[Block]:
    found: list[Block] = []
    proposal = entry.proposal or Proposal()
    if proposal.targets:
        found += section(_EFFECTS.get(proposal.action, "Would change"))
        found += [block for text in proposal.targets.values() for block in blocks.changed_line(f"-{mask(text)}")]
        if proposal.action == "revise":
            found += blocks.changed_line(f"+{mask(proposal.wording or entry.text)}")
    for title, ids in ("Disputed by", entry.disputes), ("Replaced by", (entry.replaced_by,)):
        others = [other for other in map(snapshot.entries.get, ids) if other]
        found += section(title) if others else []
        for other in others:
            found += [say(mask(other.text), lead=sign(other))]
            found += [block for evidence in other.evidence[-1:] for block in _quote(evidence, mask)]
    return found


def _quote(evidence: Evidence, mask: Mask) -> list[Block]:
    speaker = "you" if evidence.speaker == "user" else evidence.speaker
    said = joined([speaker, evidence.agent, clock.local(clock.seconds(evidence.time)), "said again" * evidence.again])
    said.stylize("muted")
    quote = blocks.plain(mask(evidence.quote), "italic", evidence, ("┃ ", "accent"))
    return [*quote, say(said, item=evidence, lead=("┃ ", "accent"))]
