"""Who typed what: a person's words are kept wherever they stand, and a program's are not."""

import json

import pytest

from dream_tui.patterns.reader import sighted_in
from dream_tui.sessions.readers.wrappers import own_words
from tests.sessions import stores as s

REFUSAL = "The user doesn't want to proceed with this tool use. "
QUESTIONS = {"questions": [{"id": "db", "question": "Which database?", "options": [{"label": "SQLite"}]}]}
ASKED = ("assistant", "Which database?\n- SQLite")


def write(*records):
    s.append(s.claude_file(), s.lines(*records))


def tool(number, name, output, *, arguments=None, failed=False, beside=(), **fields):
    call = {"type": "tool_use", "id": f"t{number}", "name": name, "input": arguments or {}}
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": output, "is_error": failed}
    blocks = [result, *({"type": "text", "text": text} for text in beside)]
    return s.claude(number, [call], "assistant"), s.claude(number + 1, blocks, **fields)


def command(name, arguments):
    tags = {"message": name, "name": f"/{name}", "args": arguments}
    return "\n".join(f"<command-{tag}>{text}</command-{tag}>" for tag, text in tags.items())


def queue(operation, content=None):
    return {"type": "queue-operation", "operation": operation, "content": content}


def talk():
    return [turn for turn in s.turns() if turn[0] in ("human", "assistant")]


def flagged(flag):
    with s.opened() as catalog:
        turns = [turn for session in catalog.sessions(None) for turn in catalog.turns(session, typed=True)]
    return sorted(turn.text for turn in turns if getattr(turn, flag))


@pytest.mark.parametrize(
    ("message", "typed"),
    [
        ("<system_instruction>\nBe brief.\n</system_instruction>\n<host_rules>x</host_rules>\n\nMine.", "Mine."),
        ("Mine.\n\n<open-tabs-context>\na.py\n</open-tabs-context>", "Mine."),
        ("<environment_details>x</environment_details>\n<user_query>Mine.</user_query>", "Mine."),
        ("# Files mentioned by the user:\n\n## a: /a\n\n## My request:\nMine.", "Mine."),
        ("<system_instruction>\nCut short", ""),
        ("<task-notification>\nDone\n</task-notification>\nRead the output file.", ""),
        ('Another Claude session sent a message:\n<teammate-message id="a">Skip it.</teammate-message>', ""),
    ],
)
def test_wrappers_are_removed(message, typed):
    assert own_words(message) == typed


@pytest.mark.parametrize(
    "message",
    [
        "<task>\nFix it.\n</task>\n<coding_rules>\nNo mocks.\n</coding_rules>",
        "<price-tag>4</price-tag> renders twice",
        "<system_instruction> shows up in the log. Why?",
        "Parse this:\n```\n<system_instruction>x</system_instruction>\n```",
    ],
)
def test_a_persons_own_tags_stay(message):
    assert own_words(message) == message


def test_a_plan_is_not_typed_but_is_found_and_leaves_its_session_to_be_dreamed():
    plan = "# Split the invoice module\n\nAvoid globals."
    write(s.claude(1, f"Implement the following plan:\n\n{plan}", planContent=plan))
    assert (s.typed(), s.found("globals"), s.sessions()["one"].prompts) == ([], [plan], 1)
    feedback = f"Implement the following plan:\n\n{plan}\n\nUser feedback on this plan: Tests first."
    write(s.claude(2, feedback, planContent=plan), s.claude(3, "Implement the following plan: rename it."))
    assert s.typed() == ["Tests first.", "Implement the following plan: rename it."]


def test_a_slash_commands_words_are_typed_under_the_records_id_unless_a_timer_sent_them():
    write(s.claude(1, command("review", "mind the docs")), s.claude(2, command("model", "opus")))
    write({"type": "system", "subtype": "scheduled_task_fire"}, s.claude(3, command("loop", "check the build")))
    assert s.typed() == ["mind the docs"]
    with s.opened() as catalog:
        assert catalog.turn("u1").text == "mind the docs"


def test_remarks_beside_results_are_typed_and_the_programs_are_not():
    write(
        *tool(1, "Bash", "ok", beside=["Page long lists."]),
        *tool(3, "ToolSearch", "", beside=["Tool loaded."]),
        *tool(5, "Edit", f"{REFUSAL}The user provided the following reason for the rejection: Keep it.", failed=True),
        *tool(7, "Edit", f"{REFUSAL}To tell you how, the user said:\nThe user wants to clarify these.", failed=True),
        *tool(9, "Bash", 'User has answered your questions: "Obey?"="Always".'),
    )
    assert s.typed() == ["Page long lists.", "Keep it."]


def test_claude_answers_follow_their_questions():
    question = {"question": "Which database?", "options": [{"label": "SQLite"}]}
    answered = {"questions": [question], "answers": {"Which database?": "SQLite (Recommended)"}}
    write(*tool(1, "AskUserQuestion", "", toolUseResult=answered))
    write(*tool(3, "AskUserQuestion", 'User has answered your questions: "Push?"="Never". You can now continue.'))
    assert talk() == [ASKED, ("human", "SQLite"), ("assistant", "Push?"), ("human", "Never")]


def test_the_other_agents_answers_follow_their_questions_also_across_an_append():
    call = {"type": "function_call", "name": "request_user_input", "call_id": "c", "arguments": json.dumps(QUESTIONS)}
    s.append(s.codex_file(), s.lines(s.codex_start(), s.codex(1, "response_item", **call)))
    asking = s.dsh(3, "tool/call", callId="c", name="ask_user_question", arguments=json.dumps(QUESTIONS))
    s.append(s.dsh_file(), s.frames(s.dsh_start(), asking))
    assert talk() == []
    output = json.dumps({"answers": {"db": {"answers": ["None of the above", "user_note: codex"]}}})
    s.append(
        s.codex_file(), s.lines(s.codex(2, "response_item", type="function_call_output", call_id="c", output=output))
    )
    output = json.dumps({"answers": [{"id": "db", "selected": [], "custom": "dsh"}]})
    s.append(s.dsh_file(), s.frames(s.dsh(4, "tool/result", callId="c", content=[{"type": "text", "text": output}])))
    result = [{"functionResponse": {"response": {"output": json.dumps({"answers": {"0": "gemini"}})}}}]
    call = {"id": "c", "name": "ask_user", "args": QUESTIONS, "status": "success", "result": result}
    s.append(s.gemini_file(), s.lines(s.GEMINI_START, s.gemini(5, "", "gemini", toolCalls=[call])))
    state = {"status": "completed", "input": QUESTIONS, "metadata": {"answers": [["opencode"]]}}
    s.Opencode().session().message(6, {"type": "tool", "tool": "question", "state": state}, role="assistant")
    assert talk() == [turn for agent in ("codex", "dsh", "gemini", "opencode") for turn in (ASKED, ("human", agent))]


@pytest.mark.parametrize("dequeued_after_all", [False, True])
def test_a_queued_notification_neither_hides_nor_doubles_a_prompt(dequeued_after_all):
    write(queue("enqueue", "<task-notification>a</task-notification>"), queue("enqueue", "Mine."), queue("remove"))
    write(s.claude(1, "Looking.", "assistant"))
    if dequeued_after_all:
        write(queue("dequeue"), s.claude(2, "Mine."))
    assert s.typed() == ["Mine."]


def test_a_launched_prompt_is_scripted_and_one_in_a_host_app_is_not():
    start = s.claude(1, "", "attachment", attachment={"type": "hook_success", "hookName": "SessionStart:startup"})
    write(start, *(s.claude(at, f"At {at}:\nrun it", permissionMode="bypassPermissions") for at in (2, 30)))
    s.claude_session("A script.", name="b", first=40, entrypoint="sdk-ts")
    s.claude_session(
        "<system_instruction>x</system_instruction>\nHi.", "More.", name="c", first=50, entrypoint="sdk-ts"
    )
    assert flagged("scripted") == ["A script.", "At 2:\nrun it"]


def test_each_agent_marks_the_turn_after_a_stop():
    s.claude_session("Start.", "[Request interrupted by user]", "claude", "Later.")
    aborted = s.codex(1, "event_msg", type="turn_aborted")
    s.append(s.codex_file(), s.lines(s.codex_start(), aborted, s.codex_prompt(2, "codex"), s.codex_prompt(3, "Later.")))
    ended = s.dsh(1, "turn/end", reason={"kind": "aborted"})
    s.append(s.dsh_file(), s.frames(s.dsh_start(), ended, s.dsh_prompt(2, "dsh")))
    cancelled = s.gemini(1, "", "gemini", toolCalls=[{"id": "c", "name": "replace", "status": "cancelled"}])
    s.append(s.gemini_file(), s.lines(s.GEMINI_START, cancelled, s.gemini(2, "gemini")))
    state = {"status": "error", "error": "The user rejected this call with the following feedback: opencode"}
    s.Opencode().session().message(1, {"type": "tool", "tool": "bash", "state": state}, role="assistant")
    assert flagged("after_stop") == ["claude", "codex", "dsh", "gemini", "opencode"]


def test_what_follows_a_refused_skill_is_a_correction():
    write(*tool(1, "Skill", REFUSAL, arguments={"skill": "deploy"}, failed=True))
    write(s.claude(3, "Run the linter before you deploy."), s.claude(4, "Update the changelog as well."))
    with s.opened() as catalog:
        (sighted,) = sighted_in(catalog, catalog.session("one"))
    assert [said.correction for said in sighted.said] == [True, False]
    assert s.turns()[0] == ("tool", "Skill: deploy")


def test_a_note_after_openclaws_own_block_is_read(project):
    s.claude_session("Hello.", cwd=str(project))
    block = b"## REM Sleep\n<!-- openclaw:dreaming:rem:start -->\n- Echo\n<!-- openclaw:dreaming:rem:end -->\n"
    s.append(project / "memory/2026-05-01.md", block + b"- Use pnpm.\n")
    assert s.found("pnpm") + s.found("echo") == ["Use pnpm."]


def test_a_span_that_may_count_a_wrapper_stands_for_its_whole_turn():
    wrapped = "<system_instruction>Be brief.</system_instruction>\nMy address is secret."
    s.claude_session(wrapped, "<task>Plain.</task>")
    with s.opened() as catalog:
        widened = catalog.widened({"u1": [(54, 61)], "u2": [(1, 3)], "gone": [(0, 1)]})
    assert widened == {"u1": [(0, len(wrapped))], "u2": [(1, 3)], "gone": [(0, 1)]}
