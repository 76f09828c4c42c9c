"""The `dream` command. A command's module is imported only when it is used, which keeps every start short."""

import gc
import importlib
import os
import sqlite3
import sys
from collections.abc import Sequence
from io import TextIOWrapper
from typing import cast

import click

from dream_tui import __version__
from dream_tui.cli.common import json_option, open_app, warn, workspace_option
from dream_tui.errors import DreamError, explain

_COMMANDS = {
    "sessions": ("workspaces", "sessions", "show", "resume", "search"),
    "worktrees": ("worktrees",),
    "dreams": ("run", "watch", "stop", "demo"),
    "patterns": ("patterns",),
    "report": ("report",),
    "memory": ("memory",),
    "review": ("review",),
    "history": ("log", "diff", "revert"),
    "journal": ("journal",),
    "sync": ("sync", "relink"),
    "install": ("install", "uninstall"),
    "recall": ("recall", "switch"),
    "context": ("context",),
    "hook": ("hook",),
    "settings": ("model", "config"),
    "bridge": ("bridge",),
    "tidy": ("tidy",),
    "skill": ("skill",),
    "mcp": ("mcp",),
    "doctor": ("doctor",),
}
"""Command names by module. Each is the module's attribute of that name, or of that name with `_command`."""
_COLLECTION_THRESHOLDS = 10_000, 2, 2
"""Python's own collect young objects dozens of times during imports. Old ones are collected about as often."""


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for names in _COMMANDS.values() for name in names]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _COMMANDS.items():
            if cmd_name in names:
                found = vars(importlib.import_module(f"dream_tui.cli.{module}"))
                command: click.Command = found.get(f"{cmd_name}_command") or found[cmd_name]
                return command
        return None


@click.group(cls=_Commands, invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="dream-tui")
@workspace_option
@json_option
@click.option("--read-only", is_flag=True, help="Open the app in read-only mode.")
@click.pass_context
def dream(context: click.Context, read_only: bool) -> None:
    """Turn coding agents' past sessions into memory. Without a command, open the app."""
    if context.invoked_subcommand is None:
        open_app(read_only)
    elif read_only:
        raise click.UsageError("--read-only is for the app. Leave out the command, or the flag.")


def execute(arguments: Sequence[str]) -> int:
    """Run one command line, and give its exit code."""
    try:
        code = dream.main(list(arguments), "dream", standalone_mode=False)
        sys.stdout.flush()
        return code if isinstance(code, int) else 0
    except click.UsageError as error:
        warn(_usage_message(error))
        return 2
    except click.Abort:
        warn("Stopped.")
        return 1
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (DreamError, OSError, UnicodeError) as error:
        warn(explain(error))
        return getattr(error, "exit_code", 1)
    except sqlite3.Error as error:
        warn(f"The session cache cannot be used: {error}. Check the disk, or delete dream's cache folder.")
        return 1


def _usage_message(error: click.UsageError) -> str:
    message = error.format_message()
    if isinstance(error, click.NoSuchOption):
        message += " Put -- before text that starts with a dash."
    command_path = error.ctx.command_path if error.ctx else "dream"
    return f"{message} See `{command_path} --help`."


def main() -> None:
    gc.freeze()  # What was imported lives on, and collecting it would cost 15 ms of each start.
    gc.set_threshold(*_COLLECTION_THRESHOLDS)
    _use_utf8()
    code = execute(sys.argv[1:])
    gc.freeze()  # Python would collect once more as it exits.
    sys.exit(code)


def _use_utf8() -> None:
    """Whatever the locale says, since agents write their files and name their folders so."""
    if sys.getfilesystemencoding() != "utf-8" and os.environ.get("PYTHONUTF8") != "1":
        os.execve(sys.executable, sys.orig_argv, os.environ | {"PYTHONUTF8": "1"})  # Only a start can set it.
    for stream in filter(None, (sys.stdin, sys.stdout, sys.stderr)):
        cast(TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="replace")
