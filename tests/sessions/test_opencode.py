import sqlite3
from contextlib import closing

import pytest

from dream_tui.sessions.readers import opencode_database
from tests.sessions import stores as s


@pytest.fixture
def store():
    return s.Opencode().session()


def test_only_the_persons_words_are_typed(store):
    store.message(1, '"Say \\"hi\\" now"', {"type": "text", "text": "Memory: use pnpm.", "synthetic": True})
    store.message(2, "A summary", role="assistant", summary=True).message(3, '"a" or "b"', summary={"diffs": []})
    store.session("ses_B", 4, parent="ses_A").message(5, "A subagent's task", session="ses_B")
    assert s.typed() == ['Say "hi" now', '"a" or "b"']
    assert "assistant" not in dict(s.turns())
    with s.opened() as catalog:
        assert catalog.session("ses_A").title == 'Say "hi" now'


def test_a_row_that_changes_in_place_is_read_again_under_the_same_session_key(store):
    tool = {"type": "tool", "tool": "bash", "state": {"status": "running", "input": {"command": "make"}}}
    store.message(1, tool, role="assistant")
    key = s.sessions()["ses_A"].key
    done = "'$.state.status', 'completed', '$.state.output', 'boom', '$.state.metadata.exit', 2"
    store.run(f"UPDATE part SET time_updated = time_updated + 1, data = json_set(data, {done})")
    assert s.turns() == [("tool", "bash: make"), ("tool", "boom")]
    with s.opened() as catalog:
        session = catalog.session("ses_A")
        assert (session.key, [turn.failed for turn in catalog.turns(session)]) == (key, [False, True])


def test_a_forks_copies_have_the_ids_of_the_originals(store):
    store.message(1, "Shared.").session("ses_B", 5).message(1, "Shared.", session="ses_B")
    store.message(6, "Own.", session="ses_B")
    assert s.typed() == ["Shared.", "Own."]
    assert s.sessions()["ses_B"].prompts == 1
    store.run("DELETE FROM session WHERE id = 'ses_A'")
    assert {name: session.prompts for name, session in s.sessions().items()} == {"ses_B": 2}


def test_undone_messages_are_rewound(store):
    store.message(1, "Kept.").message(2, "Undone.").message(3, "Also undone.")
    store.run("""UPDATE session SET revert = '{"messageID": "ses_A-2"}'""")
    assert s.typed() == ["Kept."]


def test_nothing_is_written_beside_the_database_and_a_live_writer_is_seen(store):
    before = store.message(1, "Closed.").path.read_bytes()
    assert s.typed() == ["Closed."]
    assert (list(store.path.parent.iterdir()), store.path.read_bytes()) == ([store.path], before)
    with closing(sqlite3.connect(store.path)) as running:
        running.execute("SELECT * FROM session").fetchall()
        store.message(2, "Only in the log.")
        assert s.typed() == ["Closed.", "Only in the log."]


def test_credentials_cannot_be_selected(store):
    with pytest.raises(OSError, match="prohibited"), opencode_database._opened(store.path) as db:
        db.execute("SELECT value FROM credential")


def test_damage_and_a_newer_format_are_reported(store):
    store.message(1, "Lost.").message(2, "Kept.").session("ses_B")
    store.run("UPDATE part SET data = '{broken' WHERE id = 'ses_A-1-0'")
    store.run("INSERT INTO session_message VALUES ('ses_B')")
    assert s.typed() == ["Kept."]
    assert "skipped" in s.sessions()["ses_A"].problem
    assert ("newer opencode format" in s.sessions()["ses_B"].problem, s.sessions()["ses_B"].workspace) == (True, s.CWD)
    store.path.write_bytes(b"no database" * 200)
    assert [each.problem for each in s.sessions().values()] == ["opencode.db cannot be read: file is not a database"]
