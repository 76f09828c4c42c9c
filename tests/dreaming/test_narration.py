"""A dream's summary is true, and the same wherever it is read."""

from pathlib import Path

import pytest

from dream_tui.dreaming import journal
from dream_tui.dreaming.run import events, narration
from dream_tui.dreaming.run.tally import Tally
from tests.model_server import Failure, Reply, keeping

RULE = "From now on, always use pnpm in this project."


def narrated(told):
    narrator = narration.Narrator()
    return "\n".join(line for event in told for line in narrator.tell(event))


def test_proposals_alone_leave_memory_unchanged(world):
    for task in ("Rename the loader", "Widen the sidebar", "Cache avatars"):
        world.session(task, "please update the changelog")
    result, said = world.dream(model="offline"), narrated(world.events)
    summary = "Read 3 sessions and queued 1 proposal for review; memory is unchanged."
    assert result.status == "changed" and not world.entries()
    assert summary in said and journal.read(world.workspace)[0].reflection == summary
    for part in "with no model", "1 repeated request", "Needs review: ", "update the changelog”", "1 to review":
        assert part in said
    assert not any(phase in said.lower() for phase in ("orient", "distill", "index", "held", "offline"))

    world.session("Trim the logo", "please update the changelog")
    world.dream(model="offline")
    assert "Read 1 session and updated 1 earlier proposal; memory is unchanged." in narrated(world.events)
    assert "Proposal updated: " in narrated(world.events)


def test_a_refused_session_is_named_and_not_counted_as_read(world):
    world.session("Open the vault door", days_ago=2)
    world.session(RULE)
    keeps = keeping(RULE)
    world.server.default = lambda asked: Reply(refused=True) if "vault" in asked.turns else keeps(asked)
    world.dream()
    said = narrated(world.events)
    assert "Reading sessions 1 to 2 of 2:\n  Open the vault door" in said and "Session “Open the vault door”" in said
    assert "Read 1 session and added 1 entry to memory." in said and f"Remembered: {RULE}" in said


def test_a_failure_claims_nothing(world):
    world.session(RULE)
    world.server.default = lambda _: Failure(400)
    world.dream()
    assert "The dream failed; memory is unchanged." in narrated(world.events)


@pytest.mark.parametrize(
    ("status", "tally", "sentence"),
    [
        ("unchanged", Tally(), "Read no new session; memory is unchanged."),
        ("unchanged", Tally(2), "Read 2 sessions and found nothing new; memory is unchanged."),
        ("changed", Tally(tidied=2), "Tidied the memory files."),
        (
            "changed",
            Tally(1, reworded=1, removed=2),
            "Read 1 session, reworded 1 entry and removed 2 entries from memory.",
        ),
        ("cancelled", Tally(3, 1), "The dream was stopped after it read 3 sessions and added 1 entry to memory."),
    ],
)
def test_the_summary_is_one_sentence(status, tally, sentence):
    assert narration.summary(status, tally) == sentence


def test_a_run_of_the_first_release_is_summed_up_from_its_events():
    lines = b"""\
{"event":"decision","outcome":"held","text":"Use pnpm.","why":"The rule-based dreamer found it.","time":1}
{"event":"committed","commit":"0123456789","subject":"Dream: 1 proposed","time":2}
{"event":"finished","status":"changed","message":"","commit":"0123456789","pending":1,"time":3}"""
    assert "Queued 1 proposal for review; memory is unchanged." in narrated(events.decode(Path(), lines))
