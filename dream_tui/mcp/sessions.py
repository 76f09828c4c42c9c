"""Recent sessions, as digests."""

from dream_tui import clock, settings
from dream_tui.delivery import switches
from dream_tui.errors import DreamError
from dream_tui.mcp.toolbox import REFERENCE, Answer, Toolbox, within
from dream_tui.sessions.catalog.indexer import refresh
from dream_tui.sessions.catalog.queries import Catalog, Session
from dream_tui.sessions.digest import digest
from dream_tui.text import shorten

_ROOM = 24_000
"""Characters in one answer. Agents cut a longer one, or put it in a file."""
_LONGEST_TURN = 2000


def register(toolbox: Toolbox) -> None:
    @toolbox.tool("reads", needs="use")
    def dream_digest(limit: int = 5, session: str = "") -> Answer:
        """Digests of this project's latest sessions with any agent, newest first, with secrets masked: what the
        user typed, the replies in short, and failed commands. Give a session's id to see more of that one."""
        chosen, workspace = settings.load(toolbox.workspace), toolbox.workspace
        if chosen.excluded:
            raise DreamError("The user has excluded this workspace's sessions. Go on without them.")
        refresh(settings.load(), [workspace])
        with Catalog(chosen) as catalog:
            own = (each for each in catalog.sessions(workspace) if each.prompts and switches.contributes(each.id))
            found = [
                each for each in own if each.id.removeprefix("session-").startswith(session.removeprefix("session-"))
            ]
            if session and not found:
                raise DreamError(f"This workspace has no session {session!r}. Leave it out to list the latest.")
            found = found[: within("limit", limit, 20)]
            return {"note": REFERENCE, "sessions": [_digest(catalog, each, _ROOM // len(found)) for each in found]}


def _digest(catalog: Catalog, session: Session, room: int) -> Answer:
    """Where not all fits, the user's words come before the rest, and later turns before earlier ones."""
    excerpts, _ = digest(catalog, session)
    lines = [f"{each.speaker}: {shorten(each.shown, min(_LONGEST_TURN, room // 2))}" for each in excerpts]
    kept = set()
    for number in sorted(range(len(lines)), key=lambda n: (excerpts[n].turn.kind != "human", -n)):
        if len(lines[number]) <= room:
            kept.add(number)
            room -= len(lines[number])
    return {
        "id": session.id,
        "agent": session.agent,
        "title": session.title,
        "started": clock.iso(session.started),
        "messages": session.messages,
        "tool_calls": session.tool_calls,
        "turns": [lines[number] for number in sorted(kept)],
        "turns_left_out": len(lines) - len(kept),
    }
