import pytest
from textual.widgets import OptionList

from dream_tui.actions import dreams
from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from dream_tui.dreaming import journal
from dream_tui.dreaming.run import events, runs
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory.change import Change, because
from dream_tui.memory.entry import Evidence
from dream_tui.text import printable
from dream_tui.ui import keys
from dream_tui.ui.screens.page import page_class
from dream_tui.ui.screens.sessions import SessionsPage
from dream_tui.ui.terminal import Crash
from dream_tui.ui.widgets.tabs import TABS
from dream_tui.workspace import Workspace
from tests.ui.driving import store, using

HOSTILE = "see [/etc/x] [b]list[int] <T> 宽字 \x1b]0;title\x07\x1b[31m \x9b\x00 \u202e &#x202e; \\"


async def test_hostile_text_is_shown_as_text_on_every_page(home):
    folder = home / "a [b] \x1b[2J"
    folder.mkdir()
    workspace, broken = Workspace(folder), HOSTILE + " \ud800"
    session = Transcript(home, folder, title=broken)
    session.add(broken, Run(broken, broken, failed=True), Reply(broken), Reply("x" * 2_000_000), Reply("> " * 900))
    (folder / "MEMORY.md").write_text(f"# {HOSTILE}\n\n- {HOSTILE}\n- {'y' * 1_000_000}\n".replace("\0", ""))
    store(
        workspace,
        HOSTILE,
        status="pending",
        reason=because("verbatim", text=HOSTILE),
        evidence=(Evidence("s", "t", HOSTILE),),
    )
    journal.save(workspace, journal.Page("1", "", "you", HOSTILE, [HOSTILE]))
    (workspace.data / "runs").mkdir()
    told = (
        events.Thought(HOSTILE),
        events.Decision(Change("add", "", HOSTILE, "dream", because("supersedes", other=HOSTILE))),
        events.Diff(HOSTILE, [HOSTILE], []),
    )
    runs.file_of(workspace, "1").write_bytes(b"".join(map(events.encode, told)))
    tour = ["1"], ["enter", "j", "j", "enter"], ["2"], ["3"], ["e"], ["escape", "4"], ["5"], ["6"], ["b"]
    async with using(workspace, (80, 24)) as user:
        for presses in (*tour, ["s", *"etc", "enter"]):
            await user.press(*presses)
            await user.sees("[/etc/x] [b]list[int] <T> 宽字")
            assert printable(user.screen) == user.screen
            assert {strip.cell_length for strip in user.strips} == {80}
        await user.press("1", "enter", "G", "k", "k")


async def test_read_only_changes_nothing_whatever_is_pressed(home, shop, talk):
    dreams.run(shop, Options())
    store(shop, "Use tabs.")
    next((home / ".claude").rglob("MEMORY.md")).write_text("- An outside edit.\n")

    def files():
        return {file: file.read_bytes() for file in home.rglob("*") if file.is_file() and "cache" not in file.parts}

    before = files()
    async with using(shop, read_only=True) as user:
        await user.sees("read-only")
        assert "d dream" not in user.screen
        for opening in *([str(n)] for n in range(1, 7)), ["b"], [","], ["enter"]:
            await user.press("1", *opening)
            page = user.app.screen
            for binding in keys.declared(type(page)):
                if getattr(getattr(page, f"action_{binding.action.partition('(')[0]}", None), "changes", False):
                    await page.run_action(binding.action)
            assert user.app.screen is page
        await user.press("T", *"day", "enter")
        await user.is_told("read-only")
    assert files() == before


async def test_a_crash_report_shows_no_local_variables(shop, monkeypatch, capsys):
    def crash(self, step):
        private = "".join(["a private ", "transcript"])
        raise RuntimeError(len(private))

    monkeypatch.setattr(SessionsPage, "action_turn", crash)
    with pytest.raises(Crash):
        async with using(shop) as user:
            await user.press("]")
    report = "".join(capsys.readouterr())
    assert "RuntimeError: 20" in report and "a private transcript" not in report


async def test_the_help_and_the_palette_have_every_action(shop):
    async with using(shop) as user:
        await user.press("?")
        await user.sees("Relink the workspace's memory")
        await user.press("escape", ":")
        await user.sees("D  Try the demo", "Type to search")
        labels = "\n".join(option.hit.text for option in user.app.screen.query_one(OptionList).options)
        pages = map(page_class, [*TABS, "transcript", "search", "bridge", "settings", "setup"])
        actions = {binding.tooltip for page in pages for binding in keys.declared(page) if binding.action != "palette"}
        assert {action for action in actions if action not in labels} == set()
        await user.press(*"journal: refl", "enter")
        await user.sees("Each dream leaves a page")


async def test_keys_that_are_typed_ahead_pass_through_the_palette_in_order(shop, talk):
    async with using(shop) as user:
        await user.press(":", *"zzzzqq", "enter", "escape", "ctrl+p", *"search all", "enter", *"lockfile", "enter")
        await user.sees("Search all workspaces: lockfile")
        await user.press(":", *"pick", "down", "ctrl+n", "up", "enter")
        await user.sees("daylight")


@pytest.mark.parametrize("size", [(20, 5), (3, 2)])
async def test_a_tiny_terminal_does_no_harm(shop, talk, size):
    dreams.run(shop, Options())
    async with using(shop) as user:
        await user.pilot.resize_terminal(*size)
        for key in "enter", *"23456?", "escape", "1", "+":
            await user.press(key, "j")
        await user.press("+")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("Workspaces", "Fix the build")
