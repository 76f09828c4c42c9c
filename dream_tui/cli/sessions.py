"""workspaces, sessions, show, resume and search."""

import os
import sys
from collections.abc import Callable, Iterator
from datetime import datetime, timedelta
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dream_tui import clock, paths
from dream_tui.actions.sessions import Session, SessionBrowser, SessionFilter, Turn, heading, stores
from dream_tui.cli.common import (
    answer,
    command,
    memory_of,
    read_new_sessions,
    reading_progress,
    say,
    short_id,
    table,
    wants_json,
    warn,
)
from dream_tui.errors import DreamError, UsageError, explain
from dream_tui.text import headline
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.sessions import Work
    from dream_tui.actions.workspaces import Overview

everywhere = click.option("--all", "everywhere", is_flag=True, help="Include every workspace.")
_ENTRIES_SHOWN = 5
_AGENTS = click.Choice(["claude", "codex", "dsh", "gemini", "opencode", "openclaw"], case_sensitive=False)
_DAY = click.DateTime(["%Y-%m-%d"])
_BESIDE_THE_TITLE = 70


@command()
def workspaces(workspace: Workspace) -> None:
    """List the workspaces, most recently active first."""
    from dream_tui.actions.workspaces import filled_in, listed

    workspace = read_new_sessions(workspace)
    found = [filled_in(overview) for overview in listed(workspace, warn)]
    if "dream.workspace" not in click.get_current_context().meta:
        found = [overview for overview in found if overview.in_use]  # The current folder may be no project at all.
    for problem in dict.fromkeys(each.problem for each in found if each.problem):
        warn(problem)
    header = ("WORKSPACE", "SESSIONS", "NEW", "TO REVIEW", "LOCATION", "MODEL")
    answer(list(map(_overview_as_json, found)), table(header, map(_overview_cells, found), _none_found()))
    if not wants_json() and any(overview.guessed for overview in found):
        say("\nDream guessed the projects of deleted worktrees. `dream worktrees --all` says why, and how to undo it.")


def _overview_as_json(overview: "Overview") -> dict[str, Any]:
    layout = overview.layout
    return {
        "path": str(overview.workspace.path),
        "layout": layout.name if layout else None,
        "repo": str(overview.workspace.data / "repo"),
        "published": str(layout.index) if layout and layout.index else None,
        "model": overview.settings.model,
        "sessions": overview.sessions,
        "undreamed": overview.unread,
        "pending": overview.pending,
        "gone": overview.workspace.gone,
        "problem": overview.problem,
        "worktrees": [{"path": str(each.folder), "guessed": each.join.is_guess} for each in overview.joined],
    }


def _overview_cells(overview: "Overview") -> tuple[object, ...]:
    from dream_tui.dreaming.run.narration import model_label

    place = paths.with_tilde(overview.workspace.path)
    if overview.workspace.gone:
        place += " (gone)"
    if overview.guessed:
        place += f" (+{len(overview.guessed)} guessed)"
    layout = overview.layout.name if overview.layout else None
    return place, overview.sessions, overview.unread, overview.pending, layout, model_label(overview.settings.model)


@command()
@everywhere
@click.option("--subagents", is_flag=True, help="Include subagents' sessions.")
@click.option("--agent", type=_AGENTS, help="List only this agent's sessions.")
@click.option("--branch", default="", metavar="NAME", help="List only sessions on this branch.")
@click.option("--file", default="", metavar="PATH", help="List only sessions that changed this file or folder.")
@click.option("--since", type=_DAY, metavar="YYYY-MM-DD", help="List only sessions from this day on.")
@click.option("--until", type=_DAY, metavar="YYYY-MM-DD", help="List only sessions up to this day.")
def sessions(workspace: Workspace, everywhere: bool, subagents: bool, **filters: Any) -> None:
    """List sessions, newest first. The status says whether a dream has read each."""
    workspace = read_new_sessions(workspace)
    only = _session_filter(workspace, **filters)
    with SessionBrowser() as browser:
        found = browser.sessions(None if everywhere else workspace, subagents=subagents, only=only)
    rows = list(map(_describer(), found))
    cells = (_session_cells(session, row["status"], row["reason"]) for session, row in zip(found, rows, strict=True))
    if any(only):
        empty = "No session matches these filters."
    else:
        empty = _none_found() if everywhere else f"{workspace.path} has no sessions. Try --all."
    answer(rows, table(("ID", "AGENT", "ENDED", "MESSAGES", "STATUS", "TITLE"), cells, empty))


def _session_filter(
    workspace: Workspace, agent: str | None, branch: str, file: str, since: datetime | None, until: datetime | None
) -> SessionFilter:
    if file.startswith(("/", "./", "../")):
        # Without the workspace's folder, the path is found in its worktrees too.
        file = os.path.abspath(file).removeprefix(f"{workspace.path}/")
    try:
        start = since.timestamp() if since else 0
        end = (until + timedelta(days=1)).timestamp() if until else 0
    except (ValueError, OverflowError):
        raise UsageError("That date is out of range.", "Give a day such as 2026-05-28.") from None
    return SessionFilter(agent or "", branch, file, start, end)


def _session_cells(session: Session, status: str, reason: str) -> tuple[object, ...]:
    import shutil  # It loads three compression libraries, which a search has no time for.

    title = headline(session.title, max(50, shutil.get_terminal_size().columns - _BESIDE_THE_TITLE))
    if reason:
        title += f" ({reason})"
    return short_id(session.id), session.agent, clock.local(session.ended), session.messages, status, title


@command()
@click.argument("session_id", metavar="ID")
@click.option("--digest", is_flag=True, help="Print only what a dream would read.")
def show(workspace: Workspace, session_id: str, digest: bool) -> None:
    """Print a session's turns."""
    read_new_sessions(workspace)
    with SessionBrowser() as browser:
        session = browser.session(session_id)
        work = browser.work(session)
        if digest:
            shown = [(excerpt.turn, excerpt.shown) for excerpt in browser.digest(session)]
        else:
            turns = list(browser.turns(session))
            texts = browser.texts(turns)
            shown = [(turn, texts[turn.key]) for turn in turns]
    rows = [
        {"id": turn.id, "role": turn.role, "kind": turn.kind, "text": text, "time": _iso(turn.time)}
        for turn, text in shown
    ]
    done = {"files": work.files, "commits": [commit._asdict() for commit in work.commits]}
    answer(_describer()(session) | done | {"turns": rows}, _turn_lines(session, work, shown))


def _turn_lines(session: Session, work: "Work", shown: list[tuple[Turn, str]]) -> Iterator[str]:
    yield heading(session)
    if work.branches:
        yield f"Branch: {', '.join(work.branches)}"
    yield from (f"Changed: {file}" for file in work.files)
    yield from (f"Commit: {commit.id} {commit.subject}" for commit in work.commits)
    for turn, text in shown:
        role = f"{turn.role} (failed)" if turn.failed else turn.role
        yield f"\n--- {role}, {clock.local(turn.time)}\n{text}"


@command("resume")
@click.argument("session_id", metavar="ID")
def resume_command(workspace: Workspace, session_id: str) -> int:
    """Resume a session in its agent and folder. With --json, only print how."""
    from dream_tui.actions import resume

    read_new_sessions(workspace)
    with SessionBrowser() as browser:
        wanted = resume.resumption(browser, browser.session(session_id))
    if wants_json():
        answer(wanted._asdict())
        return 0
    return resume.run(wanted)


@command("search", free_text=True)
@click.argument("query", nargs=-1, required=True)
@everywhere
@click.option("--limit", default=50, show_default=True, type=click.IntRange(1), help="List at most this many matches.")
@click.option(
    "--wait/--no-wait",
    default=None,
    help="Whether the first search of a large history waits for the tool calls too. Default: only a script waits.",
)
def search_command(
    workspace: Workspace, query: tuple[str, ...], everywhere: bool, limit: int, wait: bool | None
) -> None:
    """Search transcripts for words and "quoted phrases". Entries that have the words are listed first."""
    from dream_tui.actions import search

    if wait is None:
        wait = wants_json() or not sys.stdout.isatty()
    words = " ".join(query)
    with reading_progress() as progress:
        hits = None if wait else search.first_turns(words, workspace, everywhere, limit, progress)
    is_complete = hits is None
    if hits is None:
        workspace = read_new_sessions(workspace, for_memory=False)
        hits = search.turns(words, None if everywhere else workspace, limit, warn)
    rows = [
        {"session": hit.session.id, "turn": hit.turn.id, "snippet": hit.snippet, "workspace": hit.session.workspace}
        for hit in hits
    ]
    cells = ((short_id(hit.session.id), clock.local(hit.turn.time), hit.turn.role, hit.snippet) for hit in hits)
    remembered = [] if wants_json() else _remembered(workspace, " ".join(search.query_words(words)))
    empty = "No session matches." if remembered else "Nothing found."
    advice = "" if everywhere else " Try --all."
    answer(rows, chain(remembered, table(("SESSION", "TIME", "ROLE", "TEXT"), cells, empty + advice)))
    if not is_complete:
        warn("This search is incomplete: tool calls are still being read, in the background. Search again to get them.")


def _remembered(workspace: Workspace, words: str) -> list[str]:
    """Lines for the active entries with these words, in the project's memory and in the personal one."""
    holders = [each for each in (workspace, Workspace.personal()) if words and each.has_memory]
    if not holders:
        return []
    from dream_tui.actions import entries

    lines = []
    for holder in holders:
        try:
            found = [each for each in entries.peek(memory_of(holder)).matching(words) if each.status == "active"]
        except (DreamError, OSError) as error:
            warn(f"The entries of {holder.name} were not searched. {explain(error)}")
            continue
        place = "personal memory" if holder.is_personal else "memory"
        lines += [f"In {place} as {each.id}: {headline(each.text, 200)}" for each in found[:_ENTRIES_SHOWN]]
    return lines


def _describer() -> Callable[[Session], dict[str, Any]]:
    """It reads each workspace's ledger once."""
    from dream_tui.actions.workspaces import standings_in

    standings_of = cache(lambda path: standings_in(Workspace(Path(path))))

    def describe(session: Session) -> dict[str, Any]:
        row = {key: getattr(session, key) for key in ("id", "agent", "workspace", "title", "messages", "tool_calls")}
        row |= {"started": _iso(session.started), "ended": _iso(session.ended), "parent": session.parent or None}
        status, reason, _ = standings_of(session.workspace)(session)
        return row | {"branch": session.branch or None, "status": status, "reason": reason}

    return describe


def _iso(moment: float) -> str | None:
    return clock.iso(moment) if moment else None


def _none_found() -> str:
    looked = ", ".join(paths.with_tilde(root) for _, root in stores())
    return f"No sessions were found in {looked}. `dream demo` shows the product on made-up ones."
