"""What all commands share: the workspace, JSON or text, questions, and progress."""

import functools
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click
import msgspec

from dream_tui import settings
from dream_tui.errors import UsageError
from dream_tui.text import one_line, printable
from dream_tui.workspace import Workspace

if TYPE_CHECKING:
    from dream_tui.actions.access import Access

Function = Callable[..., Any]


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    """In the context that all levels share, so that a flag may stand before a subcommand or after it."""
    if value:
        context.meta[f"dream.{option.name}"] = value


workspace_option = click.option(
    "-w",
    "--workspace",
    metavar="PATH",
    expose_value=False,
    callback=_remember,
    help="The project's folder. Default: the current folder.",
)
json_option = click.option("--json", is_flag=True, expose_value=False, callback=_remember, help="Print only JSON.")

personal_option = click.option(
    "--personal",
    is_flag=True,
    expose_value=False,
    callback=_remember,
    help="Use your personal memory, which applies to every project.",
)


class _FreeText(click.Command):
    """A word that no option could be, such as "- Use ruff." or "-1", is text. A misspelt option is still an error."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        is_text = re.compile(r"-[\d.]|-[^=]*\s").match
        return super().parse_args(ctx, [f" {word}" if is_text(word) else word for word in args])


def command(
    name: str | None = None, group: click.Group | None = None, *, free_text: bool = False
) -> Callable[[Function], click.Command]:
    """A command with -w and --json. Its function gets the workspace first. Free text may start with a dash."""

    def decorate(function: Function) -> click.Command:
        @functools.wraps(function)
        def with_workspace(**arguments: Any) -> Any:
            return function(current_workspace(), **arguments)

        declare = (group or click).command(name, cls=_FreeText if free_text else click.Command)
        return declare(workspace_option(json_option(with_workspace)))

    return decorate


def group(function: Function) -> click.Group:
    """A group whose function runs when no subcommand is given."""

    @functools.wraps(function)
    def alone(**arguments: Any) -> None:
        if click.get_current_context().invoked_subcommand is None:
            function(current_workspace(), **arguments)

    name = function.__name__.removesuffix("_command")
    return click.group(name, invoke_without_command=True)(workspace_option(json_option(alone)))


def current_workspace() -> Workspace:
    return Workspace.personal() if click.get_current_context().meta.get("dream.personal") else current_project()


def current_project() -> Workspace:
    try:
        folder = _named_folder() or os.getcwd()
    except FileNotFoundError:
        raise UsageError("The current folder is gone. Name a workspace with -w.") from None
    if os.path.isfile(folder):
        raise UsageError(f"{folder} is a file. Give -w a project's folder.")
    return Workspace.containing(folder)


def _named_folder() -> str | None:
    return click.get_current_context().meta.get("dream.workspace")


def wants_json() -> bool:
    return bool(click.get_current_context().meta.get("dream.json"))


def answer(value: object, lines: str | Iterable[str] = ()) -> None:
    """Print `value` under --json, and otherwise `lines`."""
    if wants_json():
        click.echo(msgspec.json.encode(value).decode())
    else:
        for line in [lines] if isinstance(lines, str) else lines:
            say(line)


def say(text: str) -> None:
    """For people. Under --json it goes to stderr."""
    click.echo(printable(text), err=wants_json())


def warn(text: str) -> None:
    click.echo(printable(f"dream: {text}"), err=True)


def table(header: Sequence[str], rows: Iterable[Sequence[object]], empty: str) -> Iterable[str]:
    cells = [[one_line(str(cell)) for cell in row] for row in rows]
    if not cells:
        yield empty
        return
    from rich.cells import cell_len, set_cell_size

    widths = [max(map(cell_len, column)) for column in zip(header, *cells, strict=True)]
    for row in (header, *cells):
        yield "  ".join(set_cell_size(cell, width) for cell, width in zip(row, widths, strict=True)).rstrip()


def short_id(session: str) -> str:
    return session.removeprefix("session-")[:18]


def checked_options(**given: str | None) -> dict[str, Any]:
    """The options that were given, each checked as the setting of its name."""
    return {key: settings.checked(key, value) for key, value in given.items() if value is not None}


def at_endpoint(chosen: settings.Settings) -> str:
    """What follows a model's name."""
    return f" at {chosen.api_base}" if chosen.api_base and chosen.model != settings.OFFLINE else ""


def interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def confirm(question: str, default: bool) -> bool:
    """Without a terminal, the default."""
    return click.confirm(printable(question), default, err=True) if interactive() else default


def memory_of(workspace: Workspace) -> "Access":
    from dream_tui.actions.access import Access

    if workspace.gone and not (workspace.data.exists() or workspace.is_personal):
        warn(f"{workspace.path} does not exist, and has no memory yet. Check the path given with -w.")
    return Access(workspace, warn, folder=os.path.expanduser(_named_folder() or "."))


@contextmanager
def reading_progress() -> Iterator[Callable[[int, int], None]]:
    """On a terminal, a line that shows how far the reading of sessions has come."""
    shown = False

    def progress(done: int, total: int) -> None:
        nonlocal shown
        if sys.stderr.isatty():
            shown = True
            state = f"{done >> 20} of {total >> 20} MB" if total else "waiting for another dream process to finish"
            click.echo(f"\rReading sessions: {state}\x1b[K", err=True, nl=False)

    try:
        yield progress
    finally:
        if shown:
            click.echo("\r\x1b[K", err=True, nl=False)


def read_new_sessions(workspace: Workspace, *, for_memory: bool = True) -> Workspace:
    """Gives the project, if this was a deleted worktree. `for_memory` also brings such worktrees' memory along."""
    from dream_tui.actions.sessions import catch_up

    if workspace.is_personal:
        return workspace
    with reading_progress() as progress:
        catch_up(workspace, progress)
    if for_memory:
        from dream_tui.actions.worktrees import carry_over

        carry_over(None, warn)
    return Workspace.containing(workspace.path) if workspace.gone else workspace


def open_app(read_only: bool) -> None:
    if not (interactive() and sys.stdout.isatty()):
        raise UsageError("The app needs a terminal. Over SSH, pass -t. `dream --help` lists the commands.")
    from dream_tui.ui.launcher import run

    if run(current_workspace(), read_only) == "demo":
        from dream_tui.actions import demo

        with demo.throwaway_home() as workspace:
            run(workspace, False)
