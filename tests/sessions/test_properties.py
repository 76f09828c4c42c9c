"""Whatever a transcript holds and however it arrives, indexing ends, and with the same result."""

import copy

from hypothesis import given, settings
from hypothesis import strategies as st

from dream_tui.sessions.catalog import database
from dream_tui.text import printable
from tests.sessions import stores as s

_CALL = {"id": "c", "name": "sh", "args": {"command": "ls"}, "status": "error", "result": [{"text": "no"}]}
_RESULT = {"toolCallId": "c", "content": [{"type": "text", "text": "[exit code: 1]"}]}
SAMPLES = {
    s.claude_file: [
        s.claude(1, "One."),
        *s.claude_tool(2, "ls", "a.py"),
        *({"type": "queue-operation", "operation": step, "content": "Queued."} for step in ("enqueue", "remove")),
        s.claude(4, [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": "Done."}], "assistant"),
        s.claude(5, "Wrong."),
        s.claude(6, "Right.", parentUuid="u4"),
        {"type": "ai-title", "aiTitle": "Title"},
    ],
    s.codex_file: [
        s.codex_start(history_base={"end_ordinal_exclusive": 0}),
        s.codex_prompt(1, "One."),
        s.codex(2, "response_item", type="function_call", name="shell", arguments='{"cmd": "ls"}', call_id="c"),
        s.codex(3, "response_item", type="function_call_output", call_id="c", output="Exit code: 1"),
        s.codex_prompt(4, "Wrong."),
        s.codex(5, "event_msg", type="thread_rolled_back", num_turns=1),
    ],
    lambda: s.dsh_file("session.v4.jsonl"): [
        s.dsh_start(),
        s.dsh_prompt(1, "Copied."),
        s.dsh(2, "session/end-seed", inherited=True),
        s.dsh(3, "tool/call", callId="c", name="bash", arguments='{"command": "ls"}'),
        s.dsh(4, "tool/result", message=_RESULT),
        s.dsh(5, "assistant/message", message={"content": [{"type": "reasoning", "text": "Hm."}]}),
    ],
    s.gemini_file: [
        s.GEMINI_START,
        s.gemini(1, [{"text": "One."}]),
        s.gemini(2, "Draft", "gemini"),
        s.gemini(2, "Final", "gemini", toolCalls=[_CALL], thoughts=[{"subject": "Hm"}]),
        s.gemini(3, "Wrong."),
        {"$rewindTo": "g3"},
        {"$set": {"summary": "Title"}},
    ],
}
samples = st.sampled_from(list(SAMPLES.items()))
odd_values = st.sampled_from([None, True, -1, 2**70, 1e308, "", "\0\x1b[2J", "0001-01-01", [], [None], {}, {"text": 1}])


def outcome():
    return s.turns(), [session._replace(key=0, modified=0) for session in s.sessions().values()]


def slots(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from slots(value[key])


@settings(max_examples=40)
@given(samples, st.lists(st.floats(0, 1), max_size=4), st.sampled_from([b"\n", b"\r\n", b"\n\n"]), st.booleans())
def test_pieces_line_ends_and_a_bom_change_nothing(sample, cuts, line_end, bom):
    path, content = sample[0](), s.lines(*sample[1])
    s.append(path, content)
    expected = outcome()
    path.unlink()
    database.discard()
    content = b"\xef\xbb\xbf" * bom + content.replace(b"\n", line_end)
    ends = sorted(int(cut * len(content)) for cut in (*cuts, 1))
    for start, end in zip([0, *ends], ends, strict=False):
        s.append(path, content[start:end])
        s.sessions()
    result = outcome()
    path.unlink()
    assert result == expected


@settings(max_examples=200)
@given(samples, st.lists(st.tuples(st.randoms(use_true_random=True), odd_values), min_size=1, max_size=3))
def test_any_value_anywhere_leaves_a_listed_session_and_printable_text(sample, changes):
    records = copy.deepcopy(sample[1])
    for random, value in changes:
        holder, key = random.choice(list(slots(records)))
        holder[key] = copy.deepcopy(value)
    path = s.append(sample[0](), s.lines(*records))
    try:
        turns, (session,) = outcome()
    finally:
        path.unlink()
        s.sessions()
    for text in session.id, session.title, session.problem, *(text for _, text in turns):
        assert text == printable(text)


def test_a_session_whose_id_is_unprintable_can_still_be_named():
    s.append(s.codex_file(), s.lines(s.codex(0, "session_meta", id="\0", cwd="/shop"), s.codex_prompt(1, "One.")))
    (name,) = s.sessions()
    assert name.isalnum()
