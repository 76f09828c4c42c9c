"""model and config."""

from collections.abc import Iterator

import click
import msgspec

from dream_tui import settings
from dream_tui.actions.settings import GROUP_OF, GROUPS, configure
from dream_tui.actions.worktrees import carry_over
from dream_tui.cli.common import (
    answer,
    at_endpoint,
    checked_options,
    command,
    group,
    personal_option,
    read_new_sessions,
    table,
    warn,
)
from dream_tui.dreaming.run.narration import model_label
from dream_tui.errors import UsageError
from dream_tui.workspace import Workspace

global_option = click.option("--global", "everywhere", is_flag=True, help="Apply this to all workspaces.")


@command()
@click.argument("name", required=False)
@click.option("--api-base", metavar="URL", help="The model's endpoint.")
@global_option
@click.option("--price", metavar="IN/OUT", help="The model's price, in US dollars per million tokens.")
@click.option("--suggest", is_flag=True, help="List a few models that work here, with what they would cost.")
@click.option("--test", is_flag=True, help="Dream about a made-up session, and change no setting.")
def model(
    workspace: Workspace, name: str | None, api_base: str | None, everywhere: bool, price: str | None, **modes: bool
) -> None:
    """Print or set the model that dreams use."""
    from dream_tui.actions import models

    level = None if everywhere else workspace
    given = checked_options(model=name, api_base=api_base)
    chosen = msgspec.structs.replace(settings.load(level), **given)
    if (modes["test"] or modes["suggest"]) and price is not None:
        raise UsageError("--test and --suggest change no setting.", "Give --price by itself.")
    if modes["suggest"]:
        _suggest(workspace)
        return
    if modes["test"]:
        from dream_tui.actions.model_check import try_model

        for caveat in models.caveats(level, chosen.model, chosen.api_base):
            warn(caveat)
        said = try_model(workspace, chosen)
        answer({"ok": True, "message": said}, said)
        return
    if price is not None:
        models.set_price(chosen.model, price)
    if given:
        configure(level, given)
    answer({"model": chosen.model, "api_base": chosen.api_base}, model_label(chosen.model) + at_endpoint(chosen))
    if name and (obstacle := models.obstacle(chosen.model, chosen.api_base)):
        warn(obstacle)
    for caveat in models.caveats(level, chosen.model, chosen.api_base):
        warn(caveat)


def _suggest(workspace: Workspace) -> None:
    from dream_tui.actions import models

    read_new_sessions(workspace)
    suggested = models.suggested(workspace)
    costs = models.costs(workspace, [each.name for each in suggested])
    rows, cells = [], []
    for name, reason in suggested:
        backlog, usual_day = costs.get(name, (None, None))
        rows.append({"model": name, "reason": reason, "backlog_cost": backlog, "daily_cost": usual_day})
        cells.append((name, str(costs.get(name, "")), reason))
    nothing = "No key, signed-in `claude` or `codex`, or running Ollama was found. Dreams also work without a model."
    answer(rows, table(("MODEL", "COST", "THROUGH"), cells, nothing))


@group
@global_option
@personal_option
def config(workspace: Workspace, everywhere: bool) -> None:
    """List, read and change settings."""
    _list(_level(workspace, everywhere))


@command(group=config)
@click.argument("key", required=False)
@global_option
@personal_option
def get(workspace: Workspace, key: str | None, everywhere: bool) -> None:
    """Print a setting as it applies here."""
    level = _level(workspace, everywhere)
    if key is None:
        _list(level)
        return
    value = getattr(settings.load(level), settings.key_named(key))
    answer(value, settings.as_text(value))


@command("set", config, free_text=True)
@click.argument("key")
@click.argument("value")
@global_option
@personal_option
def set_command(workspace: Workspace, key: str, value: str, everywhere: bool) -> None:
    """Change a setting. A list is written as in TOML: '["a", "b"]'."""
    if settings.key_named(key) == "theme":
        from dream_tui.ui import themes

        themes.load(value.strip())
    _store(_level(workspace, everywhere), settings.key_named(key), value)


@command(group=config)
@click.argument("key")
@global_option
@personal_option
def unset(workspace: Workspace, key: str, everywhere: bool) -> None:
    """Go back to the global value, or with --global to the default."""
    level = _level(workspace, everywhere)
    if settings.is_stray(level, key):
        configure(level, {key: None})
        answer({"key": key, "value": None, "global": level is None}, f"Removed {key} from {settings.file_of(level)}.")
    else:
        _store(level, settings.key_named(key), None)


def _level(workspace: Workspace, everywhere: bool) -> Workspace | None:
    parent = click.get_current_context().parent
    everywhere = everywhere or bool(parent and parent.params.get("everywhere"))
    if everywhere and workspace.is_personal:
        raise UsageError("Give either --global or --personal.")
    if not workspace.is_personal:
        carry_over(workspace, warn)
    return None if everywhere else workspace


def _store(level: Workspace | None, key: str, value: str | None) -> None:
    level = None if key in settings.GLOBAL_ONLY else level
    configure(level, {key: value})
    now = getattr(settings.load(level), key)
    place = f"in {level.name}" if level else "for all workspaces"
    answer({"key": key, "value": now, "global": level is None}, f"{key} = {settings.as_text(now)}, {place}")


def _list(level: Workspace | None) -> None:
    values = msgspec.structs.asdict(settings.load(level))
    answer(values, _grouped(values))


def _grouped(values: dict[str, object]) -> Iterator[str]:
    cells = ((key, settings.as_text(values[key]), settings.MEANINGS[key]) for key in GROUP_OF)
    header, *rows = table(("KEY", "VALUE", "MEANING"), cells, "")
    row_of = dict(zip(GROUP_OF, rows, strict=True))
    yield header
    for title, keys in GROUPS.items():
        yield f"\n# {title}"
        yield from (row_of[key] for key in keys)
