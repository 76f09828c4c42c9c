import json
import sqlite3
from contextlib import closing

import pytest

from tests.sessions import stores as s

TABLES = """
DROP TABLE session_message;
CREATE TABLE session_v2 (id TEXT PRIMARY KEY, parent_id, directory, title, revert, time_created, time_updated);
CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id, type, seq, time_created, time_updated, data);
CREATE TABLE session_part (message_id, ordinal, data);
CREATE TABLE kv (key, value, time_created);
"""
ABORTED = {"type": "aborted", "message": "Interrupted"}


def at(second):
    return (s.START + second) * 1000


class Version2:
    def __init__(self, old=None):
        store = old or s.Opencode()
        self.run = store.run
        without_old = "" if old else "DROP TABLE session; DROP TABLE message; DROP TABLE part;"
        with closing(sqlite3.connect(store.path)) as db:
            db.executescript(f"PRAGMA synchronous = OFF; {TABLES} {without_old}")

    def session(self, name="ses_A", second=0, parent=None, title=None):
        row = (name, parent, s.CWD, title, at(second), at(second))
        self.run("INSERT INTO session_v2 VALUES (?, ?, ?, ?, NULL, ?, ?)", *row)
        return self

    def add(self, second, kind, session="ses_A", **data):
        data = json.dumps(data | {"time": {"created": at(second)}})
        row = (f"{session}-{second}", session, kind, second, at(second), at(second), data)
        self.run("INSERT INTO session_message VALUES (?, ?, ?, ?, ?, ?, ?)", *row)
        return self

    def upgraded(self, second):
        self.run("INSERT INTO kv VALUES ('migration.v1-v2', ?, ?)", '{"phase":"completed"}', at(second))
        return self


def said(text):
    return {"type": "text", "text": text}


def tool(name, arguments, **state):
    status = "error" if "error" in state else "completed"
    return {"type": "tool", "name": name, "state": {"status": status, "input": arguments} | state}


def stored_turns(name="ses_A"):
    with s.opened() as catalog:
        return list(catalog.turns(catalog.session(name)))


@pytest.fixture
def store():
    return Version2().session(title="Invoices")


def test_prompts_replies_and_calls(store):
    failing = tool("shell", {"command": "make"}, content=[said("no rule")], metadata={"exit": 2})
    writing = tool("write", {"path": "Makefile"}, content=[said("Created")])
    store.add(1, "user", text="Build it.", metadata={"dreamRecall": "Memory: use make."})
    store.add(2, "assistant", model={"id": "small"}, content=[said("Half a pair: \ud83d"), failing, writing])
    store.add(3, "idle", outcome="succeeded")
    assert [text for _, text in s.turns()] == [
        "Build it.", "Half a pair: ?", "shell: make", "no rule", "write: Makefile", "Created",
    ]  # fmt: skip
    assert [turn.failed for turn in stored_turns()] == [False, False, False, True, False, False]
    session = s.sessions()["ses_A"]
    assert (session.title, session.model, session.workspace, session.problem) == ("Invoices", "small", s.CWD, "")


def test_only_the_persons_words_are_typed(store):
    store.add(1, "user", text='"from a script"', files=[]).add(2, "user", text='"in the app"', files=[], agents=[])
    store.add(3, "synthetic", text="A shell's output").add(4, "compaction", summary="A summary")
    store.add(5, "user", text="A timer's prompt", metadata={"schedule": {}})
    store.add(6, "user", text="Repeat this output of dream-tui in one line:\n\nA dream has started.")
    store.session("ses_B", 7, parent="ses_A").add(8, "user", "ses_B", text="A subagent's task")
    assert s.typed() == ["from a script", "in the app"]
    assert [turn.scripted for turn in stored_turns()[:2]] == [True, False]


def test_interrupts_refusals_and_answers(store):
    def refused(reason):
        return tool("shell", {"command": "rm"}, error={"type": "permission.rejected", "message": reason})

    question = tool("question", {"questions": [{"question": "Which?"}]}, metadata={"answers": [["SQLite"]]})
    store.add(1, "assistant", content=[tool("shell", {"command": "sleep 9"}, error=ABORTED)], error=ABORTED)
    store.add(2, "user", text="Not that.").add(3, "assistant", content=[refused("Ask first.")])
    store.add(4, "assistant", content=[refused("Permission denied: shell"), question])
    turns = stored_turns()
    typed = [(turn.text, turn.after_stop) for turn in turns if turn.kind == "human"]
    assert typed == [("Not that.", True), ("Ask first.", True), ("SQLite", False)]
    assert sum(turn.failed for turn in turns) == 1


def test_a_running_reply_an_undo_and_damage(store):
    store.add(1, "assistant", content=[]).add(2, "user", text=["Lost."]).add(3, "user", text="Undone.")
    store.run("INSERT INTO session_part VALUES ('ses_A-1', 0, ?)", json.dumps(said("So far.")))
    store.run("""UPDATE session_v2 SET revert = '{"messageID": "ses_A-3"}'""")
    assert s.turns() == [("assistant", "So far."), ("context", "Undone.")]
    assert "skipped message of an unknown shape" in s.sessions()["ses_A"].problem


def test_a_fork_does_not_count_its_copies(store):
    store.add(1, "user", text="Shared.").session("ses_B", 5).add(1, "user", "ses_B", text="Shared.")
    store.add(6, "user", "ses_B", text="Own.")
    assert (s.typed(), s.sessions()["ses_B"].prompts) == (["Shared.", "Own."], 1)


def test_an_upgrade_keeps_every_id_and_both_versions_may_go_on():
    old = s.Opencode().session().message(1, "One.", "Two.").message(2, "Done.", role="assistant")
    ids, mark = [turn.id for turn in stored_turns()], s.sessions()["ses_A"].mark
    new = Version2(old)
    assert s.typed() == ["One.", "Two."]
    new.session().add(1, "user", text="One.\n\nTwo.").add(2, "assistant", content=[said("Done.")]).upgraded(10)
    assert [turn.id for turn in stored_turns()] == ids
    assert {name: session.mark for name, session in s.sessions().items()} == {"ses_A": mark}
    new.add(11, "user", text="In version 2.")
    old.message(12, "In version 1 again.").session("ses_B", 13).message(14, "New in version 1.", session="ses_B")
    assert s.typed() == ["One.", "Two.", "In version 2.", "In version 1 again.", "New in version 1."]


def test_what_was_undone_or_deleted_after_an_upgrade_stays_away():
    old = s.Opencode().session().message(1, "Kept.").message(2, "Undone.")
    old.session("ses_B", 3).message(4, "Deleted.", session="ses_B")
    Version2(old).session().add(1, "user", text="Kept.").upgraded(10)
    assert s.typed() == ["Kept."]
