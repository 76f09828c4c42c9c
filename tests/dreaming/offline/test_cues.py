import pytest

from dream_tui.dreaming.dreamers.offline.clauses import clauses
from dream_tui.dreaming.dreamers.offline.language import fold, languages, pattern
from dream_tui.dreaming.dreamers.offline.weights import EXPLICIT, STRONG, Remark
from tests.dreaming.offline.excerpts import kept

ENGLISH = languages()[0]
NAMES = list(ENGLISH.data["cues"])


def cues_named(name):
    return [cue for language in languages() for cue in language.cues(name)]


def test_every_language_has_every_kind_of_cue_and_none_matches_nothing():
    for language in languages():
        assert language.data.keys() == ENGLISH.data.keys()
        assert list(language.data["cues"]) == NAMES
        assert [name for name in NAMES if language.has(name, "")] == []


@pytest.mark.parametrize("name", NAMES)
def test_each_cue_matches_its_example(name):
    for expression, example in cues_named(name):
        as_typed = fold(example)
        as_clauses = Remark(tuple(clauses(as_typed))).words
        assert pattern([expression]).search(as_typed) or pattern([expression]).search(as_clauses), example


@pytest.mark.parametrize("name", [*EXPLICIT, *STRONG])
def test_the_example_of_a_cue_that_is_enough_alone_is_kept(name):
    assert [example for _, example in cues_named(name) if not kept(example)] == []


@pytest.mark.parametrize("name", ["question", "task", "chatter", "supposing", "musing", "passing", "report"])
def test_the_example_of_a_cue_for_passing_talk_is_left(name):
    assert [example for _, example in cues_named(name) if kept(example)] == []
