"""A dream's changes as its run's file and its journal page store them."""

import json
from pathlib import Path

import pytest

from dream_tui import storage
from dream_tui.dreaming import journal
from dream_tui.dreaming.run import events, narration
from dream_tui.memory.change import Change, because
from dream_tui.workspace import Workspace

KEPT = Change("add", "0123456789", "Use pnpm (not npm).", "dream", because("supersedes", other="Use yarn (v1)."))
HELD = Change("propose", "abcdef0123", "Merge", "dream", because("duplicate"), True, because("step_review_all"))
PAUSED = Change("pause", "0123456789", "Port 80.", "dream", because("unconfirmed"), tidying=True)
DROPPED = Change("drop", "", "Be nice.", "dream", because("no_quote"))


@pytest.mark.parametrize(
    ("change", "outcome", "why"),
    [
        (KEPT, "kept", "It replaces: Use yarn (v1)."),
        (HELD, "held", "Another entry says the same. You review everything."),
        (PAUSED, "tidied", "Paused. Nobody confirmed it for 30 days."),
        (DROPPED, "dropped", "It has no quote."),
    ],
)
def test_an_event_line_has_the_released_keys_and_reads_the_same_without_its_change(change, outcome, why):
    event = events.Decision(change, "a quote", "s", "t")
    assert events.decode(Path(), events.encode(event)) == [event]
    line = json.loads(events.encode(event))
    for later_key in "change", "waits", "would", "targets":
        del line[later_key]
    worded = {"outcome": outcome, "text": change.text, "why": why, "entry": change.entry}
    assert line == {"event": "decision", "time": event.time, "quote": "a quote", "session": "s", "turn": "t"} | worded
    for added in {}, {"change": {"action": "a later version's"}}:
        [read] = events.decode(Path(), json.dumps(line | added).encode())
        assert narration.Narrator().tell(read) == narration.Narrator().tell(event)


def test_a_journal_page_reads_the_same_without_its_typed_changes(tmp_path):
    workspace = Workspace(tmp_path)
    page = journal.Page("run", "", "dream", "", changes=[KEPT, HELD, PAUSED], refused=[DROPPED])
    journal.save(workspace, page)
    assert journal.read(workspace) == [page]
    stored = journal.as_json(page)
    assert stored["changes"][0] == "kept 0123456789: Use pnpm (not npm). (It replaces: Use yarn (v1).)"
    assert stored["refused"] == ["Be nice. (It has no quote.)"]
    del stored["decisions"]
    stored["changes"] += ["kept 0123456789: [purged]", "A line that someone typed"]
    storage.save_toml(journal.file_of(workspace, "run"), stored)
    [read] = journal.read(workspace)
    assert stored.items() <= journal.as_json(read).items()
    assert [change.entry for change in read.changes[:2]] == [KEPT.entry, HELD.entry]
