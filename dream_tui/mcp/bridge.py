"""The AGENTS.md bridge."""

from typing import Literal

from dream_tui.actions import bridge
from dream_tui.actions.access import Access
from dream_tui.errors import DreamError, UsageError
from dream_tui.mcp.toolbox import Answer, Toolbox, within


def register(toolbox: Toolbox) -> None:
    previewed: bridge.BridgePreview | None = None

    @toolbox.tool("changes", needs="use")
    def dream_bridge(
        action: Literal["preview", "apply", "rollback"] = "preview",
        entries: list[str] | None = None,
        limit: int | None = None,
        token: str = "",
        file: Literal["AGENTS.md", "CLAUDE.md", "GEMINI.md"] | None = None,
    ) -> Answer:
        """Keep the best entries in one marked block of AGENTS.md. Preview first, with entry ids or a limit if you
        wish, and show the user the diff. Apply then writes exactly that preview, named by its token.
        Rollback undoes the last apply. A preview may name another file for a new block."""
        nonlocal previewed
        access, choice = toolbox.access(), _choice(entries, limit)
        if action == "rollback":
            previewed, diff = None, bridge.roll_back(access)
            return {"changed": diff is not None, "diff": diff or ""}
        if action == "preview":
            previewed = bridge.preview(access, choice, file or "")
            return previewed.summary | {"token": previewed.token}
        return _apply(access, previewed, choice, token)


def _choice(entries: list[str] | None, limit: int | None) -> bridge.Choice | None:
    if limit is not None:
        return bridge.Choice(tuple(entries or ()), within("limit", limit, 1000))
    return bridge.Choice(tuple(entries)) if entries else None


def _apply(access: Access, previewed: bridge.BridgePreview | None, choice: bridge.Choice | None, token: str) -> Answer:
    if previewed is None:
        raise UsageError("Nothing was previewed, so nothing was written.", "Call dream_bridge with preview first.")
    other_token = token not in ("", previewed.token)
    if other_token or (choice and bridge.preview(access, choice).choice != previewed.choice):
        raise DreamError("That is not the latest preview, so nothing was written.", "Preview it again.")
    commit = bridge.apply(access, previewed)
    return {"path": str(previewed.path), "changed": commit is not None, "commit": commit}
