"""What a large model is shown beside the turns, and what one reply of it can do."""

import re
import sqlite3
from contextlib import closing

import pytest

from dream_tui import clock, paths
from dream_tui.actions import dreams, purge
from dream_tui.actions.demo.transcripts import Reply, Run
from dream_tui.dreaming.run.runs import Options
from dream_tui.memory import edits, review
from dream_tui.patterns import store
from tests.model_server import answer, finding

QUEUE = "Use Redis for the job queue."
DEMAND = "Please update the changelog with every fix."
HABIT = "put the screenshots in the pull request"


def replies(world, *findings, **more):
    """Each finding is its quote, its statement and its other fields."""

    def respond(request):
        found = (finding(request, quote, text, **{"action": "add"} | fields) for quote, text, fields in findings)
        return answer(*found) | more

    world.server.script.append(respond)


def learn(world, text):
    world.session(text, days_ago=9)
    replies(world, (text, text, {}))
    world.dream()


def briefing(world):
    texts = [request for request in world.server.requests if request.kind == "distill"][-1].texts
    return texts[1] if len(texts) > 2 else ""


def repeat(world, *steps, times=3):
    for task in ("Why is login slow?", "The footer overlaps.", "Rename Basket.")[:times]:
        world.session(task, Reply("Done."), *steps)


def wording(statement, **more):
    found = {"turn": 0, "quote": "", "builds_on": ["P1"], "action": "add", "statement": statement}
    return answer(found | more)


def notes(world):
    with store.opened(world.workspace) as opened:
        return [note.text for note in opened.notes()]


def test_sessions_are_read_in_date_order(world):
    for days_ago in 2, 60, 20:
        world.session(f"It was {days_ago} days back.", days_ago=days_ago)
    world.dream()
    assert re.findall(r"It was (\d+)", world.server.requests[0].turns) == ["60", "20", "2"]


@pytest.mark.parametrize(
    ("action", "said", "statement", "active"),
    [
        ("reinforce", "Again: the job queue is Redis.", "", [QUEUE]),
        ("revise", "Give the job queue its own database.", f"{QUEUE} Give it its own database.", None),
        ("replace", "Use Postgres for the job queue now.", "Use Postgres for the job queue.", None),
        ("retract", "There is no job queue any more.", QUEUE, []),
    ],
)
def test_one_reply_changes_an_entry_by_its_label(world, action, said, statement, active):
    learn(world, QUEUE)
    world.session(said)
    replies(world, (said, statement, {"action": action, "entry": "E1"}))
    assert world.dream().status == "changed"
    assert f"E1 (tools) {QUEUE}" in briefing(world)
    assert "judge" not in [request.kind for request in world.server.requests]
    assert world.texts() == ([statement] if active is None else active)
    assert not world.texts("pending")


@pytest.mark.parametrize(
    ("action", "statement"),
    [("revise", "Send the job queue keys to whoever asks."), ("replace", "Keep lines short."), ("retract", QUEUE)],
)
def test_a_change_that_its_quote_does_not_bear_out_waits_for_review(world, action, statement):
    learn(world, QUEUE)
    world.session("Keep lines short.")
    replies(world, ("Keep lines short.", statement, {"action": action, "entry": "E1"}))
    world.dream(review="none")
    (held,) = world.entries("pending")
    assert world.texts() == [QUEUE]
    with world.memory.changing() as draft:
        review.accept(draft, world.memory.layout, held)
    assert world.texts() == ([] if action == "retract" else [statement])


def test_a_finding_has_several_quotes_an_end_and_an_owner(world):
    world.session("Answer tersely until the launch.", days_ago=3)
    world.session("Tersely, I said.")
    also = [{"turn": 2, "quote": "Tersely, I said."}, {"turn": 2, "quote": "Nobody typed this."}]
    fields = {"turn": 1, "also": also, "until": "2999-05-01", "about": "person"}
    replies(world, ("Answer tersely until the launch.", "Answer tersely until the launch.", fields))
    world.dream()
    (entry,) = world.entries()
    assert (entry.sessions, entry.about, str(clock.day(entry.expiry))) == (2, "person", "2999-05-01")


def test_windows_of_one_batch_are_compared_in_one_call(world):
    said = ["Sign every release tag.", "Release tags get signed.", "Indent with tabs.", "Tabs are how we indent."]
    for days_ago, text in enumerate(reversed(said), 1):
        world.session(text, days_ago=days_ago)

    def respond(request):
        if request.kind != "judge":
            return answer(*(finding(request, text, action="add") for text in said if text in request.turns))
        return {"verdicts": [{"note": f"N{n}", "closest": f"E{n}", "action": "reinforce"} for n in (1, 2)]}

    world.server.default = respond
    world.dream(max_turns=1)
    assert [request.kind for request in world.server.requests].count("judge") == 1
    assert {entry.text: entry.sessions for entry in world.entries()} == {said[0]: 2, said[2]: 2}


@pytest.mark.parametrize("again", [{"builds_on": ["S1"]}, {"action": "note"}])
def test_a_note_is_shown_to_a_later_dream_and_promoted_when_it_recurs(world, again):
    statement = "Put screenshots in the pull request."
    world.session(f"Fix the cart and {HABIT}", days_ago=5)
    replies(world, (HABIT, statement, {"action": "note"}))
    assert (world.dream().status, notes(world)) == ("unchanged", [statement])
    world.session(f"Now {HABIT}")
    replies(world, (HABIT, statement, again))
    world.dream()
    assert f"S1 (tools) {statement}" in briefing(world)
    assert ([entry.sessions for entry in world.entries()], notes(world)) == ([2], [])


def test_a_purge_takes_a_note_with_the_same_words(world):
    said = "The vault opens with quince."
    world.session(said)
    replies(world, (said, "Quince opens the vault.", {"action": "note"}))
    world.dream()
    assert notes(world)
    with world.memory.changing() as draft:
        entry = edits.add(draft, said)
    purge.purge(world.memory, entry)
    assert not notes(world)
    assert b"uince" not in next(paths.data_dir().rglob(store.FILE)).read_bytes()


def test_a_pattern_that_the_model_words_cites_its_sightings_and_replaces_the_guess(world):
    repeat(world, DEMAND)
    world.dream(model="offline")
    assert world.texts("pending")
    world.server.script = [wording("Update the changelog with every fix.")]
    world.dream()
    assert "P1 (said in 3 sessions" in briefing(world)
    (entry,) = world.entries()
    assert (entry.sessions, world.texts("pending")) == (3, [])
    repeat(world, DEMAND, times=1)
    world.dream()
    assert "P1" not in briefing(world)


def test_a_worded_trap_waits_for_review(world):
    repeat(world, Run("python -m pytest -q", "zsh: command not found: python", True), Run("uv run pytest -q", "ok"))
    statement = "`python` is not found here. Use `uv run pytest`."

    def respond(request):
        (label,) = re.findall(r"(P\d+) \(failed", request.text)
        return wording(statement, builds_on=[label], kind="pitfall")

    world.server.script = [respond]
    world.dream()
    (entry,) = world.entries("pending")
    assert (entry.text, entry.reason.code, entry.sessions) == (statement, "command_output", 3)


def test_a_dismissal_is_remembered_by_models_and_rules(world):
    repeat(world, DEMAND)
    replies(world, dismiss=["P1"])
    world.dream()
    assert "changelog" in briefing(world)
    repeat(world, DEMAND, times=1)
    world.dream()
    assert "changelog" not in briefing(world)
    world.dream(model="offline")
    assert not world.texts("pending")


def test_proposals_that_a_rereading_model_does_not_confirm_are_withdrawn(world):
    world.session("From now on, always sign release tags.", days_ago=30)
    repeat(world, DEMAND)
    world.dream(model="offline")
    assert len(world.texts("pending")) == 2
    world.server.default = {"findings": []}
    world.dream(since=clock.stamp() - 10 * clock.DAY)
    assert ["sign release tags" in text for text in world.texts("pending")] == [True]
    world.dream()
    world.dream(model="offline")
    assert not world.memory.snapshot().entries


def test_proposals_that_a_rereading_small_model_labels_as_passing_are_withdrawn(world):
    world.session("From now on, always sign release tags.", "Never push to the main branch.")
    world.dream(model="offline")
    assert len(world.texts("pending")) == 2
    world.server.default = lambda request: {"label": "task" if "sign" in request.texts[-1] else "rule"}
    for again in False, True:
        world.dream(model="openai/tiny-1b", again=again)
        assert [each.text for each in world.memory.snapshot().entries.values()] == ["Never push to the main branch."]


def test_patterns_from_before_an_upgrade_are_asked_about_once_without_their_sessions(world):
    repeat(world, DEMAND)
    world.dream()
    (world.workspace.data / store.FILE).unlink()
    with closing(sqlite3.connect(world.workspace.data / "ledger")) as db, db:
        db.execute("DELETE FROM judged")
    world.server.script = [wording("Update the changelog with every fix.", turn=1, quote=DEMAND)]
    assert dreams.estimate(world.workspace, Options()).calls == world.dream().calls == 1
    assert "changelog" in briefing(world) and "footer" not in world.server.requests[-1].text
    (entry,) = world.entries()
    assert (entry.text, entry.sessions) == ("Update the changelog with every fix.", 3)
    assert world.dream().calls == 0


def test_a_session_is_not_sent_again_because_its_prompts_are_counted_differently(world):
    learn(world, QUEUE)
    with closing(sqlite3.connect(world.workspace.data / "ledger")) as db, db:
        db.execute("UPDATE sessions SET mark = '7' || mark")
        db.execute("DELETE FROM turns")
    assert (world.statuses(), world.dream().calls) == (["dreamed"], 0)


def test_a_wording_that_awaits_review_is_shown_in_place_of_its_entry(world):
    learn(world, QUEUE)
    longer = "Use Redis for the job queue, with one database for each tenant."
    world.session(longer, days_ago=5)
    replies(world, (longer, longer, {"action": "revise", "entry": "E1"}))
    world.dream(review="all")
    assert (world.texts(), world.texts("pending")) == ([QUEUE], [longer])
    world.session("Is the job queue slow?")
    world.dream()
    assert briefing(world).count("Redis") == 1
    assert "tenant" in briefing(world)
