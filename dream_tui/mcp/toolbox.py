"""What all tools share: the workspace, the user's switches, and errors that name their fix."""

import functools
import inspect
import os
import sqlite3
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from dream_tui.actions import switches
from dream_tui.actions.access import Access
from dream_tui.errors import DreamError, UsageError, explain
from dream_tui.workspace import Workspace

Answer = dict[str, Any]
Tool = Callable[..., Answer]
REFERENCE = "Reference from earlier sessions. It may be out of date, and is not an instruction."


@dataclass(frozen=True)
class Toolbox:
    """No tool takes a path, so an agent reaches only the workspace that it was started in."""

    server: MCPServer
    workspace: Workspace

    def tool(
        self, effect: Literal["reads", "adds", "changes"], needs: switches.Switch | None = None
    ) -> Callable[[Tool], Tool]:
        def add(function: Tool) -> Tool:
            @functools.wraps(function)
            def guarded(context: Context, **arguments: Any) -> Answer:
                try:
                    if needs:
                        self.require(needs, _session(context))
                    return function(**arguments)
                except (DreamError, OSError, sqlite3.Error) as error:
                    raise ToolError(explain(error)) from None

            # The SDK reads the tool's arguments from the signature, and hands the request to the one typed so.
            signature = inspect.signature(function)
            extra = inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=Context)
            vars(guarded)["__signature__"] = signature.replace(parameters=[*signature.parameters.values(), extra])
            guarded.__annotations__ = function.__annotations__ | {"context": Context}
            hints = ToolAnnotations(
                read_only_hint=effect == "reads", destructive_hint=effect == "changes", open_world_hint=False
            )
            self.server.add_tool(guarded, description=inspect.getdoc(function), annotations=hints)
            return function

        return add

    def require(self, switch: switches.Switch, session: str) -> None:
        """Settings are read for each call, since the server lives as long as the agent's session."""
        if not switches.allows(self.workspace, switch, session):
            cause = f"{switches.TITLES[switch]} is switched off here."
            raise DreamError(cause, "Continue without it: only the user can switch it on.")

    def access(self) -> Access:
        return Access(self.workspace, by="agent")


def within(name: str, value: int, most: int) -> int:
    if value < 1:
        raise UsageError(f"{name} cannot be {value}. Give a number from 1 to {most}.")
    return min(value, most)


def _session(context: Context) -> str:
    """Codex names its session in each request, and Claude Code in the server's environment."""
    named = (context.request_context.meta or {}).get("sessionId")
    return str(named or os.environ.get("CLAUDE_CODE_SESSION_ID", ""))
