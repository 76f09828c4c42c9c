"""Dreams without a model, on histories in which things recur."""

import pytest

from dream_tui.actions import entries, patterns, purge, review, switches
from dream_tui.actions.access import Access
from dream_tui.actions.demo.transcripts import Reply, Run
from dream_tui.dreaming.run import events
from dream_tui.errors import DreamError
from dream_tui.memory import wording
from dream_tui.patterns import store

CHANGELOG = ["please update the changelog", "also update the changelog as well", "can you update the changelog?"]
TRAP = [Run("python -m pytest -q", "zsh: command not found: python", failed=True), Run("uv run pytest -q", "3 passed")]
RULES = [
    f"From now on, always {rule}."
    for rule in (
        "store prices in cents",
        "name branches after seabirds",
        "sign release tags",
        "write dates in ISO format",
        "indent YAML with two spaces",
        "keep secrets in the vault",
        "log requests as JSON",
        "pin Docker images by digest",
        "translate labels into Dutch",
        "compress screenshots with pngquant",
        "document endpoints in OpenAPI",
        "alphabetise CSS properties",
    )
]


@pytest.fixture(autouse=True)
def without_a_model(world):
    world.set(model="offline")


def nag(world, sessions, days_ago=9.0):
    return [
        world.session("hi", Reply("Hello."), CHANGELOG[number % 3], Reply("Done."), days_ago=days_ago - number / 9)
        for number in range(sessions)
    ]


def stumble(world, sessions):
    for number in range(sessions):
        world.session("continue", *TRAP, days_ago=20 - number)


def test_patterns_are_listed_without_a_dream_and_follow_new_sessions(world, dream):
    stumble(world, 3)
    nag(world, 2)
    [trap] = dream("patterns")
    assert (trap["kind"], trap["sessions"], trap["entry"]) == ("trap", 3, None)
    assert (trap["before"], trap["after"]) == ({"sessions": 3, "of": 5}, {"sessions": 0, "of": 0})
    assert all(part in trap["text"] for part in ("python -m pytest", "command not found", "uv run pytest"))
    nag(world, 2, days_ago=3)
    assert {each["kind"]: each["sessions"] for each in dream("patterns")} == {"trap": 3, "demand": 4}
    assert not world.memory.repo.head()


def test_a_proposal_cites_several_sessions_and_says_how_often(world):
    nag(world, 4)
    world.dream()
    [entry] = world.entries("pending")
    assert wording.sentence(entry.reason) == "You said this in 4 sessions."
    assert len({each.session for each in entry.evidence}) == 4
    assert {each.quote.split()[-1].rstrip("?") for each in entry.evidence} <= {"changelog", "well"}
    assert world.dream().status == "unchanged"
    nag(world, 1, days_ago=1)
    world.dream()
    [again] = world.entries("pending")
    assert (again.id, again.sessions) == (entry.id, 5)


def test_counts_are_split_where_the_entry_was_accepted(world, dream):
    nag(world, 3)
    world.dream()
    [entry_id] = dream("review", "accept", "--all")["ids"]
    nag(world, 1, days_ago=-1)
    world.session("Bump the version", days_ago=-2)
    [found] = dream("patterns")
    assert found["entry"] == entry_id
    assert (found["before"], found["after"]) == ({"sessions": 3, "of": 3}, {"sessions": 1, "of": 2})


def test_ten_join_the_queue_with_the_best_first_and_the_rest_come_on_request(world, dream):
    for rule in RULES:
        world.session(rule, Reply("Noted."))
    stumble(world, 5)
    world.dream()
    queue = dream("review")
    assert len(queue) == 10
    assert "uv run pytest" in queue[0]["text"]
    assert any("3 proposals" in note.text for note in world.told(events.Note))
    assert world.dream().status == "unchanged"
    dream("review", "reject", queue[-1]["id"])
    world.dream()
    assert len(world.entries("pending")) == 10
    more = dream("review", "more")
    assert (len(more["ids"]), more["stored"]) == (2, 0)
    assert len({*world.texts("pending"), *world.texts("rejected")}) == 13


def test_a_rejected_pattern_stays_rejected_and_keeps_its_count(world, dream):
    nag(world, 3)
    world.dream()
    dream("review", "reject", "--all")
    nag(world, 6, days_ago=-1)
    world.dream()
    assert world.entries("pending") == []
    [found] = patterns.listed(Access(world.workspace))
    assert (found.pattern.sessions, found.dismissed) == (9, True)


@pytest.mark.parametrize("place", ["instructions", "memory"])
def test_what_is_written_down_gets_no_second_entry(world, place):
    line = "Update the changelog with each change."
    nag(world, 4)
    if place == "memory":
        entries.add(Access(world.workspace), line)
    else:
        (world.workspace.path / "CLAUDE.md").write_bytes(f"\ufeff# Rules\r\n\r\n* {line}\r\n".encode())
    world.dream()
    assert world.entries("pending") == []
    [found] = patterns.listed(Access(world.workspace))
    assert line in (found.entry.text if place == "memory" else found.instruction)


def test_counts_outlive_transcripts_but_not_a_switch(world, dream):
    sessions = nag(world, 4)
    dream("patterns")
    for session in sessions:
        session.path.unlink()
    assert [each["sessions"] for each in dream("patterns")] == [4]
    switches.turn("contribute", False, None, sessions[0].id)
    assert [each["sessions"] for each in dream("patterns")] == [3]
    world.set(contribute=False)
    assert dream("patterns") == []


def test_a_purge_takes_the_sightings_too(world, dream):
    nag(world, 4)
    world.dream()
    access = Access(world.workspace)
    purge.purge_entry(access, purge.find(access, world.entries("pending")[0].id))
    assert dream("patterns") == []
    assert b"changelog" not in (world.workspace.data / store.FILE).read_bytes()


def test_sessions_that_were_dreamed_before_sightings_existed_are_counted(world):
    nag(world, 2)
    world.dream()
    (world.workspace.data / store.FILE).write_bytes(b"not a database" * 100)
    nag(world, 1, days_ago=1)
    world.dream()
    assert [entry.sessions for entry in world.entries("pending")] == [3]
    assert any("damaged" in note.text for note in world.told(events.Note))


def test_a_pattern_can_be_remembered_or_dismissed_without_a_dream(world, dream):
    nag(world, 3)
    stumble(world, 3)
    dream("patterns")
    access = Access(world.workspace)
    found = {each.pattern.kind: each.pattern for each in patterns.listed(access)}
    patterns.remember(access, found["trap"])
    patterns.dismiss(access, found["demand"])
    world.dream()
    assert (world.texts(), world.texts("pending")) == ([found["trap"].text], [])
    with pytest.raises(DreamError, match="already has this"):
        patterns.remember(access, found["trap"])
    patterns.remember(access, found["demand"], "Keep the changelog current.")
    assert "Keep the changelog current." in world.texts()
    assert review.count_waiting(access) == 0


def test_of_two_opposite_demands_only_the_later_is_proposed(world):
    for days_ago in range(20, 12, -1):
        choice = "Use npm, not pnpm." if days_ago > 15 else "Use pnpm, not npm."
        world.session("hi", Reply("Hello."), choice, Reply("Done."), days_ago=days_ago)
    world.dream()
    assert world.texts("pending") == ["Use pnpm, not npm."]


def test_steps_that_recur_are_proposed_once(world):
    for days_ago in (9, 6, 3):
        world.session("To release: bump the version, update the changelog and push the tags.", days_ago=days_ago)
    world.dream()
    assert [entry.kind for entry in entries.read(Access(world.workspace)).values()] == ["procedure"]
