"""mcp."""

import os

import click

from dream_tui.cli.common import current_workspace, workspace_option


@click.command("mcp")
@workspace_option
@click.pass_context
def mcp_command(context: click.Context) -> None:
    """Run this workspace's MCP server, on stdin and stdout."""
    from dream_tui.mcp.server import build

    if folder := os.environ.get("CLAUDE_PROJECT_DIR"):
        context.meta.setdefault("dream.workspace", folder)
    build(current_workspace()).run("stdio")
