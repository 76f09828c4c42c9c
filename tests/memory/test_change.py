import tomllib
from string import Formatter
from typing import get_args

import pytest

from dream_tui.errors import DreamError
from dream_tui.memory import record, wording
from dream_tui.memory.change import ReasonCode, because
from dream_tui.memory.entry import Entry, Proposal

VANISHED = b'id = "a"\ntext = "Use pnpm."\nstatus = "retired"\nreason = "Its text was removed outside dream."\n'


def example(code):
    names = [name for _, name, _, _ in Formatter().parse(wording.SENTENCES[code]) if name]
    return because(code, **{name: f"some {{{name}}}" for name in names})


def test_every_code_has_a_sentence():
    assert set(wording.SENTENCES) == set(get_args(ReasonCode))


@pytest.mark.parametrize("encode", [record.encode, record.encode_as_first_release])
def test_every_reason_comes_back_from_a_record_with_or_without_its_code(encode):
    for reason in *map(example, wording.SENTENCES), because("sides_merged", note="we voted: twice."):
        entry = Entry("a", "Use pnpm.", reason=reason, flag=example("unknown_day"))
        assert record.decode("a", encode(entry)) == entry


def test_rewording_a_reason_changes_neither_what_is_read_nor_what_is_written(monkeypatch):
    monkeypatch.setitem(wording.SENTENCES, "vanished", "Someone deleted it.")
    entry = record.decode("a", VANISHED)
    assert entry.has_reason("vanished")
    assert wording.sentence(entry.reason) == "Someone deleted it."
    assert record.encode(entry) == VANISHED + b'reason_code = "vanished"\n'


def test_a_persons_words_are_not_taken_for_a_state():
    entry = Entry("a", "Use pnpm.", reason=because("verbatim", text=wording.SENTENCES["vanished"]))
    assert record.decode("a", record.encode(entry)) == entry


def test_a_later_versions_code_is_shown_by_its_sentence():
    entry = record.decode("a", b'id = "a"\ntext = "b"\nreason = "It rained."\nreason_code = "weather"\n')
    assert wording.sentence(entry.reason) == "It rained."


def test_a_reason_of_the_wrong_type_is_named():
    with pytest.raises(DreamError, match=r"a\.toml has a wrong value.*reason"):
        record.decode("a.toml", b'id = "a"\ntext = "b"\nreason = 5\n')


@pytest.mark.parametrize(
    ("action", "field"),
    [("revise", "wording"), ("move", "topic"), ("shorten", "file"), ("list", "file"), ("retire", "keeps")],
)
def test_a_proposal_is_stored_with_the_released_keys(action, field):
    entry = Entry("a", "A step", proposal=Proposal(action, {"b": "Old."}, key="k", **{field: "value"}))
    content = record.encode(entry)
    stored = tomllib.loads(content.decode())["proposal"]
    assert stored == {"action": action, "targets": {"b": "Old."}, "text": "value", "key": "k"}
    assert record.decode("a", content) == entry
