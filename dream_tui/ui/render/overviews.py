"""How workspaces and sessions look on the home page."""

import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from rich.text import Text

from dream_tui import clock, paths
from dream_tui.actions.workspaces import Overview
from dream_tui.delivery.switches import is_on
from dream_tui.dreaming.ledger import DUE, Standing
from dream_tui.dreaming.run.narration import model_label
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.settings import Settings
from dream_tui.text import count
from dream_tui.ui.render import blocks
from dream_tui.ui.render.blocks import Block, advice, gap, say
from dream_tui.ui.render.lines import brief, fitted, joined, line, sparkline, spread, tail

_STATUS_STYLES = {"new": "accent", "grown": "accent", "failed": "bad", "dreamed": "muted", "skipped": "muted"}
_AGENT_STYLES = {"claude": "warning", "codex": "good", "dsh": "info"}
_SPEAKER_STYLES = {"user": "key", "assistant": "primary", "failed command": "bad"}
_WARN_DAYS = 7
SIGNS = {
    "3 new": "Sessions that no dream has read",
    "2?": "Entries that await review",
    "☾": "The last dream",
    "12/40": "A session's messages and tool calls",
    "!2d left": "Its agent deletes it in two days, undreamed",
}


class Fold(NamedTuple):
    """The row that stands for gone, temporary and hidden workspaces."""

    size: int
    open: bool


class Standings(NamedTuple):
    of: Callable[[Session], Standing]
    retention: dict[str, float]
    """The days after which each agent deletes a session."""

    def days_left(self, session: Session) -> int | None:
        """Only for a session that is about to be deleted undreamed."""
        if session.agent not in self.retention or self.of(session).status not in DUE:
            return None
        left = self.retention[session.agent] - (time.time() - session.modified) / clock.DAY
        return max(0, int(left)) if left < _WARN_DAYS else None


def retention(settings: Settings) -> dict[str, float]:
    from dream_tui.sessions.readers.stores import roots

    found = ((reader.AGENT, reader.retention_days(root)) for reader, root in roots(settings) if root.is_dir())
    return dict(sorted(((agent, days) for agent, days in found if days), key=lambda pair: -pair[1]))


def why_folded(overview: Overview) -> str:
    workspace, settings = overview.workspace, overview.settings
    reasons = ("excluded", settings.excluded), ("hidden", settings.hidden), ("gone", workspace.gone)
    return next((word for word, holds in (*reasons, ("temporary", workspace.temporary)) if holds), "")


def draw_workspace(row: Overview | Fold, name: str, width: int) -> list[Text]:
    if isinstance(row, Fold):
        return [
            line((f"{'▾' if row.open else '▸'} {row.size} folded", "muted")),
            line(("  gone, hidden, temporary" if width > 24 else "  gone, hidden, temp", "muted")),
        ]
    counts = [
        (f"{brief(row.undreamed)} new" * bool(row.undreamed), "accent"),
        (f"{row.pending}?" * bool(row.pending), "info"),
    ]
    run = row.last_run
    if row.problem:
        state = ("! broken", "bad")
    elif run and run.status in (None, "failed"):
        state = ("✗ failed", "bad") if run.status else ("● dreaming", "accent")
    else:
        state = (f"☾ {clock.ago(run.ended) if run else 'never'}", "muted")
    facts = [(why_folded(row), "warning"), state, (row.settings.model.rpartition("/")[2], "muted")]
    second = joined(facts) if row.layout or row.problem else line((count(row.sessions, "session"), "muted"))
    return [spread(line((name, "bold")), joined(counts, " "), width), second]


def draw_session(session: Session, standings: Standings, agent_width: int, width: int) -> Text:
    status, left = standings.of(session).status, standings.days_left(session)
    state = (status, _STATUS_STYLES[status]) if left is None else (f"!{left}d left", "bad")
    messages, calls = brief(session.messages), brief(session.tool_calls)
    age = clock.ago(session.ended).removesuffix(" ago").replace("just ", "")
    date = clock.local(session.ended) if width >= 100 else str(clock.day(session.ended)) if width >= 64 else f"{age:>3}"
    if width >= 76:
        facts = f"{messages:>3} msg {calls:>4} {'tool ' if calls == '1' else 'tools'}  {date}"
    else:
        facts = f"{messages}/{calls:<2} {date}"
    agent = fitted(line((session.agent, _AGENT_STYLES.get(session.agent, "primary"))), agent_width)
    title = line(agent, " ", session.title or ("(untitled)", "muted"))
    return spread(title, line((facts, "muted"), " ", (f"{state[0]:>7}", state[1])), width)


def about(overview: Overview, sessions: list[Session], schedule: str, width: int) -> list[Block]:
    place = say((tail(paths.with_tilde(overview.workspace.path), width), "muted"), wrap=False)
    if overview.problem:
        return [say((overview.problem, "bad"))]
    now = time.time()
    span = now - min([now, *(each.ended for each in sessions if each.ended)])
    days = 1 + int(span // (width * clock.DAY))
    ages = Counter(int(max(0, now - each.ended) // (days * clock.DAY)) for each in sessions)
    activity = say(sparkline([ages[age] for age in reversed(range(width))]), wrap=False)
    scale = count(width * days, "day") if width * days < 100 else count(round(width * days / 30.4), "month")
    caption = spread(line((count(len(sessions), "session"), "muted")), line((scale, "muted")), width)
    model = say(model_label(overview.settings.model), wrap=False)
    return [place, activity, say(caption, wrap=False), model, say((schedule, "muted"))]


def digest_of(catalog: Catalog, session: Session, standings: Standings, limit: int) -> list[Block]:
    from dream_tui.sessions.digest import digest

    (status, reason), left = standings.of(session), standings.days_left(session)
    counts = count(session.messages, "message"), count(session.tool_calls, "tool call")
    found = [say((session.title or "(untitled)", "bold"), wrap=False)]
    found.append(say(joined((fact, "muted") for fact in (clock.local(session.ended), *counts)), wrap=False))
    found += [say(joined([(status, _STATUS_STYLES[status]), reason], ": "))] * bool(reason)
    if not is_on(session.id, "use"):
        found.append(say(("This session is given no memory. u switches that on.", "warning")))
    if left is not None:
        found.append(say((f"{session.agent} deletes it in {count(left, 'day')}, undreamed. d dreams now.", "bad")))
    for excerpt in digest(catalog, session, limit=limit)[0]:
        human = excerpt.speaker == "user"
        found += [gap()] * human + [say((excerpt.speaker, _SPEAKER_STYLES.get(excerpt.speaker, "info")))]
        found += blocks.plain(excerpt.shown, "" if human else "muted", lead=("┃ " if human else "  ", "accent"))
    if 0 < limit < session.messages + session.tool_calls:
        found += [gap(), say(("This is its start. Enter opens the whole session.", "muted"))]
    return found


def nothing_found(settings: Settings) -> list[Block]:
    from dream_tui.sessions.readers.stores import roots

    places = [say(paths.with_tilde(root), lead=(f"{reader.AGENT:<9}", "muted")) for reader, root in roots(settings)]
    steps = ("D", "Try the demo, in a throwaway home"), (",", "Add other folders, such as claude_roots")
    return [*advice("No agent's sessions are on this machine.", *steps), gap(), say("It looked in:"), *places]
