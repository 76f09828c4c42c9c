"""What an agent's upgrade has broken: the reading of its sessions, or its plugin. For the doctor and the app."""

from pathlib import Path

from dream_tui import clock, paths, settings
from dream_tui.delivery.install import opencode_plugin
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.errors import DreamError
from dream_tui.sessions import unread
from dream_tui.sessions.catalog.queries import Catalog
from dream_tui.sessions.readers import opencode, opencode_database
from dream_tui.settings import Settings


def problems() -> list[DreamError]:
    """By the stored catalog, which should be up to date."""
    chosen = settings.load()
    with Catalog(chosen) as catalog:
        found = unread_activity(catalog, chosen)
    return [*found, unfit] if (unfit := unfit_plugin()) else found


def unread_activity(catalog: Catalog, chosen: Settings) -> list[DreamError]:
    found = []
    for each in unread.recent(catalog.db, chosen):
        place = paths.with_tilde(Path(each.place))
        if each.table:
            place = f"the table {each.table} of {place}"
        cause = f"{AGENTS[each.agent].title} wrote to {place} {clock.ago(each.written)}, and dream cannot read it."
        found.append(DreamError(cause, "Recent sessions may be missing. Upgrade dream-tui, or report the format."))
    return found


def unfit_plugin() -> DreamError | None:
    if not opencode_plugin.is_installed():
        return None
    version = opencode_plugin.program_version() or _version_by_store()
    if version >= 2 and opencode_plugin.is_for_version_1_alone():
        cause = f"opencode {version} does not run the installed plugin, which is for version 1, so it gets no memory."
        return DreamError(cause, "Run `dream install opencode`.")
    if version > 2:
        cause = f"The installed plugin is for opencode 1 and 2, so opencode {version} may get no memory."
        return DreamError(cause, "Upgrade dream-tui, then run `dream install opencode`.")
    return None


def _version_by_store() -> int:
    """For a program that is not on the PATH, such as the desktop app."""
    databases = map(Path, opencode.find(opencode.home().resolve()))
    return 2 if any(map(opencode_database.is_of_version_2, databases)) else 1
