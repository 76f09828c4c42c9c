"""Recent sessions, as digests."""

from dream_tui import clock, settings
from dream_tui.actions import switches
from dream_tui.actions.sessions import Session, SessionBrowser, catch_up
from dream_tui.errors import DreamError
from dream_tui.mcp.toolbox import REFERENCE, Answer, Toolbox, within
from dream_tui.text import shorten

_ROOM = 24_000
"""Characters in one answer. Agents cut a longer one, or put it in a file."""
_LONGEST_TURN = 2000


def register(toolbox: Toolbox) -> None:
    @toolbox.tool("reads", needs="use")
    def dream_digest(limit: int = 5, session: str = "") -> Answer:
        """Digests of this project's latest sessions with any agent, newest first, with secrets masked: what the
        user typed, the replies in short, and failed commands. Give a session's id to see more of that one."""
        if settings.load(toolbox.workspace).excluded:
            raise DreamError("The user has excluded this workspace's sessions.", "Continue without them.")
        catch_up(toolbox.workspace)
        with SessionBrowser() as browser:
            found = [each for each in browser.sessions(toolbox.workspace) if _is_offered(each, session)]
            if session and not found:
                raise DreamError(f"This workspace has no session {session!r}.", "Leave it out to list the latest.")
            found = found[: within("limit", limit, 20)]
            return {"note": REFERENCE, "sessions": [_digest(browser, each, _ROOM // len(found)) for each in found]}


def _is_offered(session: Session, id_start: str) -> bool:
    is_named = session.id.removeprefix("session-").startswith(id_start.removeprefix("session-"))
    return is_named and bool(session.prompts) and switches.is_on(session.id, "contribute")


def _digest(browser: SessionBrowser, session: Session, room: int) -> Answer:
    """Where not all fits, the user's words come before the rest, and later turns before earlier ones."""
    excerpts = browser.digest(session)
    lines = [f"{each.speaker}: {shorten(each.shown, min(_LONGEST_TURN, room // 2))}" for each in excerpts]
    by_worth = sorted(range(len(lines)), key=lambda number: (excerpts[number].turn.kind != "human", -number))
    kept = set()
    for number in by_worth:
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
