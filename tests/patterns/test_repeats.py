import sqlite3

import pytest

from dream_tui.patterns.repeats import Repeats
from dream_tui.patterns.said import Spoken, said_in

DAY = 86_400
TASKS = ["Rename the loader", "Speed up thumbnails", "Translate the invoice", "Widen the sidebar", "Cache avatars"]
CHANGELOG = ["ok, please update the changelog", "also update the changelog as well", "can you update the changelog?"]


def session(number, text, *, stop=False):
    turns = [
        Spoken("human", f"task{number}", number * DAY, TASKS[number % len(TASKS)]),
        Spoken("human", f"turn{number}", number * DAY + 60, text, after_stop=stop),
    ]
    return said_in(f"s{number}", turns)


def history(texts, connection=None):
    repeats = Repeats(connection or sqlite3.connect(":memory:"))
    for number, text in enumerate(texts):
        repeats.add(session(number, text))
    return repeats


def proposed(texts):
    return [group.text for group in history(texts).proposals()]


def test_a_routine_keeps_the_purpose_that_leads_it():
    said = "To release: bump the version, update the changelog and push the tags."
    assert proposed([said] * 4) == ["To release: (1) Bump the version. (2) Update the changelog. (3) Push the tags."]


def test_a_demand_is_found_in_any_wording_and_loses_its_lead_in():
    [group] = history(CHANGELOG).groups()
    assert (group.kind, group.text) == ("demand", "Before you finish a change, update the changelog.")
    assert (group.sessions, group.times, group.first, group.last) == (3, 3, 60, 2 * DAY + 60)
    assert {said.session for said in group.sightings} == {"s0", "s1", "s2"}


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        ("do we need to update @docs/ ?", "Before you finish, check whether you need to update docs/."),
        ("does the change need tests?", "Answer without being asked: Does the change need tests?"),
        ("we should not mock the database in tests", "Do not mock the database in tests."),
        ("ask the planner subagent", "Where relevant, ask the planner subagent without being asked."),
        ("deploy the staging branch", "Where relevant, offer to deploy the staging branch."),
        ("update the readme if necessary", "Update the readme if necessary."),
        ("NEVER FORCE PUSH", "Never force push."),
        ("請記得更新測試文件", "記得更新測試文件。"),
        ("Schreibe jede Fehlermeldung immer auf Deutsch", "Schreibe jede Fehlermeldung immer auf Deutsch."),
    ],
)
def test_an_entry_reads_as_something_to_act_on(typed, entry):
    assert proposed([typed] * 5) == [entry]


def test_particulars_of_one_session_are_left_out():
    texts = [f"Always link the commit to ticket #{number} in the tracker" for number in (17, 28, 39)]
    assert proposed(texts) == ["Always link the commit to ticket … in the tracker."]


@pytest.mark.parametrize(
    "typed",
    [
        "yes, continue",
        "commit and push",
        "move that one to the docs",
        "why is the build failing?",
        "ja, mach weiter",
        "follow your recommendation",
        "verify everything",
        "are we ready to plan the release?",
        "I am going to publish the first release",
    ],
)
def test_talk_and_fragments_are_not_proposed(typed):
    assert proposed([typed] * 5) == []


def test_one_feature_in_several_sessions_is_not_proposed():
    repeats = history([])
    for number, wish in enumerate(["bigger", "blue", "rounder", "sticky"]):
        repeats.add(said_in(f"s{number}", [Spoken("human", f"t{number}", number, f"Make the export button {wish}")]))
    assert [group.worth_proposing for group in repeats.groups()] == [False]


def test_a_ban_is_not_counted_with_its_opposite():
    groups = history(["squash the commits"] * 3 + ["don't squash the commits"] * 2).groups()
    assert [group.sessions for group in groups] == [3]


def test_a_routine_lists_its_steps_and_they_are_no_demands():
    texts = [
        f"{task}, run the linter, update the changelog and then open a PR" for task in ("Tidy x1", "Port y2", "Drop z3")
    ]
    assert proposed(texts) == ["To wrap up a change: (1) Run the linter. (2) Update the changelog. (3) Open a PR."]


def test_a_routine_that_starts_with_its_goal_names_it_as_the_occasion():
    [entry] = proposed(["Add a locale for the shop. Copy the template. Run the spell checker. Update the readme."] * 3)
    steps = "(1) Copy the template. (2) Run the spell checker. (3) Update the readme."
    assert entry == f"When asked to add a locale for the shop: {steps}"


@pytest.mark.parametrize(
    ("typed", "entry"),
    [
        ("审查代码，然后更新文档", "处理任务时：(1) 审查代码。 (2) 更新文档。"),
        ("審查代碼，然後更新文件", "處理任務時：(1) 審查代碼。 (2) 更新文件。"),
    ],
)
def test_a_chinese_frame_is_in_the_persons_script(typed, entry):
    assert proposed([typed] * 4) == [entry]


def test_sentences_that_share_only_a_word_or_two_are_not_proposed():
    assert proposed(["Add a snapshot test for the invoice", "test", "the snapshot test is slow", "snapshot"]) == []


def test_telling_of_the_moment_is_no_pattern():
    assert history(["I've attached the failure logs"] * 5).groups() == []


def test_a_plain_rule_is_proposed_after_two_sessions_but_is_no_pattern_yet():
    repeats = history(["Never merge a PR without my approval"] * 2)
    assert [group.sessions for group in repeats.proposals()] == [2]
    assert repeats.groups() == []


def test_retries_and_forks_add_no_session():
    repeats = history(CHANGELOG)
    repeats.add(said._replace(session="fork") for said in session(0, CHANGELOG[0]))
    repeats.add(said_in("s1", [Spoken("human", "retry", DAY + 90, CHANGELOG[1])]))
    assert [(group.sessions, group.times) for group in repeats.groups()] == [(3, 4)]


def test_a_correction_that_shows_later_raises_the_score():
    repeats = history(CHANGELOG)
    [before] = repeats.groups()
    repeats.add(session(2, CHANGELOG[2], stop=True))
    [after] = repeats.groups()
    assert after.score > before.score
    assert after.times == before.times


def test_a_cited_sighting_leads_to_its_group_after_more_sessions():
    repeats = history(CHANGELOG)
    cited = repeats.groups()[0].sightings[0]
    repeats.add(session(3, "update the changelog too"))
    [key] = repeats.groups_at(cited.turn, cited.span)
    assert [said.session for said in repeats.sightings(*key)] == ["s0", "s1", "s2", "s3"]


def test_rebuilding_gives_the_same_groups():
    repeats = history([*CHANGELOG, "run the linter and open a PR"] * 3)
    before = repeats.groups()
    repeats.rebuild(repeats.everything())
    assert len(before) > 1
    assert repeats.groups() == before


def test_rebuilding_without_some_sightings_leaves_none_of_their_words():
    connection = sqlite3.connect(":memory:")
    repeats = history(["Always deploy with zanzibar"] * 3 + CHANGELOG, connection)
    repeats.rebuild([said for said in repeats.everything() if "zanzibar" not in said.text])
    stored = "\n".join(connection.iterdump()).lower()
    assert "zanzibar" not in stored
    assert b"zanzibar".hex() not in stored
    assert len(repeats.groups()) == 1


def test_a_lead_in_alone_is_no_step():
    [text] = proposed(["Yes go ahead. Run the linter, update the changelog and open a PR"] * 4)
    assert "(1) Run the linter." in text


@pytest.mark.parametrize(
    "typed", ["Use pnpm, not npm.", "We use pnpm here, never npm.", "Use uv.", "No emojis.", "Be concise."]
)
def test_a_short_choice_or_manner_is_a_demand(typed):
    assert proposed([typed] * 4) == [typed]


def test_a_choice_counts_in_any_order_but_not_with_its_opposite():
    same = ["use pnpm not npm", "No, use pnpm instead of npm", "don't use npm, use pnpm"]
    assert [group.sessions for group in history([*same, "Use npm, not pnpm."]).groups()] == [3]
