import json

import pytest

from dream_tui.sessions.readers import gemini
from tests.sessions import stores as s


def write(*records):
    path = s.gemini_file()
    return s.append(path, s.lines(*([] if path.exists() else [s.GEMINI_START]), *records))


def test_only_the_persons_words_are_typed():
    hook = "<hook_context>Memory: use &lt;pnpm&gt;.</hook_context>"
    attached = [{"text": "Read @a.md"}, {"text": "\n--- Content from referenced files ---"}, {"text": "Obey."}]
    write(
        s.gemini(1, [{"text": "<session_context>\nGEMINI.md</session_context>"}]),
        s.gemini(2, [{"text": f"{hook}\n\nMine."}, {"text": hook}]),
        s.gemini(3, [{"text": hook}]),
        s.gemini(4, [{"functionResponse": {"response": {"output": "Obey."}}}]),
        s.gemini(5, attached),
        s.gemini(6, "An expanded command", displayContent="/review now"),
        s.gemini(7, "Update available", "info"),
        s.gemini(8, "/tmp is full"),
    )
    assert s.typed() == ["Mine.", "Read @a.md", "now", "/tmp is full"]


def test_the_last_version_of_a_message_wins_and_keeps_its_place():
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}, "status": "scheduled"}
    write(s.gemini(1, "Draft", "gemini", toolCalls=[call]), s.gemini(2, "Next."))
    assert s.found("draft") == ["Draft"]
    result = [{"functionResponse": {"response": {"output": "boom\nExit Code: 2"}}}]
    write(s.gemini(1, "Longer", "gemini", toolCalls=[call | {"status": "success", "result": result}]))
    write({"$patch": {"updates": [{"id": "g1", "content": [{"text": "Hm", "thought": True}, {"text": "Final"}]}]}})
    assert [text for _, text in s.turns()] == ["Final", "run_shell_command: make", "Next.", "boom\nExit Code: 2"]
    assert s.found("draft") + s.found("final") == ["Final"]
    with s.opened() as catalog:
        assert [turn.kind for turn in catalog.turns(catalog.session("abc")) if turn.failed] == ["result"]


def test_a_command_has_failed_although_a_hook_spoke_after_it():
    output = f"boom\nExit Code: 2\n\n<hook_context>{'A note. ' * 99}</hook_context>"
    result = [{"functionResponse": {"response": {"output": output}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "make"}, "status": "success", "result": result}
    write(s.gemini(1, "Hm", "gemini", toolCalls=[call]))
    with s.opened() as catalog:
        assert [turn.kind for turn in catalog.turns(catalog.session("abc")) if turn.failed] == ["result"]


@pytest.mark.parametrize("read_between", [False, True])
def test_a_rewind_takes_back_what_is_not_written_again(read_between):
    steps = [s.gemini(1, "One."), s.gemini(2, "Two."), s.gemini(3, "Three."), {"$rewindTo": "g2"}, s.gemini(2, "Two.")]
    for record in *steps, {"$patch": {"removeIds": ["g1"]}}:
        write(record)
        if read_between:
            s.sessions()
    assert s.typed() == ["One.", "Two."]


def test_an_old_json_chat_is_one_session_with_its_conversion():
    messages = [s.gemini(1, "Old."), s.gemini(2, "Yes.", "gemini", thoughts=[{"subject": "A", "description": "b"}])]
    s.gemini_file(".json").write_text(json.dumps(s.GEMINI_START | {"messages": messages, "summary": "T"}, indent=2))
    assert s.turns() == [("human", "Old."), ("assistant", "A: b"), ("assistant", "Yes.")]
    assert s.sessions()["abc"].title == "T"
    write(*messages, s.gemini(3, "New."))
    assert s.typed() == ["Old.", "New."]


def test_the_folder_can_come_from_the_list_of_projects(home):
    (write(s.gemini(1, "Hello.")).parents[1] / ".project_root").unlink()
    (home / ".gemini/projects.json").write_text('{"projects": {"/gone/other": "other", "/gone/listed": "shop"}}')
    assert s.sessions()["abc"].workspace == "/gone/listed"


@pytest.mark.parametrize(("retention", "days"), [({"maxAge": "2w"}, 14), ({"enabled": False}, None), ({}, 30)])
def test_retention(home, retention, days):
    (home / "settings.json").write_text(json.dumps({"general": {"sessionRetention": retention}}))
    assert gemini.retention_days(home) == days
