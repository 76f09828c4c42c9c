"""Whole screens as text. `make snapshots` writes them anew."""

import os
import re
import time
from pathlib import Path

import pytest

from dream_tui import clock
from dream_tui.actions.demo.transcripts import Reply, Run, Transcript
from dream_tui.dreaming.run import events, runs
from dream_tui.dreaming.run.tally import Tally
from dream_tui.memory.change import Change, because
from dream_tui.memory.entry import Evidence, Proposal
from tests.ui.driving import store, using

SNAPSHOTS = Path(__file__).with_name("snapshots")
PAGES = {
    "sessions": ("1", "failed command"),
    "transcript": ("enter", "✗ failed · No lock"),
    "memory": ("2", "│ History"),
}
PAGES |= {"review": ("3", "Dream proposed"), "dream": ("4", "r review"), "history": ("5", "stay as they were")}
_VARYING = re.compile(r"\d{4}-\d\d-\d\d|\d\d:\d\d(?::\d\d\.\d+)?|\b[0-9a-f]{8}(?:[0-9a-f]{2}|[0-9a-f-]{28})?\b")


@pytest.fixture
def furnished(home, shop):
    session = Transcript(home, shop.path, "codex", time.time() - 3.5 * clock.DAY, "Fix the build")
    session.add("Why does it fail?", Run("npm ci", "No lockfile.", failed=True), Reply("Use:\n\n```sh\npnpm i\n```"))
    said = (Evidence(session.id, "t", "we use pnpm", time=clock.iso(session.time), agent="codex"),)
    (old,) = store(shop, "Install with npm.", topic="tools", evidence=said)
    (new,) = store(
        shop, "Install with pnpm.", status="pending", evidence=said, proposal=Proposal("supersede", {old.id: old.text})
    )
    told = [
        events.Started("1", str(shop.path), "acme/small", "risky", 0),
        *map(events.Phase, events.PHASES[:3]),
        events.Reading(session.id, "Fix the build", "codex", session.time, 1, 1, (1, 1)),
        events.Thought("The user names a tool.", reasoning=True),
        events.Phase("write"),
        events.Decision(Change("propose", new.id, new.text, "dream", because("protected_text")), "we use pnpm").about(
            new
        ),
        events.Phase("index"),
        events.Usage(1, 1200, 80, 0.002),
        events.Committed("0" * 40, "Dream"),
        events.Finished("changed", pending=1, tally=Tally(sessions=1, proposed=1)),
    ]
    (shop.data / "runs").mkdir()
    runs.file_of(shop, "1").write_bytes(b"".join(map(events.encode, told)))
    return shop


@pytest.mark.parametrize("size", [(80, 24), (200, 50)], ids=["80x24", "200x50"])
async def test_pages_look_as_they_did(furnished, size):
    file, screens = SNAPSHOTS / f"{size[0]}x{size[1]}.txt", []
    async with using(furnished, size) as user:
        for name, (key, last_to_load) in PAGES.items():
            if size[0] > 80 and name not in ("sessions", "dream"):
                continue
            await user.press(key)
            await user.sees(last_to_load, "Review 1")
            await user.idle()
            screens.append(_steady(name, user.screen))
    _compare(file, screens)


async def test_the_first_steps_and_the_patterns_look_as_they_did(home, shop):
    for days in 9.5, 6.5, 3.5:
        session = Transcript(home, shop.path, "codex", time.time() - days * clock.DAY, "Fix the build")
        session.add("Hello.", Reply("Hello."), "Never commit before I have seen the diff.")
    async with using(shop, (80, 24)) as user:
        await user.press("w")
        await user.sees("Said in 3 sessions")
        await user.idle()
        screens = [_steady("first steps", user.screen)]
        await user.press("7")
        await user.sees("codex · Fix the build")
        screens.append(_steady("patterns", user.screen))
    _compare(SNAPSHOTS / "patterns-80x24.txt", screens)


def _steady(name, screen):
    steady = _VARYING.sub(lambda found: re.sub(r"\w", "0", found[0]), screen)
    return "".join(f"{row.rstrip()}\n" for row in [name, *steady.splitlines()])


def _compare(file, screens):
    if os.environ.get("UPDATE_SNAPSHOTS"):
        file.write_text("\n".join(screens), encoding="utf-8")
    assert "\n".join(screens) == file.read_text(encoding="utf-8")
