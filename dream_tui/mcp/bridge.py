"""The AGENTS.md bridge."""

from typing import Literal

from dream_tui.delivery.bridge import bridge
from dream_tui.errors import DreamError, UsageError
from dream_tui.mcp.toolbox import Answer, Toolbox, within


def register(toolbox: Toolbox) -> None:
    previewed: bridge.Plan | None = None

    @toolbox.tool("changes", needs="use")
    def dream_bridge(
        action: Literal["preview", "apply", "rollback"] = "preview",
        entries: list[str] | None = None,
        limit: int | None = None,
        token: str = "",
    ) -> Answer:
        """Keep the best entries in one marked block of AGENTS.md. Preview first, with entry ids or a limit if you
        wish, and show the user the diff. Apply then writes exactly that preview, named by its token.
        Rollback undoes the last apply."""
        nonlocal previewed
        memory = toolbox.memory()
        wished = entries or limit is not None
        choice = (
            bridge.Choice(tuple(entries or ()), 0 if limit is None else within("limit", limit, 1000))
            if wished
            else None
        )
        if action == "rollback":
            previewed, diff = None, bridge.rollback(memory, "agent")
            return {"changed": diff is not None, "diff": diff or ""}
        if action == "preview":
            previewed = bridge.preview(memory, choice)
            return previewed.summary | {"token": previewed.token}
        if previewed is None:
            raise UsageError("Nothing was previewed, so nothing was written. Call dream_bridge with preview first.")
        if token not in ("", previewed.token) or (choice and bridge.preview(memory, choice).choice != previewed.choice):
            raise DreamError("That is not the latest preview, so nothing was written. Preview it again.")
        commit = bridge.apply(memory, previewed, "agent")
        return {"path": str(previewed.path), "changed": commit is not None, "commit": commit}
