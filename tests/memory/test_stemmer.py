import pytest

from dream_tui.memory.stemmer import stem


@pytest.mark.parametrize(
    "family",
    [
        "commit commits committed committing",
        "merge merges merged merging",
        "verify verifies verified verifying",
        "document documents documented documentation",
        "organize organized organization",
        "deploy deploys deployed",
        "install installs installed installation",
        "file files filed filing",
    ],
)
def test_forms_of_a_word_share_a_stem(family):
    assert len({stem(word) for word in family.split()}) == 1


def test_other_words_stay_apart():
    words = ["file", "fill", "hope", "hop", "feed", "fee", "string", "str", "process", "proceed"]
    assert len({stem(word) for word in words}) == len(words)


@pytest.mark.parametrize("word", ["", "is", "e2es", "änderungen", "測試"])
def test_what_is_not_an_english_word_is_left_alone(word):
    assert stem(word) == word
