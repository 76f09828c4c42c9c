"""How workspaces and sessions look on the home page."""

import time
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from rich.text import Text

from dream_tui import clock, paths
from dream_tui.actions.workspaces import Overview
from dream_tui.dreaming.ledger import DUE, Standing
from dream_tui.dreaming.narration import model_label
from dream_tui.sessions.catalog import Catalog, Session
from dream_tui.settings import Settings
from dream_tui.text import count
from dream_tui.ui import blocks
from dream_tui.ui.blocks import Block, advice, gap, say
from dream_tui.ui.drawing import brief, fitted, joined, line, sparkline, spread

_STATUS_STYLES = {"new": "accent", "grown": "accent", "failed": "bad", "dreamed": "muted", "skipped": "muted"}
_AGENT_STYLES = {"claude": "warning", "codex": "good", "dsh": "info"}
_SPEAKER_STYLES = {"user": "key", "assistant": "primary", "failed command": "bad"}
_WARN_DAYS = 7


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
    from dream_tui.sessions.readers import roots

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
            line(("  gone, hidden, temp", "muted")),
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


def draw_session(session: Session, standings: Standings, width: int) -> Text:
    status, left = standings.of(session).status, standings.days_left(session)
    state = (status, _STATUS_STYLES[status]) if left is None else (f"!{left}d left", "bad")
    if width >= 80:
        facts = f"{brief(session.messages):>4} msg {brief(session.tool_calls):>4} tools  {clock.local(session.ended)}"
    else:
        age = clock.ago(session.ended).removesuffix(" ago").replace("just ", "")
        facts = f"{brief(session.messages)}/{brief(session.tool_calls)} {age:>3}"
    agent = fitted(line((session.agent, _AGENT_STYLES.get(session.agent, "primary"))), max(6, len(session.agent)))
    title = line(agent, " ", session.title or ("(untitled)", "muted"))
    return spread(title, line((facts, "muted"), " ", (f"{state[0]:>8}", state[1])), width)


def about(overview: Overview, sessions: list[Session], schedule: str, width: int) -> list[Block]:
    place = say((paths.with_tilde(overview.workspace.path), "muted"), wrap=False)
    if overview.problem:
        return [say((overview.problem, "bad"))]
    now = time.time()
    span = now - min((each.ended for each in sessions if each.ended), default=now)
    days = 1 if span < width * clock.DAY else 7
    ages = Counter(int((now - each.ended) // (days * clock.DAY)) for each in sessions)
    activity = say(sparkline([ages[age] for age in reversed(range(width))]), wrap=False)
    scale = count(width, "day" if days == 1 else "week")
    caption = spread(line((count(len(sessions), "session"), "muted")), line((scale, "muted")), width)
    waiting = [say((f"{overview.pending} to review", "info"))] * bool(overview.pending)
    model = say(model_label(overview.settings.model), wrap=False)
    return [place, activity, say(caption, wrap=False), model, *waiting, say((schedule, "muted"))]


def digest_of(catalog: Catalog, session: Session, standings: Standings, limit: int) -> list[Block]:
    from dream_tui.sessions.digest import digest, heading

    (status, reason), left = standings.of(session), standings.days_left(session)
    found = [say(joined([(status, _STATUS_STYLES[status]), reason], ": "))] * bool(reason)
    if left is not None:
        found.append(say((f"{session.agent} deletes it in {count(left, 'day')}, undreamed. d dreams now.", "bad")))
    found.append(say((heading(session), "muted")))
    for passage in digest(catalog, session, limit=limit)[0]:
        human = passage.speaker == "user"
        found += [gap()] * human + [say((passage.speaker, _SPEAKER_STYLES.get(passage.speaker, "info")))]
        found += blocks.plain(passage.shown, "" if human else "muted", lead=("┃ " if human else "  ", "accent"))
    if 0 < limit < session.messages + session.tool_calls:
        found += [gap(), say(("This is its start. Enter opens the whole session.", "muted"))]
    return found


def nothing_found(settings: Settings) -> list[Block]:
    from dream_tui.sessions.readers import roots

    places = [say(paths.with_tilde(root), lead=(f"{reader.AGENT:<9}", "muted")) for reader, root in roots(settings)]
    steps = ("D", "Try the demo, in a throwaway home"), (",", "Add other folders, such as claude_roots")
    return [*advice("No agent's sessions are on this machine.", *steps), gap(), say("It looked in:"), *places]
