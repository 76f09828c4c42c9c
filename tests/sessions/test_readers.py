"""Claude Code, Codex and DeepSeek Harness."""

import pytest

from tests.sessions import stores as s


@pytest.mark.parametrize(
    "record",
    [
        s.claude(2, "Expanded command", isMeta=True),
        s.claude(2, "Summary so far", isCompactSummary=True),
        s.claude(2, "A subagent's task", isSidechain=True),
        s.claude(2, "Finished", origin={"kind": "task-notification"}),
        s.claude(2, "<command-name>/clear</command-name>"),
        s.claude(2, "<bash-input>ls</bash-input>"),
        s.claude(2, "[Request interrupted by user]"),
        s.claude(2, "<system-reminder>Memory: use pnpm.</system-reminder>"),
        s.claude(2, "<session-start-hook>Memory: use pnpm.</session-start-hook>"),
        s.claude(2, "<user-prompt-submit-hook>Memory: use pnpm.</user-prompt-submit-hook>"),
        {"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["Memory: use pnpm."]}},
        {"type": "a-future-record", "message": 7},
    ],
)
def test_claude_injected_text_is_not_typed(record):
    s.append(s.claude_file(), s.lines(s.claude(1, "Mine."), record))
    assert s.typed() == ["Mine."]
    assert not s.sessions()["one"].problem


def test_claude_rewind_keeps_the_later_prompt():
    s.claude_session("First.", "Wrong.")
    assert s.typed() == ["First.", "Wrong."]
    s.claude_session("Right.", first=3, parentUuid="u1")
    assert s.typed() == ["First.", "Right."]
    assert s.sessions()["one"].prompts == 2


def test_claude_text_typed_mid_turn_counts_once_however_it_is_recorded():
    queued = [{"type": "queue-operation", "operation": step, "content": "Also this."} for step in ("enqueue", "remove")]
    path = s.append(s.claude_file(), s.lines(s.claude(1, "Start."), *queued))
    assert s.typed() == ["Start.", "Also this."]
    s.append(path, s.lines({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "Also this."}}))
    assert s.typed() == s.found("start") + s.found("also") == ["Start.", "Also this."]


def test_a_forks_copy_counts_once_and_takes_over_when_the_parent_expires():
    parent = s.claude_session("Shared.", name="a")
    s.claude_session("Shared.", "Own.", name="b")
    assert s.typed() == ["Shared.", "Own."]
    assert [s.sessions()[name].prompts for name in "ab"] == [1, 1]
    parent.unlink()
    assert {name: session.prompts for name, session in s.sessions().items()} == {"b": 2}


def test_a_paste_is_unwrapped_and_its_place_is_kept():
    s.claude_session('See:\n\n<pasted_content id="1">\nboom\n</pasted_content id="1">\n\nWhy?')
    with s.opened() as catalog:
        (turn,) = catalog.turns(catalog.session("one"))
    assert turn.text == "See:\nboom\nWhy?"
    assert [turn.text[start:end] for start, end in turn.pasted_spans] == ["boom"]


def test_half_a_surrogate_pair_costs_one_character():
    s.append(s.claude_file(), s.lines(s.claude(1, "cut X")).replace(b"X", rb"\ud83d"))
    assert s.typed() == ["cut ?"]


def test_codex_hook_text_is_not_typed():
    part = [{"type": "input_text", "text": "Memory: use pnpm."}]
    hook = s.codex(1, "response_item", type="message", role="developer", content=part)
    feedback = s.codex_prompt(2, '<hook_prompt id="1">Use pnpm.</hook_prompt>')
    s.append(s.codex_file(), s.lines(s.codex_start(), hook, feedback, s.codex_prompt(3, "Mine.")))
    assert s.typed() == ["Mine."]


def test_codex_continues_in_a_second_file_also_when_another_root_has_copies():
    for root in "~/.codex", "~/copy":
        first = s.lines(s.codex_start(), s.codex_prompt(1, "Kept."), s.codex_prompt(2, "Wrong."))
        second = s.lines(s.codex_start(history_base={"end_ordinal_exclusive": 2}), s.codex_prompt(2, "Right."))
        s.append(s.codex_file(root=root), first)
        s.append(s.codex_file("_2.jsonl", 1, root), second)
    assert s.typed(codex_roots=("~/copy",)) == ["Kept.", "Right."]


def test_codex_takes_the_last_name_in_its_index(home):
    s.append(s.codex_file(), s.lines(s.codex_start(), s.codex_prompt(1, "Opening words")))
    assert s.sessions()[s.THREAD].title == "Opening words"
    names = ({"id": s.THREAD, "thread_name": name} for name in ("Old", f"New {s.KEY}"))
    s.append(home / ".codex/session_index.jsonl", s.lines(*names))
    assert s.sessions()[s.THREAD].title == "New [masked]"


def test_dsh_reads_a_title_that_a_model_made_and_leaves_out_plugin_text():
    title = s.dsh(3, "session/title", title="Prices", source={"kind": "provider", "model": {"model": "small"}})
    memory = s.dsh_prompt(2, "Memory: use pnpm.", "plugin:dream")
    s.append(s.dsh_file(), s.frames(s.dsh_start(), s.dsh_prompt(1, "Mine."), memory, title))
    assert s.turns() == [("human", "Mine."), ("context", "Memory: use pnpm.")]
    assert s.sessions()["session-1"].title == "Prices"


@pytest.mark.parametrize(
    ("name", "version"), [("session.v10.jsonl", 10), ("session.v4.jsonl", 10), ("session.v10.jsonl", 4)]
)
def test_an_unknown_dsh_format_is_reported_in_its_workspace(name, version):
    s.append(s.dsh_file("session.v3.jsonl"), s.lines(s.dsh_start(3), s.dsh_prompt(1, "Outdated.")))
    s.append(s.dsh_file(name), s.lines(s.dsh_start(version), s.dsh_prompt(1, "Unknown.")))
    session = s.sessions()["session-1"]
    assert "format 10 is not known" in session.problem
    assert (session.workspace, s.typed()) == (s.CWD, [])


def test_each_agents_home_variable_is_honoured(home, monkeypatch):
    s.claude_session("claude")
    s.append(s.codex_file(), s.lines(s.codex_start(), s.codex_prompt(2, "codex")))
    s.append(s.dsh_file(), s.frames(s.dsh_start(), s.dsh_prompt(3, "dsh")))
    s.append(s.gemini_file(), s.lines(s.GEMINI_START, s.gemini(4, "gemini")))
    s.Opencode().session().message(5, "opencode")
    moved = home / "moved #1?"
    moved.mkdir()
    for name in ".claude", ".codex", ".dsh", ".gemini", ".local":
        (home / name).rename(moved / name)
    places = {"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "DSH_HOME": ".dsh", "GEMINI_CLI_HOME": ""}
    for variable, name in (places | {"XDG_DATA_HOME": ".local/share"}).items():
        monkeypatch.setenv(variable, str(moved / name))
    assert s.typed() == ["claude", "codex", "dsh", "gemini", "opencode"]


def test_daily_logs_are_notes_of_their_workspace(project):
    s.claude_session("Hello.", cwd=str(project))
    log = s.append(
        project / "memory/2026-05-01.md", b"\xef\xbb\xbf# Day\r\n- Use pnpm.\r\n## Light sleep\r\n- Echo\r\n"
    )
    assert s.found("pnpm") + s.found("echo") == ["Use pnpm."]
    log.write_text("- Use yarn from now on, in every package of the repository.\n")
    assert s.found("pnpm") == []
