"""Titles, what a session did, filters, and resuming."""

import os

import pytest

from dream_tui import clock
from dream_tui.cli import execute
from tests.sessions import stores as s


def edit(number, path, failed=False, **fields):
    call = {"type": "tool_use", "id": f"t{number}", "name": "Edit", "input": {"file_path": f"{s.CWD}/{path}"}}
    result = {"type": "tool_result", "tool_use_id": f"t{number}", "content": "", "is_error": failed}
    return s.claude(number, [call], "assistant", **fields), s.claude(number + 1, [result], **fields)


@pytest.mark.parametrize(
    ("prompts", "title"),
    [
        (["hi", "approved", "Round the cart total"], "Round the cart total"),
        (["hi", "ok"], "hi"),
        (["繼續", "修正購物車的總額"], "修正購物車的總額"),
        (["Implement the following plan:\n\n# Plan\n## Cache the prices\nText"], "Cache the prices"),
        (["<command-name>/fix</command-name><command-args>the slow cart</command-args>"], "/fix the slow cart"),
        (["long words " * 30], "long words " * 29 + "long words"),
    ],
)
def test_the_title_is_the_first_prompt_with_substance_however_late_it_comes(prompts, title):
    for number, prompt in enumerate(prompts, 1):
        s.claude_session(prompt, first=number)
        found = s.sessions()["one"].title
    assert found == title


def test_a_session_tells_its_branch_files_and_commits(dream):
    records = (
        *edit(1, "src/cart.py", gitBranch="main"),
        *edit(3, "src/missing.py", failed=True, gitBranch="fix/cart"),
        *s.claude_tool(5, "git commit -am 'Round totals'", "[fix/cart 1a2b3c4] Round totals\n 1 file changed"),
        *s.claude_tool(7, "cat notes.txt", "[main 9999999] Only read"),
    )
    s.append(s.claude_file(), s.lines(*records))
    shown = dream("show", "one")
    assert (shown["branch"], shown["files"]) == ("fix/cart", ["src/cart.py"])
    assert shown["commits"] == [{"id": "1a2b3c4", "branch": "fix/cart", "subject": "Round totals", "turn": "u6"}]


def test_sessions_are_filtered(dream):
    s.append(s.claude_file(), s.lines(*edit(1, "src/cart.py", gitBranch="main"), s.claude(3, "Go.", gitBranch="fix")))
    change = {"type": "FileChange", "status": "completed", "changes": {f"{s.CWD}/src/old_cart.py": {}}}
    later = (
        s.codex(3 * clock.DAY, "event_msg", type="item_completed", item=change),
        s.codex_prompt(3 * clock.DAY, "Go."),
    )
    s.append(s.codex_file(), s.lines(s.codex_start(git={"branch": "fix/tax"}), *later))

    def agents(*filters):
        return [row["agent"] for row in dream("sessions", "--all", *filters)]

    assert [row["branch"] for row in dream("sessions", "--all")] == ["fix/tax", "fix"]
    assert agents("--agent", "Codex") == agents("--file", "old_cart.py") == ["codex"]
    assert agents("--branch", "main") == agents("--branch", "fix") == agents("--file", "cart.py") == ["claude"]
    assert agents("--file", "src/") == ["codex", "claude"]
    assert agents("--until", str(clock.day(s.START))) == ["claude"]
    assert agents("--since", str(clock.day(s.START + clock.DAY))) == ["codex"]


def test_resume_says_how_without_the_folder_and_will_not_start_there(dream, capsys):
    s.append(s.codex_file(), s.lines(s.codex_start(), s.codex_prompt(1, "Go.")))
    assert dream("resume", s.THREAD[:8]) == {"command": ["codex", "resume", s.THREAD], "cwd": s.CWD}
    assert execute(["resume", s.THREAD]) == 1
    assert f"{s.CWD} is gone" in capsys.readouterr().err


def test_resume_runs_the_agent_in_the_sessions_folder(dream, project, home, monkeypatch):
    s.claude_session("Go.", name="a b;c", cwd=str(project))
    s.append(home / "bin/claude", b'#!/bin/sh\nprintf "%s\\n" "$@" > given\nexit 7\n').chmod(0o755)
    monkeypatch.setenv("PATH", f"{home / 'bin'}{os.pathsep}{os.environ['PATH']}")
    dream("resume", "a b")
    assert not (project / "given").exists()
    assert execute(["resume", "a b"]) == 7
    assert (project / "given").read_text() == "--resume\na b;c\n"
