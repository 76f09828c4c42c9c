"""Install dream in agents, take it out again, and say how each stands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from dream_tui import paths, settings, storage
from dream_tui.actions.settings import settings_changed
from dream_tui.delivery.install import agents, plans, receipts
from dream_tui.delivery.install.agents import AGENTS
from dream_tui.delivery.install.parts import LAUNCHER
from dream_tui.delivery.install.plans import Plan
from dream_tui.delivery.install.receipts import Receipt, Receipts
from dream_tui.errors import DreamError, UsageError, explain
from dream_tui.workspace import Workspace

_OTHER_NAMES = {"claude-code": "claude", "deepseek": "dsh", "deepseek-harness": "dsh", "gemini-cli": "gemini"}


class Standing(NamedTuple):
    agent: str
    title: str
    state: Literal["absent", "not installed", "installed", "untrusted", "outdated", "unreadable"]
    mend: str = ""


def named(names: Sequence[str]) -> list[str]:
    found = [_OTHER_NAMES.get(name.strip().lower(), name.strip().lower()) for name in names]
    for name, typed in zip(found, names, strict=True):
        if name not in AGENTS:
            raise UsageError(f"Dream cannot be installed in {typed!r}. Use one of: {', '.join(AGENTS)}.")
    return list(dict.fromkeys(found))


def present() -> list[str]:
    return list(filter(agents.is_present, AGENTS))


def preview_install(names: Sequence[str]) -> list[Plan]:
    return _to_install(receipts.load(), names)


def preview_uninstall(names: Sequence[str]) -> list[Plan]:
    return _to_uninstall(receipts.load(), names)


def install(names: Sequence[str], chosen: dict[str, object], workspace: Workspace) -> list[Plan]:
    """The files are read again, since an agent may have written to them during the preview. `chosen` is global."""
    with receipts.changing() as stored:
        planned = _to_install(stored, names)
        for key, value in chosen.items():
            if settings.stored(None).get(key) != value:
                settings.change(None, key, value)
        stored.begin()
        for plan in planned:
            if plan.receipt not in stored.installs:
                stored.installs.append(plan.receipt)
            plan.apply()
    settings_changed(workspace)
    return planned


def uninstall(names: Sequence[str]) -> list[Plan]:
    with receipts.changing() as stored:
        planned = _to_uninstall(stored, names)
        for plan in planned:
            plan.apply()
        for plan in reversed(planned):
            plans.remove_empty_folders(plan.receipt)
        stored.installs = [each for each in stored.installs if each.agent not in names]
        if not stored.installs:
            stored.since = 0  # What is said until the next install is history again.
    return planned


def status() -> list[Standing]:
    """Writes nothing."""
    stored = receipts.load()
    return [_standing(name, _receipt(stored, name)) for name in AGENTS]


def _standing(name: str, receipt: Receipt) -> Standing:
    title, again = AGENTS[name].title, f"Run `dream install {name}`."
    try:
        changes = plans.to_install(receipt).changes
        if not plans.to_uninstall(receipt).changes:
            return (
                Standing(name, title, "not installed", again)
                if agents.is_present(name)
                else Standing(name, title, "absent")
            )
    except (DreamError, OSError) as error:
        return Standing(name, title, "unreadable", explain(error))
    if changes:
        stale = ", ".join(paths.with_tilde(change.file) for change in changes)
        return Standing(name, title, "outdated", f"Missing or out of date: {stale}. {again}")
    if name == "codex" and not _is_trusted(Path(receipt.home)):
        return Standing(name, title, "untrusted", AGENTS[name].left_to_do)
    return Standing(name, title, "installed")


def _is_trusted(home: Path) -> bool:
    from dream_tui.delivery.install import jsonc

    config = storage.parse_toml(home / "config.toml", storage.read_if_present(home / "config.toml") or b"")
    approved = " ".join(config.get("hooks", {}).get("state", {})).replace("_", "").lower()
    hooks = jsonc.load((home / "hooks.json").read_text(encoding="utf-8-sig"))["hooks"]
    own = ((event, n) for event, groups in hooks.items() for n, group in enumerate(groups) if LAUNCHER in str(group))
    return all(f"hooks.json:{event.lower()}:{number}:" in approved for event, number in own)


def _to_install(stored: Receipts, names: Sequence[str]) -> list[Plan]:
    return [plans.to_install(_receipt(stored, name)) for name in names]


def _to_uninstall(stored: Receipts, names: Sequence[str]) -> list[Plan]:
    """From every home that has a receipt, and from the present one, whose receipt may be lost."""
    found = {each.home: each for each in (*(_receipt(stored, name) for name in names), *stored.installs)}
    return [plans.to_uninstall(each) for each in found.values() if each.agent in names]


def _receipt(stored: Receipts, name: str) -> Receipt:
    home = str(AGENTS[name].home())
    return next((each for each in stored.installs if (each.agent, each.home) == (name, home)), Receipt(name, home))
