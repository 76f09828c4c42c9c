"""Preview, apply and roll back the block of entries in AGENTS.md."""

from dream_tui.actions.access import Access
from dream_tui.actions.views import EntryView, view_of
from dream_tui.delivery.bridge import bridge
from dream_tui.delivery.bridge.agents_file import NAMES as NAMES
from dream_tui.delivery.bridge.agents_file import Place
from dream_tui.delivery.bridge.records import Choice as Choice


class BridgePreview:
    """A plan without the real text of the entries and of the file."""

    def __init__(self, plan: bridge.Plan) -> None:
        self.path, self.choice, self.token = plan.path, plan.choice, plan.token
        self.changes, self.diff = plan.changes, plan.diff
        self.warnings, self.obstacle = plan.warnings, plan.obstacle
        self.entry_ids = [entry.id for entry in plan.entries]
        self.has_block = bool(plan.before and plan.before.block)
        self.summary = plan.summary
        self._plan = plan


def candidates(access: Access) -> list[EntryView]:
    """What the block may hold, best first."""
    return [view_of(entry, access.mask) for entry in bridge.ranked(access.caught_up())]


def preview(access: Access, choice: Choice | None = None, name: str = "") -> BridgePreview:
    """Without a choice, that of the last apply holds. `name` is the file for a new block, if not AGENTS.md."""
    access.caught_up()
    return BridgePreview(bridge.preview(access.for_reading, choice, Place(access.checkout, name)))


def preview_and_remember(access: Access, choice: Choice | None, name: str) -> BridgePreview:
    """For a face whose preview and apply are two processes."""
    previewed = preview(access, choice, name)
    bridge.remember_shown(access.for_writing, previewed._plan)
    return previewed


def remembered_preview(access: Access, choice: Choice | None, name: str) -> BridgePreview:
    """What to apply, provided that the file is as `preview_and_remember` found it."""
    access.caught_up()
    return BridgePreview(bridge.as_shown(access.for_writing, choice, Place(access.checkout, name)))


def apply(access: Access, previewed: BridgePreview) -> str | None:
    """Write exactly what was previewed. Gives the commit, or None if all was so already."""
    return bridge.apply(access.for_writing, previewed._plan, access.by)


def roll_back(access: Access) -> str | None:
    """Undo the last apply. Gives the diff, or None with nothing to undo."""
    access.caught_up()
    return bridge.rollback(access.for_writing, access.by, Place(access.checkout))


def remind_if_out_of_date(access: Access) -> None:
    access.for_reading.notify(bridge.out_of_date(access.for_reading))
