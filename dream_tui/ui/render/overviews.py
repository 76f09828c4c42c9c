"""How workspaces and sessions look on the home page."""

import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from rich.cells import cell_len
from rich.text import Text

from dream_tui import clock, paths
from dream_tui.actions.sessions import Session, stores
from dream_tui.actions.switches import is_on
from dream_tui.actions.workspaces import Overview, Standing
from dream_tui.dreaming.run.narration import model_label
from dream_tui.text import count
from dream_tui.ui.render.blocks import TextBlock, advice, gap, say
from dream_tui.ui.render.lines import brief, fitted, joined, line, sparkline, spread, tail

_STATUS_STYLES = {"new": "accent", "grown": "accent", "failed": "bad", "dreamed": "muted", "skipped": "muted"}
_AGENT_STYLES = {"claude": "warning", "codex": "good", "dsh": "info"}
_TITLE, _BRANCH, _ALWAYS_SHOWN = 54, 14, 21
"""In cells: what a title keeps, the least that is worth giving a branch, and the counts, age and status."""
_WARN_DAYS = 7
SIGNS = {
    "3 new": "Sessions that no dream has read",
    "☾": "The last dream",
    "12/40": "A session's messages and tool calls",
    "!2d left": "Its agent deletes it in two days, and no dream has read it",
    "❯ ●": "In the digest: you, and the agent",
    "[…]": "Sentences that the digest leaves out",
}


class Fold(NamedTuple):
    """The row that stands for gone, temporary and hidden workspaces."""

    size: int
    open: bool


class Names(NamedTuple):
    """What a list's agents and branches need of its width."""

    agent_width: int
    agents_differ: bool
    branch_width: int


class Standings(NamedTuple):
    of: Callable[[Session], Standing]
    retention: dict[str, float]
    """The days after which each agent deletes a session."""

    def days_left(self, session: Session) -> int | None:
        """Only for a session that is about to be deleted before a dream has read it."""
        if session.agent not in self.retention or self.of(session).status in ("dreamed", "skipped"):
            return None
        left = self.retention[session.agent] - (time.time() - session.modified) / clock.DAY
        return max(0, int(left)) if left < _WARN_DAYS else None


def why_folded(overview: Overview) -> str:
    if overview.settings.excluded:
        return "excluded"
    if overview.settings.hidden:
        return "hidden"
    if overview.workspace.gone:
        return "gone"
    return "temporary" if overview.workspace.temporary else ""


def draw_fold(fold: Fold, width: int) -> list[Text]:
    arrow = "▾" if fold.open else "▸"
    kinds = "gone, hidden, temporary" if width > 24 else "gone, hidden, temp"
    return [line((f"{arrow} {fold.size} folded", "muted")), line((f"  {kinds}", "muted"))]


def draw_workspace(overview: Overview, name: str, width: int) -> list[Text]:
    unread = f"{brief(overview.unread)} new" if overview.unread else ""
    if overview.layout or overview.problem:
        if overview.pending:
            state = [(f"{brief(overview.pending)} to review", "info"), _last_dream(overview)]
        else:
            state = [_last_dream(overview), (model_label(overview.settings.model).rpartition("/")[2], "muted")]
        facts = joined([(why_folded(overview), "warning"), *state])
    else:  # Not filled in yet.
        facts = line((count(overview.sessions, "session"), "muted"))
    return [spread(line((name, "bold")), line((unread, "accent")), width), facts]


def _last_dream(overview: Overview) -> tuple[str, str]:
    run = overview.last_run
    if overview.problem:
        return "! broken", "bad"
    if not run:
        return "☾ never", "muted"
    if run.status is None:
        return "● dreaming", "accent"
    if run.status == "failed":
        return "✗ failed", "bad"
    return f"☾ {clock.ago(run.ended)}", "muted"


def names_in(sessions: list[Session]) -> Names:
    agents = {each.agent for each in sessions}
    branch_width = max(map(cell_len, {each.branch for each in sessions}), default=0)
    return Names(max(map(len, agents), default=0), len(agents) > 1, branch_width)


def draw_session(session: Session, standings: Standings, names: Names, width: int) -> Text:
    status, left = standings.of(session).status, standings.days_left(session)
    state, style = (status, _STATUS_STYLES[status]) if left is None else (f"!{left}d left", "bad")
    extras = _extras(names, width)
    title = line(session.title or ("(untitled)", "muted"))
    if names.agents_differ or "agent" in extras:
        agent = line((session.agent, _AGENT_STYLES.get(session.agent, "primary")))
        title = line(fitted(agent, names.agent_width), " ", title)
    facts = _branch(session.branch, extras.get("branch", 0)) + _size(session, extras) + _date(session, extras)
    return spread(title, line((facts, "muted"), " ", (f"{state:>7}", style)), width)


def _extras(names: Names, width: int) -> dict[str, int]:
    """The details that leave the titles their share of the width, and the cells that each takes."""
    agent = names.agent_width + 1
    spare = width - max(_TITLE, width // 2) - _ALWAYS_SHOWN - (agent if names.agents_differ else 0)
    branch = min(names.branch_width + 2, max(_BRANCH, min(spare, width // 6))) if names.branch_width else 0
    wishes = {"branch": branch, "day": 6, "agent": 0 if names.agents_differ else agent, "time": 6, "words": 13}
    granted = {}
    for name, cells in wishes.items():
        spare -= cells
        if spare >= 0:
            granted[name] = cells
    return granted


def _branch(branch: str, cells: int) -> str:
    room = cells - 2
    if room <= 0:
        return ""
    name = branch if cell_len(branch) <= room else branch.rpartition("/")[2]
    return f" {fitted(line(name), room).plain} "


def _size(session: Session, extras: dict[str, int]) -> str:
    messages, calls = brief(session.messages), brief(session.tool_calls)
    if "words" in extras:
        return f"{messages:>4} msg {calls:>4} {'tool ' if calls == '1' else 'tools'}  "
    return f"{messages:>3}/{calls:<3} "


def _date(session: Session, extras: dict[str, int]) -> str:
    if "time" in extras:
        return clock.local(session.ended)
    if "day" in extras:
        return str(clock.day(session.ended))
    return clock.ago(session.ended).removesuffix(" ago").replace("just ", "").rjust(4)


def about(overview: Overview, sessions: list[Session], schedule: str, width: int) -> list[TextBlock]:
    place = say((tail(paths.with_tilde(overview.workspace.path), width), "muted"), wrap=False)
    if overview.problem:
        return [say((overview.problem, "bad"))]
    model = say(model_label(overview.settings.model), wrap=False)
    guesses = [say((f"+{len(overview.guessed)} guessed (U)", "warning"))] if overview.guessed else []
    return [place, *guesses, *_activity(sessions, width), model, say((schedule, "muted"))]


def _activity(sessions: list[Session], width: int) -> list[TextBlock]:
    now = time.time()
    oldest = min((session.ended for session in sessions if session.ended), default=now)
    days_per_bar = 1 + int(max(0, now - oldest) // (width * clock.DAY))
    by_age = Counter(int(max(0, now - session.ended) // (days_per_bar * clock.DAY)) for session in sessions)
    bars = sparkline([by_age[age] for age in reversed(range(width))])
    days = width * days_per_bar
    span = count(days, "day") if days < 100 else count(round(days / 30.4), "month")
    caption = spread(line((count(len(sessions), "session"), "muted")), line((span, "muted")), width)
    return [say(bars, wrap=False), say(caption, wrap=False)]


def remarks(session: Session, standings: Standings) -> list[TextBlock]:
    (status, reason, _), left = standings.of(session), standings.days_left(session)
    found = []
    if reason:
        found.append(say((status, _STATUS_STYLES[status]), f": {reason}"))
    if not is_on(session.id, "use"):
        found.append(say(("This session is given no memory. u switches that on.", "warning")))
    if left is not None:
        found.append(
            say((f"{session.agent} deletes it in {count(left, 'day')}, and no dream has read it. Press d.", "bad"))
        )
    return found


def nothing_found() -> list[TextBlock]:
    places = [say(paths.with_tilde(root), lead=(f"{agent:<9}", "muted")) for agent, root in stores()]
    steps = ("D", "Try the demo, in a throwaway home"), (",", "Add other folders, such as claude_roots")
    return [*advice("No agent's sessions are on this machine.", *steps), gap(), say("It looked in:"), *places]
