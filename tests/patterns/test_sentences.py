import pytest

from dream_tui.patterns.said import Spoken, said_in
from dream_tui.patterns.sentences import MOST_PER_TURN, sentences


def pieces(text, borrowed=()):
    return [text[start:end] for start, end in sentences(text, borrowed)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Rename the loader. Does it need tests?", ["Rename the loader.", "Does it need tests?"]),
        ("commit, push and then open a PR", ["commit", "push", "open a PR"]),
        ("rename the loader but don't touch the tests", ["rename the loader", "don't touch the tests"]),
        ("Always answer in Spanish, never in English.", ["Always answer in Spanish, never in English."]),
        ("use pnpm and never npm", ["use pnpm and never npm"]),
        ("tag the build, and never push to main", ["tag the build", "never push to main"]),
        ("before you commit, run the linter", ["before you commit, run the linter"]),
        ("never rebase and push a shared branch", ["never rebase and push a shared branch"]),
        ("Do this:\r\n* run the linter\r\n2) tag the build\r\n", ["run the linter", "tag the build"]),
        ("Keep `a. b, run` short, e.g. one line", ["Keep `a. b, run` short, e.g. one line"]),
        ("先跑單元測試，然後更新文件。不要直接推送", ["先跑單元測試", "然後更新文件。", "不要直接推送"]),
    ],
)
def test_a_turn_is_cut_into_sentences_and_steps(text, expected):
    assert pieces(text) == expected


@pytest.mark.parametrize("text", ["", "yes", "ok, continue", "commit it please", "好的，繼續", "src/app/main.py"])
def test_talk_gives_nothing(text):
    assert pieces(text) == []


def test_pastes_and_output_are_left_out():
    text = (
        "Quoted words of another\nlook at the build\n$ make all\nNothing to be done here\nError: no rule\nthen tag it"
    )
    assert pieces(text, [(0, 23)]) == ["look at the build", "then tag it"]


def test_a_long_prompt_keeps_both_ends():
    found = pieces("\n".join(f"Keep the module number {number} small." for number in range(5000)))
    assert len(found) == MOST_PER_TURN
    assert (found[0], found[-1]) == ("Keep the module number 0 small.", "Keep the module number 4999 small.")


def test_a_stop_or_a_reply_that_concedes_marks_a_correction():
    turns = [
        Spoken("human", "a", 1, "Rename the loader"),
        Spoken("assistant", "b", 2, "Renamed."),
        Spoken("human", "c", 3, "The manual is stale"),
        Spoken("call", "d", 4, "cat manual.md"),
        Spoken("assistant", "e", 5, "You’re right, it is."),
        Spoken("human", "f", 6, "Use the staging database", after_stop=True),
    ]
    found = [(said.turn, said.correction, said.opening) for said in said_in("s", turns)]
    assert found == [("a", False, True), ("c", True, False), ("f", True, False)]
