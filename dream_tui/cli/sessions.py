"""workspaces, sessions, show and search."""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from dream_tui import clock, paths, settings
from dream_tui.cli.common import answer, command, open_catalog, short_id, table, warn
from dream_tui.sessions.catalog.queries import Session
from dream_tui.text import headline
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.dreaming.ledger import Standing

everywhere = click.option("--all", "everywhere", is_flag=True, help="In every workspace.")


@command()
def workspaces(workspace: Workspace) -> None:
    """List the workspaces, most recently active first."""
    from dream_tui.actions.workspaces import overviews
    from dream_tui.dreaming.run.narration import model_label

    with open_catalog(workspace) as catalog:
        found = overviews(catalog, workspace)
    # The current folder counts only if it has sessions or memory, or was asked for.
    named = "dream.workspace" in click.get_current_context().meta
    found = [e for e in found if e.active or named or e.workspace.data.exists() or (e.layout and e.layout.files())]
    rows: list[dict[str, Any]] = [
        {
            "path": str(each.workspace.path),
            "layout": each.layout and each.layout.name,
            "repo": str(each.workspace.data / "repo"),
            "published": each.layout and each.layout.index and str(each.layout.index),
            "model": each.settings.model,
            "sessions": each.sessions,
            "undreamed": each.undreamed,
            "pending": each.pending,
            "gone": each.workspace.gone,
            "problem": each.problem,
        }
        for each in found
    ]
    for problem in dict.fromkeys(each.problem for each in found if each.problem):
        warn(problem)
    cells = (
        (
            paths.with_tilde(row["path"]) + " (gone)" * row["gone"],
            *(row[key] for key in ("sessions", "undreamed", "pending", "layout")),
            model_label(row["model"]),
        )
        for row in rows
    )
    answer(rows, table(("WORKSPACE", "SESSIONS", "UNDREAMED", "PENDING", "LAYOUT", "MODEL"), cells, _none_found()))


@command()
@everywhere
@click.option("--subagents", is_flag=True, help="Subagents' sessions too.")
def sessions(workspace: Workspace, everywhere: bool, subagents: bool) -> None:
    """List sessions, newest first, with what became of each."""
    with open_catalog(workspace) as catalog:
        found = catalog.sessions(None if everywhere else workspace, subagents=subagents)
    rows = list(map(_describer(), found))
    cells = (
        (
            *(short_id(session.id), session.agent, clock.local(session.ended), session.messages),
            row["status"],
            headline(session.title, 50) + (f" ({row['reason']})" if row["reason"] else ""),
        )
        for session, row in zip(found, rows, strict=True)
    )
    empty = _none_found() if everywhere else f"{workspace.path} has no sessions. Try --all."
    answer(rows, table(("ID", "AGENT", "ENDED", "MESSAGES", "STATUS", "TITLE"), cells, empty))


@command()
@click.argument("session_id", metavar="ID")
@click.option("--digest", is_flag=True, help="Only what a dream would read.")
def show(workspace: Workspace, session_id: str, digest: bool) -> None:
    """Print a session's turns."""
    from dream_tui.sessions import digest as digests

    with open_catalog(workspace) as catalog:
        session = catalog.session(session_id)
        if digest:
            excerpts = digests.digest(catalog, session)[0]
            turns, texts = [each.turn for each in excerpts], {each.turn.key: each.shown for each in excerpts}
        else:
            turns = list(catalog.turns(session))
            texts = catalog.texts(turns)
    rows = [
        {"id": turn.id, "role": turn.role, "kind": turn.kind, "text": texts[turn.key], "time": _iso(turn.time)}
        for turn in turns
    ]

    def lines() -> Iterator[str]:
        yield digests.heading(session)
        for turn in turns:
            yield f"\n--- {turn.role}{' (failed)' * turn.failed}, {clock.local(turn.time)}\n{texts[turn.key]}"

    answer(_describer()(session) | {"turns": rows}, lines())


@command(free_text=True)
@click.argument("query", nargs=-1, required=True)
@everywhere
@click.option("--limit", default=50, show_default=True, type=click.IntRange(1))
def search(workspace: Workspace, query: tuple[str, ...], everywhere: bool, limit: int) -> None:
    """Search transcripts for words and "quoted phrases"."""
    from dream_tui.sessions.search import search as find

    left_out = settings.excluded_paths() if everywhere else frozenset()
    with open_catalog(workspace) as catalog:
        hits = find(catalog, " ".join(query), None if everywhere else workspace, limit, left_out)
    rows = [
        {"session": hit.session.id, "turn": hit.turn.id, "snippet": hit.snippet, "workspace": hit.session.workspace}
        for hit in hits
    ]
    cells = ((short_id(h.session.id), clock.local(h.turn.time), h.turn.role, h.snippet) for h in hits)
    answer(rows, table(("SESSION", "TIME", "ROLE", "TEXT"), cells, "Nothing found." + " Try --all." * (not everywhere)))


def _describer() -> Callable[[Session], dict[str, Any]]:
    from dream_tui.actions.workspaces import standings

    @cache
    def standing_in(path: str) -> "Callable[[Session], Standing]":
        workspace = Workspace(Path(path))
        return standings(workspace, settings.load(workspace))

    def describe(session: Session) -> dict[str, Any]:
        row = {key: getattr(session, key) for key in ("id", "agent", "workspace", "title", "messages", "tool_calls")}
        row |= {"started": _iso(session.started), "ended": _iso(session.ended), "parent": session.parent or None}
        return row | standing_in(session.workspace)(session)._asdict()

    return describe


def _iso(moment: float) -> str | None:
    return clock.iso(moment) if moment else None


def _none_found() -> str:
    from dream_tui.sessions.readers.stores import roots

    looked = ", ".join(paths.with_tilde(root) for _, root in roots(settings.load()))
    return f"No sessions were found in {looked}. `dream demo` shows the product on made-up ones."
