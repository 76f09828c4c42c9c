import contextlib
import io
import json
import time

import pytest

from dream_tui import clock
from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from dream_tui.ui.render.gist import gist
from tests.ui.driving import using

LONG_TITLE = " ".join(f"word{number}" for number in range(40))


def on_branch(transcript, branch, edited):
    """Its first call becomes an edit."""
    records = [json.loads(row) | {"gitBranch": branch} for row in transcript.path.read_text().splitlines()]
    call = next(each["message"]["content"][0] for each in records if each["type"] == "assistant")
    call |= {"name": "Edit", "input": {"file_path": str(transcript.project / edited)}}
    transcript.path.write_text("".join(json.dumps(each) + "\n" for each in records))


@pytest.fixture
def three(home, shop):
    commit = Run("git commit -am 'Round prices'", "[fix/cart 1a2b3c4] Round prices")
    cart = Transcript(home, shop.path, title="Mend the cart").add("Mend it.", Run(""), commit, Reply("Done."))
    on_branch(cart, "fix/cart", "src/cart.py")
    old = Transcript(home, shop.path, start=time.time() - 20 * clock.DAY, title="Write the guide")
    on_branch(old.add("Write it.", Run("")), "main", "docs/guide.md")
    Transcript(home, shop.path, "codex", time.time() - 2 * clock.DAY, LONG_TITLE).add("Go on.")
    return cart


def listed(user):
    return [each.title[:5] for each in user.app.home.sessions.items]


async def test_branch_files_and_commits_are_shown_and_titles_grow_with_the_width(shop, three):
    async with using(shop, (80, 24)) as user:
        await user.sees("fix/cart", "1 commit: Round prices", "1 file: cart.py")
        words = [user.screen.count("word")]
        for size in (140, 40), (200, 50):
            await user.pilot.resize_terminal(*size)
            await user.idle()
            words.append(user.screen.count("word"))
        assert words[0] < words[1] < words[2]
        await user.sees("1a2b3c4 Round prices", "src/cart.py")
        await user.press("c")
        await user.sees("go to it")
        await user.press("enter")
        await user.sees("next prompt", "git commit")


async def test_filters_add_up_and_esc_clears_them(shop, three):
    async def narrow(*keys):
        await user.press("f")
        await user.sees("Show only")
        await user.press(*keys, "enter")

    async with using(shop) as user:
        await narrow(*"agent claude")
        assert listed(user) == ["Mend ", "Write"]
        await narrow(*"last 7")
        assert listed(user) == ["Mend "]
        await narrow(*"branch main")
        await user.sees("0 of 3 · claude · on main", "No session matches")
        await user.press("escape")
        await narrow(*"file docs", "down")
        assert listed(user) == ["Write"]
        await user.press("escape")
        await narrow(*"date from")
        await user.press("tab", *"soon", "enter")
        await user.sees("'soon' is not a day")
        await user.press("ctrl+u", *str(clock.day(time.time() - clock.DAY)), "enter")
        await user.sees(f"to {clock.day(time.time() - clock.DAY)}")
        assert listed(user)[-2:] == ["word0", "Write"]


async def test_a_session_is_resumed_in_its_folder_or_its_command_is_copied(home, shop, talk, monkeypatch):
    programs = home / "bin"
    programs.mkdir()
    monkeypatch.setattr("shutil.which", lambda name: (programs / name).exists())
    async with using(shop) as user:
        await user.press("r")
        await user.sees("`claude` is not on the PATH")
        await user.press("y")
        assert user.app.clipboard == f"cd {shop.path} && claude --resume {talk.id}"
        # It interrupts the app, as Ctrl+C in the agent would.
        (programs / "claude").write_text('#!/bin/sh\nkill -INT $PPID\necho "$PWD $*" >> "$HOME/started"\nexit 3\n')
        (programs / "claude").chmod(0o755)
        monkeypatch.setenv("PATH", str(programs), prepend=":")
        monkeypatch.setattr(user.app, "suspend", contextlib.nullcontext)
        monkeypatch.setattr("sys.stdin", keys := io.TextIOWrapper(io.BytesIO(b"\n")))
        await user.press("r", "r")
        await user.until(keys.buffer.tell)
    assert (home / "started").read_text() == f"{shop.path} --resume {talk.id}\n"


async def test_a_session_that_holds_only_a_plan_shows_it_rendered(home, shop):
    plan = "Implement the following plan:\n\n# Split the cart\n\n## Why\n\nIt is **too long** for `cart.py`."
    file = Transcript(home, shop.path).add(plan, Run("ls"), Reply("It is *split* now.")).path
    file.write_text(file.read_text().replace("{", '{"planContent": "# Split the cart", ', 1))
    async with using(shop) as user:
        await user.sees("The plan that it was given", "It is too long for cart.py.", "● It is split now.")
        assert "## Why" not in user.screen


async def test_search_results_stand_under_their_sessions(home, shop):
    Transcript(home, shop.path, title="Many").add(*(f"The heron, part {number}." for number in range(5)))
    Transcript(home, shop.path, title="One").add("A heron stood in the shallow water for a long while.")
    async with using(shop) as user:
        await user.press("s", *"heron", "enter")
        await user.sees("3 of 5 matches", "1 match ")
        await user.press("j", "j", "j")
        await user.is_on("shallow water")
        await user.press("k", "space")
        assert [hit.session.title for hit in user.app.screen.rows.items] == ["Many"] * 5 + ["One"]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("## Done\n\n- **One** thing\n- `two`", "Done\n• One thing\n• two"),
        ("**It works, e.g. Today. " + "It does more than that. " * 9 + "Go on?**", "It works, e.g. Today. […]\nGo on?"),
        (
            "**原因：**測試太嚴。" + "這是一個很長很長很長很長很長很長的句子。" * 9,
            "原因：測試太嚴。 […]\n這是一個很長很長很長很長很長很長的句子。",
        ),
        ("word " * 99, "word " * 12 + "[…]"),
        ("| a | b |\n|---|---|\n| 1 | 2 |", "a · b\n1 · 2"),
        ("---", "---"),
    ],
)
def test_a_gist_is_rendered_and_ends_where_a_sentence_or_a_word_does(source, shown):
    assert gist(source, 40, 20 if len(source) > 60 else 50).plain == shown
