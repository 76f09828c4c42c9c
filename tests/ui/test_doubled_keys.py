"""A key that comes twice, as it does over a slow link, takes away nothing that one press would not."""

import pkgutil
import shutil
from contextlib import nullcontext

import pytest

from dream_tui.actions import dreams
from dream_tui.actions.access import open_memory
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory.entry import Entry, Proposal, new_id
from dream_tui.ui import keys, screens, terminal
from dream_tui.ui.app import DreamApp
from tests.ui.driving import commits, statuses, store, using

WAYS = {
    "sessions": ["1"],
    "transcript": ["1", "enter"],
    "memory": ["2", "]"],
    "review": ["3"],
    "dream": ["4"],
    "history": ["5"],
    "journal": ["6"],
    "patterns": ["7"],
    "search": ["s", *"rule", "enter"],
    "context": ["V"],
    "bridge": ["b"],
    "settings": [","],
    "setup": ["I"],
}
LEAD_ON = {"open", "review", "commit"}
"""Actions after which the second key is for another page."""
TAKE_ONE_AWAY = {"memory o", "memory P", "review a", "review r", "review P", "patterns x"}
"""What one press does, to the selected entry."""


@pytest.fixture
def furnished(home, shop, talk, monkeypatch, tmp_path):
    """With no agent and no editor to start."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(DreamApp, "suspend", lambda _: nullcontext())
    for task in ("Rename the loader", "Widen the sidebar", "Cache avatars"):
        Transcript(home, shop.path).add(task, Reply("Done."), "please update the changelog", "please run the linter")
    dreams.run(shop, Options())
    return shop


def store_replacements(workspace):
    olds = store(workspace, *(f"Old rule {number}." for number in range(8)), topic="rules")
    with open_memory(workspace).changing("dream") as draft:
        for old in olds:
            replacing = Proposal("supersede", {old.id: old.text})
            draft.put(Entry(new_id(), f"Not {old.text}", status="pending", proposal=replacing))


def keys_that_matter(page):
    """The others only move the cursor, or change what is shown."""
    for binding in page.own_bindings():
        action = getattr(page, f"action_{binding.action.partition('(')[0]}", None)
        if getattr(action, "changes", False) or binding.action in LEAD_ON:
            yield keys.first_key(binding)


def taken_away(before, after):
    """A proposal is taken away by anything but accepting it."""
    kept = {"active": ("active",), "pending": ("pending", "active")}
    return [text for text, status in before.items() if status in kept and after.get(text) not in kept[status]]


async def test_each_key_of_each_page_twice(furnished):
    store_replacements(furnished)
    async with using(furnished, (80, 24)) as user:
        for name, way in WAYS.items():
            await user.press(*way)
            page, before = user.app.page, statuses(furnished)
            assert page.kind == name
            if name == "review":
                await user.press("G")  # To the proposals that would replace an entry.
            for key in keys_that_matter(page):
                await user.press(key, key)
                while user.app.screen is not page and page in user.app.screen_stack:
                    await user.press("escape")
                after, case = statuses(furnished), f"{name} {key}"
                assert len(taken_away(before, after)) <= (case in TAKE_ONE_AWAY), case
                assert page in user.app.screen_stack, case
                before = after


def test_no_page_is_left_out():
    modules = {module.name for module in pkgutil.iter_modules(screens.__path__)}
    assert {name for name in modules if "_" not in name} - {"page"} == WAYS.keys()


async def test_the_key_that_opens_review_does_not_also_reject_however_late_it_comes(furnished, monkeypatch):
    monkeypatch.setattr(terminal, "TIME_TO_READ", 0)
    async with using(furnished) as user:
        await user.press("4")
        await user.sees("r review")
        await user.press("r")
        await user.sees("r reject")
        await user.press("r", "r")
        await user.sees("Reject this proposal?")
        assert set(statuses(furnished).values()) == {"pending"}
        await user.press("y")
    assert list(statuses(furnished).values()).count("rejected") == 1


async def test_the_enter_that_picks_does_not_also_confirm(furnished):
    before = len(commits(furnished))
    async with using(furnished) as user:
        await user.press("5")
        await user.press("e")
        await user.sees("Enter pick")
        await user.press("enter")
        await user.sees("y revert")
        await user.press("enter")
        await user.sees("y revert")
    assert len(commits(furnished)) == before
