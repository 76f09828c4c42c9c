"""A key that comes twice, as it does over a slow link, takes away nothing that one press would not."""

import shutil
from contextlib import nullcontext

import pytest

from dream_tui.actions import dreams
from dream_tui.actions.demo.transcripts import Reply, Transcript
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory.entry import Proposal
from dream_tui.ui import keys, terminal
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
TAKE_ONE_AWAY = {"memory o", "memory P", "review a", "review r", "review P", "patterns x"}
"""What one press does, to the selected entry."""


@pytest.fixture
def furnished(home, shop, talk, monkeypatch, tmp_path):
    """With no agent and no editor to start."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin" / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(terminal, "TIME_TO_READ", 60)
    monkeypatch.setattr(DreamApp, "suspend", lambda _: nullcontext())
    for task in ("Rename the loader", "Widen the sidebar", "Cache avatars"):
        Transcript(home, shop.path).add(task, Reply("Done."), "please update the changelog", "please run the linter")
    dreams.run(shop, Options())
    return shop


def replacements(workspace):
    for old in store(workspace, *(f"Old rule {number}." for number in range(5)), topic="rules"):
        store(workspace, f"Not {old.text}", status="pending", proposal=Proposal("supersede", {old.id: old.text}))


def taken_away(before, after):
    """A proposal is taken away by anything but accepting it."""
    kept = {"active": ("active",), "pending": ("pending", "active")}
    return [text for text, status in before.items() if status in kept and after.get(text) not in kept[status]]


@pytest.mark.parametrize("name", WAYS)
async def test_each_key_of_each_page_twice(furnished, name):
    if name in ("memory", "review", "history", "bridge", "search", "dream"):
        replacements(furnished)
    async with using(furnished, (80, 24)) as user:
        await user.press(*WAYS[name])
        page = user.app.page
        assert page.kind == name
        for key in map(keys.first_key, page.own_bindings()):
            if name == "review":
                await user.press("G")  # To the proposals that would replace an entry.
            before = statuses(furnished)
            await user.press(key, key)
            while user.app.screen is not page and page in user.app.screen_stack:
                await user.press("escape")
            assert len(taken_away(before, statuses(furnished))) <= (f"{name} {key}" in TAKE_ONE_AWAY), key
            assert page in user.app.screen_stack, key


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
